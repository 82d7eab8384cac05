"""The guest runs as a process on this computer, with its kernels under Landlock and seccomp."""

import contextlib
import importlib.util
import os
import signal
import site
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from tabwright_common.parquet import parquet_files
from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.host.folder import SandboxFolder, is_large, version
from tabwright_sandbox.host.link import GUEST_ARGUMENTS, MAX_COMPLAINT_BYTES, guest_environment
from tabwright_sandbox.host.options import SandboxOptions
from tabwright_sandbox.host.zone import share_zone
from tabwright_sandbox.protocol.execution import stays_on_disk


def local_problem() -> str | None:
    """Tell why this computer cannot have a local sandbox, if it cannot."""
    if sys.platform != "linux":
        return "it needs Linux"
    from tabwright_sandbox.guest.confine import linux

    if not linux.has_seccomp():
        return "it needs seccomp on a 64-bit x86 or ARM processor"
    if not linux.landlock_version():
        return "it needs Landlock (Linux 5.13 or later, with landlock in the lsm= boot option)"
    return None


class LocalLauncher:
    outdated = False

    def __init__(self, options: SandboxOptions) -> None:
        self._options = options
        # On many systems the temporary folder is itself held in memory.
        self._folder = SandboxFolder(Path(tempfile.gettempdir()), disk=options.home / "sandboxes")
        self._places: dict[object, Path] = {}

    def launch(self) -> "LocalGuest":
        try:
            return LocalGuest(self._folder, self._options)
        except OSError as error:
            raise SandboxError(f"The local sandbox could not start: {error}") from error

    def share_table(self, path: Path) -> str:
        return self._linked(path, None) if stays_on_disk(path) else str(path.resolve(strict=True))

    def share_file(self, path: Path) -> str:
        if path.is_dir() or is_large(path):
            return self._linked(path, path.name)
        return str(self._folder.data / self._folder.stage(path, immutable=False))

    def _linked(self, path: Path, name: str | None) -> str:
        """Of a folder only the parts are linked, so that nothing beside them can be read."""
        path = path.resolve(strict=True)
        if (key := (version(path), name)) not in self._places:
            place = self._folder.new_place(path, name)
            for file in parquet_files(path):
                link = place / file.relative_to(path)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(file)
            self._places[key] = place
        return str(self._places[key])

    def close(self) -> None:
        self._folder.close()


class LocalGuest:
    def __init__(self, folder: SandboxFolder, options: SandboxOptions) -> None:
        scratch = tempfile.mkdtemp(prefix="scratch-", dir=folder.folder)
        spill = tempfile.mkdtemp(prefix="spill-", dir=folder.on_disk)
        limits = [str(options.memory_bytes), str(options.spill_bytes), spill]
        zone = share_zone(folder.data, str(folder.data))
        self._errors = Path(f"{scratch}.log")
        self._reaping = threading.Lock()
        with self._errors.open("wb") as errors:
            self._process = subprocess.Popen(
                [sys.executable, "-s", *GUEST_ARGUMENTS, *limits],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                bufsize=0,
                cwd=scratch,
                env=guest_environment() | zone | _python_environment(),
                start_new_session=True,
            )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout

    def read(self, size: int) -> bytes:
        return self._output.read(size)

    def write(self, data: memoryview) -> int:
        return self._input.write(data)

    def kill(self) -> None:
        # Once the process is reaped, its number may be another's.
        with self._reaping, contextlib.suppress(ProcessLookupError):
            if self._process.returncode is None:
                os.killpg(self._process.pid, signal.SIGKILL)

    def release(self) -> None:
        with self._reaping:
            self._process.wait()
        self._input.close()
        self._output.close()

    def examine(self) -> str:
        try:
            return self._errors.read_bytes()[-MAX_COMPLAINT_BYTES:].decode(errors="replace")
        except OSError:
            return ""


def _python_environment() -> dict[str, str]:
    """Give what the guest needs to find the same libraries as this process."""
    folders = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    for name in ("pandas", "tabwright_common", "tabwright_sandbox"):
        if (spec := importlib.util.find_spec(name)) and spec.origin:
            folders.append(str(Path(spec.origin).parents[1]))
    standard = site.getsitepackages()
    extra = [folder for folder in dict.fromkeys(folders) if folder not in standard]
    names = ("LD_LIBRARY_PATH", "PYTHONHOME")
    loader = {name: os.environ[name] for name in names if name in os.environ}
    return loader | ({"PYTHONPATH": os.pathsep.join(extra)} if extra else {})
