"""SQL from the user and from a model, through the whole product."""

import json

import pandas as pd
import pytest

import tabwright
from harness import last_message, outcomes, reply
from tabwright.core.slicing import needed_by
from tabwright.core.syntax import names_in


def sql(query, fetch=""):
    return f"import duckdb\nresult = duckdb.sql({query!r}){fetch}"


def test_a_file_of_sql_is_run_and_scanned(cli, sales, tmp_path):
    query = tmp_path / "total.sql"
    query.write_bytes("-- 合计\r\nSELECT sum(amount)\r\nFROM Sales;\r\n".encode("utf-8-sig"))
    assert cli("scan", query).status == 0
    answer = cli("run", query, sales, "--json").json
    assert (answer["value"], answer["warnings"]) == (115, [])
    assert cli("replay", answer["id"], "--json").json["value"] == 115

    query.write_text("SELECT *\nFROM 'sales.csv'")
    assert "line 2 [file]" in cli("scan", query).out
    assert "use the variable `sales`" in cli("run", query, sales, "--json").json["reason"]
    query.write_text("SELEC 1")
    assert "syntax error" in cli("run", query, sales, "--json").json["reason"]


def test_the_api_tells_sql_from_python(sales, any_sandbox):
    cases = {
        r"select regexp_extract('a12', '\d+') AS " + '"a"""': "12",
        "/* all */ WITH t AS (FROM df) SELECT count(*) FROM t": 5,
        "from sales select max(amount)": 50,
        "from math import floor\nselect = floor(2.5)\nselect": 2,
        "CREATE VIEW east AS FROM sales WHERE region = 'East'; SELECT product FROM east": "tea",
    }
    with tabwright.Session(sales) as session:
        assert {code: session.run(code).value for code in cases} == cases
        assert "valid Python" in session.run("with open('a') as f\n  pass").reason


@pytest.mark.parametrize(
    ("code", "needed"),
    [
        (
            "duckdb.sql('SELECT customers FROM a, \"订单\" o JOIN (b JOIN c ON x) ON y')",
            "a 订单 b c",
        ),
        ("q = f'SELECT {1} FROM a WHERE x IN (FROM b)'\ncon.execute(q)", "a b con"),
        ("[duckdb.sql(f'FROM {name}') for name in ('a', 'b')]", "a b"),
        ("duckdb.sql('PIVOT a ON x').join(duckdb.table('b'), 'x')", "a b"),
        ("a = 1\nb = duckdb.sql('''\nFROM a, b''')", "b"),
        ("duckdb.sql('SELECT extract(year FROM day) FROM a ORDER BY x DESC, y')", "a"),
        ("'taken from sales'", ""),
    ],
)
def test_tables_that_only_sql_names_are_needed(code, needed):
    assert names_in(code).needed - {"duckdb"} == set(needed.split())


def test_a_query_keeps_the_cells_that_made_what_it_reads():
    cells = ["kept = df[:2]", "other = 1", "duckdb.execute('CREATE VIEW v AS FROM df')"]
    assert needed_by(cells, "duckdb.sql('FROM kept, v')") == [cells[0], cells[2]]


def test_a_catalogued_table_is_read_when_sql_names_it(model, tmp_path):
    (folder := tmp_path / "many").mkdir()
    for number in range(40):
        (folder / f"t{'x' * number}.csv").write_text(f"c{'y' * number}\n{number}\n")
    model.replies = [reply(sql("SELECT cyy * cyyy FROM txx, txxx"))]
    answer = tabwright.ask(folder, "What is the product?")
    assert (answer.value, tabwright.replay(answer.id).same) == (6, True)


def test_errors_of_sql_lead_to_a_repair(model, sales):
    queries = [
        "SELECT sum(amont) FROM sales",
        "SELECT 1 FROM sale",
        "SELECT sum(amount) FROM sales",
    ]
    model.replies = [reply(sql(query, ".fetchone()[0]")) for query in queries]
    answer = tabwright.ask(sales, "What is the total?", share="schema")
    assert (answer.value, outcomes(answer)) == (115, ["error", "error", "ok"])
    assert "Nearest column names: 'amount'" in last_message(model, 1)
    assert "The nearest are: sales." in last_message(model, 2)


@pytest.mark.parametrize("private", [{"share": "schema"}, {"hide": "note"}])
def test_errors_of_sql_quote_no_private_cell(model, private):
    frame = pd.DataFrame({"note": ["zq81 it's marker"], "n": [1]})
    queries = [
        "SELECT note::INT FROM df",
        "SELECT strptime(note, '%Y') FROM df",
        "SELECT error(note) FROM df",
        "SELECT zq8 FROM (PIVOT df ON note USING sum(n))",
        "SELECT sum(n) FROM df",
    ]
    model.replies = [reply(sql(query, ".df()")) for query in queries]
    answer = tabwright.ask(frame, "What is the total?", max_repairs=5, **private)
    assert all("zq81" in attempt.reason for attempt in answer.attempts[:4])
    sent = json.dumps(model.requests)
    assert "zq81" not in sent and "marker" not in sent and "TRY_CAST" in sent


def test_replay_minds_neither_the_order_of_rows_nor_the_noise_of_a_sum(sales, any_sandbox):
    noisy = "SELECT range, 1e-9 * random(), 5 + 1e-13 * random() FROM range(50), sales LIMIT 250"
    shuffled = tabwright.run(sales, f"FROM ({noisy}) ORDER BY random()")
    assert tabwright.replay(shuffled.id).same
    ranked = tabwright.run(sales, "SELECT region FROM sales GROUP BY 1 ORDER BY sum(amount)")
    sales.write_text(sales.read_text() + "South,pot,99,2025-04-01\n")
    assert not tabwright.replay(ranked.id).same


def test_a_model_is_told_to_reduce_a_table_on_disk(model, large_parts):
    total = "SELECT sum(amount) FROM events WHERE year = 2025"
    model.replies = [reply("result = df['amount'].sum()"), reply(sql(total))]
    answer = tabwright.ask(large_parts, "What is 2025's total?", memory="256m", share="schema")
    assert (answer.value, outcomes(answer)) == (3_000_000, ["error", "ok"])
    assert "On disk, too large for pandas: events." in json.dumps(model.requests[0])
    assert "aggregate it in SQL" in last_message(model)
