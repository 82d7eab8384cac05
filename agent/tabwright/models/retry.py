"""This module waits out rate limits and outages. Requests are repeated nowhere else."""

import math
import random
import threading
from collections.abc import Callable
from enum import Enum, auto
from time import monotonic, sleep
from typing import TypeVar

from tabwright.errors import ModelSetupError, UnavailableError
from tabwright.events import Waiting
from tabwright.models.base import Notify

T = TypeVar("T")


class Setback(Enum):
    RATE_LIMIT = auto()
    OUTAGE = auto()
    UNREACHABLE = auto()
    NOT_RUNNING = auto()
    BROKEN = auto()


# Seconds from the first failure of a call until it is given up.
_PATIENCE = {
    Setback.RATE_LIMIT: 300.0,
    Setback.OUTAGE: 120.0,
    Setback.UNREACHABLE: 10.0,
    Setback.NOT_RUNNING: 2.5,
    Setback.BROKEN: math.inf,
}
# Each broken reply is slow and is paid for, so these are counted instead of timed.
_MOST_BROKEN = 5
_LONGEST_BACKOFF = 20.0


class TemporaryFailure(Exception):
    def __init__(self, setback: Setback, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.setback = setback
        self.reason = reason
        self.retry_after = retry_after


class Retrier:
    """It repeats one model's requests. A rate limit that one thread meets holds back all."""

    def __init__(self, connection_advice: str) -> None:
        self._connection_advice = connection_advice
        self._lock = threading.Lock()
        self._closed_until = 0.0
        self._closed_because = ""
        self.has_answered = False

    def call(self, request: Callable[[], T], notify: Notify, *, is_reply: bool = True) -> T:
        first_failure: float | None = None
        failures = broken = 0
        while True:
            self._wait_at_gate(notify)
            try:
                result = request()
            except TemporaryFailure as failure:
                # A broken reply shows that the server was there, so patience starts anew.
                if first_failure is None or failure.setback is Setback.BROKEN:
                    first_failure = monotonic()
                pause = _pause(failure, failures)
                broken += failure.setback is Setback.BROKEN
                waited = monotonic() - first_failure + pause
                if waited > self._patience(failure) or broken == _MOST_BROKEN:
                    raise self._given_up(failure) from None
                if failure.setback is Setback.RATE_LIMIT or failure.retry_after is not None:
                    self._close_gate(failure.reason, pause)
                waiting = Waiting(failure.reason, pause)
            else:
                self.has_answered |= is_reply
                return result
            failures += 1
            notify(waiting)
            sleep(pause)

    def _patience(self, failure: TemporaryFailure) -> float:
        if failure.retry_after is not None:
            return _PATIENCE[Setback.RATE_LIMIT]
        if failure.setback is Setback.UNREACHABLE and self.has_answered:
            # The address is known to be right, so the network is likely to come back.
            return _PATIENCE[Setback.OUTAGE]
        return _PATIENCE[failure.setback]

    def _given_up(self, failure: TemporaryFailure) -> UnavailableError:
        if failure.setback in (Setback.UNREACHABLE, Setback.NOT_RUNNING):
            # An address that has never answered is most likely wrong.
            kind = UnavailableError if self.has_answered else ModelSetupError
            return kind(f"{failure.reason}. {self._connection_advice}")
        minutes = (failure.retry_after or 0) / 60
        when = f"in {minutes:,.0f} minutes" if minutes >= 2 else "later"
        return UnavailableError(
            f"{failure.reason}. Try again {when}, or choose another model with `model=`."
        )

    def _close_gate(self, reason: str, seconds: float) -> None:
        with self._lock:
            self._closed_until = max(self._closed_until, monotonic() + seconds)
            self._closed_because = reason

    def _wait_at_gate(self, notify: Notify) -> None:
        # One wait only: a thread must not starve while others keep closing the gate.
        if (seconds := self._closed_until - monotonic()) > 0.001:
            notify(Waiting(self._closed_because, seconds))
            sleep(seconds)


def _pause(failure: TemporaryFailure, earlier_failures: int) -> float:
    growth = 2.0 ** min(earlier_failures, 10)
    if failure.retry_after is not None:
        # A server that keeps saying "0" is not to be hammered.
        return max(failure.retry_after, 0.01 * growth)
    return min(0.5 * growth, _LONGEST_BACKOFF) * random.uniform(0.75, 1.0)
