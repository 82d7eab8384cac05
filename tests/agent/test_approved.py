"""Approved answers: saving, matching, building on them, and staying right."""

import ast
import io
import itertools
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, strategies as st

import tabwright
from harness import SALES, TOTAL, kinds, reply
from tabwright.workflows.approved.constants import Constants
from tabwright.workflows.approved.expectations import applies, expected_of
from tabwright.workflows.approved.file import ApprovedAnswer, read_answer
from tabwright.workflows.approved.parameters import parameterise
from tabwright.workflows.approved.slots import values_in
from tabwright.workflows.approved.times import fixed_period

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


def test_no_file_or_sheet_stands_in_for_one_that_the_question_is_about(tmp_path):
    def stand_in(question, old, new, part=None):
        (folder := tmp_path / f"case_{len(list(tmp_path.iterdir()))}").mkdir()
        table = pd.read_csv(io.StringIO(SALES))
        if part:
            table.to_excel(folder / new, sheet_name="Budget", index=False)
        else:
            table.to_csv(folder / new, index=False)
        dataset = tabwright.describe(folder / new)
        (about,) = expected_of(dataset, {dataset.tables[0].name: ["amount"]}, "").values()
        tables = {"old": about | {"file": old, "part": part}}
        path = folder / "tabwright-answers" / "a.py"
        return applies(ApprovedAnswer(path, question, "", "df", tables=tables), dataset)

    assert stand_in("Total sales?", "sales_2025-01.csv", "sales_2025-02.csv")
    assert not stand_in("Total in January?", "sales_2025-01.csv", "sales_2025-02.csv")
    assert not stand_in("Total in January?", "sales_2025-01-01.csv", "sales_2025-02-01.csv")
    assert not stand_in("Total in the first quarter?", "orders_q1.csv", "orders_q2.csv")
    assert not stand_in("一月的总额", "sales_202501.csv", "sales_202502.csv")
    assert not stand_in("华东的总额", "销售_华东.csv", "销售_华南.csv")
    assert not stand_in("Total sales?", "sales.csv", "refunds.csv")
    assert stand_in("Total?", "book.xlsx", "book.xlsx", "Budget")
    assert not stand_in("Total?", "book.xlsx", "book.xlsx", "Actual")


def test_what_would_go_stale_or_astray_is_not_saved_so(model, sales):
    model.replies = [reply("len(df[df['region'] == 'North'])"), reply("len(df) - 4")]
    with tabwright.Session(sales) as session:
        session.ask("Rows in North?")
        path = session.ask("How many of those are large?", max_repairs=0).approve()
        assert read_answer(path).question == "Rows in North? How many of those are large?"
        with pytest.raises(tabwright.InputError, match="fixed date for “last month”"):
            session.run("len(df[df['day'] >= '2025-03-01'])", "Rows last month?").approve()
        with pytest.raises(tabwright.InputError, match="reads no data"):
            session.run("result = 12345", "Total?").approve()


@pytest.mark.parametrize(
    ("code", "is_fixed"),
    [
        ("df[df.day.dt.strftime('%Y%m') == '202503']", True),
        ("df[df.month == 'March']", True),
        ("df[df.month == df.month.max() - 1]", False),
        ("sql(\"FROM df WHERE m = date_trunc('month', today()) - interval 1 month\")", False),
    ],
)
def test_last_month_is_not_written_down(code, is_fixed):
    assert bool(fixed_period("sales last month", Constants(code))) == is_fixed


def test_a_column_that_moved_or_emptied_is_named(model, sales):
    tabwright.run(sales, "df.iloc[:, 2].sum()", "Total?").approve()
    table = pd.read_csv(sales)
    for kind, changed in (
        ("column_gone", table.assign(n=1).iloc[:, [0, 1, 4, 2]]),
        ("type_changed", table[:0]),
    ):
        changed.to_csv(sales, index=False)
        assert kind in kinds(tabwright.ask(sales, "Total?"))


def test_a_file_written_by_hand_keeps_to_its_data_and_its_parameters(sales, tmp_path):
    (other := tmp_path / "shops.csv").write_text(SHOPS)
    (folder := tmp_path / "tabwright-answers").mkdir()
    (folder / "count.py").write_text('"""How many sales?"""\nlen(df)')
    assert tabwright.answers(sales) and not tabwright.answers(other)
    idle = ApprovedAnswer(folder / "count.py", "Over 5?", "", "df.a > 5", {"n": 5}, {"n": "number"})
    idle.path.write_text(idle.text())
    assert "does not use n" in tabwright.answers(sales)[0].problem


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
        # A number that stays may have been worked out from the value.
        ("Per day in March?", "n = 31\ndf[df.month == 3].amount.sum() / n", None),
        ("Per day in March?", "sql('SELECT sum(a) / 31.0 FROM df WHERE month(day) = 3')", None),
        ("On the last day of March?", "df[(df.month == 3) & (df.day == 31)]", None),
        ("Mean of the top 5?", "df.amount.nlargest(5).sum() * 0.2", None),
        ("Mean of the top 100?", "df.amount.nlargest(100).sum() / 100", None),
        ("Trimmed by 5%?", "a.clip(a.quantile(0.05), a.quantile(0.95))", None),
        ("Mean of the last 3 months?", "n = 3\ndf[df.day >= '2025-10-01'].a.sum() / n", None),
        ("Gap to target in East?", "goal = 5000\ndf[df.region == 'East'].a.sum() - goal", None),
        # The code names the value in another place, or only shows it.
        ("Gap in Q1?", "df[df.quarter == 1].a.sum() - plan['Q1']", None),
        ("3月的差额", "df[df.month == 3].a.sum() - plan['3月']", None),
        ("Gap in 2025?", "df[df.year == 2025].a.sum() - budget_2025.a.sum()", None),
        ("Share of East?", "{'region': 'East', 'share': shares.iloc[0]}", None),
        # The code's range is not the question's.
        ("In March and April?", "df[df.month.between(3, 4)]", None),
        ("From March to April?", "df[df.month.isin([3, 4]) & (df.a > 0)]", None),
        ("截至1月的累计", "df[df.month == 1]", None),
        ("Since March 2025?", "df[(df.year == 2025) & (df.month >= 3)]", None),
        ("In 2025 before tax?", "df[df.day >= '2025-01-01']", None),
        (
            "Share over 100?",
            "sql('SELECT 100.0 * count(*) FILTER (a > 100) / count(*) FROM df')",
            "sql(f'SELECT 100.0 * count(*) FILTER (a > {threshold}) / count(*) FROM df')",
        ),
        (
            "Top 2?",
            "sql('SELECT a, b FROM df GROUP BY 1, 2 LIMIT 2')",
            "sql(f'SELECT a, b FROM df GROUP BY 1, 2 LIMIT {how_many}')",
        ),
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
