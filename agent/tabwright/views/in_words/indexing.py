"""This module follows square brackets, `loc` and `iloc`."""

from dataclasses import dataclass, replace
from typing import Any

from tabwright.views.in_words import terms
from tabwright.views.in_words.data import Data, Groups, numbered, row_count
from tabwright.views.in_words.description import Rows, Step, Term, UnsayableError, require

EVERYTHING = slice(None)


@dataclass(frozen=True, slots=True)
class Accessor:
    """This is `loc`, `iloc`, `shape`, `str` or `dt`, before the code says what it wants of it."""

    name: str
    of: Any


def subscript(value: Any, key: Any) -> Any:
    match value:
        case list() | tuple() | dict() | str():
            require(isinstance(key, int | str | slice))
            return value[key]
        case Groups(data=data):
            require(data.shape == "frame")
            return replace(value, data=data.only(key) if type(key) is list else data.column(key))  # type: ignore[arg-type]
        case Accessor("shape", Data() as data) if key == 0:
            return row_count(data)
        case Accessor("iloc" | "iat", Term() as modes):
            return subscript(modes, key)
        case Term("total", (Term("modes", (term,)),), rows=rows) if key == 0 and rows:
            return terms.total(terms.measure("mode", term), rows)
        case Accessor("loc" | "at", Data() as data):
            return _located(data, key)
        case Accessor("iloc" | "iat", Data() as data):
            return _placed(data, key)
        case Data(shape="array" | "series" | "frame") if isinstance(key, Data):
            require(key.term.kind == "bool")
            return value.where(value.aligned(key))
        case Data(shape="array" | "list" | "tuples"):
            return _at_position(value, key)
        case Data(shape="tuple"):
            return value.column(list(value.columns)[key])
        case Data(shape="series" | "frame") if isinstance(key, slice):
            return _at_position(value, key)
        case Data(shape="series"):
            return _at_label(value, key)
        case Data(shape="frame" | "row"):
            return value.only(key) if type(key) is list else value.column(key)
    raise UnsayableError


def one_row(data: Data) -> Data | Term:
    if data.shape in ("frame", "tuples"):
        return replace(data, shape="row" if data.shape == "frame" else "tuple")
    return terms.pick((data.term,), data.rows)


def _located(data: Data, key: Any) -> Any:
    if data.shape == "row":
        return subscript(data, key)
    if not isinstance(key, tuple):
        return _at_label(data, key)
    # With several levels of index, a pair may be one label.
    rows, names = key
    require(data.shape == "frame" and (len(data.index) == 1 or isinstance(rows, Data | slice)))
    if isinstance(names, slice):
        known = list(data.columns)
        require(names.step is None)
        start = 0 if names.start is None else known.index(names.start)
        names = known[start : None if names.stop is None else known.index(names.stop) + 1]
    return subscript(_at_label(data, rows), names)


def _placed(data: Data, key: Any) -> Any:
    if data.shape == "row":
        require(data.rows.is_one)
        return subscript(data, list(data.columns)[key])
    if not isinstance(key, tuple):
        return _at_position(data, key)
    rows, places = key
    known = list(data.columns)
    names = [known[place] for place in places] if type(places) is list else known[places]
    return subscript(_at_position(data, rows), names)


def _at_position(data: Data, key: Any) -> Any:
    match key:
        case slice(start=None, stop=None, step=None):
            return data
        case slice(start=None | 0, stop=int(n), step=None):
            return data.limited("first", n)
        case slice(start=int(n), stop=None, step=None):
            return data.limited("last", -n)
        case 0 | -1:
            return one_row(data.limited("last" if key else "first", 1))
        case int():
            return one_row(data.limited("nth", key + 1))
        case Term("pick", (label,), rows=rows) if rows and label == numbered(data.rows)[0][1]:
            return one_row(replace(data, rows=rows))
    raise UnsayableError


def _at_label(data: Data, key: Any) -> Any:
    require(data.shape in ("frame", "series"))
    if key == EVERYTHING:
        return data
    if isinstance(key, Data):
        return _at_labels(data, key)
    at = data.rows.grouped_at
    by_key = at is not None and data.rows.steps[at].terms == data.labels
    match key:
        # The label came from these very rows, as by `idxmax`, and it names only one.
        case Term("pick", data.labels, rows=Rows() as rows) if data.is_numbered or (
            by_key and rows.before(len(data.rows.steps)) == data.rows
        ):
            return one_row(replace(data, rows=rows))
    if data.index == numbered(data.rows) and type(key) is int and key >= 0:
        return _at_position(data, key)
    [label] = data.labels
    # A text can stand for a whole year or month of dates.
    require(not data.is_numbered and label.kind != "date")
    if type(key) is list:
        return data.where(terms.one_of(label, key))
    require(label.kind != "text" or terms.literal(key).kind == "text")
    require(at is None or by_key)
    unordered = replace(data, rows=data.rows.unsorted()) if by_key else data
    return one_row(unordered.where(terms.made("is", "bool", label, key)))


def _at_labels(data: Data, key: Data) -> Data:
    if key.term.kind == "bool" and key.shape != "list":
        return data.where(data.aligned(key))
    require(data.is_numbered)
    if (key.term,) == data.labels:
        return replace(data, rows=key.rows)
    # What is left is `loc[groupby(...).idxmax()]`.
    rows = key.rows.unsorted()
    require(key.term.op in ("label_of_max", "label_of_min") and rows.steps[-1].op == "group")
    require(
        key.term.args[1:] == data.labels and all(s.quiet for s in key.rows.steps[len(rows.steps) :])
    )
    ranked = replace(data, rows=rows.before(-1))
    ranked = ranked.sorted(key.term.args[:1], [key.term.op == "label_of_max"])
    groups = rows.steps[-1].terms
    return ranked.then(Step("first_each", groups)).then(
        Step("sort", groups, descending=(False,) * len(groups), quiet=True)
    )
