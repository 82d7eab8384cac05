"""An approved answer is a Python file. It may be anyone's, so it is parsed and never imported."""

import ast
import math
import pprint
import re
import textwrap
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tabwright.core.syntax import names_in
from tabwright.errors import InputError
from tabwright_common.encoding import decode

FOLDER, FORMAT, MAX_BYTES = "tabwright-answers", 1, 256 << 10
Parameter = str | int | float
LATER = "later "
"""This begins the kind of a month or a quarter that cannot be the first of its year."""
RANGES = {"year": (1900, 2099), "month": (1, 12), "quarter": (1, 4), "half": (1, 2)}
RANGES |= {f"{LATER}month": (2, 12), f"{LATER}quarter": (2, 4)}
HEADER = """\
# tabwright runs this in its sandbox when the question above is asked, and you may edit it.
# `tables` is what the code expects of the data. `warnings` were known when it was approved.
"""


@dataclass(frozen=True, slots=True)
class ApprovedAnswer:
    path: Path
    question: str
    assumptions: str
    code: str
    """It uses the parameters as variables, and does not set them."""
    parameters: dict[str, Parameter] = field(default_factory=dict)
    kinds: dict[str, str] = field(default_factory=dict)
    """Each parameter is a kind of number or date, or names the column whose values it takes."""
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    approved: str = ""

    @property
    def name(self) -> str:
        return self.path.stem

    def text(self) -> str:
        said = [self.question, *filter(None, self.assumptions.split("\n"))]
        docstring = "\n\n".join(
            [" ".join(said[0].split()), *(textwrap.fill(s, 96) for s in said[1:])]
        )
        docstring = docstring.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
        about = {
            "format": FORMAT,
            "approved": self.approved,
            "parameters": self.kinds,
            "tables": self.tables,
            "warnings": list(self.warnings),
        }
        parts = (f'"""{docstring}\n"""', f"{HEADER}APPROVED = {_literal(about)}")
        return "\n\n".join(filter(None, (*parts, assignments(self.parameters), self.code))) + "\n"


def is_of_kind(value: object, kind: str) -> bool:
    if kind in RANGES:
        return type(value) is int and RANGES[kind][0] <= value <= RANGES[kind][1]
    if kind in ("number", "percent"):
        return type(value) is int or (type(value) is float and math.isfinite(value))
    return isinstance(value, str) and (
        kind != "date" or bool(re.fullmatch(r"\d{4}-\d\d-\d\d", value))
    )


def assignments(values: Mapping[str, Parameter]) -> str:
    return "\n".join(f"{name} = {value!r}" for name, value in values.items())


def _literal(form: object, indent: str = "") -> str:
    """One entry to a line keeps a later change small in a diff."""
    if len(line := pprint.pformat(form, width=1 << 20, sort_dicts=False)) + len(indent) < 72:
        return line
    inner = indent + "    "
    if isinstance(form, dict):
        entries = "".join(
            f"{inner}{key!r}: {_literal(item, inner)},\n" for key, item in form.items()
        )
        return f"{{\n{entries}{indent}}}"
    return pprint.pformat(form, width=96 - len(inner), compact=True).replace("\n", f"\n{inner}")


def read_answer(path: Path) -> ApprovedAnswer:
    """Raise `InputError` with what is wrong. Only the docstring and the code are required."""
    try:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise ValueError("it is a link, or no ordinary file of at most 256 KB")
        source = decode(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(source, path.name, "exec", dont_inherit=True)
            return _from_tree(path, source, ast.parse(source))
    except SyntaxError as error:
        fault = f"line {error.lineno}: " * bool(error.lineno) + error.msg
    except OSError as error:
        fault = str(error.strerror)
    except (RecursionError, MemoryError):
        fault = "it is nested too deeply"
    except (ValueError, TypeError) as error:
        fault = str(error)[:200]
    raise InputError(f"The approved answer {path} is broken, and was skipped: {fault}.")


def _from_tree(path: Path, source: str, tree: ast.Module) -> ApprovedAnswer:
    question, _, assumptions = (ast.get_docstring(tree) or "").partition("\n\n")
    if not question.strip():
        raise ValueError("it does not begin with a docstring that holds its question")
    about: dict[str, Any] = {}
    parameters: dict[str, Parameter] = {}
    lines: dict[int, str | None] = dict(enumerate(source.split("\n"), 1))
    for node in tree.body:
        name = getattr(node.targets[0], "id", "") if isinstance(node, ast.Assign) else ""
        if isinstance(node, ast.Assign) and name == "APPROVED":
            about = _checked(node.value)
        elif (
            isinstance(node, ast.Assign)
            and name in about.get("parameters", {}).keys() - parameters.keys()
        ):
            parameters[name] = _constant(node.value, name)
            if not is_of_kind(parameters[name], about["parameters"][name]):
                raise ValueError(f"the parameter {name} is no {about['parameters'][name]}")
        elif node is not tree.body[0]:
            continue
        if sum(other.lineno == node.end_lineno for other in tree.body if other is not node):
            raise ValueError(f"line {node.end_lineno} holds more than one statement")
        lines |= dict.fromkeys(range(node.lineno, (node.end_lineno or 0) + 1))
    code = "\n".join(s for s in lines.values() if s is not None).replace(HEADER, "").strip()
    if not ast.parse(code).body:
        raise ValueError("it holds no code")
    if parameters and (idle := sorted(parameters.keys() - names_in(code).needed)):
        raise ValueError(f"its code does not use {idle[0]}, which APPROVED lists as a parameter")
    return ApprovedAnswer(
        path,
        " ".join(question.split()),
        "\n".join(" ".join(part.split()) for part in assumptions.split("\n\n")).strip(),
        code,
        parameters,
        {name: about["parameters"][name] for name in parameters},
        about.get("tables", {}),
        tuple(about.get("warnings", ())),
        str(about.get("approved", "")),
    )


def _constant(node: ast.expr, name: str) -> Any:
    try:
        return ast.literal_eval(node)
    except ValueError:
        raise ValueError(f"{name} must be written out, and not computed") from None


def _checked(node: ast.expr) -> dict[str, Any]:
    about = _constant(node, "APPROVED")
    if isinstance(about, dict) and about.get("format", FORMAT) != FORMAT:
        raise ValueError("a newer tabwright wrote it, so upgrade to use it")
    column = {"type": str, "has": [str], "values": [str], "unique": bool}
    table = {"file": str, "part": str, "layout": str, "one_of_many": bool, "columns": {str: column}}
    if not _fits(about, {"parameters": {str: str}, "tables": {str: table}, "warnings": [str]}):
        raise ValueError("an entry of APPROVED has the wrong type")
    return dict(about)


def _fits(form: Any, shape: Any) -> bool:
    if isinstance(shape, list):
        return isinstance(form, list) and all(_fits(item, shape[0]) for item in form)
    if isinstance(shape, dict):
        return isinstance(form, dict) and all(
            isinstance(key, str) and _fits(item, shape.get(key, shape.get(str, object)))
            for key, item in form.items()
        )
    return isinstance(form, shape)
