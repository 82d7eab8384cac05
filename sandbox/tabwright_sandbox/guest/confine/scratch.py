"""This module measures and removes folders that untrusted code has written to."""

import contextlib
import os
import stat
from collections.abc import Container, Mapping

from ...protocol.limits import MAX_SCRATCH_FILES


class SharedRoot:
    """This holds a folder for each kernel, where no Landlock keeps them out of each other's.

    It cannot be listed, so a kernel cannot find another's folder, and it can be swept.
    """

    def __init__(self, root: str) -> None:
        self._root = root
        self._listing = os.open(root, os.O_RDONLY)
        os.chmod(root, 0o300)

    def sweep(self, keep: Container[str]) -> None:
        for name in os.listdir(self._listing):
            if name not in keep:
                path = os.path.join(self._root, name)
                try:
                    os.unlink(path)
                except IsADirectoryError:
                    os.chmod(path, 0o700)
                    remove_tree(path)
                except FileNotFoundError:
                    pass


def is_overfull(folder: str, most_bytes: int, unlisted: Mapping[int, int]) -> bool:
    """`unlisted` are the sizes, by inode, of files that are deleted but still take up room."""
    sizes = dict(unlisted)
    pending = [folder]
    try:
        while pending:
            with contextlib.suppress(FileNotFoundError), os.scandir(pending.pop()) as entries:
                for entry in entries:
                    with contextlib.suppress(FileNotFoundError):
                        sizes[entry.inode()] = entry.stat(follow_symlinks=False).st_size
                    if len(sizes) > MAX_SCRATCH_FILES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
    except OSError:
        # A folder too deep or too private to measure could hide anything.
        return True
    return sum(sizes.values()) > most_bytes


def deleted_but_open(pid: int, spill: str) -> tuple[dict[int, int], dict[int, int]]:
    """Give the sizes of such files outside the folder `spill`, and of those inside it."""
    sizes: tuple[dict[int, int], dict[int, int]] = {}, {}
    with contextlib.suppress(OSError):
        for name in os.listdir(f"/proc/{pid}/fd"):
            with contextlib.suppress(OSError):
                file = os.stat(link := f"/proc/{pid}/fd/{name}")
                if stat.S_ISREG(file.st_mode) and file.st_nlink == 0:
                    spilled = bool(spill) and os.readlink(link).startswith(spill)
                    sizes[spilled][file.st_ino] = file.st_size
    return sizes


def remove_tree(root: str) -> bool:
    """Remove a folder whatever its depth and modes, following no link. True when it is gone."""
    pending = [root]
    while pending:
        folder = pending.pop()
        with contextlib.suppress(OSError):
            for entry in list(os.scandir(folder)):
                if not entry.is_dir(follow_symlinks=False):
                    _remove_file(entry.path)
                    continue
                # Moving each folder up to the root keeps every path short.
                os.chmod(entry.path, 0o700)
                moved = os.path.join(root, os.urandom(8).hex())
                os.rename(entry.path, moved)
                pending.append(moved)
            if folder != root:
                os.rmdir(folder)
    with contextlib.suppress(OSError):
        os.rmdir(root)
    return not os.path.lexists(root)


def _remove_file(path: str) -> None:
    if os.name == "nt":
        os.chmod(path, stat.S_IWRITE)
    os.unlink(path)
