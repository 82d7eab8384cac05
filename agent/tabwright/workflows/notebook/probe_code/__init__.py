"""Names enter the code of an exploring step only as literals, and it changes no table."""

import ast
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tabwright.core.syntax import replaced
from tabwright.workflows.notebook.opening import literal, packed

TABLE = "TABLE"


def probe_code(template: str, table: str, taken: Collection[str], /, **variables: object) -> str:
    """The template's own variables give way to `taken`, the names of the tables."""
    code = _environment().get_template(f"{template}.j2").render(variables).strip()
    edits = []
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Name) and (node.id == TABLE or node.id in taken):
            # No table's name ends in an underscore.
            edits.append((node, table if node.id == TABLE else f"{node.id}_"))
    return replaced(code, edits)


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
