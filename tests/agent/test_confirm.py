"""A second solution confirms an answer, or shows where the two part."""

import json
import threading

import pytest
from hypothesis import given, strategies as st

import tabwright
from harness import TOTAL, kinds, reply
from loopback import Failure
from tabwright.values.agreement import same_in_any_form

IN_SQL = "import duckdb\nresult = duckdb.sql('SELECT sum(amount) AS total FROM sales{}').df()"
NORTH = IN_SQL.format(" WHERE amount > 5")


def models(first, second, verdict="I cannot tell.", together=None):
    def script(text):
        if "gave different values" in text:
            return verdict if isinstance(verdict, str) else json.dumps(verdict)
        if together:
            together.wait()
        code = second if "second, independent solution" in text else first
        return reply(code) if isinstance(code, str) else code

    return script


def table(columns, *rows):
    return {"columns": columns.split(), "rows": list(map(list, rows))}


def test_both_are_written_at_once_and_the_second_sees_nothing_of_the_first(model, sales):
    first = f"{TOTAL}  # MARKER"
    model.replies = models(first, IN_SQL.format(""), together=threading.Barrier(2, timeout=20))
    answer = tabwright.ask(sales, "What is the total?", confirm=True)
    assert (answer.value, answer.trust, answer.usage.calls) == (115, "confirmed", 2)
    assert "MARKER" not in "".join(model.texts) and "Compute it in SQL" in "".join(model.texts)


def test_another_model_implies_confirming_and_writes_what_it_likes(model, sales):
    model.replies = models(TOTAL, "result = sum(df.amount)")
    answer = tabwright.ask(sales, "What is the total?", confirm_model="anthropic:other")
    assert answer.trust == "confirmed" and "other" not in answer.to_json()["model"]
    assert sum(request["model"] == "other" for request in model.requests) == 1
    assert "Compute it in SQL" not in "".join(model.texts)


def test_a_split_shows_both_and_where_they_part(cli, model, sales):
    model.replies = models(TOTAL, NORTH)
    shown = " ".join(cli("ask", sales, "What is the total?", "--confirm").out.split())
    assert all(text in shown for text in ("115", "110", "doubtful", "which leaves 4"))
    form = cli("log", "last", "--json").json
    assert (form["value"], form["confirmation"]["outcome"]) == (115, "split")


@pytest.mark.parametrize(
    ("mistaken", "value", "trust"),
    [(1, 115, "unconfirmed"), (2, 23, "unconfirmed"), (None, 23, "doubtful")],
)
def test_one_round_may_settle_a_split(model, sales, mistaken, value, trust):
    verdict = {"reason": "A mean is no total.", "mistaken": mistaken}
    model.replies = models("result = df.amount.mean()", TOTAL, verdict)
    with tabwright.Session(sales) as session:
        answer = session.ask("What is the total?", confirm=True)
        assert (answer.value, answer.trust) == (value, trust)
        assert "A mean is no total." in answer.to_json()["comparison"]
        assert session.run("result").value == value


@pytest.mark.parametrize("second", ["result = 1 / 0", "result = 115", Failure(401)])
def test_without_a_second_solution_the_answer_stands_unconfirmed(model, sales, second):
    model.replies = models(TOTAL, second)
    answer = tabwright.ask(sales, "What is the total?", confirm=True, max_repairs=0)
    assert (answer.value, answer.trust, kinds(answer)) == (115, "unconfirmed", ["not_confirmed"])


@pytest.mark.parametrize("private", [{"share": "schema"}, {"hide": ["region"]}])
def test_settling_keeps_values_private(model, tmp_path, private):
    (path := tmp_path / "s.csv").write_text("region,n\nMARKER A,1\nMARKER B,2\n")
    model.replies = models("df.region.min()", "df.region.max()")
    assert tabwright.ask(path, "Which?", confirm=True, **private).trust == "doubtful"
    assert len(model.texts) == 3 and "MARKER" not in "".join(model.texts)


def test_the_second_solution_is_not_passed_off_as_verified(model, sales):
    solve = models("result = df.amount.mean()", TOTAL, {"reason": "A mean.", "mistaken": 1})
    model.replies = lambda text: "pass" if '"verdict"' in text else solve(text)
    answer = tabwright.ask(sales, "What is the total?", confirm=True, verify=True)
    assert (answer.value, kinds(answer)) == (115, ["not_verified"])


def test_an_earlier_answer_is_checked_afterwards_and_keeps_its_value(model, sales):
    model.replies = models(TOTAL, NORTH, {"reason": "It counts all.", "mistaken": 1})
    with tabwright.Session(sales) as session:
        first, later = session.ask("What is the total?"), session.run("result + 1")
        checked = session.confirm(first.id)
        assert (first.trust, checked.trust, checked.value) == ("unconfirmed", "doubtful", 115)
    with tabwright.Session.resume(session.id) as resumed:
        assert [(a.id, a.trust) for a in resumed.answers] == [
            (first.id, "doubtful"),
            (later.id, "unconfirmed"),
        ]


def test_a_warning_on_the_value_makes_it_doubtful_and_no_answer_has_no_trust(sales, any_sandbox):
    codes = ("df[df.region == 'north'].amount.sum()", "1 / 0")
    assert [tabwright.run(sales, code).trust for code in codes] == ["doubtful", None]


@pytest.mark.parametrize(
    ("a", "b", "question", "agree"),
    [
        ("East", table("region total", ("East", 50)), "Which?", True),
        ("East", table("region total", ("West", 50)), "Which?", False),
        (["b", "a"], table("x n", ("a", 1), ("b", 2)), "Which?", True),
        (["b", "a"], table("x n", ("a", 1), ("b", 2)), "Rank them.", False),
        (12.35, 12.3456, "The mean?", True),
        (12.34, 12.3456, "The mean?", False),
        (5, 5.4, "The mean?", False),
        (5, 5.4, "The mean, rounded?", True),
        (0.2, 0.24, "The mean?", False),
        (0.256, "25.6%", "What share?", True),
        (0.256, 25.6, "The mean?", False),
        (True, "Yes", "Is it?", True),
        (True, 1, "How many?", False),
        (
            {"North": 40.0, "East": 50},
            table("r s", ("East", 50), ("North", 40)),
            "By region?",
            True,
        ),
        ({"North": 50, "East": 40}, table("r s", ("East", 50), ("North", 40)), "By region?", False),
        (7, table("a b c", (1, 7, 3)), "How many?", False),
        (8, table("qty orders", (8, 24)), "How many orders have the top qty?", False),
        ("North", {"highest": "South", "lowest": "North"}, "Which is highest?", False),
        (4.57, 5, "The mean, rounded to 2 decimals?", False),
        (0.3, 0.304, "The mean, to two decimal places?", True),
        (4.4, 4, "Mean goals per round?", False),
        (3.0, 300, "A比B多多少？", False),
        ("1,234", 1234, "How many?", True),
        ("007", 7, "Which code?", False),
        ("2024-03", "2024-03-01", "Which month?", True),
    ],
)
def test_the_same_value_in_another_form_agrees(a, b, question, agree):
    assert same_in_any_form(a, b, question) == same_in_any_form(b, a, question) == agree


cells = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4)
forms = st.recursive(cells, lambda f: st.lists(f) | st.dictionaries(st.text("ab"), f), max_leaves=8)


@given(forms, forms)
def test_agreement_is_reflexive_and_symmetric(a, b):
    assert same_in_any_form(a, a, "What share?")
    assert same_in_any_form(a, b, "What share?") == same_in_any_form(b, a, "What share?")
