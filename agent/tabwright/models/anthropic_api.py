"""This module calls Claude, and servers that speak Anthropic's Messages API."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from tabwright.errors import ModelSetupError
from tabwright.models.endpoint import Endpoint
from tabwright.models.failures import connection_error
from tabwright.models.messages import sendable
from tabwright.models.prices import PRICE_VARIABLE, Price, Tokens
from tabwright.models.served import (
    CONNECT_SECONDS,
    NO_KEY,
    REPLY_SECONDS,
    Completion,
    ServedModel,
    Stop,
)
from tabwright.records.calls import Prompt

if TYPE_CHECKING:
    import anthropic

_PUBLIC_URL = "https://api.anthropic.com"
# Thinking counts toward this limit.
_MAX_REPLY_TOKENS = 8192
_STOPS: dict[str, Stop] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "pause_turn": "cut_off",
    "refusal": "refused",
}


class AnthropicModel(ServedModel["anthropic.Anthropic"]):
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

    def _connect(self) -> "anthropic.Anthropic":
        import anthropic

        url, key = self._endpoint.url, self._endpoint.key
        if key is None and url != _PUBLIC_URL:
            key = NO_KEY
        try:
            client = anthropic.Anthropic(
                api_key=None if self._uses_token else key,
                auth_token=key if self._uses_token else None,
                base_url=url,
                max_retries=0,
                timeout=anthropic.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS),
            )
        except anthropic.AnthropicError as error:
            raise self._credentials_error(str(error)) from None
        if key is None and client.credentials is None:
            raise ModelSetupError(
                f"{self.name} needs a key. Set ANTHROPIC_API_KEY, or use `model=local`."
            )
        return client

    def _request(self, client: "anthropic.Anthropic", prompt: Prompt) -> Completion:
        import anthropic
        import httpx2

        # `messages.create` would build and walk the SDK's large typed schemas on each call.
        try:
            response = client.post("/v1/messages", body=self._body(prompt), cast_to=httpx2.Response)
        except anthropic.APIStatusError as error:
            response = error.response
        except anthropic.APIConnectionError as error:
            raise connection_error(error.__cause__ or error, self._endpoint) from None
        except anthropic.AnthropicError as error:
            raise self._credentials_error(str(error)) from None
        return self._read(response, _completion)

    def _body(self, prompt: Prompt) -> dict[str, object]:
        messages: list[dict[str, object]] = [
            {"role": message.role, "content": sendable(message.text)} for message in prompt.messages
        ]
        # The system text serves the next question; the conversation serves a repair or follow-up.
        messages[-1]["content"] = _cached(prompt.messages[-1].text)
        system = {"system": _cached(prompt.system)} if prompt.system.strip() else {}
        return {
            "model": self._model_id,
            "max_tokens": _MAX_REPLY_TOKENS,
            **system,
            "messages": messages,
        }

    def _credentials_error(self, detail: str) -> ModelSetupError:
        return ModelSetupError(
            f"The Anthropic credentials cannot be used ({self._endpoint.quote(detail)}). "
            "Set ANTHROPIC_API_KEY."
        )


def _cached(text: str) -> list[dict[str, object]]:
    return [{"type": "text", "text": sendable(text), "cache_control": {"type": "ephemeral"}}]


def _completion(body: Any) -> Completion:
    usage = body.get("usage") or {}
    read = int(usage.get("cache_read_input_tokens") or 0)
    written = int(usage.get("cache_creation_input_tokens") or 0)
    fresh = int(usage.get("input_tokens") or 0)
    return Completion(
        "".join(block["text"] for block in body["content"] if block["type"] == "text"),
        _STOPS.get(body.get("stop_reason"), "done"),
        Tokens(fresh + read + written, int(usage.get("output_tokens") or 0), read, written),
    )
