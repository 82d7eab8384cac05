"""This check finds cells such as `[a, b]` or `a|b` that are compared or counted whole."""

import operator
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from tabwright_common.lists import BRACKETS, SEPARATORS, is_bracketed, list_items, list_style
from tabwright_common.spelling import spelling_key
from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.columns import ASKS_ABOUT_GAPS, GAP_TESTS, column_of, is_text, named, quoted, sample
from ..evidence.comparisons import comparisons
from ..evidence.keys import grouping_keys
from ..evidence.outcome import is_number, plain_items
from ..record.context import CheckContext
from ..record.derivation import Derivation, Suspicion
from ..record.graph import Op

_COMPARISONS = frozenset({"eq", "ne", "isin", "in", "not in", "query"})
_COUNTS = frozenset({"value_counts", "nunique", "unique", "mode", "Counter", "set"})
OPERATIONS = _COMPARISONS | _COUNTS | GAP_TESTS | {"groupby", "str.split", "split", "str.len"}
_MARK = re.compile(rf"[\[{SEPARATORS}]")
_PARSES = re.compile(r"split|eval|loads|findall|extract|dummies|unnest|contains|<function>|<loop>")
_ASKS_FOR_WHOLE = (
    r"combination|\b(?:exactly|only|sole\w*|lists|sets? of|strings?|characters)\b|组合|仅|只|字符"
)
_ASKS_FOR_NONE = ASKS_ABOUT_GAPS + r"|\b(?:no|without|any|at least one)\b|没有|无"
_MOST_CELLS = 5_000


class _Lists:
    """These are the most frequent cells of a column of lists, each with its count of rows."""

    def __init__(self, rows: dict[str, int], style: str) -> None:
        self.rows, self.style = rows, style

    def items(self) -> Counter[str]:
        found: Counter[str] = Counter()
        for cell, count in self.rows.items():
            found.update(dict.fromkeys(list_items(cell, self.style), count))
        return found

    def example(self) -> dict[str, Any] | None:
        several = (cell for cell in self.rows if len(list_items(cell, self.style)) > 1)
        return quoted([next(several, next(iter(self.rows)))])


def _lists(series: Any) -> _Lists | None:
    if series is None or not is_text(series):
        return None
    first = [cell for cell in series.array[:200].tolist() if isinstance(cell, str)]
    if first and not _MARK.search("".join(first)):
        return None
    try:
        counts = sample(series).value_counts().iloc[:_MOST_CELLS]
    except TypeError:
        return None
    rows = {cell: count for cell, count in counts.items() if count and isinstance(cell, str)}
    return _Lists(rows, style) if (style := list_style(list(rows))) else None


def inspect(op: Op, context: CheckContext) -> Suspicion | None:
    if not context.first_time(op):
        return None
    if op.name in _COMPARISONS:
        return next(_compared(op, context), None)
    if op.name == "split":
        is_list = isinstance(op.source, str) and is_bracketed(op.source) and "," in op.source
        return _split(op, quoted([op.source])) if is_list and op.column else None
    keys = grouping_keys(op) if op.name == "groupby" else [(column_of(op.source), None)]
    for series, name in keys:
        if (lists := _lists(series)) is None:
            continue
        if op.name == "str.split":
            return _split(op, lists.example()) if lists.style == BRACKETS else None
        if op.name in GAP_TESTS:
            return _empty(op, named(op.subject), lists)
        return _counted(op, name if op.name == "groupby" else named(op.subject), lists)
    return None


def _compared(op: Op, context: CheckContext) -> Iterator[Suspicion]:
    for test in comparisons(op, context):
        wanted = {spelling_key(value) for value in test.values if isinstance(value, str)}
        if not wanted or test.operator not in ("eq", "ne") or not (lists := _lists(test.series)):
            continue
        if wanted == {""}:
            yield from filter(None, [_empty(op, test.name, lists)])
            continue
        wanted |= {key[1:-1].strip("'\"") for key in wanted if is_bracketed(key)}
        missed = [
            cell
            for cell in lists.rows
            if cell not in test.values
            and not wanted.isdisjoint(map(spelling_key, list_items(cell, lists.style)))
        ]
        if missed:
            yield _missed(op, test.name, sum(lists.rows[cell] for cell in missed), missed[0])


def _missed(op: Op, name: str, count: int, example: str) -> Suspicion:
    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        if derivation.asks(_ASKS_FOR_WHOLE):
            return None
        op.notes["explained"] = True
        cells = {"found": quoted([example])}
        return warn("list_as_text", op.line, case="compared", n=count, column=name, cells=cells)

    return suspicion


def _counted(op: Op, name: str | None, lists: _Lists) -> Suspicion:
    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        parsed = not derivation.reaches_result(op, lambda later: bool(_PARSES.search(later.name)))
        if parsed or derivation.asks(_ASKS_FOR_WHOLE):
            return None
        cells = {"found": lists.example()}
        if op.name == "str.len":
            is_tested = any(t.name in ("gt", "eq", "ne") for t in derivation.takers.get(op, ()))
            asks_length = derivation.asks(r"\blong|\blength|\bshort|长")
            if asks_length or (is_tested and derivation.asks(_ASKS_FOR_NONE)):
                return None
            return warn("list_as_text", op.line, case="length", column=name, cells=cells)
        items = lists.items()
        if op.name in ("value_counts", "mode") and _names_the_commonest(derivation, lists, items):
            return None
        if op.name in ("unique", "nunique") and _passes_alike(op, len(items), derivation):
            return None
        return warn("list_as_text", op.line, n=len(items), column=name, cells=cells)

    return suspicion


def _passes_alike(op: Op, count: int, derivation: Derivation) -> bool:
    """Tell whether the answer only tests a count, and the count of items has the same outcome."""
    tests = [later for later in derivation.after(op) if later.name in ("gt", "ge", "lt", "le")]
    if len(tests) != 1 or not isinstance(derivation.value, bool | np.bool_):
        return False
    bound = tests[0].argument(0)
    return is_number(bound) and getattr(operator, tests[0].name)(count, bound) == tests[0].value


def _names_the_commonest(derivation: Derivation, lists: _Lists, items: Counter[str]) -> bool:
    """Tell whether a count of the items would have given the same answer."""
    given = [list_items(str(one), lists.style) for one in plain_items(derivation.value) or ()]
    return bool(given) and given == [[item] for item, _ in items.most_common(len(given))]


def _split(op: Op, example: dict[str, Any] | None) -> Suspicion | None:
    if str(op.argument(0, "pat", op.argument(None, "sep"))).strip() != ",":
        return None
    name = named(op.subject)

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        def mends(later: Op) -> bool:
            takes_brackets = any("[" in text or "]" in text for text in later.mentions())
            return takes_brackets or later.name in ("len", "str.len", "str.extract", "findall")

        if not derivation.reaches_result(op, mends):
            return None
        return warn("list_as_text", op.line, case="split", column=name, cells={"found": example})

    return suspicion


def _empty(op: Op, name: str, lists: _Lists) -> Suspicion | None:
    if not (count := lists.rows.get(BRACKETS)):
        return None

    def suspicion(derivation: Derivation) -> AnswerWarning | None:
        # A test for gaps is often only a guard, before the cells are searched or taken apart.
        handled = any(
            other.column == op.column
            and (_PARSES.search(other.name) or other.name in ("str.len", "apply", "map"))
            for other in derivation.ops
        )
        knows = any("[" in text for other in derivation.ops for text in other.mentions())
        if handled or knows or not derivation.asks(_ASKS_FOR_NONE):
            return None
        return warn("list_as_text", op.line, case="empty", n=count, column=name)

    return suspicion
