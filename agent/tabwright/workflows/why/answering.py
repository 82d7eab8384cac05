"""A comparison runs as any code does: it is scanned, sandboxed, checked and logged."""

import re
from dataclasses import replace

from tabwright.core.context import DataContext
from tabwright.core.execute import Cell, KernelSlot
from tabwright.core.job import Job
from tabwright.errors import InputError
from tabwright.records.solution import KernelState, Solution
from tabwright.views.why import subject
from tabwright.views.wording import Words
from tabwright.workflows.script import run_code
from tabwright.workflows.why.code import code_for
from tabwright.workflows.why.comparison import Comparison, Request, settle
from tabwright_common.roles import name_suggests
from tabwright_common.wording import LANGUAGES
from tabwright_sandbox.guest.why import NAME
from tabwright_sandbox.guest.why.periods import ChangeError


def explaining(context: DataContext, request: Request, language: str = "") -> Cell:
    """Give the code that answers a request, with its question and what it assumes."""
    if language not in ("", *LANGUAGES):
        raise InputError(f"`language=` is {' or '.join(LANGUAGES)}, and not {language!r}.")
    names = [table.name for table in context.dataset.tables]
    if NAME in names:
        raise InputError(f"A table is called {NAME}, which hides that function. Rename its file.")
    chosen = settle(context.dataset, request)
    measure, per = (one and one.name for one in (chosen.measure, chosen.per))
    typed = f"{measure or ''} {chosen.time.name} {request.before} {request.after}"
    words = Words(language) if language else Words.like(typed)
    figure = subject({"measure": measure, "how": chosen.how, "per": per}, words)
    question = words("why.question", figure=figure, before=chosen.before, after=chosen.after)
    code, assumed = code_for(chosen, words.language, names), _assumptions(request, chosen, words)
    return Cell(code, assumed, question=question)


def explain(job: Job, slot: KernelSlot, cell: Cell, after: KernelState) -> Solution:
    solution = run_code(job, slot, cell, after)
    if refusal := re.search(rf"{ChangeError.__name__}: (.*)", solution.reason):
        return replace(solution, status="cannot_answer", reason=refusal[1])
    return solution


def _assumptions(request: Request, chosen: Comparison, words: Words) -> str:
    measure, lookups = chosen.measure, chosen.reach.lookups_for(chosen.fields)
    said = [words("why.table", table=chosen.reach.table.name, time=chosen.time.name)]
    if not (request.before or request.after):
        said.append(words("why.latest"))
    for lookup in lookups:
        facts = {"table": lookup.table.name, "key": lookup.key.name, "repeats": lookup.repeats}
        said.append(words("why.lookup", **facts))
    if measure and chosen.how == "sum":
        is_level = any(name_suggests(role, measure.name) for role in ("rate", "level"))
        said += [words("why.not_additive", measure=measure.name)] * is_level
    if measure and measure.column.sentinels:
        values = [value for value, _ in measure.column.sentinels]
        said.append(words("why.sentinels", measure=measure.name, values=values))
    return words.sentences(*said)
