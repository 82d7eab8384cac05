"""This module decides whether two solutions to one question gave the same answer."""

import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from itertools import combinations, islice
from typing import Any

from tabwright.values.compare import is_number, is_table, numbers_in, rows_of, same_value
from tabwright.values.spellings import as_boolean, as_moment, as_number
from tabwright_common.spelling import fold

ASKS_FOR_ORDER = re.compile(
    r"\b(rank(ed|ing)?|sort(ed)?|in (\w+ )?order|ordered by|ascending|descending|chronological\w*"
    r"|(high|low|larg|small|old|new|earli|lat)est (first|to)|(most|best) to)\b"
    r"|排序|排名|排列|顺序|升序|降序|从[高低大小多少]到",
    re.IGNORECASE,
)
ASKS_FOR_SHARE = re.compile(
    r"percent|%|share|proportion|\brat(e|io)|fraction|[占同环]比|比[例重]|百分|率", re.IGNORECASE
)
# The place in this list is the number of decimals that a question asks for.
ASKS_FOR_PLACES = (
    r"\brounded\b|\bround (it|off|to|the)\b|nearest (whole|integer)|取整|整数",
    *(
        rf"(\b({n}|{word})[- ](decimal|d\.?p\b)|[{n}{chinese}] ?位小数)"
        for n, (word, chinese) in enumerate((("one", "一"), ("two", "二两"), ("three", "三")), 1)
    ),
    r"decimal|小数",
)
MOST_NARROWINGS = 20


def same_answer(a: Any, b: Any, question: str, abs_tol: float = 1e-12) -> bool:
    """Containers and names of columns do not count, nor order unless the question asks for one."""
    if _names(a) and _names(a) == _names(b):
        # Under the same names, a value has to be under the same name.
        a, b = _records(a), _records(b)
    same = partial(same_value, ordered=False, abs_tol=abs_tol)
    if not same(a, b):
        return False
    rows_a, rows_b = rows_of(a), rows_of(b)
    if len(rows_a) != len(rows_b) or not ASKS_FOR_ORDER.search(question):
        return True
    return all(map(same, rows_a, rows_b))


def same_in_any_form(a: Any, b: Any, question: str) -> bool:
    """One may also be rounded, in per cent, in words, or give a winner's score beside its name."""
    a, b = _changed(a, _plain), _changed(b, _plain)
    return any(
        same_answer(one, narrow, question, _rounding(one, narrow, question))
        for given, other in ((a, b), (b, a))
        for one in _scalings(given, question)
        for narrow in _narrowings(other, one)
    )


def _names(form: Any) -> set[str]:
    return set(form["columns"] if is_table(form) else form) if isinstance(form, dict) else set()


def _records(form: Any) -> Any:
    if not is_table(form):
        return form
    records = [dict(zip(form["columns"], row, strict=True)) for row in form["rows"]]
    return records[0] if len(records) == 1 else records


def _changed(form: Any, change: Callable[[Any], Any]) -> Any:
    if is_table(form):
        return form | {"rows": _changed(form["rows"], change)}
    if isinstance(form, dict):
        return {fold(key): _changed(item, change) for key, item in form.items()}
    return [_changed(item, change) for item in form] if isinstance(form, list) else change(form)


def _plain(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    # With a leading zero, or more digits than a float holds, it is a code.
    if (number := as_number(cell)) and not re.match(r"\s*0\d|\d{16}", cell):
        value = number.value * (100 if number.is_percent else 1)
        return float(value) if "." in cell or value % 1 or number.is_percent else int(value)
    if moment := as_moment(cell):
        return moment.isoformat()
    truth = as_boolean(cell)
    return fold(cell) if truth is None else truth


def _scalings(form: Any, question: str) -> Iterator[Any]:
    yield form
    if ASKS_FOR_SHARE.search(question):
        yield _changed(
            form, lambda c: round(c * 100, 10) if type(c) is float and abs(c) <= 10 else c
        )


def _narrowings(form: Any, like: Any) -> Iterator[Any]:
    """Give the form, and it without some columns. A bare value must not be just any of them."""
    yield form
    rows = [list(form.values())] if isinstance(form, dict) and not is_table(form) else rows_of(form)
    wanted = rows_of(like)
    if len(rows) != len(wanted) or not rows or not all(isinstance(row, list) for row in rows):
        return
    width = len(wanted[0]) if isinstance(wanted[0], list) else 1
    have = min(map(len, rows))
    kinds = list(map(is_number, rows[0]))
    for kept in islice(combinations(range(have), width), MOST_NARROWINGS * (width < have)):
        if width == len(rows) == 1 and kinds.count(kinds[kept[0]]) > 1:
            continue
        yield {"columns": list(map(str, kept)), "rows": [[row[n] for n in kept] for row in rows]}


def _rounding(a: Any, b: Any, question: str) -> float:
    """Give half the last place of the rounder one, if that keeps three digits or was asked for."""
    sides = [list(numbers_in(form)) for form in (a, b)]
    if not all(sides):
        return 1e-12
    places = min(max(map(_places, numbers)) for numbers in sides)
    size = max(map(abs, sides[0]))
    if places > 0 and size > 0 and math.log10(size) + places >= 2:
        return 0.5001 * 10.0**-places
    asked = [n for n, words in enumerate(ASKS_FOR_PLACES) if re.search(words, question, re.I)]
    # A number of decimals says more than the bare word "rounded" beside it.
    fewest = next((n for n in asked if n), 0)
    return 0.5001 * 10.0 ** -max(places, fewest) if asked else 1e-12


def _places(number: float) -> int:
    return max(0, -int(Decimal(repr(number)).normalize().as_tuple().exponent))
