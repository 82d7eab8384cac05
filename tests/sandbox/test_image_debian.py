"""The real pip route, on a base made by debootstrap. Needs root or sudo, and a package index.

It takes minutes, so it runs only with RUNNER_IMAGE_FROM_DEBIAN=1, which CI sets.
"""

import os
import shutil
import ssl
import subprocess
import uuid
from importlib.metadata import version

import docker
import pytest

from tabwright_sandbox.image import cleanup, ensure_image, identity

pytestmark = [
    pytest.mark.docker,
    pytest.mark.timeout(1200),
    pytest.mark.skipif(not os.environ.get("RUNNER_IMAGE_FROM_DEBIAN"), reason="takes minutes"),
]

CHECK = """
import importlib.metadata, os, pandas, pyarrow.compute, tabwright_sandbox.guest
print(os.getuid(), pandas.__version__, importlib.metadata.version("pillow"))
print(os.path.exists(pandas.__cached__), os.path.exists("/build"))
print(pyarrow.compute.hour(pyarrow.array([0], pyarrow.timestamp("s", "Asia/Shanghai")))[0])
"""


def test_pip_installs_the_hosts_versions_on_a_debian_base(tmp_path, monkeypatch):
    root, base = tmp_path / "root", f"tabwright-test-debian:{uuid.uuid4().hex[:8]}"
    include = "--include=python3,python3-venv,ca-certificates"
    sudo = ["sudo"] if os.getuid() else []
    subprocess.run(
        [*sudo, "debootstrap", "--variant=minbase", include, "bookworm", root], check=True
    )
    if sudo:
        subprocess.run([*sudo, "chown", "-R", str(os.getuid()), root], check=True)
    shutil.copy(ssl.get_default_verify_paths().cafile, root / "etc/ssl/certs/ca-certificates.crt")
    monkeypatch.setattr(identity, "installation", lambda: base[-8:])
    client = docker.from_env(timeout=120)
    with subprocess.Popen(["tar", "-C", root, "-c", "."], stdout=subprocess.PIPE) as tar:
        chunks = iter(lambda: tar.stdout.read(1 << 20), b"")
        path = ["ENV PATH=/usr/local/bin:/usr/bin:/bin"]
        client.api.import_image_from_data(chunks, *base.split(":"), changes=path)
    shutil.rmtree(root)
    try:
        # The added package also gives this image a tag of its own.
        tag = ensure_image(client.api, base=base, packages=["iniconfig"])
        output = client.containers.run(
            tag, ["python", "-c", CHECK], remove=True, read_only=True, network_mode="none"
        )
        expected = ["65534", version("pandas"), version("pillow"), "True", "False", "8"]
        assert output.decode().split() == expected
        assert cleanup.remembered_base(client.api) == base
    finally:
        for repository in (identity.RUNNER, identity.LIBRARIES):
            mine = {"label": f"{cleanup.OWNER}={base[-8:]}"}
            for image in client.api.images(name=repository, filters=mine):
                client.api.remove_image(image["RepoTags"][0])
        client.api.remove_image(base)
