"""This short cut for the Dockerfile's last stage loads the guest as a ready-made layer.

Where the storage driver cannot tell what a step changed (fuse-overlayfs, vfs), every step of a
build walks all the libraries' files. Loading one small layer on top of them walks none.
"""

import hashlib
import importlib.util
import json
import marshal
import sys
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any

from .engine import APIClient, failure_in, find_image
from .identity import ImageSpec
from .stages import BuildFailed, archive

_FOLDER = PurePosixPath("opt/tabwright/guest")
_UNCHECKED_HASH = (1).to_bytes(4, "little")


def load_guest(
    api: APIClient, spec: ImageSpec, libraries: dict[str, Any], labels: dict[str, str]
) -> bool:
    """Give False where the engine wants the lower layers sent too, as containerd and Podman do."""
    from docker.errors import APIError

    if "containerd" in str(api.info().get("DriverStatus")):
        return False
    layer = archive(_with_bytecode(spec.guest))
    layers = [*libraries["RootFS"]["Layers"], f"sha256:{hashlib.sha256(layer).hexdigest()}"]
    created = datetime.now(UTC).isoformat()
    config = {
        "architecture": libraries["Architecture"],
        "os": libraries["Os"],
        "created": created,
        "config": {
            "Env": libraries["Config"]["Env"],
            "User": "65534:65534",
            "Labels": libraries["Config"]["Labels"] | labels,
        },
        "rootfs": {"type": "layers", "diff_ids": layers},
        "history": [{"created": created} for _ in layers],
    }
    names = [f"{number}.tar" for number in range(len(layers))]
    manifest = [{"Config": "config.json", "RepoTags": [spec.tag], "Layers": names}]
    files = {
        "manifest.json": json.dumps(manifest).encode(),
        "config.json": json.dumps(config).encode(),
        names[-1]: layer,
    }
    try:
        events = list(api.load_image(archive(files)))
    except APIError:
        return False
    return not any(map(failure_in, events)) and bool(find_image(api, spec.tag))


def _with_bytecode(guest: dict[str, bytes]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for name, source in guest.items():
        path = _FOLDER / name
        try:
            code = compile(source, f"/{path}", "exec", dont_inherit=True, optimize=0)
        except SyntaxError as error:
            raise BuildFailed(f"{name}: {error.msg}") from None
        header = importlib.util.MAGIC_NUMBER + _UNCHECKED_HASH + importlib.util.source_hash(source)
        cached = path.parent / "__pycache__" / f"{path.stem}.{sys.implementation.cache_tag}.pyc"
        files |= {str(path): source, str(cached): header + marshal.dumps(code)}
    return files
