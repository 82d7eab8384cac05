"""This module runs llama.cpp's server on threads of this process."""

import atexit
import json
import os
import re
import secrets
import socket
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tabwright.errors import ModelSetupError, UnavailableError

_CONTEXT_TOKENS = 8192
# Ctrl-C has to wait for the running batch, and larger ones read no faster on a CPU.
_BATCH_TOKENS = 32
_CONTROL = re.compile(r"<.+>|\[.+\]")

Chunks = Generator[dict[str, Any], None, None]


class Engine:
    def __init__(self, weights: Path, threads: int, states: Path) -> None:
        import xllamacpp

        self._key = secrets.token_urlsafe(32)
        settings = xllamacpp.CommonParams()
        settings.model.path = str(weights)
        settings.hostnames = ["127.0.0.1"]
        settings.port = 0
        settings.api_keys = [self._key]
        settings.ui = False
        settings.endpoint_slots = False
        settings.n_threads_http = 2
        settings.verbosity = -1
        settings.warmup = False
        # Sharing out the layers costs a second load, and the CPU alone has nobody to share with.
        settings.fit_params = len(xllamacpp.get_device_info()) > 1
        settings.n_ctx = _CONTEXT_TOKENS
        settings.ctx_shift = False
        settings.n_parallel = 1
        settings.n_batch = settings.n_ubatch = _BATCH_TOKENS
        settings.cache_ram_mib = 0
        settings.slot_save_path = f"{states}{os.sep}"
        settings.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = threads
        try:
            self._server = xllamacpp.Server(settings)
        except RuntimeError:
            raise ModelSetupError(
                f"{weights} could not be loaded: it is damaged, not a GGUF model that llama.cpp "
                "knows, or too large for the memory. Delete it to fetch it again, or give another."
            ) from None
        status = weights.stat()
        self.identity = (
            f"{xllamacpp.__version__} {settings.flash_attn_type} {settings.cache_type_k} "
            f"{weights.resolve()} {status.st_size} {status.st_mtime_ns}"
        )
        """A state is of use only to an engine with the same identity."""
        self.address = urlsplit(self._server.listening_address).netloc
        self._socket: socket.socket | None = None
        atexit.register(self._stop)
        # A model may have been trained for less than was asked for.
        self.context_tokens: int = self._ask("/props")["default_generation_settings"]["n_ctx"]

    def as_text(self, messages: Sequence[Mapping[str, str]]) -> str:
        """Give the messages in the model's own chat format, with thinking turned off."""
        request = {"messages": messages, "chat_template_kwargs": {"enable_thinking": False}}
        return str(self._ask("/apply-template", request)["prompt"])

    def tokens(self, text: str) -> list[int]:
        return list(self._ask("/tokenize", {"content": text, "add_special": True})["tokens"])

    def without_controls(self, text: str) -> str:
        """Break up what would be read as a token of the chat format, such as the end of a turn."""
        if not _CONTROL.search(text):
            return text
        request = {"content": text, "with_pieces": True}
        marked = self._ask("/tokenize", request)["tokens"]
        plain = self._ask("/tokenize", request | {"parse_special": False})["tokens"]
        ordinary = {token["id"] for token in plain}
        for piece in {str(token["piece"]) for token in marked if token["id"] not in ordinary}:
            if _CONTROL.fullmatch(piece):
                text = text.replace(piece, f"{piece[0]} {piece[1:]}")
        return text

    def stream(self, tokens: Sequence[int], **options: object) -> Chunks:
        """Read what is new in `tokens`, and continue them. Closing the generator stops the work."""
        request = {"prompt": tokens, "stream": True, "cache_prompt": True, "return_progress": True}
        return self._send("/completion", request | options)

    def save(self, file: Path) -> bool:
        """Write the state of what was read last to a file in `states`, and tell if that worked."""
        with suppress(UnavailableError):
            written = self._ask("/slots/0?action=save", {"filename": file.name})["n_written"]
            return bool(0 < written == file.stat().st_size)
        return False

    def restore(self, file: Path) -> bool:
        with suppress(UnavailableError):
            return bool(self._ask("/slots/0?action=restore", {"filename": file.name})["n_restored"])
        return False

    def _ask(self, route: str, request: Mapping[str, object] | None = None) -> dict[str, Any]:
        (answer,) = self._send(route, request)
        return answer

    def _send(self, route: str, request: Mapping[str, object] | None) -> Chunks:
        """Unlike a call into the library, a read from a socket can be interrupted."""
        body = json.dumps(request).encode() if request else None
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        try:
            with closing(HTTPConnection(self.address)) as connection:
                connection.request("POST" if body else "GET", route, body, headers)
                self._socket = connection.sock
                with connection.getresponse() as response:
                    for line in response:
                        data = line.removeprefix(b"data: ")
                        if data.startswith(b"{"):
                            yield _checked(json.loads(data))
        except (OSError, HTTPException) as error:
            raise UnavailableError(f"The local model stopped ({error}). Try again.") from None

    def _stop(self) -> None:
        """Threads that still compute while the process exits would crash it."""
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
        del self._server


def default_threads() -> int:
    """Threads wait for each other at every layer, so more of them than cores is ruinous."""
    import psutil

    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    cores = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    return min(cores, len(usable) if usable else cores, 8)


def _checked(chunk: dict[str, Any]) -> dict[str, Any]:
    error = chunk.get("error")
    if not error:
        return chunk
    detail = " ".join(str(error.get("message")).split())[:300]
    raise UnavailableError(f"The local model failed ({detail}). Choose another with `model=`.")
