"""This module writes how the data was read, and what state it is in."""

from collections.abc import Iterator

from tabwright.export.document import Block, Section
from tabwright.values.format import format_moment, format_value
from tabwright.views.blocks import Bullets, Grid, Text
from tabwright.views.notes import note_text
from tabwright.views.wording import Words
from tabwright.workflows.notebook.opening import Opening
from tabwright_common.text import shorten
from tabwright_datasets import Column, Dataset, Table

COLUMNS_LISTED, NOTES_LISTED = 30, 20


def data_section(dataset: Dataset, opening: Opening, words: Words) -> Section:
    blocks: list[Block] = []
    for table, load in zip(dataset.tables, opening.loads, strict=False):
        blocks += [*_about(table, words), *_profile(table, words)]
        blocks += [load.output, load] if load.output and load.shown else [load]
    joins = tuple(
        words.sentences(
            words("join", left=f"{j.left}.{j.left_column}", right=f"{j.right}.{j.right_column}"),
            words("unmatched", table=j.left, n=j.unmatched_rows) if j.unmatched_rows else "",
        )
        for j in dataset.joins[:NOTES_LISTED]
    )
    return Section("data", words("data"), (*blocks, *[Bullets(joins)] * bool(joins)))


def source_of(table: Table, words: Words) -> str:
    if copy := table.origin:
        time = copy.as_of and format_moment(copy.as_of)
        return words(
            "copy_of", address=table.files[0].name if table.files else copy.address, time=time
        )
    return words.listed((path.name for path in table.paths), 4) or words("in_memory")


def _about(table: Table, words: Words) -> Iterator[Block]:
    source = source_of(table, words)
    if table.part:
        source = words("part_of", part=table.part, source=source)
    columns = words("columns", n=len(table.columns))
    gaps = sorted((column for column in table.columns if column.missing), key=lambda c: -c.missing)
    listed = words.listed((f"{column.name} ({column.missing:,})" for column in gaps), 5)
    repeated = (
        words("said_duplicates", n=n) if (n := table.duplicate_rows) else words("no_duplicates")
    )
    text = words.sentences(
        words("table_from", n=table.rows, rows=table.rows, columns=columns, source=source),
        "" if table.paths_to_reread else words("copied"),
        words("some_missing", columns=listed) if gaps else words("no_missing"),
        "" if table.on_disk else repeated,
    )
    yield Text(text, label=words("labelled", label=table.name, text="").strip())
    notes = [
        note_text(note, words, advice=False) for note in table.notes if note.kind != "duplicates"
    ]
    if notes:
        more = len(notes) - NOTES_LISTED
        rest = [words("and_more", items="…", n=more)] if more > 0 else []
        yield Bullets((*notes[:NOTES_LISTED], *rest))


def _profile(table: Table, words: Words) -> Iterator[Block]:
    header = tuple(map(words, ("column", "type", "missing", "distinct", "values")))
    rows = tuple(
        (
            column.name,
            words(f"type_{column.type}"),
            f"{column.missing:,}",
            ""
            if column.distinct is None
            else f"{'~' * ('distinct' in column.estimated)}{column.distinct:,}",
            _values(column, words),
        )
        for column in table.columns[:COLUMNS_LISTED]
    )
    yield Grid(header, rows)
    if len(table.columns) > COLUMNS_LISTED:
        yield Text(words("cut_columns", shown=COLUMNS_LISTED, total=len(table.columns)), "aside")


def _values(column: Column, words: Words) -> str:
    if column.minimum is not None:
        return words(
            "range",
            low=format_value(column.minimum, rounded=True),
            high=format_value(column.maximum, rounded=True),
        )
    common = [shorten(str(value), 24) for value, _ in column.frequent[:4]]
    return words.listed([*common, *["…"] * (column.distinct != len(common) > 0)])
