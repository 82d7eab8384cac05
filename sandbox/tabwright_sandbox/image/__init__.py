"""This package names, inspects and builds the Docker image that kernels run in."""

from collections.abc import Sequence
from typing import Literal

from .engine import APIClient, BuildReporter, Notice, Progress, engine_errors, find_image
from .identity import RUNNER, ImageSpec, image_tag
from .locks import mark_needed

__all__ = ["ensure_image", "image_state", "image_tag"]


def ensure_image(
    api: APIClient,
    *,
    base: str | None = None,
    packages: Sequence[str] = (),
    progress: Progress | None = None,
    notice: Notice | None = None,
) -> str:
    """Give the tag of the image for this installation, which is built if it is not there.

    Given a `base`, everything is built anew on it, and later builds remember it. The base "host"
    is this computer's own Python. No other process cleans the image away while this one lives.
    """
    spec = ImageSpec.current(packages)
    mark_needed(spec.tag)
    with engine_errors():
        if base is not None or not find_image(api, spec.tag):
            from .build import build

            build(api, spec, BuildReporter(progress, notice), base)
    return spec.tag


def image_state(
    api: APIClient, packages: Sequence[str] = ()
) -> Literal["current", "outdated", "missing"]:
    with engine_errors():
        if find_image(api, image_tag(packages)):
            return "current"
        return "outdated" if api.images(name=RUNNER, quiet=True) else "missing"
