"""These functions propose fixes for data, and write them into its dictionary."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabwright.core.data import as_input_error
from tabwright_datasets import Dataset, Fix, Table, accept_fixes, init_dictionary, propose_fixes


@dataclass(frozen=True, slots=True)
class Proposal:
    """This is a fix on offer. Numbers start at 1 and run on through a file's tables."""

    number: int
    table: Table
    fix: Fix

    def to_json(self) -> dict[str, Any]:
        fields = ("kind", "column", "description", "rows", "row_numbers", "examples")
        details = {name: getattr(self.fix, name) for name in fields}
        return {"number": self.number, "table": self.table.name, **details}


def start_dictionary(dataset: Dataset) -> Path:
    with as_input_error():
        return init_dictionary(dataset)


def propose(dataset: Dataset) -> list[Proposal]:
    offers = [(table, fix) for table in dataset.tables for fix in propose_fixes(table)]
    return [Proposal(number, *offer) for number, offer in enumerate(offers, 1)]


def accept(proposals: Sequence[Proposal]) -> list[Path]:
    """Write the fixes into the dictionaries, and give their paths."""
    tables = {proposal.table.name: proposal.table for proposal in proposals}
    with as_input_error():
        paths = [
            accept_fixes(table, [p.fix for p in proposals if p.table is table])
            for table in tables.values()
        ]
    return list(dict.fromkeys(paths))
