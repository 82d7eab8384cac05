import csv
import datetime as dt
import os
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from tabwright.errors import InputError
from tabwright.export import sheets
from tabwright.export.answers import check_out
from tabwright.export.files import check_target, writing
from tabwright.export.tables import save_table, write_sheet
from tabwright_sandbox.values.value import Value

ZONED = pd.Timestamp("2024-03-01 09:30", tz="Asia/Shanghai")
AWKWARD = pd.DataFrame(
    {
        "=城市": ["=1+1", "华东"],
        "change": [-2.5, None],
        "id": pd.array([2**62 + 1, None], "Int64"),
        "at": [ZONED, pd.NaT],
        "day": pd.to_datetime(["2024-03-01", "1850-01-01"]),
        "mixed": [[1, "二"], "@x"],
    }
)


def saved(tmp_path, obj, suffix):
    path = tmp_path / f"answer{suffix}"
    save_table(Value.of(obj), path, force=False)
    assert list(tmp_path.iterdir()) == [path]
    return path


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def cells(path):
    book = openpyxl.load_workbook(path)
    assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)
    return {sheet.title: [list(row) for row in sheet.values] for sheet in book}


def test_csv_opens_in_a_spreadsheet_as_it_is(tmp_path):
    path = saved(tmp_path, AWKWARD, ".CSV")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert csv_rows(path) == [
        ["'=城市", "change", "id", "at", "day", "mixed"],
        ["'=1+1", "-2.5", str(2**62 + 1), ZONED.isoformat(), "2024-03-01", '[1, "二"]'],
        ["华东", "", "", "", "1850-01-01", "'@x"],
    ]


def test_a_workbook_loses_nothing(tmp_path):
    assert cells(saved(tmp_path, AWKWARD, ".xlsx"))["Answer"] == [
        list(AWKWARD.columns),
        ["=1+1", -2.5, str(2**62 + 1), ZONED.isoformat(), dt.datetime(2024, 3, 1), '[1, "二"]'],
        ["华东", None, None, None, "1850-01-01T00:00:00", "@x"],
    ]


def test_workbook_text_is_never_markup_or_a_link(tmp_path):
    texts = ["<r><t>a & b</t></r>", "{=1}", "https://example.invalid", "007"]
    assert cells(saved(tmp_path, texts, ".xlsx"))["Answer"][1:] == [[text] for text in texts]


def test_parquet_keeps_types(tmp_path):
    frame = AWKWARD.assign(money=[Decimal("1.10"), None], huge=[10**30, 1])
    back = pd.read_parquet(saved(tmp_path, frame, ".parquet"))
    typed = ["=城市", "change", "id", "at", "day", "money"]
    pd.testing.assert_frame_equal(back[typed], frame[typed])
    assert list(back.mixed) == ['[1, "二"]', "@x"]
    assert list(back.huge) == [str(10**30), "1"]


@pytest.mark.parametrize(
    ("obj", "rows"),
    [
        (-3, [["value"], ["-3"]]),
        ([], [["value"]]),
        ({}, [["name", "value"]]),
        ([2**62 + 1, None], [["value"], [str(2**62 + 1)], [""]]),
        ({"a": 1, "b": 2.5}, [["name", "value"], ["a", "1"], ["b", "2.5"]]),
        ({"a": {"x": 1}}, [["name", "x"], ["a", "1"]]),
        ([{"x": 1}, {"y": 2}], [["x", "y"], ["1", ""], ["", "2"]]),
        ([("a", 1)], [["value_1", "value_2"], ["a", "1"]]),
        (pd.Series([1], ["a"], name="n"), [["index", "n"], ["a", "1"]]),
        ([pd.Series([1])], [["value"], ['{"columns": ["value"], "rows": [[1]]}']]),
    ],
)
def test_any_value_becomes_a_table(tmp_path, obj, rows):
    assert csv_rows(saved(tmp_path, obj, ".csv")) == rows
    save_table(Value.of(obj), tmp_path / "a.parquet", force=False)
    assert pd.read_parquet(tmp_path / "a.parquet").shape == (len(rows) - 1, len(rows[0]))


def test_tables_in_a_record_get_their_own_sheets(tmp_path):
    answer = {"total": 3, "by a/b": pd.Series([1, 2], name="n")}
    assert cells(saved(tmp_path, answer, ".xlsx")) == {
        "Answer": [["name", "value"], ["total", 3]],
        "by a b": [["n"], [1], [2]],
    }


def test_rows_past_the_limit_continue_on_another_sheet(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 3)
    assert cells(saved(tmp_path, [1, 2, 3], ".xlsx")) == {
        "Answer": [["value"], [1], [2]],
        "Answer (2)": [["value"], [3]],
    }


def test_a_cell_past_the_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="row 2, column 1"):
        saved(tmp_path, "x" * 32_768, ".xlsx")
    assert not list(tmp_path.iterdir())


def test_a_sheet_takes_a_title_and_any_name(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        for _ in range(2):
            write_sheet(
                workbook, "'" + "长" * 40, pd.DataFrame({"a": [1]}), title="=T", notes=["n"]
            )
    assert list(cells(tmp_path / "a.xlsx").values()) == [[["=T"], ["n"], [None], ["a"], [1]]] * 2


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.csv, \.xlsx, \.parquet"):
        check_out(tmp_path / "a.xls", force=False)


@pytest.mark.parametrize(
    ("name", "problem"), [(".", "folder"), ("no/a.csv", "does not exist"), ("x" * 300, "too long")]
)
def test_a_bad_target_is_refused_before_any_work(tmp_path, name, problem):
    with pytest.raises(InputError, match=problem), writing(tmp_path / name, force=True):
        pass


def test_a_file_is_replaced_only_by_force_and_only_whole(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("old")
    path.chmod(0o640)
    with pytest.raises(InputError, match="`force=True`"):
        check_target(path, force=False)
    with pytest.raises(KeyboardInterrupt), writing(path, force=True) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    with writing(path, force=True) as temporary:
        temporary.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o640)
    assert os.listdir(tmp_path) == ["a.csv"]


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    path = tmp_path / "a.csv"
    with pytest.raises(InputError, match="exists"), writing(path, force=False):
        path.write_text("theirs")
    assert path.read_text() == "theirs"
