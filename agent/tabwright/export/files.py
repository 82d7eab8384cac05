"""Writing a user's file so that it is either whole or not there."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from tabwright.types.errors import InputError


def check_target(path: str | os.PathLike[str], *, force: bool) -> None:
    """Raises `InputError` if `path` cannot be written, so that no work is spent first."""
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
    """Yields a temporary path with the same suffix, and moves it to `path` if all goes well."""
    path = Path(path)
    check_target(path, force=force)
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".tabwright-{secrets.token_hex(8)}{path.suffix}")
    with _explained(path):
        try:
            # A private file's successor is never readable by others, not even while it is written.
            temporary.touch(0o600 if target.exists() else 0o666, exist_ok=False)
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            if force:
                with contextlib.suppress(FileNotFoundError):
                    shutil.copymode(target, temporary)
                temporary.replace(target)
            elif not _move_if_absent(temporary, target):
                raise _already_there(path)
        finally:
            temporary.unlink(missing_ok=True)


def _move_if_absent(source: Path, target: Path) -> bool:
    try:
        # Unlike a rename, a link fails if the file has appeared in the meantime.
        os.link(source, target)
    except OSError:
        # FAT and some network drives have no links.
        if target.exists():
            return False
        source.replace(target)
    return True


def _already_there(path: Path) -> InputError:
    return InputError(f"{path} already exists. Choose another name, or replace it with --force.")


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Close it if it is open in another program, or choose another place."
        ) from error
