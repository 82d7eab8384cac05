"""These tests read sheets and text files that were laid out for people."""

import csv
import io
import json
import random
import zipfile
from dataclasses import asdict

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Font

from tabwright_datasets import DataError, ReadOptions
from tabwright_datasets.dictionary.reading import Dictionaries
from tabwright_datasets.reading import read_files
from tabwright_datasets.reading.formats.styles import column_formula
from tabwright_datasets.reading.layout.units import format_unit, stated_unit
from tabwright_datasets.reading.sheet_cells import cells_recipe
from tabwright_datasets.sheet_layout import Layout, address, parse_range
from tabwright_datasets.table import fill_slots

SALES = "Region,Sales,Staff\nNorth,7013,41\nSouth,9127,57\nWest,9544,38\nEast,1208,12\n"
STATEMENT = """Acme accounts
All figures in £000
Line,2023,2024
Revenue
Product,903,1011
Services,317,342
Total revenue,1220,1353
Costs
Materials,409,457
Freight,53,66
Total costs,462,523
Gross profit,758,830
Rent,61,64
EBITDA,697,766
"""


def workbook(change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for row in csv.reader(io.StringIO(text)):
            sheet.append([pd.to_numeric(c) if is_number(c) else c or None for c in row])
    if change:
        change(book.worksheets[0])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def is_number(cell):
    return cell.lstrip("-").replace(".", "", 1).isdecimal()


def rerun(recipe):
    """Check that the code alone gives the same frame."""
    scope = {}
    exec(fill_slots(recipe.template, "df", [repr(str(path)) for path in recipe.paths]), scope)
    pd.testing.assert_frame_equal(scope["df"], recipe.frame)
    return recipe


def tables_of(path):
    rules = [Dictionaries().reading_rules(path)]
    recipes = list(map(rerun, read_files([path], [path.name], ReadOptions(), rules)))
    for recipe in recipes:
        assert Layout.from_json(json.loads(json.dumps(asdict(recipe.layout)))) == recipe.layout
    return recipes


@pytest.fixture(params=["csv", "xlsx"])
def tables(request, write):
    """Read the same cells as text and as a workbook."""

    def tables(text, settings=""):
        write(f'[files."data.*"]\n{settings}', "tabwright-dictionary.toml")
        content = text if request.param == "csv" else workbook(S=text)
        return tables_of(write(content, f"data.{request.param}"))

    return tables


def column(recipe, position):
    cells = recipe.frame.iloc[:, position]
    return cells.astype(object).where(cells.notna(), None).tolist()


@pytest.mark.parametrize("gap", ["\n", "", "\nNote: rounded\n\n"])
def test_stacked_tables_are_split_and_named_by_their_captions(tables, gap):
    first, second = tables(f"Sales\n{SALES}{gap}Teams\nTeam,Hours,Cost\nOps,12,5\nIT,4,9\n")
    assert column(first, 1) == [7013, 9127, 9544, 1208]
    assert (column(second, 1), second.layout.title) == ([12, 4], "Teams")
    assert second.part == ("Teams" if first.part is None else "S/Teams")


def test_a_second_header_with_no_gap_starts_a_table_only_of_another_shape(tables):
    found = tables(SALES + "Day,People,Area\n2025-01-05,7,4\n2025-01-06,28,12\n")
    assert [recipe.frame.shape for recipe in found] == [(4, 3), (2, 3)]
    (whole,) = tables(SALES + "Islands,unknown,refused\nCoast,7,4\nHills,28,12\n")
    assert len(whole.frame) == 7


@pytest.mark.parametrize("unit", [" kg", " p", "k"])
def test_a_total_is_known_among_numbers_with_marks(tables, unit):
    (recipe,) = tables(f"Area,N\nNation,7263{unit}\nA,1234{unit}\nB,2518{unit}\nC,3511{unit}\n")
    assert len(recipe.frame) == 3 or recipe.layout.total_rows == (0,)


@pytest.mark.parametrize(
    "rows",
    [
        "Sales,100\nIT,300\nMedia,200\nHR,150\nOps,250",
        "Ann,100\nBo,300\nCy,260\nMary Ann van der Berg,",
        "销售部,100\n财务部,300\n人事部,260\n注册部,",
    ],
)
def test_ordinary_rows_stay(tables, rows):
    (recipe,) = tables(f"Name,Budget\n{rows}\n")
    assert len(recipe.frame) == rows.count("\n") + 1


def test_a_label_filled_down_without_evidence_is_a_doubt(tables):
    (recipe,) = tables("Coupon,Who,Sum\nSAVE,Al,10\n,Bo,23\n,Cy,31\nVIP,Di,17\n,Ed,95\n,Flo,41\n")
    assert [note.column for note in recipe.notes if note.kind == "ambiguous"] == ["Coupon"]


def test_a_scale_holds_only_for_amounts_that_are_still_in_it(tables):
    (recipe,) = tables(
        "All in £m\n\nUnit,Cost,Fees,Headcount\nA,£1.2m,3,40\nB,£5.6m,9,7\nC,£2m,5,9\n"
    )
    assert recipe.units == {"Cost": "£", "Fees": "£m"}


def test_a_second_currency_far_down_a_long_sheet_is_seen(write):
    def formats(sheet):
        for row in range(2, 2502):
            sheet.cell(row, 2).number_format = '"$"0' if row < 2400 else '"€"0'

    rows = "".join(f"p{n},{n % 97}\n" for n in range(2500))
    (recipe,) = tables_of(write(workbook(formats, S=f"Item,Price\n{rows}"), "long.xlsx"))
    assert recipe.units == {"Price": "mixed: $, €"}


def test_tables_side_by_side_are_split_but_a_spacer_column_splits_nothing(tables):
    left, right = tables("Region,Sales,,Team,FTE\nN,70,,Ops,12\nS,95,,IT,8\n,,,HR,3\n")
    assert (column(left, 1), column(right, 1)) == ([70, 95], [12, 8, 3])
    assert (left.layout.range, right.layout.range) == ("A1:B3", "D1:E4")
    (whole,) = tables("Region,Sales,,Men,Women\nN,70,,5,12\nS,95,,6,8\nW,13,,7,9\n")
    assert column(whole, -1) == [12, 8, 9]


def test_each_page_of_a_report_joins_one_table(tables):
    (table,) = tables(f"Sales list page 1\n{SALES}\nSales list page 2\n{SALES}")
    assert column(table, 2) == [41, 57, 38, 12] * 2
    assert table.layout.row_runs == ((3, 4), (10, 4))
    assert [table.layout.sheet_row(row) for row in (3, 4, 8)] == [6, 10, None]


def test_a_contents_page_is_not_first(write):
    book = workbook(Front="Housing\n\nContents\nSales,By region\nNotes,Methods\n", Sales=SALES)
    assert [recipe.part for recipe in tables_of(write(book, "a.xlsx"))] == ["Sales", "Front"]


@pytest.mark.parametrize("end", ["\n", "\r\r\n"])
def test_a_blank_line_under_a_header_leaves_it_the_header(write, end):
    people = [f"Ann {letter},{letter}@example.org" for letter in "ABCDEF"]
    (table,) = tables_of(write(end.join(["name,email", "", *people, ""])))
    assert (list(table.frame), len(table.frame)) == (["name", "email"], 6)


@pytest.mark.parametrize(
    ("top", "names"),
    [
        (",,Women,,Men,\n,,Part,Full,Part,Full", ["Men / Part", "Men / Full"]),
        ("Area,Age,Thefts,,Fires,\n,,,Rate,,Rate", ["Fires", "Fires / Rate"]),
        ("Account,6200004417,Kind,Savings\nArea,Age,a,b,c,d", ["c", "d"]),
        ("Column1,Column2,Column3,Column4,Column5,Column6\nBill\n\nArea,Age,a,b,c,d", ["c", "d"]),
        ("Area,Age,a,b,Q1,Q2\nArea,Age,Start,End,Which site?,How good?", ["Q1", "Q2"]),
    ],
)
def test_header_trees(tables, top, names):
    (table,) = tables(f"{top}\nN,young,5,7,19,23\nS,old,6,3,31,47\nW,any,9,2,17,11\n")
    assert (list(table.frame)[-2:], column(table, -1)) == (names, [23, 47, 11])


@pytest.mark.parametrize(
    "text",
    [
        SALES + "Norland,26892,148\n",
        SALES + "Yekun,26892,\n",
        SALES + "Median,8070,39.5\n",
        SALES + "Mean,6723,37\nMax,9544,57\n",
        SALES.replace("North", "全国,26892,148\nNorth"),
        SALES.replace("West", "Total for A,16140,98\nWest") + "Total for B,10752,50\n",
        SALES + "\nEnquiries,1904512,\nWith a region,26892,19% of all\n",
        SALES + "Legend:\n*:,Use with caution\ns:,Suppressed\n",
    ],
)
def test_totals_and_notes_are_left_out_wherever_they_stand(tables, text):
    (table,) = tables(text)
    assert column(table, -2) == [7013, 9127, 9544, 1208]
    assert table.layout.left_out
    assert not table.layout.total_rows


def test_small_subtotals_are_known_by_their_repeated_wording(tables):
    (table,) = tables("name,n\nAsh,3\nElm,4\nA Total,7\nOak,5\nYew,7\nB Total,12\n")
    assert column(table, 1) == [3, 4, 5, 7]


def test_a_group_above_its_parts_becomes_their_label(tables):
    text = SALES.replace("North", "Upland,16140,98\nNorth").replace("West", "Coast,10752,50\nWest")
    (table,) = tables(text)
    assert column(table, 1) == ["Upland", "Upland", "Coast", "Coast"]
    assert ("Sales", 10752, "B5", 2, 3) in table.layout.stated_totals


def test_a_statement_keeps_and_marks_its_totals(tables):
    (table,) = tables(STATEMENT)
    marked = [column(table, 0)[row] for row in table.layout.total_rows]
    assert marked == ["Total revenue", "Total costs", "Gross profit", "EBITDA"]
    assert column(table, 1) == ["Revenue"] * 3 + ["Costs"] * 3 + [None] * 3
    assert table.layout.units == {"2023": "£000", "2024": "£000"}
    assert table.layout.irregular
    assert ("C14", "766") in table.layout.grid


def test_revenue_is_not_taken_for_the_total_of_costs_and_profit(tables):
    (table,) = tables("Line,a,b\nRevenue,30990,35119\nCosts,11088,12693\nProfit,19902,22426\n")
    assert (len(table.frame), table.layout.total_rows) == (3, (2,))


def test_a_total_that_is_split_in_two_ways_stays_and_is_marked(tables):
    (table,) = tables("Group,n\nTotal,9137\nMen,4412\nWomen,4725\nYoung,3001\nOld,6136\n")
    assert (len(table.frame), table.layout.total_rows) == (5, (0,))


def test_a_total_column_is_marked(tables):
    (table,) = tables("Shop,Q1,Q2,Year\nA,113,207,320\nB,59,38,97\nC,71,402,473\n")
    assert table.layout.total_columns == {"Year": ("Q1", "Q2")}


def test_labels_that_are_given_once_are_repeated(tables):
    (pivot,) = tables("Use,Tree,n\nFruit,Fig,3\n,Plum,8\nWood,Oak,5\n,Elm,9\n")
    assert column(pivot, 0) == ["Fruit", "Fruit", "Wood", "Wood"]
    (orders,) = tables("No,State,n\nA,paid,3\nA,,8\nB,open,5\nB,,9\nB,,2\nC,paid,6\n")
    assert column(orders, 1) == ["paid"] * 2 + ["open"] * 3 + ["paid"]


def test_text_that_runs_on_joins_its_record(tables):
    (table,) = tables("Day,What,Out\n2025-04-14,CARD,7.5\n,CAFE\n2025-04-15,CASH,4.25\n,BANK\n")
    assert column(table, 1) == ["CARD CAFE", "CASH BANK"]


def test_padded_columns_and_page_tops_of_a_printed_list(write):
    page = "List      {}\n{rule}\n|Item    |Kind    |    Amount|\n|{rule}|\n{}{rule}\n\n"
    rows = "|Fig     |fruit   |    12.50 |\n|Oak     |wood    |     7.25 |\n"
    (table,) = tables_of(write("".join(page.format(n, rows, rule="-" * 20) for n in (1, 2))))
    assert table.frame.to_dict("list") == {
        "Item": ["Fig", "Oak"] * 2,
        "Kind": ["fruit", "wood"] * 2,
        "Amount": [12.5, 7.25] * 2,
    }


def test_indents_formulas_and_formats_are_evidence(write):
    def style(sheet):
        for row in (3, 4, 6, 7):
            sheet.cell(row, 1).alignment = Alignment(indent=1)
            sheet.cell(row, 2).number_format = '0 "CHF"' if row == 7 else "[$EUR] 0"

    book = workbook(style, S="Item,Cost\nOffice\nInk,4\nPens,7\nYard\nSand,2\nLime,6\n")
    (table,) = tables_of(write(book, "a.xlsx"))
    assert column(table, 1) == ["Office", "Office", "Yard", "Yard"]
    assert [note.column for note in table.notes if note.kind == "ambiguous"] == ["Cost"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("SUM(B2:B4)", ("sum", (-3, -2, -1))),
        ("$B$2+B4", ("sum", (-3, -1))),
        ("B2-B4", ("derived", (-3, -1))),
        ("AVERAGE(B3:B4)", ("statistic", (-2, -1))),
        ("B4+C5", None),
        ("Other!B2+Other!B3", None),
    ],
)
def test_formulas_over_a_column(text, found):
    formula = column_formula(text, 4, 1)
    assert (formula and (formula.kind, formula.offsets)) == found


@pytest.mark.parametrize("seed", range(8))
def test_seeded_reports_lose_their_totals_and_plain_lists_lose_nothing(write, seed):
    chance = random.Random(seed)
    lines, items = [], []
    for group in "ABCD":
        rows = [[chance.randint(100, 99_999) for _ in "xy"] for _ in range(chance.randint(2, 9))]
        total = [f"{group},{sum(r[0] for r in rows)},{sum(r[1] for r in rows)}"]
        parts = [f"{group}{i},{x},{y}" for i, (x, y) in enumerate(rows)]
        lines += total + parts if seed % 2 else parts + total
        items += parts
    for content in (lines, items):
        (table,) = tables_of(write("\n".join(["name,x,y", *content, ""])))
        assert column(table, 0) == [item.split(",")[0] for item in items]
        assert not table.layout.total_rows


def test_a_payment_that_settles_two_purchases_is_a_record(tables):
    days = [f"2025-01-0{day}" for day in range(1, 5)]
    rows = zip(days, ["Shop", "Cafe", "Payment", "Shop"], [812.37, 45.19, 857.56, 9.5], strict=True)
    (table,) = tables("Day,What,Sum paid\n" + "".join(f"{d},{w},{n}\n" for d, w, n in rows))
    assert (len(table.frame), table.layout.total_rows) == (4, ())


@pytest.mark.parametrize("given", ["B3:D6", "B3:D"])
@pytest.mark.parametrize("count", [2, 5])
def test_a_settled_range_holds_for_a_longer_file(tables, given, count):
    rows = "".join(f"x,Shop {n},{n + 10},{n * 7 + 1}\n" for n in range(count))
    text = f"a,1,2,3\n\nx,Shop,Sold,\nx,,2024,2025\n{rows}\n,Team,Hours,Cost\n,A,1,5\n,B,3,4\n"
    (table,) = tables(text, f'range = "{given}"\nheader_rows = 2')
    assert list(table.frame) == ["Shop", "Sold / 2024", "Sold / 2025"]
    assert column(table, 1) == list(range(10, 10 + count))


def test_a_range_under_parts_adds_a_table(write):
    write('[files."a.xlsx".parts."S/Top"]\nrange = "A1:B3"', "tabwright-dictionary.toml")
    first, second = tables_of(write(workbook(S=SALES), "a.xlsx"))
    assert (first.frame.shape, second.part, list(second.frame)) == (
        (4, 3),
        "S/Top",
        ["Region", "Sales"],
    )


@pytest.mark.parametrize("given", ["A0:B2", "C1:A4", "top", "H40:K50"])
def test_a_wrong_range_is_an_error(tables, given):
    with pytest.raises(DataError, match="range"):
        tables(SALES, f'range = "{given}"')


def test_addresses_come_back():
    chance = random.Random(1)
    for row, place in ((chance.randrange(10**6), chance.randrange(16_384)) for _ in range(200)):
        region = parse_range(f"{address(row, place)}:{address(row, place)}")
        assert (region.top, region.left) == (row, place)


def test_rows_keep_their_places_when_duplicates_go(tables):
    (table,) = tables(SALES.replace("West", "North,7013,41\nWest"), "drop_duplicates = true")
    assert table.layout.row_runs == ((2, 2), (5, 2))


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("Sales (in thousands of dollars)", "thousands of dollars"),
        ("Revenue, $m", "$m"),
        ("单位：万元", "万元"),
        ("编制单位：某某公司", None),
        ("Mass (kg)", "kg"),
        ("Rate per 1,000", None),
        ("Orders over $1,000", None),
        ("A million reasons", None),
    ],
)
def test_stated_units(text, unit):
    assert stated_unit(text) == unit


def test_a_format_that_only_scales_what_is_shown_gives_no_unit():
    formats = ['#,##0,"K"', '0.0" kg"', "[$€-407]0.00", "yyyy\\-mm", "0_);(0)"]
    assert list(map(format_unit, formats)) == [None, "kg", "€", None, None]


@pytest.mark.parametrize(
    "rename", [lambda n: n.replace("/", "\\"), lambda n: n.removeprefix("xl/")]
)
def test_a_workbook_with_misplaced_parts_is_read(write, rename):
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook(S=SALES))) as old, zipfile.ZipFile(packed, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if rename("xl/a") == "a":
                content = content.replace(b'"xl/', b'"').replace(b'"/xl/', b'"/')
            new.writestr(rename(name), content)
    (table,) = tables_of(write(packed.getvalue(), "a.xlsx"))
    assert column(table, 2) == [41, 57, 38, 12]


def test_a_stray_cell_is_left_out_but_within_reach(write):
    path = write(workbook(lambda sheet: sheet.cell(900_000, 20, "x"), S=SALES), "a.xlsx")
    (table,) = tables_of(path)
    assert table.frame.shape == (4, 3)
    assert any("T900000" in note.message for note in table.notes)
    assert cells_recipe(path, "S", ReadOptions()).frame["address"].iloc[-1] == "T900000"


def test_the_cells_of_a_sheet_have_their_details(write):
    def style(sheet):
        sheet["B6"], sheet["A1"].font = "=SUM(B2:B5)", Font(bold=True)
        sheet["B2"].comment = Comment("checked", "Ann")
        sheet.row_dimensions[3].hidden = True

    path = write(workbook(style, S=SALES), "a.xlsx")
    frame = rerun(cells_recipe(path, "S/Other", ReadOptions())).frame
    cells = pa.Table.from_pandas(frame).to_pandas().set_index("address")
    assert cells["formula"].dropna().to_dict() == {"B6": "=SUM(B2:B5)"}
    assert cells.loc["B2", ["value", "number", "comment"]].tolist() == ["7013", 7013, "checked"]
    assert list(cells.index[cells["bold"]]) == ["A1"]
    assert list(cells.index[cells["hidden"]]) == ["A3", "B3", "C3"]


def test_the_cells_of_text_are_all_there_even_in_an_archive(write):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.csv", "Title\n\nname;n\nNA;1\nb;2;extra\nc;3\n")
    path = write(packed.getvalue(), "a.zip")
    frame = rerun(cells_recipe(path, "a.csv", ReadOptions())).frame
    cells = dict(zip(frame["address"], frame["value"], strict=True))
    assert (len(cells), cells["A1"], cells["A4"], cells["C5"]) == (10, "Title", "NA", "extra")
    with pytest.raises(DataError, match="no cells"):
        cells_recipe(write('[{"a": 1}]', "a.json"), None, ReadOptions())


def test_small_subtotals_with_plain_names_are_known_together(tables):
    rows = "NY,77\nDC,42\nMA,36\nEast,155\nIL,4\nFL,87\nTN,17\nMid,108\nTX,62\nCA,41\nWest,103"
    (recipe,) = tables(f"Area,Calls\n{rows}\nGrand Total,366\n")
    assert sum(column(recipe, 1)) == 366


def test_a_header_over_a_gap_tells_repeated_names_apart(tables):
    (recipe,) = tables("Firms\n\n,North,,South,\n\nA,2005,2009,2005,2009\nB,1,7,3,9\nC,5,2,8,4\n")
    assert list(recipe.frame)[1:3] == ["North / 2005", "North / 2009"]


def test_a_year_given_once_labels_its_group(tables):
    (recipe,) = tables("Year,Part,Eggs\n2020,Q1,57\n,Q2,66\n,Q3,20\n2021,Q1,16\n,Q2,97\n,Q3,30\n")
    assert column(recipe, 0) == [2020] * 3 + [2021] * 3


def test_total_within_a_name_marks_nothing(tables):
    (recipe,) = tables("Ratios\nName,Rate\nMargin,0.21\nReturn on total assets,0.2\nGearing,2.9\n")
    assert recipe.layout.total_rows == ()
