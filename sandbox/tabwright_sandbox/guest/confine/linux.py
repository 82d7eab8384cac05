"""This module holds the Linux calls that Python does not wrap."""

import ctypes
import os
import signal
import struct
from collections.abc import Iterable

from . import seccomp

_libc = ctypes.CDLL(None, use_errno=True)

_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_GET_SECCOMP, _PR_SET_SECCOMP = 1, 4, 21, 22
_PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 36, 38
_SECCOMP_MODE_FILTER = 2
_CAPABILITY_VERSION_3 = 0x20080522
_LANDLOCK_CREATE_RULESET, _LANDLOCK_ADD_RULE, _LANDLOCK_RESTRICT_SELF = 444, 445, 446

_WRITE_FILE, _READ_FILE, _READ_DIR = 1 << 1, 1 << 2, 1 << 3
_REMOVE_DIR, _REMOVE_FILE, _MAKE_DIR, _MAKE_FILE = 1 << 4, 1 << 5, 1 << 7, 1 << 8
_REFER, _TRUNCATE = 1 << 13, 1 << 14
_READ = _READ_FILE | _READ_DIR
_CHANGE = _WRITE_FILE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _REFER | _TRUNCATE
_FILE_RIGHTS = _READ_FILE | _WRITE_FILE | _TRUNCATE
# /proc, FUSE, and the 9P of WSL's Windows drives make a new inode for a file that nobody has open.
_FORGETFUL_FILE_SYSTEMS = {0x9FA0, 0x65735546, 0x01021997}


def _checked(result: int) -> int:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result


def _syscall(*arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(item) if isinstance(item, int) else item for item in arguments]
    return _checked(_libc.syscall(*words))


def _prctl(option: int, first: int = 0, second: int = 0) -> int:
    return _checked(_libc.prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))))


def die_with_parent(parent: int) -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def adopt_orphans() -> None:
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def set_inspectable(inspectable: bool) -> None:
    """Tell whether processes of the same user may read this one's memory and descriptors."""
    _prctl(_PR_SET_DUMPABLE, inspectable)


def forbid_new_privileges() -> None:
    _prctl(_PR_SET_NO_NEW_PRIVS, 1)


def drop_privileges() -> None:
    forbid_new_privileges()
    header = ctypes.create_string_buffer(struct.pack("=Ii", _CAPABILITY_VERSION_3, 0))
    _checked(_libc.capset(header, bytes(24)))


def landlock_version() -> int:
    """It is 0 where there is no Landlock."""
    try:
        return _syscall(_LANDLOCK_CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def has_seccomp() -> bool:
    try:
        _prctl(_PR_GET_SECCOMP)
    except OSError:
        return False
    return os.uname().machine in seccomp.MACHINES and struct.calcsize("P") == 8


def restrict_paths(
    readable: Iterable[str], writable: Iterable[str], listable: Iterable[str]
) -> int:
    """Leave this thread, and those it starts, no other file, TCP port or process to signal.

    A rule is tied to an inode, so some paths have to stay open. The result is their number.
    """
    version, held = landlock_version(), 0
    handled = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(version, 16)) - 1
    rules = struct.pack("=QQQ", handled, 3 if version >= 4 else 0, 3 if version >= 6 else 0)
    ruleset = _syscall(_LANDLOCK_CREATE_RULESET, rules, len(rules), 0)
    for paths, rights in ((readable, _READ), (writable, _READ | _CHANGE), (listable, _READ_DIR)):
        for path in paths:
            try:
                target = os.open(path, os.O_PATH)
            except OSError:
                continue
            allowed = rights & (handled if os.path.isdir(path) else handled & _FILE_RIGHTS)
            _syscall(_LANDLOCK_ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, target), 0)
            if _file_system(target) in _FORGETFUL_FILE_SYSTEMS:
                held += 1
            else:
                os.close(target)
    _syscall(_LANDLOCK_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    return held


def _file_system(descriptor: int) -> int:
    """Give the first field of `struct statfs`, or 0 if the call fails."""
    fields = (ctypes.c_ulong * 32)()
    _libc.fstatfs(descriptor, fields)
    return int(fields[0])


def restrict_calls() -> None:
    """Filter the system calls of this thread, and of those it starts."""
    code = seccomp.program(os.uname().machine, os.getpid())
    instructions = ctypes.create_string_buffer(code, len(code))
    header = struct.pack("HP", len(code) // 8, ctypes.addressof(instructions))
    program = ctypes.create_string_buffer(header)
    _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(program))
