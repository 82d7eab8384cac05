"""Doubts from reading a file, attached to each answer that they touch."""

from dataclasses import replace

from tabwright.types.solution import Solution, plain_concern
from tabwright_datasets import Dataset

DOUBTS = ("ambiguous", "check")


def with_reading_doubts(solution: Solution, dataset: Dataset) -> Solution:
    """They are for the user to settle, so they never go back to the model."""
    if not solution.answered:
        return solution
    parts = [done.solution for done in solution.steps] or [solution]
    doubts = [
        plain_concern(
            note.kind, note.message if len(dataset.tables) == 1 else f"{table.name}: {note.message}"
        )
        for table in dataset.tables
        for note in table.notes
        if note.kind in DOUBTS and any(_uses(part, table.name, note.column) for part in parts)
    ]
    return replace(solution, warnings=tuple(dict.fromkeys([*solution.warnings, *doubts])))


def _uses(solution: Solution, table: str, column: str | None) -> bool:
    used = solution.receipt.columns
    if table not in used:
        return False
    return column is None or column in used[table] or column in _shown_columns(solution)


def _shown_columns(solution: Solution) -> list[str]:
    value = solution.value
    return list(value.preview(1)["columns"]) if value and value.type == "table" else []
