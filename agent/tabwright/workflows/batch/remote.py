"""What runs on a Dask worker, with its own keys, sandbox and home, and no shared disk."""

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from tabwright.core.context import Context, Loaded
from tabwright.store.transfer import Parcel, pack
from tabwright.types.budget import Purse
from tabwright.types.errors import TabwrightError
from tabwright.types.events import Event, Notice, Waiting
from tabwright.types.settings import Settings
from tabwright.types.version import VERSION
from tabwright.workflows.batch.asking import Ending, Request, ask
from tabwright.workflows.batch.crews import LocalCrew
from tabwright_datasets.cache import Cache

_under_way: dict[str, set[Context]] = defaultdict(set)
_cancelled: set[str] = set()


@dataclass(frozen=True, slots=True)
class Terms:
    """What holds for a whole batch."""

    batch: str
    settings: Settings
    find_home: Callable[[], Path]

    def settings_here(self) -> Settings:
        return replace(self.settings, home=self.find_home())


@dataclass(frozen=True, slots=True)
class Readiness:
    version: str
    model: str = ""
    is_local: bool = False
    problem: str = ""


@dataclass(frozen=True, slots=True)
class Reply:
    worker: str
    parcel: Parcel | None = None
    """None when the worker must first be sent the tables that it `lacks`."""
    ending: Ending = "finished"
    lacks: tuple[str, ...] = ()


def inspect(terms: Terms, start: bool) -> Readiness:
    """Which model this worker would use and, with `start`, whether it and a sandbox start."""
    try:
        crew = LocalCrew(terms.settings_here(), lambda event: None)
        try:
            if start:
                crew.get_ready()
        finally:
            crew.close()
    except TabwrightError as error:
        return Readiness(VERSION, problem=str(error))
    return Readiness(VERSION, crew.model, crew.is_local)


def answer(terms: Terms, data: Loaded, request: Request, money_left: float | None) -> Reply:
    """Each table's `arrow_path` is a bare name, made from its content."""
    from distributed import get_worker

    worker, settings = get_worker(), terms.settings_here()
    folder = settings.home / "cache"
    tables = tuple(replace(t, arrow_path=folder / t.arrow_path) for t in data.dataset.tables)
    if lacks := tuple(t.arrow_path.name for t in tables if not _touch(t.arrow_path)):
        return Reply(worker.address, lacks=lacks)

    def emit(event: Event) -> None:
        if isinstance(event, Waiting):
            worker.log_event(terms.batch, [event.reason, event.seconds])
        elif isinstance(event, Notice):
            worker.log_event(terms.batch, [event.text, None])

    data = replace(data, dataset=replace(data.dataset, tables=tables))
    with Context(data, settings, emit) as context:
        _under_way[terms.batch].add(context)
        try:
            outcome = ask(context, request, Purse(money_left), lambda: terms.batch in _cancelled)
        finally:
            _under_way[terms.batch].discard(context)
        return Reply(worker.address, pack(context.store, outcome.run.id), outcome.ending)


def receive(terms: Terms, name: str, offset: int, piece: bytes, is_last: bool) -> None:
    """Take one piece of a table. The table gets its name only once it is whole."""
    cache = Cache(terms.find_home() / "cache")
    # Workers on one machine may share a home.
    draft = cache.folder / f"{terms.batch}-{os.getpid()}-{name}.draft"
    with draft.open("r+b" if offset else "wb") as file:
        file.seek(offset)
        file.write(piece)
    if is_last:
        with cache.writing(name) as whole:
            draft.replace(whole)
        cache.evict()


def cancel(batch: str) -> None:
    _cancelled.add(batch)
    for context in list(_under_way[batch]):
        context.cancel()


def _touch(path: Path) -> bool:
    """Whether the file is there. The cache keeps what was used lately."""
    try:
        os.utime(path)
    except FileNotFoundError:
        return False
    return True
