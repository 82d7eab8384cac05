"""This module decides whether two values in JSON form say the same thing."""

import datetime as dt
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6}(\d*))?)?[Z\d:+-]*)?")
# How far from its sorted place a partner is sought. It keeps matching linear.
_NEIGHBOURS = 32

Key = tuple[Any, ...]


def same_value(
    a: Any, b: Any, *, rel_tol: float = 1e-9, abs_tol: float = 1e-12, ordered: bool = True
) -> bool:
    """Two integers must be equal, other numbers close; a date equals its midnight.

    With `ordered=False`, the order of rows, items and columns, the names of columns and the
    container do not count: a record equals its two-column or one-row table, a list its one-column
    table, and a single cell its content.
    """
    comparison = _Comparison(rel_tol, abs_tol)
    return comparison.in_order(a, b) if ordered else comparison.any_order(a, b)


@dataclass(frozen=True, slots=True)
class _Comparison:
    rel_tol: float
    abs_tol: float

    def scalars(self, a: Any, b: Any) -> bool:
        if is_number(a) and is_number(b):
            if a == b or (isinstance(a, int) and isinstance(b, int)):
                return bool(a == b)
            try:
                return math.isclose(a, b, rel_tol=self.rel_tol, abs_tol=self.abs_tol)
            except OverflowError:
                return False
        if isinstance(a, str) and isinstance(b, str):
            return a == b or _plain_text(a) == _plain_text(b)
        return a is b

    def in_order(self, a: Any, b: Any) -> bool:
        if isinstance(a, list) and isinstance(b, list):
            return len(a) == len(b) and all(map(self.in_order, a, b))
        if isinstance(a, dict) and isinstance(b, dict):
            a, b = _by_plain_key(a), _by_plain_key(b)
            return a.keys() == b.keys() and all(self.in_order(a[key], b[key]) for key in a)
        return self.scalars(a, b)

    def any_order(self, a: Any, b: Any) -> bool:
        if not isinstance(a, list | dict) and not isinstance(b, list | dict):
            return self.scalars(a, b)
        if _is_record(a) and _is_record(b):
            a, b = _by_plain_key(a), _by_plain_key(b)
            if a.keys() == b.keys():
                return all(self.any_order(a[key], b[key]) for key in a)
            # Keys may be data ("north", "south"), so differing ones are a difference.
            return False
        return any(self.grids(left, right) for left in _grids(a, b) for right in _grids(b, a))

    def grids(self, a: list[Sequence[Any]], b: list[Sequence[Any]]) -> bool:
        if len(a) != len(b) or (a and len(a[0]) != len(b[0])):
            return False
        if not a or len(a[0]) == 1:
            return self.bags([c[0] for c in a], [c[0] for c in b], _key, self.any_order)
        keys_a, keys_b = ([list(map(_key, column)) for column in grid] for grid in (a, b))
        sorted_a, sorted_b = (
            [_sorted_by(column, keys) for column, keys in zip(grid, all_keys, strict=True)]
            for grid, all_keys in ((a, keys_a), (b, keys_b))
        )

        def same_rows(chosen: list[int]) -> bool:
            left = _sorted_rows(a, keys_a, range(len(chosen)))
            right = _sorted_rows(b, keys_b, chosen)
            return self.paired(left, right, lambda x, y: all(map(self.any_order, x, y)))

        partners = [
            [n for n, other in enumerate(sorted_b) if all(map(self.any_order, column, other))]
            for column in sorted_a
        ]
        return _assign(partners, same_rows)

    def bags(
        self, a: list[Any], b: list[Any], key: Callable[[Any], Key], same: Callable[..., bool]
    ) -> bool:
        return self.paired(sorted(a, key=key), sorted(b, key=key), same)

    @staticmethod
    def paired(a: list[Any], b: list[Any], same: Callable[..., bool]) -> bool:
        """Pair two sorted lists off, although rounding may have swapped near neighbours."""
        rest = b[::-1]
        for item in a:
            for place in range(1, min(_NEIGHBOURS, len(rest)) + 1):
                if same(item, rest[-place]):
                    del rest[-place]
                    break
            else:
                return False
        return not rest


def _assign(partners: list[list[int]], same_rows: Callable[[list[int]], bool]) -> bool:
    """Tell whether some choice of one partner for each column gives the same rows."""
    if not all(partners):
        return False
    # Bounded, because columns that all hold the same values could be tried in any order.
    checks_left = _NEIGHBOURS + 2 * sum(map(len, partners))
    pending: list[list[int]] = [[]]
    while pending and checks_left:
        chosen = pending.pop()
        complete = len(chosen) == len(partners)
        if complete or (len(chosen) > 1 and len(partners[len(chosen) - 1]) > 1):
            checks_left -= 1
            if not same_rows(chosen):
                continue
        if complete:
            return True
        pending += [[*chosen, n] for n in reversed(partners[len(chosen)]) if n not in chosen]
    return False


def _sorted_by(items: Sequence[Any], keys: Sequence[Any]) -> list[Any]:
    return [items[n] for n in sorted(range(len(items)), key=keys.__getitem__)]


def _sorted_rows(
    grid: list[Sequence[Any]], keys: list[list[Key]], chosen: Sequence[int]
) -> list[Any]:
    """Sort by the exact cells first, and then by numbers with their rounding noise taken off."""
    rows = list(zip(*(grid[n] for n in chosen), strict=True))
    row_keys = [
        ([key for key in row if key[0] != "number"], [_coarse(key) for key in row], row)
        for row in zip(*(keys[n] for n in chosen), strict=True)
    ]
    return _sorted_by(rows, row_keys)


def _coarse(key: Key) -> Any:
    if key[0] == "number" and isinstance(key[1], float) and not key[1].is_integer():
        return "number", round(float(f"{key[1]:.7g}"), 10)
    return key


def _key(value: Any) -> Key:
    if is_number(value):
        return "number", value
    if isinstance(value, str):
        return "text", _plain_text(value)
    if isinstance(value, list | dict):
        cells = [_key(cell) for column in _grids(value, None)[0] for cell in column]
        return cells[0] if len(cells) == 1 else ("several", sorted(map(_coarse, cells)))
    return "other", str(value)


def _grids(value: Any, other: Any) -> list[list[Sequence[Any]]]:
    if is_table(value):
        columns: list[Sequence[Any]] = list(zip(*value["rows"], strict=True))
        if len(columns) == 2 and len(value["rows"]) > 0 and _is_record(other):
            # A record's keys are always text.
            first, second = columns
            return [columns, [_as_keys(first), second], [first, _as_keys(second)]]
        return [columns]
    if isinstance(value, dict):
        if not value:
            return [[]]
        return [[list(value), list(value.values())], [[cell] for cell in value.values()]]
    if not isinstance(value, list):
        return [[[value]]]
    if not value:
        return [[]]
    if all(_is_record(item) and item.keys() == value[0].keys() for item in value) and value[0]:
        by_name: list[Sequence[Any]] = [[item[key] for item in value] for key in value[0]]
        return [[value]] if isinstance(other, list) and _has_records(other) else [by_name, [value]]
    if all(isinstance(item, list) and len(item) == len(value[0]) > 0 for item in value):
        return _grids({"columns": [""] * len(value[0]), "rows": value}, other)
    return [[value]]


def _has_records(items: list[Any]) -> bool:
    return any(map(_is_record, items))


def _as_keys(column: Sequence[Any]) -> list[Any]:
    words = {None: "null", True: "true", False: "false"}
    return [words[cell] if cell is None or isinstance(cell, bool) else str(cell) for cell in column]


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_table(value: Any) -> bool:
    """Judge by its whole form, since a record may count "rows" and "columns" too."""
    return (
        isinstance(value, dict)
        and value.keys() == {"columns", "rows"}
        and isinstance(value["columns"], list)
        and isinstance(value["rows"], list)
        and all(type(row) is list and len(row) == len(value["columns"]) for row in value["rows"])
    )


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and not is_table(value)


def _by_plain_key(record: dict[str, Any]) -> dict[str, Any]:
    plain = {_plain_text(str(key)): value for key, value in record.items()}
    return plain if len(plain) == len(record) else record


def _plain_text(text: str) -> str:
    if not (match := _MOMENT.fullmatch(text)):
        return text
    try:
        moment = dt.datetime.fromisoformat(text)
        moment = moment.astimezone(dt.UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return text
    return moment.isoformat(timespec="microseconds") + (match[1] or "").rstrip("0")


def rows_of(form: Any, label: Callable[[str], Any] = str) -> list[Any]:
    """A record's rows are its labels with their values."""
    if isinstance(form, dict):
        return list(form["rows"]) if is_table(form) else [[label(k), v] for k, v in form.items()]
    return form if isinstance(form, list) else [form]


def numbers_in(form: object) -> Iterator[float]:
    if isinstance(form, dict | list):
        for item in form.values() if isinstance(form, dict) else form:
            yield from numbers_in(item)
    elif isinstance(form, int | float) and is_number(form) and abs(form) < 1e300:
        yield float(form)
