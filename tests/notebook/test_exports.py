"""Logged answers, plans and conversations as notebooks."""

import json
from pathlib import Path

import pandas as pd
import pytest

import tabwright
from harness import SALES, reply


def test_a_logged_answer_keeps_the_looks_that_it_needs(cli, model, sales, read):
    model.replies = [
        reply("print(df.columns)"),
        reply("big = df[df['amount'] > 15]\ndisplay(len(big))"),
        reply("big['amount'].sum()"),
    ]
    cli("ask", sales, "What do large orders add up to?")
    assert cli("log", "last", "--notebook", "x.ipynb", "--json").json["matched"]
    notebook = read("x.ipynb")
    assert notebook.values[-1] == "100" and notebook.printed.endswith("3\n")
    assert "df.columns" not in notebook.code[-1].source
    assert cli("log", "last", "--json").json["value"] == 100


def test_data_that_changed_since_gives_new_outputs_and_says_so(cli, model, sales, read):
    model.replies = [reply("result = int(df['amount'].sum())"), "It is 115."]
    cli("ask", sales, "Total?", "--explain")
    sales.write_text(SALES + "East,tea,1000,2025-04-01\n")
    (difference,) = cli("log", "last", "--notebook", "x.ipynb", "--json").json["differences"]
    notebook = read("x.ipynb")
    assert "115 became 1115" in difference and "data has changed" in difference
    assert notebook.values[-1] == "1115" and "It is 115" not in notebook.prose

    sales.write_text("other\n1\n")
    done = cli("log", "last", "--notebook", "y.ipynb", "--json")
    assert done.status == 1 and "KeyError" in done.json["differences"][0]
    assert "1115" not in read("y.ipynb").values and "115" not in read("y.ipynb").values


def test_a_plan_that_was_only_written_is_run(cli, model, sales, read, plan_file):
    model.replies = [plan_file(("Rows", "result = len(sales)")).read_text()]
    cli("plan", sales, "Count")
    assert cli("log", "last", "--notebook", "x.ipynb").status == 0
    assert read("x.ipynb").values[-1] == "5"


def test_a_run_without_an_answer_makes_no_notebook(cli, model, sales):
    model.replies = [reply("cannot_answer('No costs.')")]
    cli("ask", sales, "Profit?")
    done = cli("log", "last", "--notebook", "x.ipynb")
    assert done.status == 2 and "no answer" in done.err


def test_a_session_on_a_frame_runs_in_jupyter(model, sales, tmp_path, read, plan_file, tool):
    frame = pd.read_csv(sales, parse_dates=["day"]).astype({"product": "category"})
    steps = plan_file(
        ("Spoil", "top['amount'] = 0\nsales.drop(index=0, inplace=True)\nresult = len(sales)"),
        ("Top", "result = int(top['amount'].sum())"),
    )
    model.replies = [
        reply("top = sales.nlargest(2, 'amount')\nprint(top.shape)"),
        reply("result = {'rows': len(sales)}"),
        reply("sales.drop(index=1, inplace=True)\nresult = nope"),
    ]
    with tabwright.Session({"sales": frame}) as session:
        with pytest.raises(tabwright.InputError, match="nothing to export"):
            session.to_notebook(tmp_path / "x.ipynb")
        session.ask("How many rows?")
        session.run("dict(result, most=int(sales['amount'].max()))")
        session.run("result['rows'] = 0")
        session.ask("Fail", max_repairs=0)
        session.run("sales['amount'] = 0\nlen(sales)")
        session.undo()
        session.ask("Plan", plan_file=json.loads(steps.read_text()))
        session.run("print(step_1, result, len(sales), top['amount'].sum())")
        written = session.to_notebook(tmp_path / "x.ipynb")
        again = session.to_notebook(tmp_path / "y.py")
        assert session.run("len(sales)").value == 5

    assert written.differences == () and len(written.not_done) == 1
    (copy,) = written.data_files
    assert copy.parent == tmp_path and again.data_files == (copy,)
    pd.testing.assert_frame_equal(pd.read_parquet(copy), frame)
    assert "nope" not in written.path.read_text()

    tool("jupyter", "execute", "--inplace", "x.ipynb", cwd=tmp_path)
    notebook = read(written.path)
    assert notebook.values == [
        "{'rows': 5}",
        "{'rows': 5, 'most': 50}",
        "{'rows': 0, 'most': 50}",
        "4",
        "80",
    ]
    assert notebook.printed.endswith("4 80 5 80\n")
    assert tool("python", again.path, cwd=Path(tmp_path.anchor)).endswith("4 80 5 80\n")
