"""A batch's progress is a bar in a terminal, and a line now and then elsewhere."""

import time

from tabwright import events
from tabwright.cli.progress import Reporter
from tabwright.export.batch_words import dollars, duration, percent

LINE_SECONDS = 30


class BatchReporter(Reporter):
    def __init__(self) -> None:
        super().__init__("Checking the set")
        self._progress: events.BatchProgress | None = None
        self._line_at, self._waiting_until = time.monotonic(), 0.0
        self._noticed: set[str] = set()

    def __call__(self, event: events.Event) -> None:
        now = time.monotonic()
        match event:
            case events.BatchProgress(done=done, total=total):
                if self._progress is None and 0 < done < total:
                    self.say(f"Resuming: {done:,} of {total:,} are done.")
                self._progress = event
                self._show(_figures(event), share=done / total)
                if not self._live and now - self._line_at > LINE_SECONDS:
                    self._line_at = now
                    self.say(_figures(event))
            case events.Notice(text) if text not in self._noticed:
                self._noticed.add(text)
                self.say(text)
            case events.Waiting(reason, seconds) if seconds >= 1 and now > self._waiting_until:
                self._waiting_until = now + seconds
                self.say(f"{reason.rstrip('.')}. Waiting {duration(seconds)}.")
            case events.Progress() if self._live and not (self._progress and self._progress.done):
                super().__call__(event)


def _figures(progress: events.BatchProgress) -> str:
    parts = [f"{progress.done:,}/{progress.total:,}"]
    if progress.scored:
        parts.append(f"{percent(progress.correct / progress.scored)} correct")
    if progress.cost is not None:
        parts.append(dollars(progress.cost))
    if progress.seconds_left is not None:
        parts.append(f"{duration(max(round(progress.seconds_left), 1)).replace('.0', '')} left")
    return "  ".join(parts)
