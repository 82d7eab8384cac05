"""Every path from the assistant is checked here against the folders that the server was given."""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tabwright.api.data import as_input_error, files_behind
from tabwright.errors import InputError
from tabwright_datasets.addresses import is_address, located


class Folders:
    def __init__(self, sources: Sequence[str], home: Path) -> None:
        folders = [source for source in sources if not is_address(source)]
        # The assistant knows an address by its public form, and never sees its password.
        with as_input_error():
            self.addresses = {located(s): s for s in sources if is_address(s)}
        self.roots = [Path(os.path.realpath(os.path.expanduser(folder))) for folder in folders]
        for given, root in zip(folders, self.roots, strict=True):
            if not given or not os.path.isdir(root):
                raise InputError(f"{given} is not a folder. Name the folders that hold the data.")
        self._home = Path(os.path.realpath(home))

    def to_read(self, names: Sequence[str]) -> list[str]:
        if not names:
            raise InputError(f"Name at least one file or folder under {self._listed()}.")
        return [self._address(name) or str(self._readable(name)) for name in names]

    def to_write(self, name: str) -> Path:
        """Give the path with no link left in it, so that what is checked is what is written."""
        if not self.roots:
            raise InputError("This server was started with no folder, so it can write no file.")
        with _explained(name):
            return self._inside(self.roots[0] / os.path.expanduser(name), name)

    def _address(self, name: str) -> str | None:
        if name in self.addresses:
            return self.addresses[name]
        if is_address(name.strip()) or not self.roots:
            raise InputError(f"This server was not started with that. Stay in {self._listed()}.")
        return None

    def _readable(self, name: str) -> Path:
        if name.strip() in ("", "-"):
            raise InputError(f"{name!r} is not a file. Name one under {self._listed()}.")
        with _explained(name):
            places = [root / os.path.expanduser(name) for root in self.roots]
            # Only a place inside counts, so that no reply tells what exists outside.
            given = next((p for p in places if self._holds(_real(p)) and p.exists()), places[0])
            path = self._inside(given, name)
            if path.is_file() and self._holds(_real(given.parent)):
                # A link keeps its own name and its own folder's dictionary, as on the command line.
                path = _real(given.parent) / given.name
            elif path.exists() and not (path.is_dir() or path.is_file()):
                raise InputError(f"{name} is not an ordinary file. Name a data file or a folder.")
            for behind in files_behind(path):
                self._inside(behind, f"{behind.name}, which would be read for {name},")
            return path

    def _inside(self, path: Path, label: str) -> Path:
        real = _real(path)
        if not self._holds(real):
            raise InputError(f"{label} is outside this server's folders. Stay in {self._listed()}.")
        return real

    def _holds(self, real: Path) -> bool:
        """The log and the cache hold data from anywhere, so a folder above them leaves them out."""
        return any(
            real.is_relative_to(root)
            and (root.is_relative_to(self._home) or not real.is_relative_to(self._home))
            for root in self.roots
        )

    def _listed(self) -> str:
        return ", ".join(map(str, [*self.roots, *self.addresses]))


def _real(path: str | Path) -> Path:
    real = Path(os.path.realpath(path))
    # At a loop of links, realpath gives up and leaves the links after it unresolved.
    if any(os.path.islink(part) for part in (real, *real.parents)):
        raise OSError(errno.ELOOP, "it leads through a loop of links")
    return real


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{name[:200]!r} cannot be used: {cause}. Check the path.") from error
