import json
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import tabwright
from harness import SAMPLES, kinds, reply
from tabwright.api.why import why_choices

PERIODS = ("--from", "2025-05", "--to", "2025-06")
CALL = 'result = explain_change(orders, "amount", "date", "2025-05", "2025-06")'
TRADE = {"segment": "trade"}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """In June, the customers in trade pay half as much. One customer is listed twice."""
    folder, random = tmp_path_factory.mktemp("shop"), np.random.default_rng(0)
    customers = pd.DataFrame({"customer_id": [*range(1, 61), 60]})
    customers["segment"] = [*["trade", "retail", "online"] * 20, "retail"]
    customers["region"] = "head office"
    orders = pd.DataFrame(
        {
            "order_id": range(2000),
            "date": random.choice(pd.date_range("2025-05-01", "2025-06-30"), 2000),
            "customer_id": random.integers(1, 61, 2000),
            "region": random.choice(["North", "South", "Zq81 West"], 2000),
            "amount": random.integers(20, 60, 2000) * 2,
        }
    )
    orders.loc[(orders["date"] >= "2025-06") & (orders["customer_id"] % 3 == 1), "amount"] //= 2
    orders.to_csv(folder / "orders.csv", index=False)
    customers.to_csv(folder / "customers.csv", index=False)
    sums = orders.groupby(orders["date"].dt.month)["amount"].sum()
    return [folder / "orders.csv", folder / "customers.csv"], sums[6] - sums[5]


def test_the_command_finds_a_cause_through_a_lookup(cli, model, shop):
    files, change = shop
    done = cli("why", *files, "--measure", "amount", "--time", "date", *PERIODS, "--json")
    answer = done.json
    assert (done.status, answer["warnings"], model.requests) == (0, [], [])
    assert answer["value"]["change"] == change
    assert [driver["segment"] for driver in answer["value"]["drivers"]] == [TRADE]
    assert f"amount fell by {-change:,}" in answer["explanation"]
    assert answer["receipt"]["columns"]["orders"] == ["date", "customer_id", "region", "amount"]
    assert "segment" in answer["receipt"]["columns"]["customers"]
    again = tabwright.replay(answer["id"])
    assert (again.same, again.warnings) == (True, [])

    shown = cli("why", files[0].parent, "--out", "why.png").out
    assert "segment = trade contributed -" in shown and "30 days" in shown
    assert Path("why.png").read_bytes().startswith(b"\x89PNG")


def test_its_notebook_reruns_without_tabwright(cli, shop):
    answer = tabwright.why(shop[0])
    assert cli("log", answer.id, "--notebook", "why.py", "--json").json["matched"]
    script = "import sys; sys.modules.update(tabwright=None, tabwright_sandbox=None)\n"
    script += "import matplotlib, runpy; matplotlib.use('agg'); runpy.run_path('why.py')"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, str(TRADE) in done.stdout) == (0, True), done.stderr


def test_chinese_columns_get_a_chinese_account(any_sandbox):
    table = pd.DataFrame(
        {"月份": ["2025年5月"] * 3 + ["2025年6月"] * 3, "大区": list("东南西") * 2}
    )
    answer = tabwright.why(table.assign(销售额=[100, 200, 300, 100, 80, 300]), after="2025年6月")
    assert answer.explanation.startswith("从 2025-05 到 2025-06，销售额由 600 降至 480")
    assert ("大区 = 南" in answer.explanation, answer.warnings) == (True, [])


def test_the_time_may_be_in_a_lookup_whose_keys_are_of_another_type(any_sandbox):
    orders = pd.DataFrame({"order_id": list("1234x"), "year": [2024, 2024, 2025, 2025, 2025]})
    lines = pd.DataFrame({"order_id": [1, 2, 3, 4] * 3, "item": np.repeat(list("abc"), 4)})
    lines["amount"] = [5, 5, 5, 5, 8, 8, 8, 8, 9, 9, 2, 2]
    answer = tabwright.why({"lines": lines, "orders": orders}, "amount", "year", 2024, 2025)
    assert (answer.value["change"], answer.value["drivers"][0]["segment"]) == (-14, {"item": "c"})


def test_a_table_on_disk_is_added_up_there(any_sandbox, tmp_path):
    rows = """SELECT DATE '2025-05-01' + (range % 61)::INT AS date, range % 9 AS shop_id,
        10 - 4 * (range % 61 > 30 AND shop_id < 3)::BIGINT AS amount FROM range(5000000)"""
    duckdb.connect().execute(f"COPY ({rows}) TO '{tmp_path / 'events.parquet'}'")
    shops = pd.DataFrame({"shop_id": range(9), "city": np.repeat(["Hull", "York", "Bath"], 3)})
    shops.to_csv(tmp_path / "shops.csv", index=False)
    assert tabwright.describe(tmp_path / "events.parquet", memory="300m").tables[0].on_disk
    answer = tabwright.why(list(tmp_path.glob("*.*")), "amount", memory="300m")
    assert (answer.reason, answer.warnings) == ("", [])
    assert [driver["segment"] for driver in answer.value["drivers"]] == [{"city": "Hull"}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--measure", "amout"], "Did you mean 'amount'?"),
        (["--measure", "amount", "--time", "dat"], "Did you mean 'date'?"),
        (["--by", "regoin"], "Did you mean 'region'?"),
        (["--measure", "region"], "Choose one of amount"),
        (["--to", "June"], "such as 2025-06"),
        (["--to", "2031"], "runs from 2025-01-01"),
        (["--time", "region", "--to", "2025"], "no value of 'region'"),
    ],
)
def test_a_slip_gets_its_way_out(cli, arguments, message):
    done = cli("why", SAMPLES / "orders.csv", *arguments)
    assert (done.status, message in done.err) == (2, True), done.err


def test_a_period_with_only_gaps_cannot_be_answered(any_sandbox):
    table = pd.DataFrame({"year": [2024, 2024, 2025], "amount": [1, 2, None]})
    answer = tabwright.why(table, "amount")
    assert (answer.status, answer.reason) == ("cannot_answer", "'amount' has no values in 2025.")


def test_a_form_is_offered_the_defaults():
    choices = why_choices(tabwright.describe([SAMPLES / "orders.csv", SAMPLES / "customers.csv"]))
    assert (choices["measures"][0], choices["times"]) == ("amount", ["date", "joined"])
    assert (choices["before"], choices["after"]) == ("2025-11", "2025-12")
    assert why_choices(tabwright.describe(pd.DataFrame({"x": [1, 5]})))["after"] is None


@pytest.mark.parametrize(
    "question",
    [
        "Why did the total amount fall in June 2025, and was it the North?",
        "Which region explains the largest drop in amount from May to June?",
        "2025年6月的 amount 为什么下降了？",
    ],
)
def test_the_model_calls_it_and_draws_no_warning(model, shop, question):
    model.replies = [reply(CALL)]
    answer = tabwright.ask(shop[0][0], question)
    assert (answer.value["change"], kinds(answer), len(answer.charts)) == (shop[1], [], 1)
    used = answer.to_json()["receipt"]["columns"]
    assert used == {"orders": ["date", "customer_id", "region", "amount"]}
    assert "explain_change(" in json.dumps(model.requests[0])


def test_private_values_reach_the_model_by_neither_its_errors_nor_its_account(model, shop):
    by_region = 'explain_change(orders, "amount", "region", "a", "b")'
    by_month = CALL.replace('06")', '06", by="region")')
    model.replies = [reply(by_region), reply(by_month), reply("result = len(orders)")]
    with tabwright.Session(shop[0][0], share="schema") as session:
        answer = session.ask("Why did it change?")
        session.ask("And how many orders are there?")
    assert "Zq81" in answer.attempts[0].reason and "Zq81" in str(answer.value)
    assert "Zq81" not in json.dumps(model.requests)


def test_the_steps_of_a_plan_call_it_and_hand_its_record_on(any_sandbox, shop, tmp_path):
    first = {"step": 1, "goal": "Explain the fall", "depends_on": [], "code": CALL}
    second = {"step": 2, "goal": "Give it", "depends_on": [1], "code": "result = step_1['change']"}
    plan = {"goal": "Why did amount fall?", "steps": [first, second]}
    written = tabwright.notebook(shop[0][0], tmp_path / "plan.ipynb", plan_file=plan)
    assert (written.matched, written.run.solution.value.to_json()) == (True, shop[1])


def test_a_table_of_its_name_wins(any_sandbox):
    tables = {"explain_change": pd.DataFrame({"x": [1, 2]})}
    assert tabwright.run(tables, "explain_change['x'].sum()").value == 3
