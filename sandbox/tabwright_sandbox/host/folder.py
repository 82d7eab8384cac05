"""This module defines a sandbox's private folder on the host, and the janitor that removes it."""

import contextlib
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.host.janitor import FOLDER_PREFIX, claim


class SandboxFolder:
    def __init__(self, parent: Path, engine: Sequence[str] = ()) -> None:
        """`engine` tells the janitor where any containers will be."""
        self.folder = parent.absolute() / f"{FOLDER_PREFIX}{os.urandom(8).hex()}"
        self.data = self.folder / "data"
        self._staged: dict[tuple[Path, int, int, bool], str] = {}
        self._lock = threading.Lock()
        self._claim: int | None = None
        # Only an engine that is not on a unix socket needs the SDK, and so site-packages.
        flags = ["-P"] if engine and not engine[0].startswith("unix://") else ["-I", "-S"]
        script = Path(__file__).with_name("janitor.py")
        self._janitor = subprocess.Popen(
            [sys.executable, *flags, script, self.folder, *engine],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        try:
            for folder in (parent.parent, parent):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700)
            self._claim = claim(str(self.folder))
            _make_readable_folder(self.data)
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
                _make_readable_folder(target.parent)
                if immutable and status.st_mode & 0o004:
                    with contextlib.suppress(OSError):
                        os.link(path.resolve(), target)
                if not target.exists():
                    shutil.copyfile(path, target)
                    target.chmod(0o444)
                self._staged[key] = target.relative_to(self.data).as_posix()
            return self._staged[key]

    def remove_later(self, container: str) -> None:
        self._tell(container)

    def close(self) -> None:
        descriptor, self._claim = self._claim, None
        if descriptor is not None:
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


def _make_readable_folder(folder: Path) -> None:
    folder.mkdir()
    folder.chmod(0o711)
