from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import tabwright
from tabwright_sandbox.guest.sql import ParquetFiles
from tabwright_sandbox.guest.watch.sql import probe, rows
from watch.examples import as_code, shop, tables
from watch.watching import Kernel

SHAPES = Path(__file__).with_name("shapes.sql").read_text(encoding="utf-8").splitlines()[1:]
BY_SEGMENT = """SELECT segment, sum(amount) AS revenue
FROM orders o
JOIN customers c ON o.customer_id = c.customer_id
WHERE status = 'paid'
GROUP BY segment
HAVING count(*) > 1
ORDER BY revenue DESC
LIMIT 1"""


def steps(report):
    return [
        (
            step["label"],
            step["rows_in"],
            f"~{step['rows_out']}" if step["estimated"] else step["rows_out"],
        )
        for step in report["steps"]
    ]


def kinds(report):
    return [
        ".".join(filter(None, (w["kind"], w["values"].get("case")))) for w in report["warnings"]
    ]


def run(code, data=None, question=""):
    kernel = Kernel(data or shop())
    report = kernel.run(as_code(code), question)
    assert not kernel.faults
    return report


@pytest.fixture
def large(monkeypatch):
    """Tables of a few hundred rows count as large. Gives a switch that makes every query slow."""
    monkeypatch.setattr(probe, "WHOLE", 250)
    monkeypatch.setattr(probe, "SAMPLE", 200)
    monkeypatch.setattr(probe, "QUICK_SECONDS", 60)
    return lambda: monkeypatch.setattr(probe, "QUICK_SECONDS", 0)


def on_disk(frame, folder, row_group_size=8):
    frame.to_parquet(path := folder / "table.parquet", row_group_size=row_group_size)
    return ParquetFiles(str(path), (str(path),))


def test_the_receipt_has_the_clauses_in_their_order_on_their_lines():
    report = run(BY_SEGMENT)
    joined = shop()["orders"].merge(shop()["customers"])
    paid = int((joined["status"] == "paid").sum())
    assert steps(report) == [
        ("join customers", 300, len(joined)),
        ("status = 'paid'", len(joined), paid),
        ("group by segment", paid, 2),
        ("having COUNT(*) > 1", 2, 2),
        ("limit 1", 2, 1),
    ]
    assert [step["line"] for step in report["steps"]] == [3, 4, 5, 6, 8]
    assert [step["after"] for step in report["steps"]] == [None, 1, 2, 3, 4]
    assert report["columns"] == {
        "orders": ["customer_id", "status", "amount"],
        "customers": ["customer_id", "segment"],
    }


@pytest.mark.parametrize("number", range(1, 6))
def test_the_rows_behind_a_step_are_those_that_it_counted(number):
    kernel = Kernel(shop())
    step = kernel.run(as_code(BY_SEGMENT), rows_of=number)["steps"][number - 1]
    found = {fate: len(frame) for fate, frame in kernel.rows().items()}
    assert found["kept"] == step["rows_in" if step["kind"] == "group" else "rows_out"]
    assert sum(found.values()) == step["rows_in"]


def test_rows_that_are_cut_short_say_so(monkeypatch):
    monkeypatch.setattr(rows, "LISTED_ROWS", 100)
    kernel = Kernel(shop())
    kernel.run(as_code("SELECT count(*) FROM orders WHERE status = 'paid'"), rows_of=1)
    assert {k: len(v) for k, v in kernel.rows().items()} == {"kept (first 100)": 100, "dropped": 71}


PAID = "SELECT * FROM orders WHERE status = 'paid'"
BY_BOX = "SELECT box, sum(amount) AS amount FROM paid GROUP BY box"


@pytest.mark.parametrize(
    "code",
    [
        f"WITH unused AS (FROM contacts WHERE method = 'x'), paid AS ({PAID}) {BY_BOX}",
        f'paid = duckdb.sql("{PAID}")\nresult = duckdb.query("{BY_BOX}").to_df()',
        f'paid = duckdb.sql("{PAID}").df()\nresult = duckdb.execute("{BY_BOX}").fetchall()',
        f'duckdb.sql("CREATE VIEW paid AS {PAID}")\nresult = duckdb.sql("{BY_BOX}").df()',
        f'cursor = duckdb.execute("WITH paid AS ({PAID}) {BY_BOX}")\n'
        "result = pd.DataFrame(cursor.fetchall(), columns=[d[0] for d in cursor.description])",
        f'result = duckdb.execute("CREATE TEMP TABLE paid AS {PAID}; {BY_BOX};")',
        f'duckdb.sql("{PAID}").create_view("paid")\nresult = duckdb.sql("{BY_BOX}").fetchnumpy()',
        f'result = duckdb.sql("{PAID}").query("paid", "{BY_BOX}").df()',
        f'result = duckdb.sql("{PAID}").aggregate("box, sum(amount)", "box").df()',
        f'result = duckdb.sql("{PAID}").df().groupby("box")["amount"].sum()',
        f'from duckdb import sql\npaid = sql("{PAID}")\nresult = {{"boxes": sql("{BY_BOX}")}}',
        f'with duckdb.connect() as con:\n  con.register("paid", con.sql("{PAID}").df())\n'
        f'  cursor = con.execute("{BY_BOX}")\n  result = cursor.fetchdf()',
        f'def by_box(paid):\n  return duckdb.sql("{BY_BOX}")\n'
        f'result = by_box(duckdb.sql("{PAID}").df()).df()',
        f'result = duckdb.query_df(duckdb.sql("{PAID}").df(), "paid", "{BY_BOX}").df()',
    ],
)
def test_every_way_to_build_on_a_query_gives_the_same_receipt(code):
    report = run(code)
    assert steps(report) == [("status = 'paid'", 300, 229), ("group by box", 229, 4)]
    assert report["steps"][1]["after"] == 1
    assert report["columns"] == {"orders": ["status", "amount", "box"]}
    assert not report["warnings"]


def test_a_follow_up_builds_on_the_queries_of_earlier_cells():
    kernel = Kernel(shop())
    kernel.run("berlin = duckdb.sql(\"FROM orders WHERE city = 'Berlin'\")\nresult = berlin")
    report = kernel.run("result = berlin.sum('amount')")
    assert steps(report) == [("city = 'Berlin'", 300, 117)]
    assert kinds(report) == ["spelling_variants"]
    assert not kernel.run(as_code("SELECT sum(amount) FROM orders"))["warnings"]


def test_a_query_is_followed_over_the_frame_that_it_read():
    code = "part = orders.head(7)\nfound = duckdb.sql('FROM part WHERE amount > 0')\n"
    assert steps(run(code + "part = orders\nresult = found.df()"))[-1] == ("amount > 0", 7, 7)


def test_watching_leaves_a_half_fetched_result_alone():
    kernel = Kernel(shop())
    code = "rows = duckdb.execute('SELECT order_id FROM orders WHERE order_id < 4 ORDER BY 1')\n"
    kernel.run(code + "result = [rows.fetchone(), rows.fetchone(), *rows.fetchall()]")
    assert kernel.value == [(1,), (2,), (3,)]


def test_a_query_in_a_loop_is_one_step():
    query = "duckdb.execute('SELECT count(*) FROM orders WHERE box = ?', [box]).fetchall()"
    report = run(f"result = [{query} for box in orders.box.unique()]")
    assert [step["label"] for step in report["steps"]] == ["box = ? (first of 4 passes)"]


@pytest.mark.parametrize(
    "code",
    [
        "result = duckdb.sql('PIVOT orders ON box USING sum(amount) GROUP BY status').df()",
        "SELECT count(*) FROM orders USING SAMPLE 10",
        "SELECT max(COLUMNS('amount|rating')) FROM orders",
        "WITH RECURSIVE n(i) AS (SELECT min(order_id) FROM orders UNION ALL "
        "SELECT i + 1 FROM n WHERE i < 5) FROM n",
        "duckdb.sql('CREATE TABLE t AS FROM orders')\n"
        "duckdb.sql('DELETE FROM t WHERE rating < 0')\n"
        "result = duckdb.sql('SELECT avg(rating) FROM t')",
        "result = 0\nwhile not result:\n"
        "  result = duckdb.sql('SELECT avg(rating) FROM orders').fetchall()",
        "def count(n):\n"
        "  return duckdb.sql(f'SELECT count(*) FROM orders WHERE box > {n}::TEXT').df()\n"
        "looks = [count(n) for n in range(12)]\nresult = count(99)",
    ],
)
def test_sql_that_cannot_be_followed_says_so_and_nothing_false(code):
    assert kinds(run(code, question="What is the mean rating in Berlin?")) == ["not_checked.sql"]


def test_what_builds_on_unfollowed_sql_says_so_too():
    kernel = Kernel(shop())
    first = kernel.run("wide = duckdb.sql('PIVOT orders ON box USING sum(amount)').df()\nwide")
    assert first["columns"] == {"orders": ["amount", "box"]}
    assert kinds(kernel.run("result = wide['S'].sum()")) == ["not_checked.sql"]
    assert not kinds(kernel.run("result = len(orders)"))


@pytest.mark.parametrize(
    "query",
    [
        "f\"SELECT key, count(*) FROM data WHERE key = '{top}' OR x = {x} GROUP BY key\"",
        "'SELECT x FROM data WHERE key <> $$' + top + '$$ AND x < ' + str(x)",
        "'SELECT x FROM data WHERE key IN (?) AND x <= ?', params=[top, x]",
        'f\'SELECT "{top}", count(*) FROM wide WHERE "{top}" IS NOT NULL GROUP BY 1\'',
        "f'SELECT avg(\"{top}\") FROM wide'",
        "'SELECT *, count(*) FROM wide GROUP BY ALL ORDER BY 1 LIMIT 1'",
        "f'SELECT DISTINCT key AS \"{top}\" FROM data -- {top}'",
    ],
)
def test_values_that_the_code_puts_into_a_query_stay_out_of_labels_and_masked_warnings(query):
    keys = ["MARKER"] * 5 + ["marker", None]
    data = pd.DataFrame({"key": keys, "x": [1, 2, -999, 3, 4, 4711, 5]})
    code = (
        "top, x = df.key[0], int(df.x.max())\nwide = df.dropna().pivot(columns='key', values='x')\n"
    )
    report = run(f"{code}result = duckdb.sql({query}).df()", {"data": data})
    told = [step["label"] for step in report["steps"]] + [w["masked"] for w in report["warnings"]]
    assert "not_checked.sql" not in kinds(report)
    assert told
    assert "marker" not in str(told).lower()
    assert "4711" not in str(told)


@pytest.mark.parametrize(
    ("query", "is_mixed"),
    [
        ("SELECT sum(sales) FROM sheet", True),
        ("SELECT count(*) FROM sheet", True),
        ("SELECT shop FROM sheet ORDER BY sales DESC LIMIT 1", True),
        ("SELECT year, avg(sales) FROM sheet GROUP BY year", True),
        ("result = duckdb.sql('FROM sheet ORDER BY shop DESC').df()['sales'].sum()", True),
        ("SELECT sum(sales) FROM sheet WHERE shop <> 'Total'", False),
        ("SELECT count(*) FROM sheet WHERE shop NOT ILIKE '%total%'", False),
        ("SELECT sum(sales) FILTER (WHERE shop <> 'Total') FROM sheet", False),
        ("SELECT sales FROM sheet WHERE shop = 'Total'", False),
        ("SELECT shop, sum(sales) FROM sheet GROUP BY shop", False),
        ("SELECT sum(sales) FROM (FROM sheet WHERE sales < 60 ORDER BY sales DESC)", False),
    ],
)
def test_totals_are_told_from_their_parts(query, is_mixed):
    sheet = pd.DataFrame(
        {"shop": ["Total", "A", "B", "C"], "year": 2024, "sales": [70, 10, 25, 35]}
    )
    sheet.attrs = {"total_rows": [0]}
    assert kinds(run(query, {"sheet": sheet})) == ["totals"] * is_mixed


def test_queries_of_many_shapes_are_followed_alike_in_memory_and_on_disk(tmp_path, request):
    def receipts(data, queries):
        kernel = Kernel(data)
        reports = [kernel.run(f'result = duckdb.sql(r"""{query} """).df()') for query in queries]
        pairs = list(zip(queries, reports, strict=True))
        assert not [query for query, report in pairs if "not_checked" in str(kinds(report))]
        return {query: (steps(report), report["columns"]) for query, report in pairs}

    whole = receipts(tables(), SHAPES)
    request.getfixturevalue("large")
    data = tables() | {"trips": on_disk(tables()["trips"], tmp_path, row_group_size=100)}
    assert receipts(data, SHAPES[::4]).items() <= whole.items()


def test_a_slow_query_gets_marked_estimates_and_says_what_was_skipped(large, tmp_path):
    large()
    data = shop() | {"orders": on_disk(shop()["orders"], tmp_path)}
    report = run(
        BY_SEGMENT.partition("HAVING")[0].join(['result = duckdb.sql("""', '""").df()']), data
    )
    join, paid, groups = report["steps"]
    assert (join["rows_in"], join["estimated"], paid["estimated"]) == (300, True, True)
    assert paid["rows_out"] == pytest.approx(run(BY_SEGMENT)["steps"][1]["rows_out"], rel=0.15)
    assert (groups["rows_out"], groups["estimated"]) == (2, False)
    assert report["sampled"] == ["orders"]
    assert report["warnings"][0]["message"].endswith("These numbers are from a sample of the rows.")
    assert kinds(report) == ["join_drops_rows"]
    assert "not_checked.cost" in kinds(run(BY_SEGMENT, data))
    boxes = "duckdb.sql('SELECT box, count(*) AS n FROM orders GROUP BY 1 ORDER BY n DESC').df()"
    assert kinds(run(f"result = {boxes}.iloc[0]", data)) == ["tie"]


def test_a_step_has_the_same_number_however_slow_the_query_is(large):
    query = """WITH buyers AS (SELECT customer_id FROM orders GROUP BY 1 HAVING count(*) > 5)
    FROM buyers UNION ALL SELECT customer_id FROM customers WHERE segment = 'trade'"""
    quick = {step["label"]: step["number"] for step in run(query)["steps"]}
    large()
    slow = {step["label"]: step["number"] for step in run(query)["steps"]}
    assert slow == {"group by customer_id": 1, "segment = 'trade'": 3}
    assert slow.items() < quick.items()


@pytest.mark.parametrize("row_group_size", [40, 5_000])
def test_what_a_sample_lacks_is_sought_in_all_the_rows(large, tmp_path, row_group_size):
    large()
    times = pd.date_range("2024-01-01 00:30", periods=3_000, freq="h")
    frame = pd.DataFrame({"kind": "usual", "at": times, "n": range(3_000)})
    frame.loc[2_998, "kind"] = "rare"
    data = {"events": on_disk(frame, tmp_path, row_group_size)}
    for test, expected in {
        "kind = 'rare'": [],
        "upper(kind) IN ('RARE', 'USUAL')": [],
        "kind LIKE 'ra%'": [],
        "n IN (1001, 1502, 2003, 2504, 2905)": [],
        "kind = 'Rare'": ["absent_value"],
        "\"at\" <= '2024-02-29'": ["last_day_cut"],
    }.items():
        assert kinds(run(f"SELECT count(*) FROM events WHERE {test}", data)) == expected, test


def test_two_large_tables_are_joined_by_all_the_partners_of_a_sample(large):
    large()
    facts = pd.DataFrame({"key": np.random.default_rng(1).integers(700, size=3_000), "amount": 1.5})
    data = {"facts": facts, "keys": pd.DataFrame({"key": range(900), "kind": "a"})}
    for join in ("facts JOIN keys", "keys JOIN facts"):
        query = f"SELECT sum(amount) FROM {join} USING (key)"
        report = run(query, data)
        assert (report["steps"][0]["rows_out"], kinds(report)) == (3_000, [])
        assert kinds(run(query, data | {"keys": data["keys"][:500]})) == ["join_drops_rows"]


def test_a_sample_has_the_columns_that_a_query_uses_without_naming_them(large, tmp_path):
    data = tables() | {"trips": on_disk(tables()["trips"], tmp_path)}
    assert not kinds(run("SELECT sum(fare) FROM trips NATURAL JOIN stations", data))
    assert not kinds(
        run("SELECT count(*) FROM trips t(a, b, c) JOIN stations ON c = station_id", data)
    )


def test_a_partitioned_folder_is_sampled_with_its_partition_column(large, tmp_path):
    large()
    frame = pd.DataFrame({"year": [2000 + n // 100 for n in range(3_000)], "x": 1})
    duckdb.from_df(frame).to_parquet(str(tmp_path / "t"), partition_by=["year"])
    files = tuple(map(str, sorted(tmp_path.glob("t/*/*.parquet"))))
    report = run(
        "SELECT sum(x) FROM t WHERE year > 2004", {"t": ParquetFiles(str(tmp_path / "t"), files)}
    )
    (step,) = report["steps"]
    assert step["estimated"]
    assert step["rows_out"] == pytest.approx(2_500, rel=0.05)


def test_following_stops_at_its_time_limit(monkeypatch):
    monkeypatch.setattr(probe, "_LIMIT_SECONDS", 0.2)
    # DuckDB filters both sides first, but the query's own order joins 400 million pairs.
    query = "SELECT count(*) FROM t a JOIN t b ON a.n + b.n > 5 WHERE a.n = 1 AND b.n = 9"
    assert kinds(run(query, {"t": pd.DataFrame({"n": range(20_000)})})) == ["not_checked.cost"]


def test_a_sampled_receipt_reaches_the_user_from_a_real_kernel(tmp_path):
    towns = np.resize(["York", "york", "Hull", "Hull"], 300_000)
    pd.DataFrame({"town": towns}).to_parquet(path := tmp_path / "visits.parquet")
    # The pause makes the query count as slow.
    query = "SELECT count(*), sleep_ms(600) FROM visits WHERE town = 'York'"
    code = as_code(query) + ".fetchall()[0][0]"
    answer = tabwright.run(path, code, sandbox="local")
    assert answer.value == 75_000
    assert answer.receipt[0].startswith("visits 300,000 -> [1] town = 'York' ~7")
    assert answer.receipt[1].endswith("town; checked on a sample of the rows")
    assert [warning.kind for warning in answer.warnings] == ["spelling_variants"]
