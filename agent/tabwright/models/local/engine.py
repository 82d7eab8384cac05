"""This module runs llama.cpp's server on threads of this process."""

import atexit
import json
import os
import secrets
import socket
from collections.abc import Generator
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tabwright.errors import ModelSetupError, UnavailableError
from tabwright.models.failures import too_long

CONTEXT_TOKENS = 8192
# Ctrl-C has to wait for the running batch, and larger ones read no faster on a CPU.
_BATCH_TOKENS = 32
_SAVED_PROMPTS_MIB = 1024


class Engine:
    def __init__(self, weights: Path, threads: int) -> None:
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
        settings.n_ctx = CONTEXT_TOKENS
        settings.ctx_shift = False
        settings.n_parallel = 1
        settings.n_batch = settings.n_ubatch = _BATCH_TOKENS
        settings.cache_ram_mib = _SAVED_PROMPTS_MIB
        settings.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = threads
        settings.reasoning_format = xllamacpp.common_reasoning_format.COMMON_REASONING_FORMAT_NONE
        try:
            self._server = xllamacpp.Server(settings)
        except RuntimeError:
            raise ModelSetupError(
                f"{weights} could not be loaded: it is damaged, not a GGUF model that llama.cpp "
                "knows, or too large for the memory. Delete it to fetch it again, or give another."
            ) from None
        self.address = urlsplit(self._server.listening_address).netloc
        self._socket: socket.socket | None = None
        atexit.register(self._stop)

    def stream(self, request: dict[str, object]) -> Generator[dict[str, Any], None, None]:
        """Give the chunks of one chat completion. Closing the generator stops the work.

        Unlike a call into the library, a read from a socket can be interrupted.
        """
        body = json.dumps({**request, "stream": True}).encode()
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        try:
            with closing(HTTPConnection(self.address)) as connection:
                connection.request("POST", "/v1/chat/completions", body, headers)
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
    if error.get("type") == "exceed_context_size_error":
        raise too_long(f"({error['n_prompt_tokens']:,} tokens, with room for {error['n_ctx']:,})")
    detail = " ".join(str(error.get("message")).split())[:300]
    raise UnavailableError(f"The local model failed ({detail}). Choose another with `model=`.")
