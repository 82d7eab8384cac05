"""This module pulls a base image, and gives up soon where a firewall swallows the request."""

import queue
import threading
import warnings
from typing import Any

from .engine import APIClient, BuildReporter, explain, failure_in, find_image

ANSWER_SECONDS = 8.0
STALL_SECONDS = 45.0


class PullFailed(Exception):
    """The message is the reason alone."""


def pull(api: APIClient, image: str, report: BuildReporter, *, patient: bool) -> None:
    """Be `patient` when there is no other base to turn to."""
    if find_image(api, image):
        return
    events: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
    abandoned = threading.Event()

    def listen() -> None:
        try:
            for event in api.pull(
                image, auth_config=_login(image, report), stream=True, decode=True
            ):
                if abandoned.is_set():
                    return
                events.put(event)
        except Exception as error:
            events.put({"error": explain(error)})
        events.put(None)

    label = f"Downloading {image}"
    report.progress(label)
    # The SDK sets no time-out on a pull.
    threading.Thread(target=listen, name="tabwright-pull", daemon=True).start()
    seconds = STALL_SECONDS if patient else ANSWER_SECONDS
    layers: dict[str, tuple[int, int]] = {}
    try:
        while (event := events.get(timeout=seconds)) is not None:
            if failure := failure_in(event):
                raise PullFailed(failure)
            detail = event.get("progressDetail") or {}
            if event.get("status") == "Downloading" and detail.get("total"):
                seconds = STALL_SECONDS
                layers[event["id"]] = detail.get("current", 0), detail["total"]
                done, total = map(sum, zip(*layers.values(), strict=True))
                report.progress(label, done, total)
    except queue.Empty:
        raise PullFailed(f"no answer in {seconds:g} seconds") from None
    finally:
        abandoned.set()


def _login(image: str, report: BuildReporter) -> dict[str, str]:
    """A credential helper often outlives the Docker that it came with. Most bases need no login."""
    from docker import auth

    warnings.filterwarnings("ignore", module="docker.credentials")
    try:
        registry, _ = auth.resolve_repository_name(image)
        return dict(auth.load_config().resolve_authconfig(registry) or {})
    except Exception:
        report.notice(
            f"Docker's credential helper failed, so {image} is pulled without a login. "
            "If it needs one, mend credsStore or credHelpers in Docker's config.json."
        )
        return {}
