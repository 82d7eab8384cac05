"""Replies arrive in pieces, and only a whole one counts."""

import json
import threading

import pytest

from harness import wait_until
from loopback import Disconnect, Failure, Raw, Stall, Stream, Thought
from models.calling import ask, every_api, hosted, pauses_in
from tabwright.errors import CancelledError, UnavailableError
from tabwright.models import served, streams

pytestmark = pytest.mark.usefixtures("clock")
WHOLE = {"choices": [{"message": {"content": "whole"}}]}


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(streams, "_LOOK_SECONDS", 0.02)
    monkeypatch.setattr(served, "WRITING_SECONDS", 0.2)


@every_api
def test_text_is_reported_before_the_reply_ends_and_thoughts_never(api, server, connect):
    seen, texts = threading.Event(), []

    def notify(event):
        texts.append(event.text)
        if event.text == "华":
            seen.set()

    server.replies = [Stream(Thought("hmm"), "华", lambda: seen.wait(30), "东\x85\u2028")]
    assert ask(connect(f"{api}:m"), notify=notify).text == "华东\x85\u2028"
    assert set(texts) - {""} == {"华", "华东\x85\u2028"}


@pytest.mark.parametrize("api", ["anthropic", "openai", "ollama", "bedrock"])
@pytest.mark.parametrize(
    "broken",
    [
        Stream("half", Disconnect()),
        Stream("half", ends=False),
        Stream("half", Stall()),
        Stream("half", Failure(200, "Overloaded", code="overloaded_error")),
        Stream("half", b'event: message_delta\ndata: {"cut\n\n', ends=False),
    ],
    ids=["lost", "ended", "stalled", "error", "garbled"],
)
def test_a_broken_stream_is_asked_for_again(api, broken, server, connect, impatient):
    server.replies, events = [broken, "whole"], []
    reply = ask(connect(f"{api}:m"), notify=events.append)
    assert (reply.text, reply.stop, reply.usage.calls) == ("whole", "done", 1)
    assert len(pauses_in(events)) == 1
    after_the_pause = events[[event.event for event in events].index("waiting") + 1 :]
    assert not any("half" in event.text for event in after_the_pause)


@hosted
def test_pings_do_not_hide_a_stall_in_the_text(api, server, connect, impatient):
    server.replies = [Stream("half", Stall(pings=True)), "whole"]
    assert ask(connect(f"{api}:m")).text == "whole"
    wait_until(lambda: server.hang_ups == 1)


@hosted
def test_silence_before_the_first_word_is_a_stall_too(api, server, connect, monkeypatch):
    monkeypatch.setattr(served, "THINKING_SECONDS", 0.2)
    server.replies = [Stream(Thought("hmm"), Stall()), "whole"]
    assert ask(connect(f"{api}:m")).text == "whole"


@hosted
def test_a_server_that_streams_must_also_begin_in_time(api, server, connect, monkeypatch):
    model, over = connect(f"{api}:m"), threading.Event()
    server.replies = ["first", lambda text: over.wait(30) and "late", "whole"]
    ask(model)
    monkeypatch.setattr(served, "THINKING_SECONDS", 0.5)
    assert ask(model).text == "whole"
    over.set()


@hosted
def test_a_model_may_think_for_longer_than_it_may_pause(api, server, connect, impatient):
    server.replies = [Stream(Thought("hmm"), lambda: threading.Event().wait(0.5), "whole")]
    assert ask(connect(f"{api}:m")).text == "whole"


@every_api
def test_streams_that_always_break_are_given_up(api, server, connect):
    server.replies = lambda text: Stream("half", Disconnect())
    with pytest.raises(UnavailableError, match="broke off"):
        ask(connect(f"{api}:m"))
    assert len(server.requests) == 5


@every_api
def test_cancelling_hangs_up_on_a_silent_server(api, server, connect):
    def cancel(event):
        raise CancelledError

    server.replies = [Stream(Stall())]
    with pytest.raises(CancelledError):
        ask(connect(f"{api}:m"), notify=cancel)
    wait_until(lambda: server.hang_ups == 1)


def test_a_broken_stream_is_paid_for(server, connect):
    server.replies = [Stream("half", Disconnect()), "whole", "whole"]
    model = connect("anthropic:claude-sonnet-5-6")
    twice, once = ask(model).usage, ask(model).usage
    assert (twice.input_tokens, twice.cost_usd > once.cost_usd) == (2 * once.input_tokens, True)


@pytest.mark.parametrize("ending", [Disconnect(), Stall()])
def test_a_reply_that_has_stopped_needs_nothing_more(ending, server, connect, monkeypatch):
    monkeypatch.setattr(served, "_CLOSING_SECONDS", 0.1)
    stop = {"choices": [{"delta": {}, "finish_reason": "stop"}]}
    server.replies = [Stream("whole", stop, ending)]
    assert ask(connect("openai:m")).text == "whole"


def test_a_stream_without_a_reason_or_counts_is_whole_and_is_estimated(server, connect):
    server.replies = [Stream("whole", b"data: [DONE]\n\n", ends=False)]
    reply = ask(connect("openai:m", TABWRIGHT_PRICE="2,10"))
    assert (reply.text, reply.stop) == ("whole", "done")
    assert reply.usage.input_tokens > 0 and reply.usage.cost_usd > 0


def test_a_server_that_never_marks_the_end_is_asked_without_streaming(server, connect):
    server.replies = [Stream("whole", ends=False)] * 2 + ["whole"]
    assert ask(connect("openai:m")).text == "whole"
    assert [request["stream"] for request in server.requests] == [True, True, False]
    assert "stream_options" not in server.requests[-1]


@pytest.mark.parametrize("kind", ["application/json", "text/plain", "text/event-stream"])
@pytest.mark.parametrize(
    ("api", "body"),
    [
        ("openai", WHOLE),
        ("anthropic", {"content": [{"type": "text", "text": "whole"}]}),
        ("ollama", {"message": {"content": "whole"}}),
    ],
)
def test_one_plain_body_is_a_reply_however_it_is_labelled(api, body, kind, server, connect):
    headers = {"content-type": kind}
    server.replies = [Raw(body, headers=headers), Raw(json.dumps(body, indent=1), headers=headers)]
    model = connect(f"{api}:m")
    assert [(reply.text, reply.stop) for reply in (ask(model), ask(model))] == [
        ("whole", "done")
    ] * 2
