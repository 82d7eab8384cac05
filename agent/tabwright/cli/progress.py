"""This module shows events on standard error while the user waits."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from tabwright import events
from tabwright.api.listening import SparseReporter
from tabwright.cli.output import say
from tabwright.views.options import as_flags
from tabwright_common.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

DOING = {
    "plan": "is planning",
    "repair": "is mending the code",
    "review": "is weighing a warning",
    "settle": "is comparing two solutions",
    "verify": "is checking the answer",
    "explain": "is explaining",
    "notebook_findings": "is writing the findings",
    "look": "is reading what it printed",
}


class Reporter(SparseReporter):
    """It keeps a live display in a terminal. Elsewhere it says only what should not be missed."""

    def __init__(self, doing: str = "Reading") -> None:
        super().__init__()
        self._doing = doing
        self._live: Progress | None = None
        self._interpretation = events.Interpreting("")

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            self._interpretation = events.Interpreting("")
            self._live = _live_display(lambda: self._interpretation.text)
            self._task = self._live.add_task(self._doing, total=None, bar="")
            self._live.start()
        return self

    def __exit__(self, *details: object) -> None:
        live, self._live = self._live, None
        if live:
            live.stop()

    def doing(self, text: str) -> Self:
        self._doing = text
        return self

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Clear the live line while the user is asked something."""
        self.__exit__()
        yield
        self.doing("Going on").__enter__()

    def say(self, text: str) -> None:
        if live := self._live:
            live.console.print(
                printable(as_flags(text)), style="dim", markup=False, highlight=False, emoji=False
            )
        else:
            say(text)

    def __call__(self, event: events.Event) -> None:
        if self._live is None:
            super().__call__(event)
            return
        match event:
            case events.Notice():
                self.say(event.text)
            case events.Progress():
                self._show(event.task, share=event.done / event.total if event.total else None)
            case events.Waiting():
                self._interpretation = events.Interpreting("")
                self._show(f"{event.reason.rstrip('.')}. Waiting {event.seconds:.0f} s")
            case events.CallingModel():
                self._interpretation = events.Interpreting("")
                name = (event.model.partition(":")[2] or event.model).rpartition("/")[2]
                name += f" at {event.sends_to}" if event.sends_to else ""
                self._show(f"{name} {DOING.get(event.purpose, 'is thinking')}", event.lane)
            case events.Interpreting(lane=lane):
                # Of steps or votes that are written at once, the first to begin is shown.
                if not self._interpretation.text or self._interpretation.lane == lane:
                    self._interpretation = event
            case events.Executing():
                self._show("Running the code", event.lane)
            case events.Attempted(attempt) if attempt.failed:
                reason = attempt.reason.partition("\n")[0][:120]
                self.say(": ".join(filter(None, (attempt.lane, attempt.outcome, reason))))
            case events.StepEnded():
                self.say(f"{'✓' if event.done else '✗'} step {event.step}: {event.goal[:120]}")

    def _show(self, text: str, lane: str = "", share: float | None = None) -> None:
        bar = "" if share is None else f"{'━' * round(24 * min(share, 1)):─<24} {share:.0%}"
        if live := self._live:
            live.update(
                self._task, description=printable(f"{lane}: {text}" if lane else text), bar=bar
            )


def _live_display(heading: Callable[[], str]) -> "Progress":
    """Give a line with a spinner, under whatever text `heading` gives at the moment."""
    from rich import progress
    from rich.console import Console, RenderableType
    from rich.text import Text

    class Display(progress.Progress):
        def get_renderables(self) -> Iterable[RenderableType]:
            if text := heading():
                yield Text(printable(text), style="dim italic")
            yield from super().get_renderables()

    return Display(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.TextColumn("{task.fields[bar]}", style="cyan", markup=False),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
