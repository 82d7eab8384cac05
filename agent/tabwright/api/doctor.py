"""These functions try what works on this computer, and build the runner image."""

import platform
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from tabwright.core.job import choose_model
from tabwright.core.lease import sandbox_options
from tabwright.errors import TabwrightError, UnavailableError
from tabwright.events import Listener, reporters
from tabwright.settings import Settings
from tabwright.store.log import open_store
from tabwright.version import VERSION
from tabwright_sandbox import image
from tabwright_sandbox.conformance import check_sandbox
from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.host.engine import find_engine
from tabwright_sandbox.host.sandbox import open_sandbox

IMAGE_STATES = {
    "current": "matches this installation",
    "outdated": "does not match this installation, so it is rebuilt now",
    "missing": "is not there yet, so it is built now",
}


@dataclass(frozen=True, slots=True)
class Checkup:
    area: str
    name: str
    verdict: Literal["ok", "absent", "failed"]
    """`absent` is something that tabwright can do without."""
    detail: str = ""


def examine(settings: Settings, emit: Listener, *, quick: bool = True) -> Iterator[Checkup]:
    yield Checkup("setup", f"tabwright {VERSION}", "ok", f"Python {platform.python_version()}")
    yield _log(settings)
    yield _model(settings)
    wanted = "docker" if settings.runtime else settings.sandbox
    absent = 0
    for kind in ("docker", "local"):
        if wanted not in ("auto", kind):
            continue
        try:
            yield from _sandbox(replace(settings, sandbox=kind), emit, quick)
        except SandboxError as error:
            absent += 1
            verdict: Literal["absent", "failed"] = (
                "absent" if wanted == "auto" and absent < 2 else "failed"
            )
            yield Checkup(f"{kind} sandbox", "Not available", verdict, str(error))


def build_image(settings: Settings, base: str | None, emit: Listener) -> str:
    progress, notice = reporters(emit)
    try:
        with find_engine().connect() as api:
            return image.ensure_image(
                api, base=base, packages=settings.package, progress=progress, notice=notice
            )
    except SandboxError as error:
        raise UnavailableError(str(error)) from error


def _log(settings: Settings) -> Checkup:
    try:
        open_store(settings.home)
    except TabwrightError as error:
        return Checkup("setup", "Log", "failed", str(error))
    return Checkup("setup", "Log and caches", "ok", str(settings.home))


def _model(settings: Settings) -> Checkup:
    from importlib.util import find_spec

    model = choose_model(settings)
    if model.name.startswith("local:") and not find_spec("xllamacpp"):
        advice = "Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or install tabwright[local]."
        return Checkup("setup", "No model", "absent", advice)
    return Checkup("setup", "Model", "ok", f"{model.name} is chosen; it was not called")


def _sandbox(settings: Settings, emit: Listener, quick: bool) -> Iterator[Checkup]:
    area = f"{settings.sandbox} sandbox"
    if settings.sandbox == "docker":
        with find_engine().connect() as api:
            state = image.image_state(api, settings.package)
        yield Checkup(area, "Runner image", "ok", IMAGE_STATES[state])
    with open_sandbox(sandbox_options(settings), *reporters(emit)) as sandbox:
        for result in check_sandbox(sandbox, quick=quick):
            yield Checkup(
                area, result.guarantee, "ok" if result.passed else "failed", result.detail
            )
