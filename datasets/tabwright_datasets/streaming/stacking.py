"""This module brings each file into Parquet, and makes one table of several."""

import contextlib
import inspect
import typing
import uuid
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from tabwright_common.sql import literal, quoted

from ..catalog.name_parts import Parts
from ..reading.recipe import Recipe
from ..reading.stacking import differences, merged_notes, unite_renamed
from ..sql_engine import Connection, Relation, one_row, read_parquet, write_parquet
from ..table import TABLE_SLOT as TABLE, Note
from .columnar import rewrite, settle_columns, stream_arrow, stream_parquet
from .csv_query import Surprises
from .delimited import Conversion
from .sizes import format_of, only_blob
from .streamed import CannotStreamError, NoRowsError, Streamed, Work


def stream_files(database: Connection, work: Work, parts: Parts | None, scratch: Path) -> Streamed:
    surprises = Surprises(database)

    def stream(index: int, hints: dict[str, typing.Any]) -> Streamed:
        path, label = work.paths[index], work.labels[index]
        settings, kind = replace(work.settings(index), hints=hints), format_of(path, work.options)
        (folder := scratch / f"{index}-{len(hints)}").mkdir()
        if kind == "delimited":
            blob = only_blob(work.paths, index, label)
            streamed = Conversion(database, surprises, blob, settings, folder).run()
        elif kind in ("parquet", "arrow"):
            is_own = kind == "parquet"
            streamed = stream_parquet(path, index) if is_own else stream_arrow(path, index, folder)
            row_bytes = _row_bytes(database, work, streamed)
            settle_columns(database, streamed, settings, row_bytes, folder / "settled.parquet")
        else:
            raise CannotStreamError(f"{label} is not CSV, Parquet or Arrow")
        if settings.rules.get("drop_duplicates"):
            _drop_duplicates(database, work, streamed, folder / "distinct.parquet")
        return streamed

    if len(work.paths) == 1 and parts is None and not work.options.stack:
        return stream(0, {})
    members = {}
    for index in range(len(work.paths)):
        with contextlib.suppress(NoRowsError):
            members[index] = stream(index, {})
    if not members:
        raise NoRowsError("none of the files has rows")
    if hints := _proven_conventions(members.values()):
        for index, member in members.items():
            if any(note.key in ("decimal_mark_guessed", "order_guessed") for note in member.notes):
                members[index] = stream(index, hints)
    return _stacked(database, work, members, parts, scratch / "stacked.parquet")


def _row_bytes(database: Connection, work: Work, streamed: Streamed) -> float:
    rows = len(read_parquet(database, streamed.path))
    return work.loaded_bytes / len(work.paths) / max(1, rows)


def _drop_duplicates(database: Connection, work: Work, streamed: Streamed, target: Path) -> None:
    table = read_parquet(database, streamed.path)
    before = len(table)
    rewrite(streamed, table.distinct(), _row_bytes(database, work, streamed), target)
    streamed.lines.append(f"{TABLE} = {TABLE}.distinct()")
    count = before - len(read_parquet(database, target))
    streamed.notes.append(Note.of(None, "cleaned", "duplicates_left_out", n=count, reordered=True))


def _proven_conventions(members: Collection[Streamed]) -> dict[str, typing.Any]:
    """One month's 25/03 settles another's 03/04."""
    proven = {
        key: {member.conventions[key] for member in members if key in member.conventions}
        for key in ("decimal", "dayfirst")
    }
    return {key: values.pop() for key, values in proven.items() if len(values) == 1}


def _stacked(
    database: Connection, work: Work, members: dict[int, Streamed], parts: Parts | None, path: Path
) -> Streamed:
    labels = [work.labels[index] for index in members]
    tables = [read_parquet(database, member.path) for member in members.values()]
    # Without rows, these are enough for the rules that compare the columns of files.
    outlines = [Recipe([]) for _ in members]
    for outline, table, member in zip(outlines, tables, members.values(), strict=True):
        outline.scope["table"], outline.notes = table.limit(0).df(), member.notes
    stacked = Streamed(path, ["_parts = []"], imports={"typing", "uuid"})
    stacked.layout = next(iter(members.values())).layout
    if parts is not None:
        stacked.notes += unite_renamed(outlines, labels)
    source = "source"
    while any(source in outline.frame for outline in outlines):
        source += "_file"
    selected = []
    for (index, member), table, outline in zip(members.items(), tables, outlines, strict=True):
        added = {source: work.labels[index], **{k: v[index] for k, v in (parts or {}).items()}}
        selection = _selection(table, list(outline.frame.columns), added)
        selected.append(table.select(selection))
        stacked.lines += [*member.lines, f"_parts.append({TABLE}.select({selection!r}))"]
        stacked.imports |= member.imports
        stacked.helpers |= member.helpers
    stacked.helpers.add(inspect.getsource(stack_parts).rstrip())
    stacked.lines.append(f"{TABLE} = stack_parts(duckdb, _parts)")
    whole = stack_parts(database, selected)
    write_parquet(whole, path, work.loaded_bytes / max(1, sum(map(len, tables))))
    stacked.notes.append(Note.of(source, "stacked", "names_the_part", n=len(work.paths)))
    stacked.notes += merged_notes(outlines, labels)
    stacked.notes += differences(outlines, labels, "stacked" if parts is None else "family")
    stacked.notes += _became_text(whole, selected, labels)
    return stacked


def _selection(table: Relation, names: list[str], added: dict[str, int | str]) -> str:
    counts = one_row(table, [f"count({quoted(name)})" for name in table.columns])
    # A column with no values has no say in the type.
    cells = [quoted(name) if n else "NULL" for name, n in zip(table.columns, counts, strict=True)]
    listed = [f"{cell} AS {quoted(name)}" for cell, name in zip(cells, names, strict=True)]
    listed = ["*"] if all(counts) and names == table.columns else listed
    return ", ".join([*listed, *(f"{literal(v)} AS {quoted(name)}" for name, v in added.items())])


def _became_text(whole: Relation, parts: list[Relation], labels: list[str]) -> Iterator[Note]:
    kinds = [dict(zip(part.columns, map(str, part.types), strict=True)) for part in parts]
    for name, kind in zip(whole.columns, map(str, whole.types), strict=True):
        texts = [label for label, own in zip(labels, kinds, strict=True) if own.get(name) == kind]
        if kind == "VARCHAR" and any(own.get(name, kind) not in (kind, '"NULL"') for own in kinds):
            yield Note.of(name, "mixed", "types_differ", cells={"found": texts[:1]})


def stack_parts(database: typing.Any, parts: list[typing.Any]) -> typing.Any:
    """Stack DuckDB relations by the names of their columns."""
    while len(parts) > 1:
        names = [f"_part_{uuid.uuid4().hex}" for _ in parts]
        for name, part in zip(names, parts, strict=True):
            part.create_view(name)
        parts = [
            database.sql(" UNION ALL BY NAME ".join(f"FROM {name}" for name in names[n : n + 30]))
            for n in range(0, len(names), 30)
        ]
    return parts[0]
