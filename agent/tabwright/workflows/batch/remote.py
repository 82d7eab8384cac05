"""This module runs on a Dask worker, which has its own keys, sandbox and home."""

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from tabwright.core.budget import CostLimit
from tabwright.core.caller import Caller
from tabwright.core.context import DataContext, Loaded
from tabwright.errors import TabwrightError
from tabwright.events import Event, Notice, Waiting
from tabwright.settings import Settings
from tabwright.store.transfer import Parcel, pack
from tabwright.version import VERSION
from tabwright.workflows.batch.asking import BatchRequest, Ending, ask
from tabwright.workflows.batch.backends import LocalBackend
from tabwright_datasets.cache import Cache

_under_way: dict[str, set[DataContext]] = defaultdict(set)
_cancelled: set[str] = set()


@dataclass(frozen=True, slots=True)
class Terms:
    """This is what holds for a whole batch."""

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
class WorkerReply:
    worker: str
    parcel: Parcel | None = None
    """It is None when the worker must first be sent the tables that it `lacks`."""
    ending: Ending = "finished"
    lacks: tuple[str, ...] = ()


def inspect(terms: Terms, start: bool) -> Readiness:
    """Tell which model this worker would use and, with `start`, whether it and a sandbox start."""
    try:
        backend = LocalBackend(terms.settings_here(), lambda event: None)
        try:
            if start:
                backend.get_ready()
        finally:
            backend.close()
    except TabwrightError as error:
        return Readiness(VERSION, problem=str(error))
    return Readiness(VERSION, backend.model, backend.is_local)


def answer(
    terms: Terms, data: Loaded, request: BatchRequest, money_left: float | None
) -> WorkerReply:
    """Each table's `arrow_path` is a bare name, made from its content."""
    from distributed import get_worker

    worker, settings = get_worker(), terms.settings_here()
    cache = Cache(settings.home / "cache")
    tables = tuple(replace(t, arrow_path=cache.folder / t.arrow_path) for t in data.dataset.tables)
    if lacks := tuple(t.arrow_path.name for t in tables if not cache.holds(t.arrow_path.name)):
        return WorkerReply(worker.address, lacks=lacks)

    def emit(event: Event) -> None:
        if isinstance(event, Waiting):
            worker.log_event(terms.batch, [event.reason, event.seconds])
        elif isinstance(event, Notice):
            worker.log_event(terms.batch, [event.text, None])

    data = replace(data, dataset=replace(data.dataset, tables=tables))
    with DataContext(data, Caller(settings, emit)) as context:
        _under_way[terms.batch].add(context)
        try:
            outcome = ask(
                context, request, CostLimit(money_left), lambda: terms.batch in _cancelled
            )
        finally:
            _under_way[terms.batch].discard(context)
        return WorkerReply(worker.address, pack(context.store, outcome.run.id), outcome.ending)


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
