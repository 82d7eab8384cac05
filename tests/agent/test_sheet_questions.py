"""These tests ask about sheets that were made for people, through the whole product."""

import json
from pathlib import Path

import nbclient
import nbformat
import openpyxl
import pandas as pd
import pytest
from openpyxl.comments import Comment

import tabwright
from harness import kinds, last_message, reply

FILES = Path(__file__).parents[1] / "files"
PACK = FILES / "faults" / "accounts_pack.xlsx"
CASES = [json.loads(line) for line in (FILES / "exports/cases.jsonl").read_bytes().splitlines()]
# What the warning must name, where a file can be read in more than one way.
CAUSES = {"expenses_report.xlsx": "formula", "travel_claims.xlsx": "CHF", "platby.csv": "encoding"}
RIDERS = (
    "Line,Jan,Feb,Mar,All\nRed,1041,977,1203,3221\nBlue,733,812,655,2200\nGreen,98,143,127,368\n"
)

pytestmark = pytest.mark.usefixtures("any_sandbox")


@pytest.mark.parametrize("case", [c for c in CASES if "code" in c], ids=lambda case: case["file"])
def test_an_export_is_read_right_or_its_doubt_is_named(case):
    answer = tabwright.run(FILES / "exports" / case["file"], case["code"])
    if cause := CAUSES.get(case["file"]):
        assert any(cause in warning.message for warning in answer.warnings)
    else:
        assert answer.to_json()["value"] == case["expected"]


def test_entities_in_code_are_undone_only_where_it_would_not_parse(model):
    code = "result = [int(df.amount[df.amount &gt; 30].sum()), 'a']"
    model.replies = [reply(code), reply("result = [len(df) > 0, '&gt;']")]
    path = FILES / "exports/sales_small.csv"
    assert [tabwright.ask(path, "Sum?").value for _ in "ab"] == [[72, "a"], [True, "&gt;"]]


def test_expected_values_share_one_decimal_mark(model, cli):
    model.replies = [reply("result = df.betrag.sum()"), reply("result = df.betrag.max()")]
    cli("batch", FILES / "exports/umsatz_fragen.csv", "--workers", 1, "-o", "results.jsonl")
    lines = map(json.loads, Path("results.jsonl").read_text().splitlines())
    assert [line["correct"] for line in lines if "correct" in line] == [True, True]


@pytest.mark.parametrize(
    ("name", "code", "expected"),
    [
        ("accounts_pack.xlsx", "accounts_pack_Regions.Sales.sum()", 2550),
        ("two_tables.csv", "[int(df.Count.max()), len(two_tables_Top_categories)]", [2600, 6]),
        ("footer_row.csv", "df.set_index('Channel').Orders.idxmax()", "Web"),
        ("blank_under_header.csv", "[len(df), *df.columns]", [30, "name", "email"]),
        ("stray_cell.xlsx", "sheet_cells('df').address.iloc[-1]", "Z1048576"),
        ("decimal_ids.parquet", "df.id.nunique()", 3),
        ("int96.parquet", "str(df.valid_to.max().date())", "9999-12-31"),
    ],
)
def test_files_that_were_misread(name, code, expected):
    assert tabwright.run(FILES / "faults" / name, code).value == expected


@pytest.mark.parametrize(
    "code",
    [
        "df['Q1 / Actual'].sum()",
        "(df['Q1 / Actual'] * 1000).mean()",
        "len(df)",
        "n = 0\nfor _, row in df.iterrows():\n    n += row['Q1 / Actual']\nn",
        "(df['Q1 / Actual'] > 100).sum()",
        "df.loc[df['Q1 / Actual'].idxmax(), 'Line']",
        "df.set_index('Line')['Q2 / Actual'].nlargest(2)",
        "df.sort_values('Q2 / Actual').tail(1)",
        "df.groupby('section')['Q1 / Actual'].sum()",
        "df.pivot_table(values='Q1 / Actual', index='section', aggfunc='sum')",
        "df.melt(['Line', 'section']).value.sum()",
        "sum(df['Q1 / Actual'].tolist())",
        "np.sum(df['Q1 / Actual'].to_numpy())",
        "cells = sheet_cells('accounts_pack_Regions')\ncells[cells.column == 2].number.sum()",
    ],
)
def test_totals_with_their_parts_draw_a_warning(code):
    assert "totals" in kinds(tabwright.run(PACK, code))


@pytest.mark.parametrize(
    "code",
    [
        "df.loc[df.Line == 'EBITDA', 'Q1 / Actual'].sum()",
        "df[df.Line.isin(['Product', 'Services'])]['Q1 / Actual'].sum()",
        "df.set_index('Line').loc['Gross profit', ['Q1 / Actual', 'Q2 / Actual']].sum()",
        "df[['Q1 / Actual', 'Q2 / Actual']].sum(axis=1)",
        "df.groupby('Line')['Q1 / Actual'].sum()['Freight']",
        "df.shape[1]",
        "sheet_cells('df').formula.notna().sum()",
    ],
)
def test_totals_alone_or_parts_alone_draw_none(code):
    answer = tabwright.run(PACK, code)
    assert (answer.status, kinds(answer)) == ("answered", [])


@pytest.mark.parametrize(
    ("code", "is_warned"),
    [
        ("df.select_dtypes('number').sum(axis=1)", True),
        ("df.set_index('Line').sum().idxmax()", True),
        ("df.melt('Line').groupby('Line').value.sum()", True),
        ("df.iloc[:, 1:].to_numpy().sum()", True),
        ("df[['Jan', 'Feb', 'Mar']].sum().idxmax()", False),
        ("df.set_index('Line').sum()", False),
        ("df.All.sum()", False),
    ],
)
def test_a_total_column_with_its_parts(tmp_path, code, is_warned):
    (path := tmp_path / "riders.csv").write_text(RIDERS)
    assert kinds(tabwright.run(path, code)) == ["totals"] * is_warned


def test_an_answer_shows_its_unit_and_the_model_is_told(model):
    model.replies = [reply("result = df.loc[df.Line == 'EBITDA', 'Q1 / Actual'].item() * 1000")]
    answer = tabwright.ask(PACK, "What was EBITDA in Q1, in pounds?")
    assert "£000" in model.texts[0] and "sheet_cells" in model.texts[0]
    assert answer.to_json()["units"] == "Q1 / Actual: £000"
    assert tabwright.replay(answer.id).to_json()["units"] == "Q1 / Actual: £000"


@pytest.mark.parametrize(("stated", "verdict"), [(17_684, "agrees with"), (17_000, "differs from")])
def test_the_receipt_compares_a_stated_total(tmp_path, stated, verdict):
    rows = f"Region,Sales\nNorth,7013\nSouth,9127\nWest,1544\nTotal,{stated}\n"
    (path := tmp_path / "sales.csv").write_text(rows)
    answer = tabwright.run(path, "df[df.Region != 'Total'].Sales.sum()")
    assert f"17,684, which {verdict}" in answer.to_json()["receipt"]["lines"][-1]
    assert "which" not in tabwright.run(path, "df.Sales.min()").to_json()["receipt"]["lines"][-1]


@pytest.mark.parametrize("start", ["df", "df.sort_values('Line', ignore_index=True)"])
def test_the_rows_of_a_step_say_where_they_stand(cli, start):
    answer = tabwright.run(PACK, f"own = {start}\nown[own.Line == 'Freight']")
    assert cli("log", answer.id, "--rows", 1, "--out", "rows.csv").status == 0
    row = pd.read_csv("rows.csv").set_index("Line").loc["Freight"]
    assert (
        openpyxl.load_workbook(PACK)[row["sheet"]].cell(row["sheet_row"], 1).value.strip()
        == "Freight"
    )


def test_files_in_different_currencies_are_not_added_unsaid(tmp_path):
    (folder := tmp_path / "costs").mkdir()
    (folder / "2025-01.csv").write_text("item,cost\na,$5\nb,$7\n")
    (folder / "2025-02.csv").write_text("item,cost\na,€6\nb,€8\n")
    (warning,) = tabwright.run(folder, "costs.cost.sum()").warnings
    assert all(text in warning.message for text in ("`cost`", "$ in 2025-01", "€ in 2025-02"))


@pytest.fixture
def budget(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    rows = [["MARKER budget"], ["Unit: MARKER coins"], ["Item", "Who", "Cost"]]
    rows += [["Rent", "Al", 1207], ["Food", "Bo", 733], ["Fuel", "Cy", "=100+18"]]
    for row in [*rows, ["Total MARKER", None, "=SUM(C4:C6)"], [], ["Note: MARKER is included."]]:
        sheet.append(row)
    sheet["C4"].comment = Comment("MARKER typed", "Al")
    book.save(path := tmp_path / "budget.xlsx")
    return path


@pytest.mark.parametrize(
    "private", [{}, {"share": "schema"}, {"share": "stats"}, {"hide": ["Cost"]}]
)
def test_what_stands_around_a_table_is_as_private_as_its_cells(budget, model, private):
    model.replies = [reply("print(sheet_cells('budget'))"), reply("result = df.Cost.max()")]
    tabwright.ask(budget, "The highest cost?", **private)
    assert ("MARKER" in "".join(model.texts)) == (not private)
    assert ("MARKER typed" in last_message(model)) == (not private)


def test_a_notebook_that_reads_cells_reruns_alone(budget, tmp_path):
    code = "cells = sheet_cells('budget')\ncells[cells.formula.notna()].address.tolist()"
    with tabwright.Session(budget) as session:
        answer = session.run(code)
        path = tmp_path / "cells.ipynb"
        assert not session.to_notebook(path).differences
    assert (answer.value, kinds(answer)) == (["C6", "C7"], [])
    book = nbformat.read(path, 4)
    assert not any("import tabwright" in cell.source for cell in book.cells)
    nbclient.execute(book, cwd=tmp_path)
    outputs = [output for cell in book.cells for output in cell.get("outputs", ())]
    assert any("['C6', 'C7']" in str(output) for output in outputs)


def test_a_table_without_cells_says_so(tmp_path):
    answer = tabwright.run(pd.DataFrame({"a": [1]}), "sheet_cells('df')")
    assert answer.status == "failed" and "read from one sheet" in answer.reason
