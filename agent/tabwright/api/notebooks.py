"""Write an analysis, a logged run or a conversation as .ipynb, .html, .xlsx or .py."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from tabwright.api.settings import resolve
from tabwright.core.context import Context
from tabwright.core.data import Data
from tabwright.export.files import check_target
from tabwright.types.errors import InputError
from tabwright.types.events import Listener
from tabwright.types.plan import Plan
from tabwright.types.run import Run
from tabwright.types.settings import Settings
from tabwright.types.user import User
from tabwright.workflows.conversation import Conversation
from tabwright.workflows.notebook.outcome import Written
from tabwright.workflows.replay import reopen

__all__ = [
    "SUFFIXES",
    "Written",
    "check_notebook_target",
    "export_conversation",
    "export_run",
    "write_notebook",
]

SUFFIXES = (".ipynb", ".html", ".xlsx", ".py")


def check_notebook_target(path: str | PathLike[str], *, force: bool) -> Path:
    """Fail before any work is done."""
    target = Path(path).expanduser()
    if target.suffix.lower() not in SUFFIXES:
        raise InputError(f"{target} must end in .ipynb, .html, .xlsx or .py.")
    check_target(target, force=force)
    return target


def write_notebook(
    data: Data,
    goal: str | None,
    path: str | PathLike[str],
    settings: Settings,
    emit: Listener,
    *,
    user: User | None = None,
    plan: Plan | None = None,
    force: bool = False,
) -> Written:
    """Plan and run an analysis. With neither goal nor plan, explore the data without a model."""
    from tabwright.workflows.notebook.publish import analyse

    target = check_notebook_target(path, force=force)
    with Context(data, settings, emit, names=plan.tables if plan else ()) as context:
        return analyse(context, goal, plan, target, user=user, force=force)


def export_run(
    run: Run,
    path: str | PathLike[str],
    options: Mapping[str, object],
    emit: Listener,
    *,
    force: bool = False,
    movable: bool = False,
) -> Written:
    """A logged run, after the turns that led to it. A plan that was only written is run now.

    A `movable` notebook names its data by absolute paths, as one that is downloaded has to.
    """
    from tabwright.workflows.notebook.publish import analyse, export

    target = check_notebook_target(path, force=force)
    with reopen(run, resolve(options, run.options), emit) as context:
        if run.kind == "plan" and run.solution.value:
            plan = Plan.from_json(run.solution.value.to_json())
            return analyse(context, run.question, plan, target, force=force)
        return export(context, context.store.turns(run.id), target, force=force, movable=movable)


def export_conversation(
    conversation: Conversation, path: str | PathLike[str], *, force: bool = False
) -> Written:
    """Every turn that has not been undone. The conversation goes on as it was."""
    from tabwright.workflows.notebook.publish import export

    target = check_notebook_target(path, force=force)
    if not conversation.turns:
        raise InputError("There is nothing to export yet. Ask a question first.")
    context, last = conversation.context, conversation.turns[-1]
    turns = context.store.turns(last.id)
    if not context.inputs.sources:
        return export(context, turns, target, force=force)
    # The notebook reads the files as they are now, which may not be as the conversation read them.
    with reopen(last, context.settings, context.emit) as current:
        return export(current, turns, target, force=force)
