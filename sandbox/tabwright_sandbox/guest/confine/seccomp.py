"""This classic BPF program lists the system calls that a kernel may make. All others fail."""

import errno
import struct
from collections.abc import Iterable

from .syscalls import GUARDED, HARMLESS

MACHINES = ("x86_64", "aarch64")
_AUDIT_ARCHES = (0xC000003E, 0xC00000B7)

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_OFFSET, _ARCH_OFFSET, _ARGUMENTS_OFFSET = 0, 4, 16
_ALLOW, _ERRNO, _KILL = 0x7FFF0000, 0x00050000, 0x80000000
_REFUSE = _ERRNO | errno.EPERM
_ALL_BITS = 0xFFFFFFFF

# The C library falls back from newer calls (clone3, openat2) only when they seem not to exist.
_FIRST_NEW_CALL = 424

_CLONE_THREAD, _CLONE_NAMESPACES = 0x10000, 0x7E020000
_MAP_SHARED_ANONYMOUS = 0x21
_O_TRUNC, _O_ACCMODE = 0x200, 3
_AF_UNIX, _SOCK_STREAM, _SOCK_TYPE_BITS = 1, 1, 0xF
_PR_SET_NAME, _PR_GET_NAME = 15, 16
# Duplicating, flags and record locks. F_SETOWN and leases would reach other processes.
_FCNTL_COMMANDS = (0, 1, 2, 3, 4, 5, 6, 7, 1030)
# TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
_IOCTL_REQUESTS = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)

Instruction = tuple[int, int, int, int]


def program(machine: str, pid: int) -> bytes:
    column = MACHINES.index(machine)
    code: list[Instruction] = [
        (_LOAD, 0, 0, _ARCH_OFFSET),
        (_IF_EQUAL, 1, 0, _AUDIT_ARCHES[column]),
        _verdict(_KILL),
        (_LOAD, 0, 0, _NUMBER_OFFSET),
    ]
    rules = [(numbers, [_verdict(_ALLOW)]) for numbers in HARMLESS.values()]
    rules += [(GUARDED[name], rule) for name, rule in _guards(pid).items()]
    for numbers, rule in rules:
        if (number := numbers[column]) is not None:
            code += [(_IF_EQUAL, 0, len(rule), number), *rule]
    code += [
        (_IF_AT_LEAST, 0, 1, _FIRST_NEW_CALL),
        _verdict(_ERRNO | errno.ENOSYS),
        _verdict(_REFUSE),
    ]
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in code)


def _guards(pid: int) -> dict[str, list[Instruction]]:
    # Before Linux 6.2 Landlock does not see truncation by an open that asks for no writing.
    truncating = (_O_TRUNC, _O_TRUNC | _O_ACCMODE)
    return {
        "clone": _only(0, [_CLONE_THREAD], mask=_CLONE_THREAD | _CLONE_NAMESPACES),
        "fcntl": _only(1, _FCNTL_COMMANDS),
        "ioctl": _only(1, _IOCTL_REQUESTS),
        "kill": _only(0, [pid]),
        "tgkill": _only(0, [pid]),
        "prlimit64": _only(0, [0, pid]),
        "prctl": _only(0, [_PR_SET_NAME, _PR_GET_NAME]),
        # Reports success and does nothing: ZeroMQ's threads abort if it fails.
        "sched_setscheduler": [_verdict(_ERRNO)],
        # Shared anonymous memory would escape RLIMIT_DATA.
        "mmap": _unless(3, [_MAP_SHARED_ANONYMOUS], mask=_MAP_SHARED_ANONYMOUS),
        "open": _unless(1, truncating, mask=_O_TRUNC | _O_ACCMODE),
        "openat": _unless(2, truncating, mask=_O_TRUNC | _O_ACCMODE),
        # One end of a datagram pair could still send to any named socket.
        "socketpair": [
            (_LOAD, 0, 0, _ARGUMENTS_OFFSET),
            (_IF_EQUAL, 1, 0, _AF_UNIX),
            _verdict(_REFUSE),
            *_only(1, [_SOCK_STREAM], mask=_SOCK_TYPE_BITS),
        ],
    }


def _only(argument: int, values: Iterable[int], mask: int = _ALL_BITS) -> list[Instruction]:
    return [*_when(argument, values, mask, _ALLOW), _verdict(_REFUSE)]


def _unless(argument: int, values: Iterable[int], mask: int) -> list[Instruction]:
    return [*_when(argument, values, mask, _REFUSE), _verdict(_ALLOW)]


def _when(argument: int, values: Iterable[int], mask: int, action: int) -> list[Instruction]:
    code = [(_LOAD, 0, 0, _ARGUMENTS_OFFSET + 8 * argument), (_AND, 0, 0, mask)]
    for value in values:
        code += [(_IF_EQUAL, 0, 1, value), _verdict(action)]
    return code


def _verdict(action: int) -> Instruction:
    return (_RETURN, 0, 0, action)
