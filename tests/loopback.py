"""A scripted model on 127.0.0.1 that the real SDKs can talk to. For tests and benchmarks only.

with LoopbackModel([Failure(429, headers={"retry-after": "0"}), "reply text"]) as server:
    os.environ.update(server.environment("anthropic"))
"""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-loopback-0123456789abcdef"
CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Failure:
    """An HTTP error, in the shape that the API in use gives it."""

    status: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)
    code: str | None = None


@dataclass(frozen=True)
class CutOff:
    """A reply that ran into the token limit."""

    text: str = ""


@dataclass(frozen=True)
class Refusal:
    text: str = "I cannot help with that."


@dataclass(frozen=True)
class Raw:
    """Exactly this body: JSON, or else text."""

    body: object
    status: int = 200


@dataclass(frozen=True)
class Disconnect:
    """The connection closes with no response."""


class LoopbackModel:
    """`replies` is a list, served in order, or a function of the request's text.

    Each request is kept in `requests` (its body), `texts` (its prompt) and `headers`.
    """

    def __init__(self, replies=(), delay=0.0):
        self.delay = delay
        self.ollama_context = 131_072
        self.requests = []
        self.texts = []
        self.headers = []
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._connections = set()
        self.replies = replies

    @property
    def replies(self):
        """The function, or the replies that have not been served yet."""
        return self._replies

    @replies.setter
    def replies(self, replies):
        self._replies = replies if callable(replies) else list(replies)

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def environment(self, api="anthropic"):
        return {
            "anthropic": {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": KEY},
            "openai": {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": KEY},
            "ollama": {"OLLAMA_HOST": self.url},
        }[api]

    def _next_reply(self, request, text, headers):
        with self._lock:
            self.requests.append(request)
            self.texts.append(text)
            self.headers.append(headers)
            reply = self._replies
            if not callable(reply):
                ran_out = f"the loopback model has no reply for request {len(self.requests)}"
                reply = reply.pop(0) if reply else Failure(400, ran_out)
        if self.delay:
            self._closing.wait(self.delay)
        try:
            return reply(text) if callable(reply) else reply
        except Exception as error:
            return Failure(400, f"the loopback model's script raised {error!r}")


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def server_bind(self):
        # The inherited method also looks up the host's name, which can take seconds.
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.model._connections.add(self.connection)
        with suppress(ConnectionError):
            super().handle()
        self.server.model._connections.discard(self.connection)

    def do_POST(self):
        model, path = self.server.model, self.path.partition("?")[0]
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if path == "/api/show":
            facts = {"general.architecture": "llama", "llama.context_length": model.ollama_context}
            return self._send(200, {"model_info": facts})
        if path not in _BODIES:
            return self._send(404, {"error": {"message": f"no such path: {path}"}})
        text = _prompt_text(request)
        headers = {name.lower(): value for name, value in self.headers.items()}
        match reply := model._next_reply(request, text, headers):
            case Disconnect():
                self.close_connection = True
            case Raw():
                self._send(reply.status, reply.body)
            case Failure():
                error = {
                    "type": reply.code or "error",
                    "code": reply.code,
                    "message": reply.message,
                }
                error = reply.message if path == "/api/chat" else error
                self._send(reply.status, {"type": "error", "error": error}, reply.headers)
            case _:
                said = reply if isinstance(reply, str) else reply.text
                body = _BODIES[path](type(reply), said, _tokens(text), _tokens(said))
                self._send(200, {"id": "loopback", "model": request["model"], **body})
        return None

    def _send(self, status, body, headers=None):
        is_text = isinstance(body, str)
        content = (body if is_text else json.dumps(body)).encode()
        fields = {
            "content-type": "text/html" if is_text else "application/json",
            "content-length": len(content),
            **(headers or {}),
        }
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        self.wfile.write(f"HTTP/1.1 {status} Scripted\r\n{head}\r\n".encode() + content)


def _prompt_text(request):
    contents = [request.get("system"), *(message["content"] for message in request["messages"])]
    return "\n\n".join(
        content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        for content in contents
        if content
    )


def _tokens(text):
    return len(text) // CHARACTERS_PER_TOKEN + 1


def _anthropic_body(kind, text, read, written):
    return {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "text", "text": text}],
        "stop_reason": {CutOff: "max_tokens", Refusal: "refusal"}.get(kind, "end_turn"),
        "usage": {"input_tokens": read, "output_tokens": written},
    }


def _openai_body(kind, text, read, written):
    message = {"role": "assistant", "content": None}
    message["refusal" if kind is Refusal else "content"] = text
    finish = "length" if kind is CutOff else "stop"
    return {
        "object": "chat.completion",
        "created": 0,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        },
    }


def _ollama_body(kind, text, read, written):
    return {
        "message": {"role": "assistant", "content": text},
        "done": True,
        "done_reason": "length" if kind is CutOff else "stop",
        "prompt_eval_count": read,
        "eval_count": written,
    }


_BODIES = {
    "/v1/messages": _anthropic_body,
    "/v1/chat/completions": _openai_body,
    "/api/chat": _ollama_body,
}
