"""This module calls Ollama's own API, which alone takes a context size and can forbid cutting."""

import ipaddress
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

from tabwright.errors import ModelSetupError
from tabwright.models.base import Notify
from tabwright.models.endpoint import Endpoint
from tabwright.models.failures import Rejection, too_long
from tabwright.models.fields import Body
from tabwright.models.messages import chat_messages, is_for_chat, most_tokens
from tabwright.models.prices import PRICE_VARIABLE, Price, Tokens
from tabwright.models.served import LISTING_SECONDS, Draft, Opened, ServedModel
from tabwright.records.calls import Prompt

if TYPE_CHECKING:
    import httpx2

T = TypeVar("T")

_PORT = 11434
_CLOUD = "ollama.com"
_CONTEXT_SIZES = (8192, 16384, 32768)
_USUAL_REPLY_TOKENS = 4096
_LEAST_REPLY_TOKENS = 512
_TEMPLATE_TOKENS_PER_MESSAGE = 16


class OllamaModel(ServedModel["httpx2.Client"]):
    def __init__(self, model_id: str, variables: Mapping[str, str]) -> None:
        self._model_id = model_id
        self._largest_context = self._context = 0
        url, own_price = _address(variables.get("OLLAMA_HOST", "")), variables.get(PRICE_VARIABLE)
        key = variables.get("OLLAMA_API_KEY")
        super().__init__(
            f"ollama:{model_id}",
            Endpoint(url, "OLLAMA_HOST", key, "OLLAMA_API_KEY", "your login by `ollama signin`"),
            price=None,
            model_advice=f"Run `ollama pull {model_id}`, or choose a name from `ollama list`.",
            connection_advice="Start it with `ollama serve`, or set OLLAMA_HOST.",
        )
        self._own_price = Price(model_id, None, url, own_price) if own_price else None
        self._runs_at(_remote_host({"name": model_id}))

    def load(self, notify: Notify) -> None:
        if not self._largest_context:
            question = {"model": self._model_id}
            context, host = self._inquire("POST", "/api/show", question, _facts, notify)
            self._runs_at(host)
            self._largest_context = context

    def first_model(self) -> str:
        """Ask the server which model to use. One that runs in the cloud is never picked unasked."""
        models = self._inquire("GET", "/api/tags", None, _own_models, lambda event: None)
        if name := next(filter(is_for_chat, models), None):
            return name
        raise ModelSetupError(
            f"Ollama at {self.endpoint.host} has no model of its own. Get one with `ollama pull`, "
            "or choose a model with `model=`."
        )

    def _runs_at(self, remote_host: str) -> None:
        """A server on this computer passes some models' prompts on to another."""
        self.sends_to = remote_host or self.sends_to
        self.is_local = not self.sends_to
        self._price = None if self.is_local else self._own_price

    def _inquire(
        self, method: str, path: str, body: Body | None, read: Callable[[Any], T], notify: Notify
    ) -> T:
        client = self._loaded_client()

        def request() -> T:
            with self._reaching():
                response = client.request(method, path, json=body, timeout=LISTING_SECONDS)
            if not response.is_success:
                raise self._failure(_rejection(response))
            try:
                return read(response.json())
            except (ValueError, LookupError, TypeError, AttributeError):
                raise self._not_a_reply() from None

        return self._retrier.call(request, notify, is_reply=False)

    def _connect(self) -> "httpx2.Client":
        import httpx2

        from tabwright.models.connection import client_options

        key = self.endpoint.key
        return httpx2.Client(
            base_url=self.endpoint.url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            **client_options(self.endpoint),
        )

    def _body(self, prompt: Prompt, room: int) -> Body:
        messages = chat_messages(prompt)
        needed = sum(most_tokens(m["content"]) + _TEMPLATE_TOKENS_PER_MESSAGE for m in messages)
        # Ollama before 0.12.6 ignores `truncate`, so a doubtful prompt is never sent.
        if needed + _LEAST_REPLY_TOKENS > self._largest_context:
            raise too_long(f"(about {needed:,} tokens, with room for {self._largest_context:,})")
        # Models think unless told not to, and on a laptop that takes minutes.
        think = {None: False, "none": False, "xhigh": "high"}.get(prompt.effort, prompt.effort)
        if not (think or prompt.reply_tokens or prompt.extra_body.get("think")):
            room = _USUAL_REPLY_TOKENS
        roomy = (size for size in _CONTEXT_SIZES if size >= needed + room)
        size = min(next(roomy, self._largest_context), self._largest_context)
        # Each change of size reloads the model, so it only grows.
        context = self._context = max(self._context, size)
        return {
            "model": self._model_id,
            "messages": messages,
            "stream": True,
            "think": think,
            "truncate": False,
            "shift": False,
            "options": {"num_ctx": context, "num_predict": min(room, context - needed)},
        }

    @contextmanager
    def _open(
        self, client: "httpx2.Client", body: Body, timeout: "httpx2.Timeout"
    ) -> Iterator[Opened]:
        from tabwright.models.streams import json_lines

        with client.stream("POST", "/api/chat", json=body, timeout=timeout) as response:
            if not response.is_success:
                response.read()
                raise _rejection(response)
            yield response, json_lines(response)

    def _take(self, event: Any, draft: Draft, prompt: Prompt, *, is_whole: bool) -> None:
        message = event.get("message", {}) if event.get("done") else event["message"]
        draft.text += str(message.get("content") or "")
        if is_whole or event.get("done", True):
            draft.stop = "cut_off" if event.get("done_reason") == "length" else "done"
            counts = (int(event.get(name) or 0) for name in ("prompt_eval_count", "eval_count"))
            draft.tokens = Tokens(*counts)


def ollama_behind(openai_url: str) -> str | None:
    match = re.fullmatch(rf"(https?://[^/]+:{_PORT})(/v1)?/?", openai_url)
    return match[1] if match else None


def _address(host: str) -> str:
    """OLLAMA_HOST may be quoted, and may leave out the scheme, the host, brackets and the port."""
    scheme, _, rest = host.strip("\"' ").rpartition("://")
    name, slash, path = rest.partition("/")
    if not scheme and name == _CLOUD:
        scheme = "https"
    with suppress(ValueError):
        name = f"[{ipaddress.IPv6Address(name)}]"
    # These say where the server listens, and Windows cannot connect to them.
    name = re.sub(r"^(0\.0\.0\.0)?(?=:|$)", "127.0.0.1", name).replace("[::]", "[::1]")
    port = "" if scheme or re.search(r":\d+$", name) else f":{_PORT}"
    return f"{scheme or 'http'}://{name}{port}{slash}{path}"


def _rejection(response: "httpx2.Response") -> Rejection:
    body: object = response.text
    with suppress(ValueError):
        body = json.loads(response.text)
    return Rejection(response.status_code, body, response.headers)


def _remote_host(model: Mapping[str, Any]) -> str:
    if url := model.get("remote_host"):
        return Endpoint.hostname_of(url) or _CLOUD
    return _CLOUD if re.search(r"[:-]cloud$", model.get("name", ""), re.IGNORECASE) else ""


def _own_models(listing: Any) -> list[str]:
    return [str(model["name"]) for model in listing["models"] or [] if not _remote_host(model)]


def _facts(details: Any) -> tuple[int, str]:
    """Give the largest context to ask for, and the other host that runs the model, if any."""
    facts = details.get("model_info") or {}
    trained = facts.get(f"{facts.get('general.architecture')}.context_length")
    return min(int(trained or _CONTEXT_SIZES[-1]), _CONTEXT_SIZES[-1]), _remote_host(details)
