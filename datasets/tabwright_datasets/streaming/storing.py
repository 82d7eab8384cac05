"""This module brings files into Parquet if they are not, and caches their profile."""

import tempfile
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tabwright_common.files import DRAFT_PREFIX

from ..cache import Cache
from ..catalog.name_parts import Parts
from ..errors import DataError
from ..options import ReadOptions
from ..reading.files import reading_errors
from ..reading.frames import check_width
from ..sql_engine import connect, engine_errors, read_parquet
from ..storing import store_rows
from ..table import Column, Note
from .checks import run_checks
from .profiling import take_sample, whole_profile
from .stacking import stream_files
from .streamed import CannotStreamError, Work


def store_on_disk(
    paths: list[Path],
    labels: list[str],
    options: ReadOptions,
    rules: list[dict[str, Any]],
    loaded_bytes: int,
    room: int,
    parts: Parts | None,
    cache: Cache,
    key: str,
    refusal: str,
    report: Callable[[float], None],
) -> dict[str, Any]:
    work = Work(paths, labels, options, rules, loaded_bytes, room)
    try:
        return _stored(work, parts, cache, key, report)
    except CannotStreamError as error:
        raise DataError(f"{refusal} It cannot stay on disk, as {error}.") from None


def _stored(
    work: Work, parts: Parts | None, cache: Cache, key: str, report: Callable[[float], None]
) -> dict[str, Any]:
    label = work.labels[0]
    with (
        tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=cache.drafts) as scratch,
        reading_errors(label),
        engine_errors(label),
        connect(Path(scratch), work.room) as database,
    ):
        streamed = stream_files(database, work, parts, Path(scratch))
        table = read_parquet(database, streamed.path)
        check_width(len(table.columns), label)
        rows = len(table)
        sample = take_sample(table, rows, work.loaded_bytes / max(1, rows))
        stored, values = store_rows(sample, cache, key, report)
        sampled = list(map(Column.from_json, stored["columns"]))
        columns, notes = whole_profile(table, rows, sampled, sample, values)
        notes = [*streamed.notes, *run_checks(table, work.settings(0)), *notes]
        copy = None
        if streamed.path.is_relative_to(scratch):
            with cache.writing(copy := f"{key}.parquet") as draft:
                streamed.path.replace(draft)
    cache.put(f"{key}.values", values)
    return {
        **stored,
        "parquet": copy,
        "rows": rows,
        "memory_bytes": work.loaded_bytes,
        "columns": list(map(asdict, columns)),
        "notes": list(map(asdict, [_where_it_is(len(sample), rows), *notes])),
        "duplicate_rows": 0,
        "template": streamed.template,
        "part": streamed.part,
        "layout": asdict(streamed.layout),
    }


def _where_it_is(sample_rows: int, rows: int) -> Note:
    return Note.of(None, "on_disk", "on_disk", n=sample_rows if sample_rows < rows else None)
