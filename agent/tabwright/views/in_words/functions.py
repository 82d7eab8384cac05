"""These are the functions of Python, pandas and NumPy that a description can hold."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from tabwright.views.in_words import terms
from tabwright.views.in_words.cells import PLAIN
from tabwright.views.in_words.data import Data, each, row_count
from tabwright.views.in_words.description import Kind, Term, require
from tabwright.views.in_words.methods import METHODS, as_list, measure_named, merge, quantile


def _len(value: Any) -> Any:
    if isinstance(value, Data):
        return row_count(value)
    if isinstance(value, Term):
        require(value.kind == "text" and value.op != "pick")
        return terms.made("length", "integer", value)
    require(isinstance(value, list | tuple))
    return len(value)


def _list(value: Any) -> Any:
    if isinstance(value, Data):
        return as_list(value)
    require(isinstance(value, list | tuple))
    return list(value)


def _set(data: Data) -> Data:
    return replace(data, columns={None: data.term}, shape="set").distinct()


def _sorted(data: Data, *, reverse: bool = False) -> Data:
    return replace(data.sorted([data.term], [reverse]), shape="list")


def _single(kind: Kind, value: Any) -> Term:
    require(isinstance(value, Term) and value.op != "collected")
    if kind == "text" and value.kind != "text" and any(term.rows for term in value.walk()):
        return terms.made("in_text", "text", value)
    return terms.converted(value, kind)


def _measured(name: str, data: Data, *, ddof: int | None = None) -> Term:
    default = 0 if name in ("std", "var") else 1  # NumPy takes the rows for the whole population.
    return data.measured(measure_named(name, data.term, default if ddof is None else ddof))


def _read_as(kind: Kind, value: Any, errors: str = "raise") -> Any:
    require(errors in ("raise", "coerce"))
    return each(lambda term: terms.converted(term, kind), value)


def _to_datetime(value: Any, errors: str = "raise", *, format: str | None = None) -> Any:
    if isinstance(value, str) and format is None:
        return Term("literal", kind="date", value=value)
    if format is None:
        return _read_as("date", value, errors)
    return each(partial(terms.made, "as_date_in", "date"), value, format)


def _round(value: Any, ndigits: int | None = None, *, decimals: int | None = None) -> Any:
    return each(lambda term: terms.rounded(term, ndigits or decimals), value)


def _of_a_number(op: str, value: Any) -> Any:
    return each(partial(terms.made, op, "number"), value)


def _where(condition: Data, yes: Any, no: Any) -> Data:
    found = terms.choice(condition.term, condition.aligned(yes), condition.aligned(no))
    require(all(side.rows == condition.rows for side in (yes, no) if isinstance(side, Data)))
    return replace(condition, columns={None: found}, shape="array")


def _pearsonr(x: Data, y: Data) -> tuple[Term, Term]:
    found = METHODS["corr"](x, y)
    return found, x.measured(terms.made("p_value", "number", *found.args))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: partial(_measured, name) for name in ("sum", "max", "min", "any", "all")},
    **{
        f"numpy.{name}": partial(_measured, name)
        for name in ("sum", "max", "min", "mean", "median", "std", "var", "any", "all")
    },
    **{f"numpy.{op}": partial(_of_a_number, op) for op in ("sqrt", "log", "log10")},
    **dict.fromkeys(("abs", "numpy.abs"), lambda value: each(PLAIN["abs"], value)),
    **dict.fromkeys(("round", "numpy.round"), _round),
    **{
        f"pandas.{name}": partial(each, PLAIN[name])
        for name in ("isna", "notna", "isnull", "notnull")
    },
    **dict.fromkeys(("pandas.to_datetime", "pandas.Timestamp"), _to_datetime),
    "bool": partial(_single, "bool"),
    "float": partial(_single, "number"),
    "int": partial(_single, "integer"),
    "str": partial(_single, "text"),
    "len": _len,
    "list": _list,
    "set": _set,
    "sorted": _sorted,
    "numpy.percentile": lambda data, q: data.measured(quantile(data.term, q / 100)),
    "numpy.where": _where,
    "pandas.merge": merge,
    "pandas.to_numeric": partial(_read_as, "number"),
    "scipy.stats.pearsonr": _pearsonr,
}
