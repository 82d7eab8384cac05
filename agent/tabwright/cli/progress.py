"""This module shows events on standard error while the user waits."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from tabwright import events
from tabwright.api.listening import SparseReporter
from tabwright.cli.output import say
from tabwright.values.format import format_percent
from tabwright.views.options import as_flags
from tabwright.views.wording import ENGLISH, Words
from tabwright_common.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress


class Reporter(SparseReporter):
    """It keeps a live display in a terminal. Elsewhere it says only what should not be missed."""

    def __init__(self, doing: str = "", words: Words = ENGLISH) -> None:
        super().__init__(words)
        self._doing = doing
        self._live: Progress | None = None
        self._interpretation = events.Interpreting("")

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            self._interpretation = events.Interpreting("")
            self._live = _live_display(lambda: self._interpretation.text)
            doing = self._doing or self.words("doing.reading")
            self._task = self._live.add_task(doing, total=None, bar="")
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
        self.doing(self.words("doing.going_on")).__enter__()

    def say(self, text: str) -> None:
        text = self.words.translated(text)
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
        words = self.words
        match event:
            case events.Notice():
                self.say(event.text)
            case events.Progress():
                share = event.done / event.total if event.total else None
                self._show(words.translated(event.task, "task"), share=share)
            case events.Waiting():
                self._interpretation = events.Interpreting("")
                said = f"{event.reason.rstrip('.')}. Waiting {event.seconds:.0f} s"
                self._show(words.translated(said))
            case events.CallingModel():
                self._interpretation = events.Interpreting("")
                name = (event.model.partition(":")[2] or event.model).rpartition("/")[2]
                name, key = words("doing.model", name=name, host=event.sends_to), event.purpose
                doing = words(f"doing.{key}" if words.has(f"doing.{key}") else "doing.code")
                self._show(f"{name} {doing}", event.lane)
            case events.Interpreting(lane=lane):
                # Of steps or votes that are written at once, the first to begin is shown.
                if not self._interpretation.text or self._interpretation.lane == lane:
                    self._interpretation = event
            case events.Executing():
                self._show(words("doing.running"), event.lane)
            case events.Attempted(attempt) if attempt.failed:
                reason = words.translated(attempt.reason.partition("\n")[0])[:120]
                outcome = words(f"outcome.{attempt.outcome}")
                self.say(self._in_lane(attempt.lane, words("labelled", label=outcome, text=reason)))
            case events.StepEnded():
                said = self._in_lane(f"step {event.step}", event.goal[:120])
                self.say(f"{'✓' if event.done else '✗'} {said}")

    def _in_lane(self, lane: str, text: str) -> str:
        label = self.words.translated(lane, "lane")
        return self.words("labelled", label=label, text=text) if lane else text

    def _show(self, text: str, lane: str = "", share: float | None = None) -> None:
        bar = ""
        if share is not None:
            bar = f"{'━' * round(24 * min(share, 1)):─<24} {format_percent(share)}"
        if live := self._live:
            live.update(self._task, description=printable(self._in_lane(lane, text)), bar=bar)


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
