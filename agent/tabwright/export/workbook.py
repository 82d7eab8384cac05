"""This module writes a document as a workbook, with a sheet for each answer."""

import io
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tabwright.export import office
from tabwright.export.document import Block, Code, Document, KeyFigures, Output, Section
from tabwright.export.sheets import sheet_name, write_sheet, write_text
from tabwright.export.tables import new_workbook, sheets_of
from tabwright.values.format import text_width
from tabwright.views.blocks import Bullets, Grid, Picture, Text
from tabwright_common.text import printable, shorten
from tabwright_sandbox.protocol.execution import Figure, PlainChart

PAGE_WIDTH = 110
LINE_POINTS, MAX_ROW_POINTS, ROW_PIXELS = 15, 409, 20
CHART_PIXELS = {"width": 640, "height": 360}
CHART_TYPES = {"columns": "column", "bars": "bar", "lines": "line"}
MAX_TEXT = 3_000
# Beside a table wider than this, a chart would be off the screen.
MAX_COLUMNS_BESIDE = 10
STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 16},
    "heading": {"bold": True, "font_size": 12, "font_color": "#0072B2", "bottom": 1},
    "plain": {},
    "aside": {"font_color": "#595959"},
    "warning": {"bg_color": "#FFF2CC"},
    "code": {"font_name": "Consolas", "font_size": 9, "bg_color": "#F6F8FA"},
    "link": {"font_color": "#0563C1", "underline": 1},
}


class _Page:
    """This is a sheet of paragraphs, one in each row."""

    def __init__(self, workbook: Any, name: str) -> None:
        self.sheet = workbook.add_worksheet(sheet_name(workbook, name))
        self.sheet.hide_gridlines(2)
        self.sheet.set_column(0, 0, PAGE_WIDTH)
        self.sheet.set_landscape()
        self.row = 0
        wrapped = {"text_wrap": True, "valign": "top"}
        self._formats = {name: workbook.add_format(wrapped | s) for name, s in STYLES.items()}

    def line(self, text: str, style: str = "plain") -> None:
        text = printable(text)
        # Excel does not fit a row's height to text that a program wrote.
        scale = STYLES[style].get("font_size", 11) / 11
        for start in range(0, len(text), MAX_TEXT):
            piece = text[start : start + MAX_TEXT]
            widths = (text_width(line) * scale for line in piece.split("\n"))
            lines = sum(math.ceil(width / PAGE_WIDTH) or 1 for width in widths)
            self.sheet.set_row(self.row, min(lines * LINE_POINTS * scale + 3, MAX_ROW_POINTS))
            write_text(self.sheet, self.row, 0, piece, self._formats[style])
            self.row += 1

    def section(self, heading: str, blocks: Iterable[Block]) -> None:
        self.row += bool(self.row)
        self.line(heading, "heading")
        self.blocks(blocks)

    def blocks(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            if isinstance(block, Text):
                self.line(_labelled(block), block.tone)
            elif isinstance(block, Bullets):
                for item in block.items:
                    self.line(f"• {item}")
            elif isinstance(block, Grid):
                for name, *cells in block.rows:
                    facts = zip(block.header[1:], cells, strict=True)
                    self.line(f"{name}: " + "; ".join(f"{k} {v}" for k, v in facts if v), "aside")
            elif isinstance(block, Code) and block.role != "setup":
                lines = block.source.split("\n")
                for start in range(0, len(lines), 20):
                    self.line("\n".join(lines[start : start + 20]), "code")

    def link(self, text: str, sheet: Any) -> None:
        quoted = sheet.name.replace("'", "''")
        self.sheet.write_url(self.row, 0, f"internal:'{quoted}'!A1")
        self.line(text, "link")


def write(document: Document, path: Path) -> None:
    with new_workbook(path, row_by_row=False) as workbook:
        _fill(workbook, document)


def _fill(workbook: Any, document: Document) -> None:
    words = document.words

    def having(*roles: str) -> list[Section]:
        return [section for section in document.sections if section.role in roles]

    workbook.set_properties({"title": printable(document.title), "keywords": document.origin})
    summary = _Page(workbook, words("findings"))
    summary.line(document.title, "title")
    summary.blocks(document.lead)
    for section in having("figures", "findings", "caveats"):
        summary.section(section.heading, [_as_lines(block, document) for block in section.blocks])
    summary.section(words("sheets"), ())
    written = []
    for section in having("answer"):
        for code in section.blocks:
            if isinstance(code, Code) and code.role == "answer" and code.output:
                written.append(code.output.value or code.output)
                summary.link(section.heading, _answer(workbook, section, code.output, document))
    for name, role in ((words("assumptions_sheet"), "method"), (words("data"), "data")):
        page = _Page(workbook, name)
        for section in having(role):
            page.section(section.heading, section.blocks)
        summary.link(name, page.sheet)
    for section in having("method", "data"):
        for output in section.blocks:
            if isinstance(output, Output) and not any(output.value is one for one in written):
                summary.link(section.heading, _answer(workbook, section, output, document))


def _as_lines(block: Block, document: Document) -> Block:
    if not isinstance(block, KeyFigures):
        return block
    words = document.words
    texts = (words("bracketed", text=f.value, more=block.comparison(f, words)) for f in block.items)
    pairs = zip(block.items, texts, strict=True)
    return Bullets(tuple(words("labelled", label=f.name, text=text) for f, text in pairs))


def _labelled(text: Text) -> str:
    return f"{text.label} {text.text}".strip()


def _answer(workbook: Any, section: Section, output: Output, document: Document) -> Any:
    heading, topic = printable(section.heading), printable(section.topic or section.heading)
    warnings = [b for b in section.blocks if isinstance(b, Text) and b.tone == "warning"]
    notes = [shorten(printable(_labelled(text)), MAX_TEXT) for text in warnings]
    value = output.value or output.drawn
    tables = sheets_of(value) if value else []
    sheets = []
    if output.figures and tables and tables[0][1].shape[1] > MAX_COLUMNS_BESIDE:
        sheets.append(_Page(workbook, f"{topic[:20]} {document.words('chart')}").sheet)
        _add_figures(workbook, sheets[0], 0, 0, output.figures)
    for name, frame in tables:
        part = printable(name) if len(tables) > 1 else ""
        title = f"{heading}: {part}" if part else heading
        tab = f"{topic[:14]} {part}" if part else topic
        sheet = write_sheet(workbook, tab, frame, title=title, notes=notes, units=output.units)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        if not sheets:
            _add_figures(workbook, sheet, len(notes) + 3, frame.shape[1] + 1, output.figures)
        sheets.append(sheet)
    if sheets:
        return sheets[0]
    page = _Page(workbook, topic)
    page.section(heading, [*warnings, Text(output.printed)])
    _add_figures(workbook, page.sheet, page.row + 1, 0, output.figures)
    return page.sheet


def _add_figures(
    workbook: Any, sheet: Any, row: int, column: int, figures: Iterable[Figure]
) -> None:
    for figure in figures:
        if figure.plain:
            chart = _native_chart(workbook, figure.plain, figure.title)
            sheet.insert_chart(row, column, chart, {"object_position": 3})
            row += CHART_PIXELS["height"] // ROW_PIXELS + 2
            continue
        options = {
            "image_data": io.BytesIO(figure.png),
            "description": printable(figure.title),
            # Neither moved nor squeezed when rows are filtered.
            "object_position": 3,
        }
        sheet.insert_image(row, column, "chart.png", options)
        row += Picture(figure.png).size[1] // ROW_PIXELS + 2


def _native_chart(workbook: Any, plain: PlainChart, title: str) -> Any:
    """Its texts are cells too, since a chart would take one that starts with = for a formula."""
    sheet = workbook.get_worksheet_by_name("_charts") or workbook.add_worksheet("_charts")
    sheet.hide()
    top = 0 if sheet.dim_rowmax is None else sheet.dim_rowmax + 2
    texts = [title or " ", plain.value_title or " ", *plain.categories]
    for row, text in enumerate(texts, top):
        write_text(sheet, row, 0, office.office_text(text), None)
    chart, shown = workbook.add_chart({"type": CHART_TYPES[plain.kind]}), office.chart_format(plain)
    first, last = top + 2, top + len(texts) - 1
    for place, (name, values) in enumerate(zip(plain.names, plain.series, strict=True), 1):
        write_text(sheet, first - 1, place, office.office_text(name), None)
        sheet.write_column(first, place, values)
        colour = {"color": f"#{office.SERIES_COLOURS[(place - 1) % len(office.SERIES_COLOURS)]}"}
        cells = {
            "name": [sheet.name, first - 1, place],
            "categories": [sheet.name, first, 0, last, 0],
            "values": [sheet.name, first, place, last, place],
            "data_labels": {"value": office.has_labels(plain), "num_format": shown},
        }
        chart.add_series(
            cells | ({"line": colour} if plain.kind == "lines" else {"fill": colour, "gap": 60})
        )
    values_axis = {
        "name": [sheet.name, top + 1, 0],
        "num_format": shown,
        "min": office.axis_start(plain),
        "visible": not office.has_labels(plain),
        "major_gridlines": {"visible": not office.has_labels(plain), "line": {"color": "#E6EAEE"}},
    }
    axes = [{"label_position": "low", "reverse": plain.kind == "bars"}, values_axis]
    chart.set_x_axis(axes[plain.kind == "bars"])
    chart.set_y_axis(axes[plain.kind != "bars"])
    chart.set_title({"name": [sheet.name, top, 0], "name_font": {"size": 12}})
    chart.set_legend({"position": "bottom" if len(plain.series) > 1 else "none"})
    chart.set_size(CHART_PIXELS)
    return chart
