"""A small process that removes a sandbox's leavings when the host lets go, or dies.

It reads containers' names from a pipe whose other end only the host holds. Run as a script.
"""

import os
import sys
import time

_RETRY_SECONDS = (0.1, 0.4, 1.0, 2.0)


def main() -> None:
    folder, *engine = sys.argv[1:]
    lines = sys.stdin.read().split()
    containers = [line for line in lines if line != "closed"]

    sys.path.append(os.path.dirname(os.path.dirname(__file__)))
    from tabwright_sandbox.guest.scratch import remove_tree

    # The engine may still be creating a container that a killed host asked for.
    unsure = bool(containers) and "closed" not in lines
    for pause in (*_RETRY_SECONDS, 0):
        removed = [_remove_container(name, *engine) for name in containers]
        if remove_tree(folder) and all(removed) and not unsure:
            return
        time.sleep(pause)


def _remove_container(name: str, address: str, context: str) -> bool:
    try:
        if address.startswith("unix://"):
            return _remove_by_socket(name, address.removeprefix("unix://"))
        from tabwright_sandbox.engine import Engine

        with Engine(address, context).connect() as api:
            if api.containers(all=True, filters={"name": name}):
                api.remove_container(name, force=True)
    except Exception:
        return False
    return True


def _remove_by_socket(name: str, path: str) -> bool:
    """Importing the SDK would cost ten times the rest of this process, after every command."""
    import socket

    with socket.socket(socket.AF_UNIX) as engine:
        engine.settimeout(10)
        engine.connect(path)
        engine.sendall(f"DELETE /containers/{name}?force=1 HTTP/1.0\r\n\r\n".encode())
        return engine.recv(64).split()[1] in (b"204", b"404")


if __name__ == "__main__":
    main()
