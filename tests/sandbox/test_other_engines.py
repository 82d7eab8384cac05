"""Each mock behaves as some engine is known to. Containers still run, in the real engine."""

import base64
import json
import socket
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from mock_engine import MockEngine, response, stream
from tabwright.api.log import find_answer
from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.host import engine as engine_module, folder, sandbox as sandbox_module
from tabwright_sandbox.host.attachment import DockerGuest
from tabwright_sandbox.host.engine import Engine, find_engine
from tabwright_sandbox.host.link import Link
from tabwright_sandbox.host.sandbox import SandboxOptions, open_sandbox
from tabwright_sandbox.image import cleanup, ensure_image
from tabwright_sandbox.image.engine import BuildReporter
from tabwright_sandbox.image.pull import PullFailed, pull
from tabwright_sandbox.image.stages import BuildFailed, run_stages

CREATE, INFO, VERSION = "POST /containers/create", "GET /info", "GET /version"
EXEC_REFUSED = "import sys; sys.exit('exec /usr/local/bin/python: operation not permitted')"
SUM = "df['amount'].sum()"
needs_engine = pytest.mark.docker


@pytest.fixture
def mock(monkeypatch):
    engine = MockEngine()
    monkeypatch.setenv("DOCKER_HOST", engine.address)
    yield engine
    engine.close()


@pytest.fixture
def notices():
    return []


@pytest.fixture
def start(sandbox_home, notices):
    """The image is built first, since the mock takes no upload of unknown length."""
    with find_engine().connect() as api:
        ensure_image(api)
    return lambda kind="docker", **options: open_sandbox(
        SandboxOptions(sandbox_home, kind, **options), notice=notices.append
    )


@pytest.fixture
def no_engine_behind(mock):
    """No call is passed on."""
    mock.otherwise = lambda call: response(404, {"message": "no such thing"})
    mock.rules[VERSION] = lambda call: response(200, {"ApiVersion": "1.48"})
    return mock


def value(sandbox, tables, code=SUM):
    with sandbox.kernel(tables) as kernel:
        execution = kernel.run(code, timeout=60)
    assert execution.outcome == "ok", execution.reason
    return execution.value.to_json()


@needs_engine
@pytest.mark.parametrize(
    ("code", "why"),
    [
        (EXEC_REFUSED, "operation not permitted. Docker from a snap"),
        # It dies once the code has been sent to it.
        ("import sys; sys.stdin.buffer.read(1); import absent", "No module named 'absent'"),
    ],
    ids=["at once", "late"],
)
def test_auto_falls_back_when_the_container_dies(start, mock, cli, sales, code, why):
    mock.run_instead(code)
    Path("sum.py").write_text(SUM)
    done = cli(
        "run", "sum.py", sales, "--sandbox", "auto", "--memory", f"{900 + len(why)}m", "--json"
    )
    assert (done.json["value"], done.json["sandbox"]) == (115, "local")
    assert "Using the local sandbox" in done.err and why in done.err
    assert len(find_answer(done.json["id"]).attempts) == len(mock.created()) == 1


@needs_engine
def test_a_silent_death_is_explained_where_there_is_no_other_sandbox(start, mock, monkeypatch):
    monkeypatch.setattr(sandbox_module, "local_problem", lambda: "it needs Linux")
    mock.run_instead("import os; os._exit(137)")
    mock.rules["POST /containers/NAME/wait"] = lambda call: response(200, {"StatusCode": 137})
    with start("auto") as sandbox:
        with pytest.raises(SandboxError, match=r"lack of memory.*needs Linux"):
            for _ in range(2):
                assert sandbox.kernel({}).run("1", timeout=60).mishap == "lost"
        assert sandbox.kind == "docker"


@needs_engine
def test_a_container_that_has_worked_is_never_swapped_for_the_local_sandbox(start, mock, orders):
    with start("auto") as sandbox:
        assert value(sandbox, orders) == 60
        mock.run_instead(EXEC_REFUSED)
        sandbox._link.abandon("The code broke it.")
        with pytest.raises(SandboxError, match="could not start"):
            value(sandbox, orders)
        assert sandbox.kind == "docker"


@needs_engine
def test_snap_docker_works_and_the_guest_still_gains_no_privileges(start, mock, orders):
    mock.add_to(INFO, DockerRootDir="/var/snap/docker/common/var-lib-docker")
    mock.run_instead(EXEC_REFUSED, when=lambda host: "no-new-privileges" in host["SecurityOpt"])
    with start() as sandbox:
        assert value(sandbox, orders) == 60
        [name] = (c.line.split("name=")[1].split()[0] for c in mock.calls if c.name == CREATE)
        with find_engine().connect() as api:
            relay = psutil.Process(api.inspect_container(name)["State"]["Pid"])
        assert "NoNewPrivs:\t1" in Path(f"/proc/{relay.pid}/status").read_text()


@needs_engine
def test_under_selinux_only_copies_are_relabelled(
    start, mock, orders, large_parts, notices, monkeypatch
):
    monkeypatch.setattr(folder, "LARGE_BYTES", 1)
    mock.add_to(INFO, SecurityOptions=["name=seccomp,profile=default", "name=selinux"])
    with start() as sandbox:
        assert value(sandbox, orders) == 60
        assert value(sandbox, {"t": large_parts}, "duckdb.sql('SELECT count(*) FROM t')") == 6e6
        [host] = (config["HostConfig"] for config in mock.created())
        [(data, _, mode)] = (bind.split(":") for bind in host["Binds"])
        assert (mode, [mount["Type"] for mount in host["Mounts"]]) == ("ro,z", ["volume"])
        # A hard link would keep the label of the cache, or change that of the user's file.
        assert {file.stat().st_nlink for file in Path(data).rglob("*") if file.is_file()} == {1}
    assert "SELinux label" in notices[-1]


@needs_engine
def test_podman_gets_its_own_option_for_the_scratch_space(start, mock, orders):
    def create(call):
        if "uid=" in call.json["HostConfig"]["Tmpfs"]["/scratch"]:
            said = 'container create: unknown mount option "uid=65534": invalid mount option'
            return response(500, {"message": said})
        call.body = call.body.replace(b",U,", b",uid=65534,gid=65534,")
        return None

    mock.rules[CREATE] = create
    with start() as sandbox:
        assert value(sandbox, orders, f"open('note', 'w').close()\n{SUM}") == 60
    assert "https_proxy=" in mock.created()[-1]["Env"]


@needs_engine
def test_a_runtime_that_the_engine_ignores_is_refused(start, mock):
    def create(call):
        call.body = call.body.replace(b'"Runtime": "runsc"', b'"Runtime": ""')

    mock.add_to(INFO, Runtimes={"runc": {}, "runsc": {}})
    mock.rules[CREATE] = create
    with pytest.raises(SandboxError, match="without runsc"):
        start("auto", runtime="runsc")
    assert "POST /containers/NAME/start" not in [call.name for call in mock.calls]


@needs_engine
def test_a_discarded_memory_limit_is_said_and_still_kept(start, mock, notices):
    discarded = "Your kernel does not support memory limit capabilities. Limitation discarded."
    harmless = "Your kernel does not support swap limit capabilities. Memory limited without swap."

    def create(call):
        config = call.json
        config["HostConfig"] |= {"Memory": 0, "MemorySwap": 0}
        call.body = json.dumps(config).encode()
        return response(201, mock.passed_on(call) | {"Warnings": [discarded, harmless]})

    mock.rules[CREATE] = create
    with start(memory_bytes=256 << 20) as sandbox:
        assert (
            sandbox.kernel({}).run("np.ones(384 << 20, 'uint8').size", timeout=60).outcome
            == "memory"
        )
    assert discarded in notices[-1] and harmless not in notices[-1]


def test_an_engine_for_windows_containers_gives_the_way_out(no_engine_behind, tmp_path):
    no_engine_behind.rules[INFO] = lambda call: response(200, {"OSType": "windows"})
    with pytest.raises(SandboxError, match="Switch to Linux containers"):
        open_sandbox(SandboxOptions(tmp_path, "docker"))


def test_an_engine_that_is_waking_is_waited_for(mock, monkeypatch, notices):
    monkeypatch.setattr(engine_module, "GREETING_SECONDS", 0.1)
    answers = iter([(1, 503), (0, 503), (0.3, 200)])

    def version(call):
        seconds, status = next(answers)
        time.sleep(seconds)
        return response(status, {"ApiVersion": "1.48", "message": "starting"})

    mock.rules[VERSION] = version
    assert find_engine().connect(notices.append).api_version == "1.48"
    assert notices == ["Waiting for Docker to wake up."]


@pytest.mark.parametrize(("said", "is_tried_again"), [("starting", True), ("is paused", False)])
def test_an_engine_that_stays_asleep_is_given_up(mock, monkeypatch, said, is_tried_again):
    monkeypatch.setattr(engine_module, "WAKING_SECONDS", 1)
    mock.rules[VERSION] = lambda call: response(503, {"message": f"Docker Desktop {said}"})
    with pytest.raises(SandboxError, match=f"{said}. Start Docker"):
        find_engine().connect()
    assert (len(mock.calls) > 1) == is_tried_again


def test_ssh_without_paramiko_gives_the_way_out(monkeypatch):
    monkeypatch.setitem(sys.modules, "paramiko", None)
    with pytest.raises(SandboxError, match=r"docker context use default.*pip install paramiko"):
        Engine("ssh://me@127.0.0.1:9").connect()


def test_podmans_socket_is_found_or_its_start_is_explained(monkeypatch, tmp_path):
    for name in ("HOME", "DOCKER_CONFIG", "XDG_RUNTIME_DIR", "PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    monkeypatch.setattr(engine_module, "_SYSTEM_SOCKET", str(tmp_path / "absent"))
    (tmp_path / "podman").touch(0o755)
    with pytest.raises(SandboxError, match=r"start podman\.socket"):
        Engine(f"unix://{tmp_path}/absent").connect()
    (tmp_path / "podman").unlink()
    (path := tmp_path / "podman" / "podman.sock").parent.mkdir()
    path.touch()
    assert find_engine().address == f"unix://{path}"


def build(api, lines):
    how = {"files": {}, "arguments": {}, "labels": {}, "tag": "made", "network": "none"}
    run_stages(api, ["libraries"], on_line=lines.append, **how)


@pytest.mark.parametrize("helper", [None, "exit 1", "echo nonsense"])
def test_a_broken_credential_helper_stops_no_pull_or_build(
    no_engine_behind, monkeypatch, tmp_path, notices, helper
):
    mock, lines = no_engine_behind, []
    (tmp_path / "config.json").write_text('{"credsStore": "gone"}')
    if helper:
        (tmp_path / "docker-credential-gone").write_text(f"#!/bin/sh\n{helper}\n")
        (tmp_path / "docker-credential-gone").chmod(0o755)
    for name in ("DOCKER_CONFIG", "PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    mock.rules["POST /images/create"] = lambda call: stream({"status": "Done"})
    mock.rules["POST /build"] = lambda call: stream({"stream": "Compiling"})
    api = find_engine().connect()
    pull(api, "base", BuildReporter(None, notices.append), patient=True)
    build(api, lines)
    assert lines == ["Compiling"]
    assert "credential helper failed" in notices[0]


def test_a_login_is_sent_and_errors_are_read_from_their_detail(
    no_engine_behind, monkeypatch, tmp_path
):
    mock, login = no_engine_behind, base64.b64encode(b"me:made-up").decode()
    (tmp_path / "config.json").write_text(json.dumps({"auths": {"mirror.test": {"auth": login}}}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    for name in ("POST /images/create", "POST /build"):
        mock.rules[name] = lambda call: stream({"errorDetail": {"message": "no space left"}})
    api = find_engine().connect()
    with pytest.raises(PullFailed, match="no space left"):
        pull(api, "mirror.test/base", BuildReporter(), patient=True)
    assert b"made-up" in base64.urlsafe_b64decode(mock.calls[-1].headers["X-Registry-Auth"])
    with pytest.raises(BuildFailed, match="no space left"):
        build(api, [])


def test_podmans_build_leaves_no_step_behind(no_engine_behind):
    mock, lines = no_engine_behind, []
    said = [
        'time="2026-01-01T00:00:00Z" level=warning msg="missing build argument"',
        "[1/2] STEP 1/2: FROM base AS download",
        "[1/2] STEP 2/2: COPY . /build/",
        "Collecting pandas",
        "--> 0123456789a",
        "[2/2] COMMIT localhost/made",
        "--> bbbbbbbbbbb",
    ]
    mock.rules["POST /build"] = lambda call: stream(*({"stream": f"{line}\n"} for line in said))
    build(find_engine().connect(), lines)
    assert lines == ["Collecting pandas"]
    assert b"FROM installed AS libraries" in mock.calls[1].body
    assert [call.name for call in mock.calls[2:]] == ["DELETE /images/0123456789a"]


def test_podmans_names_for_outdated_images_are_known(no_engine_behind):
    mock, old = no_engine_behind, ["tabwright-runner:py3.0-a", "tabwright-runner:py3.0-b"]
    names = [f"localhost/{old[0]}", f"docker.io/library/{old[1]}"]
    image = {"Id": "1", "RepoTags": names, "Labels": {}, "Created": time.time()}
    mock.rules["GET /images/json"] = lambda call: response(200, [image])
    cleanup.remove_outdated(find_engine().connect())
    assert sorted(c.name.split("/")[-1] for c in mock.calls if "DELETE" in c.name) == old


class PipeError(Exception):
    """Like `pywintypes.error`, it is no OSError."""

    def __init__(self, number):
        self.winerror, self.strerror = number, "The pipe has been ended."


class NamedPipe:
    """It fails as the SDK's `NpipeSocket` does. tests/windows tries the real one."""

    def __init__(self):
        self.near, self.far = socket.socketpair()

    def settimeout(self, seconds):
        pass

    def recv_into(self, buffer):
        if not (count := self.near.recv_into(buffer)):
            raise PipeError(109)
        return count

    def send(self, data):
        raise RuntimeError("Can not reuse socket after connection was closed.")

    def shutdown(self, how):
        self.near.shutdown(how)


@pytest.fixture
def pipe_errors(monkeypatch):
    monkeypatch.setitem(sys.modules, "pywintypes", SimpleNamespace(error=PipeError))


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_named_pipe_that_breaks_is_an_engine_that_went_away(pipe_errors, tmp_path, eventually):
    pipe = NamedPipe()
    link = Link(DockerGuest(pipe, Engine(f"unix://{tmp_path}/absent"), "name"))
    link.send({"do": "clear"})
    pipe.far.close()
    eventually(lambda: link.lost)
    assert "went away" in link.lost


@pytest.mark.parametrize(("number", "words"), [(2, "Desktop is not running"), (5, "docker-users")])
def test_a_named_pipe_that_does_not_open_gives_the_way_out(monkeypatch, number, words):
    def refuse(*_, **__):
        raise RuntimeError from PipeError(number)

    monkeypatch.setattr("docker.APIClient", refuse)
    with pytest.raises(SandboxError, match=words):
        Engine("npipe:////./pipe/absent").connect()


def test_a_named_pipe_that_breaks_during_a_build_is_explained(pipe_errors):
    def inspect_image(name):
        raise PipeError(109)

    with pytest.raises(SandboxError, match=r"pipe has been ended\. Check that Docker is running"):
        ensure_image(SimpleNamespace(inspect_image=inspect_image))
