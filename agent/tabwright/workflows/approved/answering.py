"""A question is answered by approved code if it is that question, and else may build on it."""

from itertools import pairwise

from tabwright.core.execute import KernelSlot
from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.core.prompts.history import correction_strength, corrects
from tabwright.events import Notice
from tabwright.methods.answering import answer, explained
from tabwright.records.plan import Plan
from tabwright.records.solution import Solution
from tabwright.workflows.approved.functions import Offer
from tabwright.workflows.approved.library import entries_for
from tabwright.workflows.approved.matching import find_match, offered_for
from tabwright.workflows.approved.running import verified

MOST_NAMED = 3


def answer_with_approved(
    job: Job, slot: KernelSlot, task: Task, plan: Plan | None = None, as_typed: str = ""
) -> Solution:
    """`as_typed` is the question, where the task's adds instructions to it."""
    is_wanted = job.settings.approved is not False and plan is None
    entries = entries_for(job.run.inputs.sources, job.settings.home) if is_wanted else []
    if not entries:
        return answer(job, slot, task, plan)
    for problem in [entry.problem for entry in entries if entry.problem][:MOST_NAMED]:
        job.emit(Notice(problem))
    question = as_typed or task.question
    # A correction in this conversation holds, and the approved code knows nothing of it.
    turns = [turn for turn in task.history if not turn[1].approval]
    is_corrected = any(correction_strength(*turn) == 2 for turn in turns)
    is_corrected |= any(corrects(b, a) for a, b in pairwise(task.history) if not b[1].approval)
    match = None if is_corrected else find_match(job.dataset, entries, question)
    if match and (solution := verified(job, slot, task, *match)):
        return explained(job, task, solution)
    # Their questions and code may quote any cell.
    offered = offered_for(job.dataset, entries, question) if job.disclosure.is_open else []
    return Offer(job, slot, task, offered).answer() if offered else answer(job, slot, task)
