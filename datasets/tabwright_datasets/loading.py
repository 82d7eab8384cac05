"""`load` finds each source in the cache or reads it, and then names the tables."""

import importlib
import itertools
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from . import limits
from .cache import Cache, digest, reader_version, signature
from .catalog.names import variable_names
from .catalog.places import Place, take_places
from .catalog.sources import Source, gather, looks_like_data, unpacked_name
from .dictionary.reading import Dictionaries
from .errors import DataError
from .meter import Meter, Progress
from .options import ReadOptions
from .readers import plugin_versions
from .table import Column, Dataset, Join, Note, Table

DEFAULT_OPTIONS = ReadOptions()


def load(
    sources: object,
    *,
    cache_dir: Path,
    options: ReadOptions = DEFAULT_OPTIONS,
    names: Sequence[str | Place] = (),
    progress: Progress | None = None,
) -> Dataset:
    """Read a path, a DataFrame, or a list or dict of them.

    `names` are those of earlier tables, whose places these take. `progress` gets a label, the work
    done and the total, if known; it may be called from another thread.
    """
    try:
        return _load(sources, Cache(Path(cache_dir)), options, names, progress)
    except OSError as error:
        raise DataError(
            f"Cannot use {error.filename or cache_dir}: {error.strerror or error}. "
            "Check the path, its permissions and the free space."
        ) from error


def _load(
    sources: object,
    cache: Cache,
    options: ReadOptions,
    names: Sequence[str | Place],
    progress: Progress | None,
) -> Dataset:
    notes: list[Note] = []
    found = gather(sources, cache, notes)
    dictionaries = Dictionaries()
    tables: list[Table] = []
    from_folder: list[bool] = []
    failures: list[DataError] = []
    for group in _groups(found, options.stack):
        try:
            tables += _tables(group, cache, options, dictionaries, progress)
            from_folder += [group[0].in_folder] * (len(tables) - len(from_folder))
        except DataError as error:
            if len(group) > 1 or not group[0].in_folder:
                raise
            failures.append(error)
            notes.append(Note(None, "skipped", f"Left out: {error}"))
    if not tables:
        raise failures[0]
    places = [Place(name) if isinstance(name, str) else name for name in names]
    tables = take_places(tables, from_folder, places)
    wishes = [table.name for table in tables]
    tables = [replace(t, name=n) for t, n in zip(tables, variable_names(wishes), strict=True)]
    tables[0] = replace(tables[0], notes=(*tables[0].notes, *notes))
    fingerprint = digest([(table.name, table.fingerprint) for table in tables])
    joins = _joins(tables, fingerprint, cache)
    return Dataset(tuple(tables), fingerprint, dictionaries.merged(tables), joins)


def _groups(found: list[Source], stack: bool) -> list[list[Source]]:
    if not stack:
        return [[source] for source in found]
    if len(found) > 1 and any(source.path is None or source.is_stdin for source in found):
        raise DataError("Only files can be stacked. Use pd.concat for DataFrames.")
    return [found]


def _tables(
    group: list[Source],
    cache: Cache,
    options: ReadOptions,
    dictionaries: Dictionaries,
    progress: Progress | None,
) -> list[Table]:
    first = group[0]
    paths = [source.path for source in group if source.path]
    if paths:
        rules = [{} if first.is_stdin else dictionaries.reading_rules(path) for path in paths]
        stored = _stored_files(paths, first.is_stdin, cache, options, rules, progress)
    else:
        from .storing import store_frame

        stored = [store_frame(first.frame, cache)]
    originals = () if first.is_stdin else tuple(paths)
    tables = []
    for entry in stored:
        arrow_path = cache.folder / entry["arrow"]
        tables.append(
            Table(
                name=_wished_name(group, entry["part"] if len(stored) > 1 else None),
                arrow_path=arrow_path,
                fingerprint=entry["fingerprint"],
                paths=originals,
                rows=entry["rows"],
                memory_bytes=entry["memory_bytes"],
                columns=tuple(map(Column.from_json, entry["columns"])),
                notes=tuple(Note(**note) for note in entry["notes"]),
                part=entry["part"],
                duplicate_rows=entry["duplicate_rows"],
                sample=tuple(map(tuple, entry["sample"])),
                template=entry["template"],
                aliases=tuple(entry.get("aliases", ())),
                copy_path=None if originals else first.path or arrow_path,
            )
        )
    return tables


def _stored_files(
    paths: list[Path],
    is_stdin: bool,
    cache: Cache,
    options: ReadOptions,
    rules: list[dict[str, Any]],
    progress: Progress | None,
) -> list[dict[str, Any]]:
    for path in paths:
        if path.stat().st_size > limits.MAX_FILE_BYTES:
            gib = limits.MAX_FILE_BYTES // limits.GIB
            raise DataError(f"{path.name} is larger than {gib} GiB. Split it, or export less.")
    # SQLite keeps its latest changes in a second file.
    logs = [Path(f"{path}-wal") for path in paths]
    watched = [*paths, *(log for log in logs if os.path.isfile(log) and log.stat().st_size)]
    before = [signature(path) for path in watched]
    contents = [cache.content_hash(path, if_new=_import_readers) for path in watched]
    labels = ["Standard input" if is_stdin else path.name for path in paths]
    if len(set(labels)) < len(labels):
        labels = [f"{path.parent.name}/{path.name}" for path in paths]
    key = digest(reader_version(), plugin_versions(paths), contents, labels, options, rules)
    stored: list[dict[str, Any]] | None = cache.get(key)
    if stored and all(cache.holds(e["arrow"], e["arrow_bytes"]) for e in stored):
        return stored

    from .reading import read_files
    from .storing import store_recipe

    stored = []
    label = f"Reading {labels[0] if len(labels) == 1 else f'{len(labels)} files'}"
    with Meter(progress, label, size=sum(found[2] for found in before)) as meter:
        for recipe in read_files(paths, labels, options, rules):
            if [signature(path) for path in watched] != before:
                raise DataError(f"{labels[0]} changed while it was read. Wait, and try again.")
            name = f"{key}-{len(stored)}"
            stored.append(store_recipe(recipe, contents, cache, name, meter.profiled))
    cache.put(key, stored)
    cache.evict()
    return stored


def _import_readers() -> None:
    importlib.import_module(".storing", __package__)


def _wished_name(group: list[Source], part: str | None) -> str:
    name = group[0].name
    if len(group) > 1 and not group[0].named_by_caller:
        letters = zip(*(source.name for source in group), strict=False)
        alike = itertools.takewhile(lambda column: len(set(column)) == 1, letters)
        shared = "".join(column[0] for column in alike).rstrip("0123456789-_ .")
        name = shared if len(shared) > 1 else "stacked"
    if part is None:
        return name
    return unpacked_name(part).stem if looks_like_data(part) else f"{name}_{part}"


def _joins(tables: list[Table], fingerprint: str, cache: Cache) -> tuple[Join, ...]:
    if len(tables) < 2:
        return ()
    key = digest(reader_version(), fingerprint)
    stored = cache.get(key)
    if stored is None:
        from .profile.joins import find_joins

        stored = [asdict(join) for join in find_joins(tables)]
        cache.put(key, stored)
    return tuple(Join(**join) for join in stored)
