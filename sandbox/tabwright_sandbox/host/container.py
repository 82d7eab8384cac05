"""The guest runs in a Docker container, and is reached through its standard streams."""

import contextlib
import os
import socket
import struct
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

from tabwright_common.text import printable
from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.host.engine import Engine, find_engine
from tabwright_sandbox.host.folder import SandboxFolder, is_large
from tabwright_sandbox.host.link import GUEST_ARGUMENTS, MAX_COMPLAINT_BYTES, guest_environment
from tabwright_sandbox.host.mounts import Mounts
from tabwright_sandbox.host.options import SandboxOptions
from tabwright_sandbox.host.zone import share_zone
from tabwright_sandbox.protocol.execution import stays_on_disk
from tabwright_sandbox.protocol.frames import read_exactly
from tabwright_sandbox.protocol.limits import MAX_SCRATCH_BYTES

LABEL = "tabwright.sandbox"
_DATA, _SCRATCH, _SPILL, _MARKER = "/data", "/scratch", "/spill", "mounted"
_NOBODY = 65534
_MAX_TASKS = 1024
_STREAM_HEADER = struct.Struct("!B3xI")
_STDOUT = 1


class DockerLauncher:
    def __init__(
        self,
        options: SandboxOptions,
        progress: Callable[[str, float, float | None], None] | None,
        notice: Callable[[str], None] | None,
    ) -> None:
        self._options = options
        self._progress, self._notice = progress, notice
        self._engine = find_engine()
        self._api = self._engine.connect()
        # Beside the cache, so that tables can be linked instead of copied.
        self._folder = SandboxFolder(options.home / "sandboxes", self._engine)
        (self._folder.data / _MARKER).touch()
        self._mounts = Mounts(self._folder, options.home, notice)
        self._mounted: dict[Path, Path] = {}
        for path in options.expected:
            with contextlib.suppress(OSError, ValueError):
                self._mounts.expect(path)

    @property
    def outdated(self) -> bool:
        return not self._mounts.wanted().keys() <= self._mounted.keys()

    def launch(self) -> "DockerGuest":
        self._mounted = self._mounts.wanted()
        try:
            return self._launch()
        except SandboxError as error:
            if not self._mounted or "mount" not in str(error.__cause__).lower():
                raise
        try:
            self._mounts.copy_instead()
        except OSError as error:
            raise SandboxError(f"Cannot give the sandbox a file: {error}") from error
        return self.launch()

    def _launch(self) -> "DockerGuest":
        from docker.errors import DockerException

        from tabwright_sandbox.image import ensure_image

        api, packages = self._api, self._options.packages
        name = f"tabwright-{os.urandom(8).hex()}"
        try:
            self._check_runtime()
            image = ensure_image(
                api, packages=packages, progress=self._progress, notice=self._notice
            )
            self._folder.remove_later(name)
            self._create(image, name)
            streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
            guest = DockerGuest(api.attach_socket(name, streams), self._engine, name)
            try:
                api.start(name)
            except BaseException:
                guest.release()
                raise
        except (DockerException, OSError) as error:
            raise SandboxError(self._explain(error)) from error
        return guest

    def share_table(self, path: Path) -> str:
        if stays_on_disk(path):
            return self._inside(self._mounts.share(path))
        return f"{_DATA}/{self._folder.stage(path, immutable=True)}"

    def share_file(self, path: Path) -> str:
        if path.is_dir() or is_large(path):
            return self._inside(self._mounts.share(path, path.name))
        return f"{_DATA}/{self._folder.stage(path, immutable=False)}"

    def close(self) -> None:
        self._folder.close()
        self._api.close()

    def _inside(self, place: Path) -> str:
        return str(PurePosixPath(_DATA, *place.relative_to(self._folder.data).parts))

    def _create(self, image: str, name: str) -> None:
        memory, spill = self._options.memory_bytes, self._options.spill_bytes
        mounts = [
            {"Type": "bind", "Source": str(path), "Target": self._inside(place), "ReadOnly": True}
            for place, path in {self._folder.data: self._folder.data, **self._mounted}.items()
        ]
        if spill:
            # It is on the engine's disk, outside the memory limit, and goes with the container.
            mounts.append({"Type": "volume", "Target": _SPILL})
        # Room for several kernels, so that one which fills its share does not starve the rest.
        scratch = f"rw,noexec,nosuid,nodev,size={4 * MAX_SCRATCH_BYTES}"
        scratch += f",uid={_NOBODY},gid={_NOBODY},mode=0700"
        environment = guest_environment() | share_zone(self._folder.data, _DATA)
        # Written out, because the SDK's helper adds the user's proxy settings to the environment.
        config = {
            "Image": image,
            "Entrypoint": ["python", *GUEST_ARGUMENTS],
            "Cmd": [str(memory), str(spill), _SPILL, f"{_DATA}/{_MARKER}"],
            "Env": [f"{key}={value}" for key, value in environment.items()],
            "User": f"{_NOBODY}:{_NOBODY}",
            "WorkingDir": _SCRATCH,
            "Labels": {LABEL: str(os.getpid())},
            "AttachStdin": True,
            "OpenStdin": True,
            "StdinOnce": True,
            "NetworkDisabled": True,
            "HostConfig": {
                "AutoRemove": True,
                "NetworkMode": "none",
                "IpcMode": "none",
                "ReadonlyRootfs": True,
                "CapDrop": ["ALL"],
                "SecurityOpt": ["no-new-privileges"],
                "Memory": memory,
                "MemorySwap": memory,
                "PidsLimit": _MAX_TASKS,
                "Tmpfs": {_SCRATCH: scratch},
                "Mounts": mounts,
                "LogConfig": {"Type": "none"},
                "Runtime": self._options.runtime or "",
            },
        }
        self._api.create_container_from_config(config, name)

    def _check_runtime(self) -> None:
        """A missing runtime should not be found out only after a long build."""
        runtime = self._options.runtime
        if runtime and "." not in runtime and runtime not in self._api.info().get("Runtimes", ()):
            raise SandboxError(self._no_runtime())

    def _no_runtime(self) -> str:
        return (
            f"Docker has no runtime called {self._options.runtime}. Install it and register it "
            "with the engine (for gVisor: `runsc install`), or leave out `runtime=`."
        )

    def _explain(self, error: Exception) -> str:
        said = printable(str(getattr(error, "explanation", None) or error))
        if self._options.runtime and "unknown" in said.lower() and "runtime" in said.lower():
            return self._no_runtime()
        if "bind source path" in said or "mounts denied" in said.lower():
            return (
                f"Docker cannot see {self._options.home}. Use an engine on this computer and share "
                "that folder with it, or set TABWRIGHT_HOME to a folder that is shared."
            )
        if not hasattr(error, "explanation"):
            return _engine_gone(self._engine)
        return f"Docker could not start the sandbox: {said}"


class DockerGuest:
    def __init__(self, attachment: Any, engine: Engine, name: str) -> None:
        self._attachment = attachment
        # The SDK gives a file over a unix socket, and the socket itself otherwise.
        self._socket = getattr(attachment, "_sock", attachment)
        self._socket.settimeout(None)
        self._engine = engine
        self._name = name
        self._unread = 0
        self._errors = b""

    def read(self, size: int) -> bytes:
        while not self._unread:
            stream, length = _STREAM_HEADER.unpack(read_exactly(self._receive, _STREAM_HEADER.size))
            if stream == _STDOUT:
                self._unread = length
                continue
            while length:
                chunk = read_exactly(self._receive, min(length, MAX_COMPLAINT_BYTES))
                self._errors = (self._errors + chunk)[-MAX_COMPLAINT_BYTES:]
                length -= len(chunk)
        data = self._receive(min(size, self._unread))
        self._unread -= len(data)
        return data

    def _receive(self, size: int) -> bytes:
        return bytes(self._socket.recv(size))

    def write(self, data: memoryview) -> int:
        return int(self._socket.send(data[: 1 << 20].tobytes()))

    def kill(self) -> None:
        with contextlib.suppress(Exception):
            self._socket.shutdown(socket.SHUT_RDWR)

    def release(self) -> None:
        for part in (getattr(self._attachment, "_response", None), self._attachment, self._socket):
            if part is not None:
                with contextlib.suppress(Exception):
                    part.close()

    def examine(self) -> str:
        try:
            api = self._engine.connect()
        except SandboxError as error:
            raise SandboxError(_engine_gone(self._engine)) from error
        # A guest that hangs does not notice the end of its input.
        with api, contextlib.suppress(OSError):
            api.remove_container(self._name, force=True, v=True)
        return self._errors.decode(errors="replace")


def _engine_gone(engine: Engine) -> str:
    return f"The Docker engine at {engine.address} went away. Start Docker, and try again."
