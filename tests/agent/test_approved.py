"""Approved answers: saving, matching, building on them, and staying right."""

import ast
import itertools
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, strategies as st

import tabwright
from harness import SALES, TOTAL, kinds, reply
from tabwright.workflows.approved.file import ApprovedAnswer, read_answer
from tabwright.workflows.approved.parameters import parameterise
from tabwright.workflows.approved.slots import values_in

QUESTION = "What was the total amount in North above 5 in 2025?"
CODE = """rows = df[(df['region'] == 'North') & (df['amount'] > 5) & (df['day'].dt.year == 2025)]
result = int(rows['amount'].sum())"""


@pytest.fixture
def approved(model, sales):
    return tabwright.run(sales, CODE, QUESTION).approve("north")


def test_the_same_question_or_other_values_need_no_model(
    cli, model, sales, each_sandbox, monkeypatch
):
    model.replies = [reply(CODE, "Amounts are gross.")]
    cli("ask", sales, QUESTION)
    done = cli("approve", "last", "--name", "north")
    text = Path("tabwright-answers/north.py").read_text()
    assert "other values of region, year, threshold" in done.out
    assert all(
        part in text for part in (QUESTION, "Amounts are gross.", "region = 'North'", "'day'")
    )

    monkeypatch.delenv("ANTHROPIC_API_KEY")
    sales.write_text(SALES + "South,tea,100,2025-04-01\n")
    asked = "what was the total amount in south above 19.5 in 2025"
    answer = cli("ask", sales, asked, "--json", "--model", "anthropic:none").json
    assert (answer["value"], answer["trust"], answer["usage"]["calls"]) == (120, "verified", 0)
    assert answer["approved"]["values"] == {"region": "South", "threshold": 19.5, "year": 2025}
    assert "This is north" in cli("ask", sales, QUESTION).out
    assert cli("replay", answer["id"], "--json").json["same"]
    assert "--force" in cli("approve", answer["id"], "--name", "north").err
    assert [t["name"] for t in cli("describe", ".", "--json").json["tables"]] == ["sales"]
    assert not cli("describe", ".", "--json").json["skipped"]


def test_any_other_difference_goes_to_the_model(approved, model, sales):
    changes = [
        ("North", "not North"),
        ("total", "mean"),
        ("North", "North and South"),
        ("above", "below"),
        ("2025", "2025 for tea"),
        ("North", "Atlantis"),
        ("North", "tea"),
        ("5", "5%"),
    ]
    model.replies = lambda text: reply("len(df)")
    with tabwright.Session(sales) as session:
        for old, new in changes:
            assert session.ask(QUESTION.replace(old, new, 1), max_repairs=0).trust != "verified"
        assert session.ask(QUESTION, approved=False, max_repairs=0).value == 5
        assert "<approved>" not in model.texts[-1]
        assert session.ask(QUESTION).trust == "verified"
        session.run("df['amount'] *= 2\nlen(df)")
        assert session.ask(QUESTION, max_repairs=0).trust != "verified"


def test_the_model_may_call_it_or_build_on_it(approved, model, sales):
    model.replies = [
        reply("result = north(region='South')"),
        reply("north() / len(df) + north('East')"),
    ]
    called = tabwright.ask(sales, "How much did South sell, small amounts apart?")
    assert "north(region='North', year=2025, threshold=5)" in model.texts[0]
    assert (called.value, called.trust) == (20, "verified")
    built = tabwright.ask(sales, "What is that total amount per row, plus East's?")
    assert (built.value, built.to_json()["builds_on"]) == (58, ["north"])
    assert built.trust != "verified" and "builds on north" in built._repr_html_()
    approved.unlink()
    assert tabwright.replay(built).same


@pytest.mark.parametrize("privacy", [{"share": "stats"}, {"hide": "region"}])
def test_its_text_is_as_private_as_the_data(approved, model, sales, privacy):
    approved.write_text(
        approved.read_text()
        .replace("rows", "marker_4471")
        .replace("?\n", "?\n\nRule: marker_4471\n", 1)
    )
    model.replies = ["It is {answer}.", reply("len(df)"), "Fine."]
    with tabwright.Session(sales, **privacy) as session:
        assert session.ask(QUESTION, explain=True).trust == "verified"
        session.ask("How many rows have a total amount?", max_repairs=0)
        session.ask("What does this mean?")
    assert len(model.texts) == 3 and not any("marker_4471" in text for text in model.texts)


ORDERS = "id,shop,kind,amount\n1,A,tea,5\n2,B,pot,7\n3,A,cup,9\n4,B,tea,1\n"
SHOPS = "shop,city\nA,Oslo\nB,Rome\n"
JOINED = """both = orders.merge(shops, on='shop')
both['group'] = both['kind'].map({'tea': 'leaf', 'pot': 'ware', 'cup': 'ware'})
result = int(both.loc[(both['city'] == 'Oslo') & (both['group'] == 'ware'), 'amount'].sum())"""


def test_each_drift_is_named_and_fails_the_test(cli, tmp_path):
    files = {"orders.csv": ORDERS, "shops.csv": SHOPS}
    for name, text in files.items():
        Path(name).write_text(text)
    tabwright.run(list(files), JOINED, "What did ware bring in?").approve()
    Path("orders.csv").write_text(ORDERS + "5,A,pot,100\n")
    done = cli("answers", *files, "--test")
    assert done.status == 0 and "109 (last: 9)" in done.out
    drifts = {
        "column_gone": ("orders.csv", ORDERS.replace("amount", "sum")),
        "type_changed": (
            "orders.csv",
            ORDERS.replace(",5\n", ",five\n").replace(",9\n", ",nine\n"),
        ),
        "value_gone": ("shops.csv", SHOPS.replace("Oslo", "Bergen")),
        "new_category": ("orders.csv", ORDERS + "5,B,jug,2\n"),
        "key_repeats": ("shops.csv", SHOPS + "B,Pisa\n"),
        "spelling_variants": ("shops.csv", SHOPS.replace("Rome", "OSLO")),
    }
    for kind, (changed, text) in drifts.items():
        for name, content in (files | {changed: text}).items():
            Path(name).write_text(content)
        done = cli("answers", ".", "--test", "--json")
        (one,) = done.json["answers"]
        assert (done.status, one["trust"]) == (1, "doubtful"), kind
        assert kind in [warning["kind"] for warning in one["warnings"]]


def test_warnings_are_said_first_and_then_accepted(cli, sales):
    sales.write_text(SALES + ",tea,1,2025-04-01\n")
    tabwright.run(sales, "df.groupby('region')['amount'].sum()", "Amount by region?")
    assert "leaves out 1 of 6 rows" in cli("approve", "last").err
    again = tabwright.ask(sales, "Amount by region?")
    assert (again.trust, kinds(again)) == ("verified", ["missing_group_keys"])


def test_it_keeps_what_it_builds_on_and_follows_next_months_file(model, sales, tmp_path):
    model.replies = [
        reply("big = df[df['amount'] > 9]\nlen(big)"),
        reply("int(big['amount'].sum())"),
        reply("int(big['amount'].sum()) - 10 * len(big)"),
    ]
    with tabwright.Session(sales) as session:
        for said in ("How many are large?", "What is the large total?", "No, less a fee for each"):
            answer = session.ask(said, max_repairs=0)
    answer.approve()
    (july := tmp_path / "sales_july.csv").write_text(SALES + "East,tea,110,2025-07-01\n")
    again = tabwright.ask(july, "What is the large total?")
    assert (again.value, again.trust) == (170, "verified")
    (other := tmp_path / "refunds.csv").write_text(SALES)
    assert tabwright.answers(other) == []


def test_a_file_from_someone_else_is_scanned_and_a_broken_one_skipped(cli, sales):
    (folder := Path("tabwright-answers")).mkdir()
    (folder / "total.py").write_bytes(f'\ufeff"""总额是多少？"""\r\n{TOTAL}\r\n'.encode())
    (folder / "nosy.py").write_text('"""Rows?"""\nopen("planted", "w").close()\nresult = 1')
    (folder / "cut.py").write_text('"""Mean?"""\nresult = (')
    done = cli("ask", sales, "总额是多少", "--json")
    assert (done.json["value"], done.json["trust"]) == (115, "verified") and "cut.py" in done.err
    assert cli("ask", sales, "Rows?", "--json").json["attempts"][0]["outcome"] == "rejected"
    assert not Path("planted").exists()
    assert cli("answers", sales).status == 0 and cli("answers", sales, "--test").status == 1


def test_a_scored_batch_ignores_them_unless_told(approved, cli, model, sales):
    Path("q.jsonl").write_text(
        f'{{"id": 1, "file": "sales.csv", "question": "{QUESTION}", "expected": 40}}'
    )
    model.replies = lambda text: reply(CODE)
    cli("batch", "q.jsonl", "-o", "a.jsonl")
    cli("batch", "q.jsonl", "-o", "b.jsonl", "--approved")
    assert len(model.requests) == 1 and '"verified"' in Path("b.jsonl").read_text()


@pytest.mark.parametrize(
    ("question", "code", "rewritten"),
    [
        (
            "Top 3 in East?",
            "df.query(\"region == 'East'\").head(3).round(3)",
            "df.query(f\"region == '{region}'\").head(how_many).round(3)",
        ),
        (
            "Sales in 2025?",
            "df[df.day.between('2025-01-01', '2026-01-01')]",
            "df[df.day.between(f'{year}-01-01', f'{(year + 1)}-01-01')]",
        ),
        ("2025年3月的销量", "df[df.m == '2025-03']", "df[df.m == f'{year}-{month:02}']"),
        ("Above 10%?", "df[df.rate > 0.1]", "df[df.rate > share]"),
        ("Sales in East?", "df[df.region.isin(['East', 'Eastern'])]", None),
        ("Sales in East?", "df[df.region.map({'East': 1, 'West': 2}) == 1]", None),
        ("Sales in March?", "df[df.day.between('2025-03-01', '2025-03-15')]", None),
        ("March against April?", "df[df.day.between('2025-03-01', '2025-04-01')]", None),
        ("Sales in 2025?", "df[df.day >= '2025-01-01']", None),
        ("Sales in Q1?", "df[df.day.dt.month <= 3]", None),
        ("From 2024 to 2025?", "df[df.year.isin([2024, 2025])]", None),
        ("Per day in March?", "df[df.month == 3].amount.sum() / 31", None),
        ("Above 100?", "df[(df.amount > 100) & (df.pct <= 100)]", None),
        ("Sales in East?", "df[df.region == 'East'].amount / targets.east", None),
        ("Sales in East?", "df[df.region == 'East'].agg(east_sales=('amount', 'sum'))", None),
        (
            "The last 30 days?",
            "end - pd.Timedelta(days=29)",
            "end - pd.Timedelta(days=threshold - 1)",
        ),
        ("超过2万的", "low, n = 2 * 10000, 7", "low, n = threshold, 7"),
        ("下半年的", "df.month.between(7, 12)", "df.month.between((6 * half - 5), (6 * half))"),
        ("The lowest of the top 5?", "df.head(5).iloc[4]", None),
        ("Sales in 2025?", "df[df.year == 2025].amount / df[df.year == 2019].amount", None),
    ],
)
def test_a_value_is_a_parameter_only_if_all_of_it_can_change(question, code, rewritten):
    found = parameterise(question, code, {"df.region": ["East", "West"]})
    assert found.code == (rewritten or code)


@pytest.mark.parametrize(
    "code",
    [
        "(days >= '2025-04-01') & (days < '2025-07-01')",
        "days.between(pd.Timestamp(2025, 4, 1), '2025-06-30')",
        "(days.dt.year == 2025) & days.dt.month.isin([4, 5, 6])",
        "days.dt.to_period('Q') == '2025Q2'",
    ],
)
def test_a_period_moves_whole(code):
    days = pd.Series(pd.date_range("2023-01-01", "2026-12-31"))
    found = parameterise("Sales in Q2 2025?", code, {})
    for year, quarter in itertools.product((2023, 2024), range(1, 5)):
        kept = eval(found.code, {"pd": pd, "days": days, "year": year, "quarter": quarter})
        assert kept.equals((days.dt.year == year) & (days.dt.quarter == quarter))


@pytest.mark.parametrize(
    ("question", "code", "asked", "values"),
    [
        ("Rows for pots?", "df[df.kind == 'Pot']", "rows for gift boxes", ["Gift box"]),
        ("4到6月前三的", "df[df.month.between(4, 6)].head(3)", "7到12月前五的", [7, 12, 5]),
        (
            "2025年5月2日前的5笔",
            "df[df.day < '2025-05-02'].head(5)",
            "2024年1月9日前的3笔",
            ["2024-01-09", 3],
        ),
        ("4到6月的", "duckdb.sql('FROM df WHERE month(day) BETWEEN 4 AND 6')", "1到2月的", [1, 2]),
        ("4到6月的", "df[df.month.between(4, 6)]", "11到2月的", None),
    ],
)
def test_other_values_are_read_as_people_write_them(question, code, asked, values):
    found = parameterise(question, code, {"df.kind": ["Pot", "Gift box"]})
    answer = ApprovedAnswer(Path("a.py"), question, "", found.code, found.values, found.kinds)
    read = values_in(asked, answer, lambda name: {"gift box": "Gift box"})
    assert (read and list(read.values())) == values


@given(st.text("a中\"'\\{} \n#", min_size=1).filter(str.strip), st.text("a\"'\\\n "))
def test_any_question_survives_its_file(tmp_path_factory, question, value):
    path = tmp_path_factory.getbasetemp() / "any.py"
    path.write_text(
        ApprovedAnswer(path, question, "", "x", {"x": value}, {"x": "t.x"}).text(), "utf-8"
    )
    read = read_answer(path)
    assert (read.question.split(), read.parameters) == (question.split(), {"x": value})
    assert ast.dump(ast.parse(read.code)) == ast.dump(ast.parse("x"))
