"""This module makes a base image of this computer's Python, for Linux with no registry.

It holds the interpreter, the standard library, the analysis libraries, the shared libraries that
those load, and time zones. Python moves to /usr/local, wherever it lives on the host.
"""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zoneinfo
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tabwright_sandbox.errors import SandboxError

from .distributions import files_of, with_dependencies

ZONES = PurePosixPath("/usr/share/zoneinfo")
_PREFIX = PurePosixPath("/usr/local")
_NOT_STANDARD = re.compile(
    r"(site|dist)-packages|(site|user)customize\.py|__pycache__|config-.*|_tkinter.*"
    r"|test|idlelib|tkinter|turtledemo|lib2to3|EXTERNALLY-MANAGED"
)
# glibc loads these by name when it needs them, so ldd does not list them.
_LOADED_LATE = ("libnss_dns.so.2", "libnss_files.so.2", "libresolv.so.2", "libgcc_s.so.1")
_CHUNK = 1 << 20


@dataclass(frozen=True, slots=True)
class Symlink:
    target: str


Tree = dict[PurePosixPath, Path | Symlink | bytes]


def host_tree(requirements: Iterable[str]) -> Tree:
    if sys.platform != "linux" or not shutil.which("ldd"):
        raise SandboxError(
            "Only on Linux, with ldd, can the base be made from this computer's Python. "
            "Name a Python image that Docker can pull: tabwright image build `base=IMAGE`"
        )
    stdlib = Path(sysconfig.get_path("stdlib"))
    site = _PREFIX / "lib" / stdlib.name / "site-packages"
    interpreter = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    files = {_PREFIX / "bin/python3": interpreter}
    for name, path in _walk(stdlib, skip=_NOT_STANDARD):
        files[_PREFIX / sys.platlibdir / stdlib.name / name] = path
    for distribution in with_dependencies([*requirements, "pip"]).values():
        files.update((site / name, path) for name, path in files_of(distribution))
    files.update(_bytecode(files))
    files.update(_time_zones())
    files = {name: path for name, path in files.items() if path.is_file()}
    return {
        **files,
        **_shared_libraries(interpreter, files.values()),
        _PREFIX / "bin/python": Symlink("python3"),
        site.with_name("dist-packages"): Symlink(site.name),  # Debian's Python looks there.
        PurePosixPath("/etc/passwd"): b"root:x:0:0::/root:\nnobody:x:65534:65534::/tmp:\n",
        PurePosixPath("/etc/group"): b"root:x:0:\nnogroup:x:65534:\n",
    }


def as_tar(tree: Tree, progress: Callable[[float, float], None]) -> Iterator[bytes]:
    """Files are owned by root and readable by all, whatever their owners and modes on the host."""
    total = sum(source.stat().st_size for source in tree.values() if isinstance(source, Path))
    done = 0
    buffer = bytearray(_header("/tmp", type=tarfile.DIRTYPE, mode=0o1777))
    for folder in sorted({parent for name in tree for parent in name.parents[:-1]}):
        buffer += _header(folder, type=tarfile.DIRTYPE, mode=0o755)
    for name, source in tree.items():
        for piece in _entry(name, source):
            buffer += piece
            if len(buffer) >= _CHUNK:
                done += len(buffer)
                progress(min(done, total), total)
                yield bytes(buffer)
                buffer.clear()
    yield bytes(buffer) + bytes(2 * tarfile.BLOCKSIZE)


def _entry(name: PurePosixPath, source: Path | Symlink | bytes) -> Iterator[bytes]:
    if isinstance(source, Symlink):
        yield _header(name, type=tarfile.SYMTYPE, linkname=source.target)
    elif isinstance(source, bytes):
        yield _header(name, size=len(source)) + source + bytes(-len(source) % tarfile.BLOCKSIZE)
    else:
        status = source.stat()
        mode = 0o755 if status.st_mode & 0o100 else 0o644
        # Bytecode stays valid only beside a source file of the same time.
        yield _header(name, size=status.st_size, mtime=int(status.st_mtime), mode=mode)
        with source.open("rb") as file:
            while piece := file.read(_CHUNK):
                yield piece
        yield bytes(-status.st_size % tarfile.BLOCKSIZE)


def _header(name: PurePosixPath | str, **fields: object) -> bytes:
    info = tarfile.TarInfo(str(name).lstrip("/"))
    for field, value in fields.items():
        setattr(info, field, value)
    return info.tobuf()


def _walk(root: Path, skip: re.Pattern[str]) -> Iterator[tuple[str, Path]]:
    for folder, folders, files in os.walk(root, followlinks=True):
        folders[:] = [name for name in folders if not skip.fullmatch(name)]
        for path in (Path(folder, name) for name in files if not skip.fullmatch(name)):
            yield path.relative_to(root).as_posix(), path


def _bytecode(files: dict[PurePosixPath, Path]) -> dict[PurePosixPath, Path]:
    """Give what the host has already compiled, which saves most of the build's time."""
    found = {}
    for name, path in files.items():
        if name.suffix == ".py":
            compiled = Path(importlib.util.cache_from_source(str(path), optimization=""))
            found[name.parent / "__pycache__" / compiled.name] = compiled
    return found


def _time_zones() -> dict[PurePosixPath, Path]:
    folders = [Path(folder) for folder in zoneinfo.TZPATH]
    if (package := importlib.util.find_spec("tzdata")) and package.origin:
        folders.append(Path(package.origin).with_name("zoneinfo"))
    for folder in folders:
        if (folder / "UTC").is_file():
            zones = _walk(folder, skip=re.compile(r"localtime|posix|right|__.*"))
            return {ZONES / name: path for name, path in zones}
    return {}


def _shared_libraries(interpreter: Path, files: Iterable[Path]) -> Tree:
    binaries = [interpreter, *(path for path in files if re.search(r"\.so(\.|$)", path.name))]
    listing = subprocess.run(
        ["ldd", *binaries], capture_output=True, text=True, errors="surrogateescape", check=False
    ).stdout
    paths = re.findall(r"^\t(?:.+ => )?(/.+) \(0x", listing, re.MULTILINE)
    needed = [Path(os.path.normpath(path)) for path in dict.fromkeys(paths)]
    libc = next((path for path in needed if path.name.startswith(("libc.", "ld-musl"))), None)
    if libc is None:
        return {}
    needed += [path for name in _LOADED_LATE if (path := libc.with_name(name)).exists()]
    for path in list(needed):
        if path.resolve().name.startswith("libmkl_rt"):  # conda's MKL picks its parts at run time.
            needed += [*path.parent.glob("libmkl_*.so.*"), *path.parent.glob("lib*omp*.so")]

    copied = {path.resolve() for path in binaries}
    prefix = Path(sys.base_prefix).resolve()
    first_copy: dict[Path, PurePosixPath] = {}
    tree: Tree = {}
    for path in needed:
        real = path.resolve()
        if real in copied:
            continue
        # The loader searches libc's folder unasked; conda and uv look beside the interpreter.
        places = [PurePosixPath(path if path.name.startswith("ld-") else libc.with_name(path.name))]
        if real.is_relative_to(prefix) and not libc.resolve().is_relative_to(prefix):
            places.insert(0, _PREFIX / "lib" / path.name)
        for place in places:
            if place not in tree:
                original = first_copy.setdefault(real, place)
                tree[place] = real if original == place else Symlink(str(original))
    return tree
