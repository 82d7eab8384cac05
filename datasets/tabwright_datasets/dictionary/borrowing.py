"""A table that describes the columns of another is used as its dictionary."""

import re
from collections import defaultdict
from dataclasses import replace

from tabwright_common.spelling import bare_name

from ..cache import Cache, digest, reader_version
from ..dataset import Dataset
from ..table import Column, Table

MOST_ROWS, FEWEST_DESCRIBED = 5_000, 2
EXPLAINING = re.compile(
    "desc|meaning|defin|label|comment|note|expla|bedeutung|beschreibung|说明|含义|描述|定义|注|中文",
    re.IGNORECASE,
)


def with_borrowed(dataset: Dataset, cache: Cache) -> Dataset:
    """What the user wrote in the dictionary wins."""
    if len(dataset.tables) < 2:
        return dataset
    tables = [table for table in dataset.tables if table.is_read]
    owners = defaultdict(list)
    for table in tables:
        for name in table.column_names:
            owners[bare_name(name)].append((table, name))
    meanings, borrowed = dict(dataset.dictionary.meanings), dict(dataset.dictionary.borrowed)
    for guide in (table for table in tables if table.rows <= MOST_ROWS and not table.members):
        described = defaultdict(list)
        entries = _entries(guide, set(owners), cache)
        for key, meaning in entries.items():
            for table, name in owners.get(key, ()):
                described[table.name, len(table.columns)].append((name, meaning))
        for (table_name, width), found in described.items():
            if table_name != guide.name and len(found) >= max(FEWEST_DESCRIBED, width / 2):
                for name, meaning in found:
                    if (table_name, name) not in meanings:
                        meanings[table_name, name], borrowed[table_name, name] = meaning, guide.name
    known = replace(dataset.dictionary, meanings=meanings, borrowed=borrowed)
    return replace(dataset, dictionary=known)


def _explains(column: Column) -> bool:
    """A list of states beside a table with a column for each state is no dictionary."""
    texts = [str(value) for value, _ in column.frequent]
    phrases = sum(text[:1].isalpha() and (" " in text or not text.isascii()) for text in texts)
    is_prose = column.unique and 4 * phrases >= 3 * len(texts)
    return is_prose or bool(EXPLAINING.search(column.name))


def _entries(table: Table, names: set[str], cache: Cache) -> dict[str, str]:
    """Pair a column that holds names of columns with the table's wordiest other column."""
    texts = [column for column in table.columns if column.type == "text"]
    keys = [
        column
        for column in texts
        if 2 * sum(bare_name(value) in names for value, _ in column.frequent) > len(column.frequent)
        and 2 * (column.distinct or 0) > table.rows
    ]
    others = [column for column in texts if keys and column is not keys[0] and _explains(column)]
    if not others:
        return {}
    wanted = keys[0].name, max(others, key=lambda column: column.longest or 0).name
    key = digest(reader_version(), "meanings", table.profiled_path.name, wanted)
    entries: dict[str, str] | None = cache.get(key)
    if entries is None:
        from pyarrow import feather

        stored = feather.read_table(table.profiled_path)
        pairs = zip(*(stored[name].to_pylist() for name in wanted), strict=True)
        cache.put(key, entries := {bare_name(k): str(text) for k, text in pairs if k and text})
    return entries
