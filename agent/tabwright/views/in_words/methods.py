"""These are the methods of a DataFrame or a Series that choose, order, join or measure rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from tabwright.views.in_words import terms
from tabwright.views.in_words.data import NO_INDEX, Data, Groups, after_join, joined, numbered
from tabwright.views.in_words.description import ONE_ROW, ROW_COUNT, UNKNOWN, Step, Term, require
from tabwright.views.in_words.indexing import one_row

MEASURES = {name: name for name in ("sum", "mean", "median", "max", "min", "count", "any", "all")}
MEASURES |= {"nunique": "distinct_count", "skew": "skew", "prod": "product"}
MEASURES |= {"std": "std", "var": "var", "kurt": "kurtosis", "kurtosis": "kurtosis"}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def measure_named(name: str, term: Term, ddof: int = 1) -> Term:
    require(ddof == 1 or (ddof == 0 and name in ("std", "var")))
    return terms.measure(MEASURES[name] + "_population" * (not ddof), term)


def quantile(term: Term, q: Any = 0.5) -> Term:
    require(type(q) is float)
    return terms.made("quantile", "number", term, round(q * 100, 10))


def _measured(name: str, data: Data, *, axis: Any = 0, ddof: int | None = None) -> Any:
    require(data.shape in ("series", "array", "frame", "row"))
    if data.shape == "row" or axis in (1, "columns"):
        require(name in ("sum", "mean", "max", "min") and ddof is None)
        parts = data.columns.values()
        require(all(part.kind in ("integer", "number") for part in parts) and len(parts) <= 12)
        across = terms.made(name, "number", terms.made("values", "", *parts))
        if not all(part.rows for part in parts):
            across = terms.made("across", "number", across)
        if data.shape != "row":
            return _series(data, across)
        require(data.rows.is_one)
        return terms.pick((across,), data.rows)
    require(axis in (0, "index"))
    if ddof is None:
        # NumPy's deviation is the population's, and a column's values may or may not be NumPy's.
        require(data.shape != "array" or name not in ("std", "var"))
        ddof = 1
    if data.shape != "frame":
        return data.measured(measure_named(name, data.term, ddof))
    totals = {n: data.measured(measure_named(name, t, ddof)) for n, t in data.columns.items()}
    return Data(ONE_ROW, totals, NO_INDEX, "row")


def _series(data: Data, term: Term) -> Data:
    return replace(data, columns={None: term}, shape="series")


def _label_of(descending: bool, data: Data) -> Term:
    return terms.pick(data.labels, data.sorted([data.term], [descending]).limited("first", 1).rows)


def _ranked(
    descending: bool, data: Data, n: int = 5, columns: Any = None, keep: str = "first"
) -> Data:
    by = [data.term] if columns is None else [data.columns[name] for name in listed(columns)]
    if keep != "first":
        require((keep, n, len(by)) == ("all", 1, 1))
        best = data.measured(terms.measure("max" if descending else "min", by[0]))
        return data.where(terms.made("is", "bool", by[0], best))
    return data.sorted(by, [descending] * len(by)).limited("first", n)


def _ordered(data: Data, by: list[Term], ascending: Any, stable: bool) -> Data:
    rising = ascending if isinstance(ascending, list) else [ascending] * len(by)
    require(all(type(up) is bool for up in rising))
    return data.sorted(by, [not up for up in rising], stable)


def _sort_values(
    data: Data, by: Any = None, *, ascending: Any = True, kind: str = "", ignore_index: bool = False
) -> Data:
    keys = [data.term] if by is None else [data.named(name) for name in listed(by)]
    data = _ordered(data, keys, ascending, kind in ("stable", "mergesort") or len(keys) > 1)
    return data.renumbered() if ignore_index is True else data


def _dropna(data: Data, *, subset: Any = None) -> Data:
    needed = data.whole() if subset is None else [data.columns[name] for name in listed(subset)]
    return data.where(terms.logic("and", *(terms.made("present", "bool", t) for t in needed)))


def _drop_duplicates(data: Data, subset: Any = None, *, keep: str = "first") -> Data:
    if subset is None and keep == "first":
        return data.distinct()
    require(keep in ("first", "last"))
    keys = tuple(data.columns[name] for name in listed(subset))
    return data.then(Step("first_each" if keep == "first" else "last_each", keys))


def _duplicated(data: Data, subset: Any = None) -> Data:
    keys = data.whole() if subset is None else tuple(data.columns[n] for n in listed(subset))
    return _series(data, Term("repeats", keys, "bool", rows=data.rows))


def _value_counts(
    data: Data, *, normalize: bool = False, ascending: bool = False, dropna: bool = True
) -> Data:
    require({type(normalize), type(ascending), type(dropna)} == {bool})
    require(data.shape in ("series", "frame"))
    groups = Groups(data, tuple(data.columns.items()), sort=False, keeps_missing=not dropna)
    count = terms.made("share_of_groups", "number", ROW_COUNT) if normalize else ROW_COUNT
    counts = groups.giving({"proportion" if normalize else "count": count}, "series")
    return counts.sorted([count], [not ascending])


def _groupby(
    data: Data,
    by: Any,
    *,
    as_index: bool = True,
    sort: bool = True,
    dropna: bool = True,
    observed: bool = True,
) -> Groups:
    require({type(as_index), type(sort), type(dropna)} == {bool})
    keys = tuple(
        (next(iter(key.columns)), data.aligned(key))
        if isinstance(key, Data)
        else (key, data.named(key))
        for key in listed(by)
    )
    return Groups(data, keys, as_index, sort, not dropna)


def _reset_index(data: Data, *, drop: bool = False, name: Any = None) -> Data:
    require(type(drop) is bool and data.shape in ("series", "frame"))
    if drop:
        return data.renumbered()
    own = dict(data.columns)
    if data.shape == "series":
        own = {name or next(iter(own)) or 0: data.term}
    levels = {level or "index": term for level, term in data.index}
    require(len(levels) == len(data.index) and not set(levels) & set(own))
    return Data(data.rows, levels | own, numbered(data.rows))


def _set_index(data: Data, keys: Any) -> Data:
    index = tuple((name, data.columns[name]) for name in listed(keys))
    return replace(_drop(data, columns=keys), index=index)


def _drop(data: Data, labels: Any = None, *, axis: Any = 0, columns: Any = None) -> Data:
    require(labels is None or axis in (1, "columns"))
    gone = listed(columns if labels is None else labels)
    require(data.shape == "frame" and all(name in data.columns for name in gone))
    return data.only([name for name in data.columns if name not in gone])


def _rename(data: Data, name: Any = None, *, columns: Any = None) -> Data:
    if data.shape == "series":
        require(isinstance(name, str))
        return replace(data, columns={name: data.term})
    require(name is None and all(isinstance(new, str) for new in columns.values()))
    return renamed(data, [columns.get(old, old) for old in data.columns])


def renamed(data: Data, names: list[Any]) -> Data:
    require(data.shape == "frame" and type(names) is list and len(set(names)) == len(names))
    require(all(isinstance(name, str | int) for name in names))
    return replace(data, columns=dict(zip(names, data.columns.values(), strict=True)))


def _assign(data: Data, **new: Any) -> Data:
    require(data.shape == "frame")
    for name, value in new.items():
        term = data.aligned(value(data) if callable(value) else value)
        data = replace(data, columns={**data.columns, name: term})
    return data


def merge(
    left: Data,
    right: Data,
    how: str = "inner",
    on: Any = None,
    *,
    left_on: Any = None,
    right_on: Any = None,
    suffixes: Any = ("_x", "_y"),
    validate: Any = None,
) -> Data:
    require(left.shape == right.shape == "frame")
    if on is None and left_on is None:
        on = [name for name in left.columns if name in right.columns]
    pairs = list(zip(listed(on or left_on), listed(on or right_on), strict=True))
    rows = joined(left, right, how, [(left.columns[a], right.columns[b]) for a, b in pairs])
    ours = after_join(left, how in ("right", "outer"))
    theirs = after_join(right, how in ("left", "outer"))
    for key in (a for a, b in pairs if a == b):
        other = theirs.pop(key)
        ours[key] = {"right": other, "outer": UNKNOWN}.get(how, ours[key])
    columns = {
        f"{name}{suffix or ''}" if name in ours and name in theirs else name: term
        for side, suffix in zip((ours, theirs), suffixes, strict=True)
        for name, term in side.items()
    }
    require(len(columns) == len(ours) + len(theirs))
    return Data(rows, columns, numbered(rows))


def as_list(data: Data) -> Data:
    require(data.shape not in ("frame", "query", "row"))
    return replace(data, shape="list") if data.shape in ("series", "array") else data


def _corr(data: Data, other: Data, method: str = "pearson") -> Term:
    require(method in ("pearson", "spearman", "kendall") and other.rows == data.rows)
    return data.measured(terms.made(method, "number", data.term, data.aligned(other)))


def _isin(data: Data, values: Any) -> Data:
    if isinstance(values, Data):
        found = terms.pick((values.term,), values.rows)
        return data.holding(terms.made("one_of", "bool", data.term, found))
    return data.holding(terms.one_of(data.term, values))


def _apply(data: Data, func: Callable[[Any], Any], *, axis: Any = 0) -> Data:
    require(callable(func))
    if data.shape == "series":
        return data.holding(terms.literal(func(data.term)))
    require(data.shape == "frame" and axis in (1, "columns"))
    return _series(data, terms.literal(func(Data(ONE_ROW, data.columns, NO_INDEX, "row"))))


def _agg(data: Data, func: Any) -> Any:
    require(data.shape == "series")
    if isinstance(func, str):
        return _measured(func, data)
    return Data(ONE_ROW, {name: _measured(name, data) for name in func}, NO_INDEX, "row")


def _to_dict(data: Data, orient: str = "dict") -> Term:
    # Keys that repeat would lose rows, and a group's do not repeat.
    at = data.rows.grouped_at
    unique = data.is_numbered or (at is not None and data.rows.steps[at].terms == data.labels)
    require(data.shape == "row" or unique or orient in ("records", "list"))
    return terms.made("collected", "", data.described())


def _explode(data: Data) -> Data:
    require(data.shape == "series" and data.term.op == "parts" and data.rows.grouped_at is None)
    split = data.then(Step("split", data.term.args))
    return replace(split.holding(terms.made("part", "text", data.term.args[0])), index=NO_INDEX)


def _to_frame(data: Data, name: Any = None) -> Data:
    return replace(data, columns={name or next(iter(data.columns)) or 0: data.term}, shape="frame")


METHODS: dict[str, Callable[..., Any]] = {
    **{name: partial(_measured, name) for name in MEASURES},
    **dict.fromkeys(("tolist", "to_list"), as_list),
    **dict.fromkeys(("apply", "map"), _apply),
    "agg": _agg,
    "argmax": lambda data: _label_of(True, data.renumbered()),
    "argmin": lambda data: _label_of(False, data.renumbered()),
    "assign": _assign,
    "copy": lambda data: data,
    "corr": _corr,
    "drop": _drop,
    "drop_duplicates": _drop_duplicates,
    "dropna": _dropna,
    "duplicated": _duplicated,
    "explode": _explode,
    "groupby": _groupby,
    "head": lambda data, n=5: data.limited("first", n),
    "idxmax": partial(_label_of, True),
    "idxmin": partial(_label_of, False),
    "isin": _isin,
    "item": lambda data: one_row(data.holding(data.term)),
    "merge": merge,
    "mode": lambda data: data.measured(terms.made("modes", "", data.term)),
    "nlargest": partial(_ranked, True),
    "nsmallest": partial(_ranked, False),
    "quantile": lambda data, q=0.5: data.measured(quantile(data.term, q)),
    "rename": _rename,
    "reset_index": _reset_index,
    "set_index": _set_index,
    "sort_index": lambda data, *, ascending=True: _ordered(data, [*data.labels], ascending, False),
    "sort_values": _sort_values,
    "tail": lambda data, n=5: data.limited("last", n),
    "to_dict": _to_dict,
    "to_frame": _to_frame,
    "to_numpy": lambda data: replace(data.holding(data.term), shape="array"),
    "unique": lambda data: replace(data.holding(data.term).distinct(), shape="array"),
    "value_counts": _value_counts,
}
