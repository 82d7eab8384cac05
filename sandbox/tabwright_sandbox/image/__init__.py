"""This package names, inspects and builds the Docker image that kernels run in."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from .engine import BuildReporter, Notice, Progress, engine_errors, find_image
from .identity import RUNNER, ImageSpec, image_tag
from .locks import mark_needed

if TYPE_CHECKING:
    from docker import APIClient

__all__ = ["build_image", "ensure_image", "image_state", "image_tag"]


def ensure_image(
    api: "APIClient",
    *,
    packages: Sequence[str] = (),
    progress: Progress | None = None,
    notice: Notice | None = None,
) -> str:
    """Give the tag of the image for this installation, which is built if it is not there.

    No other process cleans that image away while this one lives.
    """
    spec = ImageSpec.current(packages)
    mark_needed(spec.tag)
    with engine_errors():
        if not find_image(api, spec.tag):
            from .build import build

            build(api, spec, BuildReporter(progress, notice))
    return spec.tag


def build_image(
    api: "APIClient",
    *,
    base: str | None = None,
    packages: Sequence[str] = (),
    progress: Progress | None = None,
    notice: Notice | None = None,
) -> str:
    """Build what is missing or, given a `base`, everything anew on that base.

    Later builds remember the base. The base "host" is this computer's own Python.
    """
    if base is None:
        return ensure_image(api, packages=packages, progress=progress, notice=notice)
    from .build import build

    spec = ImageSpec.current(packages)
    mark_needed(spec.tag)
    with engine_errors():
        build(api, spec, BuildReporter(progress, notice), base)
    return spec.tag


def image_state(
    api: "APIClient", packages: Sequence[str] = ()
) -> Literal["current", "outdated", "missing"]:
    with engine_errors():
        if find_image(api, image_tag(packages)):
            return "current"
        return "outdated" if api.images(name=RUNNER, quiet=True) else "missing"
