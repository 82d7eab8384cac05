"""Real builds. The only registry and index here are loopback servers of the tests' own."""

import base64
import contextlib
import io
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import version

import docker
import pytest

from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.image import (
    build,
    cleanup,
    ensure_image,
    identity,
    image_state,
    pull,
)
from tabwright_sandbox.image.engine import find_image

pytestmark = [pytest.mark.docker, pytest.mark.skipif(sys.platform != "linux", reason="host base")]

PASSWORD = "hunter2-marker"
ENSURE = """
import pathlib, sys, docker
from tabwright_sandbox.image import ensure_image, identity
identity.PACKAGE = pathlib.Path(sys.argv[1])
print(ensure_image(docker.from_env().api), flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def client():
    with contextlib.closing(docker.from_env(timeout=120)) as client:
        yield client


@pytest.fixture(autouse=True)
def silent_registry(monkeypatch):
    """Takes connections and never answers, as behind a firewall that drops packets."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        name = f"127.0.0.1:{listener.getsockname()[1]}/python:slim"
        monkeypatch.setattr(build, "DEFAULT_BASE", name)
        monkeypatch.setattr(pull, "ANSWER_SECONDS", 0.3)
        monkeypatch.setattr(pull, "STALL_SECONDS", 0.3)
        yield name


@pytest.fixture
def runner(client):
    return ensure_image(client.api)


@pytest.fixture
def another_installation(client, tmp_path, monkeypatch):
    """Call it to become a second copy of tabwright, whose images are removed afterwards."""
    copy = shutil.copytree(identity.PACKAGE, tmp_path / "copy")
    (copy / "guest" / "added.py").write_text(f"WHERE = {str(tmp_path)!r}")
    yield lambda: monkeypatch.setattr(identity, "PACKAGE", copy) or copy
    monkeypatch.setattr(identity, "PACKAGE", copy)
    for repository in (identity.RUNNER, identity.LIBRARIES):
        for image in own_images(client, name=repository):
            client.api.remove_image(image["RepoTags"][0])


@pytest.fixture
def index(monkeypatch):
    """Has the package `extra`, behind a password. It keeps pip waiting for the package `slow`."""
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as files:
        files.writestr("extra.py", "ANSWER = 42")
        files.writestr(
            "extra-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: extra\nVersion: 1"
        )
        files.writestr("extra-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        files.writestr("extra-1.dist-info/RECORD", "")
    pages = {
        "/extra/": b'<a href="/extra-1-py3-none-any.whl">extra</a>',
        "/extra-1-py3-none-any.whl": wheel.getvalue(),
    }
    login = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/slow/":
                finished.wait(60)
                return
            status = 200 if self.path in pages else 404
            self.send_response(status if self.headers["Authorization"] == login else 401)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(pages.get(self.path, b""))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name in [name for name in os.environ if name.startswith("PIP_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", f"http://me:{PASSWORD}@127.0.0.1:{server.server_port}/")
        yield
        finished.set()
        server.shutdown()


def own_images(client, **options):
    mine = {"label": f"{cleanup.OWNER}={identity.installation()}"}
    return client.api.images(filters=mine, **options)


def run(client, tag, code):
    command = ["python", "-c", code]
    output = client.containers.run(tag, command, remove=True, read_only=True, network_mode="none")
    return output.decode().split()


def test_the_image_has_the_hosts_libraries_compiled_and_runs_as_nobody(client, runner):
    code = """
import json, os, pandas, tabwright_sandbox.guest as guest
print(os.getuid(), pandas.__version__, pandas.Timestamp(0, tz="Asia/Shanghai").hour)
print(all(os.path.exists(module.__cached__) for module in (json, pandas, guest)))
"""
    assert run(client, runner, code) == ["65534", version("pandas"), "8", "True"]


def test_a_new_guest_is_noticed_and_old_images_go_when_nobody_needs_them(
    client, runner, another_installation
):
    copy = another_installation()
    assert image_state(client.api) == "outdated"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", ENSURE, copy]
    with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as two:
        first = one.stdout.readline().strip()
        assert two.stdout.readline().strip() == first
        assert image_state(client.api) == "current"
        assert len(own_images(client)) == 1

        (copy / "guest" / "added.py").write_text(f"WHERE = 'second'  # {copy}")
        second = ensure_image(client.api)
        assert find_image(client.api, first)

    (copy / "guest" / "added.py").write_text(f"WHERE = 'third'  # {copy}")
    third = ensure_image(client.api)
    assert not find_image(client.api, first)
    assert find_image(client.api, second) and find_image(client.api, runner)
    code = "from tabwright_sandbox.guest.added import WHERE; print(WHERE)"
    assert run(client, third, code) == ["third"]


def test_a_base_that_cannot_be_had_is_an_error_with_the_way_out(client, silent_registry):
    with pytest.raises(SandboxError, match=r"no answer in .*base=IMAGE"):
        ensure_image(client.api, base=silent_registry)
    with pytest.raises(SandboxError, match="not the name of an image"):
        ensure_image(client.api, base="python\nRUN true")


def test_builds_without_a_registry_on_a_chosen_base_and_that_go_wrong(
    client, another_installation, index, monkeypatch
):
    """One story, since each part needs the image before it. Python alone keeps it quick."""
    another_installation()
    for module in (identity, build):
        monkeypatch.setattr(module, "DISTRIBUTIONS", {"packaging": "packaging"})
    notices = []
    ensure_image(client.api, notice=notices.append)
    assert "made from this computer's Python" in notices[-1]

    base = identity.ImageSpec.current().libraries_tag
    tag = ensure_image(client.api, base=base, packages=["extra"])
    code = "import extra, os; print(extra.ANSWER, os.getuid(), os.path.exists('/build'))"
    assert run(client, tag, code) == ["42", "65534", "False"]
    assert PASSWORD not in str([client.api.history(tag), client.api.inspect_image(tag)])

    before = {image["Id"] for image in own_images(client, all=True)}
    with pytest.raises(SandboxError, match=f"built on {base}: .*absent") as failure:
        ensure_image(client.api, packages=["absent"])
    assert PASSWORD not in str(failure.value)

    def interrupt(label, done, total):
        if label.startswith("Downloading the"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ensure_image(client.api, packages=["extra", "slow"], progress=interrupt)
    mine = {"label": f"{cleanup.OWNER}={identity.installation()}"}
    deadline = time.monotonic() + 20
    while client.api.containers(all=True, filters=mine) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not client.api.containers(all=True, filters=mine)
    assert {image["Id"] for image in own_images(client, all=True)} == before
