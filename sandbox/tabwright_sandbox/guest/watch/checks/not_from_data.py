"""A result that was typed in, or computed from rows that were typed in."""

import ast
import re

from ..graph import Op
from ..story import Finding, Story

_STATISTIC = r"mean|average|avg|total|sum|median|std|count|revenue|平均|总|合计|数量"


def _typed_statistic(op: Op, story: Story) -> bool:
    """As in `{"orders": len(df), "mean": 201.5}`."""
    node = op.site.node if op.site else None
    if not isinstance(node, ast.Dict):
        return False
    return any(
        isinstance(key, ast.Constant)
        and isinstance(value, ast.Constant)
        and isinstance(value.value, int | float)
        and abs(value.value) > 1
        and re.search(_STATISTIC, str(key.value), re.IGNORECASE)
        and str(value.value) not in story.question
        for key, value in zip(node.keys, node.values, strict=True)
    )


def review(story: Story) -> Finding | None:
    roots = story.roots
    if not story.tables or not roots:
        return None
    built = next((op for op in story.ops if op.name in ("DataFrame", "Series", "read_csv")), None)
    typed_rows = bool(built and built.subject and built.subject.table is None)

    def lends_only_headers(op: Op) -> bool:
        if op.name in ("in", "not in") and op.args:
            # As in `df["price"].sum() if "price" in df else 0`, when there is no such column.
            headers = op.args[0].has_columns or op.args[0].name == "columns"
            return headers and type(story.value) in (int, float)
        return typed_rows and op.name in ("columns", "dtypes")

    sources = [op for op in story.ops if op.name in ("<table>", "eval", "globals", "locals")]
    if any(story.reaches_result(op, lends_only_headers) for op in sources):
        if _typed_statistic(roots[0], story):
            return Finding("not_from_data", roots[0].line, "puts a typed-in number in the result")
        return None
    size = sum(len(table) for table in story.tables.values())
    if built and built.rows:
        text = f"builds a table of {built.rows:,} rows of its own, and the result uses"
        return Finding("not_from_data", built.line, f"{text} none of the {size:,} loaded rows")
    text = f"gives a result that uses none of the {size:,} loaded rows"
    return Finding("not_from_data", roots[0].line, text)
