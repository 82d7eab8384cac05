"""Builds the image in two parts: the libraries, which are slow, and the guest on top of them."""

import contextlib
import json
import re
import sys
import uuid
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tabwright_sandbox.errors import SandboxError

from . import cleanup, identity
from .engine import Reporter, find_image, remove_image
from .identity import DISTRIBUTIONS, PROVISION, PYTHON, Recipe
from .locks import exclusive
from .pip_settings import pip_settings
from .pull import PullFailed, pull
from .stages import BuildFailed, run_stages

if TYPE_CHECKING:
    from docker import APIClient

DEFAULT_BASE = f"python:{PYTHON}-slim"
HOST_BASE = "host"
_OTHER_BASE = (
    f"Name a Python {PYTHON} image that Docker can get: tabwright image build --base IMAGE"
)
_HOST_HINT = " (--base host uses this computer's Python)" if sys.platform == "linux" else ""


def build(api: "APIClient", recipe: Recipe, report: Reporter, base: str | None = None) -> None:
    if base is not None and not re.fullmatch(r"\w[\w./:@-]*", base, re.ASCII):
        raise SandboxError(f"{base!r} is not the name of an image. {_OTHER_BASE}")

    def wait() -> None:
        report.progress("Waiting for another process that is building the runner image")

    with exclusive(recipe.libraries_tag, wait=wait):
        replaced = [find_image(api, tag) for tag in (recipe.tag, recipe.libraries_tag)]
        has_runner, has_libraries = replaced
        if has_runner and not base:
            return
        if base or not has_libraries:
            _libraries(api, recipe, report, base or cleanup.remembered_base(api))
        _guest(api, recipe, report)
        if base:
            for image in filter(None, replaced):
                if (old := find_image(api, image["Id"])) and not old["RepoTags"]:
                    remove_image(api, image["Id"])
    with contextlib.suppress(OSError, SandboxError):
        cleanup.remove_outdated(api)


def _libraries(api: "APIClient", recipe: Recipe, report: Reporter, chosen: str | None) -> None:
    report.notice("Building the runner image. This takes a minute or two, once.")
    base = chosen or DEFAULT_BASE
    can_fall_back = not chosen and sys.platform == "linux"
    try:
        if base != HOST_BASE:
            try:
                pull(api, base, report, patient=not can_fall_back)
                _install(api, recipe, report, base, chosen)
                return
            except (PullFailed, BuildFailed) as error:
                if not can_fall_back:
                    raise
                what = "be pulled" if isinstance(error, PullFailed) else "take the libraries"
                report.notice(
                    f"{base} could not {what} ({error}), so the image is made from this "
                    "computer's Python and libraries. To use a mirror instead: "
                    "tabwright image build --base IMAGE"
                )
        base = "this computer's Python"
        with _host_base(api, recipe, report) as imported:
            _install(api, recipe, report, imported, chosen)
    except PullFailed as error:
        raise SandboxError(
            f"The base image {base} could not be pulled: {error}. {_OTHER_BASE}{_HOST_HINT}"
        ) from None
    except BuildFailed as error:
        names = "the added packages' names and " if recipe.packages else ""
        raise SandboxError(
            f"The runner image could not be built on {base}: {error}. Check {names}pip's index "
            f"(PIP_INDEX_URL or pip.conf), or try another base. {_OTHER_BASE}{_HOST_HINT}"
        ) from None


@contextlib.contextmanager
def _host_base(api: "APIClient", recipe: Recipe, report: Reporter) -> Iterator[str]:
    from .host_base import as_tar, host_tree

    label = "Copying this computer's Python"
    report.progress(label)
    tree = host_tree(recipe.requirements)
    repository, tag = "tabwright-base", uuid.uuid4().hex[:10]
    reply = api.import_image_from_data(
        as_tar(tree, lambda done, total: report.progress(label, done, total)),
        repository=repository,
        tag=tag,
        changes=["ENV PATH=/usr/local/bin"],
    )
    if not find_image(api, f"{repository}:{tag}"):
        raise BuildFailed(reply.strip()[-300:])
    try:
        yield f"{repository}:{tag}"
    finally:
        remove_image(api, f"{repository}:{tag}")


def _install(
    api: "APIClient", recipe: Recipe, report: Reporter, base: str, chosen: str | None
) -> None:
    from .distributions import with_dependencies

    on_host = with_dependencies(recipe.requirements)
    pins = [f"{name}=={found.version.partition('+')[0]}" for name, found in on_host.items()]
    names = {re.split(r"[^\w-]", line)[0] for line in recipe.requirements}
    pip = pip_settings({*on_host, *names, "tzdata"})
    plan = {
        "requirements": recipe.requirements,
        "modules": list(DISTRIBUTIONS.values()),
        "environment": pip.environment,
    }
    collected = 0

    def follow(line: str) -> None:
        nonlocal collected
        if line.startswith("Collecting "):
            collected += 1
            report.progress("Downloading the libraries", min(collected, len(pins)), len(pins))
        elif line.startswith(("Installing", "Compiling", "Checking")):
            report.progress(f"{line.split()[0]} the libraries")

    report.progress("Installing the libraries")
    # On the host's network pip reaches what the user's pip does: a VPN, a proxy on localhost.
    remaps_users = any("userns" in option for option in api.info().get("SecurityOptions") or ())
    run_stages(
        api,
        ["download", "libraries"],
        files={
            **pip.files,
            "provision.py": PROVISION.read_bytes(),
            "plan.json": json.dumps(plan).encode(),
            "constraints.txt": "\n".join(pins).encode(),
        },
        arguments={"BASE": base},
        labels=cleanup.labels(recipe, chosen),
        tag=recipe.libraries_tag,
        network="default" if remaps_users else "host",
        on_line=follow,
    )


def _guest(api: "APIClient", recipe: Recipe, report: Reporter) -> None:
    report.progress("Adding tabwright to the runner image")
    try:
        run_stages(
            api,
            ["runner"],
            files={f"guest/tabwright_sandbox/{name}": code for name, code in recipe.guest.items()},
            arguments={"LIBRARIES": recipe.libraries_tag},
            labels={cleanup.OWNER: identity.installation()},
            tag=recipe.tag,
            network="none",
            on_line=lambda line: None,
        )
    except BuildFailed as error:
        raise SandboxError(
            f"tabwright could not be added to the runner image: {error}. "
            "Check Docker's disk space, or install tabwright again."
        ) from None
