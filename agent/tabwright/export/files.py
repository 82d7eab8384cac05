"""This module writes a user's file so that it is either whole or not there."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from tabwright.errors import InputError
from tabwright_common.files import atomic_write


def check_target(path: str | os.PathLike[str], *, force: bool) -> None:
    """Raise `InputError` if `path` cannot be written, so that no work is spent first."""
    path = Path(path)
    with _explained(path):
        folder = Path(os.path.realpath(path)).parent
        if path.exists() and not path.is_file():
            kind = "a folder" if path.is_dir() else "not an ordinary file"
            raise InputError(f"{path} is {kind}. Give the name of a file to write.")
        if path.exists() and not force:
            raise _already_there(path)
        if not folder.is_dir():
            raise InputError(f"The folder {folder} does not exist. Create it, or choose another.")
        if not os.access(folder, os.W_OK | os.X_OK):
            raise InputError(f"The folder {folder} is not writable. Choose another.")


@contextlib.contextmanager
def writing(path: str | os.PathLike[str], *, force: bool) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, and move it to `path` if all goes well."""
    path = Path(path)
    check_target(path, force=force)
    with _explained(path):
        try:
            with atomic_write(path, replace=force) as draft:
                yield draft
        except FileExistsError:
            raise _already_there(path) from None


def _already_there(path: Path) -> InputError:
    return InputError(
        f"{path} already exists. Choose another name, or replace it with `force=True`."
    )


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Close it if it is open in another program, or choose another place."
        ) from error
