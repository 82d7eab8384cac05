"""`Data` stands for a DataFrame, a Series, a list or a row, and describes what it holds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from tabwright.views.in_words import terms
from tabwright.views.in_words.description import (
    EVERY_COLUMN,
    ONE_ROW,
    ROW_COUNT,
    UNKNOWN,
    Join,
    Kind,
    Rows,
    Step,
    Term,
    require,
)

Shape = Literal["frame", "series", "array", "list", "set", "row", "query", "tuples", "tuple"]
Index = tuple[tuple[Any, Term], ...]
NO_INDEX: Index = ((None, UNKNOWN),)
A_GROUP = Rows("", steps=(Step("first", n=0),))
"""A function that is applied to each group is handed these rows."""
_KINDS: dict[str, Kind] = {
    "bool": "bool",
    "int": "integer",
    "uint": "integer",
    "float": "number",
    "double": "number",
    "decimal": "number",
    "str": "text",
    "date": "date",
    "timestamp": "date",
    "timedelta": "duration",
}


def numbered(rows: Rows) -> Index:
    """Give the index that counts these rows from 0. Rows keep their numbers through later steps."""
    return ((None, Term("row_number", kind="integer", value=rows)),)


@dataclass(frozen=True, slots=True, eq=False)
class Data:
    """One object stands for one object of the code, so two names for it stay one."""

    rows: Rows
    columns: Mapping[Any, Term]
    index: Index
    shape: Shape = "frame"

    @classmethod
    def of_table(cls, name: str, dtypes: Mapping[str, str]) -> "Data":
        columns = {
            column: Term("column", kind=_kind(dtype), value=column, table=name)
            for column, dtype in dtypes.items()
        }
        rows = Rows(name, tuple(columns.values()))
        return cls(rows, columns, numbered(rows))

    @property
    def term(self) -> Term:
        require(self.shape in ("series", "array", "list", "set"))
        [term] = self.columns.values()
        return term

    @property
    def labels(self) -> tuple[Term, ...]:
        return tuple(term for _, term in self.index)

    @property
    def is_numbered(self) -> bool:
        return self.labels[0].op == "row_number"

    def named(self, name: Any) -> Term:
        """Give a column, or else a level of the index."""
        require(isinstance(name, str | int))
        return self.columns[name] if name in self.columns else dict(self.index)[name]

    def holding(self, term: Term) -> "Data":
        """Give the same Series with other values."""
        require(self.shape in ("series", "array"))
        return replace(self, columns=dict.fromkeys(self.columns, term))

    def column(self, name: Any) -> "Data | Term":
        require(self.shape in ("frame", "row", "tuple"))
        if self.shape == "frame":
            return replace(self, columns={name: self.columns[name]}, shape="series")
        return terms.pick((self.columns[name],), self.rows)

    def only(self, names: Sequence[Any]) -> "Data":
        require(self.shape in ("frame", "row") and len(set(names)) == len(names) > 0)
        return replace(self, columns={name: self.columns[name] for name in names})

    def then(self, *steps: Step) -> "Data":
        require(self.shape not in ("row", "tuple"))
        return replace(self, rows=self.rows.then(*steps))

    def where(self, condition: Term) -> "Data":
        require(condition.kind == "bool")
        return self.then(Step("filter", (condition,)))

    def sorted(self, by: Sequence[Term], descending: Sequence[bool], stable: bool = True) -> "Data":
        """An earlier sort decides the ties of a stable one, and may decide those of any other."""
        require(len(by) == len(descending) > 0 and {*map(type, descending)} == {bool})
        order = dict(zip(by, descending, strict=True))
        earlier = next((s for s in reversed(self.rows.steps) if s.op != "filter"), None)
        at = self.rows.grouped_at
        no_ties = at is not None and set(self.rows.steps[at].terms) <= set(order)
        if earlier and earlier.op == "sort" and not earlier.quiet and not no_ties:
            require(stable or set(earlier.terms) <= set(order))
            for term, down in zip(earlier.terms, earlier.descending, strict=True):
                order.setdefault(term, down)
        return self.then(Step("sort", tuple(order), descending=tuple(order.values())))

    def limited(self, op: Literal["first", "last", "nth"], n: Any) -> "Data":
        require(type(n) is int and n > 0 and self.shape != "set")
        return self if self.rows == ONE_ROW else self.then(Step(op, n=n))

    def renumbered(self) -> "Data":
        return replace(self, index=numbered(self.rows))

    def distinct(self) -> "Data":
        """Give each different value, or row of values, once."""
        keys = self.whole()
        if EVERY_COLUMN in keys:
            return self.then(Step("first_each", keys))
        step = Step("group", keys, keeps_missing=True, only_distinct=True)
        return replace(self.then(step), index=NO_INDEX)

    def whole(self) -> tuple[Term, ...]:
        """Give the columns' terms, with one term in place of all those of the source."""
        own, source = tuple(dict.fromkeys(self.columns.values())), set(self.rows.columns)
        has_rows = self.shape in ("frame", "row", "query") and self.rows.grouped_at is None
        if not (has_rows and source and source <= set(own)):
            return own
        return (EVERY_COLUMN, *(term for term in own if term not in source))

    def measured(self, measure: Term) -> Term:
        require(self.shape not in ("row", "tuple"))
        return measure if self.rows == A_GROUP else terms.total(measure, self.rows)

    def aligned(self, other: Any) -> Term:
        """Give what `other` is in each of these rows, if pandas is sure to pair them one to one."""
        if not isinstance(other, Data):
            return terms.literal(other)
        require(other.shape in ("series", "array"))
        if other.rows == self.rows and (other.shape == "array" or other.labels == self.labels):
            return other.term
        # Some of a table's rows find their own values in a Series of them all.
        theirs, at = other.rows.unsorted(), self.rows.grouped_at
        by_key = at is not None and self.rows.steps[at].terms == self.labels
        require(other.shape == "series" and other.labels == self.labels)
        require((self.is_numbered or by_key) and self.rows.before(len(theirs.steps)) == theirs)
        return other.term

    def described(self) -> Term:
        shown = [term for term in self.labels if term.op not in ("row_number", "unknown")]
        shown = shown if self.shape in ("frame", "series") else []
        own = self.whole()
        shown = [term for term in shown if EVERY_COLUMN not in own or term.op != "column"]
        return terms.pick(tuple(dict.fromkeys([*shown, *own])), self.rows)


@dataclass(frozen=True, slots=True, eq=False)
class Groups:
    """This stands for the result of `groupby`, before anything is measured."""

    data: Data
    keys: Index
    as_index: bool = True
    sort: bool = True
    keeps_missing: bool = False

    @property
    def terms(self) -> tuple[Term, ...]:
        return tuple(term for _, term in self.keys)

    def giving(self, columns: Mapping[Any, Term], shape: Shape) -> Data:
        rows = self.data.rows.then(Step("group", self.terms, keeps_missing=self.keeps_missing))
        if self.sort:
            rising = (False,) * len(self.keys)
            rows = rows.then(Step("sort", self.terms, descending=rising, quiet=True))
        if self.as_index:
            return Data(rows, columns, self.keys, shape)
        require(not set(dict(self.keys)) & set(columns))
        return Data(rows, {**dict(self.keys), **columns}, numbered(rows))


def each(build: Callable[..., Term], *values: Any) -> Data | Term:
    """Apply an operation row by row, to Series of the same rows and to single values."""
    series = [value for value in values if isinstance(value, Data)]
    if not series:
        return build(*map(terms.literal, values))
    first = next((one for one in series if one.shape == "series"), series[0])
    require(all(one.rows == first.rows for one in series))
    built = first.holding(build(*map(first.aligned, values)))
    same_name = all(list(one.columns) == list(first.columns) for one in series)
    return built if same_name else replace(built, columns={None: built.term})


def joined(left: Data, right: Data, how: str, on: Sequence[tuple[Term, Term]]) -> Rows:
    require(how in ("inner", "left", "right", "outer") and on)
    require(all(side.rows.source and side.rows.grouped_at is None for side in (left, right)))
    # A table that is joined with itself would have two columns that read alike.
    require(not set(left.rows.columns) & set(right.rows.columns))
    join = Join(left.rows, right.rows, how, tuple(on))
    return Rows(join, left.rows.columns + right.rows.columns)


def after_join(side: Data, unmatched: bool) -> dict[Any, Term]:
    """A column computed before a join is missing, and not computed, in rows without a match."""
    return {
        name: UNKNOWN if unmatched and term.op != "column" else term
        for name, term in side.columns.items()
    }


def row_count(data: Data) -> Term:
    return data.measured(ROW_COUNT)


def _kind(dtype: str) -> Kind:
    name = dtype.lower()
    found = (kind for start, kind in _KINDS.items() if name.startswith(start))
    return "" if name.startswith(("interval", "struct")) else next(found, "")
