"""This module reads from /proc what a process uses."""

from typing import NamedTuple


class ProcessUsage(NamedTuple):
    memory_bytes: int
    threads: int


def usage(pid: int) -> ProcessUsage:
    """Mapped libraries and tables do not count: the system can drop their pages at any time."""
    status = _numbers(f"/proc/{pid}/status")
    return ProcessUsage(_resident(status), status.get(b"Threads:", 0))


def reserved_bytes() -> int:
    """Give memory that this process has asked for and not touched."""
    status = _numbers("/proc/self/status")
    return max(0, status.get(b"VmData:", 0) * 1024 - _resident(status))


def memory_kills() -> int | None:
    """Tell how many processes the system has killed for lack of memory, where it says."""
    return _numbers("/proc/vmstat").get(b"oom_kill")


def _resident(status: dict[bytes, int]) -> int:
    # gVisor does not tell files' pages apart. Each of these two is at least what is wanted.
    at_most = min(status.get(b"VmRSS:", 0), status.get(b"VmData:", 0))
    return (status.get(b"RssAnon:", at_most) + status.get(b"VmSwap:", 0)) * 1024


def _numbers(path: str) -> dict[bytes, int]:
    try:
        with open(path, "rb", 0) as file:
            rows = [line.split() for line in file.readall().split(b"\n")]
    except OSError:
        return {}
    return {row[0]: int(row[1]) for row in rows if len(row) > 1 and row[1].isdigit()}
