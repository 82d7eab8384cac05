"""A mapping, or a set of bins, that has no place for some of the values."""

import pandas as pd

from ..context import Context
from ..graph import Op
from ..story import Finding, Story, Verdict
from .gaps import newly_missing
from .values import GAP_FILLS, GAP_TESTS, is_placeholder, named, plain, quoted, rows, texts

OPERATIONS = frozenset({"map", "apply", "replace", "cut", "Categorical"})


def inspect(op: Op, context: Context) -> Verdict | None:
    source, mapping = op.source, op.operand(0, "arg")
    if not isinstance(source, pd.Series) or op.argument(None, "errors"):
        return None
    keys = list(mapping.value) if mapping and isinstance(mapping.value, dict) else []
    if op.name == "replace":
        lost = _left_as_text(source, op.argument(0))
    elif op.name in ("map", "apply") and not (mapping and _is_lookup(mapping, op.name)):
        return None
    else:
        lost = newly_missing(source, op.value)
    if lost is None or not len(lost):
        return None
    missed, count, total = lost.unique()[:1000].tolist(), len(lost), len(source)
    misspelt = set(map(plain, missed)) & set(map(plain, keys))
    name = named(op.subject)

    def verdict(story: Story) -> Finding | None:
        if not misspelt and story.followed_by(op, GAP_FILLS | GAP_TESTS | {"dropna"}):
            return None
        if not story.reaches_result(op, lambda later: later.name == "eq" and not misspelt):
            return None
        what = "bin" if op.name == "cut" else "entry"
        fate = "stay as they were" if op.name == "replace" else "become missing"
        text = f"has no {what} for {name} in {count:,} of {rows(total)}, which {fate}"
        return Finding("unmapped_values", op.line, text, quoted(missed))

    return verdict


def _is_lookup(mapping: Op, method: str) -> bool:
    if mapping.name == "get" or (mapping.name == "<function>" and "get" in mapping.words):
        return True
    chosen = mapping.last_step is not None and mapping.last_step.kind in ("filter", "limit")
    return method == "map" and mapping.name != "<function>" and not chosen and _is_table(mapping)


def _is_table(mapping: Op) -> bool:
    return isinstance(mapping.value, dict | pd.Series)


def _left_as_text(source: "pd.Series[str]", mapping: object) -> "pd.Series[str] | None":
    """Replacing words with numbers is a mapping; replacing a few words with others is a repair."""
    if not isinstance(mapping, dict) or len(mapping) < 2:
        return None
    if not all(isinstance(new, int | float) and new == new for new in mapping.values()):
        return None
    left = [t for t in texts(source) if t not in mapping and not is_placeholder(t)]
    left = [text for text in left if not any(map(str.isdigit, text))]
    return source[source.isin(left)] if left else None
