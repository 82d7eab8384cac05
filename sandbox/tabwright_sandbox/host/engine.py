"""This module finds the Docker engine, as the docker command would."""

import hashlib
import json
import os
import shutil
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from tabwright_common.text import printable, shorten
from tabwright_sandbox.errors import SandboxError

_TIMEOUT_SECONDS = 60
GREETING_SECONDS = 3.0
# Docker Desktop takes up to ten seconds to wake from Resource Saver.
WAKING_SECONDS = 20.0
_NO_SUCH_PIPE, _PIPE_DENIED = 2, 5
_SYSTEM_SOCKET = "/var/run/docker.sock"
# Docker Desktop on macOS and Linux, Colima, OrbStack, Rancher Desktop.
_USER_SOCKETS = (
    ".docker/run/docker.sock",
    ".docker/desktop/docker.sock",
    ".colima/default/docker.sock",
    ".orbstack/run/docker.sock",
    ".rd/docker.sock",
)
_PODMAN_SOCKET = "podman/podman.sock"
_INSTALL = "Install or start it: https://docs.docker.com/get-docker/."


class EngineUnavailable(SandboxError):
    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause} {remedy}")
        self.cause = cause


class Engine(NamedTuple):
    address: str
    context: str = ""

    def connect(self, notice: Callable[[str], None] | None = None) -> Any:
        """An engine that takes the connection and is not ready yet gets time to wake."""
        _check_address(self.address)
        deadline, patience = 0.0, GREETING_SECONDS
        while True:
            try:
                return self._greet(patience)
            except Exception as error:
                deadline = deadline or time.monotonic() + WAKING_SECONDS
                fault, patience = error.__cause__ or error, deadline - time.monotonic()
                if patience <= 0 or not _may_be_waking(fault):
                    raise self._unavailable(fault) from error
            if notice:
                notice("Waiting for Docker to wake up.")
                notice = None
            time.sleep(min(0.25, patience))

    def _greet(self, seconds: float) -> Any:
        import docker

        if self.context:
            tls = docker.ContextAPI.get_context(self.context).TLSConfig
        else:
            tls = docker.utils.kwargs_from_env().get("tls")
        api = docker.APIClient(self.address, tls=tls or False, timeout=seconds)
        api.timeout = _TIMEOUT_SECONDS
        return api

    def _unavailable(self, fault: BaseException) -> EngineUnavailable:
        from tabwright_sandbox.image.engine import explain

        number = getattr(fault, "winerror", None)
        if number == _NO_SUCH_PIPE:
            return EngineUnavailable("Docker Desktop is not running.", _INSTALL)
        if number == _PIPE_DENIED:
            return EngineUnavailable(
                f"This user may not use Docker ({self.address}).",
                "Join the group docker-users and sign in again.",
            )
        said = shorten(printable(explain(fault)), 200)
        if not (number or isinstance(fault, OSError | RuntimeError)):
            return EngineUnavailable(
                f"Docker's settings cannot be used: {said}.",
                "Check DOCKER_HOST, the current context and Docker's config.json.",
            )
        because = f": {said}" if getattr(fault, "explanation", None) else ""
        return EngineUnavailable(
            f"Docker does not answer at {self.address}{because}.", "Start Docker, and try again."
        )


def _may_be_waking(fault: BaseException) -> bool:
    from docker.errors import APIError
    from requests.exceptions import ReadTimeout

    if isinstance(fault, APIError):
        return fault.is_server_error() and "paused" not in str(fault.explanation)
    return isinstance(fault, ReadTimeout)


def find_engine() -> Engine:
    if address := os.environ.get("DOCKER_HOST"):
        return Engine(address)
    if engine := _engine_of_context():
        return engine
    if sys.platform == "win32":
        return Engine("npipe:////./pipe/docker_engine")
    paths = [_SYSTEM_SOCKET, *(os.path.expanduser(f"~/{path}") for path in _USER_SOCKETS)]
    if runtime_folder := os.environ.get("XDG_RUNTIME_DIR"):
        paths += [f"{runtime_folder}/docker.sock", f"{runtime_folder}/{_PODMAN_SOCKET}"]
    if os.getuid() == 0:
        paths.append(f"/run/{_PODMAN_SOCKET}")
    return Engine(f"unix://{next(filter(os.path.exists, paths), _SYSTEM_SOCKET)}")


def _engine_of_context() -> Engine | None:
    """Read without the SDK, so that a computer with no Docker never pays for importing it."""
    folder = Path(os.environ.get("DOCKER_CONFIG") or os.path.expanduser("~/.docker"))
    try:
        name = os.environ.get("DOCKER_CONTEXT")
        name = name or json.loads((folder / "config.json").read_bytes())["currentContext"]
        meta = folder / "contexts" / "meta" / hashlib.sha256(name.encode()).hexdigest()
        endpoints = json.loads((meta / "meta.json").read_bytes())["Endpoints"]
        address = endpoints["docker"]["Host"]
        return Engine(address, name if address.startswith("tcp://") else "")
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def _check_address(address: str) -> None:
    if address.startswith("ssh://") and not find_spec("paramiko"):
        raise EngineUnavailable(
            f"The Docker engine at {address} cannot be reached without paramiko.",
            "An engine must also see this computer's folders, so prefer one here: unset "
            "DOCKER_HOST, or run `docker context use default`. For a virtual machine that shares "
            "them, run `pip install paramiko`.",
        )
    if (path := address.removeprefix("unix://")) == address:
        return
    if not os.path.exists(path):
        remedy = _INSTALL
        if shutil.which("podman"):
            remedy = "Podman serves too: `systemctl --user start podman.socket`."
            remedy = remedy if sys.platform == "linux" else "Start it, or `podman machine start`."
        raise EngineUnavailable(f"Docker is not running (there is no {path}).", remedy)
    if not os.access(path, os.R_OK | os.W_OK):
        raise EngineUnavailable(
            f"This user may not use Docker ({path}).", "Join the docker group and log in again."
        )
