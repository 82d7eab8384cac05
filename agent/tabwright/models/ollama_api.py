"""This module calls Ollama's own API, which alone takes a context size and can forbid cutting."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from tabwright.models.endpoint import Endpoint
from tabwright.models.failures import connection_error, too_long
from tabwright.models.messages import chat_messages
from tabwright.models.prices import Tokens
from tabwright.models.served import CONNECT_SECONDS, REPLY_SECONDS, Completion, ServedModel
from tabwright.records.calls import Prompt

if TYPE_CHECKING:
    import httpx2

_PORT = 11434
_CONTEXT_SIZES = (8192, 16384, 32768)
_MAX_REPLY_TOKENS = 4096
_LEAST_REPLY_TOKENS = 512
_TEMPLATE_TOKENS_PER_MESSAGE = 16
# More than a tokenizer makes of ordinary text: each digit, sign and Chinese character counts.
_TOKEN = re.compile(r" ?[A-Za-z]{1,4}|\s{1,4}|.")


class OllamaModel(ServedModel["httpx2.Client"]):
    def __init__(self, model_id: str, variables: Mapping[str, str]) -> None:
        self._model_id = model_id
        self._largest_context: int | None = None
        self._context = 0
        url = _address(variables.get("OLLAMA_HOST", "127.0.0.1"))
        super().__init__(
            f"ollama:{model_id}",
            Endpoint(url, "OLLAMA_HOST", variables.get("OLLAMA_API_KEY"), "OLLAMA_API_KEY"),
            price=None,
            model_advice=f"Run `ollama pull {model_id}`, or choose a name from `ollama list`.",
            connection_advice="Start it with `ollama serve`, or set OLLAMA_HOST.",
        )
        self.is_local = self._endpoint.is_loopback

    def _connect(self) -> "httpx2.Client":
        import httpx2

        key = self._endpoint.key
        return httpx2.Client(
            base_url=self._endpoint.url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx2.Timeout(
                None if self.is_local else REPLY_SECONDS, connect=CONNECT_SECONDS
            ),
            # A proxy cannot reach this computer's own ports.
            trust_env=not self.is_local,
        )

    def _request(self, client: "httpx2.Client", prompt: Prompt) -> Completion:
        if self._largest_context is None:
            details = self._post(client, "/api/show", {})
            self._largest_context = self._read(details, _largest_context)
        messages = chat_messages(prompt)
        needed = sum(
            len(_TOKEN.findall(message["content"])) + _TEMPLATE_TOKENS_PER_MESSAGE
            for message in messages
        )
        # Ollama before 0.12.6 ignores `truncate`, so a doubtful prompt is never sent.
        if needed + _LEAST_REPLY_TOKENS > self._largest_context:
            raise too_long(f"(about {needed:,} tokens, with room for {self._largest_context:,})")
        roomy = (size for size in _CONTEXT_SIZES if size >= needed + _MAX_REPLY_TOKENS)
        size = min(next(roomy, self._largest_context), self._largest_context)
        # Each change of size reloads the model, so it only grows.
        context = self._context = max(self._context, size)
        body = {
            "messages": messages,
            "stream": False,
            "truncate": False,
            "shift": False,
            "options": {
                "num_ctx": context,
                "num_predict": min(_MAX_REPLY_TOKENS, context - needed),
            },
        }
        return self._read(self._post(client, "/api/chat", body), _completion)

    def _post(
        self, client: "httpx2.Client", path: str, body: Mapping[str, object]
    ) -> "httpx2.Response":
        import httpx2

        try:
            return client.post(path, json={"model": self._model_id, **body})
        except httpx2.RequestError as error:
            raise connection_error(error, self._endpoint) from None


def ollama_behind(openai_url: str) -> str | None:
    match = re.fullmatch(rf"(https?://[^/]+:{_PORT})/v1/?", openai_url)
    return match[1] if match else None


def _address(host: str) -> str:
    """OLLAMA_HOST may leave out the scheme, the host and the port."""
    if "://" not in host:
        name, slash, path = host.partition("/")
        port = "" if re.search(r":\d+$", name) else f":{_PORT}"
        host = f"http://{name}{port}{slash}{path}"
    return re.sub(r"://(0\.0\.0\.0)?(?=:)", "://127.0.0.1", host)


def _largest_context(details: Any) -> int:
    facts = details.get("model_info") or {}
    trained = facts.get(f"{facts.get('general.architecture')}.context_length")
    return min(int(trained or _CONTEXT_SIZES[-1]), _CONTEXT_SIZES[-1])


def _completion(body: Any) -> Completion:
    return Completion(
        str(body["message"].get("content") or ""),
        "cut_off" if body.get("done_reason") == "length" else "done",
        Tokens(int(body.get("prompt_eval_count") or 0), int(body.get("eval_count") or 0)),
    )
