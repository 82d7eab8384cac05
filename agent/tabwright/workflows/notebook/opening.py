"""These cells come before any answer: paths, setup, and the reading of each table."""

import hashlib
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tabwright.export.document import Code
from tabwright.views.wording import Words
from tabwright.workflows.notebook.sql_setup import sql_setup
from tabwright.workflows.notebook.why_setup import why_setup
from tabwright_common.files import file_sha256
from tabwright_common.parquet import parquet_files
from tabwright_common.text import unused_name
from tabwright_datasets import Dataset, Table
from tabwright_datasets.catalog.names import identifier
from tabwright_datasets.reading.formats.partitioned import FOLDER_HELPER
from tabwright_datasets.table import fill_slots
from tabwright_sandbox.guest.charts.style import STYLE

LINE_WIDTH = 96
SETUP = '''\
{imports}

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib import font_manager

pd.set_option("display.html.use_mathjax", False)

CJK_FONTS = [
    "Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans SC", "PingFang SC", "Microsoft YaHei",
    "SimHei", "Hiragino Sans GB", "WenQuanYi Zen Hei", "WenQuanYi Micro Hei", "Noto Sans CJK JP",
    "Arial Unicode MS", "Yu Gothic", "Malgun Gothic", "Apple SD Gothic Neo", "Droid Sans Fallback",
]


def use_fonts():
    """Put this computer's Chinese, Japanese and Korean fonts behind the default one."""
    manager = font_manager.fontManager
    if not set(CJK_FONTS) & set(manager.get_font_names()):
        package = find_spec("noto_cjk_sans_otc")
        for path in Path(package.origin).parent.rglob("*.[ot]tc") if package else ():
            manager.addfont(path)
    installed = set(manager.get_font_names())
    plt.rcParams["font.family"] = ["DejaVu Sans", *(f for f in CJK_FONTS if f in installed)]


def use_style():
    plt.style.use("default")
    plt.rcParams.update({{
{style}
    }})
    use_fonts()
{stops}

use_style()'''
STOP = "\n\ndef {name}(text=''):\n    raise ValueError(text)\n"
READ_DOCUMENT = """

DOCUMENTS = {{
{texts}
}}


def read_document(name):
    paths = ((key, Path(key.lower())) for key in DOCUMENTS)
    short = (key for key, path in paths if name.lower() in (path.name, path.stem))
    return DOCUMENTS[name if name in DOCUMENTS else next(short)]"""
SHEET_CELLS = """

SHEET_CELLS = {{}}


def sheet_cells(table="df"):
    if not isinstance(table, str):
        table = next(name for name in SHEET_CELLS if globals().get(name) is table)
    return SHEET_CELLS[{first!r} if table == "df" else table].copy()"""
CHECK = """\
import hashlib
{helper}
written_for = [
{files}
]
changed_files = []
for _path, _sha256 in written_for:
{compare}
if changed_files:
    print({other}, *changed_files)
else:
    print({same})"""
COMPARE_FILE = """\
    with open(_path, "rb") as _file:
        if hashlib.file_digest(_file, "sha256").hexdigest() != _sha256:
            changed_files.append(str(_path))"""
COMPARE_ANY = """\
    if sha256_of(_path) != _sha256:
        changed_files.append(str(_path))"""
FOLDER_SHA256 = """\
import pathlib


{part_files}


def sha256_of(path):
    if pathlib.Path(path).is_dir():
        parts = (f"{{f.relative_to(path).as_posix()}} {{sha256_of(f)}}" for f in part_files(path))
        return hashlib.sha256("\\n".join(sorted(parts)).encode()).hexdigest()
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""


@dataclass(frozen=True, slots=True)
class DataFile:
    variable: str
    actual: Path
    relative: str
    """This path starts at the notebook's folder."""
    sha256: str
    is_copy: bool


@dataclass(frozen=True, slots=True)
class Opening:
    files: tuple[DataFile, ...]
    parameters: Code
    setup: Code
    check: Code
    loads: tuple[Code, ...]
    """The first are those of the tables, in their order."""

    def parameters_for(self, paths: Sequence[str]) -> str:
        return _assignments(self.files, paths)


def opening_for(
    dataset: Dataset,
    folder: Path | None,
    scratch: Path,
    answers: Sequence[str],
    words: Words,
) -> Opening:
    """Data that came from no file is written to `scratch` as Parquet.

    Paths are relative to `folder`, or with None absolute.
    """
    tables = [replace(table, paths=table.paths_to_reread) for table in dataset.tables]
    mentioned = set(re.findall(r"\w+", "\n".join(answers)))
    taken = mentioned | {table.name for table in tables}
    files: dict[Path, DataFile] = {}
    loads = []
    for table in tables:
        paths = table.paths or (_parquet_copy(table, scratch),)
        for path in paths:
            if path not in files:
                is_own = len(paths) == 1 and table.part is None
                stem = table.name if is_own else identifier(path.name.partition(".")[0])
                relative = _relative(path, folder) if table.paths else path.name
                variable = unused_name(f"{stem}_path", taken)
                files[path] = DataFile(variable, path, relative, _sha256(path), not table.paths)
                taken.add(variable)
        variables = [files[path].variable for path in paths]
        code = f"{table.name} = {'duckdb' if table.on_disk else 'pd'}.read_parquet({variables[0]})"
        if table.paths:
            code = table.code_from(variables).replace("import pandas as pd\n", "", 1).strip()
        if table is tables[0] and table.name != "df" and "df" in mentioned:
            code += f"\ndf = {table.name}"
        shown = f"{table.name}.limit(5).df()" if table.on_disk else f"{table.name}.head()"
        loads.append(Code("load", re.sub(r"\n{4,}", "\n\n\n", code), shown))
    for name, cells in dataset.cells_for("\n".join(answers)).items():
        code = fill_slots(
            cells.template, f"SHEET_CELLS[{name!r}]", [files[cells.paths[0]].variable]
        )
        loads.append(Code("load", code.replace("import pandas as pd\n", "", 1).strip()))
    listed = tuple(files.values())
    has_folder = any(file.actual.is_dir() for file in listed)
    check = CHECK.format(
        helper=FOLDER_SHA256.format(part_files=FOLDER_HELPER) * has_folder,
        compare=COMPARE_ANY if has_folder else COMPARE_FILE,
        files="\n".join(f'    ({file.variable}, "{file.sha256}"),' for file in listed),
        other=literal(words("other_data")),
        same=literal(words("same_data")),
    )
    needs_cells = "sheet_cells" in mentioned - {table.name for table in tables}
    cells_function = SHEET_CELLS.format(first=tables[0].name) * needs_cells
    setup = _setup(mentioned) + sql_setup(mentioned, any(table.on_disk for table in tables))
    loads += why_setup(mentioned - {table.name for table in tables})
    return Opening(
        listed,
        Code("parameters", _assignments(listed, [file.relative for file in listed])),
        Code("setup", setup + _documents(dataset, "\n".join(answers)) + cells_function),
        Code("setup", check),
        tuple(loads),
    )


def literal(text: str) -> str:
    source = repr(text)
    return f'"{source[1:-1]}"' if source[0] == "'" and '"' not in text else source


def packed(items: Sequence[str], indent: int) -> str:
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) < LINE_WIDTH:
            lines[-1] += f" {item}"
        else:
            lines.append(" " * indent + item)
    return "\n".join(lines)


def _assignments(files: Sequence[DataFile], paths: Sequence[str]) -> str:
    pairs = zip(files, paths, strict=True)
    return "\n".join(f"{file.variable} = {literal(path)}" for file, path in pairs)


def _setup(mentioned: Collection[str]) -> str:
    imports = ["from importlib.util import find_spec", "from pathlib import Path"]
    if "deepcopy" in mentioned:
        imports.insert(0, "from copy import deepcopy")
    return SETUP.format(
        imports="\n".join(imports),
        style=packed([f"{key!r}: {value!r}," for key, value in STYLE.items()], indent=8),
        stops="".join(STOP.format(name=n) for n in ("cannot_answer", "ask_user") if n in mentioned),
    )


def _documents(dataset: Dataset, code: str) -> str:
    """The texts are written out, so that the notebook needs no library to extract them."""
    if "read_document" not in code:
        return ""
    named = [d for d in dataset.documents if d.path.stem.lower() in code.lower()]
    texts = (f"    {d.name!r}: {d.text!r}," for d in named or dataset.documents)
    return READ_DOCUMENT.format(texts="\n".join(texts))


def _sha256(path: Path) -> str:
    if not path.is_dir():
        return file_sha256(path)
    parts = (f"{f.relative_to(path).as_posix()} {file_sha256(f)}" for f in parquet_files(path))
    return hashlib.sha256("\n".join(sorted(parts)).encode(errors="replace")).hexdigest()


def _relative(path: Path, folder: Path | None) -> str:
    # `..` leaves the real folder, whatever link led into it.
    real = Path(os.path.realpath(path.parent), path.name)
    if folder is None:
        return real.as_posix()
    try:
        return Path(os.path.relpath(real, os.path.realpath(folder))).as_posix()
    except ValueError:  # Another drive, on Windows.
        return real.as_posix()


def _parquet_copy(table: Table, folder: Path) -> Path:
    """It is named by its content, so notebooks in one folder never overwrite each other's data."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    draft = folder / "draft.parquet"
    if table.on_disk:
        from tabwright_datasets.streaming.surveying import save_parquet

        save_parquet(table, draft)
    else:
        with pa.memory_map(str(table.arrow_path)) as file:
            pq.write_table(pa.ipc.open_file(file).read_all(), draft)
    return draft.replace(folder / f"{table.name}-{file_sha256(draft)[:8]}.parquet")
