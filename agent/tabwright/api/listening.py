"""This listener takes the events when a program gives none of its own."""

import logging
import time

from tabwright.events import Event, Notice, Progress, Waiting
from tabwright.values.format import format_percent
from tabwright.views.wording import ENGLISH, Words

QUIET_SECONDS = 3
logger = logging.getLogger("tabwright")


class SparseReporter:
    """This listener says only what a person should not miss: notices, waits and slow work."""

    def __init__(self, words: Words = ENGLISH) -> None:
        self.words = words
        self._due: dict[str, float] = {}

    def __call__(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.say(event.text)
        elif isinstance(event, Waiting) and event.seconds >= QUIET_SECONDS:
            self.say(f"{event.reason.rstrip('.')}. Waiting {event.seconds:.0f} s.")
        elif isinstance(event, Progress):
            now = time.monotonic()
            if now > self._due.setdefault(event.task, now + QUIET_SECONDS):
                self._due[event.task] = now + 5 * QUIET_SECONDS
                share = f": {format_percent(event.done / event.total)}" if event.total else ""
                self.say(self.words.translated(event.task, "task") + share)

    def say(self, text: str) -> None:
        logger.warning(text)
