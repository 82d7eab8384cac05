"""What the labels on earlier images tell: the base that was chosen, and what is outdated."""

import contextlib
import time
from typing import TYPE_CHECKING, Any

from . import identity
from .engine import remove_image
from .identity import LIBRARIES, PYTHON, RUNNER, Recipe
from .locks import exclusive

if TYPE_CHECKING:
    from docker import APIClient

OWNER = "tabwright.installation"
BASE = "tabwright.base"
_PACKAGES = "tabwright.packages"
_PYTHON = "tabwright.python"
_LIBRARIES = "tabwright.libraries"
_ABANDONED_SECONDS = 6 * 3600


def labels(recipe: Recipe, chosen_base: str | None) -> dict[str, str]:
    return {
        OWNER: identity.installation(),
        BASE: chosen_base or "",
        _PACKAGES: ";".join(recipe.packages),
        _PYTHON: PYTHON,
        _LIBRARIES: recipe.libraries_tag,
    }


def remembered_base(api: "APIClient") -> str | None:
    """The base last chosen for this installation, moved on to today's Python version."""
    images = _own(api, RUNNER) + _own(api, LIBRARIES)
    for image in sorted(images, key=lambda image: -image["Created"]):
        if base := image["Labels"].get(BASE):
            return str(base).replace(f":{image['Labels'][_PYTHON]}", f":{PYTHON}")
    return None


def remove_outdated(api: "APIClient") -> None:
    """Only this installation's images, and only those that no living process has asked for."""
    runners, libraries = _own(api, RUNNER), _own(api, LIBRARIES)
    package_sets = {image["Labels"].get(_PACKAGES, "") for image in runners + libraries}
    recipes = [Recipe.current(text.split(";") if text else ()) for text in package_sets]
    for tag in _tags(runners, RUNNER) - {recipe.tag for recipe in recipes}:
        _remove_unless_locked(api, tag)

    needed = {(image["Labels"] or {}).get(_LIBRARIES) for image in api.images(name=RUNNER)}
    for tag in _tags(libraries, LIBRARIES) - needed - {recipe.libraries_tag for recipe in recipes}:
        _remove_unless_locked(api, tag)

    # Images that lost their tag to a newer build, and steps of a build that was killed.
    strays = _own(api, "tabwright-base")
    for label in (f"{OWNER}={identity.installation()}", "tabwright.download"):
        strays += api.images(filters={"dangling": True, "label": label})
    for image in strays:
        if time.time() - image["Created"] > _ABANDONED_SECONDS:
            remove_image(api, image["Id"])


def _own(api: "APIClient", repository: str) -> list[dict[str, Any]]:
    mine = {"label": f"{OWNER}={identity.installation()}"}
    return list(api.images(name=repository, filters=mine))


def _tags(images: list[dict[str, Any]], repository: str) -> set[str]:
    tags = (tag for image in images for tag in image["RepoTags"] or ())
    return {tag for tag in tags if tag.startswith(f"{repository}:py")}


def _remove_unless_locked(api: "APIClient", tag: str) -> None:
    with contextlib.suppress(BlockingIOError), exclusive(tag):
        remove_image(api, tag)
