"""A database's comments and a statistical file's labels are meanings that came with the data."""

from dataclasses import replace

from ..dataset import Dataset
from ..origins import MEANING


def with_declared(dataset: Dataset) -> Dataset:
    """Move such notes into the dictionary. What the user wrote there wins."""
    found = {
        (t.name, n.column): n.message for t in dataset.tables for n in t.notes if n.kind == MEANING
    }
    if not found:
        return dataset
    known, owners = dataset.dictionary, {name for name, _ in found}
    added = {
        key: " ".join(text.split()) for key, text in found.items() if key not in known.meanings
    }
    tables = tuple(
        replace(t, notes=tuple(n for n in t.notes if n.kind != MEANING)) if t.name in owners else t
        for t in dataset.tables
    )
    known = replace(known, meanings=known.meanings | added, declared=known.declared.union(added))
    return replace(dataset, tables=tables, dictionary=known)
