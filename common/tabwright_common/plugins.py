"""A registry holds our own models, readers or checks, and those that other packages add."""

import logging
import threading
from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Registry(Generic[T]):
    """Each entry is named as an entry point is, by "module:attribute", and is imported late."""

    def __init__(self, group: str, ours: Mapping[str, str], fits: Callable[[Any], bool]) -> None:
        self.group, self._ours, self._fits = group, ours, fits
        self._plugins: dict[str, T] | None = None
        self._lock = threading.Lock()
        self.skipped: dict[str, str] = {}
        """Each broken plugin has a sentence here that names it and its fault."""

    def get(self, name: str) -> T | None:
        if name in self._ours:
            found: T = resolve_name(self._ours[name])
            return found
        return self.plugins().get(name)

    def ours(self) -> dict[str, T]:
        return {name: resolve_name(target) for name, target in self._ours.items()}

    def plugins(self) -> dict[str, T]:
        with self._lock:
            if self._plugins is None:
                self._plugins = self._load()
            return self._plugins

    def _load(self) -> dict[str, T]:
        from importlib.metadata import entry_points

        loaded = {}
        for entry in entry_points(group=self.group):
            try:
                if entry.name in self._ours or entry.name in loaded:
                    raise ValueError("its name is taken")
                if not self._fits(plugin := entry.load()):
                    raise TypeError(f"{entry.value} is not what {self.group} takes")
                loaded[entry.name] = plugin
            except (Exception, SystemExit) as error:
                package = entry.dist.name if entry.dist else entry.module
                self.skipped[entry.name] = (
                    f"The plugin {entry.name!r} of {package} was skipped "
                    f"({type(error).__name__}: {error!s:.200}). Mend or uninstall it."
                )
                logging.getLogger("tabwright").warning(self.skipped[entry.name])
        return loaded
