"""This module holds the circuit breakers of one question, whatever method answers it."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tabwright.errors import BudgetSpentError
from tabwright.records.calls import HARD_THINKING, Usage
from tabwright.settings import Settings

CALLS, CALLS_PER_LANE = 20, 5
SECONDS, SECONDS_PER_LANE = 300, 60
LONG_REPLY_FACTOR = 3
MAX_LOOKS = 10


class CostLimit:
    """This limit on money may be shared by many questions, as in a batch."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self.spent = 0.0
        self._lock = threading.Lock()

    @property
    def empty(self) -> bool:
        return self.limit is not None and self.spent >= self.limit

    def pay(self, cost: float) -> None:
        with self._lock:
            self.spent += cost


class Budget:
    """It is checked before each model call. The threads of one question may share it."""

    def __init__(self, settings: Settings, cost_limit: CostLimit | None = None) -> None:
        self.cost_limit = cost_limit or CostLimit(settings.max_cost)
        self.usage = Usage()
        self.max_failures = settings.max_repairs + 1
        self._settings = settings
        self._lanes = 0
        self._timed = True
        self._has_long_replies = settings.effort in HARD_THINKING
        self._lock = threading.RLock()
        self._counted = 0.0
        self._counting_from = time.monotonic()
        self._pauses = 0

    def add_lanes(self, count: int) -> None:
        """Make room for this many more plan steps or votes."""
        with self._lock:
            self._lanes += count

    def expect_long_replies(self) -> None:
        """More room for thinking is of no use without the time for it."""
        self._has_long_replies = True

    def begin_call(self, *, local: bool) -> None:
        with self._lock:
            self._timed = self._timed and not local
            self._check()
            self.usage += Usage(calls=1)

    def end_call(self, usage: Usage) -> None:
        with self._lock:
            self.usage += Usage(0, usage.input_tokens, usage.output_tokens, usage.cost_usd)
        self.cost_limit.pay(usage.cost_usd or 0)

    def seconds_left(self) -> float:
        with self._lock:
            self._count_time()
            return self.max_seconds - self._counted

    def check_time(self) -> None:
        if self.seconds_left() <= 0:
            raise BudgetSpentError(
                f"Stopped at the time limit of {self.max_seconds:g} s; `max_time=` raises it."
            )

    def excuse(self, seconds: float) -> None:
        """Leave the coming seconds off the clock. Waits that overlap count once."""
        with self._lock:
            self._count_time()
            self._counting_from = max(self._counting_from, time.monotonic() + seconds)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._pause(1)
        try:
            yield
        finally:
            self._pause(-1)

    def _pause(self, change: int) -> None:
        with self._lock:
            self._count_time()
            self._pauses += change

    def _count_time(self) -> None:
        now = time.monotonic()
        if now > self._counting_from:
            self._counted += 0 if self._pauses else now - self._counting_from
            self._counting_from = now

    @property
    def max_seconds(self) -> float:
        default = SECONDS + SECONDS_PER_LANE * self._lanes if self._timed else math.inf
        factor = LONG_REPLY_FACTOR if self._has_long_replies else 1
        return self._settings.max_time or default * factor

    def _check(self) -> None:
        settings, usage = self._settings, self.usage
        max_calls = settings.max_calls or CALLS + CALLS_PER_LANE * self._lanes
        if usage.calls >= max_calls:
            raise BudgetSpentError(
                f"Stopped at the limit of {max_calls} model calls; `max_calls=` raises it."
            )
        if usage.input_tokens + usage.output_tokens >= settings.max_tokens:
            raise BudgetSpentError(
                f"Stopped at the limit of {settings.max_tokens:,} tokens; `max_tokens=` raises it."
            )
        if self.cost_limit.empty:
            raise BudgetSpentError(
                f"Stopped at the cost limit of ${self.cost_limit.limit:g}; `max_cost=` raises it."
            )
        self.check_time()
