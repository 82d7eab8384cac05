import json
import threading
import typing

import pandas as pd
import pytest

import tabwright
from harness import TOTAL, kinds, reply, wait_until
from tabwright.settings import OPTIONS


class Scripted(tabwright.Model):
    name = "mine"

    def __init__(self, answer):
        self.answer, self.prompts = answer, []

    def complete(self, prompt, notify):
        self.prompts.append(prompt)
        return self.answer()


def test_every_name_that_is_exported_exists():
    assert all(getattr(tabwright, name) for name in tabwright.__all__)


def test_the_typed_options_are_the_settings():
    own = {"listener", "cancel", "user", "svg", "defaults"}
    assert typing.get_type_hints(tabwright.Options).keys() == own | OPTIONS.keys()


def test_describe_run_and_replay(model, sales, tmp_path):
    assert [table.rows for table in tabwright.describe(sales).tables] == [5]
    events = []
    answer = tabwright.run(sales, TOTAL, listener=events.append)
    assert answer.value == 115
    assert [type(event) for event in events if event.event != "progress"][:2] == [
        tabwright.events.Began,
        tabwright.events.Executing,
    ]
    again = tabwright.replay(answer)
    assert (again.value, again.same, again.same_data) == (115, True, True)
    other = tabwright.replay(answer.id, pd.DataFrame({"amount": [1.5]}))
    assert (other.value, other.same, other.same_data, other.original.value) == (
        1.5,
        False,
        False,
        115,
    )
    assert "type_changed" in kinds(other)


def write_questions(tmp_path, count):
    lines = [
        {"question": f"Sum {n}?", "files": ["sales.csv"], "expected": 115 + n} for n in range(count)
    ]
    path = tmp_path / "set.jsonl"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_a_batch_reports_its_progress_and_its_score(model, sales, tmp_path):
    model.replies, events = (lambda text: reply(TOTAL)), []
    questions, page = write_questions(tmp_path, 2), tmp_path / "report.html"
    done = tabwright.batch(
        questions, tmp_path / "out.jsonl", reports=[page], fail_under=0.8, listener=events.append
    )
    assert (done.accuracy, done.passed, done.stopped, page.exists()) == (0.5, False, None, True)
    assert [line["correct"] for line in done.results()] == [True, False]
    assert [event.done for event in events if event.event == "batch_progress"] == [0, 1, 2]


def test_a_cancelled_batch_keeps_what_it_has(model, sales, tmp_path):
    stop, released = tabwright.Cancellation(), threading.Event()

    def answer(text):
        if "Sum 1" in text:
            stop.cancel()
            released.wait(60)
        return reply(TOTAL)

    model.replies = answer
    done = tabwright.batch(
        write_questions(tmp_path, 3), tmp_path / "o.jsonl", workers=1, cancel=stop
    )
    released.set()
    assert (done.stopped, done.summary["left"]) == ("interrupted", 2)


def test_a_notebook_is_cancelled_from_another_thread(model, sales, tmp_path):
    stop, events = tabwright.Cancellation(), []
    step = {"step": 1, "goal": "Spin", "depends_on": [], "expected_output": ""}
    plan = {"goal": "Spin", "steps": [step | {"code": "while True: pass"}]}

    def cancel():
        wait_until(lambda: any(event.event == "executing" for event in events))
        stop.cancel()

    threading.Thread(target=cancel).start()
    with pytest.raises(tabwright.CancelledError):
        tabwright.notebook(
            sales, tmp_path / "x.py", plan_file=plan, cancel=stop, listener=events.append
        )
    assert not (tmp_path / "x.py").exists()


def test_a_model_can_be_an_object_and_obeys_share(any_sandbox, sales):
    mine = Scripted(lambda: tabwright.Reply(reply(TOTAL)))
    answer = tabwright.ask(sales, "Total?", model=mine, share="schema")
    assert (answer.value, answer.to_json()["model"], answer.usage.calls) == (115, "mine", 1)
    assert "amount" in repr(mine.prompts)
    assert "North" not in repr(mine.prompts)


@pytest.mark.parametrize("answer", [lambda: 1 / 0, lambda: "no reply"])
def test_a_model_object_that_fails_is_named(any_sandbox, sales, answer):
    with pytest.raises(tabwright.UnavailableError, match="The model mine failed"):
        tabwright.ask(sales, "Total?", model=Scripted(answer))


def test_each_front_end_spells_an_option_its_own_way(cli, sales):
    with pytest.raises(tabwright.InputError, match="`max_repairs=` takes"):
        tabwright.ask(sales, "Total?", max_repairs=-1)
    assert "--max-repairs takes" in cli("ask", sales, "Total?", "--max-repairs", "-1").err
    quoting = "result = 'see `sep=;` ' + str(len(df))"
    (sales.parent / "quote.py").write_text(quoting)
    assert cli("run", "quote.py", sales, "--json").json["value"] == "see `sep=;` 5"


def test_a_script_is_decoded_as_python_does(cli, sales, tmp_path):
    code = "result = 'Zürich' * min(len(df), 1)\n"
    (tmp_path / "a.py").write_bytes(code.encode("cp1252"))
    (tmp_path / "b.py").write_bytes(f"# coding: cp1252\n{code}".encode("cp1252"))
    refused = cli("run", "a.py", sales)
    assert (refused.status, "# coding: cp1252" in refused.err) == (2, True)
    assert cli("run", "b.py", sales, "--json").json["value"] == "Zürich"
