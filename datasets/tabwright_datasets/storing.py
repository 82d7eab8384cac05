"""This module writes a table to the cache, with its profile."""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd
import pyarrow as pa

from .cache import Cache, digest, reader_version
from .errors import as_data_error
from .options import ReadOptions
from .placing import Shape
from .profile.columns import _scalar, profile_table
from .reading import read_files
from .reading.files import reading_errors
from .reading.frames import tidy_frame
from .reading.recipe import Recipe
from .reading.sheet_cells import cells_recipe, mark_totals
from .sheet_layout import Layout
from .table import TABLE_SLOT, Note, path_slot

# Each thread holds a sorted copy of a column, so more would cost memory.
THREADS = 2
SMALL_ROWS, SMALL_CELLS = 60, 360
FRAME_TEMPLATE = f"import pandas as pd\n\n{TABLE_SLOT} = pd.read_feather({path_slot(0)})\n"


def get_ready() -> None:
    """A worker that has called this has imported the readers."""


def store_files(
    paths: list[Path],
    labels: list[str],
    options: ReadOptions,
    rules: list[dict[str, Any]],
    shape: Shape | None,
    contents: list[str],
    cache: Cache,
    key: str,
    report: Callable[[float], None],
) -> list[dict[str, Any]]:
    stored = []
    # A damaged file may parse, and fail only when its cells are used. A full disk is not its fault.
    with reading_errors(labels[0]):
        for number, recipe in enumerate(read_files(paths, labels, options, rules, shape)):
            with as_data_error(cache.folder):
                stored.append(store_recipe(recipe, contents, cache, f"{key}-{number}", report))
    return stored


def try_reading(path: Path, rules: dict[str, Any]) -> None:
    with reading_errors(path.name):
        list(read_files([path], [path.name], ReadOptions(), [rules]))


def store_cells(
    path: Path,
    part: str | None,
    layout: Layout,
    options: ReadOptions,
    rules: dict[str, Any],
    contents: list[str],
    cache: Cache,
    key: str,
) -> dict[str, Any]:
    with reading_errors(path.name):
        recipe = cells_recipe(path, part, options, rules)
        mark_totals(recipe, layout)
        with as_data_error(cache.folder):
            return store_recipe(recipe, contents, cache, key, lambda _: None)


def store_recipe(
    recipe: Recipe, contents: list[str], cache: Cache, key: str, report: Callable[[float], None]
) -> dict[str, Any]:
    marked = recipe.frame.copy(deep=False)
    marked.attrs = recipe.final_layout().marks()
    arrow = pa.Table.from_pandas(marked, preserve_index=False, nthreads=1)
    return {
        **_store(recipe.frame, arrow, recipe.notes, cache, key, report),
        "fingerprint": digest(contents, recipe.template),
        "aliases": [digest(contents, recipe.template.replace(*pair)) for pair in recipe.synonyms],
        "template": recipe.template,
        "part": recipe.part,
        "layout": asdict(recipe.final_layout()),
    }


def store_frame(given: pd.DataFrame, cache: Cache) -> dict[str, Any]:
    frame, notes = tidy_frame(given)
    arrow = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1).combine_chunks()
    content = hashlib.sha256()
    _write(arrow, pa.PythonFile(SimpleNamespace(closed=False, write=content.update), mode="w"))
    fingerprint = digest(content.hexdigest())
    key = digest(reader_version(), fingerprint, notes)
    stored: dict[str, Any] | None = cache.get(key)
    if not stored or not cache.holds(stored["arrow"]):
        stored = _store(frame, arrow, notes, cache, key, lambda _: None)
        cache.put(key, stored)
        cache.evict_now_and_then()
    return {**stored, "fingerprint": fingerprint, "template": FRAME_TEMPLATE, "part": None}


def store_rows(
    sample: pa.Table, cache: Cache, key: str, report: Callable[[float], None]
) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """Store and profile the sample of a table on disk. Also give the values of its texts."""
    # An empty frame has the names, and no rows to search for repeats.
    return _profiled(pd.DataFrame(columns=sample.column_names), sample, [], cache, key, report)


def _write(arrow: pa.Table, sink: object) -> None:
    with pa.ipc.new_file(sink, arrow.schema) as writer:
        writer.write_table(arrow)


def _store(
    frame: pd.DataFrame,
    arrow: pa.Table,
    notes: list[Note],
    cache: Cache,
    key: str,
    report: Callable[[float], None],
) -> dict[str, Any]:
    stored, values = _profiled(frame, arrow, notes, cache, key, report)
    cache.put(f"{key}.values", values)
    return stored


def _profiled(
    frame: pd.DataFrame,
    arrow: pa.Table,
    notes: list[Note],
    cache: Cache,
    key: str,
    report: Callable[[float], None],
) -> tuple[dict[str, Any], dict[str, list[str]]]:
    name = f"{key}.arrow"

    def write() -> None:
        with cache.writing(name) as draft, pa.OSFile(str(draft), "wb") as file:
            # Only the columns of a single batch can be mapped into a kernel without a copy.
            _write(arrow.combine_chunks(), file)

    with ThreadPoolExecutor(THREADS) as pool:
        written = pool.submit(write)
        profile = profile_table(frame, arrow, pool, report)
        written.result()
    is_small = len(arrow) <= SMALL_ROWS and len(arrow) * arrow.num_columns <= SMALL_CELLS
    last_rows = range(len(arrow))[0 if is_small else -1 :]
    return {
        "arrow": name,
        "rows": len(frame),
        "memory_bytes": int(frame.memory_usage(deep=True).sum()),
        "columns": [asdict(column) for column in profile.columns],
        "notes": [asdict(note) for note in [*notes, *profile.notes]],
        "duplicate_rows": profile.duplicate_rows,
        "sample": profile.sample,
        "last_rows": [[_scalar(data[row]) for data in arrow.columns] for row in last_rows],
    }, profile.values
