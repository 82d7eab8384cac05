import json

import pytest

from tabwright_datasets.reading.columns import dates
from tabwright_datasets.reading.formats import csv_call


def column(cells, sep=","):
    return f"k{sep}v\n" + "".join(f'r{i}{sep}"{cell}"\n' for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "7"], [1234.5, 7]),
        (["1.234,5", "7"], [1234.5, 7]),
        (["1\u202f234,5", "1 000"], [1234.5, 1000]),
        (["1'234.50", "7"], [1234.5, 7]),
        (["12,34,567", "7"], [1234567, 7]),
        (["1,200", "850"], [1200, 850]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["($1,200.50)", "-$3", "$ 4"], [-1200.5, -3, 4]),
        (["12,50 €", "-3,00 €"], [12.5, -3]),
        (["5.5-", "−2", "3"], [-5.5, -2, 3]),
        (["１２３", "４"], [123, 4]),
        (["12%", "0.5%"], [12, 0.5]),
        (["1", "-", "n.a.", " ", "#DIV/0!", "2"], [1, None, None, None, None, 2]),
        (["$ -", " $  (5.00)", "$1,200.00"], [0, -5, 1200]),
        (['=""007""', '=""012""'], ["007", "012"]),
        (["5 Sept 2024", "6 JAN 2024"], ["2024-09-05", "2024-01-06"]),
        (["007", "12"], ["007", "12"]),
        (["+4915112345678", "+4915112345679"], ["+4915112345678", "+4915112345679"]),
        (["9007199254740993", ""], ["9007199254740993", None]),
        (["9223372036854775809", "1"], ["9223372036854775809", "1"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["25/12/2024", "01/02/2024"], ["2024-12-25", "2024-02-01"]),
        (["12/25/24 1:05 PM", "1/2/24"], ["2024-12-25 13:05:00", "2024-01-02 00:00:00"]),
        (["2024年3月5日", "2024年11月15日"], ["2024-03-05", "2024-11-15"]),
        (["2024年3月5日 14:30", ""], ["2024-03-05 14:30:00", None]),
        (["Mon, 1 Jan 2024", "Tue, 14 May 2024"], ["2024-01-01", "2024-05-14"]),
        (["2024-01-01T10:00:00+08:00"], ["2024-01-01 10:00:00+08:00"]),
        (
            ["2024-01-01T10:00:00+01:00", "2024-07-01T10:00:00Z"],
            ["2024-01-01 09:00:00+00:00", "2024-07-01 10:00:00+00:00"],
        ),
        (["9999-12-31", "2024-01-01"], ["9999-12-31", "2024-01-01"]),
        (["2024-01", "2024-02"], ["2024-01", "2024-02"]),
        (["1.2万", "3500", "2亿", "1,200万元"], [12_000, 3500, 200_000_000, 12_000_000]),
        (["12,-", "3,50"], [12, 3.5]),
        (["\u202a120\u202c", "7"], [120, 7]),
        (["10.100.200.100", "192.168.100.200"], ["10.100.200.100", "192.168.100.200"]),
        (["5. März 2024", "17. Okt. 2024"], ["2024-03-05", "2024-10-17"]),
        (["5 de enero de 2024", "17 de agosto de 2024"], ["2024-01-05", "2024-08-17"]),
        (["5 марта 2024 г.", "17 мая 2024 г."], ["2024-03-05", "2024-05-17"]),
        (["2024年3月5日 星期二", "2024年3月6日（周三）"], ["2024-03-05", "2024-03-06"]),
        (["2024/3/5 下午2:30:00"], ["2024-03-05 14:30:00"]),
        (["2024. 3. 5.", "2024. 11. 15."], ["2024-03-05", "2024-11-15"]),
        (["Tue Mar  5 14:30:00 2024"], ["2024-03-05 14:30:00"]),
        (["Room 12 mars 10", "3 Main St 2024"], ["Room 12 mars 10", "3 Main St 2024"]),
    ],
)
def test_values(read, cells, expected):
    columns, doubts = read(column(cells))
    assert (columns["v"], doubts) == (expected, set())


@pytest.mark.parametrize(
    "cells",
    [
        ["03/04/2024", "05/06/2024"],
        ["1.200", "850"],
        ["$5", "€6"],
        ["1", "2", "3", "about 4"],
        ["13/01/2024", "01/13/2024"],
        ["1,5", "2.5"],
        ["24-01-15", "24-02-28"],
    ],
)
def test_what_cannot_be_decided_is_flagged(read, cells):
    assert read(column(cells))[1] == {"v"}


def test_codes_that_look_like_numbers_stay_codes(read):
    columns, doubts = read("sku,version,size\n12E3,1.10,12E3\n455,1.1,1.10\n")
    assert columns == {"sku": ["12E3", "455"], "version": ["1.10", "1.1"], "size": [12_000, 1.1]}
    assert not doubts
    assert read("k,身份证\na,1.10101E+17\nb,1.10101E+17\n")[1] == {"身份证"}


def test_a_stored_fraction_beside_typed_numbers_keeps_its_value(read):
    rows = [{"v": 1.234}, {"v": "2,5"}, {"v": "1.000,5"}]
    assert read(json.dumps(rows), "data.json") == ({"v": [1.234, 2.5, 1000.5]}, set())


def test_options_settle_doubts(read):
    days, weights = column(["03/04/2024"]), column(["1.200"], ";")
    assert read(days, dayfirst=True) == ({"k": ["r0"], "v": ["2024-04-03"]}, set())
    assert read(days, dayfirst=False) == ({"k": ["r0"], "v": ["2024-03-04"]}, set())
    assert read(weights, decimal=",") == ({"k": ["r0"], "v": [1200]}, set())
    assert read(weights, decimal=".") == ({"k": ["r0"], "v": [1.2]}, set())


def test_one_column_settles_another(read):
    columns, doubts = read("a;b;c;d\n1.200;2,5;03/04/2024;25/04/2024\n")
    assert (columns["a"], columns["c"], doubts) == ([1200], ["2024-04-03"], set())


def test_namibia_is_not_missing_but_other_na_is(read):
    columns, _ = read("country,n,who\nNA,NA,Ann\nKE,2,NA\n,3,Bob\n")
    assert columns == {
        "country": ["NA", "KE", None],
        "n": [None, 2, 3],
        "who": ["Ann", None, "Bob"],
    }


def test_the_last_row_of_a_large_file_counts(read, read_here, monkeypatch):
    monkeypatch.setattr(csv_call, "SMALL_BYTES", 1000)
    monkeypatch.setattr(csv_call, "SAMPLE_CELLS", 1000)
    monkeypatch.setattr(dates, "LARGE", 100)
    rows = "12,KE,5,1,2024-01-02,01/02/2024\n" * 999 + "012,NA,,x,2024-01-03,13/02/2024\n"
    columns, _ = read("zip,country,n,mixed,iso,day\n" + rows.replace(",5,", ",9007199254740993,"))
    assert [cells[-1] for cells in columns.values()][:4] == ["012", "NA", None, "x"]
    assert [cells[0] for cells in columns.values()] == [
        *("12", "KE", "9007199254740993", "1", "2024-01-02", "2024-02-01")
    ]


def test_the_profile_names_what_decides_correctness(write, open_data):
    rows = [
        f"{i},{-999 if i % 7 == 0 else i % 5},{'leeds' if i == 3 else 'Leeds'}" for i in range(40)
    ]
    table = open_data(write("id,score,city\n" + "\n".join(rows))).tables[0]
    key, score, city = table.columns
    assert (key.unique, key.minimum, key.maximum, key.histogram) == (True, 0, 39, (4,) * 10)
    assert score.sentinels == ((-999, 6),)
    assert city.frequent == (("Leeds", 39), ("leeds", 1))
    assert {(n.column, n.kind) for n in table.notes} == {
        ("score", "sentinel"),
        ("city", "spelling"),
    }
    assert json.loads(json.dumps(table.to_json(), allow_nan=False))["rows"] == 40
    assert open_data(write("a,b,c\n1,x,\n1,y,\n1,x,\n")).tables[0].duplicate_rows == 1
