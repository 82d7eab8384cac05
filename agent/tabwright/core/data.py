"""Read the user's data as the settings say, and record how."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from tabwright.errors import InputError
from tabwright.events import Listener, Notice, reporters
from tabwright.records.run import Inputs, TableRecord
from tabwright.settings import OPTIONS, Settings, format_size
from tabwright_common.private import make_private_folder
from tabwright_common.text import did_you_mean
from tabwright_datasets import DataError, Dataset, Place, ReadOptions, Room, Table, load
from tabwright_datasets.addresses import from_log, is_address, located
from tabwright_datasets.seals import is_damaged

if TYPE_CHECKING:
    from pandas import DataFrame

Source: TypeAlias = Union[str, os.PathLike[str], "DataFrame"]
Data: TypeAlias = Source | Sequence[Source] | Mapping[str, Source]

READING_OPTIONS = tuple(name for name, option in OPTIONS.items() if option.group == "reading")
# These say how the tables came out. A later run need not copy again because an earlier one did.
SHAPING_TABLES = tuple(name for name in READING_OPTIONS if name != "refresh")
# The libraries, and room for one working copy of the data.
KERNEL_BYTES = 100 << 20
COPIES = 2
FEW_HELD = 30


def read_data(
    data: Data, settings: Settings, emit: Listener, names: Sequence[str | Place] = ()
) -> Dataset:
    cache = settings.home / "cache"
    with suppress(OSError):  # The reader meets the same error, and words it.
        make_private_folder(cache)
    with as_input_error():
        options = ReadOptions(**{name: getattr(settings, name) for name in READING_OPTIONS})
        dataset = load(
            data,
            cache_dir=cache,
            options=options,
            names=names,
            progress=reporters(emit)[0],
            room=Room((settings.memory - KERNEL_BYTES) // COPIES, partial(_too_large, settings)),
        )
    for notice in dataset.notices:
        emit(Notice(notice))
    if left_out := [item.file for item in dataset.skipped]:
        listed = ", ".join(left_out[:5]) + (f" and {len(left_out) - 5:,} more" * bool(left_out[5:]))
        emit(Notice(f"Not read: {listed}. `tabwright describe` says why."))
    return dataset


def held_together(dataset: Dataset, settings: Settings) -> bool:
    """Tell whether every kernel gets all the tables. If not, it gets those that its code names."""
    tables = dataset.tables
    size = _loaded_bytes(tables)
    is_light = KERNEL_BYTES + 2 * COPIES * size <= settings.memory
    return len(tables) == 1 or (
        len(tables) <= FEW_HELD and is_light and all(t.is_read for t in tables)
    )


def check_fit(tables: Collection[Table], settings: Settings) -> None:
    size = _loaded_bytes(tables)
    if KERNEL_BYTES + COPIES * size > settings.memory:
        raise InputError(f"The data takes {_too_large(settings, size)}")


def _loaded_bytes(tables: Collection[Table]) -> int:
    return sum(table.memory_bytes for table in tables if not table.on_disk)


def _too_large(settings: Settings, size: int) -> str:
    return (
        f"{format_size(size)} once loaded, too much to work on in {format_size(settings.memory)}. "
        f"Pass `memory={format_size(KERNEL_BYTES + COPIES * size)}` or more."
    )


def check_hidden(dataset: Dataset, settings: Settings) -> None:
    """A misspelling in `hide` would send the very column that it was meant to keep back."""
    names = [n for t in dataset.tables for c in t.columns for n in (c.name, f"{t.name}.{c.name}")]
    for hidden in settings.hide_given:
        if hidden.casefold() not in map(str.casefold, names):
            advice = did_you_mean(hidden, names) or " See `tabwright describe`."
            raise InputError(f"`hide=` names {hidden!r}, but no table has that column.{advice}")


def changed_options(settings: Settings, names: Sequence[str]) -> dict[str, Any]:
    defaults = Settings(settings.home)
    return {n: getattr(settings, n) for n in names if getattr(settings, n) != getattr(defaults, n)}


def record_table(table: Table) -> TableRecord:
    return TableRecord(
        table.name,
        table.fingerprint,
        table.rows,
        {column.name: column.dtype for column in table.columns if table.is_read},
        tuple(map(str, table.paths)),
        str(table.arrow_path) if table.is_read else "",
        table.part,
        table.members,
        table.origin.address if table.origin else "",
        table.origin.as_of if table.origin else "",
    )


def record_inputs(data: Data, dataset: Dataset, settings: Settings) -> Inputs:
    tables = tuple(map(record_table, dataset.tables))
    options = changed_options(settings, (*SHAPING_TABLES, "allow", "package"))
    has_files = all(table.paths or table.origin for table in tables)
    sources = tuple(located(str(source)) for source in _listed(data)) if has_files else ()
    return Inputs(dataset.fingerprint, tables, sources, options)


def recorded_data(inputs: Inputs) -> tuple[Data, bool]:
    """Give a logged run's data, and whether it is the original files rather than cached copies."""
    if inputs.sources and all(is_address(s) or os.path.exists(s) for s in inputs.sources):
        return from_log(inputs.sources), True
    import pyarrow as pa

    frames: dict[str, Source] = {}
    for table in inputs.tables:
        if not table.arrow_path and any(other.arrow_path for other in inputs.tables):
            continue
        if not (table.arrow_path and os.path.exists(table.arrow_path)):
            origin = ", ".join(table.paths) or table.origin or f"The data of {table.name}"
            raise InputError(f"{origin} is no longer there. Name the files to use in its place.")
        if is_damaged(Path(table.arrow_path)):
            raise InputError(
                f"The cached copy of {table.name} is damaged. Name the files to use in its place."
            )
        if not table.arrow_path.endswith(".arrow"):  # It stayed on disk, as Parquet.
            frames[table.name] = table.arrow_path
            continue
        with pa.OSFile(table.arrow_path) as file:
            frames[table.name] = pa.ipc.open_file(file).read_pandas()
    return frames, False


def _listed(data: Data) -> Sequence[object]:
    if isinstance(data, Mapping | list | tuple):
        items = data.values() if isinstance(data, Mapping) else data
        return [source for item in items for source in _listed(item)]
    return [data]


@contextmanager
def as_input_error() -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise InputError(str(error)) from error


def together_with(data: Data, more: Data) -> Data:
    """Give both as one list. A path that is there already is not added again."""
    both: list[Any] = [s for d in (data, more) for s in (d if isinstance(d, list | tuple) else [d])]
    is_path = (str, os.PathLike)
    once = {located(s) if isinstance(s, is_path) else id(s): s for s in both}
    return list(once.values())
