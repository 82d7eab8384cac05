"""Ties and faults in the data are for the user, and another answer is as private as a cell."""

import json

import pytest

import tabwright
from harness import kinds, last_message, reply


@pytest.fixture
def pay(tmp_path):
    rows = [f"{n},P{n},{'leeds' if n == 3 else 'Leeds'},{7000 + n // 2 * 13}" for n in range(20)]
    path = tmp_path / "pay.csv"
    path.write_text("\n".join(["staff_id,name,town,pay", *rows, *rows[:3]]), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("code", "kind", "value"),
    [("len(df)", "repeated_rows", 23), ("df.name[df.pay.idxmax()]", "tie", "P18")],
)
def test_a_warning_for_the_user_costs_no_call(model, pay, code, kind, value):
    model.replies = [reply(f"result = {code}")]
    answer = tabwright.ask(pay, "What is it?")
    assert (answer.value, kinds(answer), len(model.requests)) == (value, [kind], 1)


def test_a_tie_goes_back_if_the_question_has_a_rule_for_it(model, pay):
    model.replies = [reply("result = df.name[df.pay.idxmax()]"), "It is right as it is."]
    tabwright.ask(pay, "Who earns most? If there is a tie, take the first.")
    assert "as the question says" in last_message(model, 1)


@pytest.mark.parametrize("share", ["schema", "stats"])
def test_the_other_answer_is_kept_from_the_model(model, pay, share):
    model.replies = [reply("result = df[df.town == 'Leeds'].pay.sum()"), "It is right as it is."]
    answer = tabwright.ask(pay, "What is it?", share=share)
    other = str(answer.value + 7013)
    assert f"too: {other}" in answer.warnings[0].message
    assert "another spelling" in last_message(model, 1)
    assert other not in json.dumps(model.requests)


def test_repeats_count_only_where_the_code_reaches_them(pay):
    later = "df[df.staff_id > 9].groupby('town').size().plot.bar()"
    assert kinds(tabwright.run(pay, later)) == []
    assert kinds(tabwright.run(pay, "len(df)", "How many repeat customers?")) == ["repeated_rows"]
