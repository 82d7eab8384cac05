"""This module calls OpenAI, and servers that speak its Chat Completions API, such as vLLM."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from tabwright.errors import ModelSetupError
from tabwright.models.endpoint import Endpoint
from tabwright.models.failures import connection_error, too_long
from tabwright.models.messages import chat_messages
from tabwright.models.prices import PRICE_VARIABLE, Price, Tokens
from tabwright.models.retry import Setback, TemporaryFailure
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
    import openai

_PUBLIC_URL = "https://api.openai.com/v1"
_STOPS: dict[str, Stop] = {"length": "cut_off", "content_filter": "refused", "sensitive": "refused"}
_FILTER_CODES = ("content_filter", "content_policy_violation", "data_inspection_failed")
_MOST_CHARACTERS_PER_TOKEN = 5


class OpenAIModel(ServedModel["openai.OpenAI"]):
    def __init__(self, model_id: str, variables: Mapping[str, str]) -> None:
        self._model_id = model_id
        url = variables.get("OPENAI_BASE_URL", _PUBLIC_URL)
        advice = f"Check the name {model_id!r} against the provider's list and set it with `model=`"
        if url != _PUBLIC_URL:
            advice += "; OPENAI_BASE_URL usually ends in /v1"
        super().__init__(
            f"openai:{model_id}",
            Endpoint(url, "OPENAI_BASE_URL", variables.get("OPENAI_API_KEY"), "OPENAI_API_KEY"),
            Price(model_id, "openai", url, variables.get(PRICE_VARIABLE)),
            model_advice=f"{advice}.",
        )

    def _connect(self) -> "openai.OpenAI":
        if self._endpoint.key is None and self._endpoint.url == _PUBLIC_URL:
            raise ModelSetupError(
                f"{self.name} needs a key. Set OPENAI_API_KEY, or OPENAI_BASE_URL for a server "
                "of your own, or use `model=local`."
            )
        import openai

        return openai.OpenAI(
            api_key=self._endpoint.key or NO_KEY,
            base_url=self._endpoint.url,
            max_retries=0,
            timeout=openai.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS),
        )

    def _request(self, client: "openai.OpenAI", prompt: Prompt) -> Completion:
        import httpx2
        import openai

        # No reply limit and no temperature: each of those is rejected by some server or model.
        body = {"model": self._model_id, "messages": chat_messages(prompt)}
        # `chat.completions.create` would first import and build the SDK's large typed schemas.
        try:
            response = client.post("/chat/completions", body=body, cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            if error.code in _FILTER_CODES:
                return Completion("", "refused", Tokens(0, 0))
            response = error.response
        except openai.APIConnectionError as error:
            raise connection_error(error.__cause__ or error, self._endpoint) from None
        return self._read(response, lambda reply: self._completion(reply, prompt))

    def _completion(self, body: Any, prompt: Prompt) -> Completion:
        choice = body["choices"][0]
        finish, message = choice.get("finish_reason"), choice["message"]
        if finish in ("error", "insufficient_system_resource"):
            raise TemporaryFailure(Setback.OUTAGE, f"{self._endpoint.host} broke off its reply")
        tokens = read_tokens(body.get("usage") or {})
        if body.get("system_fingerprint") == "fp_ollama":
            _check_all_was_read(prompt, tokens)
        if message.get("refusal"):
            return Completion(str(message["refusal"]), "refused", tokens)
        content = message.get("content") or ""
        if not isinstance(content, str):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        return Completion(content, _STOPS.get(finish, "done"), tokens)


def read_tokens(usage: Mapping[str, Any]) -> Tokens:
    total = int(usage.get("prompt_tokens") or 0)
    cached = int((usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0)
    return Tokens(total, int(usage.get("completion_tokens") or 0), min(cached, total))


def _check_all_was_read(prompt: Prompt, tokens: Tokens) -> None:
    """Ollama drops what does not fit its context, and only the token count shows it."""
    characters = len(prompt.system) + sum(len(message.text) for message in prompt.messages)
    if 0 < tokens.input < characters / _MOST_CHARACTERS_PER_TOKEN:
        raise too_long(f"(Ollama read only {tokens.input} tokens; ollama:NAME asks it for more)")
