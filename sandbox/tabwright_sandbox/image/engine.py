"""This module holds what every step needs when it talks to the Docker engine."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from tabwright_sandbox.errors import SandboxError

APIClient = Any  # The docker package has no type annotations.
Progress = Callable[[str, float, float | None], None]
Notice = Callable[[str], None]


@dataclass(frozen=True, slots=True)
class BuildReporter:
    on_progress: Progress | None = None
    on_notice: Notice | None = None

    def progress(self, label: str, done: float = 0, total: float | None = None) -> None:
        if self.on_progress:
            self.on_progress(label, done, total)

    def notice(self, text: str) -> None:
        if self.on_notice:
            self.on_notice(text)


def engine_faults() -> tuple[type[Exception], ...]:
    """Give all that the SDK raises when the engine refuses a call or goes away."""
    from docker.errors import DockerException
    from urllib3.exceptions import HTTPError

    # A named pipe's errors are no OSErrors, and one that the engine closed raises RuntimeError.
    windows = sys.modules.get("pywintypes")
    return DockerException, HTTPError, OSError, *((windows.error, RuntimeError) if windows else ())


@contextlib.contextmanager
def engine_errors() -> Iterator[None]:
    try:
        yield
    except engine_faults() as error:
        raise SandboxError(
            f"The runner image could not be prepared: {explain(error)}. "
            "Check that Docker is running and has disk space, then try again."
        ) from error


def explain(error: BaseException) -> str:
    said = getattr(error, "explanation", None) or getattr(error, "strerror", None) or error
    return str(said).strip().rstrip(".")


def failure_in(event: dict[str, Any]) -> str:
    """Give the error that an event of a build, a pull or a load reports, if it reports one."""
    detail = event.get("errorDetail") or {}
    return str(detail.get("message") or event.get("error") or detail or "").strip()


def find_image(api: APIClient, name: str) -> dict[str, Any] | None:
    from docker.errors import NotFound

    try:
        return dict(api.inspect_image(name))
    except NotFound:
        return None


def remove_image(api: APIClient, name: str) -> None:
    """Never use force, so the engine keeps an image that a container or another image needs."""
    from docker.errors import APIError

    with contextlib.suppress(APIError):
        api.remove_image(name)
