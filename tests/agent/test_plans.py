import json
import threading

import pytest
from hypothesis import given, strategies as st

import tabwright
from harness import TOTAL, kinds, last_message, reply
from tabwright.records.plan import InvalidPlanError, Plan

BY_REGION = "result = sales.groupby('region')['amount'].sum()"


def step(number, needs=(), code=None, goal=None):
    form = {"step": number, "goal": goal or f"Part {number}", "depends_on": list(needs)}
    return form | {"expected_output": "a value"} | ({"code": code} if code else {})


def plan(*steps):
    return {"goal": "The best region's share", "steps": list(steps)}


SHARE = plan(
    step(1, code=BY_REGION),
    step(2, code=TOTAL),
    step(3, [1, 2], "result = {'best': step_1.idxmax(), 'rest': step_2 - step_1.max()}"),
)
BEST = {"best": "East", "rest": 65}


def test_a_plan_with_its_code_costs_one_call(model, sales):
    model.replies = [f"Here:\n```json\n{json.dumps(SHARE)}\n```"]
    answer = tabwright.ask(sales, "Which is best?", plan=True)
    assert (answer.value, answer.usage.calls, answer.warnings) == (BEST, 1, [])
    with tabwright.Session(sales) as session:
        assert session.run(f"{answer.code}\nresult = step_3").value == BEST


def test_a_saved_plan_runs_on_other_files_with_no_model(cli, model, sales, tmp_path):
    model.replies = [json.dumps(SHARE)]
    assert cli("plan", sales, "Which is best?", "-o", "p.json").status == 0
    assert json.loads((tmp_path / "p.json").read_text()).items() >= SHARE.items()
    (tmp_path / "next.csv").write_text("region,amount\nWest,7\nEast,1\n")
    answer = cli("ask", "next.csv", "--plan-file", "p.json", "--json").json
    assert (answer["value"], answer["usage"]["calls"]) == ({"best": "West", "rest": 1}, 0)
    assert len(model.requests) == 1


def test_independent_steps_run_at_once_and_see_only_what_they_need(model, sales):
    together = threading.Barrier(2, timeout=20)

    def script(text):
        if "JSON only" in text:
            return json.dumps(plan(step(1), step(2), step(3, [1])))
        if "Step 3:" in text:
            return reply("try:\n    step_2\nexcept NameError:\n    result = step_1.max() + len(df)")
        if "found:" in text:
            return "It is right."
        together.wait()
        return reply(BY_REGION if "Step 1:" in text else "df.drop(0, inplace=True)\nlen(df)")

    model.replies = script
    assert tabwright.ask(sales, "The whole aim", plan=True).value == 55
    last = next(text for text in model.texts if "Step 3:" in text)
    assert "The whole aim" in last
    assert "step_1 (Part 1), a Series indexed by ['region']" in last
    assert "step_2" not in last


def test_the_planner_model_plans_and_the_other_writes(model, sales):
    model.replies = [json.dumps(plan(step(1))), reply(TOTAL)]
    tabwright.ask(
        sales, "Total?", plan=True, planner_model="anthropic:big", model="anthropic:small"
    )
    assert [request["model"] for request in model.requests] == ["big", "small"]
    assert '"code"' not in model.texts[0]


def test_an_invalid_plan_goes_back_with_its_fault_three_times(model, sales):
    faulty = [
        "no JSON",
        json.dumps(plan(step(1, [7]))),
        json.dumps(plan(step(1, [2]), step(2, [1]))),
    ]
    model.replies = [*faulty, json.dumps(SHARE)]
    assert tabwright.ask(sales, "Which is best?", plan=True).value == BEST
    assert "unknown step 7" in last_message(model, 2)
    assert "cycle" in last_message(model, 3)

    model.replies = [*faulty, *faulty]
    answer = tabwright.ask(sales, "Which is best?", plan=True)
    assert (answer.status, answer.usage.calls) == ("failed", 4)


@pytest.mark.parametrize(
    "content", ["{", "[]", json.dumps(plan()), json.dumps(plan(*map(step, range(1, 30))))]
)
def test_an_invalid_plan_file_is_a_wrong_call(content, cli, model, sales, tmp_path):
    (tmp_path / "p.json").write_text(content)
    done = cli("ask", sales, "Go.", "--plan-file", "p.json")
    assert (done.status, done.err.count("\n"), model.requests) == (2, 1, [])


def test_an_empty_output_is_mended_before_its_dependents_start(model, sales):
    steps = plan(step(1, code="result = df[df['amount'] > 999]"), step(2, [1], "len(step_1)"))
    model.replies = [reply("result = df[df['amount'] > 9]")]
    assert tabwright.ask(sales, "How many are large?", plan_file=steps).value == 4
    assert "empty" in last_message(model)


def test_a_step_that_fails_for_good_is_replanned_and_finished_steps_are_kept(model, sales):
    first = plan(step(1, code=TOTAL), step(2, code="df['gone']"), step(3, [1, 2], "step_2"))
    model.replies = [json.dumps(plan(step(1, code=TOTAL), step(4, [1], "step_1 / len(df)")))]
    answer = tabwright.ask(sales, "The mean", plan_file=first, max_repairs=0)
    assert (answer.value, kinds(answer)) == (23, ["replanned"])
    assert [attempt.code for attempt in answer.attempts].count(TOTAL) == 1
    assert "Step 2 failed for good" in last_message(model)


def test_replanning_is_bounded_and_the_unmet_part_is_named(model, sales):
    first = plan(step(1, code=TOTAL), step(2, [1], "df['gone']", goal="Find the cost"))
    model.replies = [
        json.dumps(plan(step(n, code="df['gone']", goal="Find the cost"))) for n in range(3, 9)
    ]
    answer = tabwright.ask(sales, "The profit", plan_file=first, max_repairs=0)
    assert (answer.status, answer.usage.calls) == ("failed", 2)
    assert "Find the cost" in answer.reason
    assert answer.to_json()["steps"][0]["value"] == 115


def test_a_tripped_budget_gives_what_was_finished(model, sales):
    model.replies = [json.dumps(plan(step(1), step(2, [1]), step(3, [2]))), reply(TOTAL)]
    answer = tabwright.ask(sales, "Go.", plan=True, max_calls=2)
    assert answer.status == "failed"
    assert "max_calls=" in answer.reason
    assert [done["value"] for done in answer.to_json()["steps"]] == [115, None, None]


def test_a_follow_up_gets_the_values_of_a_plan(model, sales):
    with tabwright.Session(sales) as session:
        session.ask("Which is best?", plan_file=SHARE)
        model.replies = [reply("result = step_2 - result['rest']")]
        assert session.ask("And its own amount?").value == 50


def test_the_code_that_worked_can_be_saved_as_a_plan(cli, model, sales):
    model.replies = [json.dumps(plan(step(1))), reply("print(1)\nn = len(df)"), reply("n")]
    cli("ask", sales, "How many?", "--plan")
    cli("log", "last", "--save-plan", "p.json")
    assert cli("ask", sales, "--plan-file", "p.json", "--json").json["value"] == 5


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 4) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)
FIELDS = {key: JSON | st.just(value) for key, value in step(1, code="1").items()}


@given(st.lists(st.fixed_dictionaries({}, optional=FIELDS) | JSON, max_size=3))
def test_any_json_is_a_plan_that_round_trips_or_has_a_named_fault(steps):
    try:
        parsed = Plan.from_json(plan(*steps))
    except InvalidPlanError as fault:
        assert "step" in str(fault)
    else:
        assert Plan.from_json(parsed.to_json()) == parsed


def test_saved_code_that_fails_with_no_model_at_hand_names_its_own_error(any_sandbox, sales):
    answer = tabwright.ask(sales, "Go.", plan_file=plan(step(1, code="df['gone']")))
    assert (answer.status, "KeyError" in answer.reason) == ("failed", True)


def test_a_finished_answer_is_not_replaced_for_a_step_that_it_does_not_need(model, sales):
    steps = plan(step(1, code="df['gone']"), step(2, code=TOTAL))
    answer = tabwright.ask(sales, "Go.", plan_file=steps, max_repairs=0)
    assert (answer.value, kinds(answer), model.requests) == (115, ["goal_not_met"], [])


def test_the_clock_stops_a_plan_between_steps(model, sales):
    steps = plan(step(1, code=f"import time\ntime.sleep(1.1)\n{TOTAL}"), step(2, [1], "step_1"))
    answer = tabwright.ask(sales, "Go.", plan_file=steps, max_time=1)
    assert (answer.status, len(answer.attempts), "max_time=" in answer.reason) == (
        "failed",
        1,
        True,
    )


def test_finished_steps_outlast_an_outage(cli, model, sales):
    model.replies = [json.dumps(plan(step(1, code=TOTAL), step(2, [1])))]
    done = cli("ask", sales, "Go.", "--plan", "--json")
    assert (done.status, done.json["steps"][0]["value"]) == (3, 115)
