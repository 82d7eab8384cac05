"""A scripted model on 127.0.0.1 that the real SDKs can talk to. For tests and benchmarks only.

with LoopbackModel([Failure(429, headers={"retry-after": "0"}), "reply text"]) as server:
    os.environ.update(server.environment("anthropic"))
"""

import base64
import json
import re
import select
import socket
import struct
import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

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
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Disconnect:
    """The connection closes with no response, or in the middle of a `Stream`."""


@dataclass(frozen=True)
class Stall:
    """A `Stream` goes silent, but for any pings, until the client hangs up."""

    pings: bool = False


@dataclass(frozen=True)
class Thought:
    """Reasoning, in the field that the API in use has for it."""

    text: str


class Stream:
    """A reply in pieces: texts, a `Thought`, a `Failure`, `Stall` or `Disconnect`, an event as
    a dict or list, bytes as they are, or a function to call once all before it has been sent.
    """

    def __init__(self, *items, ends=True):
        self.items, self.ends = items, ends


class LoopbackModel:
    """`replies` is a list, served in order, or a function of the request's text.

    Each request is kept in `requests` (its body), `texts` (its prompt) and `headers`
    (with its ":path"). A reply is streamed if the request asks for that, unless `streams` is off.
    """

    def __init__(self, replies=(), delay=0.0):
        self.delay = delay
        self.ollama_context = 131_072
        self.ollama_details = {}
        self.models = ["loopback"]
        self.streams = True
        self.hang_ups = 0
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
            "azure": {"AZURE_OPENAI_ENDPOINT": self.url, "AZURE_OPENAI_API_KEY": KEY},
            "bedrock": {
                "ANTHROPIC_BEDROCK_BASE_URL": self.url,
                "AWS_REGION": "us-east-1",
                "AWS_ACCESS_KEY_ID": "AKIDLOOPBACK",
                "AWS_SECRET_ACCESS_KEY": KEY,
                "AWS_EC2_METADATA_DISABLED": "true",
            },
            "vertex": {
                "ANTHROPIC_VERTEX_BASE_URL": f"{self.url}/v1",
                "ANTHROPIC_VERTEX_PROJECT_ID": "books",
                "CLOUDSDK_AUTH_ACCESS_TOKEN": KEY,
                "NO_GCE_CHECK": "true",
            },
        }.get(api) or {f"{api.upper()}_BASE_URL": f"{self.url}/v1", f"{api.upper()}_API_KEY": KEY}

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

    def do_GET(self):
        model, path = self.server.model, urlsplit(self.path).path
        if model.models is None or not path.endswith(("/models", "/api/tags")):
            return self._send(404, {"error": {"message": f"no such path: {path}"}})
        if path == "/api/tags":
            return self._send(200, {"models": [{"name": name} for name in model.models]})
        return self._send(200, {"data": [{"id": name} for name in model.models]})

    def do_POST(self):
        model, path = self.server.model, urlsplit(self.path).path
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if path == "/api/show":
            facts = {"general.architecture": "llama", "llama.context_length": model.ollama_context}
            return self._send(200, {"model_info": facts, **model.ollama_details})
        api = next((api for pattern, api in _PATHS.items() if re.fullmatch(pattern, path)), None)
        if api is None:
            return self._send(404, {"error": {"message": f"no such path: {path}"}})
        text = _prompt_text(request)
        headers = {name.lower(): value for name, value in self.headers.items()}
        match reply := model._next_reply(request, text, {**headers, ":path": self.path}):
            case Disconnect():
                self.close_connection = True
            case Raw():
                self._send(reply.status, reply.body, reply.headers)
            case Failure():
                self._send(reply.status, _error_body(api, reply), reply.headers)
            case Stream():
                self._stream(api, _scripted_events(api, reply, _tokens(text)))
            case _:
                said = reply if isinstance(reply, str) else reply.text
                counts = _tokens(text), _tokens(said)
                if model.streams and (request.get("stream") or path.endswith("-stream")):
                    half = len(said) // 2
                    opening, piece, ending = _EVENTS[api](type(reply), *counts)
                    self._stream(api, [*opening, piece(said[:half]), piece(said[half:]), *ending])
                else:
                    body = _BODIES[api](type(reply), said, *counts)
                    self._send(200, {"id": "loopback", "model": request.get("model"), **body})
        return None

    def _stream(self, api, items):
        """Events are sent together up to each item that is not one."""
        kind, encode = _ENCODINGS[api]
        head = (
            f"HTTP/1.1 200 Scripted\r\ncontent-type: {kind}\r\ntransfer-encoding: chunked\r\n\r\n"
        )
        pending = head.encode()
        for item in items:
            if isinstance(item, Disconnect | Stall) or callable(item):
                self.wfile.write(pending)
                pending = b""
                if callable(item):
                    item()
                    continue
                if isinstance(item, Stall):
                    self._stall(item)
                self.close_connection = True
                return
            pending += _chunk(item if isinstance(item, bytes) else encode(item))
        self.wfile.write(pending + _chunk(b""))

    def _stall(self, stall):
        model = self.server.model
        with suppress(OSError):
            while not model._closing.is_set():
                if select.select([self.connection], [], [], 0.05)[0]:
                    break
                if stall.pings:
                    self.wfile.write(_chunk(b": ping\n\n"))
        model.hang_ups += 1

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


def _error_body(api, failure):
    error = {"type": failure.code or "error", "code": failure.code, "message": failure.message}
    return {"type": "error", "error": failure.message if api == "ollama" else error}


def _scripted_events(api, stream, read):
    said = "".join(item for item in stream.items if isinstance(item, str))
    opening, piece, ending = _EVENTS[api](str, read, _tokens(said))
    yield from opening
    for item in stream.items:
        match item:
            case str():
                yield piece(item)
            case Thought():
                yield _THOUGHTS[api](item.text)
            case Failure():
                yield _error_body(api, item)
            case _:
                yield item
    if stream.ends:
        yield from ending


def _anthropic_events(kind, read, written):
    whole = _anthropic_body(kind, "", read, written)
    start = {**whole, "content": [], "stop_reason": None}
    start["usage"] = {"input_tokens": read, "output_tokens": 1}
    opening = [
        {"type": "message_start", "message": start},
        {"type": "content_block_start", "index": 0, "content_block": whole["content"][0]},
    ]
    stop = {"stop_reason": whole["stop_reason"]}
    ending = [
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": written}},
        {"type": "message_stop"},
    ]
    return opening, lambda text: _anthropic_delta(type="text_delta", text=text), ending


def _anthropic_delta(**delta):
    return {"type": "content_block_delta", "index": 0, "delta": delta}


def _openai_events(kind, read, written):
    whole = _openai_body(kind, "", read, written)
    ending = [
        _openai_delta(whole["choices"][0]["finish_reason"]),
        {"object": "chat.completion.chunk", "choices": [], "usage": whole["usage"]},
        b"data: [DONE]\n\n",
    ]
    name = "refusal" if kind is Refusal else "content"
    return [_openai_delta(role="assistant")], lambda text: _openai_delta(**{name: text}), ending


def _openai_delta(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"object": "chat.completion.chunk", "choices": [choice]}


def _ollama_events(kind, read, written):
    return [], lambda text: _ollama_delta(content=text), [_ollama_body(kind, "", read, written)]


def _ollama_delta(**message):
    return {"message": {"role": "assistant", "content": "", **message}, "done": False}


def _chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data)


def _named_event(event):
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()


def _aws_event(event):
    """A frame of Amazon's binary event stream."""
    labels = {":message-type": "event", ":event-type": "chunk"}
    payload = {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
    if event["type"] == "error":
        labels = {":message-type": "exception", ":exception-type": event["error"]["type"]}
        payload = {"message": event["error"]["message"]}
    head = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in labels.items()
    )
    body = json.dumps(payload).encode()
    frame = struct.pack(">II", len(head) + len(body) + 16, len(head))
    frame += struct.pack(">I", zlib.crc32(frame)) + head + body
    return frame + struct.pack(">I", zlib.crc32(frame))


_PATHS = {
    r"/v1/messages|/v1/projects/.+:(streamR|r)awPredict": "anthropic",
    r"/model/.+/invoke(-with-response-stream)?": "bedrock",
    r"(/v1|/openai/v1|/openai/deployments/[^/]+)/chat/completions": "openai",
    r"/api/chat": "ollama",
}
_BODIES = {
    "anthropic": _anthropic_body,
    "bedrock": _anthropic_body,
    "openai": _openai_body,
    "ollama": _ollama_body,
}
_EVENTS = {
    "anthropic": _anthropic_events,
    "bedrock": _anthropic_events,
    "openai": _openai_events,
    "ollama": _ollama_events,
}
_THOUGHTS = {
    "anthropic": lambda text: _anthropic_delta(type="thinking_delta", thinking=text),
    "openai": lambda text: _openai_delta(reasoning_content=text),
    "ollama": lambda text: _ollama_delta(thinking=text),
}
_ENCODINGS = {
    "anthropic": ("text/event-stream", _named_event),
    "bedrock": ("application/vnd.amazon.eventstream", _aws_event),
    "openai": ("text/event-stream", lambda event: f"data: {json.dumps(event)}\n\n".encode()),
    "ollama": ("application/x-ndjson", lambda event: f"{json.dumps(event)}\n".encode()),
}
