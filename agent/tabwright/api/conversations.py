"""Start or resume a conversation, for front ends that need its events and its user."""

import os
from collections.abc import Mapping, Sequence

from tabwright.api.settings import home_folder, resolve
from tabwright.core.context import Context
from tabwright.core.data import Data
from tabwright.store import open_store
from tabwright.types.errors import InputError
from tabwright.types.events import Listener, Notice
from tabwright.types.plan import Plan
from tabwright.types.settings import Settings
from tabwright.workflows.conversation import Conversation

__all__ = ["Conversation", "open_conversation", "resume_conversation"]


def open_conversation(
    data: Data,
    settings: Settings,
    emit: Listener,
    *,
    resumable: bool = True,
    plan: Plan | None = None,
) -> Conversation:
    """With a saved `plan`, the tables take the names that its code knows them by."""
    context = Context(data, settings, emit, names=plan.tables if plan else ())
    return Conversation(context, resumable=resumable)


def resume_conversation(
    name: str | None, options: Mapping[str, object], emit: Listener, files: Sequence[str] = ()
) -> Conversation:
    """Go on from a conversation, a run, or with no name the latest conversation (about `files`).

    Its state is rebuilt from its code, with no model, when the next turn needs it.
    """
    from tabwright.workflows.replay import reopen

    store = open_store(home_folder())
    heads = store.conversations()
    if name is None:
        sources = tuple(map(os.path.abspath, files))
        latest = (store.run(head) for head in heads.values())
        run = next((run for run in latest if not files or run.inputs.sources == sources), None)
        if run is None:
            about = " about these files" if files else ""
            raise InputError(f"There is no conversation{about} to resume. Leave out --resume.")
    else:
        run = store.run(heads.get(name, name))
    context = reopen(run, resolve(options, run.options), emit, list(files) or None)
    if context.inputs.fingerprint != run.inputs.fingerprint:
        emit(Notice("The data has changed since then. The earlier code runs on today's data."))
    return Conversation(context, store.turns(run.id))
