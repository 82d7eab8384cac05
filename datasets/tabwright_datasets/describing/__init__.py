"""This package gives a model the facts about a dataset, within a budget of characters."""

from collections.abc import Collection
from dataclasses import dataclass

from ..table import Dataset
from .facts import Facts, Share
from .layout import fit_tables
from .mentions import mentioned_lines

# Kept free whatever the question, so that `tables` can be cached as a prefix.
SHARE_FOR_MENTIONS = 0.18


@dataclass(frozen=True, slots=True)
class Outline:
    # The same for every question.
    tables: str
    # Columns and cell values that the question mentions and `tables` lacks.
    mentioned: str


def outline(
    dataset: Dataset, *, question: str, share: Share, hidden: Collection[str] = (), budget: int
) -> Outline:
    """`hidden` names columns, as `column` or `table.column`, whose values stay private."""
    if share not in ("schema", "stats", "samples"):
        raise ValueError(f"share must be schema, stats or samples, not {share!r}")
    facts = Facts(dataset, share, hidden)
    page = fit_tables(facts, int(budget * (1 - SHARE_FOR_MENTIONS)))
    room, kept = budget - len(page.text), []
    for line in mentioned_lines(facts, page, question):
        if len(line) < room:
            kept.append(line)
            room -= len(line) + 1
    return Outline(page.text, "\n".join(kept))
