"""Every format holds the same document, and text in it stays text."""

import ast
import io
import re
from html.parser import HTMLParser
from pathlib import Path

import docx
import openpyxl
import pandas as pd
import pptx
import pytest
from hypothesis import given, settings, strategies as st
from markdown_it import MarkdownIt

from tabwright.export.markdown import markdown
from tabwright.views.wording import Words
from tabwright.workflows.notebook.headings import heading_and_rest

CELLS = ["<script>alert(1)</script>", "=1+1", "![x](http://example.test/x.png)", "$a$\nimport os"]
PIECES = [*"ab1 .-+#=>[]()!*_`~|$\\<&;:/@\n中", "http://", "www.", "&lt;", "<b>", "\\(", "](x)"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.texts = set(), [], []
        self.feed(html)
        self.text = "".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def rendered(source):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source))


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["", "- ", "> ", "## "]))
def test_markdown_shows_exactly_the_text(text, opening):
    assert rendered(opening + markdown(text, for_jupyter=False)).text.split() == text.split()
    source = markdown(text)
    page = rendered(opening + source)
    assert page.text.split() == text.split()
    assert page.tags - {"span", "p"} == rendered(opening + "a").tags - {"p"} or not text.strip()
    assert not re.search(r"\$|://|www\.|@", source)
    assert all(piece in "$\\" for piece in page.texts if "$" in piece or "\\" in piece)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Which 门店 sold most?", "en"),
        ("按 customer_region 汇总 amount", "zh"),
        ("Total 销售额 by 大区", "en"),
        ("地域別の売上を分析", "en"),
    ],
)
def test_language(text, language):
    assert Words.like(text).language == language


def test_a_heading_loses_nothing_of_its_goal():
    assert heading_and_rest("Q1 vs. Q2 at 1.5%. Paid only.") == ("Q1 vs. Q2 at 1.5%", "Paid only.")
    assert heading_and_rest("销售额。不含退款。") == ("销售额", "不含退款。")
    long = "Sum the amounts, " + "and so on " * 20 + "by region"
    assert heading_and_rest(long) == ("Sum the amounts", long)


def test_hostile_text_stays_text_in_every_format(cli, plan_file, read, tool):
    pd.DataFrame({CELLS[0]: CELLS, "=n": [1, 2, 3, 4]}).to_csv("d.csv", index=False)
    path = plan_file(
        (f"{CELLS[1]} {CELLS[0]}. {CELLS[2]} {CELLS[3]}", "result = d"),
        ("Chart", "d.set_index(d.columns[0])['=n'].plot.bar(title='\"><script>')"),
        ("Parts", "print(d.iloc[0, 0])\n{'first': d.iloc[1, 0], 'many': d.sample(999, replace=True, random_state=0)}"),  # noqa: E501
        goal=f"coding: utf-7 {CELLS[0]}\nraise SystemExit(1)",
    )  # fmt: skip
    assert cli("notebook", "d.csv", "--plan-file", path, "-o", "x.ipynb").status == 0
    for name in ("x.html", "x.xlsx", "x.py", "x.md", "x.docx", "x.pptx"):
        assert cli("log", "last", "--notebook", name, "--json").json["matched"]

    notebook = read("x.ipynb")
    tables = "".join(output.get("data", {}).get("text/html", "") for output in notebook.outputs)
    for page in (rendered(notebook.prose), Page(tables)):
        assert not page.tags & {"script", "img", "a"}
        assert CELLS[0] in page.text and CELLS[2] in page.text

    page = Page(Path("x.html").read_text("utf-8"))
    assert not page.tags & {"script", "link"} and "img" in page.tags
    assert all(address.startswith(("#", "data:image/png")) for address in page.addresses)
    assert CELLS[0] in page.text and "The first 500 rows are shown." in page.text

    page = rendered(Path("x.md").read_text("utf-8"))
    assert "script" not in page.tags and CELLS[0] in page.text and CELLS[2] in page.text
    (picture,) = page.addresses
    assert picture.startswith("x-charts/") and Path(picture).read_bytes().startswith(b"\x89PNG")

    cells = docx.Document("x.docx").tables[0].columns[0].cells
    assert [cell.text for cell in cells][1:4] == CELLS[:3]
    shapes = (shape for slide in pptx.Presentation("x.pptx").slides for shape in slide.shapes)
    (chart,) = (shape.chart for shape in shapes if shape.has_chart)
    behind = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active
    assert "f" not in {cell.data_type for row in behind.iter_rows() for cell in row}

    book = openpyxl.load_workbook("x.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert "f" not in {cell.data_type for cell in cells}
    assert {*CELLS, 4} <= {cell.value for cell in cells}
    assert all(cell.hyperlink.target is None for cell in cells if cell.hyperlink)
    assert book.sheetnames[0] == "Findings" and "Assumptions and code" in book.sheetnames
    assert len(book["2. Chart"]._charts) == 1 and book["3. Parts many"].max_row == 999 + 3

    assert "SystemExit" not in ast.dump(ast.parse(Path("x.py").read_bytes()))
    assert CELLS[0] in tool("python", "x.py", cwd=Path.cwd())
