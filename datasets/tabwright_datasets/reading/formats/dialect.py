"""This module finds the separator and quoting of a text file."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ... import limits
from ...table import Note
from ..cells import kind_of

SEPARATORS = ("\t", ";", ",", "|")
RARE_SEPARATORS = ("，", "；", "\x1f", "\x01", "^", "~", ":", " ")
ROWS = 200
SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r|\n)', re.IGNORECASE)
GROUPED_NUMBER = re.compile(r"\D{0,2}(?:\d{1,3}(?:,\d{3})+(?:\.\d+)?|[\d.]+(?:,\d+)?)\D{0,2}")

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))


@dataclass(frozen=True, slots=True)
class Dialect:
    sep: str = ","
    quote: str | None = '"'
    escape: str | None = None
    skip_spaces: bool = False
    doubt: Note | None = None

    def rows(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        if self.sep == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        return csv.reader(
            lines,
            delimiter=self.sep,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=self.skip_spaces or self.sep == " ",
            strict=strict,
        )

    def first_rows(self, text: str, count: int = ROWS, strict: bool = False) -> list[list[str]]:
        return list(itertools.islice(self.rows(io.StringIO(text, newline=""), strict), count))

    def swallows_rows(self, text: str) -> bool:
        """Tell whether a stray quote made one cell out of what look like rows."""
        if self.quote is None or self.quote not in text or _parses(text, self):
            return False
        rows = self.first_rows(text, 10 * ROWS)
        return any("\n" in cell and self.sep in cell for row in rows for cell in row)

    def keywords(self) -> dict[str, object]:
        chosen: list[tuple[bool, str, object]] = [
            (self.sep != ",", "sep", r"\s+" if self.sep == " " else self.sep),
            (not self.sep.isascii(), "engine", "python"),
            (self.quote == "'", "quotechar", "'"),
            (self.quote is None, "quoting", csv.QUOTE_NONE),
            (self.escape is not None, "escapechar", self.escape),
            (self.skip_spaces, "skipinitialspace", True),
        ]
        return {name: value for applies, name, value in chosen if applies}


def find_dialect(text: str, sep: str | None) -> Dialect:
    if sep is None and (declared := SEP_LINE.match(text)) and declared[1] not in '"\r':
        sep = declared[1]
    if sep is not None:
        return _with_quoting(text, sep)
    dialects = [_with_quoting(text, sep) for sep in SEPARATORS if sep in text]
    scored = sorted(((_score(text, d), d) for d in dialects), key=lambda pair: -pair[0])
    if not scored or scored[0][0] < 0.3:
        is_blank = not text.strip(" \r\n" + "".join(SEPARATORS))
        return dialects[0] if is_blank and dialects else _rare_dialect(text) or _single_column(text)
    (best, dialect), *others = scored
    lines = text[:20_000].splitlines()[:ROWS]
    is_lone_name = len(dialect.first_rows(text, 1)[0]) == 1 and kind_of(lines[0]) == "text"
    if dialect.sep == "," and is_lone_name:
        if all(GROUPED_NUMBER.fullmatch(line) for line in lines[1:-1] or lines[1:] if line):
            return Dialect(";", doubt=Note.of(None, "ambiguous", "one_column_of_numbers"))
        if not all(re.search(r",\S|^[^,]*$", line) for line in lines) and "" not in lines[:5]:
            return replace(dialect, doubt=Note.of(None, "ambiguous", "commas_may_be_text"))
    if others and others[0][0] > best - 0.01:
        doubt = Note.of(
            None, "ambiguous", "two_separators", sep=dialect.sep, rival=others[0][1].sep
        )
        return replace(dialect, doubt=doubt)
    return dialect


def _single_column(text: str) -> Dialect:
    lines = [row[0] for row in Dialect().first_rows(text) if len(row) == 1]
    for sep in SEPARATORS if text.startswith('"') and len(lines) > 1 else ():
        widths = {len(row) for row in Dialect(sep).first_rows("\n".join(lines))}
        if len(widths) == 1 and min(widths) > 1:
            return Dialect(doubt=Note.of(None, "ambiguous", "rows_in_quotes"))
    for sep in (",", *SEPARATORS):
        if all(len(row) < 2 for row in Dialect(sep).first_rows(text)):
            return Dialect(sep)
    return Dialect()


def _rare_dialect(text: str) -> Dialect | None:
    for sep in filter(text.__contains__, RARE_SEPARATORS):
        dialect = Dialect(sep)
        rows = [row for row in dialect.first_rows(text) if row and not row[0].startswith("#")]
        if len(rows) < 2 or len(rows[0]) < 2 or len(set(map(len, rows))) > 1:
            continue
        if sep not in ": ":
            return dialect
        columns = list(zip(*rows[1:], strict=True))
        numeric = any(all(kind_of(cell) == "number" for cell in column) for column in columns)
        if numeric and kind_of(sep.join(rows[-1])) != "date":
            return replace(dialect, doubt=Note.of(None, "ambiguous", "may_be_one_column", sep=sep))
    return None


def _with_quoting(text: str, sep: str) -> Dialect:
    dialect = Dialect(sep)
    if sep not in " \t" and f"{sep} " in text:
        # After a space, a quote opens a field only if such spaces are skipped.
        lines = [re.sub('"[^"]*"', "x", line) for line in text[:20_000].splitlines()[:20]]
        lines = [line.rstrip().rstrip(sep) for line in lines]
        spaced = sum(line.count(f"{sep} ") for line in lines)
        if spaced > 0.9 * sum(line.count(sep) for line in lines):
            dialect = replace(dialect, skip_spaces=True)
    edge = re.escape(sep)
    single = len(re.findall(rf"(?m)(?:^|{edge}) ?'[^'\n]*'(?={edge}|\r?$)", text[:20_000]))
    double = len(re.findall(rf'(?m)(?:^|{edge}) ?"', text[:20_000]))
    if single > max(double, text[:20_000].count("\n") / 4, 1):
        quoted = replace(dialect, quote="'")
        if _regularity(text, quoted) >= _regularity(text, dialect):
            return quoted
    if '"' not in text or (_parses(text, dialect) and '\\"' not in text):
        return dialect
    options = [dialect, replace(dialect, escape="\\"), replace(dialect, quote=None)]
    if '\\"' not in text:
        del options[1]

    def merit(option: Dialect) -> tuple[bool, float]:
        clean = option.quote is not None and _parses(text, option)
        swallows = any("\n" in cell for row in option.first_rows(text) for cell in row)
        return clean, _regularity(text, option) - 0.01 * swallows

    best = max(options, key=merit)
    if best.quote is None and (_regularity(text, best) < 1 or _is_cut_in_quotes(text, dialect)):
        return dialect
    return best


def _is_cut_in_quotes(text: str, dialect: Dialect) -> bool:
    return _parses(text.rstrip().rpartition("\n")[0], dialect) and dialect.sep != "\t"


def _parses(text: str, dialect: Dialect) -> bool:
    try:
        dialect.first_rows(text, 10 * ROWS, strict=True)
    except csv.Error as error:
        # A long sample may end inside a quoted cell.
        return "end of data" in str(error) and len(text) > 100_000
    return True


def _regularity(text: str, dialect: Dialect) -> float:
    widths = [len(row) for row in dialect.first_rows(text) if row]
    usual = Counter(width for width in widths if width > 1).most_common(1)
    return usual[0][1] / len(widths) if usual else 0.0


def _score(text: str, dialect: Dialect) -> float:
    rows = [row for row in dialect.first_rows(text) if row]
    split = [row for row in rows if len(row) > 1]
    if not split or (len(rows[0]) == 1 and len(split) < max(2, len(rows) / 4)):
        return 0.0
    cells = [cell for row in split[:30] for cell in row[:50]]
    # A wrong separator leaves the right one, and its quotes, inside the cells.
    untidy = sum(
        0.0
        if kind_of(cell) != "text"
        else 1.0
        if re.search(r'[\t;|]|^"|"$|,\S', cell)
        else 0.3 * ("," in cell)
        for cell in cells
    )
    from_top = len(rows[0]) in (len(split[len(split) // 2]), len(split[len(split) // 2]) - 1)
    reach = 0.5 * _regularity(text, dialect) + 0.5 * len(split) / len(rows)
    return reach * (1 - 0.4 * untidy / len(cells)) + 0.3 * (len(rows[0]) > 1) * (0.5 + from_top / 2)
