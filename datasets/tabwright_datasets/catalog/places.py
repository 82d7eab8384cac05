"""Tables that stand in for earlier ones take their order and their variable names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..table import Table


@dataclass(frozen=True, slots=True)
class Place:
    """This is an earlier table's variable, and the file and sheet that it came from."""

    name: str
    file: str | None = None
    part: str | None = None


def take_places(
    tables: Sequence[Table], from_folder: Sequence[bool], places: Sequence[Place]
) -> list[Table]:
    """Match by position, but sheets and a folder's files by name, as nobody chose their order."""
    free = dict(enumerate(places))
    taken: dict[int, int] = {}

    def claim(position: int, *, by_file: bool) -> None:
        table = tables[position]
        for number, place in free.items():
            if place.part == table.part and (not by_file or place.file == table.paths[0].name):
                taken[position] = number
                del free[number]
                return

    for position in range(len(tables)):
        if from_folder[position]:
            claim(position, by_file=True)
    for position, table in enumerate(tables):
        if position not in taken and table.part is not None and _has_siblings(table, tables):
            claim(position, by_file=False)
    rest = [position for position in range(len(tables)) if position not in taken]
    taken.update(zip(rest, free, strict=False))
    placed = [
        replace(tables[p], name=places[taken[p]].name) for p in sorted(taken, key=taken.__getitem__)
    ]
    return placed + [tables[position] for position in rest if position not in taken]


def _has_siblings(table: Table, tables: Sequence[Table]) -> bool:
    return sum(other.paths == table.paths for other in tables) > 1
