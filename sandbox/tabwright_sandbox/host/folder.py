"""This module defines a sandbox's private folder on the host, and the janitor that removes it."""

import contextlib
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from tabwright_common.parquet import parquet_files
from tabwright_common.private import make_private_folder
from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.host.janitor import FOLDER_PREFIX, claim

# Copying less than this is quicker than starting another container.
LARGE_BYTES = 64 << 20
# On Windows, neither Ctrl-C nor closing the terminal may end the janitor.
_APART = sum(
    getattr(subprocess, flag, 0) for flag in ("CREATE_NEW_PROCESS_GROUP", "CREATE_NO_WINDOW")
)


class SandboxFolder:
    def __init__(self, parent: Path, engine: Sequence[str] = (), disk: Path | None = None) -> None:
        """`engine` tells the janitor where any containers will be.

        With `disk`, a second folder is made there, for files that must not be held in memory.
        """
        self.folder = parent.absolute() / f"{FOLDER_PREFIX}{os.urandom(8).hex()}"
        self.on_disk = (disk or parent).absolute() / self.folder.name
        self.data = self.folder / "data"
        self.may_link = True
        """It is false where a file's SELinux label counts, which a hard link would share."""
        self._staged: dict[tuple[Path, int, int, bool], str] = {}
        self._lock = threading.Lock()
        self._claims: list[int | None] = []
        # Only an engine that is not on a unix socket needs the SDK, and so site-packages.
        flags = ["-P"] if engine and not engine[0].startswith("unix://") else ["-I", "-S"]
        script = Path(__file__).with_name("janitor.py")
        self._janitor = subprocess.Popen(
            [sys.executable, *flags, script, self.folder, self.on_disk, *engine],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
            creationflags=_APART,
        )
        try:
            for own in {self.folder, self.on_disk}:
                make_private_folder(own.parent)
                # On Windows that mode would replace the list that it takes from its parent.
                own.mkdir(mode=0o700 if os.name == "posix" else 0o777)
                self._claims.append(claim(str(own)))
            make_readable_folder(self.data)
        except OSError as error:
            self.close()
            raise SandboxError(f"Cannot make a folder for the sandbox: {error}") from error

    def stage(self, path: Path, *, immutable: bool) -> str:
        """Put a file under `data`, with its own name and readable by the container's user."""
        status = path.stat()
        key = (path.absolute(), status.st_size, status.st_mtime_ns, immutable)
        with self._lock:
            if key not in self._staged:
                target = self.data / os.urandom(8).hex() / path.name
                make_readable_folder(target.parent)
                link_or_copy(path, target, link=immutable and self.may_link)
                self._staged[key] = target.relative_to(self.data).as_posix()
            return self._staged[key]

    def new_place(self, path: Path, name: str | None) -> Path:
        """Give a path under `data`. With no `name`, it is for a table on disk.

        A folder never keeps its name, since DuckDB takes any `year=2020` in a path for a column.
        """
        place = self.data / os.urandom(8).hex()
        place /= "table" if path.is_dir() else name or "table.parquet"
        make_readable_folder(place.parent)
        return place

    def remove_later(self, container: str) -> None:
        self._tell(container)

    def close(self) -> None:
        while self._claims:
            if (descriptor := self._claims.pop()) is not None:
                os.close(descriptor)
        self._tell("closed")
        if self._janitor.stdin:
            self._janitor.stdin.close()
        # No thread can start while the interpreter exits, and then none is needed.
        with contextlib.suppress(RuntimeError):
            threading.Thread(target=self._janitor.wait, name="sandbox-janitor", daemon=True).start()

    def _tell(self, line: str) -> None:
        if self._janitor.stdin:
            with contextlib.suppress(OSError, ValueError):
                self._janitor.stdin.write(f"{line}\n".encode())


def is_large(path: Path) -> bool:
    return sum(file.stat().st_size for file in parquet_files(path)) >= LARGE_BYTES


def version(table: Path) -> object:
    """Give a key that changes whenever a table on disk does."""
    states = ((file, file.stat()) for file in parquet_files(table))
    return table, *(
        (file, state.st_ino, state.st_size, state.st_mtime_ns) for file, state in states
    )


def link_or_copy(path: Path, target: Path, *, link: bool) -> None:
    if link and path.stat().st_mode & 0o004:
        with contextlib.suppress(OSError):
            os.link(path.resolve(), target)
    if not target.exists():
        shutil.copyfile(path, target)
        target.chmod(0o444)


def make_readable_folder(folder: Path) -> None:
    folder.mkdir()
    folder.chmod(0o711)
