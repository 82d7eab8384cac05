"""A question's code can be written for one file, and run on all that are like it."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from tabwright.errors import InputError
from tabwright.records.run import Run
from tabwright.store.log import Store
from tabwright.workflows.batch.asking import OWN_CODE
from tabwright.workflows.batch.lines import Line
from tabwright.workflows.batch.questions import Question
from tabwright.workflows.batch.queue import QuestionQueue
from tabwright.workflows.batch.sources import digest
from tabwright_datasets import Dataset


def layout_of(dataset: Dataset, replaces: str | None) -> str:
    """Files with the same columns of the same kinds, in any order, have the same layout."""
    return digest(replaces, [sorted((c.name, c.type) for c in t.columns) for t in dataset.tables])


def program_name(question: Question, layout: str) -> str:
    return digest(question.text, question.type, question.format, layout)


class Programs:
    """The code itself stays in the log. Many threads may use this at once."""

    def __init__(self, queue: QuestionQueue, store: Store) -> None:
        self._queue, self._store = queue, store
        self._names: dict[str, Sequence[str]] = {}
        self._being_written: set[str] = set()
        self._changed = threading.Condition()

    def names(self, layout: str, own: Sequence[str]) -> Sequence[str]:
        return self._names.setdefault(layout, own)

    def learn(self, line: Line) -> None:
        notes = line["batch"]
        if line["status"] == "answered" and "program" in notes:
            self.names(notes["layout"], [table["name"] for table in line["tables"]])
            run_id = line.get("code_from", line["id"])
            if not any(w["kind"] == OWN_CODE for w in line["warnings"]):
                self._queue.query(
                    "INSERT OR REPLACE INTO programs VALUES (?, ?)", notes["program"], run_id
                )

    @contextmanager
    def find(self, name: str) -> Iterator[Run | None]:
        """With None, it is the caller's turn to have the code written, and others wait for it."""
        with self._changed:
            self._changed.wait_for(lambda: name not in self._being_written)
            run = self._logged(name)
            if run is None:
                self._being_written.add(name)
        try:
            yield run
        finally:
            if run is None:
                with self._changed:
                    self._being_written.discard(name)
                    self._changed.notify_all()

    def _logged(self, name: str) -> Run | None:
        for (run_id,) in self._queue.query("SELECT run FROM programs WHERE name = ?", name):
            with suppress(InputError):  # The results were made with another log.
                run = self._store.run(run_id)
                return replace(run, solution=replace(run.solution, value=None, figures=()))
        return None
