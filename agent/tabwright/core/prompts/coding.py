"""This module writes the prompt of the repair loop, rendered from its typed history."""

import re
import tomllib
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from typing import Any

from tabwright.core.budget import MAX_LOOKS
from tabwright.core.loop_state import STUCK, LoopState, Round, Task
from tabwright.core.model_choice import PromptSize
from tabwright.core.privacy import MAX_LOOK, MAX_OUTPUT, Disclosure, excerpt
from tabwright.core.prompts import FOLDER, render
from tabwright.core.prompts.history import recall
from tabwright.records.calls import Message, Prompt
from tabwright.views.language import language_of
from tabwright_datasets import Outline
from tabwright_datasets.describing import FEW_TABLES
from tabwright_sandbox.protocol.execution import CodeError

# Older rounds are kept for what was tried; the detail matters in the latest ones.
ROUNDS_IN_FULL = 4
OLD_OUTPUT = 500
# Earlier turns are paid for again with every question.
MOST_HISTORY = 8_000
_NO_SQL_COLUMN = re.compile(
    r'(?:[Cc]olumn|named) "([^"\n]{1,80})"(?= not found| does not| in EX|\n|$)'
)
_NO_SQL_TABLE = re.compile(r'Table with name "?([^"\n]{1,80}?)"? does not exist')


def opening(disclosure: Disclosure, task: Task, room: PromptSize, system: str = "coder") -> Prompt:
    """Instructions and tables come first, since they stay the same and are cached."""
    facts = _outline(disclosure, task, room)
    dataset = disclosure.dataset
    about = {
        "brief": room.brief,
        "tables": facts.tables,
        "names": [dataset.tables[0].name],
        "has_index": len(facts.described) < len(dataset.without_members()),
        "has_families": any(table.members for table in dataset.tables),
        "on_disk": [table.name for table in dataset.tables if table.on_disk],
        "has_documents": bool(dataset.documents),
        "has_sheets": any(t.layout.sheet or t.layout.is_report for t in dataset.tables),
        "is_open": disclosure.is_open,
    }
    first = render(
        task.template,
        question=task.question,
        mentioned=facts.mentioned,
        approved=task.approved,
        earlier=recall(disclosure, task.history, min(room.characters // 2, MOST_HISTORY)),
        **task.variables,
    )
    if room.brief and system == "coder":
        # A small model's state is kept as far as a prompt stays the same, so the date comes late.
        lasting = f"{render('tables', **about)}\n{render('today')}"
        asked = Message("user", f"{lasting}\n{first}")
        language = language_of(task.question)
        joining = _examples(f"{language}_join") if disclosure.dataset.joins else []
        messages = (*_examples(language), *joining, asked)
        return Prompt(render("coder_brief"), messages, lasting=lasting)
    return Prompt(render(system, **about), (Message("user", first),))


def _outline(disclosure: Disclosure, task: Task, room: PromptSize) -> Outline:
    """Among many tables, a follow-up such as "and by month?" needs those of the turn before."""
    text = task.question
    if task.history and len(disclosure.dataset.tables) > FEW_TABLES:
        question, solution = task.history[-1]
        text = " ".join([text, question, *solution.receipt.columns])
    return disclosure.outline(text, room.characters)


def coding_prompt(disclosure: Disclosure, state: LoopState, room: PromptSize) -> Prompt:
    start = opening(disclosure, state.task, room)
    messages = list(start.messages)
    looks, described = 0, set(_outline(disclosure, state.task, room).described)
    rounds = _before_failed_repairs(state) if room.resamples else state.rounds
    for age, round in zip(range(len(rounds), 0, -1), rounds, strict=True):
        looks += round.feedback == "look"
        limit = min(MAX_LOOK, room.characters * 2 // 3) if age <= ROUNDS_IN_FULL else OLD_OUTPUT
        attempt = round.result.attempt
        said = render(
            "reply", prose=excerpt(attempt.assumptions, min(limit, MAX_OUTPUT)), code=attempt.code
        )
        told = _feedback(disclosure, round, limit, looks_left=MAX_LOOKS - looks)
        if attempt.stdout:
            disclosure.note_documents_read(attempt.code)
        named = {t.name for t in disclosure.dataset.tables} & set(re.findall(r"\w+", attempt.code))
        if asked := named - described:
            told = (
                render("profiles", tables=disclosure.profiles(asked, room.characters // 3))
                + f"\n{told}"
            )
            described |= asked
        messages += [Message("assistant", said), Message("user", told)]
    seed = len(state.rounds) if len(rounds) < len(state.rounds) else None
    return replace(start, messages=tuple(messages), seed=seed)


def _before_failed_repairs(state: LoopState) -> list[Round]:
    """A small model copies the mistakes that it is shown. Given code and the user's words stay."""
    rounds = list(state.rounds)
    given = state.task.code is not None
    while len(rounds) > given and rounds[-1].feedback == "repair" and not rounds[-1].user_text:
        rounds.pop()
    return rounds if len(state.rounds) - len(rounds) > 1 else state.rounds


def failure_facts(disclosure: Disclosure, round: Round) -> dict[str, object]:
    attempt, execution = round.result.attempt, round.result.execution
    error = execution.error if execution else None
    if error is None:
        # Only an error's text can quote the data; the host words the other reasons.
        masked = attempt.outcome == "error" and execution is not None
        reason = disclosure.error(attempt.reason, attempt.code) if masked else attempt.reason
        return {"reason": excerpt(reason), "line": None, "near": [], "misplaced": {}, "hints": []}
    lines = attempt.code.splitlines()
    source = lines[error.line - 1].strip() if error.line and error.line <= len(lines) else ""
    text = f"{error.type}: {error.message[:MAX_OUTPUT]}\n{source}"
    hints = [h["say"] for h in _advice()["hint"] if re.search(h["when"], text, re.DOTALL)]
    return {
        "reason": f"{error.type}: {disclosure.error(error.message, attempt.code)}",
        "line": error.line,
        "source": source[:200],
        "near": _near_columns(disclosure, error, attempt.code),
        "misplaced": _misplaced_columns(disclosure, error, attempt.code),
        "hints": [*_near_tables(disclosure, error), *hints[:2]],
    }


@cache
def _examples(name: str) -> list[Message]:
    examples = tomllib.loads((FOLDER / "examples.toml").read_text("utf-8"))[name]
    table = render(
        "tables", brief=True, tables=examples["table"], names=examples["table"].split(), on_disk=()
    )
    messages: list[Message] = []
    for question, prose, code in examples["turns"]:
        asked = render("question", question=question, mentioned="", earlier=None, approved="")
        messages += [
            Message("user", asked if messages else f"{table}\n{asked}"),
            Message("assistant", render("reply", prose=prose, code=code)),
        ]
    return messages


def _feedback(disclosure: Disclosure, round: Round, limit: int, looks_left: int) -> str:
    attempt = round.result.attempt
    facts: dict[str, object] = {"stuck": round.repeats >= STUCK, "user_text": round.user_text}
    if round.feedback == "repair":
        facts |= failure_facts(disclosure, round)
        printed = disclosure.output(attempt.stdout, min(limit, MAX_OUTPUT) // 4)
        facts |= {"outcome": attempt.outcome, "printed": printed}
    elif round.feedback == "look":
        printed = disclosure.output(attempt.stdout or attempt.stderr, limit)
        facts |= {"printed": printed, "looks_left": looks_left}
    elif round.feedback == "review":
        facts["warnings"] = [excerpt(disclosure.warning(c), 400) for c in round.warnings[:5]]
        kinds = dict.fromkeys(warning.kind for warning in round.warnings[:5])
        facts["remedies"] = [say for kind in kinds if (say := _advice()["remedy"].get(kind))]
    return render(f"feedback_{round.feedback}", **facts)


def _names_not_found(error: CodeError, code: str) -> list[str]:
    if error.type == "BinderException":
        return [name for name in _NO_SQL_COLUMN.findall(error.message)[:1] if name in code]
    if error.type not in ("KeyError", "AttributeError", "UndefinedVariableError", "ValueError"):
        return []
    quoted = re.findall(r"""['"`]([^'"`\n]{1,80})['"`]""", error.message[:MAX_OUTPUT])
    names = (name.removeprefix("Column not found: ") for name in quoted[:8])
    return [name for name in names if name in code]


def _near_columns(disclosure: Disclosure, error: CodeError, code: str) -> list[str]:
    columns = disclosure.columns(error.columns, code)
    folded = {name.casefold().strip(): name for name in columns}
    near: list[str] = []
    for name in _names_not_found(error, code):
        if name not in columns:
            wanted = name.casefold()
            near += [folded[match] for match in get_close_matches(wanted, folded, n=3, cutoff=0.5)]
            near += [column for key, column in folded.items() if wanted in key][:3]
    return [name[:80] for name in dict.fromkeys(near)][:6]


def _near_tables(disclosure: Disclosure, error: CodeError) -> list[str]:
    """DuckDB suggests only its own catalog, as it cannot list variables."""
    if error.type != "CatalogException" or not (missing := _NO_SQL_TABLE.search(error.message)):
        return []
    names = {table.name.casefold(): table.name for table in disclosure.dataset.tables}
    near = get_close_matches(missing[1].casefold(), names, n=5, cutoff=0)
    return [_advice()["no_table"].format(tables=", ".join(names[name] for name in near))]


def _misplaced_columns(disclosure: Disclosure, error: CodeError, code: str) -> dict[str, list[str]]:
    """Give columns that exist, though not where the code looked, with their tables."""
    if error.type == "ValueError":
        return {}
    owners = {
        name: [t.name for t in disclosure.dataset.tables if name in t.column_names]
        for name in _names_not_found(error, code)
    }
    return {name: tables[:3] for name, tables in owners.items() if tables}


@cache
def _advice() -> dict[str, Any]:
    return tomllib.loads((FOLDER / "hints.toml").read_text("utf-8"))
