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
    "text", ["a,b\n1,2", "<step>", "<!DOCTYPE x><step>a</step>", "[1, 2]", "- a\n" * 21]
)
def test_what_is_no_plan_is_refused(text):
    with pytest.raises(InvalidPlanError):
        plan_from_text(text)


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
