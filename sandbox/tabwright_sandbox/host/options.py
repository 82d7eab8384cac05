"""These options choose and size a sandbox."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True, slots=True)
class SandboxOptions:
    home: Path
    kind: Literal["auto", "docker", "local"] = "auto"
    memory_bytes: int = 4 << 30
    runtime: str | None = None
    """This is a container runtime, such as gVisor's `runsc`. It implies Docker."""
    packages: tuple[str, ...] = ()
    """These are requirements to add to the image. The local sandbox has whatever is installed."""
