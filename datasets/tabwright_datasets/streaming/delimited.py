"""This module converts a large text file to Parquet, typed by the rules for a small one.

The rules read a sample, and their recipe becomes SQL that checks every cell. Rows that do not fit
join the sample, and the rules judge again. So no row is dropped or bent to fit a first guess.
"""

import csv
import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import duckdb

from tabwright_common.sql import quoted

from ..errors import DataError
from ..reading.blob import Blob
from ..reading.cells import show
from ..reading.encoding import Encoding
from ..reading.formats.delimited import note_doubts, read_delimited
from ..reading.formats.dialect import Dialect
from ..reading.recipe import Recipe
from ..reading.rules import apply_fixes
from ..reading.settings import FileSettings
from ..sheet_layout import Layout
from ..sql_engine import Connection, Relation, one_row, read_parquet, write_parquet
from ..table import Note
from .csv_planning import MisreadError, kept_rows, plan_query, prove
from .csv_query import CsvQuery, Scan, Surprises
from .streamed import CannotStreamError, Streamed
from .text_sample import TextSample, take_text_sample
from .text_source import TextSource

# After this many passes, a column that still surprises stays text.
MOST_JUDGEMENTS, MOST_PASSES = 5, 14
MOST_SPARE_CELLS = 256
MOST_ADDED = 300


class Conversion:
    def __init__(
        self,
        database: Connection,
        surprises: Surprises,
        blob: Blob,
        settings: FileSettings,
        scratch: Path,
    ) -> None:
        self.database, self.surprises, self.settings = database, surprises, settings
        self.label, self.sample_path = blob.label, scratch / "sample.csv"
        self.target = scratch / f"{blob.index}.parquet"
        self.source = TextSource.open(blob, scratch, settings.options.encoding)
        self._start()

    def _start(self) -> None:
        sep = self.source.separator or self.settings.options.sep
        self.sample: TextSample = take_text_sample(self.source.path, self.label, sep)
        self.scan = Scan()
        self.as_text: set[str] = set()
        # These columns had a type until a later row broke it. True means that all such were seen.
        self.broken: dict[str, bool] = {}
        self.breakers: dict[str, str] = {}
        dialect = self.sample.dialect
        if dialect.sep == " " or dialect.skip_spaces or not dialect.sep.isascii():
            self._rewrite("its separator cannot be streamed")

    def run(self) -> Streamed:
        for number in range(MOST_PASSES):
            try:
                if streamed := self._pass(is_last_chance=number >= MOST_JUDGEMENTS):
                    return streamed
            except MisreadError:
                self._rewrite("its rows cannot be told apart in a stream")
            except duckdb.Error as error:
                self._allow_for(error)
        raise CannotStreamError("its rows follow no one pattern")

    def _pass(self, is_last_chance: bool) -> Streamed | None:
        recipe, others = self._recipe()
        query = plan_query(recipe, self.sample, self.scan)
        notes = prove(self.database, query, recipe, self.sample_path, self.surprises, self.as_text)
        self.surprises.start(Surprises.MOST)
        try:
            rows = query.checked(query.cells(self.database, self.source.path))
            write_parquet(rows, self.target, _row_bytes(recipe))
        except duckdb.Error:
            if not self.surprises.is_full:
                raise
        if self.surprises.rows:
            self._learn(recipe, query, is_last_chance)
            return None
        self._check_end(query)
        note_doubts(recipe, self.source.encoding, self.source.rewritten_from or Dialect(), "")
        notes = [*self._reworded(recipe, query, notes), *notes, *others]
        self._settle_totals(recipe, query, notes)
        known = recipe.final_layout()
        layout = Layout(title=known.title, unit=known.unit, units=known.units)
        streamed = Streamed(self.target, [], notes, part=self.source.blob.member)
        streamed.layout = replace(layout, footnotes=known.footnotes)
        streamed.conventions = recipe.conventions
        streamed.lines = query.lines(self.source.code(streamed))
        if self.source.is_copy:
            self.source.path.unlink()
        return streamed

    def _recipe(self) -> tuple[Recipe, list[Note]]:
        self.sample.write(self.sample_path)
        blob = Blob([self.sample_path], 0, self.label, self.sample_path.stat().st_size)
        given = replace(self.settings.given, sep=self.source.separator or self.settings.given.sep)
        rules = {**self.settings.rules, "drop_duplicates": False}
        settings = replace(self.settings, given=given, rules=rules)
        recipes = read_delimited(blob, Encoding("utf-8"), settings)
        recipe = max(recipes, key=lambda recipe: len(recipe.frame))
        apply_fixes(recipe, settings)
        return recipe, [Note.of(None, "ambiguous", "largest_only")] * (len(recipes) > 1)

    def _learn(self, recipe: Recipe, query: CsvQuery, is_last_chance: bool) -> None:
        names, is_all = list(query.columns), not self.surprises.is_full
        surprised = {names[number] for number, _ in self.surprises.rows if number >= 0}
        self.broken |= {
            name: is_all
            for name in surprised
            if query.columns[name].parsing and recipe.frame[name].count()
        }
        for number, row in self.surprises.rows:
            if number >= 0:
                self.breakers[names[number]] = json.loads(row)[query.columns[names[number]].source]
        if is_last_chance:
            self.as_text |= surprised
        rows = self.surprises.cells(is_padded=bool(self.scan.spare_cells))
        for cells in rows if is_all else rows[:: math.ceil(len(rows) / MOST_ADDED)]:
            self.sample.add(cells)

    def _allow_for(self, error: duckdb.Error) -> None:
        text, scan = str(error), self.scan
        if "Expected Number of Columns" in text and scan.spare_cells < MOST_SPARE_CELLS:
            scan.spare_cells = 8 * scan.spare_cells or 4
        elif "quoted new lines" in text and not scan.is_serial:
            scan.is_serial = True
        elif "Invalid unicode" in text and not self.source.is_copy:
            self.source.look_further()
            self._start()
        elif "Maximum line size" in text:
            raise CannotStreamError("it has a very long row, or a quote that is not closed")
        elif "CSV" in text:
            line = re.search(r"on Line: (\d+)", text)
            self._rewrite(f"line {line[1]} cannot be split" if line else "it is not regular")
        else:
            raise error

    def _rewrite(self, otherwise: str) -> None:
        """Python's reader is slow, but puts up with all that the rules for a small file do."""
        if self.source.rewritten_from:
            raise CannotStreamError(otherwise)
        self.source.rewritten_from = self.sample.dialect
        try:
            self.source.copy()
        except (ValueError, csv.Error):
            raise DataError(
                f"{self.label} has a quoted cell that never ends: it is cut off, or a quote is "
                "not closed. Export it again."
            ) from None
        self._start()

    def _check_end(self, query: CsvQuery) -> None:
        """Where it pads rows, DuckDB drops all that follows an open quote without a word."""
        if self.scan.spare_cells and not self.source.rewritten_from:
            self.surprises.start()
            sample = query.checked(query.cells(self.database, self.sample_path))
            tables = sample, read_parquet(self.database, self.target)
            ends = [rows.limit(1, len(rows) - 1).to_arrow_table() for rows in tables]
            if str(ends[0].to_pylist()) != str(ends[1].to_pylist()):
                raise MisreadError

    def _reworded(self, recipe: Recipe, query: CsvQuery, own: list[Note]) -> Iterator[Note]:
        """The recipe's notes are true of the sample, so what they count may be more."""
        unproven = {note.column for note in own if note.kind == "ambiguous" and note.column}
        for note in recipe.notes:
            if note.column in unproven:
                continue
            is_sampled = "rows" in note.values and not self.broken.get(note.column or "")
            # A row's number in the sample is not its number in the file.
            yield note.with_values(first_row=None, sampled=is_sampled)
        for name in filter(query.columns.__contains__, self.broken):
            said = [note for note in [*recipe.notes, *own] if note.column == name]
            cell = repr((self.breakers[name] or "")[:40])
            is_text = query.columns[name].parsing is None
            if is_text and not any(cell in note.message for note in said):
                kind = "text" if said else "ambiguous"
                yield Note.of(name, kind, "odd_far_down", cells={"found": cell})

    def _settle_totals(self, recipe: Recipe, query: CsvQuery, notes: list[Note]) -> None:
        """A total cannot be the sum of a sample, so it is compared with the whole."""
        table = read_parquet(self.database, self.target)
        stated = {name: value for name, value, *_ in recipe.layout.stated_totals}
        if stated and _adds_up(table, stated, times=1):
            notes[:] = [note for note in notes if note.key != "total_differs"]
        last = recipe.frame.iloc[-1]
        numbers = [name for name in query.columns if name in recipe.frame]
        numbers = [name for name in numbers if recipe.frame[name].dtype.kind in "if"]
        # Only a value that towers over the sample is worth a pass over its column.
        rest = recipe.frame[numbers].iloc[:-1]
        stated = {n: float(last[n]) for n in numbers if abs(last[n]) > 3 * rest[n].abs().max() > 0}
        if not self.sample.end or not stated or not _adds_up(table, stated, times=2):
            return
        cells = self.sample.records[kept_rows(recipe)[-1]].cells
        query.left_out.append(query.row_is(cells))
        shorter = self.target.with_suffix(".shorter")
        write_parquet(table.limit(len(table) - 1), shorter, _row_bytes(recipe))
        self.target = shorter
        notes[:] = [note for note in notes if note.key not in ("may_be_totals", "total_differs")]
        shown = {"found": show(cells)}
        notes.append(Note.of(None, "dropped", "foot_left_out", is_sum=True, cells=shown))


def _adds_up(table: Relation, stated: dict[str, float], times: int) -> bool:
    sums = one_row(table, [f"fsum(TRY_CAST({quoted(name)} AS DOUBLE))" for name in stated])
    pairs = zip(sums, stated.values(), strict=True)
    return any(value and math.isclose(total or 0, times * value) for total, value in pairs)


def _row_bytes(recipe: Recipe) -> float:
    return float(recipe.frame.memory_usage(deep=True).sum()) / len(recipe.frame)
