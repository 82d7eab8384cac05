"""This module opens a sandbox, and takes kernels from it."""

import itertools
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, Protocol, Self

from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.host.kernel import Kernel
from tabwright_sandbox.host.link import Guest, Link
from tabwright_sandbox.host.local import LocalLauncher, local_problem
from tabwright_sandbox.host.options import SandboxOptions
from tabwright_sandbox.host.turns import Turns
from tabwright_sandbox.protocol.frames import Message
from tabwright_sandbox.protocol.limits import MIB

__all__ = ["Kernel", "Sandbox", "SandboxOptions", "open_sandbox"]

MIN_MEMORY_BYTES = 128 * MIB
_GET_DOCKER = "Install or start Docker (https://docs.docker.com/get-docker/)"


class Launcher(Protocol):
    """A launcher starts guests, and gives the paths at which they see the host's files."""

    @property
    def outdated(self) -> bool:
        """Tell whether a table has been shared that only a new guest can see."""

    def launch(self) -> Guest: ...

    def share_table(self, path: Path) -> str: ...

    def share_file(self, path: Path) -> str: ...

    def close(self) -> None: ...


class Sandbox:
    """Many threads may use a sandbox. A guest that breaks is replaced for the next kernel."""

    def __init__(
        self, kind: Literal["docker", "local"], launcher: Launcher, options: SandboxOptions
    ) -> None:
        self.kind = kind
        self.options = options
        self.turns = Turns()
        self._launcher = launcher
        self._numbers = itertools.count()
        self._relaunching = threading.RLock()
        self._retired: list[Link] = []
        self._ended: str | None = None
        try:
            self._link = Link(launcher.launch())
        except BaseException:
            launcher.close()
            raise

    @property
    def usable(self) -> bool:
        return not self._ended and not self._link.fatal

    def prepare(self, tables: Mapping[str, Path]) -> None:
        """Start loading the tables and a spare kernel, without waiting for either."""
        self._live_link()
        data = self._share(tables, ())
        self._live_link().send({"do": "prepare", "data": data})

    def kernel(
        self, tables: Mapping[str, Path], *, seed: int = 0, files: Sequence[Path] = ()
    ) -> Kernel:
        """Give a fresh kernel with `files` to read, and each Arrow file as a DataFrame.

        A Parquet file, or a folder of them, is a table that stays on disk.
        """
        self._live_link()
        data = self._share(tables, files)
        with self._relaunching:
            link = self._live_link()
            return Kernel(link, next(self._numbers), data, seed, self.options.memory_bytes)

    def make_room(self) -> None:
        """End every kernel and drop every table, for code that is to have all the memory."""
        self._live_link().send({"do": "clear"})

    def close(self) -> None:
        """This returns at once, and the janitor removes what is left."""
        self._end("The sandbox was closed.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _end(self, reason: str) -> None:
        if not self._ended:
            self._ended = reason
            for link in (self._link, *self._retired):
                link.abandon(reason, fatal=True)
            self._launcher.close()

    def _live_link(self) -> Link:
        with self._relaunching:
            if self._link.lost and self._link.fatal:
                self._end(self._link.lost)
            elif (self._link.lost or self._launcher.outdated) and not self._ended:
                self._retired = [link for link in (*self._retired, self._link) if not link.lost]
                try:
                    old, self._link = self._link, Link(self._launcher.launch())
                    # Only now, so that the sandbox never seems unusable to other threads.
                    old.retire()
                except SandboxError as error:
                    self._end(str(error))
            if self._ended:
                self._link.abandon(self._ended, fatal=True)
                raise SandboxError(self._ended)
            return self._link

    def _share(self, tables: Mapping[str, Path], files: Sequence[Path]) -> Message:
        launcher = self._launcher
        try:
            return {
                "tables": [[name, launcher.share_table(path)] for name, path in tables.items()],
                "files": [launcher.share_file(path) for path in files],
            }
        except OSError as error:
            raise SandboxError(f"Cannot give the sandbox a file: {error}") from error


def open_sandbox(
    options: SandboxOptions,
    progress: Callable[[str, float, float | None], None] | None = None,
    notice: Callable[[str], None] | None = None,
) -> Sandbox:
    """Launch a sandbox, and return while it is still importing its libraries."""
    if options.memory_bytes < MIN_MEMORY_BYTES:
        raise SandboxError(f"The sandbox needs at least `memory={MIN_MEMORY_BYTES // MIB}m`.")
    if options.kind == "local":
        if options.runtime:
            raise SandboxError("`runtime=` needs Docker. Leave it out, or use `sandbox=docker`.")
        if problem := local_problem():
            raise SandboxError(f"There is no local sandbox here: {problem}. {_GET_DOCKER}.")
        return Sandbox("local", LocalLauncher(options), options)

    from tabwright_sandbox.host.container import DockerLauncher

    try:
        return Sandbox("docker", DockerLauncher(options, progress, notice), options)
    except SandboxError as error:
        if options.kind == "docker" or options.runtime:
            raise
        if problem := local_problem():
            raise SandboxError(f"{error} There is no local sandbox here: {problem}.") from error
        if notice:
            notice(f"Using the local sandbox. {getattr(error, 'cause', error)}")
    return Sandbox("local", LocalLauncher(options), options)
