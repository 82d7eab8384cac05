"""These functions give one table of a dataset, for front ends that show them one at a time."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from tabwright.core.data import as_input_error
from tabwright.errors import InputError
from tabwright_datasets import Dataset, Table
from tabwright_datasets.dictionary.editing import keep_layout
from tabwright_datasets.dictionary.reading import Dictionaries, is_pattern_for
from tabwright_datasets.placing import task_for
from tabwright_datasets.worker.calling import in_worker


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


def settle_layout(
    table: Table,
    files: str,
    cells: str | None,
    header_rows: int | None,
    also_in: Path | None = None,
) -> None:
    """Keep a table's range and header rows in its dictionary, once they are seen to work."""
    if len(table.paths) != 1 or not table.layout.range:
        raise InputError(f"{table.name} does not come from one sheet or text file.")
    path, layout = table.paths[0], {"range": cells or None, "header_rows": header_rows}
    if files != path.name and not is_pattern_for(files, path.name):
        raise InputError(f"{files} does not match {path.name}. Use * for the part that changes.")
    own = {key: value for key, value in layout.items() if value is not None}
    rules = Dictionaries().reading_rules(path)
    rules |= own if table.part is None else {"parts": {table.part: own}}
    with as_input_error():
        in_worker(task_for([path], [path.name], None), "storing:try_reading", path, rules)
        for folder in filter(None, (path.parent, also_in)):
            keep_layout(folder, files, table.part, layout)
