"""`ask` and `Session`: the Python API."""

from collections.abc import Mapping
from os import PathLike
from typing import Self

from tabwright.api.answer import Answer
from tabwright.api.conversations import open_conversation
from tabwright.api.listening import SparseReporter
from tabwright.api.notebooks import Written, export_conversation
from tabwright.api.questions import checked_question, read_plan
from tabwright.api.settings import override, resolve
from tabwright.core.data import Data
from tabwright.types.errors import InputError
from tabwright.types.events import Notice
from tabwright.types.settings import OPTIONS
from tabwright.workflows.conversation import Conversation

PlanFile = str | PathLike[str] | Mapping[str, object]
FIXED_FOR_A_SESSION = {name for name, option in OPTIONS.items() if option.group == "reading"} | {
    "sandbox",
    "memory",
    "runtime",
    "package",
    "share",
    "hide",
}


def ask(
    data: Data, question: str, *, plan_file: PlanFile | None = None, **options: object
) -> Answer:
    """Answer one question about a path, a DataFrame, or a list or dict of them.

    The options are the command line's, such as `model=`, `share="schema"` or `votes=3`. A question
    that finds no answer gives an `Answer` whose `status` says so. Bad input raises `InputError`;
    a model or sandbox that cannot be had raises `UnavailableError`.
    """
    question = checked_question(question)
    plan = None if plan_file is None else read_plan(plan_file)
    with open_conversation(
        data, resolve(options), SparseReporter(), resumable=False, plan=plan
    ) as talk:
        return Answer(talk.ask(question, plan=plan))


class Session:
    """A conversation about some data: follow-ups use earlier variables and answers.

    It takes the same data and options as `ask`. Close it, or use it in a `with` block.
    """

    def __init__(self, data: Data, **options: object) -> None:
        self._conversation: Conversation = open_conversation(
            data, resolve(options), SparseReporter()
        )

    def ask(self, question: str, *, plan_file: PlanFile | None = None, **options: object) -> Answer:
        """Ask the next question. Options of model and method apply to this question only."""
        if fixed := sorted(FIXED_FOR_A_SESSION & options.keys()):
            raise InputError(f"{fixed[0]} holds for a whole Session: pass it to Session(...).")
        settings = override(self._conversation.context.settings, options)
        plan = None if plan_file is None else read_plan(plan_file)
        return Answer(
            self._conversation.ask(checked_question(question), plan=plan, settings=settings)
        )

    def run(self, code: str) -> Answer:
        """Run your own code as the next turn, through the same scan, sandbox and review."""
        return Answer(self._conversation.run(code))

    def undo(self) -> None:
        """Take back the last answer, and what its code changed."""
        self._conversation.undo()

    def to_notebook(self, path: str | PathLike[str], *, force: bool = False) -> Written:
        """Write the conversation as .ipynb, .html, .xlsx or .py, after rerunning all its code.

        The result has the `path`, whether the rerun `matched`, and any `differences`.
        """
        written = export_conversation(self._conversation, path, force=force)
        for difference in written.differences:
            self._conversation.context.emit(Notice(difference))
        return written

    def close(self) -> None:
        """Stop what is running and give the sandbox back."""
        self._conversation.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()
