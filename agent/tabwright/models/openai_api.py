"""This module calls OpenAI, and servers that speak its Chat Completions API, such as vLLM."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, quote, urlsplit

from tabwright.errors import ModelSetupError
from tabwright.models.endpoint import Endpoint, header_names
from tabwright.models.failures import Rejection, too_long
from tabwright.models.fields import LIMIT_FIELDS, Body
from tabwright.models.messages import chat_messages, is_for_chat
from tabwright.models.prices import PRICE_VARIABLE, Price, Tokens
from tabwright.models.served import LISTING_SECONDS, NO_KEY, Draft, Opened, ServedModel
from tabwright.models.services import SERVICES, service_at
from tabwright.records.calls import Prompt

if TYPE_CHECKING:
    import httpx2
    import openai

# A server with one model, such as llama.cpp's, takes any name.
ANY_MODEL = "default"
_CUT_OFF = re.compile(r"length|max_tokens", re.IGNORECASE)
_FILTERED = re.compile(r"content_filter|sensitive|safety|recitation|prohibited|refusal", re.I)
_FAILED = re.compile(r"error|abort|insufficient_system_resource", re.IGNORECASE)
_ARGUMENTS = ("model", "messages", "stream")
_MOST_CHARACTERS_PER_TOKEN = 5


class OpenAIModel(ServedModel["openai.OpenAI"]):
    def __init__(self, provider: str, model_id: str, variables: Mapping[str, str]) -> None:
        self._provider, self._model_id = provider, model_id
        own_headers = header_names(variables.get("OPENAI_CUSTOM_HEADERS", ""))
        self._openai_headers = ("OpenAI-Organization", "OpenAI-Project", *own_headers)
        named = SERVICES[provider]
        url, key_variable = variables.get(named.url_variable, named.url), named.key_variable
        if provider == "azure":
            url = _azure_url(url, model_id, variables.get("OPENAI_API_VERSION"))
            if "AZURE_OPENAI_AD_TOKEN" in variables and key_variable not in variables:
                key_variable = "AZURE_OPENAI_AD_TOKEN"
        elif named.is_desktop_app and re.fullmatch(r"https?://[^/]+/?", url):
            url = f"{url.rstrip('/')}/v1"
        self._service = service_at(Endpoint.hostname_of(url)) or named
        self._is_azure = self._service is SERVICES["azure"] or "api-version=" in url
        hint = "" if self._is_azure else "It usually ends in /v1."
        endpoint = Endpoint(
            url,
            named.url_variable,
            variables.get(key_variable),
            key_variable,
            url_hint=hint,
            throttles_by_quota=self._service.throttles_by_quota,
        )
        listed = "your deployments" if self._is_azure else "the provider's list"
        advice = f"Check the name {model_id!r} against {listed} and set it with `model=`."
        super().__init__(
            f"{provider}:{model_id}",
            endpoint,
            Price(model_id, self._service.seller, url, variables.get(PRICE_VARIABLE)),
            model_advice=advice if url == named.url else f"{advice} {endpoint.url_advice}",
        )
        self.is_local = named.is_desktop_app and endpoint.is_loopback
        self._is_known_to_stream = service_at(Endpoint.hostname_of(url)) is not None

    def first_model(self) -> str:
        """Ask the server which model to use, when the user has named none."""
        client = self._loaded_client()

        def request() -> str:
            try:
                with self._reaching(), _translated():
                    listing = client.models.with_raw_response.list(timeout=LISTING_SECONDS)
                names = [str(model["id"]) for model in listing.http_response.json()["data"]]
            except (Rejection, ValueError, LookupError, TypeError):
                return ANY_MODEL
            return next(filter(is_for_chat, names), ANY_MODEL)

        return self._retrier.call(request, lambda event: None, is_reply=False)

    def _connect(self) -> "openai.OpenAI":
        endpoint, named = self.endpoint, SERVICES[self._provider]
        if endpoint.key is None and endpoint.url == named.url and not named.is_desktop_app:
            raise ModelSetupError(
                f"{self.name} needs a key. Set {endpoint.key_variable}, or "
                f"{endpoint.url_variable} for a server of your own, or use `model=local`."
            )
        import openai

        from tabwright.models.connection import client_options

        headers: dict[str, Any] = {}
        if self._provider != "openai":
            # The SDK would send these from the environment to whatever server it is given.
            headers = dict.fromkeys(self._openai_headers, openai.omit)
            headers["Authorization"] = f"Bearer {endpoint.key or NO_KEY}"
        if self._is_azure and endpoint.key and endpoint.key_variable.endswith("_KEY"):
            headers["api-key"] = endpoint.key
        # The SDK would add its path after the query.
        base, _, query = endpoint.url.partition("?")
        return openai.OpenAI(
            api_key=endpoint.key or NO_KEY,
            base_url=base.rstrip("/").removesuffix("/chat/completions"),
            default_query=dict(parse_qsl(query)),
            default_headers=headers,
            max_retries=0,
            http_client=openai.DefaultHttpxClient(**client_options(endpoint)),
        )

    def _body(self, prompt: Prompt, room: int) -> Body:
        # There is no temperature, and at first no limit: some server or model rejects each.
        body: Body = {"model": self._model_id, "messages": chat_messages(prompt), "stream": True}
        body["stream_options"] = {"include_usage": True}
        if self._service.runs_openai_models:
            body["store"] = False
        if prompt.effort:
            body |= self._service.effort_fields(prompt.effort)
        if prompt.reply_tokens and not prompt.extra_body.keys() & LIMIT_FIELDS:
            is_openai = self._is_azure or self.endpoint.url == SERVICES["openai"].url
            names = reversed(LIMIT_FIELDS) if is_openai else LIMIT_FIELDS
            declined = self._declined.names(prompt.effort)
            if name := next((name for name in names if name not in declined), None):
                body[name] = room
        return body

    def _unstreamed(self, body: Body) -> Body:
        no_thinking = {"enable_thinking": False} if self._service.thinks_only_in_streams else {}
        return super()._unstreamed(body) | no_thinking

    @contextmanager
    def _open(
        self, client: "openai.OpenAI", body: Body, timeout: "httpx2.Timeout"
    ) -> Iterator[Opened]:
        import openai

        from tabwright.models.streams import sdk_events

        arguments = {name: body[name] for name in _ARGUMENTS}
        others = {name: value for name, value in body.items() if name not in _ARGUMENTS}
        create = client.chat.completions.with_streaming_response.create
        with _translated(), create(**arguments, extra_body=others, timeout=timeout) as response:
            # Plain events spare the SDK's typed schemas, which other servers need not fit.
            stream = response.parse(to=openai.Stream[object]) if body["stream"] else None
            raw = response.http_response
            yield raw, sdk_events(stream, raw)

    def _take(self, event: Any, draft: Draft, prompt: Prompt, *, is_whole: bool) -> None:
        if usage := event.get("usage"):
            draft.tokens = read_tokens(usage)
            if event.get("system_fingerprint") == "fp_ollama":
                _check_all_was_read(prompt, draft.tokens)
        choices = [event["choices"][0]] if is_whole else event.get("choices") or []
        for choice in (choice for choice in choices if not choice.get("index")):
            if choice.get("error"):
                raise Rejection(200, choice, {})
            message = choice.get("delta") or choice.get("message") or {}
            content = message.get("content") or ""
            if not isinstance(content, str):
                content = "".join(part["text"] for part in content if part["type"] == "text")
            # Some servers end a stream with the whole message again.
            draft.text = draft.text + content if "delta" in choice else content or draft.text
            draft.reason += message.get("refusal") or ""
            if (finish := choice.get("finish_reason")) or is_whole:
                self._finish(str(finish or ""), draft)

    def _finish(self, finish: str, draft: Draft) -> None:
        if _FAILED.search(finish):
            draft.stop = None
            raise self._broken(f"broke off its reply ({self.endpoint.quote(finish)})")
        if draft.reason or _FILTERED.search(finish):
            draft.stop, draft.reason = "refused", draft.reason or finish
        elif draft.stop != "cut_off":
            draft.stop = "cut_off" if _CUT_OFF.search(finish) else "done"


@contextmanager
def _translated() -> Iterator[None]:
    import openai

    from tabwright.models.streams import transport_error

    try:
        yield
    except openai.APIStatusError as error:
        raise Rejection(error.status_code, error.body, error.response.headers) from None
    except openai.APIConnectionError as error:
        raise transport_error(error) from None
    except openai.APIError as error:
        raise Rejection(200, error.body, {}) from None


def _azure_url(url: str, deployment: str, api_version: str | None) -> str:
    """The portal gives a resource's address, the v1 address, or one deployment's full address."""
    if not url:
        raise ModelSetupError(
            f"azure:{deployment} needs an address. Set AZURE_OPENAI_ENDPOINT, such as "
            "https://NAME.openai.azure.com."
        )
    if not Endpoint.hostname_of(url):
        return url
    parts = urlsplit(url)
    path, _, rest = f"{parts.path}/".partition("/openai/")
    root = f"{parts.scheme}://{parts.netloc}{path.rstrip('/')}/openai"
    version = dict(parse_qsl(parts.query)).get("api-version", api_version)
    if rest.startswith("v1/") or not version:
        return f"{root}/v1?{parts.query}".rstrip("?")
    return f"{root}/deployments/{quote(deployment, safe='')}?api-version={version}"


def read_tokens(usage: Mapping[str, Any]) -> Tokens:
    def count(name: str, group: str = "") -> int:
        return int(((usage.get(group) or {}) if group else usage).get(name) or 0)

    read, written = count("prompt_tokens"), count("completion_tokens")
    cached = count("cached_tokens", "prompt_tokens_details") or count("prompt_cache_hit_tokens")
    cached = min(cached, read)
    stored = min(count("cache_write_tokens", "prompt_tokens_details"), read - cached)
    # xAI and Gemini leave reasoning out of the completion, but not out of the total or the bill.
    reasoning = count("reasoning_tokens", "completion_tokens_details")
    written += reasoning if reasoning > written else 0
    return Tokens(read, max(written, count("total_tokens") - read), cached, stored)


def _check_all_was_read(prompt: Prompt, tokens: Tokens) -> None:
    """Ollama drops what does not fit its context, and only the token count shows it."""
    characters = len(prompt.system) + sum(len(message.text) for message in prompt.messages)
    if 0 < tokens.input < characters / _MOST_CHARACTERS_PER_TOKEN:
        raise too_long(f"(Ollama read only {tokens.input} tokens; ollama:NAME asks it for more)")
