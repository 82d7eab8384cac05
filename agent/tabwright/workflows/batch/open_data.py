"""Each dataset of a batch is read for its first question, and closed after its last."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tabwright.core.caller import Caller
from tabwright.core.context import DataContext
from tabwright.core.data import read_data
from tabwright.errors import InputError
from tabwright.events import Listener
from tabwright.settings import Settings
from tabwright.workflows.batch.queue import QuestionQueue, QueuedQuestion
from tabwright.workflows.batch.reuse import Programs, layout_of
from tabwright.workflows.batch.sources import BatchData
from tabwright_datasets.addresses import as_given


@dataclass(slots=True)
class _Entry:
    questions_left: int
    opening: threading.Lock = field(default_factory=threading.Lock)
    content: DataContext | str | None = None


class OpenDatasets:
    def __init__(
        self, queue: QuestionQueue, settings: Settings, emit: Listener, programs: Programs | None
    ) -> None:
        self._settings, self._emit, self._programs = settings, emit, programs
        self._waiting = dict(
            queue.query("SELECT source, count(*) FROM items WHERE offset IS NULL GROUP BY source")
        )
        self._open: dict[int, _Entry] = {}
        self._lock = threading.Lock()

    @contextmanager
    def context(self, item: QueuedQuestion) -> Iterator[DataContext | str]:
        """Give the item's data, or why it cannot be read."""
        number = item.source_number
        with self._lock:
            entry = self._open.setdefault(number, _Entry(self._waiting[number]))
        with entry.opening:
            entry.content = entry.content or self._read(item.source)
        try:
            yield entry.content
        finally:
            with self._lock:
                entry.questions_left -= 1
                if not entry.questions_left:
                    _close(self._open.pop(number))

    def close(self) -> None:
        with self._lock:
            for entry in self._open.values():
                _close(entry)

    def _read(self, source: BatchData) -> DataContext | str:
        settings, emit = self._settings, self._emit
        names = [source.replaces] if source.replaces else []
        paths = list(map(as_given, source.paths))
        try:
            if self._programs:
                dataset = read_data(paths, settings, emit, names)
                own = [table.name for table in dataset.tables]
                names = list(self._programs.names(layout_of(dataset, source.replaces), own))
            return DataContext(paths, Caller(settings, emit), names, runs_code=False)
        except InputError as error:
            return str(error)
        except Exception as error:
            return f"{source.label} cannot be read: {type(error).__name__}: {error}"


def _close(entry: _Entry) -> None:
    if isinstance(entry.content, DataContext):
        entry.content.close()
