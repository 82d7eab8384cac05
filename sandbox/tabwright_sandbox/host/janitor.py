"""The janitor removes a sandbox's leavings when the host lets go, or dies.

It reads containers' names from a pipe whose other end only the host holds. Run as a script.
"""

import contextlib
import os
import sys
import time
from functools import partial

FOLDER_PREFIX = "tabwright-sandbox-"

_ABANDONED_SECONDS = 3600
_RETRY_SECONDS = (0.1, 0.4, 1.0, 2.0)


def main() -> None:
    folders, engine = set(sys.argv[1:3]), sys.argv[3:]
    lines = sys.stdin.read().split()
    containers = [line for line in lines if line != "closed"]

    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(__file__))))
    from tabwright_sandbox.guest.confine.scratch import remove_tree

    # The engine may still be creating a container that a killed host asked for.
    unsure = bool(containers) and "closed" not in lines
    for pause in (*_RETRY_SECONDS, 0):
        removed = [_remove_container(name, *engine) for name in containers]
        removed += map(remove_tree, folders)
        if all(removed) and not unsure:
            break
        time.sleep(pause)
    for folder in folders:
        for abandoned in _abandoned_beside(folder):
            remove_tree(abandoned)


def claim(folder: str) -> int | None:
    """Lock a folder until the descriptor closes. None if it is taken, or locks do not work."""
    if sys.platform == "win32":
        import msvcrt

        descriptor = os.open(os.path.join(folder, "claim"), os.O_CREAT | os.O_RDWR)
        lock = partial(msvcrt.locking, descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        lock = partial(fcntl.flock, descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    try:
        lock()
    except OSError:
        os.close(descriptor)
        return None
    return descriptor


def _abandoned_beside(folder: str) -> list[str]:
    """Give the folders of sandboxes whose janitors died with them, as in a power cut."""
    found = []
    for entry in os.scandir(os.path.dirname(folder)):
        if entry.name.startswith(FOLDER_PREFIX):
            with contextlib.suppress(OSError):
                status = entry.stat(follow_symlinks=False)
                old = time.time() - status.st_mtime > _ABANDONED_SECONDS
                is_own = sys.platform == "win32" or status.st_uid == os.getuid()
                if old and is_own and (descriptor := claim(entry.path)) is not None:
                    os.close(descriptor)
                    found.append(entry.path)
    return found


def _remove_container(name: str, address: str, context: str) -> bool:
    try:
        if address.startswith("unix://"):
            return _remove_by_socket(name, address.removeprefix("unix://"))
        from tabwright_sandbox.host.engine import Engine

        with Engine(address, context).connect() as api:
            if api.containers(all=True, filters={"name": name}):
                api.remove_container(name, force=True, v=True)
    except Exception:
        return False
    return True


def _remove_by_socket(name: str, path: str) -> bool:
    """Importing the SDK would cost ten times the rest of this process, after every command."""
    import socket

    with socket.socket(socket.AF_UNIX) as engine:
        engine.settimeout(10)
        engine.connect(path)
        engine.sendall(f"DELETE /containers/{name}?force=1&v=1 HTTP/1.0\r\n\r\n".encode())
        return engine.recv(64).split()[1] in (b"204", b"404")


if __name__ == "__main__":
    main()
