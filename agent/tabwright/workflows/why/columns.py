"""This module finds the columns that a table's rows have, through their lookups too."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from tabwright.errors import InputError
from tabwright_common.roles import name_suggests
from tabwright_common.text import did_you_mean, unused_name
from tabwright_datasets import Dataset, Table
from tabwright_datasets.profile.roles import Roles
from tabwright_datasets.table import Column, Join
from tabwright_sandbox.guest.why.periods import read_period

MOST_LOOKUPS, LONGEST_LABEL = 12, 120
# A lookup may list a few of its keys twice.
NEARLY_UNIQUE = 0.8


@dataclass(frozen=True, slots=True)
class Field:
    """This is a column, with the name that it has once the lookups are joined."""

    name: str
    table: Table
    column: Column

    @property
    def full_name(self) -> str:
        return f"{self.table.name}.{self.column.name}"


@dataclass(frozen=True, slots=True)
class Lookup:
    key: Field
    table: Table
    own_key: Column

    @property
    def repeats(self) -> bool:
        """Some of its keys may be there twice."""
        return self.own_key.distinct != self.table.rows - self.own_key.missing


@dataclass(slots=True)
class Reach:
    """These are the fields of one table, then those of the tables that its keys lead to."""

    table: Table
    fields: list[Field]
    lookups: list[Lookup] = field(default_factory=list)

    @classmethod
    def of(cls, table: Table, dataset: Dataset) -> Self:
        reach = cls(table, [Field(column.name, table, column) for column in table.columns])
        tables = {one.name: one for one in dataset.tables if one.is_read}
        seen = {table.name, *table.members}
        # The loop goes on through the fields that it adds, and so follows a lookup's own keys.
        for key in reach.fields:
            for join in _joins_from(key, dataset):
                other = tables.get(join.right)
                if other is None or other.name in seen or len(reach.lookups) >= MOST_LOOKUPS:
                    continue
                own_key = next(c for c in other.columns if c.name == join.right_column)
                is_lookup = (own_key.distinct or other.rows) >= NEARLY_UNIQUE * other.rows
                if is_lookup and other.column_names != table.column_names:
                    seen |= {other.name, *other.members}
                    reach._add(Lookup(key, other, own_key))
        return reach

    def named(self, name: str, option: str) -> Field:
        if found := self.find(name):
            return found
        names = [one.name for one in self.fields]
        advice = did_you_mean(name, names) or " See `tabwright describe`."
        whose = f"{self.table.name} and its lookups" if self.lookups else self.table.name
        raise InputError(f"There is no column {name!r} in {whose} for `{option}=`.{advice}")

    def find(self, name: str) -> Field | None:
        exact = (one for one in self.fields if name in (one.name, one.full_name))
        alike = (one for one in self.fields if one.name.casefold() == name.strip().casefold())
        return next(exact, None) or next(alike, None)

    def measures(self) -> list[Field]:
        return self._fields_of(self.table, Roles.of(self.table).measures)

    def times(self) -> list[Field]:
        found = []
        for table in self._tables():
            roles = Roles.of(table)
            periods = [column for column in table.columns if _holds_periods(column)]
            parts = [c for c in roles.categories if name_suggests("calendar", c.name)]
            dates = [column for column in roles.times if column.type == "date"]
            found += self._fields_of(table, [*dates, *roles.stamps, *periods, *roles.times, *parts])
        return found

    def dimensions(self) -> list[Field]:
        """The kernel drops those that turn out to be row ids, or parts of the date."""
        found, keys = [], [lookup.key.column for lookup in self.lookups]
        for table in self._tables():
            labels = Roles.of(table).categories
            columns = [
                column
                for column in table.columns
                if column in (*labels, *keys) or column.type in ("text", "boolean")
                if column.distinct != 1 or column.missing
                if not (column.unique and table is self.table)
                if (column.longest or 0) <= LONGEST_LABEL
            ]
            found += self._fields_of(table, columns)
        return found

    def lookups_for(self, fields: Sequence[Field]) -> list[Lookup]:
        wanted = {one.table.name for one in fields}
        for lookup in reversed(self.lookups):
            wanted |= {lookup.key.table.name} if lookup.table.name in wanted else set()
        return [lookup for lookup in self.lookups if lookup.table.name in wanted]

    def _add(self, lookup: Lookup) -> None:
        self.lookups.append(lookup)
        for column in (one for one in lookup.table.columns if one is not lookup.own_key):
            taken, new = {one.name for one in self.fields}, Field(column.name, lookup.table, column)
            name = unused_name(new.full_name, taken) if new.name in taken else new.name
            self.fields.append(replace(new, name=name))

    def _tables(self) -> list[Table]:
        return [self.table, *(lookup.table for lookup in self.lookups)]

    def _fields_of(self, table: Table, columns: Sequence[Column]) -> list[Field]:
        own = {one.column.name: one for one in self.fields if one.table is table}
        return [own[name] for name in dict.fromkeys(c.name for c in columns) if name in own]


def _joins_from(key: Field, dataset: Dataset) -> Iterator[Join]:
    own = key.table.name, key.column.name
    for join in dataset.joins:
        if (join.left, join.left_column) == own:
            yield join
        elif (join.right, join.right_column) == own and join.cardinality == "one-to-one":
            yield replace(join, right=join.left, right_column=join.left_column)


def _holds_periods(column: Column) -> bool:
    values = [value for value, _ in column.frequent]
    return column.type == "text" and len(values) > 1 and all(map(read_period, values))
