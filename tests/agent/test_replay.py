import csv
import json

import pandas as pd

import tabwright
from harness import TOTAL, reply

JOIN = """large = sales[sales['amount'] >= 10]
result = large.merge(prices, on='product').groupby('region')['price'].sum()"""


def run_script(cli, tmp_path, code, *files):
    (tmp_path / "script.py").write_text(code)
    return cli("run", "script.py", *files, "--json").json


def test_replay_needs_no_model_and_says_whether_the_value_is_the_same(cli, model, sales):
    model.replies = [reply("n = np.random.rand()\nprint(n)"), reply("df['amount'].sum() + n")]
    first = cli("ask", sales, "Total?", "--json").json
    again = cli("replay", first["id"][:6], "--json").json
    assert (again["value"], again["previous"], again["same"]) == (first["value"],) * 2 + (True,)
    assert (again["usage"]["calls"], len(model.requests)) == (0, 2)

    sales.write_text("amount\n1\n")
    assert "Changed" in cli("replay", first["id"]).out


def test_other_files_take_the_old_names_and_changed_columns_are_named(cli, sales, tmp_path):
    first = run_script(cli, tmp_path, "sales['amount'].sum()", sales)
    (tmp_path / "april.csv").write_text("region,amount,day\nWest,1.5,soon\nWest,2,later\n")
    new = cli("replay", first["id"], "april.csv", "--json").json
    assert (new["value"], new["previous"], new["same"]) == (3.5, 115, False)
    assert {(change["kind"], change["column"]) for change in new["changes"]} == {
        ("column_gone", "product"),
        ("type_changed", "amount"),
        ("type_changed", "day"),
    }

    (tmp_path / "may.csv").write_text("region,total\nWest,1\n")
    broken = cli("replay", first["id"], "may.csv")
    assert broken.status == 1
    assert "'amount' of sales has gone" in broken.out


def test_reading_options_are_replayed(cli, tmp_path):
    (tmp_path / "d.csv").write_text("day\n03/04/2024\n")
    first = run_script(cli, tmp_path, "df['day'].max()", "d.csv", "--dayfirst")
    assert cli("replay", first["id"], "--json").json["value"] == "2024-04-03"


def test_a_follow_up_after_a_plan_is_worked_out_afresh(cli, sales, tmp_path):
    step = {"step": 1, "goal": "g", "depends_on": [], "expected_output": "", "code": TOTAL}
    with tabwright.Session(sales) as session:
        session.ask("Total?", plan_file={"goal": "g", "steps": [step]})
        last = session.run("step_1 + len(df)")
    (tmp_path / "april.csv").write_text("amount\n7\n")
    assert cli("replay", last.id, "april.csv", "--json").json["value"] == 8


def test_an_answer_about_a_dataframe_replays_from_the_cache(cli):
    with tabwright.Session(pd.DataFrame({"amount": [1, 2]})) as session:
        answer = session.run(TOTAL)
    assert cli("replay", answer.id, "--json").json["same"] is True


def test_a_failure_cannot_be_replayed(cli, sales, tmp_path):
    assert cli("replay", run_script(cli, tmp_path, "1 / 0", sales)["id"]).status == 2


def test_the_rows_behind_a_step_open_and_export(cli, model, sales, tmp_path):
    (tmp_path / "prices.csv").write_text("product,price\ntea,2\npot,9\n")
    answer = run_script(cli, tmp_path, JOIN, sales, "prices.csv")
    assert [(s["rows_in"], s["rows_out"]) for s in answer["receipt"]["steps"]] == [
        (5, 4),
        (4, 3),
        (3, 2),
    ]
    filtered = cli("log", answer["id"], "--rows", "1", "--json").json["value"]
    assert filtered["dropped"]["rows"] == [["South", "tea", 5, "2025-02-12"]]
    assert "cup" in cli("log", answer["id"], "--rows", "2", "--out", "rows.csv").out
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["product"] for row in rows if row["row_was"] == "unmatched"] == ["cup"]
    assert cli("log", answer["id"], "--rows", "9").status == 2
    assert model.requests == []


def test_the_rows_of_a_plan_step(cli, sales, tmp_path):
    steps = [
        {"step": 1, "depends_on": [], "code": "df['amount'].mean()"},
        {"step": 2, "depends_on": [1], "code": "len(df[df['amount'] > step_1])"},
    ]
    plan = {"goal": "g", "steps": [step | {"goal": "g", "expected_output": ""} for step in steps]}
    (tmp_path / "p.json").write_text(json.dumps(plan))
    assert "[2.1]" in cli("ask", sales, "--plan-file", "p.json").out
    assert len(cli("log", "last", "--rows", "2.1", "--json").json["value"]["kept"]["rows"]) == 2


def test_sheets_and_a_folders_files_keep_their_places_by_name(cli, tmp_path):
    def workbook(name, **sheets):
        with pd.ExcelWriter(tmp_path / name) as writer:
            for sheet, amount in sheets.items():
                pd.DataFrame({"amount": [amount]}).to_excel(writer, sheet_name=sheet, index=False)
        return name

    code = "budget_Plan.amount.sum() - budget_Actual.amount.sum() + df.amount.sum()"
    first = run_script(cli, tmp_path, code, workbook("budget.xlsx", Plan=30, Actual=3))
    turned = workbook("next.xlsx", Actual=3, Plan=30)
    assert cli("replay", first["id"], turned, "--json").json["value"] == first["value"] == 57

    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "sales.csv").write_text("amount\n30\n")
    first = run_script(cli, tmp_path, TOTAL, "data")
    (tmp_path / "data" / "added.csv").write_text("amount\n3\n")
    assert cli("replay", first["id"], "--json").json["value"] == 30


def test_a_stale_turn_blocks_only_the_answers_that_build_on_it(cli, sales, tmp_path):
    with tabwright.Session(sales) as session:
        session.run("north = df[df['region'] == 'North']\nlen(north)")
        apart, building = session.run(TOTAL), session.run("north['amount'].sum()")
    (tmp_path / "april.csv").write_text("amount\n7\n")
    assert cli("replay", apart.id, "april.csv", "--json").json["value"] == 7
    assert "no longer runs" in cli("replay", building.id, "april.csv", "--json").json["reason"]
