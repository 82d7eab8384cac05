"""This module brings each file into Parquet, and makes one table of several."""

import inspect
import typing
import uuid
from dataclasses import replace
from pathlib import Path

from ..catalog.name_parts import Parts
from ..reading.recipe import Recipe
from ..reading.stacking import differences, merged_notes, unite_renamed
from ..sql_engine import Connection, literal, quoted, read_parquet, write_parquet
from ..table import TABLE_SLOT as TABLE, Note
from .columnar import rewrite, settle_columns, stream_arrow, stream_parquet
from .csv_query import Surprises
from .delimited import Conversion
from .sizes import format_of, only_blob
from .streamed import CannotStreamError, Streamed, Work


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

    members = [stream(index, {}) for index in range(len(work.paths))]
    if len(members) == 1 and parts is None and not work.options.stack:
        return members[0]
    if hints := _proven_conventions(members):
        for index, member in enumerate(members):
            if any("which is a guess" in note.message for note in member.notes):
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
    message = f"Duplicate rows were left out, as the dictionary says: {count:,}."
    message += " The others are no longer in the file's order."
    streamed.notes.append(Note(None, "cleaned", message, message))


def _proven_conventions(members: list[Streamed]) -> dict[str, typing.Any]:
    """One month's 25/03 settles another's 03/04."""
    proven = {
        key: {member.conventions[key] for member in members if key in member.conventions}
        for key in ("decimal", "dayfirst")
    }
    return {key: values.pop() for key, values in proven.items() if len(values) == 1}


def _stacked(
    database: Connection, work: Work, members: list[Streamed], parts: Parts | None, target: Path
) -> Streamed:
    tables = [read_parquet(database, member.path) for member in members]
    # Without rows, these are enough for the rules that compare the columns of files.
    outlines = [Recipe([]) for _ in members]
    for outline, table, member in zip(outlines, tables, members, strict=True):
        outline.scope["table"], outline.notes = table.limit(0).df(), member.notes
    stacked = Streamed(
        target, ["_parts = []"], imports={"typing", "uuid"}, layout=members[0].layout
    )
    if parts is not None:
        stacked.notes += unite_renamed(outlines, work.labels)
    source = "source"
    while any(source in outline.frame for outline in outlines):
        source += "_file"
    selected = []
    for index, (member, table, outline) in enumerate(zip(members, tables, outlines, strict=True)):
        pairs = zip(table.columns, outline.frame.columns, strict=True)
        listed = [f"{quoted(old)} AS {quoted(new)}" for old, new in pairs]
        listed = listed if table.columns != list(outline.frame.columns) else ["*"]
        added = {source: work.labels[index], **{k: v[index] for k, v in (parts or {}).items()}}
        selection = ", ".join(
            [*listed, *(f"{literal(v)} AS {quoted(k)}" for k, v in added.items())]
        )
        selected.append(table.select(selection))
        stacked.lines += [*member.lines, f"_parts.append({TABLE}.select({selection!r}))"]
        stacked.imports |= member.imports
        stacked.helpers |= member.helpers
    stacked.helpers.add(inspect.getsource(stack_parts).rstrip())
    stacked.lines.append(f"{TABLE} = stack_parts(duckdb, _parts)")
    row_bytes = work.loaded_bytes / max(1, sum(map(len, tables)))
    write_parquet(stack_parts(database, selected), target, row_bytes)
    message = f"Says which of {len(members)} parts each row came from."
    stacked.notes += [Note(source, "stacked", message), *merged_notes(outlines, work.labels)]
    stacked.notes += differences(outlines, work.labels, "stacked" if parts is None else "family")
    return stacked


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
