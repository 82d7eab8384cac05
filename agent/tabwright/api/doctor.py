"""These functions try what works on this computer, and build the runner image."""

import platform
import time
from collections.abc import Iterator
from concurrent.futures import wait
from dataclasses import dataclass, replace
from typing import Literal

from tabwright.core.destination import where_data_goes
from tabwright.core.lease import sandbox_options
from tabwright.core.model_choice import as_requested, choose_model, is_built_in
from tabwright.core.reply import parse_reply
from tabwright.errors import TabwrightError, UnavailableError
from tabwright.events import CallingModel, Listener, Waiting, Writing, reporters
from tabwright.models.base import Model, ModelEvent
from tabwright.models.choice import blamed_on
from tabwright.records.calls import Message, Prompt, Reply
from tabwright.settings import Settings
from tabwright.store.log import open_store
from tabwright.version import VERSION
from tabwright_common.threads import in_background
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
TRIAL = Prompt(
    "Reply with one short sentence, then one fenced Python code block.",
    (Message("user", "Set the variable `result` to the sum of 2 and 3."),),
)
# A check-up reports an outage instead of waiting it out.
WAITING_SECONDS, TRIAL_SECONDS = 10, 120


@dataclass(frozen=True, slots=True)
class Checkup:
    area: str
    name: str
    verdict: Literal["ok", "absent", "failed"]
    """`absent` is something that tabwright can do without."""
    detail: str = ""


def examine(
    settings: Settings, emit: Listener, *, quick: bool = True, call_model: bool = False
) -> Iterator[Checkup]:
    yield Checkup("setup", f"tabwright {VERSION}", "ok", f"Python {platform.python_version()}")
    yield _log(settings)
    yield from _model(settings, emit, call_model)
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


def _model(settings: Settings, emit: Listener, call: bool) -> Iterator[Checkup]:
    from importlib.util import find_spec

    try:
        model = choose_model(settings)
    except UnavailableError as error:
        yield Checkup("setup", "Model", "failed", str(error))
        return
    if is_built_in(model) and not find_spec("xllamacpp"):
        advice = "Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or install tabwright[local]."
        yield Checkup("setup", "No model", "failed" if call else "absent", advice)
        return
    more = "" if call else "; it was not called. `model=` makes one small call."
    yield Checkup("setup", "Model", "ok", f"{model.name} is chosen{more}")
    trial = list(_trial(model, settings, emit)) if call else []
    # Only a server that has been asked can say that it passes prompts on.
    yield Checkup("setup", "Privacy", "ok", where_data_goes(model, settings.share))
    yield from trial


def _trial(model: Model, settings: Settings, emit: Listener) -> Iterator[Checkup]:
    """Make one small call, which holds nothing of the user's data."""
    pieces: set[int] = set()
    waits: list[float] = []

    def notify(event: ModelEvent) -> None:
        if isinstance(event, Writing):
            pieces.add(len(event.text))
            return
        if isinstance(event, Waiting):
            waits.append(event.seconds)
            if sum(waits) > WAITING_SECONDS:
                raise UnavailableError(f"{event.reason}. Try again later.")
        emit(event)

    try:
        with blamed_on(model.name):
            model.load(notify)
            emit(CallingModel(model.name, "doctor", sends_to=model.sends_to))
            began, prompt = time.monotonic(), as_requested(TRIAL, model, settings)
            replying = in_background(lambda: model.complete(prompt, notify))
            if wait([replying], None if model.is_local else TRIAL_SECONDS).not_done:
                raise UnavailableError(f"No reply came in {TRIAL_SECONDS} s.")
            found = list(_judged(model, replying.result(), time.monotonic() - began, pieces - {0}))
    except TabwrightError as error:
        found = [Checkup("model", "Reply", "failed", str(error))]
    yield from found


def _judged(model: Model, reply: Reply, seconds: float, pieces: set[int]) -> Iterator[Checkup]:
    usage = reply.usage
    tokens = f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
    yield Checkup("model", "Reply", "ok", f"came in {seconds:.1f} s, with {tokens}")
    if reply.stop == "done" and parse_reply(reply.text).code:
        yield Checkup("model", "Code", "ok", "came in a block that can be read")
    else:
        fault = {"cut_off": "was cut off", "refused": "was a refusal"}.get(reply.stop)
        advice = f"The reply {fault or 'had no code block'}. Choose another `model=`."
        yield Checkup("model", "Code", "failed", advice)
    if len(pieces) > 1:
        yield Checkup("model", "Streaming", "ok", "the reply is shown as it is written")
    else:
        yield Checkup("model", "Streaming", "absent", "the reply came in one piece")
    if usage.cost_usd is not None:
        yield Checkup("model", "Price", "ok", f"this call cost ${usage.cost_usd:.6f}")
    elif not model.is_local:
        advice = "is not known. Set TABWRIGHT_PRICE to count costs."
        yield Checkup("model", "Price", "absent", advice)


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
