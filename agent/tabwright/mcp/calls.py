"""One tool call: its work in a thread, its progress, its cancellation and its errors."""

import asyncio
import itertools
import threading
from collections.abc import Callable
from typing import Any

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult

from tabwright.api.listening import SparseReporter
from tabwright.mcp.results import tool_result
from tabwright.types import events
from tabwright.types.errors import CancelledError, TabwrightError

STAGES = {"consulting": "Asking the model", "executing": "Running the code"}


class Call(SparseReporter):
    """Also the listener for the work's events."""

    def __init__(self, request: Context[Any, Any]) -> None:
        super().__init__()
        self._request, self._loop = request, asyncio.get_running_loop()
        self._steps = itertools.count(1)
        self._over = threading.Event()
        self.on_cancel: Callable[[], None] = lambda: None

    async def perform(self, work: Callable[[], CallToolResult]) -> CallToolResult:
        try:
            return await asyncio.to_thread(work)
        except TabwrightError as error:
            reason = str(error).replace("--force", "overwrite=true")
            return tool_result({"status": "failed", "reason": reason}, failed=True)
        except asyncio.CancelledError:
            self._loop.run_in_executor(None, self.on_cancel)
            raise
        finally:
            self._over.set()

    def __call__(self, event: events.Event) -> None:
        if event.event not in STAGES:
            super().__call__(event)
        elif self._over.is_set():
            raise CancelledError("The call was cancelled.")
        else:
            self._report(STAGES[event.event])

    def say(self, text: str) -> None:
        super().say(text)
        if not self._over.is_set():
            self._report(text)

    def _report(self, text: str) -> None:
        progress = self._request.report_progress(next(self._steps), message=text)
        asyncio.run_coroutine_threadsafe(progress, self._loop)
