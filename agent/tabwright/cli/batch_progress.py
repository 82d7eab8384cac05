"""A batch's progress is a bar in a terminal, and a line now and then elsewhere."""

import time

from tabwright import events
from tabwright.cli.progress import Reporter
from tabwright.export.batch_words import dollars, duration, percent
from tabwright.views.language import system_language
from tabwright.views.wording import Words

LINE_SECONDS = 30


class BatchReporter(Reporter):
    def __init__(self) -> None:
        # It starts before any question has been read.
        words = Words(system_language())
        super().__init__(words("batch.checking"), words)
        self._progress: events.BatchProgress | None = None
        self._line_at, self._waiting_until = time.monotonic(), 0.0
        self._noticed: set[str] = set()

    def __call__(self, event: events.Event) -> None:
        now, words = time.monotonic(), self.words
        match event:
            case events.BatchProgress(done=done, total=total):
                if self._progress is None and 0 < done < total:
                    self.say(words("batch.resuming", done=done, total=total))
                self._progress = event
                self._show(_figures(event, words), share=done / total)
                if not self._live and now - self._line_at > LINE_SECONDS:
                    self._line_at = now
                    self.say(_figures(event, words))
            case events.Notice(text) if text not in self._noticed:
                self._noticed.add(text)
                self.say(text)
            case events.Waiting(reason, seconds) if seconds >= 1 and now > self._waiting_until:
                self._waiting_until = now + seconds
                wait = duration(seconds, words)
                self.say(words("batch.waiting", reason=reason.rstrip("."), time=wait))
            case events.Progress() if self._live and not (self._progress and self._progress.done):
                super().__call__(event)


def _figures(progress: events.BatchProgress, words: Words) -> str:
    parts = [f"{progress.done:,}/{progress.total:,}"]
    if progress.scored:
        parts.append(
            words("batch.share_correct", share=percent(progress.correct / progress.scored))
        )
    if progress.cost is not None:
        parts.append(dollars(progress.cost))
    if progress.seconds_left is not None:
        left = duration(max(round(progress.seconds_left), 1), words).replace(".0", "")
        parts.append(words("batch.time_left", time=left))
    return "  ".join(parts)
