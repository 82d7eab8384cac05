"""Look before running anything: what would be sent, and what the scan says."""

from dataclasses import replace

from tabwright.core.data import Data, check_hidden, read_data, record_inputs
from tabwright.core.sql import as_code
from tabwright.events import Listener, Notice
from tabwright.records.calls import Prompt
from tabwright.settings import Settings
from tabwright_sandbox.scan import Violation, scan


def scan_script(code: str, settings: Settings) -> tuple[Violation, ...]:
    return scan(as_code(code), allow=settings.allow)


def first_request(
    data: Data, question: str, settings: Settings, emit: Listener
) -> tuple[str, Prompt]:
    """Give the model, and the request that `ask` would begin with. Nothing is sent or logged."""
    from tabwright.core.destination import where_data_goes
    from tabwright.core.loop_state import Task
    from tabwright.core.model_choice import as_requested, choose_model, prompt_sizes
    from tabwright.core.privacy import Disclosure
    from tabwright.core.prompts.coding import opening
    from tabwright.methods.planning import plan_prompt
    from tabwright.methods.vote import vote_task
    from tabwright.workflows.approved.functions import as_functions, offer_text
    from tabwright.workflows.approved.library import entries_for
    from tabwright.workflows.approved.matching import find_match, offered_for

    dataset = read_data(data, settings, emit)
    check_hidden(dataset, settings)
    disclosure, task = Disclosure(dataset, settings.share, settings.hide), Task(question)
    sources = record_inputs(data, dataset, settings).sources
    entries = entries_for(sources, settings.home) if settings.approved is not False else []
    if match := find_match(dataset, entries, question):
        emit(Notice(f"{match[0].name} is approved for this. Only `approved=False` would send it."))
    elif disclosure.is_open:
        functions = as_functions(dataset, offered_for(dataset, entries, question))
        task = replace(task, approved=offer_text(functions))
    model = choose_model(settings, "planner" if settings.plan else "coder")
    room = prompt_sizes(model, settings)[0]
    if settings.plan:
        prompt = plan_prompt(disclosure, task, room, settings)
    else:
        prompt = opening(disclosure, vote_task(task, 1) if settings.votes > 1 else task, room)
    emit(Notice(f"{where_data_goes(model, settings.share)} A dry run sends nothing."))
    return model.name, as_requested(prompt, model, settings)
