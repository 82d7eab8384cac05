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

from .engine import APIClient, remove_image
from .identity import dockerfile
from .pip_settings import without_passwords

_ESCAPES = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x09\x0b-\x1f\x7f]")
_BUILDER_TALK = ("Step ", "--->", "Removing intermediate")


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
    events = api.build(
        fileobj=io.BytesIO(archive({**files, "Dockerfile": _only(names, labels).encode()})),
        custom_context=True,
        tag=tag,
        buildargs=arguments,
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
            if "error" in event:
                raise BuildFailed(_reason(list(output), event["error"]))
            for line in map(str.strip, _ESCAPES.sub("", event.get("stream", "")).splitlines()):
                if line.startswith("Step "):
                    step = line
                elif line.startswith("---> Running in "):
                    container = line.split()[-1]
                elif (made := re.fullmatch(r"---> ([0-9a-f]{12})", line)) and " FROM " not in step:
                    leftovers.append(made[1])
                elif line and not line.startswith(_BUILDER_TALK):
                    output.append(line)
                    on_line(line)
        del leftovers[-1:]
    finally:
        # Hanging up makes the engine stop the build and remove its container.
        events.close()
        with contextlib.suppress(OSError):
            if container:
                _await_removal(api, container)
            for image in reversed(leftovers):  # Those that the tagged image rests on are refused.
                remove_image(api, image)


def _await_removal(api: APIClient, container: str) -> None:
    """Until a step's container has gone, the image under it cannot be removed."""
    deadline = time.monotonic() + 5
    while api.containers(all=True, filters={"id": container}) and time.monotonic() < deadline:
        time.sleep(0.05)


def _only(names: Sequence[str], labels: dict[str, str]) -> str:
    """The engine's classic builder would run every stage up to the one that is asked for."""
    head, *stages = re.split(r"^(?=FROM )", dockerfile(), flags=re.MULTILINE)
    chosen = [stage for stage in stages if stage.split()[3] in names]
    # One instruction, since the builder would make a step of each label passed to it.
    pairs = " ".join(f"{key}={json.dumps(value)}" for key, value in labels.items())
    return "".join([head, *chosen, f"LABEL {pairs}\n"])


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
    if '"python3": executable file not found' in error:
        return "the base has no python3"
    errors = [line for line in output if re.match(r"ERROR|\w*Error\b", line)]
    retries = [line.partition("broken by")[2] for line in output if "broken by" in line]
    lines = [*errors[-2:], *retries[-1:]] or [*output[-2:], error]
    return without_passwords(
        "; ".join(line.removeprefix("ERROR: ")[:300].strip() for line in lines)
    )
