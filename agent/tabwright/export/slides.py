"""This module writes a document for PowerPoint: a slide for each takeaway, all of it editable."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE, XL_LEGEND_POSITION, XL_TICK_LABEL_POSITION
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml.ns import qn
from pptx.util import Pt

from tabwright.export import office
from tabwright.export.document import Document, KeyFigures, Output, Readable, Section
from tabwright.export.office import office_text
from tabwright.values.format import text_width
from tabwright.views.blocks import Bullets, Grid, Picture, Text
from tabwright_common.text import shorten
from tabwright_sandbox.protocol.execution import Figure, PlainChart

ROWS_ON_SLIDE, COLUMNS_ON_SLIDE, LONGEST_TEXT = 15, 9, 900
CHART_TYPES = {
    "columns": XL_CHART_TYPE.COLUMN_CLUSTERED,
    "bars": XL_CHART_TYPE.BAR_CLUSTERED,
    "lines": XL_CHART_TYPE.LINE,
}
COLOURS = {"aside": office.MUTED, "printed": office.MUTED, "warning": office.CAUTION}
TITLE_SLIDE, WITH_TEXT, TITLE_ONLY = 0, 1, 5


class Box(NamedTuple):
    """Its sides are in points."""

    left: float
    top: float
    width: float
    height: float

    @property
    def lengths(self) -> list[Pt]:
        return [Pt(side) for side in self]


SLIDE, TITLE, BODY = Box(0, 0, 960, 540), Box(44, 22, 872, 72), Box(44, 102, 872, 410)


def write(document: Document, path: Path) -> None:
    deck = _blank(document)
    cover = _slide(deck, TITLE_SLIDE, document.title)
    _fill(cover.placeholders[1].text_frame, document.lead, 16)
    # Nobody presents an appendix. A slide's notes have its workings, and one slide has the rest.
    body = [section for section in document.sections if not section.in_appendix]
    appendix = [section for section in document.sections if section.in_appendix]
    summary = (b for s in appendix if s.level == 2 for b in s.blocks if type(b) in (Text, Output))
    closing = Section("method", document.words("data_and_method"), tuple(summary))
    workings = [
        (section, blocks)
        for section, blocks in document.to_read(ROWS_ON_SLIDE, COLUMNS_ON_SLIDE)
        if section.in_appendix
    ]
    slides = {}
    brief = replace(document, sections=(*body, closing))
    for section, blocks in brief.to_read(ROWS_ON_SLIDE, COLUMNS_ON_SLIDE):
        first = len(deck.slides)
        _add_section(deck, section, blocks, document)
        slides[section.topic] = deck.slides[first]
    for section, blocks in workings:
        lines = (f"{text.label} {text.text}".strip() for block in blocks for text in _texts(block))
        notes = slides.get(section.heading, slides[closing.topic]).notes_slide.notes_text_frame
        notes.text = office_text("\n\n".join([notes.text, section.heading, *lines]).strip())
    deck.save(str(path))


def _blank(document: Document) -> Any:
    deck: Any = Presentation()
    deck.slide_width, deck.slide_height = SLIDE.lengths[2:]
    properties = deck.core_properties
    properties.title, properties.keywords = office_text(document.title)[:255], document.origin
    properties.author = properties.last_modified_by = properties.comments = ""
    # The template is for 4:3. Its master is mended, so that a slide added by hand matches too.
    cover = [Box(44, 150, 872, 130), Box(44, 290, 872, 150)]
    for owner, boxes in ((deck.slide_master, [TITLE, BODY]), (deck.slide_layouts[0], cover)):
        for shape, box in zip(owner.placeholders, boxes, strict=False):
            shape.left, shape.top, shape.width, shape.height = box.lengths
    style = deck.slide_master.element.find(f".//{qn('p:titleStyle')}/{qn('a:lvl1pPr')}")
    style.set("algn", "l")
    style.find(qn("a:defRPr")).attrib.update({"sz": "2600", "b": "1"})
    return deck


def _slide(deck: Any, layout: int, title: str) -> Any:
    slide = deck.slides.add_slide(deck.slide_layouts[layout])
    slide.shapes.title.text = shorten(office_text(title), 160)
    size = 34 if layout == TITLE_SLIDE else 26 if text_width(title) < 120 else 18
    slide.shapes.title.text_frame.paragraphs[0].font.size = Pt(size)
    return slide


def _add_section(deck: Any, section: Section, blocks: list[Readable], document: Document) -> None:
    texts = [text for block in blocks for text in _texts(block)]
    texts = [replace(text, text=shorten(text.text, LONGEST_TEXT)) for text in texts]
    shown = [part for block in blocks for part in _visuals(block)]
    size = 14 if section.in_appendix else 20
    notes = texts if shown and _height(texts, 13) <= BODY.height / 3 else []
    if not notes:
        for page in list(_pages(texts, size)) or [[]] * (not shown):
            frame = _slide(deck, WITH_TEXT, section.heading).placeholders[1].text_frame
            _fill(frame, page, size, bullets=any(isinstance(b, Bullets) for b in blocks))
    while shown:
        slide = _slide(deck, TITLE_ONLY, section.heading)
        room = BODY._replace(height=BODY.height - _height(notes, 13))
        if notes:
            box = Box(BODY.left, room.top + room.height, BODY.width, BODY.height - room.height)
            _fill(slide.shapes.add_textbox(*box.lengths).text_frame, notes, 13)
        block, notes = shown.pop(0), []
        if (
            isinstance(block, Figure)
            and shown
            and isinstance(shown[0], Grid)
            and (width := _natural_width(shown[0])) < 400
        ):
            _add_table(
                slide,
                shown[0],
                Box(room.left + room.width - width, room.top + 8, width, room.height - 16),
            )
            room, shown = room._replace(width=room.width - width - 20), shown[1:]
        if isinstance(block, KeyFigures):
            _add_tiles(slide, block, room, document)
        elif isinstance(block, Grid):
            _add_table(slide, block, room)
        elif block.plain:
            _add_chart(slide, block.plain, block.title, room)
        else:
            _add_picture(slide, block, room)


def _texts(block: Readable) -> list[Text]:
    if isinstance(block, Bullets):
        return list(map(Text, block.items))
    return [block] if isinstance(block, Text) else []


def _visuals(block: Readable) -> Iterator[Grid | Figure | KeyFigures]:
    if isinstance(block, Grid):
        pages = math.ceil(len(block.rows) / ROWS_ON_SLIDE) or 1
        size = math.ceil(len(block.rows) / pages) or 1
        for start in range(0, len(block.rows), size):
            yield replace(block, rows=block.rows[start : start + size])
    elif isinstance(block, Figure | KeyFigures):
        yield block


def _height(texts: Sequence[Text], size: float) -> float:
    """PowerPoint fits no text that a program wrote, so its height has to be estimated."""
    lines = (line for text in texts for line in f"{text.label} {text.text}".splitlines())
    across = (BODY.width - 40) / (size * 0.52)
    return size * (1.2 * sum(math.ceil(text_width(s) / across) for s in lines) + 0.6 * len(texts))


def _pages(texts: list[Text], size: float) -> Iterator[list[Text]]:
    page: list[Text] = []
    for text in texts:
        if page and _height([*page, text], size) > BODY.height:
            yield page
            page = []
        page.append(text)
    if page:
        yield page


def _fill(frame: Any, texts: Sequence[Text], size: float, bullets: bool = False) -> None:
    frame.word_wrap = True
    for number, text in enumerate(texts):
        paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
        paragraph.alignment, paragraph.space_before = PP_ALIGN.LEFT, Pt(size * 0.5 * bool(number))
        if not bullets or text.tone == "aside":
            properties = paragraph._p.get_or_add_pPr()
            properties.attrib.update({"marL": "0", "indent": "0"})
            properties.append(properties.makeelement(qn("a:buNone")))
        paragraph.text = office_text(f"{text.label} {text.text}".strip())
        is_figure = text.tone == "value" and len(text.text) < 30 and size > 14
        for run in paragraph.runs:
            _style(
                run.font, 44 if is_figure else size, COLOURS.get(text.tone, office.INK), is_figure
            )


def _style(font: Any, size: float, colour: str = office.INK, bold: bool = False) -> None:
    font.size, font.color.rgb, font.bold = Pt(size), RGBColor.from_string(colour), bold


def _paint(shape: Any, colour: str) -> None:
    shape.fill.solid()
    shape.fill.fore_color.rgb = RGBColor.from_string(colour)


def _add_tiles(slide: Any, figures: KeyFigures, room: Box, document: Document) -> None:
    down = math.ceil(len(figures.items) / 4)
    across = math.ceil(len(figures.items) / down)
    width, height = (room.width + 16) / across, min(room.height / down, 190)
    size = min(38, 1.1 * width / max(1, *(text_width(figure.value) for figure in figures.items)))
    for number, figure in enumerate(figures.items):
        row, column = divmod(number, across)
        box = Box(room.left + column * width, room.top + row * height, width - 16, height - 16)
        tile = slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, *box.lengths)
        _paint(tile, office.TINT)
        tile.line.fill.background()
        tile.shadow.inherit = False
        lines = (figure.name, figure.value, figures.comparison(figure, document.words))
        _fill(tile.text_frame, [Text(line, "aside") for line in lines], 15)
        tile.text_frame.vertical_anchor, tile.text_frame.margin_top = MSO_ANCHOR.TOP, Pt(16)
        for run in tile.text_frame.paragraphs[1].runs:
            _style(run.font, size, bold=True)


def _letters(grid: Grid) -> list[int]:
    rows = [row for row in (grid.header, *grid.rows) if row]
    return [min(max(map(text_width, cells)), 40) + 3 for cells in zip(*rows, strict=True)]


def _natural_width(grid: Grid) -> float:
    return sum(_letters(grid)) * 8.5


def _add_table(slide: Any, grid: Grid, room: Box) -> None:
    rows, letters = [row for row in (grid.header, *grid.rows) if row], _letters(grid)
    if not letters:
        return
    width, height = min(room.width, sum(letters) * 12), min(room.height / len(rows), 34)
    size = max(8, min(16, int(width / sum(letters) / 0.62), int(height / 1.2 - 4)))
    box = room._replace(width=width, height=height * len(rows))
    table = slide.shapes.add_table(len(rows), len(letters), *box.lengths).table
    table.first_row, table.horz_banding = bool(grid.header), False
    for place, count in enumerate(letters):
        table.columns[place].width = Pt(width * count / sum(letters))
        for number, row in enumerate(rows):
            cell, is_header = table.cell(number, place), row is grid.header
            cell.text, cell.vertical_anchor = (
                shorten(office_text(row[place]), 80),
                MSO_ANCHOR.MIDDLE,
            )
            cell.margin_top = cell.margin_bottom = Pt(2)
            _paint(cell, office.TINT if is_header else "F8FAFC" if number % 2 else "FFFFFF")
            for paragraph in cell.text_frame.paragraphs:
                paragraph.alignment = (
                    PP_ALIGN.RIGHT if any(grid.numeric[place : place + 1]) else None
                )
                for font in (paragraph.font, *(run.font for run in paragraph.runs)):
                    _style(font, size, bold=is_header)


def _add_picture(slide: Any, figure: Figure, room: Box) -> None:
    width, height = Picture(figure.png).size
    scale = min(room.width / width, room.height / height)
    box = Box(room.left + (room.width - width * scale) / 2, room.top, width * scale, height * scale)
    picture = slide.shapes.add_picture(io.BytesIO(figure.png), *box.lengths)
    picture._element.nvPicPr.cNvPr.set("descr", office_text(figure.title))


def _add_chart(slide: Any, plain: PlainChart, title: str, room: Box) -> None:
    data: Any = CategoryChartData(number_format=office.chart_format(plain))
    data.categories = list(map(_cell_text, plain.categories))
    for name, values in zip(plain.names, plain.series, strict=True):
        data.add_series(_cell_text(name), values)
    chart = slide.shapes.add_chart(CHART_TYPES[plain.kind], *room.lengths, data).chart
    chart.font.size, chart.has_legend, chart.has_title = Pt(13), len(plain.series) > 1, False
    if chart.has_legend:
        chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.BOTTOM, False
    if title:
        _fill(chart.chart_title.text_frame, [Text(title, "aside")], 14)
    axis, plot = chart.value_axis, chart.plots[0]
    if plain.value_title:
        _fill(axis.axis_title.text_frame, [Text(plain.value_title, "aside")], 12)
    axis.major_gridlines.format.line.color.rgb = RGBColor.from_string("E6EAEE")
    chart.category_axis.reverse_order = plain.kind == "bars"
    chart.category_axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    plot.vary_by_categories = False
    if plain.kind != "lines":
        plot.gap_width = 60
    axis.tick_labels.number_format = data.number_format
    axis.visible = axis.has_major_gridlines = not office.has_labels(plain)
    axis.minimum_scale = office.axis_start(plain)
    if office.has_labels(plain):
        plot.has_data_labels = True
        plot.data_labels.show_value = True
    for series, colour in zip(plot.series, office.SERIES_COLOURS, strict=False):
        if plain.kind == "lines":
            series.smooth, series.format.line.color.rgb = False, RGBColor.from_string(colour)
        else:
            series.invert_if_negative = False
            _paint(series.format, colour)


def _cell_text(text: str) -> str:
    """The chart's own workbook would take such a text for a formula or a link."""
    text = office_text(text)
    return f"\u200b{text}" if re.match(r"\{?=|\w+:|<r>", text) else text or " "
