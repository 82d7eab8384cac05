"""The model is offered the approved answers that bear on a question, as functions to call."""

import ast
import inspect
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tabwright.core.execute import KernelSlot
from tabwright.core.job import Job
from tabwright.core.loop_state import Task
from tabwright.core.prompts import render
from tabwright.core.slicing import changes_in_place
from tabwright.core.syntax import binding, names_in
from tabwright.methods.answering import answer
from tabwright.records.solution import Solution
from tabwright.workflows.approved.file import ApprovedAnswer, Parameter
from tabwright.workflows.approved.running import aliases, drift_of, verified
from tabwright.workflows.approved.slots import with_values
from tabwright_common.text import unused_name
from tabwright_datasets import Dataset
from tabwright_datasets.catalog.names import RESERVED, identifier

LONGEST_CODE_SHOWN = 1_500


def as_functions(dataset: Dataset, offered: Sequence[ApprovedAnswer]) -> dict[str, ApprovedAnswer]:
    functions: dict[str, ApprovedAnswer] = {}
    for approved in offered:
        taken = {*RESERVED, "df", *(table.name for table in dataset.tables), *functions}
        functions[unused_name(identifier(approved.name), taken)] = approved
    return functions


def offer_text(functions: Mapping[str, ApprovedAnswer]) -> str:
    shown = [(_signature(name, one), one) for name, one in functions.items()]
    return render("approved", functions=shown, longest=LONGEST_CODE_SHOWN) if shown else ""


class Offer:
    def __init__(
        self, job: Job, slot: KernelSlot, task: Task, offered: Sequence[ApprovedAnswer]
    ) -> None:
        self._job, self._slot, self._task = job, slot, task
        self._functions = as_functions(job.dataset, offered)

    def answer(self) -> Solution:
        task = replace(self._task, approved=offer_text(self._functions), prepares=self._prepare)
        solution = answer(self._job, self._slot, task)
        used = {n: a for n, a in self._functions.items() if self._definition(n) in solution.code}
        if solution.approval or not used:
            return solution
        nodes = (node for node in ast.walk(ast.parse(solution.code)) if isinstance(node, ast.Call))
        calls = [(name, call) for call in nodes if (name := ast.unparse(call.func)) in used]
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
                    if solution := verified(self._job, self._slot, task, approved, values):
                        return solution
        return "\n\n".join(
            [*(self._definition(name) for name in self._functions if name in needed), code]
        )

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
        return with_values(approved, given)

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
