"""A batch's progress on standard error: a bar in a terminal, a line now and then elsewhere."""

import sys
import time
from typing import TYPE_CHECKING, Self

from tabwright.api.batches import Standing
from tabwright.cli.output import say
from tabwright.export.batch_words import dollars, duration, percent
from tabwright.types import events
from tabwright_sandbox.text import printable

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

LINE_SECONDS = 30
BAR_WIDTH = 24


class BatchProgress:
    def __init__(self) -> None:
        self._live: Live | None = None
        self._standing: Standing | None = None
        self._standing_at = self._said_at = time.monotonic()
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
            case events.Notice(text) if text not in self._noticed:
                self._noticed.add(text)
                self._say(text)
            case events.Waiting(reason, seconds):
                if not self._live and seconds >= 1 and time.monotonic() > self._aside_until:
                    self._say(f"{reason.rstrip('.')}. Waiting {duration(seconds)}.")
                self._set_aside(f"Waiting: {reason}", seconds)
            case events.Progress(task, done, total):
                self._set_aside(f"{task} {done / total:.0%}" if total else task, 2)

    def show(self, standing: Standing) -> None:
        if self._standing is None and 0 < standing.done < standing.total:
            self._say(f"Resuming: {standing.done:,} of {standing.total:,} are done.")
        self._standing, self._standing_at = standing, time.monotonic()
        if not self._live and self._standing_at - self._said_at > LINE_SECONDS:
            self._said_at = self._standing_at
            say(self._figures(standing))

    def _set_aside(self, text: str, seconds: float) -> None:
        self._aside, self._aside_until = text, max(self._aside_until, time.monotonic() + seconds)

    def _say(self, text: str) -> None:
        if live := self._live:
            live.console.print(
                printable(text), style="dim", markup=False, highlight=False, emoji=False
            )
        else:
            say(text)

    def _figures(self, standing: Standing) -> str:
        parts = [f"{standing.done:,}/{standing.total:,}"]
        if standing.scored:
            parts.append(f"{percent(standing.correct / standing.scored)} correct")
        if standing.cost is not None:
            parts.append(dollars(standing.cost))
        if standing.seconds_left is not None:
            left = standing.seconds_left - (time.monotonic() - self._standing_at)
            parts.append(f"{duration(max(round(left), 1)).replace('.0', '')} left")
        return "  ".join(parts)

    def _view(self) -> "RenderableType":
        from rich.console import Group
        from rich.text import Text

        text = Text("Checking the set")
        if standing := self._standing:
            filled = BAR_WIDTH * standing.done // standing.total
            bar = ("━" * filled, "cyan"), ("─" * (BAR_WIDTH - filled), "dim")
            text = Text.assemble(*bar, " ", self._figures(standing))
        self._spinner.update(text=text)
        if time.monotonic() > self._aside_until:
            return self._spinner
        aside = Text(printable(self._aside), "yellow", no_wrap=True, overflow="ellipsis")
        return Group(self._spinner, aside)
