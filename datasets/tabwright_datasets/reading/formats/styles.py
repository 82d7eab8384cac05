"""This module reads what calamine leaves out of an xlsx sheet: styles, formats and formulas."""

import posixpath
import re
import zipfile
from xml.etree import ElementTree

from ...sheet_layout import column_index
from ..layout.sheet import PLAIN, Formula, Sheet, Style
from ..layout.units import format_unit

# Of a long list, the top rows are enough to show the formats.
LIST_ROWS = 60
BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
CELL = re.compile(r"\$?([A-Z]{1,3})\$?(\d+)")
STYLED_CELL = re.compile(rb'c r="([A-Z]+)\d+"(?: t="n")? s="(\d+)"(?: t="n")?>')
SPAN = re.compile(rf"{CELL.pattern}(?::{CELL.pattern})?(?![\w(])")
ADDING = re.compile(r"(?:SUM\(|SUBTOTAL\((?:10)?9,|ROUND\(|,\d\)|[@+,()\s])+")
SUMMARY = re.compile(r"(?:ROUND\()?(?:AVERAGE|MEDIAN|MIN|MAX|COUNTA?|STDEV[.\w]*)\(@\)(?:,\d\))?")


def _parsed(archive: zipfile.ZipFile, name: str) -> ElementTree.Element:
    """Styles only add to what the cells show, so a part that is missing or broken is empty."""
    try:
        return ElementTree.fromstring(archive.read(name))
    except (KeyError, ElementTree.ParseError):
        return ElementTree.Element("none")


def sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Give the file in the package that holds each sheet."""
    links = _parsed(archive, "xl/_rels/workbook.xml.rels")
    targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
    return {
        sheet.get("name", ""): targets.get(value, "").lstrip("/")
        for sheet in _parsed(archive, "xl/workbook.xml").iterfind("{*}sheets/{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def cell_styles(archive: zipfile.ZipFile) -> dict[str, Style]:
    root = _parsed(archive, "xl/styles.xml")
    own = root.iterfind("{*}numFmts/{*}numFmt")
    formats = BUILT_IN_FORMATS | {f.get("numFmtId", ""): f.get("formatCode", "") for f in own}
    bold = {
        str(number)
        for number, font in enumerate(root.iterfind("{*}fonts/{*}font"))
        if any(mark.get("val") not in ("0", "false") for mark in font.iterfind("{*}b"))
    }
    styles = {}
    for number, entry in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        indents = [mark.get("indent", "") for mark in entry.iterfind("{*}alignment")]
        indent = sum(int(text) for text in indents if text.isdecimal())
        style = Style(
            entry.get("fontId") in bold, indent, formats.get(entry.get("numFmtId", ""), "")
        )
        if style != PLAIN:
            styles[str(number)] = style
    return styles


def read_styles(
    archive: zipfile.ZipFile, part: str, styles: dict[str, Style], sheet: Sheet
) -> None:
    """Add the styles and formulas of a sheet's cells to its grid."""
    last = len(sheet.rows) if sheet.is_whole else LIST_ROWS
    if not sheet.is_whole and len({format_unit(s.number_format) for s in styles.values()}) > 1:
        _read_formats(archive, part, styles, sheet)
    shared: dict[str | None, Formula | None] = {}
    with archive.open(part) as file:
        if sheet.is_whole and not styles and not re.search(rb"<(?:\w+:)?f[ >]", file.read(8 << 20)):
            return
        file.seek(0)
        for _, cell in ElementTree.iterparse(file):
            if cell.tag.rpartition("}")[2] != "c" or not (at := CELL.match(cell.get("r", ""))):
                continue
            place = int(at[2]) - 1, column_index(at[1])
            if place[0] >= last:
                return
            if len(cell) and (style := styles.get(cell.get("s", "0"))):
                sheet.styles[place] = style
            if len(cell) and (written := cell[0]).tag.rpartition("}")[2] == "f":
                if written.text:
                    shared[written.get("si")] = column_formula(written.text, *place)
                if formula := shared.get(written.get("si")):
                    sheet.formulas[place] = formula
            cell.clear()


def _read_formats(
    archive: zipfile.ZipFile, part: str, styles: dict[str, Style], sheet: Sheet
) -> None:
    """A second currency may first come far down a long list."""
    with archive.open(part) as file:
        while block := file.read(1 << 22):
            for letters, number in set(STYLED_CELL.findall(block)):
                if style := styles.get(number.decode()):
                    formats = sheet.formats.setdefault(column_index(letters.decode()), set())
                    formats.add(style.number_format)


def column_formula(text: str, row: int, column: int) -> Formula | None:
    offsets: set[int] = set()
    for left, top, right, bottom in SPAN.findall(text):
        if column_index(left) != column or right not in ("", left):
            return None
        last = min(int(bottom or top), int(top) + 10_000)
        offsets.update(range(int(top) - 1 - row, last - row))
    shape = SPAN.sub("@", text).strip()
    if "!" in text or 0 in offsets or len(offsets) < 2 - ("SUM" in shape):
        return None
    kind = (
        "sum" if ADDING.fullmatch(shape) else "statistic" if SUMMARY.fullmatch(shape) else "derived"
    )
    return Formula(kind, tuple(sorted(offsets)))
