"""This module writes a document for Word, with real headings, lists and tables."""

import io
from pathlib import Path
from typing import Any

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from tabwright.export import office
from tabwright.export.document import Document, KeyFigures, Readable
from tabwright.export.office import office_text
from tabwright.values.format import text_width
from tabwright.views.blocks import Bullets, Grid, Picture, Text
from tabwright_sandbox.protocol.execution import Figure

MAX_ROWS, MAX_COLUMNS = 100, 12
PAGE_MM, MARGIN_MM, TALLEST_PICTURE_MM = (210, 297), 22, 85
WIDTH_MM = PAGE_MM[0] - 2 * MARGIN_MM
MM_PER_PIXEL, MM_PER_LETTER = 25.4 / 96, 2.0
# Each has its size in points, its colour, and the space before and after it.
STYLES = {
    "Normal": (10.5, office.INK, 0, 6),
    "Title": (22, office.INK, 0, 4),
    "Heading 1": (14, office.ACCENT, 18, 6),
    "Heading 2": (11.5, office.INK, 12, 4),
    "Aside": (9, office.MUTED, 3, 4),
    "Caution": (9.5, office.CAUTION, 6, 6),
    "Value": (14, office.INK, 0, 6),
    "Code": (8, office.MUTED, 3, 6),
    "Cell": (9.5, office.INK, 2, 2),
}
TONES = {
    "aside": "Aside",
    "warning": "Caution",
    "code": "Code",
    "printed": "Code",
    "value": "Value",
}


def write(document: Document, path: Path) -> None:
    file = _blank(document)
    file.add_paragraph(office_text(document.title), "Title")
    for text in document.lead:
        _add(file, text, document)
    in_appendix = False
    for section, blocks in document.to_read(MAX_ROWS, MAX_COLUMNS):
        heading = file.add_heading(office_text(section.heading), section.level - 1)
        heading.paragraph_format.page_break_before = section.in_appendix and not in_appendix
        in_appendix = section.in_appendix
        for block in blocks:
            _add(file, block, document)
    file.save(str(path))


def _blank(document: Document) -> Any:
    file: Any = docx.Document()
    page, properties = file.sections[0], file.core_properties
    page.page_width, page.page_height = map(Mm, PAGE_MM)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(MARGIN_MM)
    properties.title, properties.keywords = office_text(document.title)[:255], document.origin
    properties.author = properties.comments = ""
    for name, (size, colour, before, after) in STYLES.items():
        style = file.styles[name] if name in file.styles else file.styles.add_style(name, 1)
        style.font.size, style.font.color.rgb = Pt(size), RGBColor.from_string(colour)
        style.paragraph_format.space_before, style.paragraph_format.space_after = (
            Pt(before),
            Pt(after),
        )
        # The template's theme fonts would win over these.
        fonts = style.element.get_or_add_rPr().get_or_add_rFonts()
        fonts.attrib.clear()
        style.font.name = office.CODE_FONT if name == "Code" else office.FONT
        fonts.set(qn("w:eastAsia"), office.CHINESE_FONT)
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    number = _element("fldSimple", instr="PAGE")
    number.append(footer.add_run("1").element)
    footer._p.append(number)
    return file


def _add(file: Any, block: Readable, document: Document) -> None:
    if isinstance(block, Text):
        is_long_value = block.tone == "value" and len(block.text) > 80
        paragraph = file.add_paragraph(style=None if is_long_value else TONES.get(block.tone))
        if block.label:
            paragraph.add_run(f"{office_text(block.label)} ").bold = True
        paragraph.add_run(office_text(block.text))
    elif isinstance(block, Bullets):
        for item in block.items:
            file.add_paragraph(office_text(item), "List Bullet")
    elif isinstance(block, Figure):
        width, height = (side * MM_PER_PIXEL for side in Picture(block.png).size)
        scale = min(1, WIDTH_MM / width, TALLEST_PICTURE_MM * max(1, height / width) / height)
        file.paragraphs[-1].paragraph_format.keep_with_next = True
        picture = file.add_picture(io.BytesIO(block.png), Mm(width * scale))
        picture._inline.docPr.set("descr", office_text(block.title))
    else:
        _add_table(file, block.grid(document.words) if isinstance(block, KeyFigures) else block)


def _add_table(file: Any, grid: Grid) -> None:
    rows = [grid.header, *grid.rows] if grid.header else list(grid.rows)
    if not (rows and rows[0]):
        return
    letters = [min(max(map(text_width, cells)), 40) + 4 for cells in zip(*rows, strict=True)]
    scale = min(WIDTH_MM / sum(letters), MM_PER_LETTER * 1.3)
    table = file.add_table(0, len(letters))
    table.autofit = False
    for column, count in zip(table.columns, letters, strict=True):
        column.width = Mm(count * scale)
    for number, texts in enumerate(rows):
        row, is_header = table.add_row(), texts is grid.header
        row._tr.get_or_add_trPr().extend(map(_element, ["cantSplit", *["tblHeader"] * is_header]))
        for place, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            paragraph = cell.paragraphs[0]
            paragraph.style = "Cell"
            paragraph.paragraph_format.keep_with_next = number < len(rows) - 1 <= 16
            run = paragraph.add_run(office_text(text))
            run.bold = is_header
            if scale < MM_PER_LETTER * 0.9:
                run.font.size = Pt(max(6, round(9.5 * scale / MM_PER_LETTER)))
            if any(grid.numeric[place : place + 1]):
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            borders = _element("tcBorders")
            borders.append(_element("bottom", val="single", sz="4", color="D8DEE4"))
            shading = [_element("shd", val="clear", fill=office.TINT)] * is_header
            cell._tc.get_or_add_tcPr().extend([borders, *shading])
    file.add_paragraph(style="Cell")


def _element(tag: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})
