"""These options choose and size a sandbox."""

from dataclasses import dataclass, field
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
    spill_bytes: int = 16 << 30
    """A kernel's queries may put this much on disk, when they do not fit in memory."""
    expected: tuple[Path, ...] = field(default=(), compare=False)
    """Tables may come from these files. Knowing them early can save starting a second container."""
