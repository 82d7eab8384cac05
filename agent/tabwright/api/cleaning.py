"""These functions propose fixes for data, write them into its dictionary, and save the result."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabwright.core.data import as_input_error
from tabwright.errors import InputError
from tabwright.export.answers import TABLES
from tabwright.export.files import check_target, writing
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
    with as_input_error():
        offers = [(t, fix) for t in dataset.tables if t.is_read for fix in propose_fixes(t)]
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


def check_cleaned_target(dataset: Dataset, out: str | os.PathLike[str], *, force: bool) -> None:
    """Raise `InputError` if the tables cannot be saved there, before any fix is accepted."""
    path, tables = Path(out), dataset.tables
    if path.suffix.lower() not in TABLES:
        raise InputError(f"{path} must end in {', '.join(TABLES)}.")
    if path.exists() and any(path.samefile(source) for table in tables for source in table.files):
        raise InputError(f"{path} is the data itself, which is never changed. Choose another name.")
    if any(table.on_disk for table in tables) and (tables[1:] or path.suffix.lower() != ".parquet"):
        raise InputError("A table too large for `memory=` is saved alone, and as .parquet.")
    if len(tables) > 1 and path.suffix.lower() != ".xlsx":
        raise InputError(
            f"There are {len(tables)} tables, and {path} can hold one. Save them as .xlsx, "
            "choose one with `sheet=`, or join them with `stack=True`."
        )
    check_target(path, force=force)


def save_cleaned(dataset: Dataset, out: str | os.PathLike[str], *, force: bool = False) -> None:
    """Save the tables as they were read. Describe the data again after accepting fixes."""
    import pandas as pd

    from tabwright.export.tables import save_table
    from tabwright_sandbox.values.value import Value, ValueRefused

    with as_input_error():
        dataset = dataset.read()
    check_cleaned_target(dataset, out, force=force)
    if dataset.tables[0].on_disk:
        from tabwright_datasets.streaming.surveying import save_parquet

        with as_input_error(), writing(out, force=force) as draft:
            save_parquet(dataset.tables[0], draft)
        return
    frames = {table.name: pd.read_feather(table.arrow_path) for table in dataset.tables}
    is_workbook = Path(out).suffix.lower() == ".xlsx"
    try:
        # A workbook names each sheet after its table.
        value = Value.of(frames if is_workbook else next(iter(frames.values())))
    except ValueRefused as error:
        raise InputError(
            f"The data is too large or too unusual to save as {out}. "
            "`tabwright describe` shows pandas code that gives the cleaned table."
        ) from error
    save_table(value, out, force=force)
