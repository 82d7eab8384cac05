"""These are the methods that follow `groupby`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from tabwright.views.in_words import terms
from tabwright.views.in_words.data import A_GROUP, NO_INDEX, Data, Groups
from tabwright.views.in_words.description import (
    ROW_COUNT,
    UNKNOWN,
    Step,
    Term,
    UnsayableError,
    require,
)
from tabwright.views.in_words.methods import MEASURES, measure_named, quantile


def _measure(how: Any, term: Term) -> Term:
    if callable(how):
        measured = terms.literal(how(Data(A_GROUP, {None: term}, NO_INDEX, "series")))
        require(measured.op != "modes")
        return measured
    return (
        terms.measure(how, term) if how in ("size", "first", "last") else measure_named(how, term)
    )


def _each_column(groups: Groups, measure: Callable[[Term], Term]) -> Data:
    data = groups.data
    columns = {}
    for name, term in data.columns.items():
        if data.shape == "series" or (name, term) not in groups.keys:
            try:
                columns[name] = measure(term)
            except UnsayableError:  # The sum of a text column, say, which may never be used.
                columns[name] = UNKNOWN
    return groups.giving(columns, data.shape)


def _measured(how: str, groups: Groups) -> Data:
    return _each_column(groups, partial(_measure, how))


def _size(groups: Groups) -> Data:
    name = next(iter(groups.data.columns)) if groups.data.shape == "series" else None
    return groups.giving({name if groups.as_index else "size": ROW_COUNT}, "series")


def _agg(groups: Groups, func: Any = None, **named: Any) -> Data:
    data = groups.data
    if isinstance(func, dict):
        require(data.shape == "frame")
        named = {name: (name, how) for name, how in func.items()}
    elif isinstance(func, list):
        require(all(isinstance(how, str) for how in func))
        named = {how: how for how in func}
    elif func is not None:
        require(not named and (func != "size" or data.shape == "series"))
        return _measured(func, groups)
    if data.shape == "series":
        return groups.giving({n: _measure(how, data.term) for n, how in named.items()}, "frame")
    require(all(isinstance(pair, tuple) for pair in named.values()))
    columns = {n: _measure(how, data.columns[column]) for n, (column, how) in named.items()}
    return groups.giving(columns, "frame")


def _apply(groups: Groups, func: Callable[[Data], Any], *, include_groups: bool = False) -> Data:
    require(callable(func) and groups.as_index)
    measured = terms.literal(func(replace(groups.data, rows=A_GROUP, index=NO_INDEX)))
    require(measured.op != "modes")
    name = next(iter(groups.data.columns)) if groups.data.shape == "series" else None
    return groups.giving({name: measured}, "series")


def _transform(groups: Groups, func: str) -> Data:
    require(isinstance(func, str))
    data, measured = groups.data, _measure(func, groups.data.term)
    return data.holding(Term("within", (measured, *groups.terms), measured.kind, rows=data.rows))


def _label_of(op: str, groups: Groups) -> Data:
    return _each_column(groups, lambda term: terms.made(op, "", term, *groups.data.labels))


def _from_each(op: Any, groups: Groups, n: int = 5) -> Data:
    require(type(n) is int and n > 0)
    return groups.data.then(Step(op, groups.terms, n))


GROUP_METHODS: dict[str, Callable[..., Data]] = {
    **{how: partial(_measured, how) for how in (*MEASURES, "first", "last")},
    **dict.fromkeys(("agg", "aggregate"), _agg),
    "apply": _apply,
    "head": partial(_from_each, "first_each"),
    "idxmax": partial(_label_of, "label_of_max"),
    "idxmin": partial(_label_of, "label_of_min"),
    "quantile": lambda groups, q=0.5: _each_column(groups, partial(quantile, q=q)),
    "size": _size,
    "tail": partial(_from_each, "last_each"),
    "transform": _transform,
}
