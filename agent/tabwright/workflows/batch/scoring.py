"""This module decides whether an answer is the expected one.

Both sides are brought to one spelling, each number of the answer is moved onto an expected number
that lies within tolerance, and then the two must be the same value.
"""

import datetime as dt
import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import product
from typing import Any

from tabwright.values.compare import is_table, rows_of, same_value
from tabwright.values.spellings import (
    Number,
    as_boolean,
    as_collection,
    as_moment,
    as_number,
    folded,
)
from tabwright.workflows.batch.tolerance import Tolerance

MISSING = ("", "null", "nan")
EXCEL_EPOCH = dt.datetime(1899, 12, 30)
EXCEL_DAYS = range(10_000, 80_000)


def is_correct(
    value: Any,
    expected: Any,
    *,
    kind: str | None = None,
    tolerance: str | None = None,
    ordered: bool = False,
) -> bool:
    """`value` is an answer's JSON form, and `kind` the type that the question states."""
    allowed = Tolerance.parse(tolerance)
    size = len(_cells(value))
    for reading in _readings(expected, value, kind):
        # A record's keys are cells in a table. More than that cannot match, and may be millions.
        if size > 2 * len(_cells(reading)) + 1:
            continue
        texts = " ".join(cell for cell in _cells([reading, value]) if isinstance(cell, str))
        # 12% may have been computed as 0.12 or as 12, and 03/04/2025 is one of two days.
        in_points = (False, True) if re.search("[%％]", texts) else (False,)
        day_orders = (False, True) if re.search(r"\d[-/.]\d{4}", texts) else (False,)
        for points, dayfirst in product(in_points, day_orders):
            want, got = (_spelled(side, kind, points, dayfirst) for side in (reading, value))
            # A distance from 12% is meant in points.
            in_shares = not points and any(map(_is_percent, _cells(reading)))
            scaled = replace(allowed, absolute=allowed.absolute / 100) if in_shares else allowed
            if _matches(got, want, scaled, ordered):
                return True
    return False


def _readings(expected: Any, value: Any, kind: str | None) -> Iterator[Any]:
    yield expected
    if isinstance(value, str) and as_moment(value) and re.fullmatch(r"\d{5}", str(expected)):
        if int(expected) in EXCEL_DAYS:
            yield (EXCEL_EPOCH + dt.timedelta(int(expected))).isoformat()
    elif isinstance(value, bool) and kind == "boolean" and str(expected) in ("0", "1"):
        yield str(expected) == "1"
    elif isinstance(expected, str) and (collection := as_collection(expected)) is not None:
        yield from _readings(collection, value, kind)
    elif isinstance(expected, dict) and all(isinstance(c, list) for c in expected.values()):
        if len(set(map(len, expected.values()))) == 1:
            yield [list(row) for row in zip(*expected.values(), strict=True)]
    elif isinstance(expected, str) and isinstance(value, list | dict):
        for separator in (r"[;|；、\n]", r"[;|；、，\n]|,\s", r"[;|；、，,\n]"):
            items = [item.strip() for item in re.split(separator, expected.strip("[]{}"))]
            yield items
            pairs = [re.split("[:=：]", item, maxsplit=1) for item in items]
            if all(len(pair) == 2 for pair in pairs):
                yield dict(pairs)


def _is_percent(cell: Any) -> bool:
    return isinstance(cell, str) and bool((number := as_number(cell)) and number.is_percent)


def _mapped(value: Any, change: Callable[[Any], Any], key: Callable[[str], str] = str) -> Any:
    if is_table(value):
        return {"columns": value["columns"], "rows": _mapped(value["rows"], change, key)}
    if isinstance(value, dict):
        keys = list(map(key, value))
        distinct = keys if len(set(keys)) == len(keys) else list(value)
        return dict(zip(distinct, _mapped(list(value.values()), change, key), strict=True))
    if isinstance(value, list):
        return [_mapped(item, change, key) for item in value]
    return change(value)


def _cells(value: Any) -> list[Any]:
    found: list[Any] = []
    _mapped(value, found.append)
    return found


def _spelled(value: Any, kind: str | None, points: bool, dayfirst: bool) -> Any:
    def spell(cell: Any) -> Any:
        if isinstance(cell, bool) or cell is None:
            return cell
        if kind == "text":
            return folded(cell) if isinstance(cell, str) else repr(cell).removesuffix(".0")
        if not isinstance(cell, str):
            return Decimal(repr(cell).removesuffix(".0"))
        text = folded(cell)
        if text in MISSING:
            return None
        if (truth := as_boolean(text)) is not None:
            return truth
        if moment := as_moment(text, dayfirst=dayfirst):
            return moment.isoformat()
        # 007 is a code, unless the question says that it is a number.
        is_code = kind != "number" and re.fullmatch(r"0\d+", text)
        match None if is_code else as_number(text):
            case Number(number, is_percent):
                return number.scaleb(2) if is_percent and points else number
        return text

    def spell_key(key: str) -> str:
        plain = _plain(spell(key))
        return plain if isinstance(plain, str) else json.dumps(plain)

    return _mapped(value, spell, spell_key)


def _plain(cell: Any) -> Any:
    if not isinstance(cell, Decimal):
        return cell
    return int(cell) if cell == cell.to_integral_value() else float(cell)


def _matches(got: Any, want: Any, allowed: Tolerance, ordered: bool) -> bool:
    targets = sorted(cell for cell in _cells(want) if isinstance(cell, Decimal))

    def snapped(cell: Any) -> Any:
        if isinstance(cell, Decimal):
            place = bisect_left(targets, cell)
            near = sorted(targets[max(place - 1, 0) : place + 1], key=lambda t: abs(t - cell))
            cell = next((target for target in near if allowed.admits(cell, target)), cell)
        return _plain(cell)

    if _same(_mapped(got, snapped), _mapped(want, _plain), ordered, 0, 0):
        return True
    if len(targets) < 2:
        return False
    # Where tolerances overlap, the nearest expected number need not be the one that is meant.
    got, want = (
        _mapped(v, lambda c: float(c) if isinstance(c, Decimal) else c) for v in (got, want)
    )
    limits = float(allowed.relative), float(allowed.absolute)
    return any(limits) and _same(got, want, ordered, *limits)


def _same(got: Any, want: Any, ordered: bool, relative: float, absolute: float) -> bool:
    def same(a: Any, b: Any) -> bool:
        return same_value(a, b, rel_tol=relative, abs_tol=absolute, ordered=False)

    if not same(got, want):
        return False
    rows = [rows_of(v, lambda key: _plain(_spelled(key, None, False, False))) for v in (got, want)]
    return not ordered or min(map(len, rows)) < 2 or all(map(same, *rows))
