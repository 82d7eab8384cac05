"""This module turns a recipe's pandas code into SQL, by running it on stand-ins for columns.

So the rules for cells exist once. A line that the stand-ins cannot follow is passed over, and its
column is found out when the SQL is compared with the recipe on the sample.
"""

import contextlib
import datetime
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, Self

import pandas as pd

from tabwright_common.sql import literal

from ..table import fill_slots

# In a column's SQL, this stands for its text once it has been parsed.
VALUE = "\0value\0"
SPACES = " \t\r\n\u00a0\u2009\u202f\u3000"
FULL_WIDTH = "".join(map(chr, range(0xFF01, 0xFF5F))) + "\u00a0\u2009\u202f\u3000￥￡"
WHOLE_NUMBER = r"\s*(?:[-+]?(?:0|[1-9]\d{0,7})|-?[1-9]\d*)\s*"
ISO_MOMENT = r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?"
ISO_ZONE = r" ?(?:Z|[-+][\d:]+)"


@dataclass(frozen=True, slots=True)
class Parsing:
    """This is the step from text to another type."""

    text: str
    type: str
    formats: tuple[str, ...] = ()

    def value(self, text: str, lenient: bool) -> str:
        """Unless it is `lenient`, a text that does not fit raises an error."""
        cast = f"{'TRY_' * lenient}CAST({text} AS {self.type})"
        # DuckDB's %Y would take a year of two digits as it stands.
        formats = sorted((f for f in self.formats if f != "ISO8601"), key=lambda f: "%Y" in f)
        if not formats:
            return cast
        parsed = f"try_strptime({text}, {literal(formats)})"
        if "ISO8601" in self.formats:
            return f"coalesce({parsed}, {cast})"
        return parsed if lenient else parsed.removeprefix("try_")

    def fits(self, text: str, value: str) -> str:
        """DuckDB's casts accept more than our rules do: 1.5 and 007 as integers, for instance."""
        if self.type == "BIGINT":
            is_whole = f"{value} IS NOT NULL AND regexp_full_match({text}, '{WHOLE_NUMBER}')"
            return f"CAST({value} AS VARCHAR) = {text} OR ({is_whole})"
        if self.type == "BOOLEAN":
            return f"lower({text}) IN ('true', 'false')"
        if self.type == "DOUBLE":
            # Only a cell that starts with 0 can be a code, so few need the slower test.
            is_code = f"starts_with({text}, '0') AND regexp_matches({text}, '^0[0-9]')"
            return f"NOT (isnan({value}) OR contains({text}, '_') OR ({is_code}))"
        if self.formats == ("ISO8601",):
            if self.type == "TIMESTAMPTZ":
                is_iso = f"regexp_full_match({text}, '{ISO_MOMENT}{ISO_ZONE}')"
            else:
                is_iso = f"strlen({text}) = 10 OR (strlen({text}) = 19 AND {text}[17] = ':')"
                is_iso = f"{text}[5] = '-' AND {text}[8] = '-' AND ({is_iso})"
                is_iso += f" OR regexp_full_match({text}, '{ISO_MOMENT}')"
            return f"{value} IS NOT NULL AND ({is_iso})"
        # A year of two digits passes for one of four.
        is_dated = f"{value} >= '0100-01-01' OR contains({text}, '000')"
        return is_dated if self.formats else f"{value} IS NOT NULL"


@dataclass(frozen=True, slots=True)
class SqlColumn:
    """This takes the calls that recipes make on a Series, and on its `str` and `dt`."""

    sql: str
    # This is the column of the file that it comes from.
    source: str = ""
    parsing: Parsing | None = None
    # Where one of these conditions holds, the cell would be parsed, but wrongly.
    suspects: tuple[str, ...] = ()
    is_text: bool = True

    def plain(self) -> str:
        if self.parsing is None:
            return self.sql
        return self.sql.replace(VALUE, self.parsing.value(self.parsing.text, lenient=False))

    def parsed(self, type: str, formats: Sequence[str] = ()) -> Self:
        parsing = Parsing(self.plain(), type, tuple(formats))
        return replace(self, sql=VALUE, parsing=parsing, is_text=False)

    def _call(self, function: str, *arguments: object) -> Self:
        return replace(self, sql=f"{function}({', '.join([self.sql, *map(literal, arguments)])})")

    def strip(self, characters: str = SPACES) -> Self:
        return self._call("trim", characters)

    def lower(self) -> Self:
        return self._call("lower")

    def normalize(self, form: Any) -> Self:
        narrow = pd.Series([FULL_WIDTH]).str.normalize(form).iloc[0]
        return self._call("translate", FULL_WIDTH, narrow)

    def isin(self, values: Iterable[object]) -> Self:
        # To pandas a word is simply none of the numbers, whereas DuckDB would try to convert it.
        listed = [literal(value) for value in values if self.is_text or not isinstance(value, str)]
        return replace(self, sql=f"{self.sql} IN ({', '.join(listed or ['NULL'])})")

    def fillna(self, value: object) -> Self:
        """A word for missing is put back. The recipe does so only where there is no true gap."""
        sql = self.sql.removeprefix("nullif(").removesuffix(f", {literal(value)})")
        return replace(self, sql=sql, suspects=(*self.suspects, f"{sql} IS NULL"))

    def mask(self, where: Any, other: "SqlColumn | None" = None) -> Self:
        # Naming the column twice in each of several steps would double the SQL each time.
        test = (where(self) if callable(where) else where).sql
        if (
            other is None
            and test.startswith(f"{self.sql} IN (")
            and "CASE" in self.sql
            and self.is_text
        ):
            each = f"lambda cell: cell NOT{test.removeprefix(self.sql)}"
            return replace(self, sql=f"list_filter([{self.sql}], {each})[1]")
        instead = other.sql if other else "NULL"
        return replace(self, sql=f"CASE WHEN {test} THEN {instead} ELSE {self.sql} END")

    def replace(self, old: Any, new: str | None = None) -> Self:
        """This is `Series.replace`, which takes whole cells."""
        if not isinstance(old, dict):
            return self._call("nullif", old)
        pairs = " ".join(f"WHEN {literal(a)} THEN {literal(b)}" for a, b in old.items())
        return replace(self, sql=f"CASE {self.sql} {pairs} ELSE {self.sql} END")

    def map(self, booleans: dict[Any, bool]) -> Self:
        return self.parsed("BOOLEAN")

    def astype(self, dtype: Any) -> Self:
        if dtype == "str":
            return replace(self, sql=f"CAST({self.sql} AS VARCHAR)", is_text=True)
        return self.parsed("TIMESTAMP", ["ISO8601"]) if "pyarrow" in dtype else self

    def as_unit(self, _: object) -> Self:
        return self

    round = as_unit

    @property
    def dt(self) -> Self:
        return self

    @property
    def year(self) -> Self:
        return self._call("year")

    def __ge__(self, other: object) -> Self:
        return replace(self, sql=f"{self.sql} >= {literal(other)}")

    def __eq__(self, other: object) -> Any:
        return self.isin([other])

    def __sub__(self, years: int) -> Self:
        return replace(self, sql=f"{self.sql} - INTERVAL {years} YEAR")

    @property
    def str(self) -> Any:
        steps = {name: getattr(self, name) for name in ("strip", "lower", "normalize")}
        return SimpleNamespace(**steps, replace=lambda *a, **k: _replaced(self, *a, **k))


def _replaced(column: SqlColumn, old: str, new: Any, regex: bool = False) -> SqlColumn:
    """This is `Series.str.replace`, which takes pieces of cells."""
    if callable(new):
        for word, english in _words_of(new):
            whole_word = rf"(^|\PL){re.escape(word)}(\PL|$)"
            column = column._call("regexp_replace", whole_word, rf"\1{english}\2", "g")
        return column
    if not regex:
        return column._call("replace", old, new)
    if not new and (mark := re.search(r"\[[^\]]*([.,])[^\]]*\]$", old)):
        # Without its thousands mark, 1,5 would pass for 15.
        misplaced = rf"\d[{mark[1]}](?:\d(?:\D|$)|\d\d(?:[^\d,]|$)|\d{{4}})"
        suspect = f"regexp_matches({column.sql}, '{misplaced}')"
        column = replace(column, suspects=(*column.suspects, suspect))
    return column._call("regexp_replace", old, new, "g")


def _words_of(translate: Callable[[Any], str]) -> Iterator[tuple[str, str]]:
    """A function that puts the names of months into English has them among its constants."""
    for constant in translate.__code__.co_consts:
        for word in constant if isinstance(constant, tuple) else [constant]:
            if isinstance(word, str) and (english := translate([word])) != word:
                yield word, english


class SqlTable(dict[Any, SqlColumn]):
    """This takes the calls that rename or cut the columns of a DataFrame. Rows are left alone."""

    def set_axis(self, names: list[str], axis: int) -> "SqlTable":
        return SqlTable(zip(names, self.values(), strict=True))

    def rename(self, columns: dict[str, str]) -> "SqlTable":
        return SqlTable({columns.get(name, name): column for name, column in self.items()})

    def drop(self, columns: list[str]) -> "SqlTable":
        return SqlTable({name: column for name, column in self.items() if name not in columns})

    @property
    def iloc(self) -> "SqlTable":
        return self

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):
            columns: slice = key[1]
            return SqlTable(list(self.items())[columns])
        return super().__getitem__(key)


def _to_datetime(column: SqlColumn, format: str = "", origin: str = "", **_: object) -> SqlColumn:
    if origin:
        seconds = f"to_seconds(round({column.sql} * 86400))"
        return replace(column, sql=f"(TIMESTAMP {literal(origin)} + {seconds})")
    return column.parsed("TIMESTAMP", [format])


PANDAS = SimpleNamespace(
    to_numeric=lambda column: column.parsed("DOUBLE"),
    to_timedelta=lambda column: column.parsed("INTERVAL"),
    to_datetime=_to_datetime,
    DateOffset=lambda years: years,
    Timestamp=lambda text: datetime.datetime.fromisoformat(text),
)


def translate(lines: Iterable[str], table: SqlTable) -> SqlTable:
    """Give the columns that these lines of a recipe make of `table`."""
    scope: dict[str, Any] = {"table": table, "pd": PANDAS}
    scope["to_date"] = lambda column, formats: column.parsed("TIMESTAMP", formats)
    for line in lines:
        with contextlib.suppress(AttributeError, LookupError, NameError, TypeError, ValueError):
            exec(fill_slots(line, "table", []), scope)
    result: SqlTable = scope["table"]
    return result
