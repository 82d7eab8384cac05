"""These functions read the log, and run a logged answer again without a model."""

from collections.abc import Iterator
from typing import Any, Unpack

from tabwright.api.answer import Answer, record_of
from tabwright.api.options import Options, caller_for
from tabwright.config import home_folder
from tabwright.core.data import Data
from tabwright.records.run import Run, value_json
from tabwright.store.log import Summary as Summary, open_store
from tabwright.store.pruning import Pruning as Pruning, find_prunable, remove
from tabwright.workflows import replay as rerunning
from tabwright.workflows.rows import StepRows, rows_behind
from tabwright.workflows.sameness import same_answer


class Replay(Answer):
    """This is an answer that was computed again. It has all that an `Answer` has."""

    def __init__(self, run: Run, original: Run, same_data: bool) -> None:
        super().__init__(run)
        self._original, self._same_data = original, same_data

    @property
    def original(self) -> Answer:
        """This is the logged answer."""
        return Answer(self._original)

    @property
    def same(self) -> bool:
        """It is true when the value is the one that was logged."""
        new, old = self._run.solution, self._original.solution
        return new.answered and same_answer(old, new, same_data=self._same_data)

    @property
    def same_data(self) -> bool:
        """It is true when the tables are the ones that the logged answer used."""
        return self._same_data

    def to_json(self) -> dict[str, Any]:
        """Give the answer's object, with the earlier value and the columns that changed."""
        changes = rerunning.changes_between(self._original.inputs, self._run.inputs)
        return super().to_json() | {
            "replay_of": self._original.id,
            "previous": value_json(self._original.solution.value),
            "same": self.same,
            "same_data": self.same_data,
            "changes": [
                {"kind": c.kind, "message": c.message}
                | {key: (c.values or {}).get(key) for key in ("table", "column")}
                for c in changes
            ],
        }


def replay(answer: Answer | str, data: Data | None = None, **options: Unpack[Options]) -> Replay:
    """Rerun an answer, or the one with this id, on its own files or on other `data`."""
    original = record_of(find_answer(answer if isinstance(answer, str) else answer.id))
    with rerunning.reopen(original, caller_for(options, original.options), data) as context:
        same_data = rerunning.same_data(original.inputs, context.dataset)
        return Replay(rerunning.replay(context, original), original, same_data)


def prune(what: str, *, dry_run: bool = False) -> Pruning:
    """Remove the runs older than an age such as "30d", or one run and the turns that follow it.

    Their charts go too, and the uploads that no other run needs. A `dry_run` removes nothing.
    """
    pruning = find_prunable(home_folder(), what)
    if not dry_run:
        remove_pruned(pruning)
    return pruning


def remove_pruned(pruning: Pruning) -> None:
    remove(home_folder(), pruning)


def list_runs(search: str = "", limit: int | None = None) -> Iterator[Summary]:
    return open_store(home_folder()).summaries(search, limit)


def find_answer(name: str) -> Answer:
    return Answer(open_store(home_folder()).run(name))


def last_turn(name: str) -> Run:
    """Give the run that a session or an answer with this id would be resumed from."""
    store = open_store(home_folder())
    return store.run(store.conversations().get(name, name))


def full_record(answer: Answer) -> dict[str, Any]:
    """Give the answer's object with every model call and every execution."""
    store = open_store(home_folder())
    calls, executions = store.calls(answer.id), store.executions(answer.id)
    return answer.to_json() | {"calls": calls, "executions": executions}


def step_rows(answer: Answer, step: str, **options: Unpack[Options]) -> StepRows:
    run = record_of(answer)
    with rerunning.reopen(run, caller_for(options, run.options)) as context:
        return rows_behind(context, run, step)
