"""The image is built in two parts: the libraries, which are slow, and the guest on top."""

import contextlib
import json
import re
import sys
import uuid
from pathlib import PurePosixPath

from tabwright_sandbox.errors import SandboxError

from . import cleanup, identity
from .engine import APIClient, BuildReporter, engine_faults, find_image, remove_image
from .guest_layer import load_guest
from .identity import DISTRIBUTIONS, PROVISION, PYTHON, ImageSpec
from .locks import building
from .pip_settings import pip_settings
from .pull import PullFailed, pull
from .stages import BuildFailed, run_stages

DEFAULT_BASE = f"python:{PYTHON}-slim"
HOST_BASE = "host"
_OTHER_BASE = (
    f"Name a Python {PYTHON} image that Docker can get: tabwright image build `base=IMAGE`"
)
_HOST_HINT = " (`base=host` uses this computer's Python)" if sys.platform == "linux" else ""


def build(api: APIClient, spec: ImageSpec, report: BuildReporter, base: str | None = None) -> None:
    if base is not None and not re.fullmatch(r"\w[\w./:@-]*", base, re.ASCII):
        raise SandboxError(f"{base!r} is not the name of an image. {_OTHER_BASE}")

    def wait() -> None:
        report.progress("Waiting for another process that is building the runner image")

    with building(spec.libraries_tag, wait):
        replaced = [find_image(api, tag) for tag in (spec.tag, spec.libraries_tag)]
        has_runner, has_libraries = replaced
        if has_runner and not base:
            return
        if base or not has_libraries:
            _libraries(api, spec, report, base or cleanup.remembered_base(api))
        _guest(api, spec, report)
        if base:
            for image in filter(None, replaced):
                if (old := find_image(api, image["Id"])) and not old["RepoTags"]:
                    remove_image(api, image["Id"])
    with contextlib.suppress(SandboxError, *engine_faults()):
        cleanup.remove_outdated(api)


def _libraries(api: APIClient, spec: ImageSpec, report: BuildReporter, chosen: str | None) -> None:
    report.notice("Building the runner image. This takes a minute or two, once.")
    base = chosen or DEFAULT_BASE
    can_fall_back = not chosen and sys.platform == "linux"
    try:
        if base != HOST_BASE:
            try:
                pull(api, base, report, patient=not can_fall_back)
                _install(api, spec, report, base, chosen)
                return
            except (PullFailed, BuildFailed) as error:
                if not can_fall_back:
                    raise
                what = "be pulled" if isinstance(error, PullFailed) else "take the libraries"
                report.notice(
                    f"{base} could not {what} ({error}), so the image is made from this "
                    "computer's Python and libraries. To use a mirror instead: "
                    "tabwright image build `base=IMAGE`"
                )
        base = "this computer's Python"
        _from_host(api, spec, report, chosen)
    except PullFailed as error:
        raise SandboxError(
            f"The base image {base} could not be pulled: {error}. {_OTHER_BASE}{_HOST_HINT}"
        ) from None
    except BuildFailed as error:
        names = "the added packages' names and " if spec.packages else ""
        raise SandboxError(
            f"The runner image could not be built on {base}: {error}. Check {names}pip's index "
            f"(PIP_INDEX_URL or pip.conf), or try another base. {_OTHER_BASE}{_HOST_HINT}"
        ) from None


def _from_host(api: APIClient, spec: ImageSpec, report: BuildReporter, chosen: str | None) -> None:
    from .distributions import is_met
    from .host_base import ZONES, as_tar, host_tree

    label = "Copying this computer's Python"
    report.progress(label)
    tree = host_tree(spec.requirements)
    is_complete = ZONES / "UTC" in tree and all(map(is_met, spec.requirements))
    if is_complete:
        tree[PurePosixPath("/opt/tabwright/provision.py")] = PROVISION
        tree[PurePosixPath("/opt/tabwright/modules.txt")] = _modules()
    base = f"tabwright-base:{uuid.uuid4().hex[:10]}"
    try:
        reply = api.import_image_from_data(
            as_tar(tree, lambda done, total: report.progress(label, done, total)),
            repository=base,  # Podman ignores a tag that is given apart.
            changes=["ENV PATH=/usr/local/bin", f"LABEL {cleanup.OWNER}={identity.installation()}"],
        )
        if not find_image(api, base):
            raise BuildFailed(reply.strip()[-300:])
        _install(api, spec, report, base, chosen, download=not is_complete)
    finally:
        remove_image(api, base)


def _install(
    api: APIClient,
    spec: ImageSpec,
    report: BuildReporter,
    base: str,
    chosen: str | None,
    *,
    download: bool = True,
) -> None:
    files = _download_context(spec) if download else {}
    expected = len(files.get("constraints.txt", b"").split())
    collected = 0

    def follow(line: str) -> None:
        nonlocal collected
        if line.startswith("Collecting "):
            collected += 1
            report.progress("Downloading the libraries", min(collected, expected), expected)
        elif line.startswith(("Installing", "Compiling", "Checking")):
            report.progress(f"{line.split()[0]} the libraries")

    report.progress("Preparing the libraries")
    # On the host's network pip reaches what the user's pip does: a VPN, a proxy on localhost.
    remaps_users = any("userns" in option for option in api.info().get("SecurityOptions") or ())
    run_stages(
        api,
        ["download", "installed", "libraries"] if download else ["libraries"],
        files=files,
        arguments={"BASE" if download else "INSTALLED": base},
        labels=cleanup.labels(spec, chosen),
        tag=spec.libraries_tag,
        network=("default" if remaps_users else "host") if download else "none",
        on_line=follow,
    )


def _download_context(spec: ImageSpec) -> dict[str, bytes]:
    from .distributions import with_dependencies

    on_host = with_dependencies(spec.requirements)
    pins = [f"{name}=={found.version.partition('+')[0]}" for name, found in on_host.items()]
    names = {re.split(r"[^\w-]", line)[0] for line in spec.requirements}
    pip = pip_settings({*on_host, *names, "tzdata"})
    plan = {"requirements": spec.requirements, "environment": pip.environment}
    return {
        **pip.files,
        "provision.py": PROVISION.read_bytes(),
        "modules.txt": _modules(),
        "plan.json": json.dumps(plan).encode(),
        "constraints.txt": "\n".join(pins).encode(),
    }


def _modules() -> bytes:
    return "\n".join(DISTRIBUTIONS.values()).encode()


def _guest(api: APIClient, spec: ImageSpec, report: BuildReporter) -> None:
    report.progress("Adding tabwright to the runner image")
    libraries = api.inspect_image(spec.libraries_tag)
    labels = {cleanup.OWNER: identity.installation()}
    # Bytecode made here suits only this Python version, which a chosen base need not have.
    is_same_python = libraries["Config"]["Labels"][cleanup.BASE] in ("", HOST_BASE, DEFAULT_BASE)
    try:
        if is_same_python and load_guest(api, spec, libraries, labels):
            return
        run_stages(
            api,
            ["runner"],
            files={f"guest/{name}": code for name, code in spec.guest.items()},
            arguments={"LIBRARIES": spec.libraries_tag},
            labels=labels,
            tag=spec.tag,
            network="none",
            on_line=lambda line: None,
        )
    except BuildFailed as error:
        raise SandboxError(
            f"tabwright could not be added to the runner image: {error}. "
            "Check Docker's disk space, or install tabwright again."
        ) from None
