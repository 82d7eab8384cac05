"""Tables that stand in for earlier ones take their order and their variable names."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..table import Table
from .name_parts import pattern_of


@dataclass(frozen=True, slots=True)
class Place:
    """This is an earlier table's variable, with the file, sheet and columns that it had."""

    name: str
    file: str | None = None
    part: str | None = None
    columns: tuple[str, ...] | None = None
    family: bool | None = None


def place_of(table: Table) -> Place:
    file = table.paths[0].name if table.paths and not table.members else None
    return Place(table.name, file, table.part, table.column_names, bool(table.members) or None)


def match_places(tables: Sequence[Table], places: Sequence[Place]) -> dict[int, int]:
    """Give the place that each table takes, both by their numbers."""
    new, taken = list(map(place_of, tables)), dict[int, int]()
    free = dict(enumerate(places))

    def pair(key: Callable[[Place], object], among: Sequence[int]) -> None:
        """Equal keys pair off in order, if there are as many on either side."""
        sides: dict[object, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, items in enumerate(({n: new[n] for n in among if n not in taken}, free)):
            for number, item in items.items():
                if found := key(item):
                    sides[item.family, found][side].append(number)
        for ours, theirs in sides.values():
            if len(ours) == len(theirs):
                taken.update(zip(ours, theirs, strict=True))
                for number in theirs:
                    del free[number]

    everyone = range(len(new))
    # A database's tables go by name. Their order changes whenever one is added.
    listed = {n for n in everyone if tables[n].origin and tables[n].part and tables[1:]}
    pair(lambda place: place.name, sorted(listed))
    if not listed and not any(table.label for table in tables) and _moved_on(new, places):
        pair(lambda _: True, everyone)
    pair(lambda place: place.file and (place.name, place.file, place.part), everyone)
    pair(lambda place: place.file and (place.file, place.part), everyone)
    pair(lambda place: (place.file or place.columns) and place.name, everyone)
    # A new export beside the ones that are known is one more, and stands in for none.
    placed = {new[number].name for number in taken}
    joining = {n for table in tables if placed & set(table.members) for n in table.members}
    patterns = Counter(pattern_of(place.file) for place in places if place.file)
    pair(
        lambda p: p.file and patterns[pattern_of(p.file)] == 1 and (pattern_of(p.file), p.part),
        everyone,
    )
    others = [n for n in everyone if new[n].name not in joining]
    in_file = Counter(table.paths for table in tables)
    pair(lambda place: place.part, [n for n in others if in_file[tables[n].paths] > 1])
    pair(lambda place: frozenset(place.columns or ()), others)
    for family in (None, True):
        ours = [n for n in others if n not in taken and n not in listed and new[n].family == family]
        theirs = [n for n, place in free.items() if place.family == family]
        # Nobody chose the order of a folder's files.
        if len(ours) == len(theirs) == 1 or not any(tables[n].label for n in ours):
            for number, place in zip(ours, theirs, strict=False):
                if len(places) == 1 or _may_stand_in(new[number], places[place]):
                    taken[number] = place
    return taken


def _moved_on(new: Sequence[Place], old: Sequence[Place]) -> bool:
    """February and March, given for January and February, are meant in that order."""
    shapes = [[(p.part, p.columns) for p in side if not p.family] for side in (new, old)]
    return shapes[0] == shapes[1] and {p.file for p in new} != {p.file for p in old}


def _may_stand_in(new: Place, old: Place) -> bool:
    return not old.columns or not set(old.columns).isdisjoint(new.columns or ())
