"""The labels on earlier images tell which base was chosen, and what is outdated."""

import time
from typing import Any

from . import identity
from .engine import APIClient, remove_image
from .identity import LIBRARIES, PYTHON, RUNNER, ImageSpec
from .locks import is_needed

OWNER = "tabwright.installation"
BASE = "tabwright.base"
_PACKAGES = "tabwright.packages"
_PYTHON = "tabwright.python"
_LIBRARIES = "tabwright.libraries"
_ABANDONED_SECONDS = 6 * 3600


def labels(spec: ImageSpec, chosen_base: str | None) -> dict[str, str]:
    return {
        OWNER: identity.installation(),
        BASE: chosen_base or "",
        _PACKAGES: ";".join(spec.packages),
        _PYTHON: PYTHON,
        _LIBRARIES: spec.libraries_tag,
    }


def remembered_base(api: APIClient) -> str | None:
    """Give the base last chosen for this installation, moved on to today's Python version."""
    images = _own(api, RUNNER) + _own(api, LIBRARIES)
    for image in sorted(images, key=lambda image: -image["Created"]):
        if base := image["Labels"].get(BASE):
            return str(base).replace(f":{image['Labels'][_PYTHON]}", f":{PYTHON}")
    return None


def remove_outdated(api: APIClient) -> None:
    """Remove only this installation's images that no living process has asked for."""
    runners, libraries = _own(api, RUNNER), _own(api, LIBRARIES)
    package_sets = {image["Labels"].get(_PACKAGES, "") for image in runners + libraries}
    specs = [ImageSpec.current(text.split(";") if text else ()) for text in package_sets]
    for tag in _tags(runners, RUNNER) - {spec.tag for spec in specs}:
        _remove_unless_needed(api, tag)

    needed = {(image["Labels"] or {}).get(_LIBRARIES) for image in api.images(name=RUNNER)}
    for tag in _tags(libraries, LIBRARIES) - needed - {spec.libraries_tag for spec in specs}:
        _remove_unless_needed(api, tag)

    # Images that lost their tag to a newer build, and steps of a build that was killed.
    strays = _own(api, "tabwright-base")
    for label in (f"{OWNER}={identity.installation()}", "tabwright.download"):
        strays += api.images(filters={"dangling": True, "label": label})
    for image in strays:
        if time.time() - image["Created"] > _ABANDONED_SECONDS:
            remove_image(api, image["Id"])


def _own(api: APIClient, repository: str) -> list[dict[str, Any]]:
    mine = {"label": f"{OWNER}={identity.installation()}"}
    return list(api.images(name=repository, filters=mine))


def _tags(images: list[dict[str, Any]], repository: str) -> set[str]:
    """Podman puts `localhost/` or `docker.io/library/` before a name, and finds it without."""
    names = (name for image in images for name in image["RepoTags"] or ())
    tags = (name.removeprefix("localhost/").removeprefix("docker.io/library/") for name in names)
    return {tag for tag in tags if tag.startswith(f"{repository}:py")}


def _remove_unless_needed(api: APIClient, tag: str) -> None:
    if not is_needed(tag):
        remove_image(api, tag)
