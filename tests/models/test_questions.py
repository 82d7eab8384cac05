"""What a user sees of a model's streams, limits and refusals, from a question or from `doctor`."""

import json
import threading

import pytest

import tabwright
from harness import TOTAL, outcomes, reply
from loopback import CutOff, Disconnect, Failure, Refusal, Stream, Thought
from tabwright.config import resolve
from tabwright.core.interpretation import Interpreter

CODE = f"```python\n{TOTAL}\n```"
PROSE = "我理解为 `amount` 的总和, if x < 3."


def interpretations(events):
    return [event.text for event in events if event.event == "interpreting"]


def shown_of(text, cuts, model="m"):
    interpreter = Interpreter(model)
    texts = [interpreter.update(text[:cut]) for cut in (*sorted(cuts), len(text))]
    return [text for text in texts if text is not None]


@pytest.mark.parametrize(
    "reasoning", ["", "<think>SECRET\n```python\nx\n```\n</think>", "<THOUGHT>SECRET</THOUGHT>\n"]
)
@pytest.mark.parametrize(
    "code",
    [
        CODE,
        "```\nSECRET = 1\n```",
        "~~~py\nSECRET = '</think>'\n~~~\nSECRET",
        "```python\ntag = 'a </think> SECRET'\n```",
    ],
)
def test_however_a_reply_is_cut_up_only_its_prose_is_shown(reasoning, code):
    text = f"{reasoning}{PROSE}\n{code}"
    for cuts in (range(len(text)), *([cut] for cut in range(len(text)))):
        shown = shown_of(text, cuts)
        assert shown[-1] == PROSE
        assert all(PROSE.startswith(text) for text in shown)


def test_a_quoted_tag_in_the_prose_ends_no_reasoning():
    text = "I count the rows that hold '</think>' anywhere."
    assert shown_of(text, range(len(text)))[-1] == text


def test_reasoning_without_an_opening_tag_is_held_back_once_it_can_be_expected():
    text = f"SECRET {'and so on ' * 500}</think>{PROSE}"
    cuts = range(0, len(text), 7)
    assert shown_of(text, cuts, "untagged")[-1] == PROSE
    for model in ("untagged", "openai:DeepSeek-R1-Distill"):
        assert all(PROSE.startswith(shown) for shown in shown_of(text, cuts, model))


def test_the_reading_comes_while_the_reply_is_written_and_is_safe(model, sales):
    seen, events = threading.Event(), []

    def listen(event):
        events.append(event)
        if event.event == "interpreting":
            seen.set()

    start = "All \x1b]0;title\x07rows\u202e."
    model.replies = [Stream(Thought("SECRET"), start, lambda: seen.wait(30), f" Net.\n{CODE}")]
    assert tabwright.ask(sales, "Total?", listener=listen).value == 115
    assert interpretations(events) == ["All rows.", "All rows. Net."]


def test_half_a_reply_never_runs_and_its_reading_is_taken_back(model, sales):
    half, events = Stream("Wrong.\n```python\nresult = 1\n```", Disconnect()), []
    model.replies = [half, reply(TOTAL, "Right.")]
    answer = tabwright.ask(sales, "Total?", listener=events.append, max_repairs=0)
    assert (answer.value, outcomes(answer)) == (115, ["ok"])
    assert interpretations(events) == ["Wrong.", "", "Right."]


def test_each_cut_off_raises_the_limit_for_that_question_only(model, sales):
    model.replies = [CutOff(), CutOff(reply("result = 1")), reply(TOTAL), reply(TOTAL)]
    assert [tabwright.ask(sales, "Total?").value for _ in range(2)] == [115, 115]
    limits = [request["max_tokens"] for request in model.requests]
    assert limits == [16_000, 32_000, 64_000, 16_000]


@pytest.mark.parametrize("options", [(), ("--plan", "--yes")])
def test_a_refusal_fails_the_question_and_is_not_asked_again(options, cli, model, sales):
    model.replies = [Refusal(reply("result = 1"))]
    done = cli("ask", sales, "Total?", "--json", *options)
    assert (done.status, done.json["status"], len(model.requests)) == (1, "failed", 1)
    assert "declined" in done.json["reason"] and "--share schema" in done.json["reason"]


def test_a_refused_explanation_leaves_the_answer(model, sales):
    model.replies = [reply(TOTAL), Refusal()]
    answer = tabwright.ask(sales, "Total?", explain=True)
    assert (answer.value, answer.explanation) == (115, "")


def test_effort_and_extra_fields_reach_the_request(cli, model, sales):
    model.replies = [reply(TOTAL)]
    extra = ("top_k=5", "metadata.user_id=me", '{"metadata": {"team": [1]}}')
    cli("ask", sales, "Total?", "--effort", "low", *(f"--extra-body={field}" for field in extra))
    (sent,) = model.requests
    assert (sent["output_config"], sent["top_k"]) == ({"effort": "low"}, 5)
    assert sent["metadata"] == {"user_id": "me", "team": [1]}


def test_extra_fields_stay_with_the_main_model_s_provider(model, sales, monkeypatch):
    for name, value in model.environment("openai").items():
        monkeypatch.setenv(name, value)
    model.replies = lambda text: reply(TOTAL)
    tabwright.ask(sales, "Total?", confirm_model="openai:other", extra_body={"top_k": 5})
    assert {(r["model"] == "other", "top_k" in r) for r in model.requests} == {
        (False, True),
        (True, False),
    }


@pytest.mark.parametrize(
    "field", ["top_k", "=1", "a={", "{bad", "a=NaN", "messages=[]", {"a": len}]
)
def test_a_malformed_extra_field(field):
    with pytest.raises(tabwright.InputError, match="`extra_body=` takes"):
        resolve({"extra_body": field})


def test_a_plugin_may_stream_and_say_where_data_goes(model, sales):
    class Remote(tabwright.Model):
        name, sends_to = "remote", "llm.example"

        def complete(self, prompt, notify):
            assert any("llm.example gets" in getattr(event, "text", "") for event in events)
            notify(tabwright.events.Writing("All"))
            return tabwright.Reply(reply(TOTAL, "All rows."))

    events = []
    assert tabwright.ask(sales, "Total?", model=Remote(), listener=events.append).value == 115
    assert interpretations(events) == ["All", "All rows."]


def test_a_cloud_model_behind_ollama_is_announced(cli, model, sales, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", model.url)
    model.replies = [reply(TOTAL)]
    arguments = ("ask", sales, "Total?", "--share", "schema", "--model")
    assert "Data stays on this computer" in cli(*arguments, "ollama:m", "--dry-run").err
    said = "Data leaves this computer: ollama.com gets your questions and the data's names, types"
    assert said in cli(*arguments, "ollama:m:cloud").err


@pytest.fixture
def doctor(cli, monkeypatch):
    """The sandboxes' checks take seconds, and are tested elsewhere."""
    monkeypatch.setattr("tabwright.api.doctor._sandbox", lambda *arguments: ())

    def examine(*arguments):
        done = cli("doctor", *arguments, "--json")
        return done.status, {
            c["name"]: f"{c['verdict']} {c['detail']}" for c in done.json["checks"]
        }

    return examine


def test_doctor_calls_the_model_only_when_asked(doctor, model):
    model.replies = [reply("result = 2 + 3")] * 2
    status, checks = doctor()
    assert (status, "Reply" in checks, model.requests) == (0, False, [])
    status, checks = doctor("--model")
    assert (status, len(model.requests)) == (0, 1)
    assert all(checks[name].startswith("ok") for name in ("Reply", "Code", "Streaming", "Price"))
    assert "on this computer" in checks["Privacy"]
    assert len(json.dumps(model.requests)) < 600
    assert doctor("--model", "anthropic:unlisted")[1]["Price"].startswith("absent")


@pytest.mark.parametrize(
    ("answer", "name", "advice"),
    [
        (Failure(401), "Reply", "ANTHROPIC_API_KEY"),
        (Failure(529, "Overloaded", {"retry-after": "60"}), "Reply", "Overloaded"),
        ("Five.", "Code", "no code block"),
    ],
)
def test_doctor_says_what_does_not_work(answer, name, advice, doctor, model):
    model.replies = [answer]
    # Each case has a model of its own, since a pause holds back all who share one.
    status, checks = doctor("--model", f"anthropic:{advice}")
    assert (status, checks[name].split()[0], advice in checks[name]) == (3, "failed", True)
