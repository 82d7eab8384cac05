"""Names enter the code of an exploring step only as literals, and it changes no table."""

import ast
import inspect
import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tabwright.core.syntax import replaced
from tabwright.views.wording import Words
from tabwright.workflows.notebook.opening import literal, packed
from tabwright_datasets.patterns.whole import are_whole


def probe_code(
    template: str, parts: Mapping[str, str], taken: Collection[str], /, **variables: object
) -> str:
    """`parts` fills in names such as TABLE. The template's own give way to those in `taken`."""
    code = _environment().get_template(f"{template}.j2").render(variables).strip()
    edits = []
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Name) and (node.id in parts or node.id in taken):
            # No table's name ends in an underscore.
            edits.append((node, parts.get(node.id, f"{node.id}_")))
    return replaced(code, edits)


def whole_rule(words: Words) -> str:
    """Give the source of `_are_whole`, which is the rule that chose the periods to look at."""
    return re.sub('""".*"""', f"# {words('look.why_incomplete')}", _whole_source()).rstrip()


@cache
def _whole_source() -> str:
    return re.sub(r": Any| -> Any", "", inspect.getsource(are_whole)).replace("def ", "def _")


def _listed(names: Sequence[str]) -> str:
    items = [f"{literal(name)}," for name in names]
    if sum(map(len, items)) + len(items) < 60:
        return f"[{' '.join(items).removesuffix(',')}]"
    return f"[\n{packed(items, indent=4)}\n]"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"literal": literal, "listed": _listed}
    return environment
