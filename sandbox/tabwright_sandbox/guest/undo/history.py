"""This module keeps a journal for each of a kernel's latest cells."""

import ast
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from .. import chance, charts, sql
from ..watch.cell import Watch
from .journal import Journal, Unsure
from .reach import Reach, reach_of

# Enough for a turn with all its looks.
_MAX_CELLS = 12
# What the journals keep alive is memory that the code cannot use.
_SHARE_OF_MEMORY = 8


class History:
    def __init__(
        self, namespace: dict[str, Any], watch: Watch, tables: Iterable[pd.DataFrame]
    ) -> None:
        self._namespace, self._watch, self._tables = namespace, watch, tables
        self._journals: list[Journal] = []
        self._is_fresh = True

    def before(self, code: str) -> None:
        """Call before each cell. The first needs no journal: a fresh kernel is as good."""
        if self._is_fresh:
            self._is_fresh = False
            return
        most_bytes = sql.room.memory_bytes // _SHARE_OF_MEMORY
        try:
            journal = Journal(self._namespace, most_bytes)
            self._note(journal, _reach(code))
        except Exception:
            self._journals.clear()
            return
        kept = self._journals
        kept.append(journal)
        while len(kept) > _MAX_CELLS or sum(one.bytes for one in kept) > most_bytes:
            del kept[0]

    def go_back(self, cells: int) -> bool:
        """Take back the latest cells. After False, the kernel's state is unknown."""
        # A thread that a cell left behind could change anything.
        if cells > len(self._journals) or threading.active_count() > 1:
            return False
        try:
            charts.discard()
            for _ in range(cells):
                self._journals.pop().go_back()
        except Exception:
            self._journals.clear()
            return False
        return True

    def _note(self, journal: Journal, reach: Reach) -> None:
        if not reach.is_traceable:
            raise Unsure
        names = self._namespace
        journal.note_items(names)
        journal.note_all(map(names.get, reach.read))
        changed = journal.frames if reach.writes_in_place else []
        if changed and self._has_views_of(changed):
            raise Unsure
        held = {id(item): item for item in (*map(names.get, reach.bound), *changed)}
        journal.charge(self._own_bytes(held.values()))
        self._note_libraries(journal)
        self._note_watcher(journal)

    def _has_views_of(self, frames: list[Any]) -> bool:
        """An array that shares a frame's values would miss a write, once pandas copies first."""
        arrays = [item for item in self._namespace.values() if isinstance(item, np.ndarray)]
        return any(
            isinstance(block.values, np.ndarray) and np.may_share_memory(block.values, array)
            for block in self._own_blocks(frames)
            for array in arrays
        )

    def _own_blocks(self, frames: Iterable[Any]) -> Iterator[Any]:
        """The loaded tables stay in memory and are copied on a write, with or without a journal."""
        tables: Iterable[Any] = self._tables
        loaded = {id(block.refs) for table in tables for block in table._mgr.blocks}
        return (b for frame in frames for b in frame._mgr.blocks if id(b.refs) not in loaded)

    def _own_bytes(self, items: Iterable[object]) -> int:
        """Estimate what the journal keeps alive, if the cell lets go of these."""
        frames, size = [], 0
        for item in items:
            parts = item.values() if isinstance(item, dict) else item
            is_short = isinstance(item, list | tuple | dict) and len(item) <= 1000
            for part in parts if is_short else [item]:  # type: ignore[attr-defined]
                if isinstance(part, pd.DataFrame | pd.Series):
                    frames.append(part)
                else:
                    size += part.nbytes if isinstance(part, np.ndarray) else sys.getsizeof(part)
        return size + sum(block.values.nbytes for block in self._own_blocks(frames))

    def _note_libraries(self, journal: Journal) -> None:
        journal.on_going_back(chance.mark())
        journal.on_going_back(sql.mark())
        journal.on_going_back(charts.mark())
        journal.note_items(warnings.filters)
        groups = [vars(pd.options)["d"]]
        while groups:
            groups += (item for item in journal.note_items(groups.pop()) if type(item) is dict)

    def _note_watcher(self, journal: Journal) -> None:
        """A receipt must not tell of a step that was taken back. Older operations never change."""
        watch = self._watch
        holders = [watch, watch.recorder, watch.context, watch.sql]
        holders += {*watch.recorder.variables.values(), *watch.recorder._objects.values()}
        for holder in filter(None, holders):
            for part in journal.note_items(vars(holder)):
                if part is not self._namespace:
                    journal.note_items(part)


def _reach(code: str) -> Reach:
    try:
        with warnings.catch_warnings(action="ignore"):
            return reach_of(ast.parse(code))
    except SyntaxError:
        return Reach()
