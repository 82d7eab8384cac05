"""Numbers as people write them, and prose that is checked."""

import re

import pandas as pd
import pytest
from hypothesis import given, strategies as st

import tabwright
from harness import TOTAL, kinds, last_message, reply
from tabwright.cli.answers import view_of
from tabwright.core.prose import Computed, ground
from tabwright.records.solution import Solution
from tabwright.values.format import FRACTION, QUANTITY, format_column, format_number, format_percent
from tabwright_sandbox.values.value import Value

REGIONS = pd.DataFrame(
    {
        "region": ["East", "North", "华南", "West", "Total"],
        "revenue": [389_556.84, 200_000, 90_500, 90_500, 770_556.84],
        "orders": [10, 40, 5, 7, 62],
        "growth": [-0.12, 0.3, 0.05, -0.2, 0.01],
    }
)
MONTHS = pd.DataFrame({"month": ["2025-04", "2025-05", "2025-06"], "sales": [70, 90, 35]})


def checked(text):
    values = {"step_1": REGIONS, "step_2": MONTHS}
    solutions = {name: Solution("answered", value=Value.of(v)) for name, v in values.items()}
    return ground(text, "", {name: Computed("", one) for name, one in solutions.items()})


@pytest.mark.parametrize(
    "text",
    [
        "East has the highest revenue, about 390,000, and North the most orders.",
        "East leads with over 380,000, ahead of North.",
        "North is second highest in revenue.",
        "华南 and West are tied for the lowest revenue.",
        "East fell by 12%, while North grew 30%.",
        "West had the largest fall.",
        "Sales peaked in May, and fell from 90 to 35 in June.",
        "华南的 orders 最少，但增长了 5%。",
        "If West rose, it would be highest.",
        "Excluding East, North is the largest.",
        "West needs the most attention.",
        "Most of the revenue of West is small.",
        "Sales rose until May and then fell.",
        "Sales are down from May.",
        "The biggest risk is West, with less than 100,000.",
        "North is No. 1 in orders, and has more orders than East.",
        "West 出现负增长，需要提高 revenue。",
    ],
)
def test_true_claims_and_roundings_pass(text):
    assert checked(text).text == text


@pytest.mark.parametrize(
    "marked",
    [
        "North has the highest[?] revenue.",
        "North leads[?], with 200,000.",
        "West is highest[?] and East is lowest[?] in revenue.",
        "East and North are tied[?].",
        "East rose[?] by 12%.",
        "North fell[?].",
        "East grew most[?].",
        "April had the highest[?] sales. May had the lowest[?].",
        "Sales rose[?] from 90 to 35.",
        "Sales rose[?] in June.",
        "Sales peaked[?] in April.",
        "华南的 revenue 最高[?]。",
        "华南的 revenue 占比最高[?]。",
        "华南的需求和 revenue 最高[?]。",
        "华南下降[?]了 5%。",
        "East sold about 350,000[?].",
        "North has higher[?] revenue than East.",
        "North has the highest[?] revenue, so we should invest there.",
        "West is the fastest[?]-growing region.",
        "华南的 orders 高于[?] West。",
        "六月的 sales 最高[?]。",
    ],
)
def test_false_claims_are_marked(marked):
    prose = checked(marked.replace("[?]", ""))
    assert prose.text == marked and prose.warnings


@given(st.lists(st.integers(1, 10**6), min_size=3, max_size=6, unique=True), st.integers(0, 2))
def test_only_the_highest_may_be_called_so(numbers, place):
    value = Value.of({f"Shop{chr(65 + n)}": number for n, number in enumerate(numbers)})
    findings = {"answer": Computed("", Solution("answered", value=value))}
    prose = ground(f"Shop{chr(65 + place)} is highest.", "", findings)
    assert bool(prose.refuted) == (numbers[place] != max(numbers))


@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=5))
def test_a_written_number_is_near_its_value_and_never_a_false_zero(numbers):
    for number, text in zip(numbers, format_column(numbers, unit=QUANTITY), strict=True):
        read = float(text.replace(",", ""))
        assert abs(read - number) <= 0.5001 and (read == 0) == (number == 0)


def test_units_are_written_as_people_do():
    assert [format_number(n, u) for n, u in ((-1234.5, "$"), (0.1463, FRACTION), (5.0, "kg"))] == [
        "-$1,234.50", "14.6%", "5 kg",
    ]  # fmt: skip
    assert format_column([10842.0, 9000.0, 1.234e-5]) == ["10,842.00", "9,000.00", "1.2e-05"]


@pytest.mark.parametrize(
    ("code", "question", "shown"),
    [
        ("d.groupby('store')['amount'].sum().reset_index()", "", ["7", "$9,000", "8", "$1,842"]),
        ("d['store'].value_counts(normalize=True).sort_index()", "", ["7", "50%", "8", "50%"]),
        ("{'change': (d['amount'] / 1000).diff().iloc[1]}", "", ["-7.158"]),
        ("d['amount'].sum() / d['hours'].sum()", "Per hour since the change?", ["54.21"]),
    ],
)
def test_a_number_takes_no_unit_that_is_not_its_own(any_sandbox, tmp_path, code, question, shown):
    (tmp_path / "d.csv").write_text('store,hours,amount\n7,150,"$9,000.00"\n8,50,"$1,842.00"\n')
    page = tabwright.run(tmp_path / "d.csv", code, question)._repr_html_()
    value = re.sub("</?span>", "", page.partition('class="output"')[2].partition("</div>")[0])
    assert re.findall(r">([-$\d][^<]*)<", value) == shown


def test_units_follow_the_code_and_are_dropped_where_it_changes_them(cli, tmp_path):
    rows = 'order_id,year,shop,amount\n10001,2024,A,"$9,000.00"\n10002,2025,B,"$1,842.00"\n'
    (tmp_path / "d.csv").write_text(rows)
    (tmp_path / "q.py").write_text(
        "by = d.groupby('year')['amount'].sum()\n"
        "result = {'sum': by.sum(), 'growth': by.iloc[1] / by.iloc[0] - 1, 'n': len(d) * 5000,\n"
        " 'thousands': by.sum() / 1000, 'share': 100 * (by.min() / by.sum()),\n"
        " 'last': d['order_id'].max(), 'fine': round(by.min() / 7, 4), 'rows': d}"
    )
    shown = cli("run", "q.py", "d.csv").out.partition("Receipt")[0].split()
    assert {"$10,842", "-79.5%", "10,000", "10.842", "17.0%", "10002", "263.1429"} <= set(shown)
    assert {"10001", "2024", "$9,000"} <= set(shown)
    assert cli("log", "last", "--json").json["value"]["growth"] == 1842 / 9000 - 1


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (
            "df.groupby('region')['amount'].sum().idxmax()",
            "East has 50, and the runner-up is North with 40.",
        ),
        (
            "df.groupby('region')['amount'].sum().sort_values().index[0]",
            "South has 25, and the runner-up is North",
        ),
        (
            "df.loc[df['amount'].idxmin(), 'region']",
            "South has 5, and the runner-up is North with 10.",
        ),
        (
            "df.nlargest(1, 'amount')['product'].iloc[0]",
            "tea has 50, and the runner-up is pot with 30.",
        ),
    ],
)
def test_a_winner_comes_with_its_figure_and_the_runner_up(cli, model, sales, code, said):
    model.replies = [reply(f"result = {code}")]
    assert said in cli("ask", sales, "Which one?").out


PRICED = """region,product,amount,store
North,tea,"$1,000",2001
North,pot,"$3,000",2002
South,tea,$500,2001
East,tea,"$5,000",2001
South,pot,$600,3003
"""
BY_REGION = "d.groupby('region')['amount'].sum()"
RANKED = "SELECT region FROM d GROUP BY 1 ORDER BY sum(amount) DESC LIMIT 1"
EAST = "East has $5,000, and the runner-up is North with $4,000."
RANKINGS = {
    RANKED: EAST,
    f"{RANKED} OFFSET 1": "",
    "SELECT arg_max(region, t) FROM (SELECT region, sum(amount) t FROM d GROUP BY 1)": EAST,
    f"g = {BY_REGION}.reset_index()\ng.loc[g.amount.idxmax(), 'region']": EAST,
    f"g = {BY_REGION}\ng[g == g.max()].index.tolist()": EAST,
    f"g = {BY_REGION}.to_dict()\nmax(g, key=g.get)": EAST,
    f"{BY_REGION}.nlargest(1)": EAST,
    f"{BY_REGION}.sort_values(ascending=False).drop('North').index[0]": "",
    "d.loc[(d.amount == d.amount.max()) & (d.region != 'North'), 'region'].iloc[0]": "",
    f"g = {BY_REGION}.to_dict()\nmax(g.items(), key=lambda kv: kv[1])[0]": EAST,
    f"g = {BY_REGION}.to_dict()\nmax(g.items(), key=lambda kv: kv[1] % 4500 + kv[1])[0]": "",
    "d.assign(year=2025).sort_values(['year', 'amount']).iloc[-1]['region']": "",
    "SELECT region FROM (SELECT *, 1 AS y FROM d) ORDER BY y, amount DESC LIMIT 1": "",
    "d['product'].mode()[0]": "tea has 3, and the runner-up is pot with 2.",
    "d.loc[d.amount.idxmin(), 'region']": "South has $500, and the runner-up is North with $1,000.",
}
QUERIES = {
    "SELECT SUM(Amount) FROM d": {"": "$"},
    "SELECT store AS shop, avg(amount) a, sum(amount) / 1000 amount FROM d GROUP BY 1": {
        "a": "$",
        "amount": QUANTITY,
    },
    "SELECT 100.0 * sum(amount) / (SELECT sum(amount) FROM d) FROM d": {"": "%"},
    "WITH g AS (SELECT sum(amount) t FROM d) SELECT (t - lag(t) OVER ()) / t growth, t FROM g": {
        "growth": FRACTION,
        "t": "$",
    },
    "SELECT sum(amount) AS amount FROM d UNION ALL SELECT count(*) FROM d": {},
}


def test_rankings_and_units_are_followed_however_they_are_written(cli, tmp_path):
    (tmp_path / "d.csv").write_text(PRICED)
    for code, said in RANKINGS.items():
        parts = view_of(tabwright.run("d.csv", code, "Which one?"))
        assert "".join(part.text for part in parts if part.key == "leaders") == said, code
    for query, units in QUERIES.items():
        assert tabwright.run("d.csv", query).to_json()["value_units"] == units, query


def test_a_share_is_never_rounded_to_none_or_all():
    shares = [format_percent(share) for share in (0, 0.004, 0.125, 0.996, 1)]
    assert shares == ["0%", "<1%", "13%", ">99%", "100%"]


def test_advice_is_prose_that_builds_on_the_answers(model, sales):
    advice = "East is highest, with 50. Look into South."
    model.replies = [reply("df.groupby('region')['amount'].sum()"), advice, reply(TOTAL)]
    with tabwright.Session(sales) as session:
        session.ask("Sales by region?")
        answer = session.ask("What do you advise?")
        assert (answer.status, answer.explanation, answer.value) == ("interpreted", advice, None)
        assert answer.trust is None and "interpretation" in answer._repr_html_()
        assert session.ask("The total?").value == 115


@pytest.mark.parametrize(
    ("question", "prose"),
    [
        ("What does this mean?", "The margin is 37%."),
        ("这意味着什么？", "tea 卖得最多。"),
        ("And the total?", "It is 115."),
        ("How many takeaway orders?", "There are plenty."),
    ],
)
def test_prose_that_states_a_fact_goes_back_for_code(model, sales, question, prose):
    model.replies = [reply(TOTAL), prose, reply("len(df)")]
    with tabwright.Session(sales) as session:
        session.ask("Total?")
        assert session.ask(question).value == 5
    assert "Only computed values" in last_message(model)


@pytest.mark.parametrize("privacy", [{"share": "schema"}, {"hide": "amount"}])
def test_an_interpretation_keeps_values_private(model, sales, privacy):
    model.replies = [
        reply(TOTAL),
        "{answer_1} is fair, 77 is not.",
        "{answer_1}, not 77.",
        reply("len(df)"),
    ]
    with tabwright.Session(sales, **privacy) as session:
        session.ask("Total?")
        answer = session.ask("What does this mean?")
        session.ask("Rows?")
    assert (answer.explanation, kinds(answer)) == ("115, not 77[?].", ["unproven_number"])
    assert not any("115" in text for text in model.texts)
