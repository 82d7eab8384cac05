"""A freshly forked kernel gives up these rights before it runs any code."""

import contextlib
import functools
import os
import resource
import sys
import sysconfig
import tempfile
import zoneinfo
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

import tabwright_common
import tabwright_sandbox

from ...protocol.limits import MAX_OPEN_FILES, MAX_SCRATCH_BYTES, MIB
from . import linux
from .usage import reserved_bytes

_SYSTEM_PATHS = (
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/nix/store",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/mime.types",
    "/usr/share/fonts",
    "/sys/devices/system/cpu",
    "/dev/urandom",
)
# scikit-learn finds the loaded thread pools there.
_OWN_MAPS = "/proc/self/maps"
# DuckDB does not start if it can see these, which hold its own limits, and cannot read them.
_OWN_GROUPS = "/proc/self/cgroup"
_GROUP_LIMITS = {
    "": ("cpu.max", "memory.max"),
    "cpu": ("cpu.cfs_quota_us", "cpu.cfs_period_us"),
    "memory": ("memory.limit_in_bytes",),
}
# Address space that thread stacks and BLAS buffers reserve and barely touch.
_RESERVE_BYTES = 64 * MIB


@functools.cache
def library_paths() -> frozenset[str]:
    """Give the folders with code. `sys.path` as a whole can name a project's own folder."""
    sites = {path for path in sys.path if path.endswith(("site-packages", "dist-packages"))}
    sites.add(os.path.dirname(pd.__path__[0]))
    return frozenset(
        [
            *_SYSTEM_PATHS,
            *zoneinfo.TZPATH,
            *filter(None, [os.environ.get("TZDIR")]),
            *sites,
            *(path for site in sites if os.path.isdir(site) for path in _linked_packages(site)),
            sysconfig.get_path("stdlib"),
            os.path.join(sys.base_prefix, "lib"),
            *tabwright_common.__path__,
            *tabwright_sandbox.__path__,
            *_group_limits(),
        ]
    )


def _linked_packages(site: str) -> Iterator[str]:
    """Give the real places of packages that are installed as links, which Landlock goes by.

    Nix and Spack link a package's folder. uv's symlink mode links each file into its cache.
    """
    names = set(os.listdir(site))
    for name in names:
        path = os.path.join(site, name)
        if os.path.islink(path):
            yield os.path.realpath(path)
        elif name.endswith(".dist-info") and os.path.islink(metadata := f"{path}/METADATA"):
            store = Path(metadata).resolve().parents[1]
            with contextlib.suppress(OSError):
                yield from (str(store / part) for part in names.intersection(os.listdir(store)))


def _group_limits() -> list[str]:
    """Give the files with the limits of this process's control groups, and of those above them."""
    try:
        lines = Path(_OWN_GROUPS).read_text().splitlines()
    except OSError:
        return []
    groups = {Path(line.split(":", 2)[-1].lstrip("/")) for line in lines}
    paths = (
        os.path.join("/sys/fs/cgroup", controller, folder, name)
        for group in groups
        for folder in (group, *group.parents)
        for controller, names in _GROUP_LIMITS.items()
        for name in names
    )
    return list(filter(os.path.exists, paths))


def limit_memory(memory_bytes: int) -> None:
    _lower(resource.RLIMIT_DATA, memory_bytes + reserved_bytes() + _RESERVE_BYTES)


def use_scratch(folder: str) -> None:
    os.environ.update(HOME=folder, TMPDIR=folder)
    tempfile.tempdir = folder


def confine(
    scratch: str, files: Sequence[str], spill: str, spill_bytes: int, *, in_container: bool
) -> None:
    """Call while the process has one thread: the restrictions pass only to later ones.

    A folder among `files` may only be listed.
    """
    os.chdir(scratch)
    use_scratch(scratch)
    # Only DuckDB has a use for larger files, and raises the soft limit when it starts.
    _lower(resource.RLIMIT_FSIZE, max(MAX_SCRATCH_BYTES, spill_bytes))
    _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (min(MAX_SCRATCH_BYTES, most), most))
    # 0 would still let a crash handler such as systemd-coredump store the tables.
    _lower(resource.RLIMIT_CORE, 1)

    linux.set_inspectable(True)
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "wb", 0) as score:
        score.write(b"1000")
    linux.drop_privileges()
    held = 0
    if in_container and not linux.landlock_version():
        linux.set_inspectable(False)
    else:
        folders = set(filter(os.path.isdir, files))
        readable = [*library_paths(), _OWN_MAPS, _OWN_GROUPS, *(set(files) - folders)]
        held = linux.restrict_paths(readable, [scratch, spill, os.devnull], folders)
    _lower(resource.RLIMIT_NOFILE, MAX_OPEN_FILES + held)
    try:
        linux.restrict_calls()
    except (OSError, ValueError):
        if not in_container:
            raise


def _lower(limit: int, value: int) -> None:
    _, ceiling = resource.getrlimit(limit)
    if ceiling != resource.RLIM_INFINITY:
        value = min(value, ceiling)
    resource.setrlimit(limit, (value, value))
