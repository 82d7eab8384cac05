"""This package gives a model the facts about a dataset, within a budget of characters."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..dataset import Dataset
from ..table import Table
from .choosing import index_line, index_lines, ranked_tables, readable
from .facts import Facts, Share, literal
from .layout import Page, fit_in_full, fit_tables, size_of, take
from .mentions import mentioned_lines
from .passages import passages_for, whole_text

# Kept free whatever the question, so that `tables` can be cached as a prefix.
SHARE_FOR_MENTIONS = 0.18
SHARE_FOR_DOCUMENTS, SHARE_FOR_INDEX, SHARE_IN_FULL = 0.25, 0.35, 0.6
FEW_TABLES, MOST_IN_FULL = 3, 10


@dataclass(frozen=True, slots=True)
class Outline:
    # The same for every question.
    tables: str
    # What bears on this question and `tables` lacks: tables in full, passages, columns and values.
    mentioned: str
    # These tables are described in full. The others are only in the index.
    described: frozenset[str] = frozenset()
    # Some text of each of these documents is in the outline.
    documents: tuple[str, ...] = ()


def outline(
    dataset: Dataset, *, question: str, share: Share, hidden: Collection[str] = (), budget: int
) -> Outline:
    """`hidden` names columns, as `column` or `table.column`, whose values stay private."""
    if share not in ("schema", "stats", "samples"):
        raise ValueError(f"share must be schema, stats or samples, not {share!r}")
    facts, tables = Facts(dataset, share, hidden), dataset.without_members()
    for_documents = int(budget * SHARE_FOR_DOCUMENTS)
    besides, shown = _besides_tables(facts, for_documents)
    room = int(budget * (1 - SHARE_FOR_MENTIONS)) - size_of(besides)
    asked: dict[str, str] = {}
    if has_passages := facts.is_open and len(shown) < len(dataset.documents):
        longer = [document for document in dataset.documents if document.name not in shown]
        asked = passages_for(longer, question, for_documents - size_of(besides))

    page = None
    if all(table.is_read for table in tables):
        fit = fit_tables if len(tables) <= FEW_TABLES else fit_in_full
        page = fit(facts, tables, room - (for_documents - size_of(besides)) * has_passages)
    if page:
        stable, chosen = page.lines, []
    else:
        index, has_columns = index_lines(facts, tables, int(room * SHARE_FOR_INDEX))
        stable = ["index of all tables:", *index]
        room += int(budget * SHARE_FOR_MENTIONS / 2) - size_of([*stable, *asked.values()])
        page = _chosen(facts, tables, question, room, has_columns)
        chosen = page.lines
    varying = [*chosen, *asked.values()]
    left = budget - size_of([*stable, *besides, *varying])
    for line in mentioned_lines(facts, page, question):
        if len(line) < left:
            varying.append(line)
            left -= len(line) + 1
    described = frozenset(table.name for table in page.tables)
    return Outline("\n".join([*stable, *besides]), "\n".join(varying), described, (*shown, *asked))


def profiles(
    dataset: Dataset, names: Collection[str], *, share: Share, hidden: Collection[str], budget: int
) -> str:
    """Describe the tables that a model asks about."""
    tables = []
    for table in [table for table in dataset.tables if table.name in names][:MOST_IN_FULL]:
        dataset, table = readable(dataset, table)
        tables.append(table)
    facts = Facts(dataset, share, hidden)
    return fit_tables(facts, [t for t in tables if t.rows or t.is_read], budget, alone=True).text


def _besides_tables(facts: Facts, room: int) -> tuple[list[str], list[str]]:
    """Give what was left out and the documents, and the names of those that are there whole."""
    dataset = facts.dataset
    skipped = sorted(dataset.skipped, key=lambda item: not item.is_data)
    # Why a file could not be read may quote it.
    lines = [
        f"not read: {literal(item.file)}: "
        + literal(item.reason if facts.is_open or not item.is_data else "It is faulty.")
        for item in skipped[:200]
    ]
    lines = take(lines, room // 6, "more skipped files")[0]
    listed = [f"document {literal(d.name)}: {len(d.text)} characters" for d in dataset.documents]
    lines += take(listed, room // 5, "more documents")[0]
    whole = []
    if facts.is_open:
        fits = sum(len(d.text) + len(d.name) + 30 for d in dataset.documents) < 0.6 * room
        for document in sorted(dataset.documents, key=lambda document: len(document.text)):
            if size_of([*lines, text := whole_text(document)]) > room * (1 if fits else 0.4):
                break
            lines.append(text)
            whole.append(document.name)
    return lines, whole


def _chosen(facts: Facts, tables: Sequence[Table], question: str, room: int, indexed: bool) -> Page:
    """The best tables are described in full. The next get their columns, unless `indexed`."""
    page, ranked = Page(), ranked_tables(facts, tables, question)
    known, page.omitted = take(facts.dictionary_lines(), room // 5, "more terms and notes")
    for_joins = room // 12
    room -= size_of(known) + for_joins
    in_full = room if indexed else int(room * SHARE_IN_FULL)
    for table in ranked[:MOST_IN_FULL]:
        least = len(index_line(facts, table)) + 350
        share = min(in_full - size_of(page.lines), max(in_full // 3, least))
        if share < least and page.tables:
            break
        dataset, table = readable(facts.dataset, table)
        facts.take_in(dataset, table)
        if table.is_read or table.rows:
            page.add(fit_tables(facts, [table], share, alone=True))
    described = {table.name for table in page.tables}
    for table in () if indexed else ranked[:200]:
        if (
            table.name not in described
            and size_of([*page.lines, line := index_line(facts, table)]) <= room
        ):
            page.lines.append(line)
    shelf, read = facts.dataset.shelf, [table for table in page.tables if table.is_read]
    joins = shelf.joins_among(read) if shelf else ()
    page.lines += take(list(map(facts.join_line, joins)), for_joins, "more joins")[0] + known
    return page
