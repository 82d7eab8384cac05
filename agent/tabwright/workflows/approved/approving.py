"""This module turns a logged answer into an approved one, after running it as it will be saved."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from tabwright.core.context import DataContext
from tabwright.core.execute import Cell, KernelSlot
from tabwright.core.job import Job
from tabwright.core.prompts.history import corrects
from tabwright.core.slicing import self_contained
from tabwright.core.syntax import names_in
from tabwright.errors import InputError
from tabwright.events import Notice
from tabwright.export.files import writing
from tabwright.records.run import Run
from tabwright.records.solution import Solution, warning_key
from tabwright.workflows.approved.constants import Constants
from tabwright.workflows.approved.expectations import expected_of, values_of
from tabwright.workflows.approved.file import ApprovedAnswer
from tabwright.workflows.approved.library import entries_for, folder_for
from tabwright.workflows.approved.parameters import parameterise
from tabwright.workflows.approved.running import run_approved
from tabwright.workflows.approved.slots import Template, plain_question
from tabwright.workflows.approved.times import fixed_period
from tabwright.workflows.replay import require_answer, same_data
from tabwright.workflows.sameness import same_answer
from tabwright.workflows.script import run_code
from tabwright_common.text import unused_name
from tabwright_datasets.catalog.names import identifier
from tabwright_datasets.describing.matching import COMMON_WORDS

NAME = re.compile(r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)$)\w[\w -]{0,79}")
# These words lean on an earlier turn, and would mean something else in another conversation.
_GOES_ON = re.compile(
    r"^\W*(and|but|now|then|what about|how about|same|only|just|also|by|per|excluding|without)\b"
    r"|\b(it|those|these|them|they|instead)\b"
    r"|\b(of|is|was|does|did|for|in|from|break|split|sort|show|plot) that\b|\bthat\W*$"
    r"|^\W*[那再只]|呢\W*$|其中|这些|那些|[它他]们|上面|刚才",
    re.IGNORECASE,
)


def approve(
    context: DataContext,
    run: Run,
    name: str,
    question: str,
    force: bool,
    proceed: Callable[[Run], bool],
) -> Path | None:
    """`proceed` is shown the trial run before anything is written, and may call it off."""
    require_answer(run)
    name = name.removesuffix(".py")
    if name and not NAME.fullmatch(name):
        raise InputError(f"{name!r} is no name for a file. Use letters, digits, _ and -.")
    if not run.inputs.sources:
        raise InputError(
            "An approved answer lives beside a file, and this data has none. Save it first."
        )
    turns = [turn for turn in context.store.turns(run.id) if turn.solution.answered]
    if not question and (question := _standing_alone(turns)) != run.question:
        context.caller.emit(Notice(f"It is saved for “{question}”. `question=` gives another."))
    if not question:
        raise InputError(
            "That code was run with no question. Say what it answers, with `question=`."
        )
    earlier = [code for turn in turns[:-1] for code in _cells(turn.solution)]
    *looks, last = _cells(run.solution)
    code = self_contained([*earlier, *looks], last).strip()
    if words := fixed_period(plain_question(question), Constants(code)):
        raise InputError(
            f"The code has a fixed date for “{words}”, and would not move on. Ask for code that "
            "works the period out, or name the period with `question=`."
        )
    drafts: list[ApprovedAnswer] = []

    def work(job: Job) -> Solution:
        with KernelSlot() as slot:
            plain = run_code(job, slot, Cell(code, question=question))
            is_other = same_data(run.inputs, job.dataset) and not same_answer(
                run.solution, plain, same_data=True
            )
            if not plain.answered or is_other:
                why = plain.reason or "It gives another value, as code that draws on chance does."
                raise InputError(f"That answer's code does not hold when it runs alone. {why}")
            for draft in _drafts(job, run, question, plain):
                drafts.append(draft)
                trial = run_approved(job, slot, draft, draft.parameters, question)
                if trial.answered and same_answer(plain, trial, same_data=True):
                    break
        return trial

    trial = context.perform("approve", question, work)
    known = tuple(dict.fromkeys(map(warning_key, trial.solution.warnings)))
    approved = replace(drafts[-1], warnings=known)
    path = _path(context, approved, name, force)
    if not proceed(trial):
        return None
    try:
        path.parent.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make {path.parent}: {error.strerror}. Copy the data elsewhere."
        ) from error
    with writing(path, force=force) as file:
        file.write_bytes(approved.text().encode(errors="backslashreplace"))
    assert trial.solution.approval
    use = replace(trial.solution.approval, name=path.stem, path=str(path), known=known)
    context.store.end_run(replace(trial, solution=replace(trial.solution, approval=use)))
    return path


def _cells(solution: Solution) -> list[str]:
    return [solution.whole_code] if solution.steps else list(solution.cells)


def _standing_alone(turns: Sequence[Run]) -> str:
    """A corrected answer is the answer to the question that was first asked."""
    *before, last = turns
    if before and corrects(*((turn.question, turn.solution) for turn in (last, before[-1]))):
        return _standing_alone(before)
    if before and _GOES_ON.search(last.question):
        return f"{_standing_alone(before)} {last.question}".strip()
    return last.question


def _drafts(job: Job, run: Run, question: str, plain: Solution) -> list[ApprovedAnswer]:
    """Give the answer with its parameters, and then without any."""
    code, dataset, needed = plain.code, job.dataset, names_in(plain.code).needed
    # The first table of an answer is the one that its code knows as `df`.
    used: dict[str, list[str]] = {
        t.name: []
        for n, t in enumerate(dataset.tables)
        if t.name in needed or (not n and "df" in needed)
    }
    used |= {name: [] for name in dataset.cells_for(code)} | plain.receipt.columns
    if not used and any(warning.kind == "not_from_data" for warning in plain.warnings):
        raise InputError("That code reads no data, so it would give the same value for ever.")
    tables = [table for table in dataset.tables if table.name in used]
    texts = {f"{t.name}.{name}": values_of(t, name) for t in tables for name in used[t.name]}
    paths = [path for table in tables for path in table.files]
    holds = (s for s in run.inputs.sources if any(path.is_relative_to(s) for path in paths))
    bare = ApprovedAnswer(
        folder_for(next(holds, run.inputs.sources[0])) / "answer.py",
        question,
        run.solution.assumptions,
        code,
        tables=expected_of(dataset, used, code),
        approved=datetime.now().astimezone().isoformat(timespec="seconds"),
    )
    found = parameterise(question, code, texts)
    return [replace(bare, code=found.code, parameters=found.values, kinds=found.kinds), bare]


def _path(context: DataContext, approved: ApprovedAnswer, name: str, force: bool) -> Path:
    """One question has one approved answer, so a new one takes the file of the old."""
    folder, pieces = approved.path.parent, Template.of(approved).pieces
    entries = entries_for([str(folder.parent)], context.caller.settings.home)
    for entry in entries:
        is_same = plain_question(entry.question) == plain_question(approved.question)
        if not name and is_same and entry.read().tables.keys() == approved.tables.keys():
            name = entry.file[:-3]
    if not name:
        words = [word for word in re.findall(r"\w+", " ".join(pieces)) if word not in COMMON_WORDS]
        name = unused_name(identifier("_".join(words[:6]))[:40], {e.file[:-3] for e in entries})
    if (path := folder / f"{name}.py").exists() and not force:
        raise InputError(
            f"{path} is approved already. Replace it with `force=True`, or give another `name=`."
        )
    return path
