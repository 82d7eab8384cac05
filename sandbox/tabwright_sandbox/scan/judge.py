"""This module judges a dotted name or an attribute by the policy, and words the result."""

import functools
import re
from collections.abc import Collection, Iterable, Mapping

from tabwright_sandbox.scan import policy
from tabwright_sandbox.scan.policy import Harm
from tabwright_sandbox.scan.violation import Rule, Violation, one_line

_COMPUTE = "Compute the answer from the loaded tables."
_WORDING: dict[Harm, tuple[Rule, str, str]] = {
    "read": ("file", "reads from outside the loaded tables", ""),
    "write": ("file", "writes outside the kernel", "Assign the value to `result` instead."),
    "figure": ("file", "saves a figure", "Remove it: every figure is kept anyway."),
    "font": ("file", "reads a font file", "Remove it: fonts, Chinese ones too, are set up."),
    "dataset": ("network", "fetches a sample data set", ""),
    "network": ("network", "uses the network", ""),
    "process": ("process", "reaches the system or another program", f"Remove it. {_COMPUTE}"),
    "dynamic": (
        "dynamic-code",
        "runs code that cannot be checked",
        "Write the code out, with literal names; to parse a literal use `ast.literal_eval`.",
    ),
    "extension": (
        "extension",
        "installs or loads an extension of DuckDB",
        "Remove it: JSON and time zones are built in, and the tables are already loaded.",
    ),
    "setting": (
        "setting",
        "changes a setting of DuckDB",
        "Remove it: memory and threads are set up. For a time zone write `AT TIME ZONE`.",
    ),
    "internals": (
        "internals",
        "reaches into Python's or a library's internals",
        "Use the public functions and methods.",
    ),
}
_RISKY_ATTRIBUTES = (*policy.ATTRIBUTES, *policy.BUFFER_METHODS, "__class__", "__globals__")
_FILE_MODULES = policy.words("os pathlib glob shutil tempfile zipfile openpyxl xlrd pickle")
_INSTEAD_OF_MODULE = {
    "sys": "For limits use `math.inf` or `np.iinfo`; to give up call `cannot_answer(reason)`.",
    **dict.fromkeys(
        ("sqlite3", "sqlalchemy", "pandasql", "psycopg", "psycopg2", "pymysql"),
        'For SQL use `duckdb.sql("SELECT ...")`, which sees every table by its variable name.',
    ),
    **dict.fromkeys(("plotly", "bokeh", "altair"), "Draw with matplotlib or seaborn."),
    **dict.fromkeys(("xgboost", "lightgbm", "torch", "tensorflow"), "Use scikit-learn."),
    **dict.fromkeys(("prophet", "pmdarima"), "Use `statsmodels.tsa`."),
}


def is_importable(root: str, allow: Collection[str]) -> bool:
    known = (policy.LIBRARIES, policy.STANDARD_MODULES, policy.PARTLY_ALLOWED, allow)
    return any(root in modules for modules in known)


def is_dunder(name: str) -> bool:
    return len(name) > 4 and name.startswith("__") and name.endswith("__")


def attribute_harm(name: str) -> Harm | None:
    if is_dunder(name):
        return None if name in policy.HARMLESS_DUNDERS else "internals"
    return policy.ATTRIBUTES.get(name)


def may_be_risky(pieces: list[str]) -> bool:
    """Tell whether a name with gaps in it, such as f"to_{kind}", could be a refused one."""
    head, tail = pieces[0], pieces[-1]
    fits = (name.startswith(head) and name.endswith(tail) for name in _RISKY_ATTRIBUTES)
    return any("__" in piece for piece in pieces) or (len(head + tail) > 1 and any(fits))


def is_notable(path: str) -> bool:
    known = (policy.BUFFER_FUNCTIONS, policy.BUFFERS, policy.ATTRIBUTE_TAKERS)
    path, written = policy.canonical(path), path
    return path != written or any(path in paths for paths in known) or bool(path_harm(path))


@functools.lru_cache(maxsize=4096)
def path_harm(path: str) -> Harm | None:
    """Judge a dotted name within an allowed module. Uses on a buffer are judged at the call."""
    root, *parts = path.split(".")
    if path in policy.BUFFER_FUNCTIONS or root == "builtins":
        return None
    owner = root
    for part in parts:
        allowed = policy.PARTLY_ALLOWED.get(owner)
        if allowed is not None and not _matching(part, allowed):
            return policy.PATHS.get(owner) or _member_harm(root, part) or "internals"
        owner = f"{owner}.{part}"
        if owner in policy.PARTLY_ALLOWED or owner in policy.NAMESAKES:
            continue
        if harm := policy.PATHS.get(owner) or _member_harm(root, part):
            return harm
        if part == "io":
            return "read"
        if part in policy.FOREIGN_MODULES:
            return "internals"
        if part.startswith("_") and part not in policy.HARMLESS_DUNDERS:
            return "internals"
    return None


def _member_harm(root: str, name: str) -> Harm | None:
    for members in (policy.MEMBERS.get(root, {}), policy.MEMBERS["*"]):
        if pattern := _matching(name, members):
            return members[pattern]
    return policy.BUFFER_FUNCTIONS.get(f"{root}.{name}")


def _matching(name: str, patterns: Collection[str]) -> str | None:
    if name in patterns:
        return name
    return next((p for p in patterns if p[-1] == "*" and name.startswith(p[:-1])), None)


class Wording:
    def __init__(self, tables: Mapping[str, str]) -> None:
        self.tables = tables

    def harm(self, line: int, name: str, harm: Harm, targets: Iterable[str] = ()) -> Violation:
        """`targets` are the texts that the call names as its file."""
        targets = list(targets)
        if harm == "read" and any("://" in target for target in targets):
            harm = "network"
        rule, problem, advice = _WORDING[harm]
        advice = advice or self._use_tables(targets)
        if harm == "read" and any(re.match(r"\s*[\[{<]|.*\n", target) for target in targets):
            advice = "To parse text, wrap it in `io.StringIO(...)`."
        return Violation(line, rule, f"`{one_line(name)}` {problem}. {advice}")

    def module(self, line: int, name: str) -> Violation:
        root = name.partition(".")[0]
        advice = _INSTEAD_OF_MODULE.get(root) or (
            "Use pandas, numpy, scipy, statsmodels, scikit-learn, matplotlib, seaborn, duckdb and "
            "the standard modules that only compute."
        )
        if root in _FILE_MODULES:
            advice = f"Remove it: no file is needed. {self._use_tables([])}"
        return Violation(line, "import", f"The module `{one_line(name)}` is not allowed. {advice}")

    def _use_tables(self, targets: list[str]) -> str:
        wanted = {_stem(target) for target in targets}
        named = [variable for file, variable in self.tables.items() if _stem(file) in wanted]
        if named:
            return f"That table is already loaded: use the variable {_listed(named)}."
        variables = list(self.tables.values()) or ["df"]
        return f"The data is already loaded: use {_listed(variables)}."


def _stem(file: str) -> str:
    return re.split(r"[/\\]", file)[-1].rsplit(".", 1)[0].casefold()


def _listed(variables: list[str]) -> str:
    distinct = list(dict.fromkeys(variables))
    return ", ".join(f"`{one_line(name)}`" for name in distinct[:10]) + ", ..." * (
        len(distinct) > 10
    )
