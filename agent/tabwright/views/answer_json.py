"""This is an answer's JSON form. Programs rely on it, so keys are only ever added."""

from dataclasses import asdict
from typing import Any

from tabwright.records.run import Run, value_json
from tabwright.records.solution import Solution
from tabwright.views.answer import remarks
from tabwright.views.in_words import in_words
from tabwright.views.receipt import receipt_lines
from tabwright.views.units import units_of
from tabwright.views.warnings import worded
from tabwright.views.wording import Words


def run_json(run: Run, max_rows: int | None = None) -> dict[str, Any]:
    """With `max_rows`, long values are cut for display."""
    return {
        "id": run.id,
        "question": run.question,
        **_solution_json(run, run.solution, max_rows),
        "charts": list(run.charts),
        "sandbox": run.sandbox,
        "attempts": [asdict(attempt) for attempt in run.solution.attempts],
        "usage": asdict(run.usage),
        "model": run.model,
        "kind": run.kind,
        "state": run.state,
        "started": run.started,
        "seconds": run.seconds,
        "conversation": run.conversation,
        "fingerprint": run.inputs.fingerprint,
        "tables": [
            {"name": t.name, "rows": t.rows, "files": t.paths, "fingerprint": t.fingerprint}
            | ({"origin": t.origin, "as_of": t.as_of or None} if t.origin else {})
            for t in run.inputs.tables
            if t.arrow_path
        ],
        "as_of": min((t.as_of for t in run.inputs.tables if t.as_of), default=None),
        "documents": list(run.documents),
    }


def _solution_json(run: Run, solution: Solution, max_rows: int | None) -> dict[str, Any]:
    words = Words.like(run.question)
    warnings = (worded(warning, words) for warning in solution.warnings)
    form: dict[str, Any] = {
        "status": solution.status,
        "type": solution.type,
        "value": value_json(solution.value, max_rows),
        "value_units": units_of(run, solution),
        "trust": solution.trust,
        "in_words": in_words(run, solution, words) or None,
        "reason": solution.reason,
        "code": solution.code,
        "assumptions": solution.assumptions,
        "warnings": [{"kind": w.kind, "message": w.message, "line": w.line} for w in warnings],
        "receipt": {"lines": receipt_lines(run, solution, words), **asdict(solution.receipt)},
    }
    if solution.steps:
        form["steps"] = [
            {**asdict(done.step), **_solution_json(run, done.solution, max_rows)}
            for done in solution.steps
        ]
    if count := solution.ballot:
        rivals = [
            {
                "votes": r.votes,
                "value": value_json(r.value, max_rows),
                "code": r.code,
                "reason": r.reason,
            }
            for r in count.rivals
        ]
        form["votes"] = {"agreed": count.agreed, "total": count.total, "rivals": rivals}
    if second := solution.confirmation:
        form["confirmation"] = {
            "outcome": second.outcome,
            "value": value_json(second.other.value, max_rows),
            "code": second.other.code,
            "in_words": in_words(run, second.other.as_solution(), words) or None,
            "reason": second.reason or second.other.reason,
        }
    if use := solution.approval:
        form["approved"] = {"name": use.name, "values": use.values, "path": use.path}
    if solution.builds_on:
        form["builds_on"] = list(solution.builds_on)
    if solution.verdict:
        form["verdict"] = asdict(solution.verdict)
    return form | {part.key: part.text for part in remarks(solution, words) if part.key not in form}
