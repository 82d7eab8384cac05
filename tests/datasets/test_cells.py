"""Cells as exports write them get the right value, and what only looks alike is left alone."""

import datetime
import io
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings, strategies as st

from tabwright_datasets.options import ReadOptions
from tabwright_datasets.reading.columns.convert import convert_columns
from tabwright_datasets.reading.recipe import Recipe
from tabwright_datasets.reading.settings import FileSettings

DICTIONARY = "tabwright-dictionary.toml"


def column(cells, name="v"):
    quoted = (cell.replace('"', '""') for cell in cells)
    return f"k,{name},n\n" + "".join(f'r{i},"{cell}",{i % 2}\n' for i, cell in enumerate(quoted))


@pytest.fixture
def notes(write, open_data):
    def notes(content, kind):
        table = open_data(write(content)).tables[0]
        return [note for note in table.notes if note.kind == kind]

    return notes


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,200.50 CR", "30.00 DR", "0.00"], [1200.5, -30, 0]),
        (["Dr 5.25", "Cr 7.00"], [-5.25, 7]),
        (["£5.25Dr", "£7.00"], [-5.25, 7]),
        (["1.200,50 H", "30,00 S"], [1200.5, -30]),
        (["4.5 p", "3.1", ": c", ":", "7 bu"], [4.5, 3.1, None, None, 7]),
        (["17*", "1,200 [e]", "[x]", "9†", "4 (r)", "8²"], [17, 1200, None, 9, 4, 8]),
        (["12%*", "3%"], [12, 3]),
        (["$1,208M", "$3.5bn", "($40K)", "$12"], [1208e6, 3.5e9, -40e3, 12]),
        (["1,2 Mio. €", "300 Tsd. €"], [1.2e6, 3e5]),
        (["1.2K", "850", "3M"], [1200, 850, 3e6]),
        (["12 kg", "1,200.5kg", "-"], [12, 1200.5, None]),
        (["5 m", "7.5 m"], [5, 7.5]),
        (["55 m2", "120 m2"], [55, 120]),
        (["1 day", "14 days"], [1, 14]),
        (["-3.5 °C", "4 °C"], [-3.5, 4]),
        (["ZAR 1,200.00", "ZAR 15.50"], [1200, 15.5]),
        (["€5", "6 EUR"], [5, 6]),
        (['="19.40"', '="3.5"'], [19.4, 3.5]),
        (['="007"', "12"], ["007", "12"]),
        (['="123"', '="456"'], ["123", "456"]),
        (["in   ", "out  ", "     ", "other"], ["in", "out", None, "other"]),
        (["007\t", "012\t"], ["007", "012"]),
        (
            ["2031-01-15", "45712", "45712.5"],
            ["2031-01-15 00:00:00", "2025-02-24 00:00:00", "2025-02-24 12:00:00"],
        ),
        (["25/02/2025", "45712"], ["2025-02-25", "2025-02-24"]),
        (["25//02/2025", "26/02/2025"], ["2025-02-25", "2025-02-26"]),
        (
            ["Jan 5, 2024 11:30:00 PM EST", "Jul 15, 2024 1:00:00 AM EDT"],
            ["2024-01-05 23:30:00", "2024-07-15 01:00:00"],
        ),
        (
            ["2024-01-05 10:00 CET", "2024-01-05 10:00 PST"],
            ["2024-01-05 09:00:00+00:00", "2024-01-05 18:00:00+00:00"],
        ),
        (["Tue Mar 05 14:30:00 IST 2024"], ["2024-03-05 14:30:00"]),
        (
            ["Tue Mar 05 2024 14:30:00 GMT+0100 (Central European Time)"],
            ["2024-03-05 14:30:00+01:00"],
        ),
        (["March 5, 2024 at 2:30\u202fPM"], ["2024-03-05 14:30:00"]),
        (["1h 30m", "45 min", "2 days 1 hour"], list(pd.to_timedelta([90, 45, 2940], "min"))),
        (["37:30:00", "8:00:00"], list(pd.to_timedelta([37.5, 8], "h"))),
    ],
)
@pytest.mark.parametrize("repeats", [1, 9])
def test_values(read, cells, expected, repeats):
    columns, doubts = read(column(cells * repeats))
    assert (columns["v"], doubts) == (expected * repeats, set())


@pytest.mark.parametrize(
    "cells",
    [
        ["12C", "14D", "3C"],
        ["CR104", "DR221"],
        ["1M", "3M", "6M"],
        ["4K", "8K"],
        ["3*", "4*", "5*"],
        ["1980s", "1990s"],
        ["1st", "2nd", "3rd"],
        ["12 (34%)", "7 (20%)"],
        ["12 High St", "4 Mill Rd"],
        ["09:30:00", "17:00:00"],
        ["1,2,4", "3", "1,3"],
        ["1", "2", "3", "4", "5+"],
        ["0", "<=5", "12", "31", "10-20"],
        ["Leeds ", "York", "Hull", "Bath"],
    ],
)
def test_look_alikes_stay_as_written_with_no_doubt(read, cells):
    columns, doubts = read(column(cells * 3))
    assert (columns["v"], doubts) == (cells * 3, set())


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["Pending"] * 5 + ["28-Nov-2024", "02-Dec-2024"],
            [None] * 5 + ["2024-11-28", "2024-12-02"],
        ),
        (["10.5 (refunded 4)", "3", "8（已退款）"], [10.5, 3, 8]),
        (["20.00", "5.00 CR"], [20, -5]),
        (["5 kg", "6 kg", "7"], [5, 6, 7]),
        (["14/03/62", "22/11/84"], ["1962-03-14", "1984-11-22"]),
        (["14/03/62", "22/11/21"], ["2062-03-14", "2021-11-22"]),
        (["5 kg", "300 g"] * 4, ["5 kg", "300 g"] * 4),
        (["$5M", "€6M"] * 4, ["$5M", "€6M"] * 4),
        (["MXN 5", "$6"] * 4, ["MXN 5", "$6"] * 4),
    ],
)
def test_guesses_are_doubted(read, cells, expected):
    columns, doubts = read(column(cells))
    assert (columns["v"], doubts) == (expected, {"v"})


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("DOB", ["14/03/62", "22/11/05"], ["1962-03-14", "2005-11-22"]),
        ("sort_code", ["10-11-12", "20-03-05"], ["10-11-12", "20-03-05"]),
        ("shipDate", ["45712", ""], ["2025-02-24", None]),
        ("sales_to_date", ["45712", "31000"], [45712, 31000]),
        ("duration", ["0:01:30"], [pd.Timedelta(seconds=90)]),
        ("Invoice Number", [*"123456789", "DD"], [*"123456789", "DD"]),
    ],
)
def test_the_name_settles_what_the_cells_cannot(read, name, cells, expected):
    columns, doubts = read(column(cells, name))
    assert (columns[name], doubts) == (expected, set())


def test_the_rest_of_the_file_tells_options_from_decimals(read):
    ticks = ["1,3", "2", "1,2", "3,4", "2,4"]

    def beside(other):
        columns, doubts = read("v,w\n" + "".join(f'"{cell}","{other}"\n' for cell in ticks))
        return columns["v"], doubts

    assert beside("7.5") == (ticks, set())
    assert beside("7,50") == ([1.3, 2, 1.2, 3.4, 2.4], set())
    assert beside("x") == ([1.3, 2, 1.2, 3.4, 2.4], {"v"})


def test_names_lose_the_wrapping_of_their_cells(read):
    assert read('="Side"\t="Fee"\n="Buy"\t="1.5"\n')[0] == {"Side": ["Buy"], "Fee": [1.5]}
    assert read("side ,fee  \nin   ,1.5  \nout  ,2    \n")[0] == {
        "side": ["in", "out"],
        "fee": [1.5, 2],
    }


def test_a_date_that_lost_its_format_in_a_workbook(read):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["k", "v"], ["a", datetime.date(2025, 2, 1)], ["b", 45712]):
        book.active.append(row)
    book.save(file)
    assert read(file.getvalue(), "a.xlsx") == (
        {"k": ["a", "b"], "v": ["2025-02-01", "2025-02-24"]},
        set(),
    )


def test_long_decimal_ids_stay_exact(read):
    ids = {"a": [Decimal(2**53 + 1), None], "b": [Decimal(10**30 + 1), Decimal(1)]}
    pq.write_table(pa.table(ids), file := io.BytesIO())
    columns, _ = read(file.getvalue(), "a.parquet")
    assert columns == {"a": [2**53 + 1, None], "b": [str(10**30 + 1), "1"]}


@pytest.mark.parametrize(("cell", "unit"), [("£5", "£"), ("5 kg", "kg"), ("5%", "%"), ("$5M", "$")])
def test_the_unit_belongs_to_the_column(notes, cell, unit):
    assert [(n.column, n.message) for n in notes(column([cell] * 2), "unit")] == [("v", unit)]


@pytest.mark.parametrize(
    ("odd", "kind", "advice"),
    [
        ("5+", "mixed", "bands"),
        ("refused", "ambiguous", "as missing"),
        ("1O4", "ambiguous", "correct"),
    ],
)
def test_advice_fits_the_cell_and_the_summary_quotes_none(notes, odd, kind, advice):
    (note,) = notes(column([*"1234", odd]), kind)
    assert advice in note.message
    assert ("missing" in note.message) == (odd == "refused")
    assert odd in note.message
    assert odd not in note.summary


@pytest.mark.parametrize(
    ("rule", "name", "cells", "expected"),
    [
        ('type = "text"', "v", ["5 (x y)", "6"], ["5 (x y)", "6"]),
        ('missing = ["Open"]', "v", ["Open", "2024-01-15"], [None, "2024-01-15"]),
        ('type = "date"', "day", ["45712"], ["2025-02-24"]),
        ('type = "number"', "date", ["45712"], [45712]),
    ],
)
def test_the_dictionary_settles_a_doubt(read, write, rule, name, cells, expected):
    write(f'version = 1\n[files."data.csv".columns.{name}]\n{rule}\n', DICTIONARY)
    columns, doubts = read(column(cells, name))
    assert (columns[name], doubts) == (expected, set())


def converted(cells):
    recipe = Recipe([])
    recipe.assign(f"pd.DataFrame({{'v': {cells!r}}}, dtype='str')")
    convert_columns(recipe, FileSettings(ReadOptions(), {}), ",")
    return recipe.frame["v"]


WRITINGS = (
    lambda n: f"{abs(n):,.2f} {'DR' if n < 0 else 'CR'}",
    lambda n: f"{n:,.2f} kWh",
    lambda n: f"{n:.2f}" + " p" * (n != 1),
    lambda n: f"${n / 1000:.5f}K",
    lambda n: f'="{n:.2f}"',
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(-(10**9), 10**9), max_size=8), st.sampled_from(WRITINGS))
def test_amounts_come_back_however_they_are_written(cents, writing):
    amounts = [1, *(cent / 100 for cent in cents)]
    assert converted(list(map(writing, amounts))).tolist() == pytest.approx(amounts)


PIECES = [
    "1",
    "25",
    "45712",
    ".",
    ",",
    " ",
    "-",
    "(",
    ")",
    "$",
    "M",
    "h",
    "m",
    "CR",
    "p",
    "*",
    ":",
    "kg",
    "2024-01-05",
    " 10:00",
    " PST",
]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(
        st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join),
        min_size=1,
        max_size=3,
    )
)
def test_no_cell_with_a_digit_is_lost(cells):
    kept = converted(cells).notna()
    assert all(kept[i] for i, cell in enumerate(cells) if any(map(str.isdigit, cell)))
