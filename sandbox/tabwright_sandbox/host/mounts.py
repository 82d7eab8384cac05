"""This module shows tables on disk to a container, without a copy wherever that can be done.

A hard link would count as a change to the user's file, so a large one gets a mount of its own.
"""

import shutil
import threading
from collections.abc import Callable
from pathlib import Path

from tabwright_common.parquet import parquet_files
from tabwright_sandbox.host.folder import (
    SandboxFolder,
    is_large,
    link_or_copy,
    make_readable_folder,
    version,
)
from tabwright_sandbox.protocol.limits import MIB

_PRIVATE = "not every user may read it, or it holds links"
_LABELLED = "a mount would have to change its SELinux label"


class Mounts:
    def __init__(
        self, folder: SandboxFolder, home: Path, notice: Callable[[str], None] | None
    ) -> None:
        self._folder, self._home, self._notice = folder, home.resolve(), notice
        self._places: dict[object, Path] = {}
        self._mounted: dict[Path, Path] = {}
        self._lock = threading.Lock()

    def wanted(self) -> dict[Path, Path]:
        """Give each place under the folder's `data`, with what a container must mount there."""
        with self._lock:
            return {place: path for place, path in self._mounted.items() if path.exists()}

    def expect(self, path: Path) -> None:
        """Have the first container mount a file that may turn out to stay on disk."""
        path = path.resolve()
        if path.suffix == ".parquet" and path.is_file() and self._suits_a_mount(path):
            self.share(path)

    def share(self, path: Path, name: str | None = None) -> Path:
        """Give the place under the folder's `data` of a table, or with `name` of any file."""
        path = path.resolve(strict=True)
        with self._lock:
            if (key := (version(path), name)) not in self._places:
                place = self._folder.new_place(path, name)
                if self._suits_a_mount(path):
                    make_readable_folder(place) if path.is_dir() else place.touch()
                    self._mounted[place] = path
                else:
                    self._copy(path, place, _PRIVATE if self._folder.may_link else _LABELLED)
                self._places[key] = place
            return self._places[key]

    def copy_instead(self) -> None:
        """Call when the engine refuses the mounts, as Docker Desktop does outside its shares."""
        with self._lock:
            while self._mounted:
                place, path = self._mounted.popitem()
                place.rmdir() if place.is_dir() else place.unlink()
                self._copy(path, place, "Docker could not mount it")

    def _suits_a_mount(self, path: Path) -> bool:
        files = parquet_files(path)
        if path.is_relative_to(self._home) or not is_large(path) or not self._folder.may_link:
            return False
        folders = {folder for file in files for folder in file.parents[: _depth(file, path)]}
        return all(
            not item.is_symlink() and item.stat().st_mode & rights == rights
            for items, rights in ((files, 0o004), (folders, 0o005))
            for item in items
        )

    def _copy(self, path: Path, place: Path, reason: str) -> None:
        files, ours = parquet_files(path), path.is_relative_to(self._home)
        if self._notice and not ours and is_large(path):
            size = sum(file.stat().st_size for file in files)
            self._notice(
                f"Copying {path.name} ({size // MIB:,} MiB) for the sandbox, because {reason}. "
                "`sandbox=local` needs no copy."
            )
        try:
            for file in files:
                target = place / file.relative_to(path)
                for folder in reversed(target.parents[: _depth(file, path)]):
                    # The guest lists them, to find the parts.
                    folder.mkdir(exist_ok=True)
                    folder.chmod(0o755)
                link_or_copy(file, target, link=ours and self._folder.may_link)
        except OSError:
            shutil.rmtree(place.parent, ignore_errors=True)
            raise


def _depth(file: Path, root: Path) -> int:
    return len(file.parts) - len(root.parts)
