"""This module builds the call of pd.read_csv, sparing columns that its guesses would damage."""

import io
import re
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import pandas as pd

from tabwright_common.missing import PANDAS_MISSING

from ..blob import Blob
from ..cells import kind_of
from ..columns import numbers
from ..columns.codes import PLACE, are_short_codes, has_na_code
from ..columns.numbers import GROUPED
from ..columns.probing import first_texts
from ..layout.header import Header
from ..recipe import Expression, Recipe, call, column_code
from ..settings import FileSettings

SMALL_BYTES = 2 << 20
SAMPLE_CELLS = 20_000
SCAN_BYTES = 256 << 10
OVERLAP = 24
# Each call of pandas costs as much as Python takes for this many cells, which tells in a wide file.
SHORT_ROWS = 1_000
CODE = re.compile(numbers.CODE)


@dataclass(slots=True)
class CsvCall:
    """This is one call of pd.read_csv, which grows as the file shows what it needs."""

    blob: Blob
    recipe: Recipe
    keywords: dict[str, Any]
    names: list[str]
    as_text: set[str] = field(default_factory=set)
    keeps_na: list[str] = field(default_factory=list)

    def code(self, **changes: object) -> Expression:
        source, packing = self.blob.csv_argument(self.recipe)
        keywords = {**packing, **self.keywords}
        if self.as_text.issuperset(self.names):
            keywords["dtype"] = "str"
        elif self.as_text:
            keywords["dtype"] = {name: "str" for name in self.names if name in self.as_text}
        if self.keeps_na:
            keywords["keep_default_na"] = False
            keywords["na_values"] = [marker for marker in PANDAS_MISSING if marker != "NA"]
        return call("pd.read_csv", source, **{**keywords, **changes})

    def peek(self, **changes: object) -> pd.DataFrame:
        frame: pd.DataFrame = self.recipe.evaluate(self.code(**changes))
        return frame

    def read(self) -> None:
        self.recipe.restart()
        self.recipe.assign(self.code())

    def rename(self, names: list[str], header: Header) -> None:
        self.names = names
        self.keywords.update(skiprows=header.end, header=None, names=names)
        if not header.end:
            del self.keywords["skiprows"]


def read_safely(reader: CsvCall, settings: FileSettings, sep: str) -> bool:
    """Read the file. Returns whether a column proves that the decimal mark is a point."""
    is_small = reader.blob.size <= SMALL_BYTES
    rows = None if is_small else max(200, SAMPLE_CELLS // len(reader.names))
    if not is_small:
        pool = ThreadPoolExecutor(1)
        has_padding = pool.submit(_has_padded_number, reader, sep)
        pool.shutdown(wait=False)
    raw = reader.peek(dtype="str", na_filter=False, nrows=rows)
    # A wide file may be large and still have no more rows than were just seen.
    is_small = rows is None or len(raw) < rows
    if not is_small:
        # What the top of the file shows saves reading all of it twice.
        _protect(reader, reader.peek(nrows=rows), raw, settings, sep)
    reader.read()
    frame = reader.recipe.frame
    if not is_small and (suspects := _suspects(reader, frame, raw, has_padding)):
        whole = reader.peek(dtype="str", na_filter=False, usecols=suspects)
        raw = pd.concat([raw.drop(columns=suspects), whole], axis=1)
    point_seen = any(
        column.dtype.kind == "f" and _proves_point(raw[name]) for name, column in frame.items()
    )
    if _protect(reader, frame, raw, settings, sep):
        del frame
        reader.read()
    _settle_the_word_none(reader.recipe, raw)
    for name in reader.keeps_na:
        kind = "text" if PLACE.search(name) else "ambiguous"
        reader.recipe.note(name, kind, "na_is_a_code")
    return point_seen


def _proves_point(raw: pd.Series) -> bool:
    return any("." in cell and not re.fullmatch(GROUPED, cell) for cell in first_texts(raw, 200))


def _protect(
    reader: CsvCall, frame: pd.DataFrame, raw: pd.DataFrame, settings: FileSettings, sep: str
) -> bool:
    """Mark the columns to read as text. Returns whether there are new ones."""
    before = len(reader.as_text), len(reader.keeps_na)
    has_commas = sep == ";" or any(
        column.dtype == "str" and _has_decimal_comma(column) for _, column in frame.items()
    )
    for label, column in frame.items():
        name = str(label)
        if column.dtype.kind in "iuf":
            given = settings.setting(name, "decimal")
            may_group = given == "," or (has_commas and not given)
            if len(raw) <= SHORT_ROWS and _is_harmless(name, column, raw[label], may_group):
                continue
            cells = raw[label].dropna()
            is_code = column.dtype.kind == "f" and numbers.holds_number_like_codes(name, cells)
            if is_code or _would_damage(column, cells, may_group, sure=given == "."):
                reader.as_text.add(name)
        elif column.dtype == object:
            if pd.api.types.infer_dtype(column) != "boolean":
                reader.as_text.add(name)
        elif name not in reader.keeps_na and has_na_code(name, column, raw[label]):
            reader.keeps_na.append(name)
    return (len(reader.as_text), len(reader.keeps_na)) != before


def _is_harmless(name: str, column: pd.Series, raw: pd.Series, may_group: bool) -> bool:
    """Tell at a glance that a column of numbers needs no closer look."""
    if numbers.IDENTIFIER.search(name) or _is_too_long(column):
        return False
    cells = [cell.strip() for cell in first_texts(raw, SHORT_ROWS) if cell not in PANDAS_MISSING]
    if any(map(CODE.fullmatch, cells)):
        return False
    pointed = [cell for cell in cells if "." in cell]
    if not pointed or not all(re.fullmatch(GROUPED, cell) for cell in pointed):
        return True
    return not may_group and not any(cell.endswith("0") for cell in pointed)


def _has_decimal_comma(column: pd.Series) -> bool:
    cells = first_texts(column, 50)
    if not any("," in cell for cell in cells) or kind_of(cells[0]) != "number":
        return False
    style = numbers.number_style(pd.Series(cells, dtype="str"))
    return style is not None and style.proven_mark == ","


def _is_too_long(column: pd.Series) -> bool:
    if column.dtype.kind != "f":
        return column.dtype.kind == "u"
    values = column.to_numpy()
    return bool(max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)) >= 2**53)


def _would_damage(column: pd.Series, cells: pd.Series, may_group: bool, sure: bool) -> bool:
    if cells.str.fullmatch(rf"\s*(?:{numbers.CODE})\s*").any():
        return True
    if column.dtype.kind == "i":
        return False
    cells = cells[~cells.isin(PANDAS_MISSING)].str.strip()
    if cells.str.fullmatch(r"-?\d+").all() and _is_too_long(column):
        return True
    if sure or not _may_be_grouped(cells):
        return False
    return may_group or numbers.hints_at_thousands(cells)


def _may_be_grouped(cells: pd.Series) -> bool:
    grouped = cells.str.fullmatch(GROUPED)
    return bool(grouped.any() and (grouped | cells.str.fullmatch(r"-?\d{0,3}")).all())


def _suspects(
    reader: CsvCall, frame: pd.DataFrame, raw: pd.DataFrame, has_padding: Future[bool]
) -> list[str]:
    """Give columns of a large file that must be seen as text from top to bottom."""
    names, whole_numbers = [], []
    for label, column in frame.items():
        name = str(label)
        if column.dtype.kind in "iuf":
            has_point = any("." in cell for cell in first_texts(raw[label], len(raw)))
            if _is_too_long(column) or (column.dtype.kind == "f" and not _proves_point(raw[label])):
                names.append(name)
            elif not has_point:
                whole_numbers.append(name)
        elif name not in reader.keeps_na and are_short_codes(name, column) and column.hasnans:
            names.append(name)
    if whole_numbers and has_padding.result():
        names += whole_numbers
    return names


def _has_padded_number(reader: CsvCall, sep: str) -> bool:
    """Tell whether any cell in the file may be a whole number with a leading zero."""
    if not sep.isascii() or len("0".encode(reader.keywords.get("encoding", "utf-8"))) > 1:
        return True
    is_edge = np.zeros(256, dtype=bool)
    is_edge[list(f'{sep}\r\n"'.encode())] = True
    # Small buffers, used again, stay in the processor's cache from one pass to the next.
    buffer = np.full(OVERLAP + SCAN_BYTES + 1, ord("\n"), dtype=np.uint8)
    flags = np.empty((2, len(buffer)), dtype=bool)
    with reader.blob.open() as file:
        while size := cast(io.BufferedIOBase, file).readinto(buffer[OVERLAP:-1].data):
            data = buffer[: OVERLAP + size + 1]
            data[-1] = ord("\n")
            starts, test = flags[:, : len(data) - 2]
            np.less_equal(data[:-2], ord(","), out=starts)
            if sep > ",":
                starts |= np.equal(data[:-2], ord(sep), out=test)
            starts &= np.equal(data[1:-1], ord("0"), out=test)
            starts &= np.greater_equal(data[2:], ord("0"), out=test)
            if starts.any() and _ends_as_digits(data, np.flatnonzero(starts), is_edge):
                return True
            buffer[:OVERLAP] = data[-OVERLAP - 1 : -1]
    return False


def _ends_as_digits(data: Any, before: Any, is_edge: Any) -> bool:
    """Tell whether a cell that starts after one of these positions has two or more digits, only."""
    at = before[is_edge[data[before]] | (data[before] == ord(" "))] + 2
    while len(at := at[data[at] - np.uint8(ord("0")) < 10] + 1):
        if is_edge[data[at]].any():
            return True
    return False


def _settle_the_word_none(recipe: Recipe, raw: pd.DataFrame) -> None:
    """Among a few categories with no gap, such as Mild and Severe, None is one more."""
    for label, column in list(recipe.frame.items()):
        name = str(label)
        if column.dtype != "str" or not column.hasnans:
            continue
        if not (count := (raw[name].array == "None").sum()):
            continue
        others = column.dropna().unique()
        is_category = 0 < len(others) <= min(12, len(column) / 2)
        if is_category and count == column.isna().sum() and set(map(kind_of, others)) == {"text"}:
            recipe.assign_column(name, f"{column_code(name)}.fillna('None')")
            recipe.note(name, "ambiguous", "none_is_a_category")
        else:
            recipe.note(name, "missing", "none_is_missing")
