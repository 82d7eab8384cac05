import contextlib
import datetime
import decimal
import gzip
import io
import json
import lzma
import random
import sqlite3
import zipfile

import openpyxl
import pandas as pd
import pytest

from tabwright_datasets import DataError, limits

CSV = b"id,name\n1,Ann\n2,Bob\n"
TABLE = {"id": [1, 2], "name": ["Ann", "Bob"]}
FRAME = pd.DataFrame(TABLE)
LONG_ID = 2**62 + 1


def workbook(merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(file := io.BytesIO())
    return file.getvalue()


def archive(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return file.getvalue()


def ods(rows):
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"'
        for n in ("office", "table", "text")
    )
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(
        f"<table:table-row>{''.join(map(cell.format, r))}</table:table-row>" for r in rows
    )
    return archive(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        }
    )


def database(script):
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        return connection.serialize()


XLSX = workbook(S=[["id", "name"], [1, "Ann"], [2, "Bob"]])
FILES = {
    "a.csv": CSV,
    "a.csv.gz": gzip.compress(CSV, mtime=0),
    "gzip.csv": gzip.compress(CSV, mtime=0),
    "plain.gz": CSV,
    "a.xz": lzma.compress(CSV),
    "a.zip": archive({"in/a.csv": CSV, "__MACOSX/._a.csv": b"\0", "README.txt": b"Hello"}),
    "book.zip": archive({"a.xlsx": XLSX}),
    "text.xls": CSV.replace(b",", b"\t"),
    "a.xlsx": XLSX,
    "book.csv": XLSX,
    "a.parquet": FRAME.to_parquet(),
    "indexed.parquet": FRAME.set_index("id").to_parquet(),
    "a.db": database("CREATE TABLE t(id, name); INSERT INTO t VALUES (1, 'Ann'), (2, 'Bob')"),
    "a.jsonl": FRAME.to_json(orient="records", lines=True).encode(),
    "a.json.gz": gzip.compress(FRAME.to_json(orient="records").encode(), mtime=0),
    "lists.json": json.dumps(TABLE).encode(),
    **{f"{o}.json": FRAME.to_json(orient=o).encode() for o in ("records", "columns", "split")},
    'it\'s "{0}" $(x) 销售\n.csv': CSV,
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_table(read, name):
    assert read(FILES[name], name) == (TABLE, set())


def test_opendocument(read):
    assert read(ods([["n", "name"], [1, "Ann"]]), "a.ods")[0] == {"n": [1], "name": ["Ann"]}


def test_each_sheet_with_data_is_a_table(write, open_data, frame_of):
    rows = [["item", "cost"], ["a", 1], ["b", 2]]
    path = write(workbook(Cover=[["Budget"]], Plan=rows, Blank=[], 实际=rows), "budget.xlsx")
    tables = open_data(path).tables
    assert [table.name for table in tables] == ["budget_Plan", "budget_实际", "budget_Cover"]
    assert [len(frame_of(table)) for table in tables[:2]] == [2, 2]
    assert [table.part for table in open_data(path, sheet="实际").tables] == ["实际"]
    with pytest.raises(DataError, match="'Plan'"):
        open_data(path, sheet="Nope")


def test_a_sheet_laid_out_for_reading(read):
    day = datetime.datetime(2024, 1, 5)
    rows = [
        [],
        [None, "Costs"],
        [],
        [None, "team", "code", "day", "cost", "at"],
        [None, "North", "007", day, 1.5, datetime.time(9)],
        [None, None, "012", day, "n/a", datetime.time(10)],
        [None, "South", "345", "2024-01-06", 2, None],
        [None, "Total", None, None, 3.5],
        [],
        [None, "Prepared in haste"],
    ]
    assert read(workbook(merged=["B5:B6"], S=rows), "a.xlsx")[0] == {
        "team": ["North", "North", "South"],
        "code": ["007", "012", "345"],
        "day": ["2024-01-05", "2024-01-05", "2024-01-06"],
        "cost": [1.5, None, 2],
        "at": ["09:00:00", "10:00:00", None],
    }


def test_formulas_without_values_are_flagged(read):
    assert read(workbook(S=[["a", "b"], [1, "=A2*2"]]), "a.xlsx")[1] == {None}


def test_nested_json(read):
    records = [{"id": LONG_ID, "who": {"zip": "00534"}, "tags": ["a"]}, {"who": None, "tags": []}]
    assert read(json.dumps({"meta": {"n": 2}, "result": {"items": records}}), "a.json")[0] == {
        "id": [LONG_ID, None],
        "who.zip": ["00534", None],
        "tags": ['["a"]', "[]"],
    }


def test_sqlite_tables_keep_long_ids_and_odd_names(write, open_data, frame_of):
    script = f"""CREATE TABLE "a""b"(id); INSERT INTO "a""b" VALUES ({LONG_ID}), (NULL);
        CREATE TABLE c(day); INSERT INTO c VALUES ('2024-01-05')"""
    first, second = map(frame_of, open_data(write(database(script), "shop?.db")).tables)
    assert first["id"][0] == LONG_ID
    assert second["day"][0] == pd.Timestamp("2024-01-05")


def test_parquet_types_are_made_safe_for_sums(write, open_data, frame_of):
    frame = pd.DataFrame({"n": [100, 100], "price": [decimal.Decimal("1.5")] * 2, "l": [[1], [2]]})
    loaded = frame_of(open_data(write(frame.astype({"n": "int8"}).to_parquet(), "a.pq")).tables[0])
    assert ((loaded["n"] * 100).sum(), loaded["price"].dtype) == (20_000, "float64")


def test_stacking(write, open_data, frame_of):
    write("day,zip,n\n03/04/2024,123,1\n", "sales-2.csv")
    folder = write("day,zip,extra\n25/04/2024,007,x\n", "sales-10.csv").parent
    (table,) = open_data(folder, stack=True).tables
    frame = frame_of(table)
    assert table.name == "sales"
    assert frame["source"].tolist() == ["sales-2.csv", "sales-10.csv"]
    assert frame["zip"].tolist() == ["123", "007"]
    assert frame["day"].dt.month.tolist() == [4, 4]
    assert {note.column for note in table.notes if note.kind == "stacked"} == {
        "source",
        "n",
        "extra",
    }


def test_like_files_stack_in_a_loop(write, open_data, frame_of):
    (table,) = open_data([write(CSV, f"{m}.csv") for m in ("jan", "feb")], stack=True).tables
    assert (len(frame_of(table)), table.code.count("read_csv")) == (4, 1)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", b"\xef\xbb\xbf \n,,\n", "empty"),
        ("a.json", b"[]", "empty"),
        ("a.csv", random.Random(1).randbytes(3000), "binary"),
        ("a.csv", b"\0" * 3000, "binary"),
        ("a.csv", b"%PDF-1.7\n", "PDF"),
        ("a.xls", b"<html><table>", "no table"),
        ("a.xlsx", XLSX[:900], "cut off"),
        ("a.gz", gzip.compress(CSV)[:-6], "cut off"),
        ("a.json", b'[{"a": 1}, {"a"', "cut off"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("a.json", b"[" * 100 + b"]" * 100, "nested"),
        ("a.json", b"[" * 100_000, "nested"),
        ("a.csv", b"a," * 20_001, "columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_get_one_clear_line(read, name, content, cause):
    with pytest.raises(DataError, match=cause):
        read(content, name)


def test_size_limits(read, read_here, monkeypatch):
    monkeypatch.setattr(limits, "RATIO_APPLIES_FROM", 1 << 20)
    monkeypatch.setattr(limits, "MAX_SHEET_CELLS", 1000)
    zeros = b"0\n" * (1 << 20)
    for packed in (gzip.compress(zeros), archive({"a.csv": zeros})):
        with pytest.raises(DataError, match="unpacks to more"):
            read(packed)
    with pytest.raises(DataError, match="spans more"):
        read(workbook(S=[["a"], *[[]] * 40, [None] * 40 + [1]]), "a.xlsx")


@pytest.mark.parametrize("name", ["a.csv", "a.zip", "a.xlsx", "records.json", "a.db"])
def test_damage_gives_a_table_or_a_data_error(write, open_data, name):
    chance = random.Random(name)
    for _ in range(12):
        content = bytearray(FILES[name])
        start = chance.randrange(len(content))
        content[start : start + chance.randrange(4)] = chance.choice([b'"', b"\0", b"\xff", b",\n"])
        try:
            assert open_data(write(bytes(content), name)).tables[0].columns
        except DataError as error:
            assert name in str(error)
