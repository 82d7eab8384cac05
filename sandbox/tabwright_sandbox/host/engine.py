"""This module finds the Docker engine, as the docker command would."""

import hashlib
import json
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

from tabwright_sandbox.errors import SandboxError

_TIMEOUT_SECONDS = 60
_GREETING_SECONDS = 5
_SYSTEM_SOCKET = "/var/run/docker.sock"
# Docker Desktop on macOS and Linux, Colima, OrbStack, Rancher Desktop.
_USER_SOCKETS = (
    ".docker/run/docker.sock",
    ".docker/desktop/docker.sock",
    ".colima/default/docker.sock",
    ".orbstack/run/docker.sock",
    ".rd/docker.sock",
)


class EngineUnavailable(SandboxError):
    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause} {remedy}")
        self.cause = cause


class Engine(NamedTuple):
    address: str
    context: str = ""

    def connect(self) -> Any:
        path = self.address.removeprefix("unix://")
        if path != self.address:
            _check_socket(path)
        import docker

        try:
            if self.context:
                tls = docker.ContextAPI.get_context(self.context).TLSConfig
            else:
                tls = docker.utils.kwargs_from_env().get("tls")
            api = docker.APIClient(self.address, tls=tls or False, timeout=_GREETING_SECONDS)
        except Exception as error:
            raise EngineUnavailable(
                f"Docker does not answer at {self.address}.", "Start Docker, and try again."
            ) from error
        api.timeout = _TIMEOUT_SECONDS
        return api


def find_engine() -> Engine:
    if address := os.environ.get("DOCKER_HOST"):
        return Engine(address)
    if engine := _engine_of_context():
        return engine
    if sys.platform == "win32":
        return Engine("npipe:////./pipe/docker_engine")
    paths = [_SYSTEM_SOCKET, *(os.path.expanduser(f"~/{path}") for path in _USER_SOCKETS)]
    if runtime_folder := os.environ.get("XDG_RUNTIME_DIR"):
        paths.append(f"{runtime_folder}/docker.sock")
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


def _check_socket(path: str) -> None:
    if not os.path.exists(path):
        raise EngineUnavailable(
            f"Docker is not running (there is no {path}).",
            "Install or start it: https://docs.docker.com/get-docker/.",
        )
    if not os.access(path, os.R_OK | os.W_OK):
        raise EngineUnavailable(
            f"This user may not use Docker ({path}).", "Join the docker group and log in again."
        )
