from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from .table import Dataset

Share = Literal["schema", "stats", "samples"]


@dataclass(frozen=True, slots=True)
class Outline:
    tables: str
    mentioned: str


def outline(
    dataset: Dataset, *, question: str, share: Share, hidden: Collection[str] = (), budget: int
) -> Outline:
    lines = []
    for table in dataset.tables:
        lines.append(f"{table.name}: {table.rows} rows, {len(table.columns)} columns")
        for c in table.columns:
            shown = share == "samples" and c.name not in hidden
            lines.append(f"{c.name!r} {c.dtype} {[v for v, _ in c.frequent[:8]] if shown else ''}")
    return Outline("\n".join(lines)[:budget], "")
