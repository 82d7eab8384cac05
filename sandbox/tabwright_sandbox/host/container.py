"""The guest runs in a container, which is set up to suit the engine at hand."""

import contextlib
import os
import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

from tabwright_common.text import printable
from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.host.attachment import DockerGuest, engine_gone
from tabwright_sandbox.host.engine import find_engine
from tabwright_sandbox.host.folder import SandboxFolder, is_large
from tabwright_sandbox.host.link import GUEST_ARGUMENTS, guest_environment
from tabwright_sandbox.host.mounts import Mounts
from tabwright_sandbox.host.options import SandboxOptions
from tabwright_sandbox.host.zone import share_zone
from tabwright_sandbox.image import ensure_image
from tabwright_sandbox.image.engine import engine_faults, explain
from tabwright_sandbox.protocol.execution import stays_on_disk
from tabwright_sandbox.protocol.limits import MAX_SCRATCH_BYTES, MIB

LABEL = "tabwright.sandbox"
_DATA, _SCRATCH, _SPILL, _MARKER = "/data", "/scratch", "/spill", "mounted"
_NOBODY = 65534
_MAX_TASKS = 1024
# Under gVisor a fork soon has its own copy of the libraries, and a full container dies as a whole.
_GVISOR_BYTES = 1536 * MIB
# Docker's way to give the scratch space to the guest's user, and Podman's.
_OWNED_BY_NUMBER, _OWNED_BY_USER = f"uid={_NOBODY},gid={_NOBODY}", "U"
_PROXIES = ("http", "https", "ftp", "no")
_LIMIT_DROPPED = re.compile("discarded|ignored", re.IGNORECASE)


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
        self._api = self._engine.connect(notice)
        try:
            info = self._api.info()
        except engine_faults() as error:
            raise SandboxError(self._explain(error)) from error
        self._check(info)
        self._is_snap = str(info.get("DockerRootDir")).startswith("/var/snap/")
        self._has_selinux = any("selinux" in line for line in info.get("SecurityOptions") or ())
        self._is_gvisor = "runsc" in str(options.runtime or info.get("DefaultRuntime"))
        self._scratch_owner = _OWNED_BY_NUMBER
        # Beside the cache, so that tables can be linked instead of copied.
        self._folder = SandboxFolder(options.home / "sandboxes", self._engine)
        self._folder.may_link = not self._has_selinux
        (self._folder.data / _MARKER).touch()
        self._mounts = Mounts(self._folder, options.home, notice)
        self._mounted: dict[Path, Path] = {}
        for path in options.expected:
            with contextlib.suppress(OSError, ValueError):
                self._mounts.expect(path)

    @property
    def outdated(self) -> bool:
        return not self._mounts.wanted().keys() <= self._mounted.keys()

    def launch(self) -> DockerGuest:
        self._mounted = self._mounts.wanted()
        try:
            return self._launch()
        except SandboxError as error:
            said = str(error.__cause__).lower()
            if "mount option" in said and self._scratch_owner == _OWNED_BY_NUMBER:
                self._scratch_owner = _OWNED_BY_USER
                return self.launch()
            if not self._mounted or "mount" not in said:
                raise
        try:
            self._mounts.copy_instead()
        except OSError as error:
            raise SandboxError(f"Cannot give the sandbox a file: {error}") from error
        return self.launch()

    def _launch(self) -> DockerGuest:
        api, packages = self._api, self._options.packages
        name = f"tabwright-{os.urandom(8).hex()}"
        try:
            image = ensure_image(
                api, packages=packages, progress=self._progress, notice=self._notice
            )
            self._folder.remove_later(name)
            self._confirm(name, self._create(image, name))
            streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
            guest = DockerGuest(api.attach_socket(name, streams), self._engine, name)
            try:
                api.start(name)
            except BaseException:
                guest.release()
                raise
        except engine_faults() as error:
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

    def _create(self, image: str, name: str) -> list[str]:
        """Give the engine's warnings."""
        memory, spill = self._options.memory_bytes, self._options.spill_bytes
        in_all = memory + _GVISOR_BYTES * self._is_gvisor
        mounts = [
            {"Type": "bind", "Source": str(path), "Target": self._inside(place), "ReadOnly": True}
            for place, path in {self._folder.data: self._folder.data, **self._mounted}.items()
        ]
        # Only this older form of a mount can ask for the SELinux label that lets containers read.
        binds = [f"{mounts.pop(0)['Source']}:{_DATA}:ro,z"] if self._has_selinux else []
        if spill:
            # It is on the engine's disk, outside the memory limit, and goes with the container.
            mounts.append({"Type": "volume", "Target": _SPILL})
        # Room for several kernels, so that one which fills its share does not starve the rest.
        scratch = f"rw,noexec,nosuid,nodev,size={4 * MAX_SCRATCH_BYTES}"
        scratch += f",{self._scratch_owner},mode=0700"
        environment = guest_environment() | share_zone(self._folder.data, _DATA)
        # Podman hands its own to a container that has none, passwords and all.
        environment |= {case(f"{kind}_proxy"): "" for kind in _PROXIES for case in (str, str.upper)}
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
                # A snap's AppArmor profile would let no program start. The guest sets it too.
                "SecurityOpt": [] if self._is_snap else ["no-new-privileges"],
                "Memory": in_all,
                "MemorySwap": in_all,
                "PidsLimit": _MAX_TASKS,
                "Tmpfs": {_SCRATCH: scratch},
                "Mounts": mounts,
                "Binds": binds,
                "LogConfig": {"Type": "none"},
                "Runtime": self._options.runtime or "",
            },
        }
        return list(self._api.create_container_from_config(config, name).get("Warnings") or ())

    def _check(self, info: dict[str, Any]) -> None:
        """These should not be found out only after a long build."""
        if info.get("OSType") == "windows":
            raise SandboxError(
                "Docker is set to run Windows containers. "
                'Choose "Switch to Linux containers" in Docker Desktop\'s menu.'
            )
        runtime = self._options.runtime
        if runtime and "." not in runtime and runtime not in info.get("Runtimes", ()):
            raise SandboxError(self._no_runtime())

    def _confirm(self, name: str, warnings: list[str]) -> None:
        """An engine may create a container without all that was asked for."""
        if runtime := self._options.runtime:
            container = self._api.inspect_container(name)
            if container["HostConfig"].get("Runtime") != runtime:
                raise SandboxError(
                    f"The engine would run the container without {runtime}: Podman ignores a "
                    "runtime that is asked for. Use Docker, or leave out `runtime=`."
                )
        if self._notice and (dropped := list(filter(_LIMIT_DROPPED.search, warnings))):
            self._notice(
                f"Docker dropped a limit of the container: {printable(' '.join(dropped))} "
                "Code is still held to its limits, by the checks that the local sandbox uses."
            )

    def _no_runtime(self) -> str:
        return (
            f"Docker has no runtime called {self._options.runtime}. Install it and register it "
            "with the engine (for gVisor: `runsc install`), or leave out `runtime=`."
        )

    def _explain(self, error: Exception) -> str:
        said = printable(explain(error))
        if self._options.runtime and "unknown" in said.lower() and "runtime" in said.lower():
            return self._no_runtime()
        if "bind source path" in said or "mounts denied" in said.lower():
            return (
                f"Docker cannot see {self._options.home}. Use an engine on this computer and share "
                "that folder with it, or set TABWRIGHT_HOME to a folder that is shared."
            )
        if not hasattr(error, "explanation"):
            return engine_gone(self._engine)
        return f"Docker could not start the sandbox: {said}."
