"""A batch's progress is a bar in a terminal, and a line now and then elsewhere."""

import sys
import time
from typing import TYPE_CHECKING, Self

from tabwright import events
from tabwright.cli.output import say
from tabwright.events import BatchProgress
from tabwright.export.batch_words import dollars, duration, percent
from tabwright.views.options import as_flags
from tabwright_common.text import printable

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

LINE_SECONDS = 30
BAR_WIDTH = 24


class BatchReporter:
    def __init__(self) -> None:
        self._live: Live | None = None
        self._progress: BatchProgress | None = None
        self._progress_at = self._said_at = time.monotonic()
        self._aside, self._aside_until = "", 0.0
        self._noticed: set[str] = set()

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live
            from rich.spinner import Spinner

            self._spinner = Spinner("dots")
            self._live = Live(
                console=Console(stderr=True),
                get_renderable=self._view,
                refresh_per_second=5,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        return self

    def __exit__(self, *details: object) -> None:
        live, self._live = self._live, None
        if live:
            live.stop()

    def __call__(self, event: events.Event) -> None:
        match event:
            case BatchProgress():
                self._show(event)
            case events.Notice(text) if text not in self._noticed:
                self._noticed.add(text)
                self._say(text)
            case events.Waiting(reason, seconds):
                if not self._live and seconds >= 1 and time.monotonic() > self._aside_until:
                    self._say(f"{reason.rstrip('.')}. Waiting {duration(seconds)}.")
                self._set_aside(f"Waiting: {reason}", seconds)
            case events.Progress(task, done, total):
                self._set_aside(f"{task} {done / total:.0%}" if total else task, 2)

    def _show(self, progress: BatchProgress) -> None:
        if self._progress is None and 0 < progress.done < progress.total:
            self._say(f"Resuming: {progress.done:,} of {progress.total:,} are done.")
        self._progress, self._progress_at = progress, time.monotonic()
        if not self._live and self._progress_at - self._said_at > LINE_SECONDS:
            self._said_at = self._progress_at
            say(self._figures(progress))

    def _set_aside(self, text: str, seconds: float) -> None:
        self._aside, self._aside_until = text, max(self._aside_until, time.monotonic() + seconds)

    def _say(self, text: str) -> None:
        if live := self._live:
            live.console.print(
                printable(as_flags(text)), style="dim", markup=False, highlight=False, emoji=False
            )
        else:
            say(text)

    def _figures(self, progress: BatchProgress) -> str:
        parts = [f"{progress.done:,}/{progress.total:,}"]
        if progress.scored:
            parts.append(f"{percent(progress.correct / progress.scored)} correct")
        if progress.cost is not None:
            parts.append(dollars(progress.cost))
        if progress.seconds_left is not None:
            left = progress.seconds_left - (time.monotonic() - self._progress_at)
            parts.append(f"{duration(max(round(left), 1)).replace('.0', '')} left")
        return "  ".join(parts)

    def _view(self) -> "RenderableType":
        from rich.console import Group
        from rich.text import Text

        text = Text("Checking the set")
        if progress := self._progress:
            filled = BAR_WIDTH * progress.done // progress.total
            bar = ("━" * filled, "cyan"), ("─" * (BAR_WIDTH - filled), "dim")
            text = Text.assemble(*bar, " ", self._figures(progress))
        self._spinner.update(text=text)
        if time.monotonic() > self._aside_until:
            return self._spinner
        aside = Text(printable(self._aside), "yellow", no_wrap=True, overflow="ellipsis")
        return Group(self._spinner, aside)
