"""This check finds a question in one unit and a column in another, with no conversion between."""

import math
from collections.abc import Iterator

import pandas as pd

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.outcome import can_be_judged, is_number, plain_items
from ..evidence.units import BY_SYMBOL, UNITS, Unit, quantities, requested, unit_of
from ..record.derivation import Derivation
from ..record.graph import Op

_SCALINGS = frozenset({"mul", "div", "multiply", "divide", "truediv", "<arithmetic>"})
_ASKS_FOR_PERCENT = r"\bwhat (?:is the |was the )?percent(?:age)? of\b|百分之[几多]|百分比是"
_ALLOWS_FRACTION = r"fraction|\ba decimal\b|proportion|between 0|小数表示"
# These may convert in ways that cannot be followed.
_OPAQUE = frozenset({"<function>", "<loop>", "eval", "to_timedelta", "Timedelta", "timedelta"})
# What is made by these is no longer in the column's unit.
_UNITLESS = frozenset(
    {
        *("eq", "ne", "gt", "ge", "lt", "le", "between", "isin", "isna", "notna", "corr", "cut"),
        *("idxmax", "idxmin", "argmax", "argmin", "index", "len", "count", "size", "nunique"),
    }
)


def review(derivation: Derivation) -> AnswerWarning | None:
    if not can_be_judged(derivation):
        return None
    return next(_bounds(derivation), None) or _fraction(derivation) or _result(derivation)


def _table_with(name: object, derivation: Derivation) -> pd.DataFrame | None:
    """Give the loaded table in which this is a column of numbers."""
    for table in map(derivation.tables.__getitem__, derivation.columns()):
        if isinstance(column := table.get(name), pd.Series) and column.dtype.kind in "iuf":
            return table
    return None


def _bounds(derivation: Derivation) -> Iterator[AnswerWarning]:
    """Find a number of the question that is compared, as it stands, with another unit."""
    tests = [
        (op, name, values)
        for op in derivation.ops
        for name, _, values in op.notes.get("compared", ())
        if any(map(is_number, values))
    ]
    stated = list(quantities(derivation.question)) if tests else []
    # "5 million" may have been written out, which is wrong for a column in thousands.
    stated += [(n * u.size, BY_SYMBOL["×1"]) for n, u in stated if u.dimension == "scale"]
    for op, name, values in tests if stated else ():
        table = _table_with(name, derivation)
        is_changed = name in op.changed or any(
            one.column == name and op in derivation.after(one)
            for one in derivation.ops
            if one.name in _SCALINGS or one.name in ("apply", "map", "sum", "add", "sub")
        )
        if table is None or is_changed:
            continue
        is_raw = op.raw or (op.subject is not None and op.subject.raw)
        held, typed = unit_of(name, table), [(n, unit) for n, unit in stated if n and n in values]
        for number, unit in typed if all(unit != held for _, unit in typed) else ():
            facts = {"column": name, "number": f"{number:,.10g}", "unit": unit.symbol}
            if held and _differ(unit, held):
                cells = {"held": held.symbol}
                yield warn("unit_not_converted", op.line, case="bound", cells=cells, **facts)
            elif not held and is_raw and (span := _span_in_another_unit(number, unit, table[name])):
                yield warn("unit_not_converted", op.line, case="size", cells=span, **facts)


def _differ(one: Unit, other: Unit) -> bool:
    is_alike = one.dimension == other.dimension and (one.symbol == "%") == (other.symbol == "%")
    return is_alike and one.size != other.size


def _span_in_another_unit(number: float, unit: Unit, column: pd.Series) -> dict[str, str] | None:
    """Give the column's range, if the number is far outside it, and inside it once converted."""
    if not column.count():
        return None
    low, high = float(column.min()), float(column.max())
    far = 5 if unit.symbol == "%" and high <= 1 else 50
    if low / far < number < high * far or low < 0:
        return None
    others = (other for other in UNITS if other.dimension == unit.dimension)
    fits = any(low <= number * unit.size / other.size <= high for other in others)
    return {"low": f"{low:,.6g}", "high": f"{high:,.6g}"} if fits else None


def _fraction(derivation: Derivation) -> AnswerWarning | None:
    """Find a share of the rows that is left as a fraction, where a percentage is asked for."""
    items = plain_items(derivation.value) or [None]
    if len(items) > 1 or not (is_number(items[0]) and 0 < items[0] < 1):
        return None
    is_share = any(
        (op.name == "mean" and op.step) or op.name == "div" or "normalize" in op.kwargs
        for op in derivation.ops
    )
    if not (is_share and derivation.asks(_ASKS_FOR_PERCENT)) or derivation.asks(_ALLOWS_FRACTION):
        return None
    is_scaled = any(op.name in ("mul", "multiply") or op.words for op in derivation.ops)
    if is_scaled or any(op.name == "div" and _typed_operands(op) for op in derivation.ops):
        return None
    return warn("unit_not_converted", derivation.roots[0].line, case="fraction")


def _result(derivation: Derivation) -> AnswerWarning | None:
    """Find a result that is asked for in one unit, and is left in another."""
    items = plain_items(derivation.value)
    if items is not None and not (items and all(map(is_number, items))):
        return None
    wanted = requested(derivation.question)
    if not wanted or any(op.name in _OPAQUE or op.words for op in derivation.ops):
        return None
    measures = {
        op.column: table
        for op in derivation.ops
        if op.column
        and op.selects
        and derivation.reaches_result(op, lambda later: later.name in _UNITLESS)
        and (table := _table_with(op.column, derivation)) is not None
    }
    if len(measures) != 1:
        return None
    ((name, table),) = measures.items()
    held = unit_of(name, table)
    scalings = [op for op in derivation.ops if op.name in _SCALINGS and op.table]
    if held is None and items and not scalings:
        # A result of over a hundred million is hardly in millions already.
        is_plain = any(
            u.dimension == "scale" and abs(items[0]) > 100 * u.size > 100 for u in wanted
        )
        held = BY_SYMBOL["×1"] if is_plain and "million" in derivation.question.lower() else None
    wanted = {unit for unit in wanted if held and (unit == held or _differ(unit, held))}
    if held is None or len(wanted) != 1:
        return None
    (unit,) = wanted
    facts = {"column": name, "unit": unit.symbol, "cells": {"held": held.symbol}}
    if not scalings:
        return (
            warn("unit_not_converted", derivation.roots[0].line, **facts) if unit != held else None
        )
    if len(scalings) == 1 and _is_another_conversion(scalings[0], held, unit, derivation):
        return warn("unit_not_converted", scalings[0].line, case="factor", **facts)
    return None


def _typed_operands(op: Op) -> list[float]:
    return [one.value for one in op.operands() if one.table is None and is_number(one.value)]


def _is_another_conversion(op: Op, held: Unit, wanted: Unit, derivation: Derivation) -> bool:
    """Tell whether the code scales by a factor that is right for some other pair of units."""
    typed = _typed_operands(op)
    if len(typed) != 1 or not typed[0] or op.name not in ("mul", "div"):
        return False
    if held.dimension == "temperature" or derivation.asks(r"\bper\b|percent|%|每|百分|率"):
        return False
    factor = typed[0] if op.name == "mul" else 1 / typed[0]
    sizes = [unit.size for unit in UNITS if unit.dimension == held.dimension]

    def converts(source: float, target: float) -> bool:
        return math.isclose(factor, source / target, rel_tol=0.05)

    is_known = any(converts(one, other) for one in sizes for other in sizes if one != other)
    return is_known and not 0.1 < factor < 10 and not converts(held.size, wanted.size)
