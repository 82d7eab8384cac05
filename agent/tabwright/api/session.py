"""`ask` and `run` give one answer, and a `Session` gives answers that build on each other."""

from collections.abc import Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Literal, Self, Unpack

from tabwright.api.answer import Answer
from tabwright.api.inputs import PlanFile, checked_question, read_plan
from tabwright.api.options import Options, caller_for
from tabwright.config import home_folder
from tabwright.core.caller import Caller
from tabwright.core.context import DataContext
from tabwright.core.data import READING_OPTIONS, Data, as_input_error
from tabwright.errors import InputError
from tabwright.events import Notice
from tabwright.settings import OPTIONS
from tabwright.store.log import open_store
from tabwright.workflows.conversation import Conversation
from tabwright.workflows.notebook.outcome import Notebook
from tabwright.workflows.replay import reopen, same_data
from tabwright_datasets import Dataset
from tabwright_datasets.addresses import from_log, located

FIXED_FOR_A_SESSION = {
    *READING_OPTIONS,
    "sandbox",
    "memory",
    "spill",
    "runtime",
    "package",
    "share",
    "hide",
}


def ask(
    data: Data, question: str, *, plan_file: PlanFile | None = None, **options: Unpack[Options]
) -> Answer:
    """Answer one question about a path, an address, a DataFrame, or a list or dict of them.

    A question that finds no answer gives an `Answer` whose `status` says so. Bad input raises
    `InputError`, and a model or sandbox that cannot be had raises `UnavailableError`.
    """
    question, caller = checked_question(question), caller_for(options)
    plan = None if plan_file is None else read_plan(plan_file)
    context = DataContext(data, caller, names=plan.tables if plan else ())
    with closing(Conversation(context, resumable=False)) as talk:
        return Answer(talk.ask(question, caller, plan))


def run(data: Data, code: str, question: str = "", **options: Unpack[Options]) -> Answer:
    """Run your own Python or SQL through the scan, sandbox and checks. Some need `question`."""
    with Session(data, resumable=False, **options) as session:
        return session.run(code, question)


class Session:
    """A session is a conversation, in which follow-ups use earlier variables and answers.

    It takes the same data and options as `ask`. Close it, or use it in a `with` block.
    """

    def __init__(self, data: Data, *, resumable: bool = True, **options: Unpack[Options]) -> None:
        self._talk = Conversation(DataContext(data, caller_for(options)), resumable=resumable)

    @classmethod
    def resume(
        cls,
        id: str | None = None,
        files: Sequence[str] = (),
        *,
        branch: bool = False,
        **options: Unpack[Options],
    ) -> Self:
        """Go on from a session's or an answer's id, or else from the latest session about `files`.

        A `branch` gets an id of its own, and leaves the earlier session as it was.
        """
        store = open_store(home_folder())
        heads = store.conversations()
        with as_input_error():
            sources = tuple(map(located, files))
        runs = map(store.run, [heads.get(id, id)] if id else heads.values())
        last = next((r for r in runs if id or not files or r.inputs.sources == sources), None)
        if last is None:
            about = " about these files" if files else ""
            raise InputError(f"There is no conversation{about} to resume. Start a new one.")
        caller = caller_for(options, last.options)
        context = reopen(last, caller, from_log(files) or None)
        if not same_data(last.inputs, context.dataset):
            caller.emit(Notice("The data has changed since then. Earlier code runs on today's."))
        session = cls.__new__(cls)
        session._talk = Conversation(context, store.turns(last.id), branch=branch)
        return session

    @property
    def id(self) -> str:
        """`Session.resume` and `tabwright chat` can go on from this id."""
        return self._talk.id

    @property
    def dataset(self) -> Dataset:
        """These are its tables, as `describe` gives them."""
        return self._talk.context.dataset

    @property
    def files(self) -> list[str]:
        """These files, folders and addresses were given; none if any data was a DataFrame."""
        return list(self._talk.context.inputs.sources)

    @property
    def options(self) -> dict[str, object]:
        """These options are in force, wherever they were set."""
        return {name: getattr(self._talk.context.caller.settings, name) for name in OPTIONS}

    @property
    def answers(self) -> list[Answer]:
        """These are its turns so far, without their attempts."""
        return list(map(Answer, self._talk.turns))

    @property
    def correction(self) -> str | None:
        """If the last question corrected an earlier answer, this is the rule to `remember`."""
        return self._talk.last_correction()

    def ask(
        self, question: str, *, plan_file: PlanFile | None = None, **options: Unpack[Options]
    ) -> Answer:
        """Ask the next question. Options of model and method apply to this question only."""
        plan = None if plan_file is None else read_plan(plan_file)
        return Answer(self._talk.ask(checked_question(question), self._caller(options), plan))

    def run(
        self, code: str, question: str = "", *, replaces: str = "", **options: Unpack[Options]
    ) -> Answer:
        """Run your own code as the next turn, or in place of the answer whose id it `replaces`."""
        if replaces:
            return Answer(self._talk.redo(replaces, code, self._caller(options)))
        question = checked_question(question) if question.strip() else ""
        return Answer(self._talk.run(code, question, self._caller(options)))

    def why(
        self,
        measure: str | None = None,
        time: str | None = None,
        before: str | int | None = None,
        after: str | int | None = None,
        *,
        by: str | Sequence[str] = (),
        how: Literal["sum", "mean", "count"] = "sum",
        per: str | None = None,
        language: Literal["en", "zh"] | None = None,
        **options: Unpack[Options],
    ) -> Answer:
        """Explain a change as the next turn, as `tabwright.why` does."""
        from tabwright.workflows.why.comparison import Request

        first, second = ("" if period is None else str(period) for period in (before, after))
        columns = [by] if isinstance(by, str) else by
        request = Request(measure or "", time or "", first, second, columns, how, per or "")
        return Answer(self._talk.why(request, language or "", self._caller(options)))

    def confirm(self, id: str = "", **options: Unpack[Options]) -> Answer:
        """Check an answer, or else the last, against an independent solution, and give it anew."""
        return Answer(self._talk.confirm(id, self._caller(options)))

    def add(self, data: Data) -> list[str]:
        """Take in more files, folders or frames, and give the names of the new tables.

        Earlier code runs again before the next question, so a family counts its new members.
        """
        before = {table.name for table in self.dataset.tables}
        self._talk.add(data)
        return [table.name for table in self.dataset.tables if table.name not in before]

    def undo(self) -> Answer | None:
        """Take back the last answer, and what its code changed."""
        return Answer(undone) if (undone := self._talk.undo()) else None

    def remember(self, fact: str) -> Path:
        """Keep a fact for every later question, in the dictionary whose path this gives."""
        return self._talk.context.remember(checked_question(fact))

    def to_notebook(
        self, path: str | PathLike[str], *, force: bool = False, raw_rows: bool = False
    ) -> Notebook:
        """Write the conversation in any format of `notebook`, after rerunning all its code."""
        from tabwright.workflows.notebook.publish import Target, export_conversation

        written = export_conversation(
            self._talk.context, self._talk.turns, Target(Path(path).expanduser(), force, raw_rows)
        )
        for difference in written.differences:
            self._talk.context.caller.emit(Notice(difference))
        return written

    def release(self) -> None:
        """Give the sandbox back for now. The next question rebuilds the variables."""
        self._talk.rest()

    def close(self) -> None:
        """Stop what is running, from any thread, and give the sandbox back."""
        self._talk.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def _caller(self, options: Options) -> Caller:
        if fixed := sorted(FIXED_FOR_A_SESSION & options.keys()):
            raise InputError(f"`{fixed[0]}=` holds for a whole Session, so give it at the start.")
        return caller_for(options, base=self._talk.context.caller)
