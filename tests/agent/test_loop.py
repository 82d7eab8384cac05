from datetime import date

import numpy as np
import pandas as pd
import pytest

import tabwright
from harness import SAMPLES, TOTAL, last_message, outcomes, reply
from loopback import CutOff, Failure


def test_a_sound_first_attempt_costs_one_call(model, sales):
    model.replies = [reply(TOTAL, "I sum the gross amount.")]
    answer = tabwright.ask(sales, "What is the total?")
    assert (answer.status, answer.type, answer.value) == ("answered", "number", 115)
    assert (answer.code, answer.assumptions) == (TOTAL, "I sum the gross amount.")
    assert answer.usage.calls == 1
    assert answer.warnings == []


@pytest.mark.parametrize("api", ["anthropic", "openai"])
def test_rejection_error_and_time_out_are_repaired(api, model, sales, each_sandbox, monkeypatch):
    for name, value in model.environment(api).items():
        monkeypatch.setenv(name, value)
    codes = [
        "result = pd.read_csv('sales.csv')",
        "x = 1\nresult = df['amout'].sum()",
        "while True: pass",
        TOTAL,
    ]
    model.replies = map(reply, codes)
    answer = tabwright.ask(sales, "What is the total?", model=f"{api}:any", timeout=1)
    assert (answer.value, answer.sandbox) == (115, each_sandbox)
    assert outcomes(answer) == ["rejected", "error", "timeout", "ok"]
    assert [attempt.code for attempt in answer.attempts] == codes
    assert "`sales`" in last_message(model, 1)
    assert "Line 2 failed: result = df['amout'].sum()" in last_message(model, 2)
    assert "Nearest column names: 'amount'" in last_message(model, 2)
    assert "faster way" in last_message(model, 3)


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("df.groupby('segment')['amount'].sum()", "'segment' is a column of customers"),
        ("df.groupby('region')['segment'].first()", "'segment' is a column of customers"),
        ("df[['region']].amount", "'amount' is a column of orders"),
        ("df.groupby('region')['amounts'].sum()", "Nearest column names: 'amount'"),
    ],
)
def test_a_repair_is_told_where_a_column_is(code, told, model):
    model.replies = [reply(code), reply("result = len(df)")]
    tabwright.ask([SAMPLES / "orders.csv", SAMPLES / "customers.csv"], "How many?")
    assert told in last_message(model, 1)
    assert ("Nearest" in last_message(model, 1)) == ("Nearest" in told)


def test_a_memory_error_is_repaired(model, sales):
    model.replies = [reply("result = np.ones(70_000_000).sum() + len(df)"), reply(TOTAL)]
    answer = tabwright.ask(sales, "What is the total?", memory="400m")
    assert outcomes(answer) == ["memory", "ok"]
    assert "less memory" in last_message(model)


def test_a_removed_pandas_method_gets_its_replacement(model, sales):
    model.replies = [reply("result = df.append(df)"), reply(TOTAL)]
    tabwright.ask(sales, "What is the total?")
    assert "pd.concat" in last_message(model)


def test_a_failed_attempt_leaves_nothing_behind(model, sales):
    model.replies = [
        reply("kept = len(df)\nprint(kept)"),
        reply("df.drop(index=[0, 1], inplace=True)\nkept = 0\n1 / 0"),
        reply("result = [kept, len(df)]"),
    ]
    answer = tabwright.ask(sales, "How many rows?")
    assert answer.value == [5, 5]
    assert answer.code == "kept = len(df)\nprint(kept)\nresult = [kept, len(df)]"


def test_restored_looks_draw_the_same_random_numbers(model, sales):
    model.replies = [
        reply("drawn = df['amount'].sum() * np.random.rand()\nprint(drawn)"),
        reply("1 / 0"),
        reply("result = drawn"),
    ]
    answer = tabwright.ask(sales, "Draw.")
    assert answer.value == float(answer.attempts[0].stdout)


@pytest.mark.parametrize(
    ("first", "reason"),
    [
        ("About forty rows.", "no Python code"),
        ("<think>\n```python\nresult = 40\n```\n</think>", "no Python code"),
        (CutOff("```python\nresult = len(df)"), "cut off"),
    ],
)
def test_a_reply_without_whole_code_is_never_the_answer(first, reason, model, sales):
    model.replies = [first, "<think>```python\nresult = 0\n```</think>\n" + reply(TOTAL)]
    answer = tabwright.ask(sales, "What is the total?")
    assert (outcomes(answer), answer.value) == (["no_code", "ok"], 115)
    assert reason in answer.attempts[0].reason


@pytest.mark.parametrize("repairs", [0, 1, 3])
def test_repairs_are_bounded(repairs, model, sales):
    model.replies = [reply(f"result = df['gone_{n}']") for n in range(9)]
    answer = tabwright.ask(sales, "What is the total?", max_repairs=repairs)
    assert (answer.status, answer.value) == ("failed", None)
    assert outcomes(answer) == ["error"] * (repairs + 1)
    assert f"gone_{repairs}" in answer.reason


@pytest.mark.parametrize(
    "codes", [["import os"] * 5, [f"x = {n}\nresult = df['gone']" for n in range(5)]]
)
def test_the_same_failure_is_named_once_and_ends_the_loop_the_third_time(codes, model, sales):
    model.replies = map(reply, codes)
    answer = tabwright.ask(sales, "What is the total?", max_repairs=8)
    assert len(answer.attempts) == 3
    assert ["different approach" in last_message(model, n) for n in (1, 2)] == [False, True]


def test_long_output_reaches_the_model_as_an_excerpt(model, sales):
    model.replies = [reply("for n in range(200_000): print(n)"), reply(TOTAL)]
    answer = tabwright.ask(sales, "What is the total?")
    printed = last_message(model).split("<output>\n")[1].split("\n</output>")[0]
    assert len(printed) <= 8_000
    assert "cut" in printed
    assert answer.code == TOTAL


def test_looks_are_no_repairs_and_end_at_ten(model, sales):
    model.replies = [*(reply(f"print({n})") for n in range(10)), reply(TOTAL)]
    assert tabwright.ask(sales, "What is the total?", max_repairs=0).value == 115
    assert "last look" in last_message(model)

    model.replies = [reply(f"print({n})") for n in range(30)]
    answer = tabwright.ask(sales, "What is the total?")
    assert (answer.status, outcomes(answer).count("looked")) == ("failed", 10)


def test_a_repeated_look_is_asked_for_result(model, sales):
    model.replies = [reply("print(len(df))")] * 5
    answer = tabwright.ask(sales, "How many rows?")
    assert (answer.status, len(answer.attempts)) == ("failed", 3)
    assert "seen this already" in last_message(model)


@pytest.mark.parametrize(
    ("call", "status"), [("cannot_answer", "cannot_answer"), ("ask_user", "needs_input")]
)
def test_the_model_may_decline_or_ask(call, status, model, sales):
    model.replies = [reply(f"{call}('There is no cost column.')")]
    answer = tabwright.ask(sales, "What is the profit?")
    assert (answer.status, answer.reason) == (status, "There is no cost column.")


def test_an_outage_is_waited_out_and_is_no_attempt(model, sales):
    busy = [Failure(status, headers={"retry-after": "0"}) for status in (429, 529, 503, 429)]
    model.replies = [*busy, reply(TOTAL)]
    answer = tabwright.ask(sales, "What is the total?", max_repairs=0)
    assert (outcomes(answer), answer.usage.calls) == (["ok"], 1)


def test_a_short_context_gets_a_smaller_prompt(model, sales):
    model.replies = [Failure(400, "prompt is too long: 9000 tokens > 8000 maximum"), reply(TOTAL)]
    assert tabwright.ask(sales, "What is the total?").value == 115
    assert len(model.texts[1]) < len(model.texts[0])


def test_the_prompt_has_versions_date_and_profile(model, sales):
    model.replies = [reply(TOTAL)]
    tabwright.ask(sales, "总额是多少？")
    for expected in (
        pd.__version__,
        date.today().isoformat(),
        "amount",
        "North",
        "总额是多少？",
    ):
        assert expected in model.texts[0]


def test_a_wide_table_keeps_the_named_column_within_the_budget(model):
    wide = pd.DataFrame(np.arange(3000.0).reshape(3, 1000)).add_prefix("sensor_")
    model.replies = [reply("result = df['sensor_587'].mean()")]
    assert tabwright.ask(wide, "What is the mean of sensor_587?", prompt_size=7_500).value == 1587
    assert len(model.texts[0]) < 16_000
    assert model.texts[0].count("sensor_587") > 1


@pytest.mark.parametrize(
    ("question", "is_chinese"), [("Which region is first?", False), ("哪个地区排第一？", True)]
)
def test_a_small_model_gets_examples_in_the_questions_language(cli, sales, question, is_chinese):
    sent = cli("ask", sales, question, "--dry-run", "--model", "local:any/model").out
    assert ("哪个司机" in sent, "Which driver" in sent) == (is_chinese, not is_chinese)


def test_a_small_model_sees_a_join_only_where_tables_can_be_joined(cli):
    options = ("How many?", "--dry-run", "--model", "local:any/model")
    files = [SAMPLES / "orders.csv", SAMPLES / "customers.csv"]
    assert [".merge(" in cli("ask", *files[:n], *options).out for n in (1, 2)] == [False, True]


def test_a_warning_goes_back_with_the_way_to_mend_it(model, sales):
    model.replies = [reply("result = df['amount'] > 1"), reply("result = (df['amount'] > 1).any()")]
    answer = tabwright.ask(sales, "Is there a sale above 1?")
    assert (answer.value, answer.warnings) == (True, [])
    assert "`.any()`" in last_message(model, 1)
