"""`load` catalogs what it is given, reads it if that is cheap, and names the tables."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tabwright_common.text import common_start

from .addresses import WEB
from .cache import Cache, digest, reader_version, signature
from .catalog.documents import read_documents
from .catalog.families import catalogued, find_families
from .catalog.keys import with_key_notes, with_sqlite_keys
from .catalog.names import identifier, variable_names
from .catalog.peeking import peek_safely
from .catalog.places import Place, match_places
from .catalog.sources import Found, Source, gather, looks_like_data, unpacked_name
from .copying.copying_shelf import CopyingShelf
from .copying.opening import check_queries, database_tables, downloaded, from_origin, is_copied
from .dataset import Dataset, Skipped, fingerprint_of
from .dictionary.borrowing import with_borrowed
from .dictionary.declared import with_declared
from .errors import DataError, NoTableError, as_data_error
from .meter import Progress
from .options import ReadOptions
from .placing import Room
from .shelf import Shelf
from .table import Note, Table

DEFAULT_OPTIONS = ReadOptions()
# With more files than this, or more bytes in a folder, each is read when it is first needed.
EAGER_FILES, EAGER_BYTES = 250, 64 << 20
MOST_JOINED = 30


def load(
    sources: object,
    *,
    cache_dir: Path,
    options: ReadOptions = DEFAULT_OPTIONS,
    names: Sequence[str | Place] = (),
    progress: Progress | None = None,
    room: Room | None = None,
) -> Dataset:
    """Read a path, an address, a DataFrame, or a list or dict of them.

    `names` are those of earlier tables, whose places these take. `progress` gets a label, the work
    done and the total, if known; it may be called from another thread. A table that needs more
    than `room` stays on disk.
    """
    with as_data_error(cache_dir):
        shelf = CopyingShelf(Cache(Path(cache_dir)), options, progress, room)
        found = gather(sources, shelf.cache)
        found.sources = [downloaded(source, shelf) for source in found.sources]
        if options.queries:
            check_queries(found.sources, is_rerun=bool(names))
        for folder in found.folders:
            shelf.dictionaries.cover(folder)
        tables = _stacked(found, shelf) if options.stack else _file_tables(found, shelf)
        documents = tuple(read_documents(found.documents, shelf.cache, found.skipped))
        places = [Place(name) if isinstance(name, str) else name for name in names]
        tables = with_key_notes(_with_families(tables, found, places, shelf))
        dataset = Dataset(
            tuple(tables),
            fingerprint_of(tables),
            shelf.dictionaries.merged(tables),
            documents=documents,
            skipped=tuple(found.skipped),
            shelf=shelf,
            notices=tuple(shelf.notices),
        )
        # A fault in the user's own query is best heard of at once.
        needed = [
            t.name for t in tables if t.origin and (t.part in options.queries or not tables[1:])
        ]
        return _related(with_declared(dataset.read(needed) if needed else dataset), shelf)


def _related(dataset: Dataset, shelf: Shelf) -> Dataset:
    """Read the families that are small, and find how the tables bear on each other."""
    for name, family in shelf.families.items():
        sizes = [
            member.memory_bytes if member.is_read else EAGER_BYTES for member in family.members
        ]
        if sum(sizes) < 2 * EAGER_BYTES:
            with suppress(DataError):  # It is said when the family is asked for.
                dataset = dataset.read([name])
    # Two exports may be compared by their key. More are joined only as a family.
    apart = {name for t in dataset.tables for name in (t.members if t.members[2:] else ())}
    tables = [table for table in dataset.tables if table.is_read and table.name not in apart]
    dataset = replace(dataset, joins=shelf.joins_among(tables[:MOST_JOINED]))
    return with_borrowed(dataset, shelf.cache)


def _stacked(found: Found, shelf: Shelf) -> list[Table]:
    group = found.sources
    if any(is_copied(source) or (source.origin and group[1:]) for source in group):
        raise DataError("`stack=True` takes files. For a database, use UNION ALL in `query=`.")
    if len(group) > 1 and any(source.path is None or source.is_stdin for source in group):
        raise DataError("Only files can be stacked. Use pd.concat for DataFrames.")
    name = group[0].name
    if len(group) > 1 and not group[0].named_by_caller:
        shared = "".join(common_start([source.name for source in group])).rstrip("0123456789-_ .")
        name = shared if len(shared) > 1 else "stacked"
    return from_origin(_named(shelf.tables_of(group), name), group[0])


def _file_tables(found: Found, shelf: CopyingShelf) -> list[Table]:
    copied = {id(source) for source in found.sources if is_copied(source)}
    entries = _catalog([s for s in found.sources if id(s) not in copied and not s.origin], shelf)
    tables: list[Table] = []
    failures: list[DataError] = []
    for source in found.sources:
        try:
            if id(source) in copied:
                own = database_tables(source, shelf)
            else:
                own = entries.get(source.path) or with_sqlite_keys(shelf.tables_of([source]))
                own = from_origin(own, source)
            tables += _named_within(own, source)
        except (DataError, PermissionError) as error:
            if isinstance(error, NoTableError) and found.sources[1:]:
                continue
            if not source.label:
                raise
            failures.append(DataError(str(error)))
            found.skipped.append(Skipped(source.label, str(error), is_data=True))
    if not tables:
        raise failures[0] if failures else DataError("The documents hold no table. Name data too.")
    notes = (
        Note.of(None, "skipped", "file_left_out", cells={"error": str(error)}) for error in failures
    )
    return [replace(tables[0], notes=(*tables[0].notes, *notes)), *tables[1:]]


def _catalog(sources: list[Source], shelf: Shelf) -> dict[Path | None, list[Table]]:
    """Give the unread tables of each file that is to wait until it is needed."""
    files = {s.path: (s, signature(s.path)) for s in sources if s.path and not s.is_stdin}
    in_folders = sum(stat[2] for source, stat in files.values() if source.label)
    if len(files) <= EAGER_FILES and (in_folders <= EAGER_BYTES or len(files) == 1):
        return {}
    key = digest(reader_version(), [(str(path), stat) for path, (_, stat) in files.items()])
    if (peeks := shelf.cache.get(key)) is None:
        shelf.cache.put(key, peeks := list(map(peek_safely, files)))
    entries: dict[Path | None, list[Table]] = {}
    spare_files, spare_bytes = EAGER_FILES, EAGER_BYTES
    for (path, (source, stat)), parts in zip(files.items(), peeks, strict=True):
        if parts is None and spare_files and stat[2] < spare_bytes:
            spare_files, spare_bytes = spare_files - 1, spare_bytes - stat[2]
            continue
        if shelf.options.sheet and parts and parts[0][0]:
            parts = [(None, [])]
        known = digest(stat[0], stat[2], shelf.options, shelf.dictionaries.reading_rules(path))
        entries[path] = [
            replace(catalogued("", (path,), *part), fingerprint=known, label=source.label)
            for part in parts or [(None, [])]
        ]
    return entries


def _named_within(tables: list[Table], source: Source) -> list[Table]:
    """A query has its own name. So has a table of a database that was given by its address."""
    is_bare = source.address and source.address.scheme not in WEB and not source.named_by_caller
    own = [table for table in tables if not (is_bare or table.has_note("query"))]
    # The one table of a file has the file's name, with views beside it or without.
    stored = [table for table in own if not table.has_note("view")]
    if len(stored) == len(tables):
        return _named(tables, source.name)
    names = {t.part: t.name for t in (*_named(own, source.name), *_named(stored, source.name))}
    return [replace(table, name=names.get(table.part, str(table.part))) for table in tables]


def _named(tables: list[Table], name: str) -> list[Table]:
    is_one_sheet = sum(not table.layout.is_further for table in tables) == 1

    def wish(table: Table) -> str:
        part = table.caption if is_one_sheet else table.part
        if part is None or (is_one_sheet and not table.layout.is_further):
            return name
        return unpacked_name(part).stem if looks_like_data(part) else f"{name}_{part}"

    return [replace(table, name=wish(table)) for table in tables]


def _with_families(
    tables: list[Table], found: Found, places: list[Place], shelf: Shelf
) -> list[Table]:
    """Add the families, and give every table its variable."""
    count = Counter(identifier(table.name) for table in tables)
    wishes = [
        f"{t.files[0].parent.name}_{t.name}"
        if "/" in t.label and count[identifier(t.name)] > 1
        else t.name
        for t in tables
    ]
    families = list(find_families(tables, found.folders))
    taken = set(map(identifier, wishes))
    wishes += [f.table.name + "_all" * (identifier(f.table.name) in taken) for f in families]
    tables = [*tables, *(family.table for family in families)]
    numbers = {id(table): number for number, table in enumerate(tables)}
    members = {numbers[id(f.table)]: [numbers[id(m)] for m in f.members] for f in families}

    def renamed(names: dict[int, str]) -> list[Table]:
        return [
            replace(tables[n], name=name, members=tuple(names[m] for m in members.get(n, ())))
            for n, name in names.items()
        ]

    names = dict(enumerate(variable_names(wishes)))
    if places:
        matched = match_places(renamed(names), places)
        order = sorted(names, key=lambda n: (matched.get(n, len(places)), n))
        wishes = [places[matched[n]].name if n in matched else names[n] for n in order]
        names = dict(zip(order, variable_names(wishes), strict=True))
        tables = [replace(table, is_new=n not in matched) for n, table in enumerate(tables)]
    shelf.families = {names[number]: f for number, f in zip(members, families, strict=True)}
    return renamed(names)
