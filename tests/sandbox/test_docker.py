import hashlib
import json
import os
import threading

import docker
import pytest

from mock_engine import MockEngine
from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.host import sandbox as sandbox_module
from tabwright_sandbox.host.container import LABEL
from tabwright_sandbox.host.engine import find_engine
from tabwright_sandbox.host.sandbox import SandboxOptions, open_sandbox
from tabwright_sandbox.image import ensure_image


@pytest.fixture
def api():
    with docker.from_env().api as api:
        yield api


@pytest.fixture
def own_containers(api):
    def listed():
        found = api.containers(all=True, filters={"label": f"{LABEL}={os.getpid()}"})
        return {container["Id"] for container in found}

    before = listed()
    return lambda: listed() - before


@pytest.fixture
def no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")


@pytest.mark.docker
def test_the_container_is_locked_down_and_removed(start_sandbox, api, own_containers, eventually):
    with start_sandbox("auto") as sandbox:
        assert sandbox.kind == "docker"
        [container] = map(api.inspect_container, own_containers())
    expected = {
        "NetworkMode": "none",
        "IpcMode": "none",
        "ReadonlyRootfs": True,
        "CapDrop": ["ALL"],
        "SecurityOpt": ["no-new-privileges"],
        "Memory": 512 << 20,
        "PidsLimit": 1024,
    }
    assert {key: container["HostConfig"][key] for key in expected} == expected
    assert container["HostConfig"]["LogConfig"]["Type"] == "none"
    assert container["Config"]["User"] == "65534:65534"
    assert {m["Destination"]: (m["Type"], m["RW"]) for m in container["Mounts"]} == {
        "/data": ("bind", False),
        "/spill": ("volume", True),
    }
    eventually(lambda: not own_containers())
    [volume] = (mount["Name"] for mount in container["Mounts"] if mount["RW"])
    eventually(lambda: not api.volumes({"name": volume})["Volumes"])


@pytest.mark.docker
def test_a_killed_container_is_replaced(start_sandbox, api, own_containers):
    with start_sandbox("docker") as sandbox, sandbox.kernel({}) as kernel:
        kernel.run("", timeout=60)
        threading.Timer(0.2, api.kill, own_containers()).start()
        assert kernel.run("import time\ntime.sleep(20)", timeout=60).outcome == "crashed"
        assert sandbox.kernel({}).run("1", timeout=60).outcome == "ok"


@pytest.mark.docker
def test_an_engine_that_goes_away(start_sandbox, api, monkeypatch, own_containers, eventually):
    ensure_image(api)
    proxy = MockEngine()
    monkeypatch.setenv("DOCKER_HOST", proxy.address)
    with start_sandbox("docker") as sandbox, sandbox.kernel({}) as kernel:
        kernel.run("", timeout=60)
        threading.Timer(0.2, proxy.close).start()
        with pytest.raises(SandboxError, match="went away"):
            kernel.run("import time\ntime.sleep(20)", timeout=60)
        assert not sandbox.usable
    eventually(lambda: not own_containers())


@pytest.mark.docker
def test_a_runtime_is_passed_to_the_engine(start_sandbox, api, own_containers):
    runtime = max(api.info()["Runtimes"].keys() & {"runc", "io.containerd.runc.v2"}, key=len)
    with start_sandbox("auto", runtime=runtime) as sandbox:
        [container] = map(api.inspect_container, own_containers())
        assert container["HostConfig"]["Runtime"] == runtime
        assert sandbox.kernel({}).run("1", timeout=60).outcome == "ok"


@pytest.mark.docker
@pytest.mark.parametrize("runtime", ["absent", "absent.v1"])
def test_a_missing_runtime_never_falls_back(start_sandbox, runtime):
    with pytest.raises(SandboxError, match=f"no runtime called {runtime}"):
        start_sandbox("auto", runtime=runtime)


def test_auto_falls_back_to_local_and_says_so(no_engine, tmp_path):
    notices = []
    with open_sandbox(SandboxOptions(tmp_path), notice=notices.append) as sandbox:
        assert sandbox.kind == "local"
    [notice] = notices
    assert "local sandbox" in notice and "Docker is not running" in notice


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"kind": "docker"}, "Docker is not running"),
        ({"kind": "local"}, "needs Linux.*get-docker"),
        ({"kind": "auto"}, "get-docker.*needs Linux"),
        ({"kind": "local", "runtime": "runsc"}, "`runtime=` needs Docker"),
        ({"memory_bytes": 1000}, "at least `memory="),
    ],
)
def test_refusals_give_the_way_out(no_engine, monkeypatch, tmp_path, options, words):
    monkeypatch.setattr(sandbox_module, "local_problem", lambda: "it needs Linux")
    with pytest.raises(SandboxError, match=words):
        open_sandbox(SandboxOptions(tmp_path, **options))


def test_the_current_docker_context_is_honoured(monkeypatch, tmp_path):
    meta = tmp_path / "contexts" / "meta" / hashlib.sha256(b"desktop").hexdigest()
    meta.mkdir(parents=True)
    address = f"unix://{tmp_path}/desktop.sock"
    (meta / "meta.json").write_text(json.dumps({"Endpoints": {"docker": {"Host": address}}}))
    (tmp_path / "config.json").write_text('{"currentContext": "desktop"}')
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    for name in ("DOCKER_HOST", "DOCKER_CONTEXT"):
        monkeypatch.delenv(name, raising=False)
    assert find_engine().address == address
