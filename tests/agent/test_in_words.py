"""The sentence under an answer names all that bears on it, or is left out."""

import json
import random
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import tabwright
from harness import TOTAL, reply
from tabwright.records.run import Inputs, Run, TableRecord
from tabwright.records.solution import Solution
from tabwright.views.in_words import in_words
from tabwright.views.wording import Words
from tabwright_sandbox.protocol.execution import Receipt, RowCount

COLUMNS = {"id": "int64", "status": "str", "segment": "str", "town": "str", "amount": "float64"}
COLUMNS |= {"price": "float64", "units": "int64", "day": "datetime64[us]", "ship to": "str"}
ORDERS = TableRecord("orders", "", 9, COLUMNS, (), "orders.arrow")
PEOPLE = TableRecord("people", "", 9, {"id": "int64", "town": "str", "age": "int64"}, (), "p.arrow")
PAID = "df[df.status == 'paid']"


def said(code, language="en", tables=(ORDERS,), **fields):
    solution = Solution("answered", code=code, **fields)
    return in_words(Run("", "ask", "", "", Inputs("", tables), solution), solution, Words(language))


def sql(query, ending=".df()"):
    return f"import duckdb\nresult = duckdb.sql({query!r}){ending}"


@pytest.mark.parametrize(
    ("code", "query", "english", "chinese"),
    [
        (
            f"{PAID}.groupby('segment').amount.sum().nlargest(1)",
            "select segment, sum(amount) t from orders where status = 'paid' group by all "
            "order by t desc limit 1",
            "Sum of amount where status is 'paid', for each segment; the largest.",
            "按“segment”分组，在“status”为 'paid' 的行中，“amount”的总和；取最大的一个。",
        ),
        (
            "round((df.price * df.units).mean(), 2)",
            "select round(avg(price * units), 2) from df",
            "Mean of (price times units), rounded to 2 decimals.",
            "（“price”乘以“units”）的平均值，保留 2 位小数。",
        ),
        (
            "df.sort_values('day').head(3)['ship to']",
            'select "ship to" from orders order by DAY limit 3',
            'The "ship to" in the 3 rows with the earliest day.',
            "“day”最早的 3 行的“ship to”。",
        ),
        (
            "len(df.query('amount > amount.mean() & (units <= 2 | town == \"Hull\")'))",
            "select count(*) from orders where amount > (select avg(amount) from orders) "
            "and (units <= 2 or town = 'Hull')",
            "Number of rows where amount is more than (the mean of amount in all rows) and "
            "(units is at most 2 or town is 'Hull').",
            "“amount”大于（所有行的“amount”的平均值），"
            "且（“units”不大于 2，或“town”为 'Hull'）的行数。",
        ),
    ],
)
def test_pandas_and_sql_get_the_same_sentence(code, query, english, chinese):
    assert said(code) == said(sql(query)) == english
    assert said(code, "zh") == said(sql(query), "zh") == chinese


def test_a_join_names_its_tables_and_whose_column_is_meant():
    both = (ORDERS, PEOPLE)
    code = "orders.merge(people, on='id', how='left').groupby('town_y').amount.sum()"
    query = "select p.town, sum(amount) from orders o left join people p on p.id = o.id group by 1"
    assert said(code, tables=both) == said(sql(query), tables=both)
    assert said(code, tables=both) == (
        "Sum of amount in orders joined with people on id (keeping unmatched rows of the former), "
        "for each town of people."
    )


CASES = [
    line.replace("\\n", "\n").split(" => ")
    for line in (Path(__file__).parent / "in_words.txt").read_text("utf-8").splitlines()
    if line and not line.startswith("#")
]


@pytest.mark.parametrize(("code", "sentence"), CASES, ids=range(len(CASES)))
def test_code_is_worded_faithfully_or_not_at_all(code, sentence):
    code = sql(code) if code.startswith(("SELECT", "WITH")) else code
    assert said(code) == sentence.replace("(nothing)", "")
    assert bool(said(code, "zh")) == bool(said(code))


TESTS = {">": "is more than", ">=": "is at least", "<": "is less than", "<=": "is at most"}
MEASURES = {"sum": "sum of", "mean": "mean of", "median": "median of", "max": "largest"}
MEASURES |= {"min": "smallest", "std": "sample standard deviation of"}
OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "divided by"}
UNKNOWN_STEPS = [
    "t = t.sample(frac=0.5)",
    "t = clean(t)",
    "t = t[t.town.map(is_near)]",
    "t = t.iloc[::2]",
    "t = t.dropna(thresh=3)",
    "t.drop(t.index[:2], inplace=True)",
    "t[{measured!r}] = t[{measured!r}].cumsum()",
    "t.iloc[0, 4] = 0",
    "other = t\nother[{measured!r}] = other[{measured!r}].shift()",
    "for name in t:\n    t[name] = 0",
    "for part in [t]:\n    part.drop(0, inplace=True)",
    "[t][0].pop({measured!r})",
    "def mend(d):\n    d[{measured!r}] = 1\nmend(t)",
    "if len(t) > 3:\n    t = t.sample(3)",
    "try:\n    t = t.head(2)\nexcept KeyError:\n    pass",
]
HARMLESS_STEPS = ["print(t.describe().T)", "t['spare'] = t.id.cumsum()", "other = t.sample(2)"]


def pipeline(chance):
    """Give random steps, the column that they measure, their end, and the words they call for."""
    steps, words, absent = ["t = df.copy()"], [], []
    for name in chance.sample(["status", "town", "units", "id"], chance.randint(0, 3)):
        if COLUMNS[name] == "str":
            value = f"v{chance.randrange(99)}"
            sign, phrase = chance.choice([("==", "is"), ("!=", "is not")])
        else:
            value, (sign, phrase) = chance.randrange(99), chance.choice(list(TESTS.items()))
        forms = ["t[t.{0} {1} {2!r}]", "t.loc[t[{0!r}] {1} {2!r}]", 't.query("{0} {1} {2!r}")']
        steps.append("t = " + chance.choice(forms).format(name, sign, value))
        words.append(f"{name} {phrase} {value!r}")
    measured = what = chance.choice(["amount", "price"])
    if chance.random() < 0.4:
        sign = chance.choice(list(OPERATORS))
        steps.insert(chance.randint(1, len(steps)), f"t['new'] = t.{measured} {sign} t['units']")
        measured, what = "new", f"({measured} {OPERATORS[sign]} units)"
    how, n, down = chance.choice(list(MEASURES)), chance.randint(2, 9), chance.random() < 0.5
    most, least = ("largest", "smallest") if down else ("smallest", "largest")
    top = chance.choice([f"n{most}({n})", f"sort_values(ascending={not down}).head({n})"])
    whole, grouped = f"t[{measured!r}].{how}()", f"t.groupby('segment')[{measured!r}].{how}()"
    measure, label = f"{MEASURES[how]} {what}", "idxmax" if down else "idxmin"
    end, last_words = chance.choice(
        [
            (whole, [measure]),
            (grouped, [measure, "for each segment"]),
            (f"{grouped}.{top}", [measure, f"for each segment; the {n} {most}."]),
            (f"{grouped}.{label}()", [measure, f"; the segment with the {most}."]),
            (f"t.n{most}({n}, {measured!r}).day", [f"day in the {n} rows with the {most} {what}"]),
            (
                f"t.loc[t[{measured!r}].{label}(), 'day']",
                [f"day in the row with the {most} {what}"],
            ),
        ]
    )
    code = "\n".join([*steps, end])
    absent += [name for name in COLUMNS if name not in re.findall(r"\w+", code)]
    absent += [least] * (MEASURES[how] != least)
    return steps, measured, f"result = {end}", words + last_words, absent


@pytest.mark.parametrize("seed", range(4))
def test_every_part_of_a_random_pipeline_is_named_and_an_unknown_step_silences_it(seed):
    chance = random.Random(seed)
    for _ in range(100):
        steps, measured, end, words, absent = pipeline(chance)
        code = "\n".join([*steps, end])
        english, chinese = said(code), said(code, "zh")
        assert all(phrase in english.lower() for phrase in words), (code, english)
        assert not set(absent) & set(re.findall(r"\w+", english.lower())), (code, english)
        facts = r"'v\d+'|\d+|" + "|".join(rf"\b{name}\b" for name in COLUMNS)
        assert set(re.findall(facts, english)) == set(re.findall(facts, chinese)), code
        for word, translated in (("largest", "最大"), ("smallest", "最小")):
            assert english.lower().count(word) == chinese.count(translated), code

        assert said("\n".join([*steps, chance.choice(HARMLESS_STEPS), end])) == english, code
        unknown = chance.choice(UNKNOWN_STEPS)
        place = len(steps) if "measured" in unknown else chance.randint(1, len(steps))
        steps.insert(place, unknown.format(measured=measured))
        assert said("\n".join([*steps, end])) == "", steps


@pytest.mark.parametrize(
    "code",
    [
        "",
        "result = (",
        "result = df.amount.sum()\0",
        "x = df.amount\n" + "x = x + x\n" * 200 + "x.sum()",
        "df" + ".copy()" * 2_000,
        "result = " + "-" * 5_000 + "1",
        sql("select ("),
        sql("vacuum analyze; pivot"),
    ],
    ids=range(8),
)
def test_odd_code_gives_no_sentence_and_no_error(code, capfd):
    assert (said(code), *capfd.readouterr()) == ("", "", "")


def test_a_filter_that_only_the_kernel_saw_leaves_the_sentence_out():
    seen = RowCount(1, 1, "filter", "status == 'paid'", "orders", 9, 4)
    assert said(TOTAL, receipt=Receipt(steps=(seen,))) == ""
    assert said(TOTAL, receipt=Receipt(steps=(replace(seen, rows_out=9),))) == "Sum of amount."


def test_it_is_right_under_the_value_and_goes_to_no_model(cli, model, sales):
    model.replies = [reply("result = df[df.region == 'North'].amount.sum()"), reply(TOTAL)]
    with tabwright.Session(sales) as session:
        answer = session.ask("How much in the north?")
        assert session.ask("总额是多少？").in_words == "“amount”的总和。"
    sentence = "Sum of amount where region is 'North'."
    assert answer.in_words == answer.to_json()["in_words"] == sentence
    assert "Sum of amount where region is" in answer._repr_html_()
    assert f"40\n\n{sentence}\n" in cli("log", answer.id).out
    assert cli("log", answer.id, "--notebook", "a.html").status == 0
    assert "Sum of amount where region is" in Path("a.html").read_text("utf-8")
    assert "Sum of" not in json.dumps(model.requests, default=str)
    assert tabwright.run(sales, "df.amount.cumsum()").to_json()["in_words"] is None


def test_a_follow_up_says_what_earlier_turns_did_to_its_table(cli, sales):
    with tabwright.Session(sales) as session:
        session.run("df['amount'] *= 2\ndf[df.region != 'East']")
        answer = session.run("result.amount.max()")
        session.run("df['amount'] = df.amount.cumsum()\nlen(df)")
        assert session.run(TOTAL).in_words is None
    assert answer.in_words == "Largest (amount times 2) where region is not 'East'."
    assert cli("replay", answer.id, "--json").json["in_words"] == answer.in_words


def test_a_follow_up_from_an_older_log_has_no_sentence():
    solution = Solution("answered", code=TOTAL)
    run = Run("", "ask", "", "", Inputs("", (ORDERS,)), solution, follows="earlier")
    assert in_words(run, solution, Words()) == ""


@pytest.mark.parametrize(
    ("first", "sentence"),
    [
        ("df.groupby('region').amount.sum()", "Sum of amount, for each region; the largest."),
        ("df.groupby('region').amount.sum().cumsum()", None),
    ],
)
def test_a_plan_is_worded_with_the_steps_that_its_last_one_needs(model, sales, first, sentence):
    step = {"goal": "Add up", "expected_output": "a value"}
    steps = [step | {"step": 1, "depends_on": [], "code": first}]
    steps += [step | {"step": 2, "depends_on": [1], "code": "step_1.max()"}]
    model.replies = [json.dumps({"goal": "The best", "steps": steps})]
    answer = tabwright.ask(sales, "Which is best?", plan=True)
    assert (answer.status, answer.in_words) == ("answered", sentence)


def test_it_imports_no_heavy_library():
    code = "import sys, tabwright.views.in_words.answers, tabwright.views.in_words.sentence\n"
    code += "print({'pandas', 'sqlglot'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
