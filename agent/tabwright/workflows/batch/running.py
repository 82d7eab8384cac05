"""Workers take the open questions one by one, until none is left or the batch is stopped."""

import threading
import time
from concurrent.futures import wait
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Literal

from tabwright.core.budget import CostLimit
from tabwright.core.caller import Caller, check_cancelled
from tabwright.core.context import DataContext
from tabwright.errors import CancelledError, TabwrightError
from tabwright.events import BatchProgress
from tabwright.export.document import for_reader
from tabwright.records.run import Inputs, Run
from tabwright.records.solution import Solution
from tabwright.store.log import now, open_store
from tabwright.views.answer_json import run_json
from tabwright.views.wording import Words
from tabwright.workflows.batch.asking import OWN_CODE, BatchRequest, LostError
from tabwright.workflows.batch.backends import Backend
from tabwright.workflows.batch.lines import Line, Setback, labelled, read_lines
from tabwright.workflows.batch.open_data import OpenDatasets
from tabwright.workflows.batch.queue import QuestionQueue, QueuedQuestion
from tabwright.workflows.batch.results import Results
from tabwright.workflows.batch.reuse import Programs, layout_of, program_name
from tabwright.workflows.batch.summary import Tally
from tabwright_common.threads import in_background

OUTAGES_IN_A_ROW = 10
WINDING_UP_SECONDS = 3


@dataclass(frozen=True, slots=True)
class BatchStop:
    cause: Literal["interrupted", "cost", "unavailable", "error"]
    reason: str


class Runner:
    def __init__(
        self,
        queue: QuestionQueue,
        results: Results,
        backend: Backend,
        caller: Caller,
        reuse_code: bool,
    ) -> None:
        settings, emit = caller.settings, caller.emit
        self._results, self._backend, self._caller = results, backend, caller
        self._programs = Programs(queue, open_store(settings.home)) if reuse_code else None
        self.tally = Tally()
        for line in read_lines(results.path):
            self._count(line)
        self.total, self.resumed = queue.count(), self.tally.score.results
        self.cost_limit = CostLimit(settings.max_cost)
        self.cost_limit.pay(self.tally.cost or 0)
        self.stop: BatchStop | None = None
        self._spent_before = self.cost_limit.spent
        self._datasets = OpenDatasets(queue, settings, emit, self._programs)
        # Questions on the same data stay together: it is loaded once, and prompts start alike.
        items = queue.items("offset IS NULL", order="source, items.number")
        self._given_up: dict[int, BatchStop] = {}
        self._open = (item for item in items if item.source_number not in self._given_up)
        self._state = threading.Condition()
        self._cancelled = self._closed = False
        self._under_way = self._outages = self._finished = 0
        self._began = time.monotonic()

    def run(self, workers: int) -> None:
        self._show()
        if self.resumed == self.total:
            return
        working = []
        try:
            self._backend.get_ready()
            self._began = time.monotonic()
            count = min(workers, self.total - self.resumed)
            working += [in_background(self._work) for _ in range(count)]
            while wait(working, timeout=0.1).not_done and not self._cancelled:
                check_cancelled(self._caller.cancel)
        except (KeyboardInterrupt, CancelledError):
            self._halt(BatchStop("interrupted", "Interrupted."))
        finally:
            self._cancelled = True
            self._datasets.close()
            if self.stop:
                self._backend.cancel()
            wait(working, timeout=WINDING_UP_SECONDS)
            with self._state:
                self._closed = True
                self.stop = self.stop or next(iter(self._given_up.values()), None)

    def _halt(self, stop: BatchStop) -> None:
        """Only the cost limit lets the questions under way finish: they are paid for."""
        with self._state:
            if self.stop is None or self.stop.cause == "cost":
                self.stop = stop
            self._cancelled |= stop.cause != "cost"
            self._state.notify_all()

    def _work(self) -> None:
        try:
            while item := self._take():
                try:
                    self._do(item)
                finally:
                    with self._state:
                        self._under_way -= 1
                        self._state.notify_all()
        except TabwrightError as error:
            self._halt(BatchStop("unavailable" if error.exit_status == 3 else "error", str(error)))
        except Exception as error:
            self._halt(BatchStop("error", f"The batch failed: {type(error).__name__}: {error}."))

    def _take(self) -> QueuedQuestion | None:
        with self._state:
            self._state.wait_for(lambda: self.stop or self._can_afford_another())
            item = None if self.stop or self._cancelled else next(self._open, None)
            if item and self.cost_limit.empty:
                self._halt(self._out_of_money())
                return None
            self._under_way += bool(item)
            return item

    def _can_afford_another(self) -> bool:
        """Near the limit, and until a price is known, questions are asked one at a time."""
        cost_limit = self.cost_limit
        if cost_limit.limit is None or not self._under_way:
            return True
        if not self._finished:
            return False
        each = (cost_limit.spent - self._spent_before) / self._finished
        return cost_limit.spent + each * self._under_way < cost_limit.limit

    def _out_of_money(self) -> BatchStop:
        limit = f"${self.cost_limit.limit:g}"
        return BatchStop("cost", f"Stopped at the cost limit of {limit}; `max_cost=` raises it.")

    def _do(self, item: QueuedQuestion) -> None:
        with self._datasets.context(item) as context:
            if isinstance(context, str):
                self._record(item, _not_asked(item, context), "data")
                return
            try:
                self._ask(item, context)
            except TabwrightError:
                raise
            except LostError as error:
                self._record(item, _not_asked(item, str(error)), "outage")
            except Exception as error:
                reason = f"tabwright failed on this question: {type(error).__name__}: {error}"
                self._record(item, _not_asked(item, reason), "fault")

    def _ask(self, item: QueuedQuestion, context: DataContext) -> None:
        notes = {}
        if self._programs:
            layout = layout_of(context.dataset, item.source.replaces)
            notes = {"layout": layout, "program": program_name(item.question, layout)}
        with self._programs.find(notes["program"]) if self._programs else nullcontext() as author:
            if self._cancelled:
                return
            request = BatchRequest(item.question, author.solution if author else None)
            outcome = self._backend.ask(context, request, self.cost_limit, lambda: self._cancelled)
            run = outcome.run
            if outcome.ending == "setup":
                self._halt(BatchStop("unavailable", run.solution.reason))
            elif outcome.ending == "cost":
                self._halt(self._out_of_money())
            elif outcome.ending != "cancelled":
                form, words = run_json(run), Words.like(run.question)
                form["caveats"] = [for_reader(one, words) for one in run.solution.warnings]
                if author and all(warning.kind != OWN_CODE for warning in run.solution.warnings):
                    form |= {"code_from": author.id, "model": author.model}
                self._record(item, form, "outage" if outcome.ending == "outage" else None, **notes)

    def _record(
        self, item: QueuedQuestion, form: Line, setback: Setback | None, **notes: str
    ) -> None:
        line = labelled(form, item, setback=setback, **notes)
        with self._state:
            if self._closed:
                return
            self._results.add(item, line)
            self._count(line)
            self._finished += setback is None
            if setback is None:
                self._outages = 0
            elif setback == "outage":
                self._note_outage(item, line["reason"])
            self._show()

    def _note_outage(self, item: QueuedQuestion, reason: str) -> None:
        """A provider may balk at one file, so that file is left first and the batch only then."""
        if item.source_number in self._given_up:
            return
        self._outages += 1
        stop = BatchStop(
            "unavailable", f"{self._outages} questions in a row failed. The last: {reason}"
        )
        if self._outages == OUTAGES_IN_A_ROW:
            self._given_up[item.source_number] = stop
        elif self._outages == 2 * OUTAGES_IN_A_ROW:
            self._halt(stop)

    def _count(self, line: Line) -> None:
        self.tally.add(line)
        if self._programs:
            self._programs.learn(line)

    def _show(self) -> None:
        score = self.tally.score
        new, left = score.results - self.resumed, self.total - score.results
        seconds_left = (time.monotonic() - self._began) / new * left if new else None
        cost = None if self.tally.cost is None else self.cost_limit.spent
        self._caller.emit(
            BatchProgress(
                self.total,
                score.results,
                self.resumed,
                score.scored,
                score.correct,
                cost,
                seconds_left,
            )
        )


def _not_asked(item: QueuedQuestion, reason: str) -> Line:
    failure = Solution("failed", reason)
    run = Run("", "batch", item.question.text, now(), Inputs("", ()), failure, "finished")
    return {**run_json(run), "id": None}
