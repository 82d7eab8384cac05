"""A question is answered by approved code if it is that question, and else may build on it."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from tabwright.core.execute import KernelSlot
from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.core.prompts import render
from tabwright.core.prompts.history import correction_strength
from tabwright.core.slicing import changes_in_place, needed_by
from tabwright.core.syntax import binding, names_in
from tabwright.errors import InputError
from tabwright.events import Notice
from tabwright.methods.answering import answer, explained
from tabwright.records.plan import Plan
from tabwright.records.solution import Solution
from tabwright.workflows.approved.expectations import stand_ins, values_of
from tabwright.workflows.approved.file import ApprovedAnswer, Parameter
from tabwright.workflows.approved.library import Entry, entries_for
from tabwright.workflows.approved.running import (
    aliases,
    drift_of,
    is_safe_to_insert,
    run_approved,
    tables_of,
)
from tabwright.workflows.approved.slots import plain_question, values_in
from tabwright.workflows.sameness import same_answer
from tabwright_common.text import unused_name
from tabwright_datasets.catalog.names import RESERVED, identifier
from tabwright_datasets.describing.ranking import rank

MOST_OFFERED, MOST_NAMED, LONGEST_CODE_SHOWN = 3, 3, 1_500
Match = tuple[ApprovedAnswer, dict[str, Parameter]]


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
    entries, question = [entry for entry in entries if not entry.problem], as_typed or task.question
    # A correction in this conversation holds, and the approved code knows nothing of it.
    is_corrected = any(correction_strength(*turn) == 2 for turn in task.history)
    match = None if is_corrected else find_match(job, entries, question)
    if match and (solution := _verified(job, slot, task, *match)):
        return explained(job, task, solution)
    # Their questions and code may quote any cell.
    offered = offered_for(job, entries, question) if job.disclosure.is_open else []
    return _Offer(job, slot, task, offered).answer() if offered else answer(job, slot, task)


def find_match(job: Job, entries: Sequence[Entry], question: str) -> Match | None:
    """Of several, the one with the fewest changed values wins, and then the latest."""
    question, found = plain_question(question), []
    likely = [
        e
        for e in entries
        if question.startswith(e.pieces[0]) and all(p in question for p in e.pieces)
    ]
    for approved in _applicable(job, likely):

        def choices(name: str, approved: ApprovedAnswer = approved) -> dict[str, str]:
            owner, _, column = approved.kinds[name].partition(".")
            table = tables_of(job, approved).get(owner)
            spelt = [(plain_question(v), v) for v in (values_of(table, column) if table else ())]
            first, last = dict(reversed(spelt)), dict(spelt)
            # Of two spellings of one name, neither alone is what was meant.
            return {key: value for key, value in first.items() if last[key] == value}

        values = values_in(question, approved, choices)
        if values is not None and is_safe_to_insert(approved, values):
            kept = sum(values[name] == default for name, default in approved.parameters.items())
            found.append(((kept - len(values), approved.approved), (approved, values)))
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _applicable(job: Job, entries: Sequence[Entry]) -> Iterator[ApprovedAnswer]:
    """Other files in the same folder have answers of their own."""
    for entry in entries:
        with suppress(InputError):  # It has just been changed, and the next question will say so.
            approved = entry.read()
            if len(stand_ins(approved, job.dataset)) == len(approved.tables):
                yield approved


def _verified(
    job: Job, slot: KernelSlot, task: Task, approved: ApprovedAnswer, values: dict[str, Parameter]
) -> Solution | None:
    """Give nothing if earlier turns have changed the tables so that the value is another."""
    solution = run_approved(job, slot, approved, values, task.question, task.after)
    if needed_by([cell for cell in task.after if isinstance(cell, str)], approved.code):
        with KernelSlot() as fresh:
            untouched = run_approved(job, fresh, approved, values, task.question)
        return solution if same_answer(untouched, solution, same_data=True) else None
    return solution


def offered_for(job: Job, entries: Sequence[Entry], question: str) -> list[ApprovedAnswer]:
    order = rank(question, [(entry.question, entry.file[:-3]) for entry in entries], (2, 1))
    likely = _applicable(job, [entries[number] for number in order[: 10 * MOST_OFFERED]])
    return list(islice(likely, MOST_OFFERED))


class _Offer:
    """The model may call these answers as functions."""

    def __init__(
        self, job: Job, slot: KernelSlot, task: Task, offered: Sequence[ApprovedAnswer]
    ) -> None:
        self._job, self._slot, self._task = job, slot, task
        self._functions: dict[str, ApprovedAnswer] = {}
        taken = {*RESERVED, "df", *(table.name for table in job.dataset.tables)}
        for approved in offered:
            self._functions[
                unused_name(identifier(approved.name), taken | set(self._functions))
            ] = approved

    def answer(self) -> Solution:
        shown = [
            {
                "signature": _signature(name, one),
                "answer": one,
                "code": one.code[:LONGEST_CODE_SHOWN],
            }
            for name, one in self._functions.items()
        ]
        task = replace(
            self._task, approved=render("approved", functions=shown), prepares=self._prepare
        )
        solution = answer(self._job, self._slot, task)
        used = {
            name: one
            for name, one in self._functions.items()
            if self._definition(name) in solution.code
        }
        if solution.approval or not used:
            return solution
        calls = [(name, call) for name in used for call in self._calls(solution.code, name)]
        changes = (
            w
            for name, call in calls
            for w in drift_of(self._job, used[name], self._values(call) or used[name].parameters)
        )
        warnings = tuple(dict.fromkeys((*changes, *solution.warnings)))
        return replace(
            solution, warnings=warnings, builds_on=tuple(one.name for one in used.values())
        )

    def _prepare(self, task: Task, code: str) -> str | Solution:
        """Answer for code that is just a call. Any other gets the functions that it needs."""
        try:
            needed, body = names_in(code).needed, ast.parse(code).body
        except (SyntaxError, ValueError, RecursionError):
            return code
        match body:
            case [
                ast.Assign([ast.Name("result")], ast.Call() as call) | ast.Expr(ast.Call() as call)
            ]:
                # A step or a vote is only a part of the answer.
                if not task.lane and (values := self._values(call)) is not None:
                    approved = self._functions[ast.unparse(call.func)]
                    if solution := _verified(self._job, self._slot, task, approved, values):
                        return solution
        return "\n\n".join(
            [*(self._definition(name) for name in self._functions if name in needed), code]
        )

    def _calls(self, code: str, name: str) -> list[ast.Call]:
        calls = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call))
        return [call for call in calls if getattr(call.func, "id", "") == name]

    def _values(self, call: ast.Call) -> dict[str, Parameter] | None:
        """Give the parameters of a call whose arguments are all written out, and of their kind."""
        if (approved := self._functions.get(ast.unparse(call.func))) is None:
            return None
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        signature = inspect.Signature(
            [inspect.Parameter(n, kind, default=v) for n, v in approved.parameters.items()]
        )
        try:
            keywords = {str(k.arg): ast.literal_eval(k.value) for k in call.keywords}
            given = signature.bind(*map(ast.literal_eval, call.args), **keywords).arguments
        except (TypeError, ValueError):
            return None
        fits = all(
            type(v) in ((str,) if isinstance(approved.parameters[n], str) else (int, float))
            for n, v in given.items()
        )
        return approved.parameters | given if fits and is_safe_to_insert(approved, given) else None

    def _definition(self, name: str) -> str:
        """Each call works on the tables as they are, and leaves them so."""
        approved = self._functions[name]
        names, renamed = names_in(approved.code), aliases(self._job, approved)
        changes = any(map(changes_in_place, ast.walk(ast.parse(approved.code))))
        in_memory = {"df", *renamed, *(t.name for t in self._job.dataset.tables if not t.on_disk)}
        own = sorted(
            n for n in names.needed & in_memory if changes or n in names.bound | renamed.keys()
        )
        defaults = [f"{table}={renamed.get(table, table)}" for table in own]
        copies = [f"{table} = {table}.copy()" for table in own if changes]
        code = "\n".join(
            [*copies, _on_single_lines(binding(approved.code, "_answer")), "return _answer"]
        )
        code = code.replace("\n_answer = result\nreturn _answer", "\nreturn result")
        if not re.search(r"\b_answer = |return result$", code):
            code = code.removesuffix("\nreturn _answer")
        return f"def {_signature(name, approved, defaults)}:\n{textwrap.indent(code, '    ')}"


def _signature(name: str, approved: ApprovedAnswer, more: Sequence[str] = ()) -> str:
    return f"{name}({', '.join([*(f'{n}={v!r}' for n, v in approved.parameters.items()), *more])})"


def _on_single_lines(code: str) -> str:
    """Indenting a text of several lines would change it."""
    texts = (
        node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant | ast.JoinedStr)
    )
    return ast.unparse(ast.parse(code)) if any(n.end_lineno != n.lineno for n in texts) else code
