"""A yes or no for each row, where the question asks for one answer."""

import pandas as pd

from ..story import Finding, Story
from .values import rows

_ASKS_FOR_ONE = (
    r"^\W*(?:is|are|was|were|do|does|did|has|have|how many|what (?:number|share|percent\w*))\b"
    r"|是否|有没有|吗|多少"
)
_ASKS_FOR_EACH = r"\b(?:for each|per|flag|mark|label)\b|标记|标出|分别|逐"


def review(story: Story) -> Finding | None:
    value = story.value
    if not (isinstance(value, pd.Series) and value.dtype.kind == "b" and story.roots):
        return None
    # An index with a name or with labels comes from a grouping, or lists the columns.
    is_by_row = len(value) > 1 and value.index.name is None and value.index.dtype.kind == "i"
    if not is_by_row or not story.asks(_ASKS_FOR_ONE) or story.asks(_ASKS_FOR_EACH):
        return None
    text = f"gives true or false for each of {rows(len(value))}, but the question has one answer"
    return Finding("unreduced_test", story.roots[0].line, text)
