"""Plans as people type them, and second opinions on their steps."""

import json

import pytest
from hypothesis import given, strategies as st

import tabwright
from harness import TOTAL, kinds, reply
from tabwright.records.plan import InvalidPlanError, Plan
from tabwright.records.typed_plan import plan_from_text

GOALS = ["Total by region", "R&D share"]


@pytest.mark.parametrize(
    "text",
    [
        "# Review\n\n1. Total by region\n2) R&D share\n",
        "Goal: Review\r\n- [ ] **Total** by\r\n  region\r\n* R&D share",
        "Review:\nStep 1: Total by region\nStep 2: R&D share",
        "# Review\n一、Total by region\n（2）R&D share",
        "# Review\n## 1. Total by region\n## 2. R&D share",
        "# Review\nTotal by region\nR&D share",
        "<!-- mine -->\nReview\n===\n①Total by region\n②R&D share",
        "Review\n\nI. Total by region\nII. R&D share\n\n---",
        "Review\n-Total by region\n\uf0b7\tR&D share",
        "Review\n【1】Total by region\n2 - R&D share\n3.",
        "{“目标”：“Review”，'步骤': ['1. Total by region', “R&D share”,]}",
        "<plan goal=“Review”><li>Total by region</li><li>R&#38;D share</li></plan>",
        json.dumps({"goal": "Review", "steps": GOALS}),
        json.dumps({"title": "Review", "steps": [{"description": goal} for goal in GOALS]}),
        '<?xml version="1.0"?><plan goal="Review"><step>Total by region</step><step>R&D share</step></plan>',  # noqa: E501
        "```xml\n<goal>Review</goal><steps><step id='1'><goal>Total by region</goal></step>\n<task>R&amp;D share</task></steps>\n```",  # noqa: E501
    ],
)
def test_each_way_of_typing_gives_the_same_plan(text):
    plan = plan_from_text(text)
    assert (plan.goal, [step.goal for step in plan.steps]) == ("Review", GOALS)
    assert plan.steps[1].depends_on == (1,)


def test_a_nested_list_is_a_step_with_parts_and_code_is_kept():
    plan = plan_from_text("1. Margin\n   - Revenue\n   - Cost\n2. Rows\n```python\nlen(df)\n```")
    assert [(s.step, s.part_of, s.code) for s in plan.steps] == [
        (3, 1, None), (4, 1, None), (1, None, None), (2, None, "len(df)\n"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    "text",
    [
        "一、A\n（一）B\n（二）C\n二、D",
        "1. A\n- B\n- C\n2. D",
        "1. A\na) B\nb) C\n2. D",
        "1. A\n1.1 B\n1.2 C\n2. D",
        "•\tA\no\tB\no\tC\n•\tD",
        "## 1. A\n1. B\n2. C\n## 2. D",
        '["A", ["B", "C"], "D"]',
    ],
)
def test_an_inner_list_needs_no_indent(text):
    steps = [(step.goal, step.part_of) for step in plan_from_text(text).steps]
    assert steps == [("B", 1), ("C", 1), ("A", None), ("D", None)]


def test_a_closing_remark_is_about_the_whole_plan_and_one_line_may_hold_it():
    plan = plan_from_text("Review\n1. Sales\n2. Costs\n\nLeave out refunds.")
    assert plan.steps[1].goal == "Costs"
    assert [step.expected_output for step in plan.steps] == ["Leave out refunds."] * 2
    assert [step.goal for step in plan_from_text("1、销售额；2、前 5 名").steps] == [
        "销售额",
        "前 5 名",
    ]
    assert plan_from_text("<step>Orders < 100</step>").steps[0].goal == "Orders < 100"


@pytest.mark.parametrize(
    "text", ["a,b\n1,2", "<step>", "<!DOCTYPE x><step>a</step>", "[1, 2]", "- a\n" * 21]
)
def test_what_is_no_plan_is_refused(text):
    with pytest.raises(InvalidPlanError):
        plan_from_text(text)


def test_other_json_is_no_plan():
    with pytest.raises(InvalidPlanError):
        plan_from_text('{"name": "x", "columns": ["a", "b"]}')


@given(st.lists(st.sampled_from([*'-*1.\n #[]{}"a,:', "```\n", "<step>", "</step>", "    ", "\0"])))
def test_any_text_is_a_plan_or_has_a_named_fault(pieces):
    try:
        plan = plan_from_text("".join(pieces))
    except InvalidPlanError as fault:
        assert str(fault)
    else:
        assert Plan.from_json(plan.to_json()).steps == plan.steps


def test_a_typed_step_gets_earlier_values_and_outlives_a_failure(model, sales):
    model.replies = [reply(TOTAL), reply("cannot_answer('No costs.')"), reply("step_1 / len(df)")]
    answer = tabwright.ask(sales, "Go.", plan_file=["The total", "The cost", "Per row"])
    assert (answer.value, kinds(answer)) == (23, ["goal_not_met"])
    assert tabwright.replay(answer).value == 23


def test_votes_and_a_second_solution_go_to_the_steps_that_the_answer_rests_on(model, sales):
    codes = [
        ("Total", "result = df['amount'].mean()", []),
        ("Aside", "len(df)", []),
        ("Twice", "step_1 * 2", [1]),
    ]
    steps = [{"goal": goal, "code": code, "depends_on": needs} for goal, code, needs in codes]
    model.replies = lambda text: reply(TOTAL if "Step 1:" in text else "step_1 + step_1")
    voted = tabwright.ask(sales, "Go.", plan_file=steps, plan=True, votes=3)
    assert (voted.value, kinds(voted), voted.usage.calls) == (230, ["split_vote"], 4)
    assert not any("Step 2:" in text for text in model.texts)

    steps[0]["code"] = TOTAL
    confirmed = tabwright.ask(sales, "Go.", plan_file=steps, confirm=True)
    assert (confirmed.trust, confirmed.usage.calls) == ("confirmed", 2)
