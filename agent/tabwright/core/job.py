"""A job holds what answering one question needs, and is the one way to a model."""

import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from tabwright.core.budget import Budget
from tabwright.core.data import as_input_error
from tabwright.core.destination import where_data_goes
from tabwright.core.interpretation import Interpreter
from tabwright.core.lease import SandboxLease
from tabwright.core.model_choice import (
    PromptSize,
    as_requested,
    choose_model,
    is_built_in,
    prompt_sizes,
)
from tabwright.core.privacy import Disclosure
from tabwright.core.user import User
from tabwright.errors import CancelledError, PromptTooLongError, RefusedError
from tabwright.events import CallingModel, Interpreting, Listener, Notice, Waiting, Writing
from tabwright.models.base import Model, ModelEvent, Notify
from tabwright.models.choice import blamed_on
from tabwright.records.calls import Prompt, Reply, Role
from tabwright.records.run import Run
from tabwright.records.solution import Solution, StepResult
from tabwright.settings import Settings
from tabwright.store.log import Store
from tabwright_common.threads import in_background
from tabwright_datasets import Dataset
from tabwright_datasets.worker.calling import interruptible
from tabwright_sandbox.host.sandbox import Kernel, Sandbox
from tabwright_sandbox.values.value import Value

T = TypeVar("T")

WEAK_MODEL = (
    "Using {name} on this computer. It is much weaker than a hosted model, so read its code. "
    "Set ANTHROPIC_API_KEY or OPENAI_API_KEY for better answers."
)
REFUSED = (
    "The model or its filter declined this request{said}. Reword the question, "
    "show less of the data with `share=schema`, or choose another `model=`."
)
# Only these replies open with a reading of the question. Others are JSON, or unchecked prose.
INTERPRETING = frozenset({"code", "repair", "look", "review", "question"})
MOST_REPLY_TOKENS = 128_000
_announced: set[str] = set()


@dataclass(eq=False)
class Job:
    """All the threads that work on one question share its job."""

    run: Run
    dataset: Dataset
    """It is replaced as more of its tables are read."""
    settings: Settings
    store: Store
    lease: SandboxLease
    budget: Budget
    user: User
    emit: Listener
    wants_svg: bool = False
    model_name: str | None = None
    sandbox_kind: str | None = None
    model_stalled: bool = False
    """One call took most of the question's time, and was never answered."""
    steps_so_far: tuple[StepResult, ...] = ()
    """These are a plan's finished steps, for the log to keep if the question is cut short."""
    changed_answers: list[tuple[Solution, Value | None]] = field(default_factory=list)
    """The code of these earlier answers was run again, and gave these other values."""
    _reply_tokens: dict[str, int] = field(default_factory=dict)
    _cancelled: Future[None] = field(default_factory=Future)
    _busy: set[Kernel] = field(default_factory=set)
    _reading: threading.Lock = field(default_factory=threading.Lock)
    _asking: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        self.disclosure = Disclosure(self.dataset, self.settings.share, self.settings.hide)

    def read(self, names: Collection[str] | None) -> Dataset:
        """Have these tables, or all, read in full."""
        with self._reading, self.reading():
            self.dataset = self.dataset.read(names)
        return self.dataset

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Reading takes none of the question's time, and ends when the question is cancelled."""
        with self.budget.paused(), as_input_error(), interruptible(self.check_cancelled):
            yield

    def sandbox(self) -> Sandbox:
        with self.budget.paused():
            self.wait_for_any([self.lease.opening()])
            sandbox = self.lease.sandbox()
        self.sandbox_kind = sandbox.kind
        return sandbox

    def call_model(
        self,
        purpose: str,
        write: Callable[[PromptSize], Prompt],
        lane: str = "",
        role: Role = "coder",
    ) -> Reply:
        """Call the model, within the budget and on the record. A refusal raises `RefusedError`."""
        model = choose_model(self.settings, role)
        if role == "coder" or self.model_name is None:
            self.model_name = model.name
        if is_built_in(model):
            self._announce(WEAK_MODEL.format(name=model.name))
        too_long: dict[Prompt, PromptTooLongError] = {}
        for prompt in map(write, prompt_sizes(model, self.settings)):
            # A small table's prompt may not have needed the room that was taken away.
            if prompt not in too_long:
                try:
                    return self._call(model, purpose, prompt, lane)
                except PromptTooLongError as error:
                    too_long[prompt] = error
        raise too_long[prompt]

    def ask_user(self, ask: Callable[[User], T]) -> T:
        with self._asking, self.budget.paused():
            self.check_cancelled()
            return ask(self.user)

    def wait_for_any(self, futures: Collection[Future[Any]], timeout: float | None = None) -> None:
        if not any(future.done() for future in futures):
            wait([*futures, self._cancelled], timeout, FIRST_COMPLETED)
        self.check_cancelled()

    @contextmanager
    def running(self, kernel: Kernel) -> Iterator[None]:
        """Let `cancel` reach a kernel while it works."""
        self._busy.add(kernel)
        try:
            self.check_cancelled()
            yield
        finally:
            self._busy.discard(kernel)
        self.check_cancelled()

    def cancel(self) -> None:
        with suppress(Exception):  # A second cancel finds the future set.
            self._cancelled.set_result(None)
        for kernel in list(self._busy):
            kernel.close()

    def check_cancelled(self) -> None:
        if self._cancelled.done():
            raise CancelledError("The question was cancelled.")

    def _load(self, model: Model) -> None:
        with self.budget.paused():
            loading = in_background(lambda: model.load(self._notify))
            self.wait_for_any([loading])
            with blamed_on(model.name):
                loading.result()

    def _call(self, model: Model, purpose: str, prompt: Prompt, lane: str) -> Reply:
        self._load(model)
        self.budget.begin_call(local=model.is_local)
        if model.sends_to:
            self._announce(where_data_goes(model, self.settings.share))
        self.emit(CallingModel(model.name, purpose, lane, sends_to=model.sends_to))
        prompt = as_requested(prompt, model, self.settings)
        prompt = replace(prompt, reply_tokens=self._reply_tokens.get(model.name))
        interpreter = Interpreter(model.name)

        def show(text: str, is_whole: bool = False) -> None:
            if purpose in INTERPRETING:
                shown = interpreter.update(text, is_whole=is_whole)
                if shown is not None:
                    self.emit(Interpreting(shown, lane))

        reply = self._logged_reply(model, purpose, prompt, lane, partial(self._notify, show=show))
        if reply.stop == "refused":
            said = f" ({reply.reason})" if reply.reason else ""
            raise RefusedError(REFUSED.format(said=said))
        if reply.stop == "cut_off":
            raised = 2 * max(prompt.room, reply.usage.output_tokens)
            self._reply_tokens[model.name] = min(raised, MOST_REPLY_TOKENS)
            self.budget.expect_long_replies()
        else:
            show(reply.text, is_whole=True)
        return reply

    def _logged_reply(
        self, model: Model, purpose: str, prompt: Prompt, lane: str, notify: Notify
    ) -> Reply:
        call = self.store.begin_call(self.run.id, purpose, lane, model.name, prompt)
        try:
            # In a thread, so that neither Ctrl-C nor the time limit has to wait for the reply.
            replying = in_background(lambda: model.complete(prompt, notify))
            had_most = self.budget.seconds_left() > self.budget.max_seconds / 2
            while not replying.done():
                self.model_stalled |= had_most and self.budget.seconds_left() <= 0
                self.budget.check_time()
                self.wait_for_any([replying], min(self.budget.seconds_left(), 60))
            with blamed_on(model.name):
                if not isinstance(reply := replying.result(), Reply):
                    raise TypeError("it gave no tabwright.Reply")
        except BaseException as error:
            self.store.fail_call(call, str(error) or "Interrupted.")
            raise
        self.store.end_call(call, reply)
        self.budget.end_call(reply.usage)
        return reply

    def _announce(self, text: str) -> None:
        if text not in _announced:
            _announced.add(text)
            self.emit(Notice(text))

    def _notify(self, event: ModelEvent, show: Callable[[str], None] = lambda text: None) -> None:
        self.check_cancelled()
        if isinstance(event, Waiting):
            self.budget.excuse(event.seconds)
        if isinstance(event, Writing):
            show(event.text)
        else:
            self.emit(event)
