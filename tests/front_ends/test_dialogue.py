"""What `ask` says and asks in a terminal."""

import json

from harness import TOTAL, last_message, reply


def plan(goal, code=TOTAL):
    step = {"step": 1, "goal": goal, "depends_on": [], "expected_output": "number", "code": code}
    return f"```json\n{json.dumps({'goal': 'Total', 'steps': [step]})}\n```"


def test_progress_a_reply_and_a_hint(terminal, model, sales):
    model.replies = [reply("ask_user('哪一年？')"), reply("df['amout']"), reply(TOTAL)]
    model.delay = 0.4
    screen = terminal("ask", sales, "Total?", "--max-repairs", "0")
    screen.sees("is thinking")
    assert "哪一年？" in screen.types("今年年\x7f\r")
    assert "amout" in screen.types("It is spelt amount\r")
    status, rest = screen.ends()
    assert (status, "115" in rest.split("Assumptions")[0]) == (0, True)
    assert "今年" in last_message(model, 1)
    assert "今年年" not in last_message(model, 1)
    assert "It is spelt amount" in last_message(model, 2)


def test_enter_declines_to_reply(terminal, model, sales):
    model.replies = [reply("ask_user('Which year?')")]
    screen = terminal("ask", sales, "Total?")
    screen.types("\r")
    assert (screen.ends()[0], len(model.requests)) == (1, 1)


def test_a_plan_is_revised_then_approved(terminal, model, sales):
    model.replies = [plan("Count", "result = len(df)"), plan("Add up")]
    screen = terminal("ask", sales, "Total?", "--plan")
    assert "1. Count" in screen.types("sum the amounts instead\r")
    assert "1. Add up" in screen.types("\r")
    status, rest = screen.ends()
    assert (status, "115" in rest) == (0, True)
    assert "sum the amounts instead" in model.texts[1]


def test_a_declined_plan_runs_nothing_and_ctrl_c_in_a_step_s_question_ends_the_turn(
    terminal, model, sales
):
    model.replies = [plan("Add up"), plan("Ask", "ask_user('Which year?')")]
    screen = terminal("chat", sales, "--plan")
    screen.types("Total?\r")
    screen.types("n\r")
    after = screen.types("Again?\r")
    assert ("No answer" in after, "115" in after) == (True, False)
    screen.types("y\r")
    assert "Which year?" in screen.types("\x03")
    assert "Stopped." in screen.types("/quit\r")
    assert screen.ends()[0] == 0
