"""These files have a schema or labels of their own: databases and statistical files."""

import gzip
import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

import tabwright
from harness import start
from tabwright import InputError
from tabwright_datasets.addresses import located
from tabwright_datasets.reading.formats import databases

ENDLESS = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < {}) "
SURVEY = pd.DataFrame(
    {
        "sex": [1.0, 2.0, None],
        "age": [30.0, 99.0, 41.0],
        "town": ["Bonn", "", "007"],
        "seen": pd.to_datetime(["2025-01-05", "2025-02-11", None]),
    }
)
LABELS = {"sex": {1: "male", 2: "female"}, "age": {99: "refused"}}


@pytest.fixture(params=["shop.sqlite", "shop.duckdb"])
def make(request, tmp_path):
    def make(script, name=request.param):
        if name.endswith("sqlite"):
            with closing(sqlite3.connect(tmp_path / name)) as database:
                database.executescript(script)
        else:
            with duckdb.connect(tmp_path / name) as database:
                database.execute(script)
        return tmp_path / name

    return make


def test_tables_views_keys_and_queries(make, shop_script, cells):
    path = make(shop_script)
    dataset = tabwright.describe(path, query="top=SELECT max(amount) AS most FROM orders;")
    assert [t.name for t in dataset.tables] == [
        "top",
        "shop_customers",
        "shop_orders",
        "shop_large",
    ]
    top, _, orders, large = dataset.tables
    assert (cells(top), large.rows) == ({"most": [20]}, 2)
    assert "Foreign key to shop_customers['id']." in [note.message for note in orders.notes]
    assert ("buyer", "id") in [(join.left_column, join.right_column) for join in dataset.joins]
    by_address = tabwright.describe(f"{path.suffix[1:]}:///{path}")
    assert [table.name for table in by_address.tables] == ["customers", "orders", "large"]
    assert len(tabwright.describe(located(f"{path.suffix[1:]}:///{path}")).tables) == 3
    for query, cause in (
        ("q=SELECT nothing FROM orders", "The query q cannot be"),
        ("q=WITH t AS (SELECT 1) DELETE FROM orders", "The query q cannot be"),
        ("q=SELECT * FROM orders", "more than 2 rows"),
        ("SELECT 1", "takes a name and SQL"),
    ):
        with pytest.raises(InputError, match=cause):
            tabwright.describe(path, query=query, max_copy=2)


def test_a_query_needs_one_database(make, sales):
    path = make("CREATE TABLE t (n integer)")
    for data in (sales, [path, make("CREATE TABLE t (n integer)", "other.sqlite")]):
        with pytest.raises(InputError, match=r"`query=` (needs a|is for one) database"):
            tabwright.describe(data, query="q=SELECT 1")


def test_a_lone_table_keeps_its_name_and_follows_its_file(make, model, tmp_path):
    path = make("CREATE TABLE t AS SELECT 1 AS n; CREATE VIEW a AS SELECT n * 2 AS n FROM t")
    first = tabwright.run(path, "result = df['n'].sum() + shop['n'].sum() + shop_a['n'].sum()")
    make("INSERT INTO t VALUES (10)")
    again = tabwright.replay(first)
    assert (first.value, again.value, again.same_data) == (4, 44, False)
    with tabwright.Session(path) as session:
        session.run("result = len(shop_a)")
        assert session.remember("n counts visits").parent == tmp_path
        assert session.to_notebook(tmp_path / "shop.ipynb").matched
    assert tabwright.describe(tmp_path).dictionary.notes == ("n counts visits",)


def test_a_sqlite_view_that_fails_or_goes_on_is_left_out(tmp_path, read_here, monkeypatch):
    monkeypatch.setattr(databases, "VIEW_SECONDS", 0.2)
    monkeypatch.setattr(databases, "VIEW_ROWS", 100)
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.executescript(f"""CREATE TABLE t (n); CREATE VIEW broken AS SELECT * FROM gone;
            CREATE VIEW long AS {ENDLESS.format(200)} SELECT n FROM r;
            CREATE VIEW slow AS {ENDLESS.format(20_000_000)} SELECT max(n) FROM r""")
    (table,) = tabwright.describe(tmp_path / "a.db").tables
    said = " ".join(note.message for note in table.notes)
    assert all(cause in said for cause in ("no such table", "too large", "takes too long"))


def test_the_types_of_duckdb_and_its_views_stay_inside(tmp_path, sales, cells, model):
    with duckdb.connect(tmp_path / "all types.db") as database:
        database.execute(f"""
            CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE SCHEMA other;
            CREATE TABLE other.t AS SELECT 1.50 AS price, 9007199254740993::hugeint AS big,
                'glad'::mood AS mood, [1, 2] AS list, {{'a': 1}} AS record, '007' AS "o""dd",
                timestamptz '2025-03-01 23:30-05' AS seen, date 'infinity' AS never,
                interval 90 minutes AS span, uuid 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11' AS id;
            COMMENT ON COLUMN other.t.price IS 'In euros';
            CREATE VIEW outside AS SELECT * FROM '{sales}'""")
    dataset = tabwright.describe(tmp_path / "all types.db")
    table = dataset.tables[0]
    assert {name: values[0] for name, values in cells(table).items()} == {
        "price": 1.5,
        "big": 2**53 + 1,
        "mood": "glad",
        "list": "[1,2]",
        "record": '{"a":1}',
        'o"dd': "007",
        "seen": pd.Timestamp("2025-03-02 04:30", tz="UTC"),
        "never": None,
        "span": 5400,
        "id": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
    }
    assert dataset.dictionary.meanings[table.name, "price"] == "In euros"
    refused = tabwright.run(tmp_path / "all types.db", "result = len(all_types_outside)")
    assert "outside the database" in refused.reason


def test_fixes_for_a_database_file_are_kept_beside_it(make, cli):
    path = make("CREATE TABLE t AS SELECT 1 AS n, 'a' AS s UNION ALL SELECT 1, 'a'")
    assert cli("clean", path, "--yes").status == 0
    assert tabwright.describe(path).tables[0].rows == 1


def test_a_duckdb_file_that_cannot_be_opened(tmp_path):
    with duckdb.connect(path := tmp_path / "a.duckdb") as database:
        database.execute("CREATE TABLE t AS SELECT 1")
        with pytest.raises(InputError, match="open for writing"):
            tabwright.describe(path)
        assert "open for writing" in start("describe", path).communicate()[1]
    (tmp_path / "packed.duckdb.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
    (tmp_path / "cut.duckdb").write_bytes(path.read_bytes()[:5000])
    for name, cause in (("packed.duckdb.gz", "Unpack it"), ("cut.duckdb", "cannot be read")):
        with pytest.raises(InputError, match=cause):
            tabwright.describe(tmp_path / name)


def write_survey(path):
    write = {".dta": "dta", ".sav": "sav", ".xpt": "xport", ".por": "por"}[path.suffix]
    more = {"variable_value_labels": LABELS} if write in ("dta", "sav") else {}
    meanings = ["Sex of the respondent", "Age in years", None, None]
    getattr(pyreadstat, f"write_{write}")(SURVEY, path, column_labels=meanings, **more)
    return path


@pytest.mark.parametrize("name", ["survey.dta", "survey.sav", "survey.xpt", "survey.por"])
def test_statistical_files_keep_their_labels(name, tmp_path, cells):
    path = write_survey(tmp_path / name)
    dataset = tabwright.describe(path)
    (table,) = dataset.tables
    columns = {name.lower(): values for name, values in cells(table).items()}
    has_labels = path.suffix in (".dta", ".sav")
    assert columns == {
        "sex": ["male", "female", None] if has_labels else [1, 2, None],
        "age": [30, 99, 41],
        "town": ["Bonn", None, "007"],
        "seen": [*SURVEY["seen"][:2], None],
    }
    assert dataset.to_json()["tables"][0]["columns"][1]["meaning"] == "Age in years"
    assert any("99 = 'refused'" in note.message for note in table.notes) == has_labels
    exec(table.code, scope := {})
    pd.testing.assert_frame_equal(scope["survey"], pd.read_feather(table.arrow_path))
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="cannot be read"):
        tabwright.describe(path)


def test_labels_of_values_are_as_private_as_values(cli, tmp_path):
    path = write_survey(tmp_path / "survey.sav")
    for flags, values, meaning in (
        ((), True, True),
        (("--share", "stats"), False, True),
        (("--hide", "age"), False, False),
    ):
        prompt = cli("ask", path, "How old?", "--dry-run", *flags).out
        assert ("refused" in prompt, "Age in years" in prompt) == (values, meaning)


@pytest.mark.parametrize("name", ["survey.dta", "survey.sav"])
def test_a_notebook_of_a_statistical_file_needs_only_pandas(name, tmp_path, model):
    with tabwright.Session(write_survey(tmp_path / name)) as session:
        assert session.run("result = (survey['sex'] == 'male').sum()").value == 1
        assert session.to_notebook(tmp_path / "survey.py").matched
    assert "pyreadstat" not in (tmp_path / "survey.py").read_text()


def test_an_arrow_stream(tmp_path, cells):
    batch = pa.record_batch({"id": [2**62 + 1, None], "n": [1, 2], "name": ["Ann", "Bob"]})
    with pa.ipc.new_stream(tmp_path / "rows.arrow", batch.schema) as stream:
        stream.write(batch)
        stream.write(batch)
    (table,) = tabwright.describe(tmp_path / "rows.arrow").tables
    assert cells(table) == {name: values * 2 for name, values in batch.to_pydict().items()}
