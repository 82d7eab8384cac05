"""This module chooses the tables for a question, without a model, and indexes all of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from tabwright_common.roles import name_suggests
from tabwright_common.spelling import bare_name

from ..dataset import Dataset
from ..errors import DataError
from ..table import Table
from .facts import Facts, literal
from .layout import size_of, take
from .mentions import listed_values
from .ranking import rank

# These weigh a table's names, its columns, what is written about it, and its values.
WEIGHTS = (4, 2, 1, 0.7)
VALUES_RANKED, COLUMNS_LISTED = 400, 50
# A family beyond these is described by its last member, until code needs all of it.
FAMILY_FILES, FAMILY_BYTES = 40, 64 << 20
# A database's table beyond this is described by its first rows, and copied only for code.
GLANCE_ROWS = 50_000


def ranked_tables(facts: Facts, tables: Sequence[Table], question: str) -> list[Table]:
    """The best match comes first. Its dictionary and its lookups follow close behind."""
    about = _said_in_documents(facts.dataset, tables)
    texts = [_fields(facts, table, about[table.name]) for table in tables]
    ranked = [tables[number] for number in rank(question, texts, WEIGHTS)]
    guides = facts.dataset.dictionary.borrowed
    close = {guides.get((t.name, name)) for t in ranked[:3] for name in t.column_names}
    keys = {
        bare_name(name)
        for t in ranked[:2]
        for name in t.column_names
        if name_suggests("identifier", name)
    }
    linked = [
        table
        for table in tables
        if table.name in close or (table.columns and bare_name(table.columns[0].name) in keys)
    ]
    return list({t.name: t for t in (*ranked[:4], *linked[:4], *ranked, *tables)}.values())


def readable(dataset: Dataset, table: Table) -> tuple[Dataset, Table]:
    """Give a table with its profile if it can be read, and the dataset that it was read into."""
    is_large = len(table.members) > FAMILY_FILES or (
        table.members and sum(path.stat().st_size for path in table.paths) > FAMILY_BYTES
    )
    name = table.members[-1] if is_large else table.name
    with suppress(DataError):
        if table.origin:
            return dataset.glance(table, GLANCE_ROWS)
        if not table.is_read:
            dataset = dataset.read([name])
            found = next(other for other in dataset.tables if other.name == name)
            return dataset, _by_one_member(table, found) if is_large else found
    return dataset, table


def index_lines(facts: Facts, tables: Sequence[Table], room: int) -> tuple[list[str], bool]:
    """Give a line for each table, and whether there was room for their columns."""
    lines = []
    for table in tables:
        lines.append(index_line(facts, table))
        if len(lines) % 100 == 0 and size_of(lines) > room:
            break
    if size_of(lines) <= room:
        return lines, True
    return take([facts.size(table, brief=True) for table in tables], room, "more tables")[0], False


def index_line(facts: Facts, table: Table) -> str:
    # The catalog's guess at a header may be a row of values, unless several files share it.
    are_known = table.is_read or table.members or table.origin
    names = table.column_names if are_known or facts.is_open else ()
    listed = " ".join(literal(name, 60) for name in names[:COLUMNS_LISTED])
    return "; ".join(
        filter(None, (facts.size(table), listed + " …" * bool(names[COLUMNS_LISTED:])))
    )


def _by_one_member(family: Table, member: Table) -> Table:
    own = set(member.column_names)
    added = family.columns[family.column_names.index("source") :]
    return replace(
        family,
        arrow_path=member.profiled_path,
        rows=member.rows,
        columns=(*member.columns, *(column for column in added if column.name not in own)),
        notes=(*family.notes, *member.notes),
    )


def _fields(facts: Facts, table: Table, about: str) -> tuple[str, str, str, str]:
    names = " ".join([table.name, table.label.rpartition("/")[0], *table.members[:300]])
    meanings = (facts.meaning(table, name) for name in (None, *table.column_names))
    written = " ".join(filter(None, [*meanings, about, table.layout.title]))
    return names, " ".join(table.column_names), written, " ".join(_values(facts, table))


def _values(facts: Facts, table: Table) -> Iterator[str]:
    shared = [
        c for c in table.columns if c.type == "text" and facts.share_of(table, c) == "samples"
    ]
    listed = listed_values(table) if shared else {}
    for column in shared:
        if column.name != "source" or not table.members:
            values = listed.get(column.name, [])[: VALUES_RANKED // len(shared)]
            yield from (value[:80] for value in values)


def _said_in_documents(dataset: Dataset, tables: Sequence[Table]) -> dict[str, str]:
    """A document's line that names a file says what the file is about."""
    about: dict[str, str] = defaultdict(str)
    text = "\n".join(document.text[:200_000] for document in dataset.documents)
    for table in tables[:2_000] if text else ():
        for name in (*(path.name for path in table.paths[:1]), table.name):
            if (at := text.find(name)) >= 0:
                about[table.name] = text[text.rfind("\n", 0, at) + 1 :][:400].split("\n\n")[0]
                about[table.name] = about[table.name].split("\n-")[0].split("\n|")[0]
                break
    return about
