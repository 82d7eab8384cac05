import signal
import threading
from pathlib import Path

import pytest

from batch.batching import adding, asked, count_lines, lines_of, number_in, question, write_set
from harness import SALES, start, wait_until
from loopback import Failure


def ids(path="out.jsonl"):
    return [line["question_id"] for line in lines_of(path)]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_goes_on_after_a_stop(batch, model, stop):
    write_set(map(question, range(5)))
    released = threading.Event()

    def stalling(text):
        if number_in(text) >= 2:
            released.wait(60)
        return adding(text)

    model.replies = stalling
    with start("batch", "set.jsonl", "-o", "out.jsonl", "--workers", 2) as process:
        try:
            wait_until(lambda: count_lines() == 2 and len(model.texts) == 4, 60)
            second = batch()
            process.send_signal(stop)
            _, said = process.communicate(timeout=20)
        finally:
            process.kill()
            released.set()
    assert (second.status, "Another batch" in second.err) == (2, True)
    if stop == signal.SIGINT:
        assert (process.returncode, "3 of 5 left" in said) == (130, True)
    asked(model)
    assert batch().json["correct"] == 5
    assert asked(model) == [2, 3, 4]
    assert ids() == [f"q{n}" for n in range(5)]
    assert sorted(path.name for path in Path().iterdir()) == ["out.jsonl", "sales.csv", "set.jsonl"]


def test_a_torn_last_line_is_asked_again(batch, model):
    write_set(map(question, range(2)))
    batch()
    first, second = Path("out.jsonl").read_bytes().splitlines(keepends=True)
    for content, again in (
        (first + second[:99], [1]),
        (first[:7], [0, 1]),
        (first + second[:-1], []),
    ):
        Path("out.jsonl").write_bytes(content)
        asked(model)
        assert batch().json["correct"] == 2
        assert (asked(model), ids()) == (again, ["q0", "q1"])


def test_only_what_changed_is_asked_again(batch, model):
    Path("other.csv").write_text(SALES)
    write_set(
        [question(0), question(1), question(2, files=["other.csv"]), question(3), question(4)]
    )
    batch()
    asked(model)
    Path("other.csv").write_text(SALES + "West,tea,1,2025-04-01\n")
    changed = question(11, id="q1")
    write_set(
        [question(0, expected=0), changed, question(2, files="other.csv"), question(3, id="x")]
    )
    done = batch("--timeout", 31)
    assert asked(model) == [2, 11]
    assert [line["correct"] for line in lines_of()] == [False, True, False, True]
    assert ids() == ["q0", "q1", "q2", "x"]
    assert "out.earlier.jsonl" in done.err
    assert ids("out.earlier.jsonl") == ["q1", "q2", "q4"]


def test_another_model_or_method_is_asked_and_the_old_results_come_back(batch, model):
    write_set([question(0)])
    batch()
    original = lines_of()
    for change in (["--model", "anthropic:other"], ["--share", "schema"], ["--votes", 2]):
        asked(model)
        assert batch(*change).json["resumed"] == 0
        assert set(asked(model)) == {0}
        assert ids() == ["q0"]
    assert batch().json["resumed"] == 1
    assert (asked(model), lines_of()) == ([], original)
    assert len(ids("out.earlier.jsonl")) == 3
    Path("out.jsonl").unlink()
    assert batch("--share", "schema").json["resumed"] == 0


def test_a_changed_dictionary_is_a_changed_file(batch, model):
    write_set([question(0)])
    batch()
    Path("tabwright-dictionary.toml").write_text('notes = ["Amounts are net."]')
    assert batch().json["resumed"] == 0


def test_an_outage_is_asked_again_and_a_failure_only_on_request(batch, model):
    write_set([question(0, expected=-1), question(1), question(2)])
    model.replies = lambda text: [adding(text), Failure(400), "No code."][number_in(text)]
    assert batch("--max-repairs", 0).status == 3
    model.replies = adding
    asked(model)
    assert batch().status == 0
    assert asked(model) == [1]
    assert batch("--retry-failed").json["answered"] == 3
    assert (asked(model), ids()) == ([2], ["q0", "q1", "q2"])


@pytest.mark.parametrize(
    "content",
    ["my notes", "a,b\n1,2\n", '{"id": 1}\n', '{"question_id": 1, "status": "x"}\n', "{ half"],
)
def test_a_file_that_is_not_ours_is_left_alone(batch, model, content):
    write_set([question(0)])
    Path("out.jsonl").write_text(content)
    done = batch("--force")
    assert (done.status, Path("out.jsonl").read_text()) == (2, content)
    assert not model.requests


def test_results_of_a_later_release_are_refused(batch):
    write_set([question(0)])
    write_set([{"question_id": "q0", "status": "answered", "batch": {"version": 2}}], "out.jsonl")
    assert "newer tabwright" in batch().err


@pytest.mark.parametrize("method", [["--votes", 2], ["--plan"]])
def test_an_outage_is_told_from_a_failure_under_every_method(batch, model, method):
    write_set([question(0)])
    plan = '{"goal": "Add", "steps": [{"step": 1, "goal": "Add", "depends_on": []}]}'
    model.replies = [plan] * ("--plan" in method)
    assert batch(*method).json["outages"] == 1


def test_a_server_that_never_answers_is_an_outage(batch, model):
    write_set([question(0), question(1)])
    model.replies, model.delay = adding, 4
    done = batch("--max-time", 1)
    assert (done.status, done.json["outages"]) == (3, 2)
    model.delay = 0
    assert batch().json["correct"] == 2
