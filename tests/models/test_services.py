"""Each service's habits, as its documents and its users describe them."""

import json

import pytest

from loopback import KEY, CutOff, Failure, LoopbackModel, Raw, Stream
from models.calling import ask, every_api, pauses_in
from tabwright.errors import ModelSetupError, PromptTooLongError, UnavailableError
from tabwright.models.choice import DEFAULT_ANTHROPIC, DEFAULT_OPENAI

pytestmark = pytest.mark.usefixtures("clock")
QUOTA = "You exceeded your current quota, please check your plan and billing details."


def choice(finish, **fields):
    return {"choices": [{"index": 0, "finish_reason": finish, **fields}]}


def counted(**usage):
    return Stream("ok", choice("stop", delta={}), {"choices": [], "usage": usage}, ends=False)


@pytest.mark.parametrize(
    ("api", "effort", "fields"),
    [
        ("anthropic", None, {"max_tokens": 16_000, "output_config": None}),
        ("anthropic", "none", {"output_config": {"effort": "low"}}),
        ("anthropic", "max", {"max_tokens": 32_000, "output_config": {"effort": "max"}}),
        ("openai", None, {"store": False, "reasoning_effort": None, "max_tokens": None}),
        ("openai", "low", {"reasoning_effort": "low"}),
        ("gemini", "low", {"reasoning_effort": "low", "store": None}),
        ("openrouter", "high", {"reasoning": {"effort": "high"}}),
        ("deepseek", "none", {"thinking": {"type": "disabled"}}),
        ("dashscope", "none", {"enable_thinking": False}),
        ("dashscope", "high", {"enable_thinking": True, "stream": True}),
        ("ollama", None, {"think": False}),
        ("ollama", "high", {"think": "high"}),
    ],
)
def test_effort_in_each_service_s_words(api, effort, fields, server, connect):
    server.replies = ["ok"]
    ask(connect(f"{api}:m"), effort=effort)
    assert {name: server.requests[0].get(name) for name in fields} == fields


def test_ollama_gets_room_to_think_and_more_after_a_cut_off(server, connect):
    server.replies = ["ok"] * 3
    for wishes in ({}, {"effort": "low"}, {"reply_tokens": 32_000}):
        ask(connect("ollama:m"), **wishes)
    usual, thinking, raised = (request["options"]["num_predict"] for request in server.requests)
    assert (usual, thinking, raised > thinking) == (4096, 16_000, True)


@pytest.mark.parametrize(
    ("api", "field", "complaint"),
    [
        ("openai", "store", Failure(400, 'Invalid JSON payload. Unknown name "store"')),
        ("openai", "stream_options", Raw({"detail": [{"loc": ["body", "stream_options"]}]}, 422)),
        ("openai", "stream", Failure(400, "Your organization must be verified to stream this")),
        ("openai", "stream", Failure(501, "Streaming is not implemented")),
        ("anthropic", "stream", Failure(400, "stream: not supported")),
        ("bedrock", "stream", Failure(403, "not authorized to perform: InvokeWithResponseStream")),
    ],
)
def test_a_field_that_a_server_turns_down_is_left_out(
    api, field, complaint, server, connect, clock
):
    server.replies = [complaint, "one", "two"]
    model = connect(f"{api}:m")
    assert [ask(model).text, ask(model).text, clock.slept] == ["one", "two", 0]
    assert not any(request.get(field) for request in server.requests[1:])
    assert server.requests[1] == server.requests[2]
    assert (server.requests[0], server.headers[0][":path"]) != (
        server.requests[1],
        server.headers[1][":path"],
    )


def test_a_complaint_that_outlasts_the_field_ends_the_call(server, connect):
    server.replies = lambda text: Failure(400, "stream, store and stream_options are all wrong")
    with pytest.raises(UnavailableError, match="all wrong"):
        ask(connect("openai:m"))
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("api", "complaint"),
    [
        ("anthropic", "This model does not support the effort parameter."),
        ("openai", "Unsupported value: 'reasoning_effort' does not support 'max'"),
        ("ollama", '"m" does not support thinking'),
    ],
)
def test_an_effort_that_a_model_lacks_is_dropped_and_said(api, complaint, server, connect):
    server.replies, events = [Failure(400, complaint), "ok", "ok"], []
    model = connect(f"{api}:m")
    assert ask(model, notify=events.append, effort="max").text == "ok"
    assert "goes without `effort=max`" in events[0].text
    ask(model, effort="low")
    assert ['"max"' in json.dumps(request) for request in server.requests] == [True, False, False]
    assert '"low"' in json.dumps(server.requests[2])


@pytest.mark.parametrize(
    ("complaint", "limits"),
    [
        ("max_tokens: 16000 > 4096, which is the maximum for m-20240307", [16_000, 4096, 4096]),
        ("Invalid max_tokens value", [16_000, 8192, 8192]),
        ("input length and `max_tokens` exceed context limit: 190000", [16_000, 8192, 16_000]),
    ],
)
def test_a_limit_above_the_model_s_is_lowered(complaint, limits, server, connect):
    server.replies = [Failure(400, complaint), "ok", "ok"]
    ask(connect("anthropic:m"))
    ask(connect("anthropic:m"))
    assert [request["max_tokens"] for request in server.requests] == limits


def test_a_raised_limit_finds_the_name_and_size_that_the_server_takes(server, connect):
    server.replies = [
        Failure(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        Failure(400, "max_tokens is too large: 32000. This model supports at most 16,384."),
        "ok",
    ]
    ask(connect("openai:m"), reply_tokens=32_000)
    limits = [(r.get("max_tokens"), r.get("max_completion_tokens")) for r in server.requests]
    assert limits == [(32_000, None), (None, 32_000), (None, 16_384)]


@every_api
def test_extra_fields_are_sent_and_never_dropped(api, server, connect):
    server.replies = ["ok", Failure(400, "Unknown parameter: 'top_k'")]
    extra = {"top_k": 5, "options": {"seed": 1}, "store": None}
    ask(connect(f"{api}:m"), extra_body=extra)
    sent = server.requests[0]
    assert (sent["top_k"], sent["options"]["seed"], "store" in sent) == (5, 1, False)
    assert ("num_ctx" in sent["options"]) == (api == "ollama")
    with pytest.raises(ModelSetupError, match=r"top_k.*`extra_body=`"):
        ask(connect(f"{api}:m"), extra_body=extra)


def test_anthropic_says_why_it_refused(server, connect):
    details = {"type": "refusal", "category": "cyber", "explanation": "It is malware."}
    stop = {"type": "message_delta", "delta": {"stop_reason": "refusal", "stop_details": details}}
    server.replies = [Stream("half", stop, {"type": "message_stop"}, ends=False)]
    reply = ask(connect("anthropic:m"))
    assert (reply.stop, reply.reason) == ("refused", "cyber: It is malware")


FLAGGED = {"reasons": ["violence"], "flagged_input": "context length, invalid api key"}


@pytest.mark.parametrize(
    "declined",
    [
        Raw({"error": {"code": 403, "message": "Forbidden", "metadata": FLAGGED}}, 403),
        Raw({"error": {"code": 403, "message": "Your input was flagged"}}),
        Failure(400, "The response was filtered", code="content_filter"),
        Failure(400, "Input data may contain inappropriate content."),
        Failure(400, "Content Exists Risk"),
        Stream("half", Failure(200, "Output stopped", code="data_inspection_failed")),
        Raw(choice("content_filter: PROHIBITED_CONTENT")),
        Raw(choice("content_filter: RECITATION", message={"content": "half"})),
        Stream("half", choice("content_filter: OTHER", delta={})),
    ],
)
def test_a_filter_is_a_refusal_and_is_not_retried(declined, server, connect):
    server.replies = [declined]
    reply = ask(connect("openai:m"))
    assert (reply.stop, bool(reply.reason), len(server.requests)) == ("refused", True, 1)


def routed(code, cause):
    raw = json.dumps({"error": {"message": cause}})
    return {"error": {"code": code, "message": "Provider returned error", "metadata": {"raw": raw}}}


@pytest.mark.parametrize(
    ("api", "passing"),
    [
        ("openrouter", Raw(routed(429, "Slow down"))),
        ("openrouter", Stream("half", routed(502, "Upstream died"))),
        ("openrouter", Stream("half", choice("error", delta={}))),
        ("openrouter", Raw(choice(None, message={"content": "half"}, **routed(502, "Died")))),
        ("openrouter", Failure(402, "Insufficient credits in flight", {"retry-after": "3"})),
        ("dashscope", Failure(429, QUOTA, code="insufficient_quota")),
        ("openai", Failure(429, f"{QUOTA} See help.aliyun.com", code="insufficient_quota")),
        ("gemini", Raw([{"error": {"code": 429, "message": QUOTA}}], 429)),
        ("gemini", Stream("half", [{"error": {"code": 503, "message": "Overloaded"}}])),
        ("ollama", Failure(500, "model runner has unexpectedly stopped")),
        ("bedrock", Stream("half", Failure(200, "Too many", code="throttlingException"))),
    ],
)
def test_what_passes_is_waited_out(api, passing, server, connect):
    server.replies, events = [passing, "whole"], []
    assert ask(connect(f"{api}:m"), notify=events.append).text == "whole"
    assert len(pauses_in(events)) == 1


@pytest.mark.parametrize(
    ("api", "lasting", "error", "cause"),
    [
        ("openrouter", Raw(routed(400, "Bad schema")), UnavailableError, "400.*Bad schema"),
        ("openrouter", Raw(routed(400, "prompt is too long")), PromptTooLongError, "context"),
        ("openrouter", Stream(routed(401, "Expired")), ModelSetupError, "OPENROUTER_API_KEY"),
        ("openrouter", Failure(402, "Insufficient credits"), ModelSetupError, "Add credit"),
        ("openai", Failure(429, QUOTA, code="insufficient_quota"), ModelSetupError, "Add credit"),
        ("dashscope", Failure(429, "Free allocated quota exceeded."), ModelSetupError, "credit"),
        (
            "gemini",
            Raw([{"error": {"code": 400, "message": "API key not valid."}}], 400),
            ModelSetupError,
            r"400: API key not valid\). Set GEMINI_API_KEY",
        ),
        (
            "openai",
            Raw({"error": "Unexpected endpoint or method. (POST /chat/completions)"}),
            ModelSetupError,
            "OPENAI_BASE_URL.*/v1",
        ),
        (
            "ollama",
            Failure(500, "model requires more system memory (9 GiB) than is available (4 GiB)"),
            ModelSetupError,
            "cannot load.*9 GiB",
        ),
        ("ollama", Failure(500, "unable to load model: /blobs/1"), ModelSetupError, "cannot load"),
        ("azure", Failure(404, code="DeploymentNotFound"), ModelSetupError, "your deployments"),
        ("bedrock", Raw({"message": "Token expired"}, 403), ModelSetupError, "expired.*AWS login"),
    ],
)
def test_what_lasts_fails_at_once_with_its_cause(api, lasting, error, cause, server, connect):
    server.replies = [lasting]
    with pytest.raises(error, match=cause) as caught:
        ask(connect(f"{api}:m"))
    assert (type(caught.value), len(server.requests)) == (error, 1)


def test_a_denial_after_an_answer_is_not_taken_for_a_wrong_key(server, connect):
    server.replies = ["ok", Raw("<html><title>Blocked by the firewall</title></html>", 403)]
    ask(connect("openai:m"))
    with pytest.raises(UnavailableError, match="firewall") as caught:
        ask(connect("openai:m"))
    assert type(caught.value) is UnavailableError


def test_qwen_is_told_not_to_think_when_it_does_not_stream(server, connect):
    server.replies = ["ok", "ok"]
    ask(connect("dashscope:qwen3-32b"))
    ask(connect("dashscope:qwen3-32b"), extra_body={"stream": False})
    sent = [(request["stream"], request.get("enable_thinking")) for request in server.requests]
    assert sent == [(True, None), (False, False)]


def test_lm_studio_is_local_and_needs_neither_key_nor_path(server, connect):
    server.replies, server.models = ["ok"], ["text-embedding-nomic", "qwen3-4b"]
    model = connect("lmstudio", LMSTUDIO_BASE_URL=server.url, LMSTUDIO_API_KEY=None)
    assert (ask(model).text, model.name, model.is_local) == ("ok", "lmstudio:qwen3-4b", True)


@pytest.mark.parametrize("api", ["deepseek", "dashscope", "gemini", "openrouter", "xai"])
def test_a_short_name_uses_its_own_key_and_nothing_of_openai_s(api, server, connect):
    server.replies = ["ok"]
    others = {"OPENAI_API_KEY": "secret", "OPENAI_ORG_ID": "secret"}
    others["OPENAI_CUSTOM_HEADERS"] = "X-Team: secret\nauthorization: Bearer secret"
    assert ask(connect(f"{api}:m", **others)).text == "ok"
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"
    assert "secret" not in json.dumps(server.headers)
    prefix = api.upper()
    keyless = connect(f"{api}:m", **{f"{prefix}_API_KEY": None, f"{prefix}_BASE_URL": None})
    with pytest.raises(ModelSetupError, match=f"Set {prefix}_API_KEY"):
        keyless.load(print)


DEPLOYED = "/openai/deployments/m/chat/completions?api-version=2025-01-01"


@pytest.mark.parametrize(
    ("api", "address", "version", "path"),
    [
        ("azure", "/", None, "/openai/v1/chat/completions"),
        ("azure", "/openai/v1/", "2025-01-01", "/openai/v1/chat/completions"),
        ("azure", "", "2025-01-01", DEPLOYED),
        ("azure", DEPLOYED, None, DEPLOYED),
        ("openai", DEPLOYED, None, DEPLOYED),
        ("openai", DEPLOYED.replace("/chat/completions", ""), None, DEPLOYED),
    ],
)
def test_azure_s_addresses(api, address, version, path, server, connect):
    server.replies = [Stream({"choices": [], "prompt_filter_results": []}, "ok")]
    variable = "AZURE_OPENAI_ENDPOINT" if api == "azure" else "OPENAI_BASE_URL"
    model = connect(f"{api}:m", **{variable: server.url + address}, OPENAI_API_VERSION=version)
    assert ask(model).text == "ok"
    assert (server.headers[0][":path"], server.headers[0]["api-key"]) == (path, KEY)


def test_azure_takes_a_token_and_needs_an_address(server, connect):
    server.replies = ["ok"]
    ask(connect("azure:m", AZURE_OPENAI_API_KEY=None, AZURE_OPENAI_AD_TOKEN="token"))
    assert server.headers[0]["authorization"] == "Bearer token"
    assert "api-key" not in server.headers[0]
    with pytest.raises(ModelSetupError, match="AZURE_OPENAI_ENDPOINT"):
        connect("azure:m", AZURE_OPENAI_ENDPOINT=None)


def test_bedrock_signs_its_requests_or_takes_a_key(server, connect):
    server.replies, name = ["华东", CutOff("half")], "us.anthropic.claude-sonnet-5-5"
    reply = ask(connect(f"bedrock:{name}"))
    assert (reply.text, reply.usage.cost_usd > 0) == ("华东", True)
    assert ask(connect(f"bedrock:{name}", AWS_BEARER_TOKEN_BEDROCK="token")).stop == "cut_off"
    signed, keyed = server.headers
    assert signed[":path"] == f"/model/{name}/invoke-with-response-stream"
    assert signed["authorization"].startswith("AWS4-HMAC-SHA256 Credential=AKIDLOOPBACK/")
    assert keyed["authorization"] == "Bearer token"


def test_vertex(server, connect):
    server.replies = ["华东"]
    reply = ask(connect("vertex:claude-sonnet-5-5", CLOUD_ML_REGION="eu", ANTHROPIC_API_KEY="own"))
    assert (reply.text, reply.usage.cost_usd > 0) == ("华东", True)
    (headers,) = server.headers
    assert (headers["authorization"], "x-api-key" in headers) == (f"Bearer {KEY}", False)
    assert headers[":path"] == (
        "/v1/projects/books/locations/eu/publishers/anthropic/models/"
        "claude-sonnet-5-5:streamRawPredict"
    )


@pytest.mark.parametrize(
    ("api", "changes", "advice"),
    [
        ("bedrock", {"AWS_REGION": None}, "Set AWS_REGION"),
        ("bedrock", {"AWS_REGION": None, "AWS_PROFILE": "gone"}, "gone.*AWS login"),
        ("bedrock", {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}, "AWS login"),
        ("vertex", {"ANTHROPIC_VERTEX_PROJECT_ID": None}, "Set ANTHROPIC_VERTEX_PROJECT_ID"),
        ("vertex", {"CLOUDSDK_AUTH_ACCESS_TOKEN": None}, "gcloud auth"),
    ],
)
def test_a_cloud_says_what_it_lacks(api, changes, advice, server, connect):
    with pytest.raises(ModelSetupError, match=advice):
        ask(connect(f"{api}:m", **changes))
    assert not server.requests


@pytest.mark.parametrize("spec", [DEFAULT_ANTHROPIC, DEFAULT_OPENAI])
def test_the_default_models_have_a_price(spec, server, connect):
    server.replies = ["ok"]
    assert ask(connect(spec)).usage.cost_usd > 0


@pytest.mark.parametrize(
    ("usage", "output", "cost"),
    [
        ({"prompt_tokens_details": {"cached_tokens": 50, "cache_write_tokens": 30}}, 10, 270),
        ({"prompt_cache_hit_tokens": 50}, 10, 250),
        ({"total_tokens": 110, "completion_tokens_details": {"reasoning_tokens": 8}}, 10, 300),
        ({"total_tokens": 118, "completion_tokens_details": {"reasoning_tokens": 8}}, 18, 380),
        ({"completion_tokens_details": {"reasoning_tokens": 90}}, 100, 1200),
    ],
)
def test_costs_count_reasoning_and_the_cache(usage, output, cost, server, connect):
    server.replies = [counted(prompt_tokens=100, completion_tokens=10, **usage)]
    used = ask(connect("xai:m", TABWRIGHT_PRICE="2,10,1,2.6666667")).usage
    assert (used.output_tokens, used.cost_usd) == (output, pytest.approx(cost / 1e6))


@every_api
def test_a_redirect_takes_no_key_or_prompt_to_another_host(connect, server, api):
    with LoopbackModel(["Heard."]) as other:
        elsewhere = other.environment("anthropic")["ANTHROPIC_BASE_URL"].replace(
            "127.0.0.1", "localhost"
        )
        server.replies = [Raw("", 307, {"Location": f"{elsewhere}/v1/messages"})]
        with pytest.raises(ModelSetupError):
            ask(connect(f"{api}:m"))
        assert not other.requests


def test_a_stream_that_ends_in_good_form_in_mid_code_is_asked_for_again(connect, server):
    half = choice(None, delta={"content": "```python\nresult = df"})
    server.replies = [
        Raw(
            f"data: {json.dumps(half)}\n\ndata: [DONE]\n\n",
            headers={"Content-Type": "text/event-stream"},
        ),
        "Whole.",
    ]
    assert ask(connect("openai:m")).text == "Whole."
