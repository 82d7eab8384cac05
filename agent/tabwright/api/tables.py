"""These functions give one table of a dataset, for front ends that show them one at a time."""

from dataclasses import replace
from typing import Any

from tabwright.core.data import as_input_error
from tabwright.errors import InputError
from tabwright_datasets import Dataset, Table


def read_table(dataset: Dataset, name: str) -> tuple[Dataset, list[Table]]:
    """Give the dataset with this table read; and the table, with others found in its file."""
    known = {table.name for table in dataset.tables}
    if name not in known:
        raise InputError(f"There is no table named {name}.")
    with as_input_error():
        dataset = dataset.read([name])
    return dataset, [t for t in dataset.tables if t.name == name or t.name not in known]


def profile_json(dataset: Dataset, table: Table) -> dict[str, Any]:
    """Give the table's entry in `Dataset.to_json`, without the cost of all the others."""
    profile: dict[str, Any] = replace(dataset, tables=(table,)).to_json()["tables"][0]
    return profile
