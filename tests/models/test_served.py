import gc
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from loopback import KEY, CutOff, Disconnect, Failure, LoopbackModel, Raw, Refusal
from models.calling import ask, every_api, hosted, pauses_in
from tabwright.errors import InputError, ModelSetupError, PromptTooLongError, UnavailableError
from tabwright.models.ollama_api import ollama_behind
from tabwright.records.calls import Message, Prompt

pytestmark = pytest.mark.usefixtures("clock")


@every_api
@pytest.mark.parametrize("streams", [True, False])
def test_reply_and_usage(api, streams, server, connect):
    server.replies, server.streams = ["华东", CutOff("half")], streams
    model = connect(f"{api}:m")
    reply = ask(model)
    assert (reply.text, reply.stop, reply.usage.calls) == ("华东", "done", 1)
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (5, 1)
    assert server.texts == ["The rules.\n\n哪个地区？"]
    assert ask(model).stop == "cut_off"
    assert server.requests[0]["stream"] is True
    assert gc.isenabled()


@hosted
def test_refusal(api, server, connect):
    server.replies = [Refusal()]
    assert ask(connect(f"{api}:m")).stop == "refused"


@every_api
def test_each_call_reaches_the_chosen_model(api, server, connect):
    server.replies = ["1", "2", "3"]
    assert [ask(connect(f"{api}:{name}")).text for name in "aba"] == ["1", "2", "3"]
    assert [request["model"] for request in server.requests] == list("aba")


@every_api
def test_threads_get_their_own_replies(api, server, connect):
    server.replies = lambda text: text.split()[-1]
    model, questions = connect(f"{api}:m"), [str(number) for number in range(24)]
    with ThreadPoolExecutor(8) as pool:
        assert [reply.text for reply in pool.map(ask, [model] * 24, questions)] == questions


@every_api
def test_empty_and_unencodable_text_can_be_sent(api, server, connect):
    server.replies = ["ok"]
    turns = (Message("user", "a\udcffb"), Message("assistant", ""), Message("user", "again"))
    connect(f"{api}:m").complete(Prompt("", turns), print)
    assert server.texts == ["a?b\n\n(empty)\n\nagain"]


@hosted
def test_a_server_without_a_key(api, server, connect):
    server.replies = ["ok"]
    assert ask(connect(f"{api}:m", **{f"{api.upper()}_API_KEY": None})).text == "ok"


def test_anthropic_caches_and_counts_the_cache(server, connect):
    usage = {"input_tokens": 10, "output_tokens": 100}
    usage |= {"cache_read_input_tokens": 1000, "cache_creation_input_tokens": 200}
    content = [{"type": "thinking", "thinking": "draft"}, {"type": "text", "text": "ok"}]
    server.replies = [Raw({"content": content, "stop_reason": "end_turn", "usage": usage})] * 2
    listed = ask(connect("anthropic:claude-sonnet-5-5"))
    own = ask(connect("anthropic:unlisted", TABWRIGHT_PRICE="2,10,0.2,2.5"))
    assert (listed.text, listed.usage.input_tokens) == ("ok", 1210)
    assert own.usage.cost_usd == pytest.approx((20 + 1000 + 200 + 500) / 1e6)
    assert 0.001 < listed.usage.cost_usd < (1210 * 2 + 1000) / 1e6
    request = server.requests[0]
    for block in (request["system"][-1], request["messages"][-1]["content"][-1]):
        assert block["cache_control"] == {"type": "ephemeral"}


@every_api
def test_an_unknown_price_is_none(api, server, connect):
    server.replies = ["ok"]
    model = connect(f"{api}:unlisted")
    assert ask(model).usage.cost_usd is None
    assert not model.has_price


@pytest.mark.parametrize("price", ["2", "two,ten", "-1,2", "nan,1", "1,2,3,4,5"])
def test_a_malformed_price(price, connect):
    with pytest.raises(InputError, match="TABWRIGHT_PRICE"):
        connect("openai:m", TABWRIGHT_PRICE=price)


@every_api
def test_setbacks_are_announced_and_waited_out(api, server, connect, clock):
    server.replies = [
        Disconnect(),
        Failure(429, headers={"retry-after": "7"}),
        Failure(429, headers={"retry-after-ms": "1500"}),
        Failure(503, headers={"retry-after": formatdate(time.time() + 60, usegmt=True)}),
        Failure(529, headers={"retry-after": "soon"}),
        Raw({"error": {"message": "upstream failed"}}),
        "ok",
    ]
    events = []
    reply = ask(connect(f"{api}:m"), notify=events.append)
    pauses = pauses_in(events)
    assert (reply.text, reply.usage.calls, len(pauses)) == ("ok", 1, 6)
    assert pauses[1:3] == [7, 1.5]
    assert 30 < pauses[3] <= 60
    assert clock.slept == pytest.approx(sum(pauses))


@pytest.mark.parametrize(
    ("failure", "longest"),
    [
        (Failure(500), 120),
        (Failure(429), 300),
        (Failure(429, headers={"retry-after": "0"}), 300),
        (Failure(429, headers={"retry-after": "86400"}), 0),
    ],
)
def test_waiting_is_bounded(failure, longest, server, connect, clock):
    server.replies = [failure] * 60
    with pytest.raises(UnavailableError, match="Try again"):
        ask(connect("openai:m"))
    assert longest / 2 <= clock.slept <= longest


@every_api
def test_a_stopped_server_is_given_up_in_seconds(api, connect, clock):
    with LoopbackModel() as stopped:
        model = connect(f"{api}:m", **stopped.environment(api))
    with pytest.raises(ModelSetupError, match=r"cannot be reached.*(BASE_URL|ollama serve)"):
        ask(model)
    assert clock.slept < 3


def test_cancelling_ends_the_pause_and_the_limit_holds_other_callers(server, connect, clock):
    def cancel(event):
        raise InterruptedError

    server.replies = [Failure(429, headers={"retry-after": "9"}), "ok"]
    with pytest.raises(InterruptedError):
        ask(connect("openai:m"), notify=cancel)
    assert clock.slept == 0
    events = []
    assert ask(connect("openai:m"), notify=events.append).text == "ok"
    assert pauses_in(events) == [clock.slept] == [9]


@hosted
@pytest.mark.parametrize(
    ("failure", "error", "advice"),
    [
        (Failure(401, f"Incorrect API key: {KEY}"), ModelSetupError, "Set .*_API_KEY"),
        (Failure(401, "Your key loopback****cdef is invalid"), ModelSetupError, "Set .*_API_KEY"),
        (Failure(403, "no access\n\x1b[2J"), ModelSetupError, "denied"),
        (Failure(404, "model: m"), ModelSetupError, "`model=`"),
        (Failure(400, "Model Not Exist"), ModelSetupError, "`model=`"),
        (Failure(429, "Over quota", code="insufficient_quota"), ModelSetupError, "Add credit"),
        (Failure(400, "Your credit balance is too low"), ModelSetupError, "Add credit"),
        (Failure(402, "Insufficient Balance"), ModelSetupError, "Add credit"),
        (Failure(400, "prompt is too long: 9 tokens > 8"), PromptTooLongError, "context"),
        (Failure(400, "Too much", code="context_length_exceeded"), PromptTooLongError, "context"),
        (Failure(400, "exceeds the available context size"), PromptTooLongError, "context"),
        (Failure(429, "Request too large for m"), PromptTooLongError, "context"),
        (Failure(413), PromptTooLongError, "context"),
        (Failure(400, "odd"), UnavailableError, "odd"),
        (Failure(405), ModelSetupError, "BASE_URL, with its path"),
        (Failure(407), ModelSetupError, "proxy"),
        (Raw("<html>Sign in</html>"), ModelSetupError, "BASE_URL"),
        (Raw({"unexpected": True}), ModelSetupError, "BASE_URL"),
    ],
)
def test_what_waiting_cannot_mend_fails_at_once(api, failure, error, advice, server, connect):
    server.replies = [failure, "never asked for"]
    with pytest.raises(error, match=advice) as caught:
        ask(connect(f"{api}:m"))
    assert type(caught.value) is error
    assert "cdef" not in str(caught.value)
    assert str(caught.value).isprintable()


@hosted
@pytest.mark.parametrize(
    ("name", "value"),
    [("API_KEY", "secret\nkey"), ("API_KEY", "secret密钥"), ("BASE_URL", "127.0.0.1:secret")],
)
def test_a_malformed_variable_is_named_but_not_shown(api, name, value, connect):
    variable = f"{api.upper()}_{name}"
    with pytest.raises(ModelSetupError, match=variable) as caught:
        ask(connect(f"{api}:m", **{variable: value}))
    assert "secret" not in str(caught.value)


def test_ollama_is_asked_for_enough_context_and_may_not_cut(server, connect):
    server.replies = ["ok"] * 3
    model = connect("ollama:m", OPENAI_API_KEY=KEY)
    for text in ("short", "7" * 9000, "short"):
        ask(model, text)
    assert [request["options"]["num_ctx"] for request in server.requests] == [8192, 16384, 16384]
    assert not any(request["truncate"] or request["shift"] for request in server.requests)
    assert "authorization" not in server.headers[0]


def test_ollama_never_gets_more_than_its_model_can_read(server, connect):
    server.ollama_context = 2048
    with pytest.raises(PromptTooLongError, match="2,048"):
        ask(connect("ollama:m"), "华" * 2000)
    assert not server.requests


def test_ollama_behind_the_openai_api_cannot_cut_silently(server, connect):
    choices = [{"message": {"content": "off topic"}, "finish_reason": "stop"}]
    usage = {"prompt_tokens": 2050, "completion_tokens": 2}
    server.replies = [Raw({"choices": choices, "usage": usage, "system_fingerprint": "fp_ollama"})]
    with pytest.raises(PromptTooLongError, match="ollama:NAME"):
        ask(connect("openai:m"), "word " * 5000)
    assert ollama_behind("http://localhost:11434/v1/") == "http://localhost:11434"
    assert ollama_behind("http://localhost:8000/v1") is None


@every_api
def test_a_garbled_reply_is_tried_again(api, server, connect, clock):
    server.replies = [Raw('{"content": [{"ty'), "first", Raw("<html>Bad gateway</html>"), "second"]
    model = connect(f"{api}:m")
    assert [ask(model).text, ask(model).text] == ["first", "second"]
