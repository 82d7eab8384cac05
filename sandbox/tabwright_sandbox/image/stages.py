"""This module runs stages of Dockerfile.runner in the engine."""

import contextlib
import io
import json
import re
import tarfile
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePosixPath
from string import Template

from .engine import APIClient, engine_faults, failure_in, remove_image
from .identity import dockerfile
from .pip_settings import without_passwords

_ESCAPES = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x09\x0b-\x1f\x7f]")
# Each has Docker's form and Podman's.
_STEP = re.compile(r"Step |(\[\d+/\d+\] )?STEP ")
_STEP_IMAGE = re.compile(r"-?--> ([0-9a-f]{11,12})")
_BUILDER_TALK = re.compile(
    r'-?-->|Removing intermediate|(\[\d+/\d+\] )?COMMIT|time=".*" level=warn'
)


class BuildFailed(Exception):
    """The message is the reason alone."""


def run_stages(
    api: APIClient,
    names: Sequence[str],
    *,
    files: Mapping[str, bytes],
    arguments: dict[str, str],
    labels: dict[str, str],
    tag: str,
    network: str,
    on_line: Callable[[str], None],
) -> None:
    """Tag the last stage's image, and leave nothing else behind."""
    # The base is there already. The SDK would run every credential helper, and fail if one does.
    api._set_auth_headers = lambda headers: None
    recipe = _only(names, arguments, labels).encode()
    events = api.build(
        fileobj=io.BytesIO(archive({**files, "Dockerfile": recipe})),
        custom_context=True,
        tag=tag,
        network_mode=network,
        # Without a cache no two builds share a step, so each may remove its own.
        nocache=True,
        rm=True,
        forcerm=True,
        decode=True,
    )
    output: deque[str] = deque(maxlen=40)
    leftovers: list[str] = []
    step = container = ""
    try:
        for event in events:
            if failure := failure_in(event):
                raise BuildFailed(_reason(list(output), failure))
            for line in map(str.strip, _ESCAPES.sub("", event.get("stream", "")).splitlines()):
                if _STEP.match(line):
                    step = line
                elif line.startswith("---> Running in "):
                    container = line.split()[-1]
                elif (made := _STEP_IMAGE.fullmatch(line)) and " FROM " not in step:
                    leftovers.append(made[1])
                elif line and not _BUILDER_TALK.match(line):
                    output.append(line)
                    on_line(line)
        del leftovers[-1:]
    finally:
        # Hanging up makes the engine stop the build and remove its container.
        events.close()
        with contextlib.suppress(*engine_faults()):
            if container:
                _await_removal(api, container)
            for image in reversed(leftovers):  # Those that the tagged image rests on are refused.
                remove_image(api, image)


def _await_removal(api: APIClient, container: str) -> None:
    """Until a step's container has gone, the image under it cannot be removed."""
    deadline = time.monotonic() + 5
    while api.containers(all=True, filters={"id": container}) and time.monotonic() < deadline:
        time.sleep(0.05)


def _only(names: Sequence[str], arguments: dict[str, str], labels: dict[str, str]) -> str:
    """The engine's classic builder would run every stage up to the one that is asked for."""
    head, *stages = re.split(r"^(?=FROM )", dockerfile(), flags=re.MULTILINE)
    # Podman would take a stage that is named by an argument for an image, and try to pull it.
    bases = dict(re.findall(r"^ARG (\w+)=(\S+)", head, flags=re.MULTILINE)) | arguments
    chosen = [Template(s).safe_substitute(bases) for s in stages if s.split()[3] in names]
    # One instruction, since the builder would make a step of each label passed to it.
    pairs = " ".join(f"{key}={json.dumps(value)}" for key, value in labels.items())
    return "".join([*chosen, f"LABEL {pairs}\n"])


def archive(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for folder in sorted({up for name in files for up in PurePosixPath(name).parents[:-1]}):
            info = tarfile.TarInfo(str(folder))
            info.type, info.mode = tarfile.DIRTYPE, 0o755
            tar.addfile(info)
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size, info.mtime = len(content), int(time.time())
            tar.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def _reason(output: list[str], error: str) -> str:
    if re.search(r'"python3": executable file not found|`python3` not found', f"{error}{output}"):
        return "the base has no python3"
    errors = [line for line in output if re.match(r"ERROR|\w*Error\b", line)]
    retries = [line.partition("broken by")[2] for line in output if "broken by" in line]
    lines = [*errors[-2:], *retries[-1:]] or [*output[-2:], error]
    return without_passwords(
        "; ".join(line.removeprefix("ERROR: ")[:300].strip() for line in lines)
    )
