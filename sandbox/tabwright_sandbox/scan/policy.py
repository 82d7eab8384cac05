"""This policy says what code may and may not name."""

import sys
from typing import Literal, cast

Harm = Literal[
    "read",
    "write",
    "figure",
    "font",
    "dataset",
    "network",
    "process",
    "dynamic",
    "internals",
    "extension",
    "setting",
]


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _harms(**names: str) -> dict[str, Harm]:
    return {name: cast(Harm, harm) for harm, text in names.items() for name in text.split()}


LIBRARIES = words("""
    pandas numpy scipy matplotlib mpl_toolkits seaborn statsmodels sklearn
    duckdb patsy formulaic cycler dateutil pytz
""")
STANDARD_MODULES = words("""
    __future__ abc array ast base64 binascii bisect calendar cmath codecs collections colorsys
    contextlib contextvars copy csv dataclasses datetime decimal difflib enum errno fnmatch
    fractions functools graphlib hashlib heapq hmac html ipaddress itertools json keyword locale
    logging math numbers operator pprint queue quopri random re reprlib secrets statistics string
    stringprep struct textwrap time typing unicodedata uuid warnings weakref zlib zoneinfo
""")
# Modules of which only these members may be used; a trailing * matches any ending.
PARTLY_ALLOWED = {
    "io": words("StringIO BytesIO TextIOWrapper SEEK_*"),
    "types": words("SimpleNamespace MappingProxyType NoneType"),
    "traceback": words("print_exc format_exc print_exception format_exception*"),
    "gc": words("collect"),
    "gzip": words("compress decompress"),
    "bz2": words("compress decompress"),
    "lzma": words("compress decompress"),
    "shlex": words("split quote join"),
    "urllib": words("parse"),
    "email": words("utils"),
    "email.utils": words("parse* format* getaddresses"),
    "IPython": words("display"),
    "IPython.display": words("display"),
    "numpy.testing": words("assert_*"),
    "pandas.io": words("formats json"),
    "pandas.io.formats": words("style"),
    "pandas.io.json": words("json_normalize build_table_schema"),
    "sklearn.datasets": words("make_*"),
}

# Names that are ready in the kernel, or that an earlier cell will have imported as such.
CUSTOMARY_NAMES = {
    "pd": "pandas",
    "np": "numpy",
    "plt": "matplotlib.pyplot",
    "mpl": "matplotlib",
    "sns": "seaborn",
    "sm": "statsmodels.api",
    "smf": "statsmodels.formula.api",
    "StringIO": "io.StringIO",
    "BytesIO": "io.BytesIO",
} | {name: name for name in LIBRARIES | words("io json subprocess shutil importlib")}
# What a module calls the modules that it imported: `plt.np` is numpy.
_INNER_NAMES = (
    {name: path for name, path in CUSTOMARY_NAMES.items() if name != "io"}
    | {name: name for name in words("codecs types operator logging contextlib string gzip bz2")}
    | {"bltns": "builtins", "op": "operator"}
)
# Any other standard module is refused as an attribute, bar those that share a name with a real
# member, as `np.select` and `scipy.signal` do.
NAMESAKES = words("""
    numpy.select numpy.trace numpy.ma.trace numpy.linalg.trace scipy.signal patsy.builtins
    matplotlib.path.Path matplotlib.patches.Path seaborn.objects.Path
""")
FOREIGN_MODULES = (
    (
        sys.stdlib_module_names
        | words("joblib PIL Image pyarrow pa pc nw requests pooch jinja2 pytest")
    )
    - STANDARD_MODULES
    - PARTLY_ALLOWED.keys()
) | words("gc traceback urllib IPython lzma")

# What a variable holds until it gets its data.
PLACEHOLDERS = words("numpy.nan numpy.inf math.nan math.inf pandas.NA pandas.NaT")
BUFFERS = words("io.StringIO io.BytesIO io.TextIOWrapper pandas.ExcelWriter")

BUILTINS = _harms(
    read="open input",
    process="exit quit get_ipython breakpoint help",
    dynamic="eval exec compile __import__",
    internals="globals locals",
)
# For each function that takes the name of an attribute: where, with None for every argument.
ATTRIBUTE_TAKERS = {
    "builtins.getattr": 1,
    "builtins.setattr": 1,
    "builtins.delattr": 1,
    "operator.attrgetter": None,
    "operator.methodcaller": 0,
}
GUARDED_BUILTINS = words("getattr setattr delattr vars")

# Refused anywhere within a library; a trailing * matches any ending.
MEMBERS = {
    "*": _harms(
        read="open Path PurePath PosixPath ZipFile GzipFile TemporaryDirectory TemporaryFile "
        "mkdtemp mkstemp "
        "NamedTemporaryFile listdir makedirs rmtree get_data_home clear_data_home FileIO",
        network="urlopen urlretrieve",
        process="Popen Pool check_output environ test conftest tests PytestTester show_versions",
        dynamic="import_module import_optional_dependency",
    ),
    "pandas": _harms(
        read="read_* ExcelFile HDFStore get_handle", write="to_pickle", internals="compat util"
    ),
    "numpy": _harms(
        read="memmap open_memmap DataSource npyio fromtextfile openfile recfromcsv recfromtxt",
        process="f2py distutils",
        dynamic="ctypeslib",
    ),
    "scipy": _harms(
        read="io load_npz", write="save_npz", dataset="datasets", dynamic="LowLevelCallable"
    ),
    "matplotlib": _harms(
        read="imread rc_file rc_file_defaults rc_params_from_file get_sample_data open_file_cm "
        "to_filehandle thumbnail dviread read_style_directory",
        figure="imsave PdfPages PdfFile animation backend_pgf",
        font="ft2font get_font findSystemFonts json_dump json_load",
        process="texmanager TexManager testing sphinxext backend_webagg*",
    ),
    "seaborn": _harms(dataset="load_dataset get_dataset_names", internals="external"),
    "statsmodels": _harms(
        read="load load_pickle smpickle openfile",
        write="save_pickle",
        dataset="datasets webuse",
        network="webdoc",
        process="x13*",
    ),
    "duckdb": _harms(
        read="read_* filesystem",
        setting="set_default_connection enable_profiling",
        internals="experimental query_graph",
    ),
    "sklearn": _harms(write="check_memory", internals="externals"),
    "patsy": _harms(dynamic="eval EvalEnvironment EvalFactor"),
    "dateutil": _harms(read="tzfile tzical zoneinfo"),
    "pytz": _harms(read="open_resource"),
    "contextlib": _harms(process="chdir"),
    "logging": _harms(write="FileHandler handlers", dynamic="config", internals="currentframe"),
    "string": _harms(dynamic="Formatter"),
    "typing": _harms(dynamic="get_type_hints ForwardRef evaluate_forward_ref"),
    "uuid": _harms(process="getnode main"),
}
# Refused under their full name only, or, if partly allowed, for their other members.
PATHS = _harms(read="numpy.lib.format io pandas.io", dataset="sklearn.datasets")

# These are fine when their first parameter, under any of its names, is a buffer in memory.
BUFFER_FUNCTIONS = _harms(
    read="pandas.read_csv pandas.read_table pandas.read_fwf pandas.read_json pandas.read_html "
    "pandas.read_xml pandas.read_excel pandas.read_parquet pandas.read_feather pandas.read_orc "
    "numpy.load numpy.loadtxt numpy.genfromtxt numpy.fromregex numpy.fromfile",
    write="pandas.ExcelWriter numpy.save numpy.savez numpy.savez_compressed numpy.savetxt",
)
BUFFER_METHODS = _harms(
    write="to_csv to_json to_html to_latex to_markdown to_string to_xml to_typst to_excel "
    "to_parquet to_feather to_orc to_stata",
    figure="savefig print_figure print_png print_pdf print_svg print_svgz print_ps print_eps "
    "print_jpg print_jpeg print_tif print_tiff print_raw print_rgba print_webp print_pgf "
    "print_gif print_avif",
)
TARGET_KEYWORDS = words("""
    filepath_or_buffer path_or_buf path_or_buffer path io fname file buf excel_writer filename
    filename_or_obj
""")

# Refused on any object: no column has such a name.
ATTRIBUTES = _harms(
    read="read_csv read_excel read_json read_parquet read_pickle read_table read_html read_sql "
    "read_clipboard loadtxt genfromtxt fromfile from_custom_template from_parquet "
    "from_csv_auto register_filesystem",
    extension="install_extension load_extension",
    write="to_pickle to_sql to_hdf to_clipboard to_gbq to_iceberg tofile savetxt "
    "write_csv write_parquet",
    font="addfont set_file",
    dataset="load_dataset get_rdataset",
    network="urlopen",
    process="get_ipython run_line_magic run_cell_magic",
    internals="gi_frame gi_code cr_frame cr_code ag_frame ag_code tb_frame f_back f_globals "
    "f_locals f_builtins ctypes",
)
# Refused on any object when called, since a column cannot be.
METHODS = _harms(
    read="open load from_file read_text read_bytes",
    write="save dump write_text write_bytes",
    process="system popen",
)
# Keywords that bring a file or a program into an otherwise harmless call.
_FILE_KEYWORDS: dict[tuple[str, str], Harm] = {
    ("FontProperties", "fname"): "font",
    ("FontEntry", "fname"): "font",
    ("rc_context", "fname"): "read",
    ("basicConfig", "filename"): "write",
    ("export_graphviz", "out_file"): "write",
    ("ODR", "errfile"): "write",
    ("ODR", "rptfile"): "write",
    ("to_xml", "stylesheet"): "read",
    ("read_xml", "stylesheet"): "read",
}
_CACHING = words("Pipeline make_pipeline AgglomerativeClustering FeatureAgglomeration OPTICS")
KEYWORDS: dict[tuple[str, str], Harm] = {(name, "memory"): "write" for name in _CACHING}
KEYWORDS |= _FILE_KEYWORDS
# A connection has the same members as the module, so the scan takes it for the module.
CONNECTIONS = words("duckdb.connect duckdb.cursor duckdb.duplicate duckdb.default_connection")
# These take SQL: whole statements, or expressions for a relation.
SQL_RUNNERS = words("sql execute executemany from_query query query_df")
SQL_BUILDERS = words("filter project select aggregate order join SQLExpression sql_expr")
# pandas looks a method up by name when one of these is given text.
DISPATCHERS = words("apply agg aggregate transform")

HARMLESS_DUNDERS = frozenset(
    f"__{name}__"
    for name in words("""
        name qualname doc version module init post_init str repr format hash bool len iter next
        contains getitem setitem eq ne lt le gt ge add sub mul truediv floordiv mod pow neg abs
        and or xor invert radd rsub rmul round int float enter exit members debug all slots
    """)
)


def canonical(dotted: str) -> str:
    """`matplotlib.pyplot.np.load` is `numpy.load`."""
    root, *parts = dotted.split(".")
    if root not in LIBRARIES and root not in STANDARD_MODULES:
        return dotted
    for place, part in enumerate(parts):
        if part.startswith("_") or part == "io":
            break
        namesake = parts[place - 1 : place + 1] == ["api", "types"]
        if part in _INNER_NAMES and not namesake:
            return canonical(".".join([_INNER_NAMES[part], *parts[place + 1 :]]))
    return dotted
