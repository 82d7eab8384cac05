import re
import threading

import pytest
from hypothesis import given, strategies as st

import tabwright
from harness import TOTAL, kinds, last_message, reply
from tabwright.core.prose import Computed, ground
from tabwright.records.solution import Solution
from tabwright_sandbox.values.value import Value

PASS = '{"reason": "It sums every row.", "verdict": "pass"}'
FAIL = '{"reason": "It takes the mean, not the sum.", "verdict": "fail"}'
MEAN = "result = df['amount'].mean()"


def voters(*codes):
    together = threading.Barrier(len(codes), timeout=20)

    def script(text):
        together.wait()
        return reply(codes[int(re.search(r"solution (\d+)", text)[1]) - 1])

    return script


def test_votes_run_at_once_with_different_approaches_and_the_majority_wins(model, sales):
    model.replies = voters(MEAN, TOTAL, "result = sum(df['amount'] / 10) * 10.00000000001")
    answer = tabwright.ask(sales, "What is the total?", votes=3)
    votes = answer.to_json()["votes"]
    assert (answer.value, votes["agreed"], votes["total"]) == (115, 2, 3)
    assert [(rival["value"], rival["code"]) for rival in votes["rivals"]] == [(23, MEAN)]
    assert kinds(answer) == ["split_vote"]
    assert len({re.sub(r"solution \d", "", text) for text in model.texts}) == 3


@pytest.mark.parametrize(
    ("question", "agreed"), [("Total by region?", 2), ("Rank the regions.", 1)]
)
def test_order_counts_only_where_it_is_asked_for(question, agreed, model, sales):
    totals = "df.groupby('region')['amount'].sum()"
    model.replies = voters(f"{totals}.sort_values()", f"{totals}.to_dict()")
    assert tabwright.ask(sales, question, votes=2).to_json()["votes"]["agreed"] == agreed


def test_failed_votes_never_win(model, sales):
    model.replies = voters("1 / 0", "df['gone']", TOTAL)
    answer = tabwright.ask(sales, "What is the total?", votes=3, max_repairs=0)
    assert answer.value == 115
    assert "no majority" in answer.warnings[0].message


def test_a_failed_verdict_is_a_lesson_for_the_repair_loop(model, sales):
    model.replies = [reply(MEAN), FAIL, reply(TOTAL), PASS]
    answer = tabwright.ask(sales, "What is the total?", verify=True)
    assert (answer.value, answer.warnings) == (115, [])
    assert answer.to_json()["verdict"] == {"passed": True, "reason": "It sums every row."}
    assert all(part in last_message(model, 1) for part in (MEAN, "23.0", "used from sales"))
    assert "not the sum" in last_message(model, 2)


def test_an_answer_that_never_passes_says_so(model, sales):
    model.replies = [reply(MEAN), FAIL, reply(f"{MEAN} + 0"), FAIL]
    answer = tabwright.ask(sales, "What is the total?", verify=True, max_repairs=1)
    assert (answer.value, kinds(answer)) == (23, ["failed_verification"])


def test_an_unreadable_verdict_is_no_pass(model, sales):
    model.replies = [reply(TOTAL), "Hmm."]
    assert kinds(tabwright.ask(sales, "What is the total?", verify=True)) == ["not_verified"]


def test_an_explanation_marks_numbers_that_were_not_computed(model, sales):
    model.replies = [reply(TOTAL), "<think>7</think>总额为115元，比去年多12%。"]
    answer = tabwright.ask(sales, "总额是多少？", explain=True)
    assert answer.explanation == "总额为115元，比去年多12%[?]。"
    assert kinds(answer) == ["unproven_number"]


def grounded(text, value, goal=""):
    solution = Solution("answered", value=Value.of(value), code="year == 2025")
    return ground(text, goal, {"answer": Computed(goal, solution)}).text


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,234.57 or 1.234,6 or 1235 or 1.2k", 1234.567),
        ("12.3% and 0.12", 0.1234),
        ("约123.5万元", 1_234_567),
        ("It fell by 4, a change of -4.", -4),
        ("1. Q3 ended on 2025-09-30.", "2025-09-30"),
    ],
)
def test_roundings_of_computed_numbers_are_not_marked(text, value):
    assert grounded(text, value) == text


def test_other_numbers_are_marked():
    text = "In 2025 it was not 500 or -40 but 40, {answer.nothing}"
    marked = "In 2025 it was not 500[?] or -40[?] but 40, {answer.nothing}[?]"
    assert grounded(text, 40, goal="Was it 500 in 2025?") == marked


@given(st.floats(1, 1e9), st.integers(0, 3))
def test_any_rounding_passes_and_any_other_number_is_marked(number, places):
    assert "[?]" not in grounded(f"It is {number:,.{places}f}.", number)
    assert "[?]" in grounded(f"It is {number * 1.5 + 2:.2f}.", number)


@pytest.mark.parametrize(
    "codes",
    [
        ("len(df) + 12_345_678.5", "len(df) + 12_345_688.5"),
        (
            "df.head(1).assign(rows=len(df), columns=4).iloc[:, -2:]",
            "dict(rows=4, columns=len(df))",
        ),
    ],
)
def test_near_or_swapped_values_do_not_agree(codes, model, sales):
    model.replies = voters(*codes)
    answer = tabwright.ask(sales, "What?", votes=2, max_repairs=0)
    assert answer.to_json()["votes"]["agreed"] == 1
