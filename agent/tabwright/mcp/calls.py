"""A tool call does its work in a thread, reports its progress, and can be cancelled."""

import asyncio
import itertools
import threading
from collections.abc import Callable
from typing import Any

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult

from tabwright import Cancellation, events
from tabwright.api.listening import SparseReporter
from tabwright.errors import TabwrightError
from tabwright.mcp.results import tool_result

STAGES = {"consulting": "Asking the model", "executing": "Running the code"}


class Call(SparseReporter):
    """A call is also the listener for the events of its work."""

    def __init__(self, request: Context[Any, Any]) -> None:
        super().__init__()
        self._request, self._loop = request, asyncio.get_running_loop()
        self._steps = itertools.count(1)
        self._over = threading.Event()
        self.cancellation = Cancellation()

    async def perform(self, work: Callable[[], CallToolResult]) -> CallToolResult:
        try:
            return await asyncio.to_thread(work)
        except TabwrightError as error:
            reason = str(error)
            return tool_result({"status": "failed", "reason": reason}, failed=True)
        except asyncio.CancelledError:
            self._loop.run_in_executor(None, self.cancellation.cancel)
            raise
        finally:
            self._over.set()

    def __call__(self, event: events.Event) -> None:
        if event.event not in STAGES:
            super().__call__(event)
        elif not self._over.is_set():
            self._report(STAGES[event.event])

    def say(self, text: str) -> None:
        super().say(text)
        if not self._over.is_set():
            self._report(text)

    def _report(self, text: str) -> None:
        progress = self._request.report_progress(next(self._steps), message=text)
        asyncio.run_coroutine_threadsafe(progress, self._loop)
