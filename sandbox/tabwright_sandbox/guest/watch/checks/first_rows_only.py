"""A statistic over the first few rows of a table, like those that the model was shown."""

from ..story import Finding, Story
from .values import STATISTICS, rows

_ASKS_FOR_A_PART = r"first|top|sample|earliest|initial|\brows?\b|前|抽样|样本|最早"


def review(story: Story) -> Finding | None:
    if not story.question or story.asks(_ASKS_FOR_A_PART):
        return None
    for op in story.ops:
        if op.name != "head" or op.step is None or op.step.rows_out == op.step.rows_in:
            continue
        as_loaded = all(one.name in ("head", "<table>") or one.selects for one in op.chain())
        if as_loaded and story.followed_by(op, STATISTICS | {"value_counts", "nunique"}):
            text = f"computes over only the first {op.step.rows_out} of {rows(op.step.rows_in)}"
            return Finding("first_rows_only", op.line, text)
    return None
