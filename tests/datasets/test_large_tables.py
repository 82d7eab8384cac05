"""A table on disk must be the table that the same file gives in memory."""

import bz2
import gzip
import json
import sqlite3
import zipfile

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tabwright_common.parquet import parquet_files, parquet_scan
from tabwright_datasets import DataError, ReadOptions, Room, load, profiles, propose_fixes
from tabwright_datasets.streaming import profiling, sizes, text_sample

ROWS = 1_500
LATE = 1_100


@pytest.fixture(autouse=True)
def small_samples(read_here, monkeypatch):
    """With these, 1,500 rows are a large file, and row 1,100 is in no sample."""
    for name, value in {"HEAD_ROWS": 320, "PIECE_BYTES": 1 << 30, "TAIL_ROWS": 50}.items():
        monkeypatch.setattr(text_sample, name, value)


@pytest.fixture
def on_disk(tmp_path):
    def on_disk(sources, room=0, **options):
        cache, options = tmp_path / "cache", ReadOptions(**options)
        return load(sources, cache_dir=cache, options=options, room=Room(room))

    return on_disk


def plain(frame):
    cells = frame.astype(object).where(frame.notna(), None)
    return {name: list(column) for name, column in cells.items()}


def rows_of(table):
    """The rows that a kernel gets, after checking that the table's code alone gives the same."""
    assert table.on_disk
    stored = duckdb.sql(f"FROM {parquet_scan(table.arrow_path, parquet_files(table.arrow_path))}")
    exec(table.code, scope := {})
    own = scope[table.name]
    assert "tabwright" not in table.template
    assert own.types == stored.types == [duckdb.sqltype(column.dtype) for column in table.columns]
    assert plain(own.df()) == plain(stored.df()) and len(stored) == table.rows
    return plain(stored.df())


@pytest.fixture
def same(on_disk, open_data, frame_of):
    def same(path, **options):
        small, large = (read(path, **options).tables[-1] for read in (open_data, on_disk))
        assert rows_of(large) == plain(frame_of(small))
        doubts = [{n.column for n in t.notes if n.kind == "ambiguous"} for t in (small, large)]
        assert doubts[0] <= doubts[1] <= doubts[0] | {None}, (small.notes, large.notes)
        return large

    return same


def lines(row, header="id,kind,value", late=None):
    rows = [row(n) for n in range(ROWS)]
    if late is not None:
        rows[LATE] = late
    return "\n".join([header, *rows, ""])


def usual(n):
    return f"{n},kind {n % 3},{n * 7 % 100}"


def said(table):
    return " ".join(note.message for note in table.notes)


def test_cells_are_typed_by_the_same_rules(write, same):
    columns = {
        "Betrag": lambda n: f"{n % 9 + 1}.{n % 1000:03},50 €",
        "Datum": lambda n: f"{n % 28 + 1:02}.{n % 12 + 1:02}.2024",
        "PLZ": lambda n: f"{n:05}",
        "Menge": lambda n: "k.A." if n % 50 == 0 else str(n),
        "Saldo": lambda n: f"({n},25)" if n % 2 else f"{n},75",
        "aktiv": lambda n: "TRUE" if n % 2 else "false",
        "Zeit": lambda n: f"2024-03-01T{n % 24:02}:30:00Z",
        "Geburt": lambda n: f"{n % 28 + 1}/02/{n % 40 + 50}",
        "Tag": lambda n: f"{n % 28 + 1}. {('März', 'Oktober')[n % 2]} 2024",
        "date": lambda n: str(45_000 + n),
        "Dauer": lambda n: f"{n % 90}:05:00",
        'it\'s "so"': lambda n: f"Müller\\{n % 7}",
    }
    header = ";".join(columns).replace('it\'s "so"', '"it\'s ""so"""')
    text = lines(lambda n: ";".join(cell(n) for cell in columns.values()), f"Umsatz\n\n{header}")
    table = same(write(text, "umsatz [1].csv", "cp1252"))
    assert table.layout.title == "Umsatz" and table.layout.units["Betrag"] == "€"


@pytest.mark.parametrize(
    ("late", "dtype", "words"),
    [
        ("1100,kind 1,oops", "VARCHAR", "except in 1 of its rows ('oops')"),
        ("1100,kind 1,1.5", "DOUBLE", ""),
        ("1100,kind 1,007", "VARCHAR", "keep every digit"),
        ("1100,kind 1,n.a.", "BIGINT", "Read as missing: 'n.a.'"),
        ("1100,kind 1,0x1F", "VARCHAR", "'0x1F'"),
        ('1100,"two\nlines",4', "BIGINT", ""),
        ('1100,"a" b,4', "BIGINT", ""),
        ("1100,kind 1,4\r", "BIGINT", ""),
        ("1100,kind 1", "BIGINT", "fewer cells than the header"),
        ("1100,kind,1,4,,,,,9", "BIGINT", "more cells than the header: 1"),
        ("id,kind,value", "BIGINT", "Repeats of the header were left out"),
        (",,", "BIGINT", "no values were left out"),
    ],
)
def test_a_late_row_that_breaks_a_type_or_the_shape_is_said(write, same, late, dtype, words):
    table = same(write(lines(usual, late=late)))
    assert table.columns[2].dtype == dtype and words in said(table)


@pytest.mark.parametrize(
    ("cell", "late"),
    [
        (lambda n: f"0{n % 9 + 1}/0{n % 7 + 1}/2024", "25/03/2024"),
        (lambda n: f"{n % 9 + 13}/01/2024", "13/01/24"),
        (lambda n: f"2024-01-0{n % 9 + 1} 10:00:00", "2024-01-01 10:00+02"),
        (lambda n: f'"{n + 1},{n % 1000:03}.5"'.replace(str(n + 1), "1", 1), '"1,5"'),
        (lambda n: f"${n}", "€5"),
        (lambda n: f"{n}.5", "00123"),
        (lambda n: f"{n}.5", "1_000"),
        (lambda n: f"2024-01-0{n % 9 + 1}", "24-1-2 1:0"),
        (lambda n: ("DE", "FR")[n % 2], "NA"),
        (lambda n: "", "a remark"),
        (lambda n: ("None", "Mild", "Severe")[n % 3], "Mild"),
        (lambda n: ("None", "Mild", "Severe")[n % 3], ""),
    ],
)
def test_a_late_cell_is_not_bent_to_fit(write, same, cell, late):
    same(write(lines(lambda n: f"{n},{cell(n)}", "id,country", f"{LATE},{late}")))


def test_the_cell_that_broke_a_type_is_named(write, same):
    text = lines(lambda n: f"{n},2024-01-0{n % 9 + 1}", "id,day", f"{LATE},2024-13-45")
    assert "'2024-13-45'" in said(same(write(text)))


def test_surprises_in_most_rows_stop_the_pass_early(write, same):
    table = same(write(lines(lambda n: f"{n},a,{'-' if 330 < n < 1440 else n}")))
    assert table.columns[2].missing == 1109


@pytest.mark.parametrize(
    ("foot", "words"),
    [
        ("Total,,{}\n", "row of totals was left out"),
        ("Total,,{}1\n", "is not the sum"),
        ("Total,,{}\n\nSource: our shop\n", "Source: our shop"),
    ],
)
def test_a_total_at_the_end_is_left_out_and_checked(write, same, foot, words):
    table = same(write(lines(usual) + foot.format(sum(n * 7 % 100 for n in range(ROWS)))))
    assert table.rows == ROWS and words in said(table)
    assert ("is not the sum" in said(table)) == (words == "is not the sum")


def test_a_total_that_only_its_sum_betrays(write, same):
    text = lines(lambda n: f"shop {n},{n * 7 % 100}", "shop,sales")
    table = same(write(f"{text}Total,{sum(n * 7 % 100 for n in range(ROWS))}\n"))
    assert table.rows == ROWS and "may be totals" not in said(table)


@pytest.mark.parametrize("foot", ["", "Source: our shop\n"])
def test_a_quote_that_is_not_closed_loses_no_rows(write, on_disk, foot):
    with pytest.raises(DataError, match="quoted cell that never ends"):
        on_disk(write(lines(usual, late='1100,"open,4') + foot))


def test_packed_files_other_encodings_and_dialects(write, same, tmp_path, monkeypatch):
    text = lines(usual, late="1100,北京市朝阳区的门店销售额,4")
    same(write(gzip.compress(text.encode()), "a.csv.gz"))
    same(write(bz2.compress(text.encode("gb18030")), "b.csv.bz2"), encoding="gb18030")
    same(write(text, "c.csv", "utf-16"))
    same(write(lines(lambda n: f" {n}   k{n % 3}  {n}.5", "id kind value"), "d.txt"))
    same(write(lines(lambda n: f'{n}, "k, {n % 3}", {n}', "id, kind, value"), "e.csv"))
    with zipfile.ZipFile(path := tmp_path / "f.zip", "w") as archive:
        archive.writestr("f.csv", text)
    same(path)
    monkeypatch.setattr("tabwright_datasets.streaming.text_source.PROBE_BYTES", 2_000)
    late = lines(usual, late="1100,Müller Straße für Köln,4").encode("cp1252")
    same(write(late, "g.csv"))
    same(write(gzip.compress(late), "h.csv.gz"))


DICTIONARY = """
[files."*"]
unique = ["kind"]
[files."*".columns.kind]
replace = {"kind 0" = "it's none"}
[files."*".columns.value]
missing = [0]
max = 98
"""


@pytest.mark.parametrize("name", ["data.csv", "data.parquet"])
def test_the_dictionary_holds_for_every_row(write, same, name):
    path = write(lines(usual))
    pd.read_csv(path).to_parquet(path.with_suffix(".parquet"))
    write(DICTIONARY, "tabwright-dictionary.toml")
    words = said(same(path.with_name(name)))
    assert "repeat an earlier one: 1,497" in words and "dictionary's max: 15." in words


def test_duplicates_are_left_out_if_the_dictionary_says_so(write, on_disk):
    write('[files."*"]\ndrop_duplicates = true\n', "tabwright-dictionary.toml")
    table = on_disk(write(lines(lambda n: usual(n % 700)))).tables[0]
    assert table.rows == 700 and "says: 800" in said(table)


def test_a_family_that_is_too_large_only_together(write, on_disk, open_data, frame_of):
    for month, header in ((1, "id,day,amount"), (2, "id,day,amount"), (3, "id,day,Amount")):
        days = 28 if month == 1 else 9
        text = lines(lambda n: f"{n},{n % days + 1:02}/0{month}/2024,{n}", header)  # noqa: B023
        folder = write(text, f"sales_2024-0{month}.csv").parent
    *members, family = on_disk(folder, room=60_000).read().tables
    assert not any(member.on_disk for member in members)
    assert rows_of(family) == plain(frame_of(open_data(folder).read().tables[-1]))


def test_files_that_disagree_are_stacked_and_it_is_said(write, on_disk):
    contents = ("1,2024-01-05,7\n2,2024-01-06,8\n", "3,,007\n4,,9\n", "")
    files = [write(f"id,day,code\n{rows}", f"part{n}.csv") for n, rows in enumerate(contents)]
    table = on_disk(files, stack=True).tables[0]
    assert rows_of(table)["code"] == ["7", "8", "007", "9"] and table.columns[1].type == "date"
    assert [n.column for n in table.notes if "do not agree" in n.message] == ["code"]


@pytest.fixture
def orders(tmp_path, monkeypatch):
    monkeypatch.setattr(profiling, "SAMPLE_CELLS", 5_000)
    frame = pd.DataFrame({"id": range(20_000)}).assign(
        region=lambda f: (f.id % 2).map({0: "North", 1: "South"}).mask(f.id == 500, "Atlantis"),
        amount=lambda f: (f.id % 977 / 4).mask(f.id == 500, -9999).mask(f.id == 501),
        customer_id=lambda f: f.id % 50,
        day="2024-01-31",
        week=lambda f: f.id // 100,
    )
    frame.to_parquet(path := tmp_path / "orders.parquet", row_group_size=3_000)
    return path


def test_parquet_is_read_in_place_and_estimates_are_marked(orders, on_disk):
    dataset = on_disk(orders)
    table = dataset.tables[0]
    assert table.arrow_path == orders and len(rows_of(table)["id"]) == 20_000
    assert list(orders.parent.glob("orders.*")) == [orders]
    described = json.loads(json.dumps(dataset.to_json()))["tables"][0]
    assert (described["on_disk"], described["duplicate_rows"]) == (True, None)
    _, region, amount, *_, week = table.columns
    assert (week.distinct, week.histogram, "distinct" in week.estimated) == (200, (), False)
    assert region.frequent[-1] == ("Atlantis", 1) and not region.estimated
    assert (amount.missing, amount.minimum, amount.sentinels) == (1, -9999, ((-9999, 1),))
    assert "mean" in amount.estimated and "minimum" not in amount.estimated
    prompt, stats = (
        profiles(dataset, ["orders"], share=share, hidden=(), budget=5_000)
        for share in ("samples", "stats")
    )
    assert "stays on disk" in prompt and "'id' BIGINT, unique in a sample" in prompt
    assert "~50 distinct" in stats and "Atlantis" not in stats
    assert "looks like dates" in prompt


def test_joins_and_fixes_reach_a_table_on_disk(orders, on_disk, write):
    rows = "".join(f"{n},n{n}\n" for n in range(40))
    customers = write(f"customer_id,name\n{rows}", "customers.csv")
    returns = write("order_id,why\n500,late\n700,torn\n700,wet\n", "returns.csv")
    dataset = on_disk([orders, customers, returns], room=100_000)
    joins = {(join.left, join.right): join for join in dataset.joins}
    assert joins["returns", "orders"].unmatched_rows == 0
    assert 3_000 < joins["orders", "customers"].unmatched_rows < 5_000
    assert all(join.estimated for join in dataset.joins)
    (fix,) = propose_fixes(dataset.tables[0])
    assert (fix.kind, fix.column, fix.rows) == ("sentinel", "amount", 1)


def test_the_same_file_is_known_whatever_the_memory(orders, on_disk):
    loaded = on_disk(orders, room=1 << 30).tables[0]
    assert not loaded.on_disk and on_disk(orders).tables[0].fingerprint in loaded.aliases
    pd.DataFrame({"id": [1, 2]}).to_parquet(orders)
    assert on_disk(orders).tables[0].rows == 2


def test_sizes_are_estimated_closely(orders, write, open_data):
    frame = pd.read_parquet(orders)
    long_text = pa.array(["x" * 5_000]).take([0] * 2_000)
    pq.write_table(pa.table({"text": long_text}), repeated := orders.with_name("repeated.parquet"))
    frame.to_feather(feather := orders.with_suffix(".feather"), chunksize=5_000)
    text = frame.to_csv(index=False)
    packed = write(gzip.compress(text.encode()), "a.csv.gz")
    records = write(frame.to_json(orient="records", lines=True), "a.jsonl")
    for path in (orders, repeated, feather, write(text), packed, records):
        actual = open_data(path).tables[0].memory_bytes
        assert 0.7 < sizes.estimate([path], ReadOptions()).loaded / actual < 1.4, path


def test_every_type_of_parquet_is_profiled(tmp_path, on_disk, monkeypatch):
    monkeypatch.setattr(profiling, "SAMPLE_CELLS", 2_000)
    cells = (
        "i::DECIMAL(18, 2), [i], {'a': i}, uuid(), 'ab'::BLOB, INTERVAL 1 DAY, TIME '10:00', "
        "now(), 'nan'::FLOAT, NULL::INT, map([1], [2]), i % 2 = 0, 'infinity'::DATE, '{}'::JSON"
    )
    duckdb.sql(f"SELECT {cells} FROM range(900) t(i)").to_parquet(str(path := tmp_path / "a.pq"))
    table = on_disk(path).tables[0]
    assert table.on_disk and (table.columns[0].maximum, table.columns[9].missing) == (899, 900)
    json.dumps(table.to_json(), allow_nan=False)


def test_an_arrow_file_is_copied_in_batches(orders, on_disk):
    pd.read_parquet(orders).to_feather(path := orders.with_suffix(".feather"), chunksize=5_000)
    assert rows_of(on_disk(path).tables[0]) == rows_of(on_disk(orders).tables[0])


def test_formats_that_cannot_stay_on_disk_are_refused_unread(orders, on_disk, tmp_path):
    frame = pd.read_parquet(orders).head(500)
    frame.to_json(tmp_path / "a.json", orient="records")
    frame.to_excel(tmp_path / "a.xlsx")
    with sqlite3.connect(tmp_path / "a.db") as database:
        frame.to_sql("orders", database)
    for name in ("a.json", "a.xlsx", "a.db"):
        with pytest.raises(DataError, match=r"would take about .* save it as CSV or Parquet"):
            on_disk(tmp_path / name, room=5_000)
    assert not list((tmp_path / "cache").glob("*.arrow"))


@pytest.fixture
def hive(tmp_path):
    folder = tmp_path / "lake" / "sales"
    for n, place in enumerate(("2023/city=K%C3%B6ln", "2024/city=__HIVE_DEFAULT_PARTITION__")):
        (leaf := folder / f"year={place}").mkdir(parents=True)
        for name in ("part-00000-c000.snappy.parquet", "part-00001-c000.snappy.parquet"):
            pd.DataFrame({"amount": [1.5, n], **({"added": 1} if n else {})}).to_parquet(
                leaf / name
            )
            (leaf / f".{name}.crc").write_bytes(b"crc")
    (folder / "_SUCCESS").touch()
    return folder


def test_a_hive_folder_is_one_table_small_or_large(hive, on_disk, open_data, frame_of):
    dataset = open_data(hive)
    (small,) = dataset.tables
    rows = plain(frame_of(small))
    assert (small.name, small.rows, dataset.skipped) == ("sales", 8, ())
    assert rows["year"] == [2023] * 4 + [2024] * 4 and rows["city"] == ["Köln"] * 4 + [None] * 4
    (large,) = on_disk(hive).tables
    assert large.arrow_path == hive and rows_of(large) == rows
    next(hive.rglob("part-*")).unlink()
    assert open_data(hive).tables[0].rows == on_disk(hive).tables[0].rows == 6


def test_a_padded_month_is_a_number_small_or_large(tmp_path, on_disk, open_data, frame_of):
    for month in ("01", "02"):
        (leaf := tmp_path / "lake" / f"month={month}").mkdir(parents=True)
        pd.DataFrame({"amount": [1, 2]}).to_parquet(leaf / "part-0.parquet")
    small, large = (read(tmp_path / "lake").tables[0] for read in (open_data, on_disk))
    assert plain(frame_of(small)) == rows_of(large) == {"amount": [1, 2] * 2, "month": [1, 1, 2, 2]}


def test_hive_folders_among_other_files(hive, open_data):
    (hive / "README.md").write_text("Amounts are in euros.")
    (hive / "_delta_log").mkdir()
    pd.DataFrame({"city": ["Köln"]}).to_parquet(hive.parent / "cities.parquet")
    dataset = open_data(hive.parent)
    assert [table.name for table in dataset.tables] == ["cities", "sales"]
    assert len(dataset.documents) == 1 and not dataset.skipped
    assert "Delta Lake" in said(dataset.tables[1])


def test_files_with_names_of_their_own_stay_tables(tmp_path, open_data):
    for year in (2023, 2024):
        (leaf := tmp_path / "lake" / f"year={year}").mkdir(parents=True)
        pd.DataFrame({"amount": [1]}).to_parquet(leaf / "orders.parquet")
        pd.DataFrame({"name": ["a"]}).to_parquet(leaf / "customers.parquet")
    assert len(open_data(tmp_path / "lake").tables) == 6
