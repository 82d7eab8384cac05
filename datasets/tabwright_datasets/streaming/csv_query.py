"""A query reads a text file in DuckDB, as a recipe reads its sample in pandas."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from glob import escape
from pathlib import Path
from typing import Any

from tabwright_common.sql import literal, quoted

from ..reading.formats.dialect import Dialect
from ..reading.recipe import Expression, call
from ..sql_engine import Connection, Relation, as_python
from ..table import TABLE_SLOT
from .translating import VALUE, SqlColumn

# The name of the function that is told of rows that do not fit, and its number for a whole row.
SURPRISE, ROW = "surprise", -1
LONGEST_LINE = 8 << 20
NEVER = "\x02"


@dataclass(slots=True)
class Scan:
    """This says how much DuckDB must put up with. Each allowance makes it slower."""

    # Rows may be shorter than the widest known, or longer by up to this many cells.
    spare_cells: int = 0
    is_serial: bool = False


@dataclass(slots=True)
class CsvQuery:
    dialect: Dialect
    scan: Scan
    skip: int
    width: int
    markers: list[str]
    columns: dict[str, SqlColumn] = field(default_factory=dict)
    # These are conditions, on the rows to leave out and on those whose shape would be news.
    left_out: list[str] = field(default_factory=list)
    odd_shapes: list[str] = field(default_factory=list)
    has_short_rows: bool = False

    @property
    def sources(self) -> list[str]:
        return [f"c{number}" for number in range(1, self.width + 1)]

    def row_is(self, cells: Sequence[str]) -> str:
        pairs = zip(self.sources, [*cells, *[""] * self.width], strict=False)
        return " AND ".join(
            f"{name} IS NULL" if cell in self.markers else f"{name} = {literal(cell)}"
            for name, cell in pairs
        )

    def lines(self, path: str) -> list[str]:
        """Give the code that reads the file at this expression."""
        keywords = self._keywords()
        numbers = f"range(1, {self.width + 1})"
        keywords["columns"] = Expression(f"{{f'c{{n}}': 'VARCHAR' for n in {numbers}}}")
        lines = [f"_cells = {call('duckdb.read_csv', Expression(path), **keywords)}"]
        if self.left_out:
            lines.append(f"_cells = _cells.filter({as_python(self._kept())})")
        listed = ",\n".join(f"{c.plain()} AS {quoted(name)}" for name, c in self.columns.items())
        return [*lines, f"{TABLE_SLOT} = _cells.select({as_python(listed)})"]

    def cells(self, database: Connection, path: Path) -> Relation:
        """Give the rows that stay, as text. `cells` holds each row as a whole."""
        keywords, names = self._keywords(), self.sources
        if not self.scan.spare_cells:
            rows = database.read_csv(escape(str(path)), **keywords)
            rows = rows.select(f"*, struct_pack({', '.join(names)}) AS cells, false AS is_ragged")
            return rows.filter(self._kept())
        # Only the cells that a row lacks are null here, so that its length shows.
        spare = [f"extra{number}" for number in range(self.scan.spare_cells)]
        keywords |= {"na_values": NEVER, "columns": dict.fromkeys([*names, *spare], "VARCHAR")}
        masked = [SqlColumn(n).mask(lambda c: c.isin(self.markers)).sql + f" AS {n}" for n in names]
        ragged = [f"{name} <> ''" for name in spare]
        ragged += [] if self.has_short_rows else [f"{self._last_named()} IS NULL"]
        whole = f"struct_pack({', '.join([*names, *spare])}) AS cells"
        rows = database.read_csv(escape(str(path)), **keywords)
        rows = rows.select(", ".join([*masked, whole, f"({' OR '.join(ragged)}) AS is_ragged"]))
        return rows.filter(self._kept())

    def checked(self, cells: Relation) -> Relation:
        """Give the table. Whatever does not fit is passed to the function `SURPRISE`."""
        shape = " OR ".join(["is_ragged", *(f"({test})" for test in self.odd_shapes)])
        return typed(cells, self.columns, f"CASE WHEN {shape} THEN {_told(ROW)} END")

    def _last_named(self) -> str:
        return next(reversed(self.columns.values())).source

    def _kept(self) -> str:
        tests = "\nOR ".join(f"({test})" for test in self.left_out)
        return f"({tests}) IS NOT TRUE" if tests else "true"

    def _keywords(self) -> dict[str, Any]:
        quote = self.dialect.quote or ""
        keywords = {
            "auto_detect": False,
            "header": False,
            "skiprows": self.skip,
            "sep": self.dialect.sep,
            "quotechar": quote,
            "escapechar": self.dialect.escape or quote,
            "max_line_size": LONGEST_LINE,
            "buffer_size": 2 * LONGEST_LINE,
            "hive_partitioning": False,
            "compression": "none",
            "columns": dict.fromkeys(self.sources, "VARCHAR"),
            "na_values": self.markers,
        }
        keywords |= {"null_padding": True} if self.scan.spare_cells else {}
        return keywords | ({"parallel": False} if self.scan.is_serial else {})


def typed(cells: Relation, columns: dict[str, SqlColumn], row_check: str = "NULL") -> Relation:
    """Each step is a selection of its own, so that DuckDB computes it once."""
    texts, values, results = [], [], []
    for number, (name, column) in enumerate(columns.items()):
        sql, text, value = column.sql, f"text{number}", f"value{number}"
        if parsing := column.parsing:
            texts.append(f"{parsing.text} AS {text}")
            values.append(f"{parsing.value(text, lenient=True)} AS {value}")
            sql = sql.replace(
                VALUE,
                f"CASE WHEN {parsing.fits(text, value)} THEN {value} WHEN {text} IS NOT NULL "
                f"THEN CAST({_told(number)} AS {parsing.type}) END",
            )
        if column.suspects:
            is_told = f"CASE WHEN {' OR '.join(column.suspects)} THEN {_told(number)} END IS NULL"
            sql = f"CASE WHEN {is_told} THEN {sql} END"
        results.append(f"{sql} AS {quoted(name)}")
    rows = cells.filter(f"({row_check}) IS NULL").select(", ".join(["*", *texts]))
    return rows.select(", ".join(["*", *values])).select(", ".join(results))


def _told(number: int) -> str:
    return f"{SURPRISE}({number}, CAST(to_json(cells) AS VARCHAR))"


class Surprises:
    """This collects the rows that a query reports, and stops the query when it has enough."""

    MOST = 1_000

    def __init__(self, database: Connection) -> None:
        self.rows: list[tuple[int, str]] = []
        self.limit: int | None = None
        types: Any = ["INTEGER", "VARCHAR"]
        options: Any = {"null_handling": "special", "side_effects": True}
        database.create_function(SURPRISE, self._add, types, types[1], **options)

    def _add(self, number: int, cells: str) -> None:
        self.rows.append((number, cells))
        if self.is_full:
            raise OverflowError

    @property
    def is_full(self) -> bool:
        return self.limit is not None and len(self.rows) > self.limit

    def start(self, limit: int | None = None) -> None:
        self.rows, self.limit = [], limit

    def cells(self, is_padded: bool) -> list[list[str]]:
        """A row that surprised in several columns is given once."""
        counts: dict[str, Counter[int]] = defaultdict(Counter)
        for number, cells in self.rows:
            counts[cells][number] += 1
        return [
            [cell or "" for cell in json.loads(cells).values() if cell is not None or not is_padded]
            for cells, by_column in counts.items()
            for _ in range(max(by_column.values()))
        ]
