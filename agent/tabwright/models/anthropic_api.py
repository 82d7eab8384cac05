"""This module calls Claude, and servers that speak Anthropic's Messages API."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

from tabwright.errors import ModelSetupError
from tabwright.models.endpoint import Endpoint, header_names
from tabwright.models.failures import Rejection
from tabwright.models.fields import Body
from tabwright.models.messages import sendable
from tabwright.models.prices import PRICE_VARIABLE, Price, Tokens
from tabwright.models.served import NO_KEY, Draft, Opened, ServedModel
from tabwright.records.calls import Prompt, Stop

if TYPE_CHECKING:
    import anthropic
    import httpx2

Client: TypeAlias = "anthropic.Anthropic | anthropic.AnthropicBedrock | anthropic.AnthropicVertex"

_PUBLIC_URL = "https://api.anthropic.com"
_STOPS: dict[str, Stop] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "pause_turn": "cut_off",
    "refusal": "refused",
}
_ARGUMENTS = ("model", "messages", "max_tokens", "stream")


class MessagesModel(ServedModel[Client]):
    """This is the Messages API, whoever serves it."""

    _needs_limit = True
    _model_id: str

    def _client_options(self) -> dict[str, Any]:
        import anthropic

        from tabwright.models.connection import client_options

        # Headers that are meant for a gateway are not for a cloud's own address.
        is_cloud = not self.endpoint.url_variable.endswith("_BASE_URL")
        has_gateway = "ANTHROPIC_BASE_URL" in os.environ
        own = header_names(os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "")) * (
            is_cloud and has_gateway
        )
        return {
            "default_headers": dict.fromkeys(own, anthropic.omit),
            "base_url": self.endpoint.url,
            "max_retries": 0,
            "http_client": anthropic.DefaultHttpxClient(**client_options(self.endpoint)),
        }

    def _body(self, prompt: Prompt, room: int) -> Body:
        messages: list[Body] = [
            {"role": message.role, "content": sendable(message.text)} for message in prompt.messages
        ]
        # The system text serves the next question; the conversation serves a repair or follow-up.
        messages[-1]["content"] = _cached(prompt.messages[-1].text)
        body = {"model": self._model_id, "max_tokens": room, "messages": messages, "stream": True}
        if prompt.system.strip():
            body["system"] = _cached(prompt.system)
        if prompt.effort:
            # The newest models always think.
            body["output_config"] = {"effort": "low" if prompt.effort == "none" else prompt.effort}
        return body

    @contextmanager
    def _open(self, client: Client, body: Body, timeout: "httpx2.Timeout") -> Iterator[Opened]:
        import anthropic

        from tabwright.models.streams import sdk_events, transport_error

        arguments = {name: body.get(name, anthropic.omit) for name in _ARGUMENTS}
        others = {name: value for name, value in body.items() if name not in _ARGUMENTS}
        create = client.messages.with_streaming_response.create
        try:
            with create(**arguments, extra_body=others, timeout=timeout) as response:
                # Plain events spare the SDK's typed schemas, which other servers need not fit.
                stream = response.parse(to=anthropic.Stream[object]) if body["stream"] else None
                raw = response.http_response
                yield raw, sdk_events(stream, raw)
        except anthropic.APIStatusError as error:
            raise Rejection(error.status_code, error.body, error.response.headers) from None
        except anthropic.APIConnectionError as error:
            raise transport_error(error) from None
        except self._login_errors() as error:
            raise self._login_error(error) from None

    def _take(self, event: Any, draft: Draft, prompt: Prompt, *, is_whole: bool) -> None:
        kind = event.get("type")
        if is_whole:
            draft.text = "".join(
                part["text"] for part in event["content"] if part["type"] == "text"
            )
        elif kind in ("content_block_start", "content_block_delta"):
            part = event.get("delta") or event["content_block"]
            draft.text += part["text"] if part["type"] in ("text", "text_delta") else ""
        elif kind == "message_stop":
            draft.stop = draft.stop or "done"
        message = event.get("message") or event.get("delta") or event
        if is_whole or message.get("stop_reason"):
            draft.stop = _STOPS.get(message.get("stop_reason"), "done")
            details = message.get("stop_details") or {}
            draft.reason = ": ".join(filter(None, map(details.get, ("category", "explanation"))))
        if usage := event.get("usage") or message.get("usage"):
            draft.tokens = _counted(usage, draft.tokens)

    def _login_errors(self) -> tuple[type[Exception], ...]:
        import anthropic

        return (anthropic.AnthropicError,)

    def _login_error(self, error: Exception) -> ModelSetupError:
        return ModelSetupError(
            f"The credentials for {self.name} cannot be used "
            f"({self.endpoint.quote(str(error))}). {self.endpoint.key_advice}"
        )


class AnthropicModel(MessagesModel):
    def __init__(self, model_id: str, variables: Mapping[str, str]) -> None:
        self._model_id = model_id
        self._uses_token = (
            "ANTHROPIC_AUTH_TOKEN" in variables and "ANTHROPIC_API_KEY" not in variables
        )
        key_variable = "ANTHROPIC_AUTH_TOKEN" if self._uses_token else "ANTHROPIC_API_KEY"
        url = variables.get("ANTHROPIC_BASE_URL", _PUBLIC_URL)
        advice = f"Check the name {model_id!r} against the provider's list and set it with `model=`"
        if url != _PUBLIC_URL:
            advice += "; ANTHROPIC_BASE_URL should not end in /v1"
        super().__init__(
            f"anthropic:{model_id}",
            Endpoint(url, "ANTHROPIC_BASE_URL", variables.get(key_variable), key_variable),
            Price(model_id, "anthropic", url, variables.get(PRICE_VARIABLE)),
            model_advice=f"{advice}.",
        )
        self._is_known_to_stream = url == _PUBLIC_URL

    def _connect(self) -> Client:
        import anthropic

        key = self.endpoint.key
        if key is None and self.endpoint.url != _PUBLIC_URL:
            key = NO_KEY
        try:
            client = anthropic.Anthropic(
                api_key=None if self._uses_token else key,
                auth_token=key if self._uses_token else None,
                **self._client_options(),
            )
        except anthropic.AnthropicError as error:
            raise self._login_error(error) from None
        if key is None and client.credentials is None:
            raise ModelSetupError(
                f"{self.name} needs a key. Set ANTHROPIC_API_KEY, or use `model=local`."
            )
        return client


def _cached(text: str) -> list[Body]:
    return [{"type": "text", "text": sendable(text), "cache_control": {"type": "ephemeral"}}]


def _counted(usage: Mapping[str, Any], before: Tokens) -> Tokens:
    """Counts are running totals, and an event may leave out those that have not changed."""
    read = int(usage.get("cache_read_input_tokens") or before.cache_read)
    written = int(usage.get("cache_creation_input_tokens") or before.cache_write)
    fresh = int(usage.get("input_tokens") or before.fresh)
    output = int(usage.get("output_tokens") or before.output)
    return Tokens(fresh + read + written, output, read, written)
