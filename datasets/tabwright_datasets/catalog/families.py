"""Files with the same columns are a family, which is one more table."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tabwright_common.spelling import bare_name
from tabwright_common.text import common_start

from ..cache import digest
from ..table import Column, Note, Table
from .name_parts import Parts, missing_periods, name_parts, pattern_of, series_pattern

UNNAMED = re.compile(r"column_\d+|Unnamed: \d+|\d+")


@dataclass(frozen=True, slots=True)
class Family:
    table: Table
    """It is catalogued, and not yet read."""
    members: tuple[Table, ...]
    parts: Parts


def find_families(tables: Sequence[Table], folders: Sequence[Path]) -> Iterator[Family]:
    """`folders` are those that were given whole, and so can lend a family their name."""
    files = {path for table in tables for path in table.paths}
    in_folder = Counter(folder for path in files for folder in path.parents)
    series: dict[str, set[Path]] = defaultdict(set)
    for path in files:
        if series_pattern(path.name) != path.name:
            series[pattern_of(str(path))].add(path)
    for group in _alike(tables):
        places = _places(group)
        by_folder = defaultdict(list)
        for table in group:
            by_folder[pattern_of(str(places[table.paths].parent))].append(table)
        # Folders that are not named for periods may hold different things in the same columns.
        own = [each for each in by_folder.values() if len(each) > 1 and len(by_folder) > 1]
        for members in (*own, group):
            if len({member.paths for member in members}) == len(members) > 1:
                paths = [places[member.paths] for member in members]
                top = Path(os.path.commonpath(paths))
                is_given = any(top.is_relative_to(folder) for folder in folders)
                within = sum(member.paths[0].is_relative_to(top) for member in members)
                inside = {member.paths for member in members}
                patterns = {pattern_of(str(path)) for path in paths}
                namesakes = {path for pattern in patterns for path in series.get(pattern, ())}
                strays = sorted(path.name for path in namesakes if (path,) not in inside)
                fills_folder = is_given and in_folder[top] == within + len(strays)
                yield _family(members, paths, top, fills_folder, strays)


def _places(group: list[Table]) -> dict[tuple[Path, ...], Path]:
    """A file that was given alone, such as an upload, counts as lying with its series."""
    places = {table.paths: table.paths[0] for table in group}
    names = Counter(path.name for path in places.values())
    homes: dict[str, set[Path]] = defaultdict(set)
    for table in group:
        if table.label:
            homes[pattern_of(table.paths[0].name)].add(table.paths[0].parent)
    for table in group:
        path = table.paths[0]
        folders = homes.get(pattern_of(path.name), ()) if homes else {group[0].paths[0].parent}
        if not table.label and len(folders) == 1 and names[path.name] == 1:
            places[table.paths] = next(iter(folders)) / path.name
    return places


def _family(
    members: list[Table], places: list[Path], top: Path, fills_folder: bool, strays: list[str]
) -> Family:
    paths = tuple(member.paths[0] for member in members)
    shared, parts = name_parts(places)
    if len(shared) < 2 or shared.isdigit():
        folders = [path.parent.name for path in places]
        shared = "".join(common_start(folders)).rstrip("0123456789-_ ") or top.name
        shared += "_files" * ("name_part" in parts)
    name = top.name if fills_folder else shared
    if all(member.part and member.name.endswith(f"_{member.part}") for member in members):
        name += f"_{members[0].part}"
    columns = list(dict.fromkeys(name for member in members for name in member.column_names))
    parts = {f"file_{key}" if key in columns else key: values for key, values in parts.items()}
    notes = []
    if gaps := missing_periods({key.removeprefix("file_"): v for key, v in parts.items()}):
        periods = ", ".join(gaps[:12]) + ", …" * bool(gaps[12:])
        notes.append(Note.of(None, "family", "periods_missing", periods=periods))
    if strays:
        listed = ", ".join(strays[:6]) + ", …" * bool(strays[6:])
        notes.append(Note.of(None, "family", "namesakes_left_out", names=listed))
    table = replace(
        catalogued(name, paths, None, [*columns, "source", *parts]),
        fingerprint=digest([member.fingerprint for member in members]),
        notes=tuple(notes),
        members=tuple(member.name for member in members),
    )
    return Family(table, tuple(members), parts)


def catalogued(name: str, paths: tuple[Path, ...], part: str | None, names: list[str]) -> Table:
    columns = tuple(Column(name, "other", "") for name in names)
    return Table(name, Path(), "", paths, 0, 0, columns, (), part, 0, (), "", is_read=False)


def _alike(tables: Sequence[Table]) -> list[list[Table]]:
    """Group by columns, and then join the groups that are one export with a column changed."""
    shapes = {id(table): frozenset(map(bare_name, table.column_names)) for table in tables}
    in_file = Counter((table.paths, shapes[id(table)]) for table in tables)
    same: dict[tuple[str | None, frozenset[str]], list[Table]] = defaultdict(list)
    for table in tables:
        if len(table.paths) == 1 and not all(map(UNNAMED.fullmatch, table.column_names)):
            # Only sheets that have the same columns need their names to tell them apart.
            part = table.part if in_file[table.paths, shapes[id(table)]] > 1 else None
            same[part, shapes[id(table)]].append(table)
    groups: list[list[Table]] = []
    # Only groups with a file name or a folder in common are compared, to keep this linear.
    leaders: dict[object, list[tuple[frozenset[str], list[Table]]]] = defaultdict(list)
    for (part, columns), group in sorted(same.items(), key=lambda item: -len(item[1])):
        path = group[0].paths[0]
        series, folder = (part, pattern_of(str(path))), (part, path.parent)
        home = next(
            (
                members
                for key, least in ((series, 0.5), (folder, 0.8))
                for theirs, members in leaders[key][:20]
                if len(columns & theirs) >= least * max(2, len(columns), len(theirs))
                and {table.paths for table in group}.isdisjoint(t.paths for t in members)
            ),
            None,
        )
        if home is not None:
            home += group
            continue
        groups.append(group)
        leaders[series].append((columns, group))
        if len(group) > 2:
            leaders[folder].append((columns, group))
    order = {id(table): number for number, table in enumerate(tables)}
    return [sorted(group, key=lambda t: order[id(t)]) for group in groups if len(group) > 1]
