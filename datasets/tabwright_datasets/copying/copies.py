"""This module remembers the latest copy of each thing, and when copies were last declared old."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..cache import Cache, digest

# Raise it when the same table would be copied differently.
FORMAT = 1


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


class Copies:
    """Each copy has a name of its own, since an earlier one may be in use."""

    def __init__(self, cache: Cache, address: str) -> None:
        self._cache, self._address = cache, address

    def recall(self, *what: object) -> Any:
        return self._cache.get(digest(FORMAT, self._address, what))

    def keep(self, value: object, *what: object) -> None:
        self._cache.put(digest(FORMAT, self._address, what), value)

    @property
    def refreshed(self) -> str:
        """Copies from before this time are made again, so that old and new rows are not joined."""
        return str(self.recall("refreshed") or "")

    def refresh(self) -> None:
        self.keep(now(), "refreshed")

    def name_for(self, name: str, as_of: str) -> str:
        safe = "".join(c if c.isalnum() or c in " -_." else "_" for c in name)
        return f"{digest(self._address, name, as_of)}.{safe[-60:].rstrip(' .')}"

    def latest(self, *what: object) -> dict[str, Any] | None:
        """Give the record of a copy, whose `file` is whole and in the cache."""
        record: dict[str, Any] | None = self.recall(*what)
        return record if record and self._cache.holds(record["file"]) else None

    def record(self, file: str, as_of: str, details: dict[str, Any], *what: object) -> Any:
        record = {"file": file, "as_of": as_of, **details}
        self.keep(record, *what)
        self._cache.evict_now_and_then()
        return record

    def path(self, file: str) -> Path:
        return self._cache.folder / file
