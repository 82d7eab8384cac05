"""`tabwright notebook` with a goal or a plan."""

import hashlib
import json
from pathlib import Path

import pytest

from harness import reply
from loopback import Failure

BY_REGION = "result = sales.groupby('region')['amount'].sum()"
TOTAL = "result = int(df['amount'].sum())"


def plan(*steps):
    listed = [
        {"step": n, "goal": goal, "depends_on": needs, "expected_output": "", "code": code}
        for n, (goal, code, *needs) in enumerate(steps, 1)
    ]
    return json.dumps({"goal": "a goal", "steps": listed})


def test_a_goal_gives_findings_first_and_no_failed_attempt(cli, model, sales, read, each_sandbox):
    model.replies = [
        plan(
            ("Sales by region. All rows count.", "result = sales['amout'].sum()"),
            ("Chart", "step_1.plot.bar(title='Sales')", 1),
        ),
        reply(BY_REGION, "Amounts are gross."),
        "- **East** sold most, 50.\n- That is 77% more than last year.",
    ]
    done = cli("notebook", sales, "Where do we sell?", "-o", "x.ipynb", "--json")
    assert (done.status, done.json["matched"], done.json["usage"]["calls"]) == (0, True, 3)
    assert "sections of a report" in model.texts[0]

    notebook = read("x.ipynb")
    assert notebook.headings == [
        "# Where do we sell?",
        "## Key figures: 2025-03 against 2025-02",
        "## Findings",
        "## Reading the data",
        "## 1. East has the highest amount (50), ahead of North (40)",
        "## 2. East has the highest amount (50), ahead of North (40)",
        "## Appendix: the data",
        "## Appendix: method",
        "### 1. Sales by region",
        "### 2. Chart",
    ]
    assert "- East sold most, 50.\n- That is 77%[?] more" in notebook.prose
    assert "All rows count." in notebook.prose and "Amounts are gross." in notebook.prose
    assert "amout" not in Path("x.ipynb").read_text()
    assert notebook.values[-1].split() == [
        "region",
        "amount",
        "East",
        "50",
        "North",
        "40",
        "South",
        "25",
    ]
    assert notebook.pictures == 1
    assert notebook.code[0].source == 'sales_path = "sales.csv"'
    assert notebook.code[0].metadata.tags == ["parameters"]

    record = notebook.record
    assert (record.rerun.matched, record.rerun.values_compared) == (True, 2)
    assert record.rerun.sandbox == each_sandbox
    assert record.files[0].sha256 == hashlib.sha256(sales.read_bytes()).hexdigest()
    assert record.libraries.keys() >= {"python", "pandas", "numpy", "matplotlib"}


def test_chinese_goal_and_a_model_that_fails_at_the_findings(cli, model, sales, read):
    model.replies = [plan(("销售总额", TOTAL)), Failure(400)]
    done = cli("notebook", sales, "分析 amount 的总额", "-o", "x.ipynb")
    notebook = read("x.ipynb")
    assert done.status == 0 and "no findings" in done.err
    assert notebook.headings[1:] == [
        "## 关键指标：2025-03 对比 2025-02",
        "## 主要发现",
        "## 读取数据",
        "## 1. 销售总额：115",
        "## 附录：数据与质量",
        "## 附录：方法",
        "### 1. 销售总额",
    ]
    assert "销售总额：115。" in notebook.prose and "模型未能撰写" in notebook.prose


def test_private_values_reach_the_findings_and_not_the_model(cli, model, sales, read):
    model.replies = [plan(("Total", TOTAL)), "The total is {step_1}."]
    cli("notebook", sales, "Total?", "-o", "x.ipynb", "--share", "schema")
    assert "The total is 115." in read("x.ipynb").prose
    assert not any("115" in text for text in model.texts)


def test_steps_that_were_not_done_are_said_to_be_so(cli, model, sales, read, plan_file):
    path = plan_file(
        ("Total", TOTAL),
        ("Profit", "cannot_answer('There are no costs.')"),
        ("Broken", "result = sales['amout']"),
        ("Margin", "result = step_2 / step_1", 1, 2),
    )
    model.replies = lambda text: "No plan."
    done = cli("notebook", sales, "--plan-file", path, "-o", "x.ipynb", "--max-repairs", 0)
    notebook = read("x.ipynb")
    assert done.status == 1 and "amout" in done.err
    assert notebook.record.not_done == ["Profit", "Broken", "Margin"]
    assert notebook.prose.count("**Not done:**") == 3
    assert "There are no costs." in notebook.prose and "It needs a step" in notebook.prose
    assert "amout" not in Path("x.ipynb").read_text()


def test_nothing_is_written_without_a_plan(cli, model, sales):
    model.replies = lambda text: "No plan."
    done = cli("notebook", sales, "Review sales.csv", "-o", "x.ipynb")
    assert done.status == 1 and "No notebook was written" in done.err
    assert not Path("x.ipynb").exists()


def test_no_step_leaks_into_the_next(cli, model, sales, read, plan_file):
    path = plan_file(
        ("Listed early", "result = int(step_4.sum())", 4),
        ("In place", "df.drop(index=[0], inplace=True)\nsum = len(sales)\nkept = 1\nsum"),
        ("Builtin", "np = sum(sales['amount'].tolist())\nresult = np"),
        ("Regions", BY_REGION),
        ("Doubled", "step_4 *= 2\nsales = sales.head(1)\nresult = int(step_4.sum())", 4),
        ("Again", "[int(np.sum(step_4)), len(df), step_2]", 2, 4),
    )
    done = cli("notebook", sales, "--plan-file", path, "-o", "x.ipynb", "--json")
    assert done.json["differences"] == [] and done.json["value"] == [115, 5, 4]
    assert read("x.ipynb").record.rerun.values_compared == 6
    assert not model.requests


def test_unseeded_randomness_is_reported(cli, sales, read, plan_file):
    path = plan_file(
        ("Unseeded", "result = float(sales['amount'].sum() * np.random.rand())"),
        ("Seeded", "result = sales.sample(3, random_state=1)"),
    )
    done = cli("notebook", sales, "--plan-file", path, "-o", "x.ipynb")
    notebook = read("x.ipynb")
    (difference,) = notebook.record.rerun.differences
    assert difference.startswith("Unseeded: ") and "seed" in difference
    assert done.status == 0 and difference in done.err
    assert not notebook.record.rerun.matched
    assert "not everything came out the same" in notebook.node.cells[0].source


def test_a_step_may_use_the_numbers_of_a_chart(cli, sales, read, plan_file):
    path = plan_file(
        ("Chart", "sales.groupby('region')['amount'].sum().plot.bar()"),
        ("Tallest bar", "result = float(step_1.iloc[:, -1].max())", 1),
    )
    assert cli("notebook", sales, "--plan-file", path, "-o", "x.ipynb", "--json").json["matched"]
    assert "do not follow other data" in read("x.ipynb").prose


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["sales.csv", "Review", "-o", "taken.ipynb"], "--force"),
        (["sales.csv", "Review", "-o", "x.pdf"], "must end in"),
        (["sales.csv", "Review", "-o", "nowhere/x.html"], "does not exist"),
        (["sales.csv", "sale.csv", "-o", "x.ipynb"], "Did you mean 'sales.csv'"),
        (["sales.csv", " ", "-o", "x.ipynb"], "empty"),
        (["-o", "x.ipynb"], "one or more files"),
        (["sales.csv"], "--output"),
    ],
)
def test_wrong_calls_cost_no_work(cli, model, sales, arguments, said):
    Path("taken.ipynb").write_text("mine")
    done = cli("notebook", *arguments)
    assert done.status == 2 and said in done.err
    assert Path("taken.ipynb").read_text() == "mine" and not model.requests


def test_the_data_is_never_the_target(cli, model):
    import pandas as pd

    pd.DataFrame({"a": [1, 2]}).to_excel("book.xlsx", index=False)
    before = Path("book.xlsx").read_bytes()
    done = cli("notebook", "book.xlsx", "Review", "-o", "book.xlsx", "--force")
    assert done.status == 2 and "the data itself" in done.err
    assert Path("book.xlsx").read_bytes() == before and not model.requests


def test_force_replaces_a_file_whole_or_not_at_all(cli, sales, plan_file, monkeypatch, read):
    def full_disk(document, path):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    Path("x.ipynb").write_text("mine")
    path = plan_file(("Total", TOTAL))
    with monkeypatch.context() as patch:
        patch.setattr("tabwright.export.ipynb.write", full_disk)
        done = cli("notebook", sales, "--plan-file", path, "-o", "x.ipynb", "--force")
    assert done.status == 2 and "--notebook" in done.err
    assert Path("x.ipynb").read_text() == "mine" and not list(Path().glob(".tabwright-*"))
    assert cli("log", "last", "--notebook", "x.ipynb", "--force").status == 0
    assert read("x.ipynb").values[-1] == "115"
