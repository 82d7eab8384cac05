"""These functions find single rows that stand out, and totals that a few rows make up."""

from collections.abc import Iterator

from ..table import Column
from .movement import MOST_OUTLIERS, outliers_among
from .records import Pattern, Split
from .sample import Sample, Subject


def standing_out(sample: Sample, subject: Subject, label: Column | None) -> Iterator[Pattern]:
    """`label` is the column that names the rows, if they have names."""
    if subject.figure.statistic == "rate":
        return
    values = sample.values(subject.figure).dropna().sort_values(ascending=False).to_numpy()
    if len(values) < 3 or values[0] == values[-1]:
        return
    if label and values[0] > values[2]:
        # Names in the first columns are what the table is about, more so when they are few.
        is_key = label in sample.table.columns[:2]
        strength = (0.75 if len(values) <= 1_000 else 0.5) if is_key else 0.3
        yield Pattern("largest", strength, subject.total, Split(label, "name"))
    elif len(values) >= 20 and outliers_among(values[: MOST_OUTLIERS + 1].tolist()):
        yield Pattern("outliers", 0.6, subject.figure)
    if subject.adds_up and len(values) >= 50 and values[-1] >= 0:
        top = values[: len(values) // 10].sum() / values.sum()
        if top > 0.5 and values[len(values) // 2] > 0:
            yield Pattern("skew", float(0.6 * top), subject.total)
