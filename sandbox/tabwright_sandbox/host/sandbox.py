"""This module opens a sandbox, and takes kernels from it."""

import itertools
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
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
        self,
        kind: Literal["docker", "local"],
        launcher: Launcher,
        options: SandboxOptions,
        fall_back: Callable[[str], Launcher] | None = None,
    ) -> None:
        """`fall_back` gives the local launcher, when told why the first guest never got ready.

        Its kernels are then lost, as with any guest that breaks, before any code has run.
        """
        self._kind, self._fall_back = kind, fall_back
        self.options = options
        self.turns = Turns()
        self._launcher = launcher
        self._numbers = itertools.count()
        self._relaunching = threading.RLock()
        self._retired: list[Link] = []
        self._ended: str | None = None
        try:
            self._link = self._launch()
        except BaseException:
            launcher.close()
            raise

    @property
    def kind(self) -> Literal["docker", "local"]:
        """Tell where the next kernel will run."""
        link = self._link
        never_started = link.lost and not (link.ready or link.fatal)
        return "local" if never_started and self._fall_back and not local_problem() else self._kind

    @property
    def usable(self) -> bool:
        return not self._ended and not self._link.fatal

    def prepare(self, tables: Mapping[str, Path]) -> None:
        """Start loading the tables and a spare kernel, without waiting for either."""
        with self._shared(tables, ()) as (link, data):
            link.send({"do": "prepare", "data": data})

    def kernel(
        self, tables: Mapping[str, Path], *, seed: int = 0, files: Sequence[Path] = ()
    ) -> Kernel:
        """Give a fresh kernel with `files` to read, and each Arrow file as a DataFrame.

        A Parquet file, or a folder of them, is a table that stays on disk.
        """
        with self._shared(tables, files) as (link, data):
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

    def _launch(self) -> Link:
        return Link(self._launcher.launch(), has_stand_in=self._fall_back is not None)

    def _live_link(self) -> Link:
        with self._relaunching:
            if self._link.lost and self._link.fatal:
                self._end(self._link.lost)
            elif (self._link.lost or self._launcher.outdated) and not self._ended:
                self._retired = [link for link in (*self._retired, self._link) if not link.lost]
                try:
                    if self._link.ready:
                        # Code that breaks its container must not earn a weaker sandbox by that.
                        self._fall_back = None
                    elif self._fall_back and self._link.lost:
                        failed, self._launcher = self._launcher, self._fall_back(self._link.lost)
                        self._kind, self._fall_back = "local", None
                        failed.close()
                    old, self._link = self._link, self._launch()
                    # Only now, so that the sandbox never seems unusable to other threads.
                    old.retire()
                except SandboxError as error:
                    self._end(str(error))
            if self._ended:
                self._link.abandon(self._ended, fatal=True)
                raise SandboxError(self._ended)
            return self._link

    @contextmanager
    def _shared(
        self, tables: Mapping[str, Path], files: Sequence[Path]
    ) -> Iterator[tuple[Link, Message]]:
        """Yield a guest that is not replaced meanwhile, and the paths at which it sees these."""
        while True:
            self._live_link()
            launcher = self._launcher
            try:
                data = {
                    "tables": [[name, launcher.share_table(path)] for name, path in tables.items()],
                    "files": [launcher.share_file(path) for path in files],
                }
            except OSError as error:
                if launcher is self._launcher:
                    raise SandboxError(f"Cannot give the sandbox a file: {error}") from error
            with self._relaunching:
                link = self._live_link()
                if launcher is self._launcher:
                    yield link, data
                    return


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

    if options.kind == "docker" or options.runtime:
        return Sandbox("docker", DockerLauncher(options, progress, notice), options)

    def fall_back(failure: str | SandboxError) -> Launcher:
        if problem := local_problem():
            raise SandboxError(f"{failure} There is no local sandbox here: {problem}.")
        if notice:
            notice(f"Using the local sandbox. {getattr(failure, 'cause', failure)}")
        return LocalLauncher(options)

    try:
        return Sandbox("docker", DockerLauncher(options, progress, notice), options, fall_back)
    except SandboxError as error:
        return Sandbox("local", fall_back(error), options)
