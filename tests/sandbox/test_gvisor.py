"""The guest runs under gVisor's `runsc`, which the tests start themselves, with no engine."""

import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import threading

import pytest

import tabwright_common
import tabwright_sandbox
from tabwright_sandbox.conformance import CHECKS, run_checks
from tabwright_sandbox.host import container
from tabwright_sandbox.host.engine import Engine

pytestmark = [
    pytest.mark.skipif(
        (not shutil.which("runsc") or os.geteuid()) and not os.environ.get("CI"),
        reason="needs runsc, and root",
    ),
    pytest.mark.xdist_group("gvisor"),
]

PACKAGES = [*tabwright_common.__path__, *tabwright_sandbox.__path__]
IMAGE = ["/usr", "/lib", "/lib64", "/etc/ld.so.cache", sys.base_prefix, sys.prefix, *PACKAGES]


def bind(source, target, mode="ro"):
    return {"type": "bind", "source": source, "destination": target, "options": ["rbind", mode]}


class RunscEngine:
    """It does with a container's settings what Docker would. This Python stands for the image."""

    def __init__(self, folder):
        self._folder, self._processes = folder, {}
        self._runsc = ["runsc", "--root", folder / "state", "--network=none"]

    def info(self):
        return {"Runtimes": {"runsc": {}}}

    def inspect_container(self, name):
        return {"HostConfig": {"Runtime": "runsc"}}

    def create_container_from_config(self, config, name):
        host, bundle = config["HostConfig"], self._folder / name
        user, group = map(int, config["User"].split(":"))
        for part in ("root", "volume"):
            (bundle / part).mkdir(parents=True)
        os.chown(bundle / "volume", user, group)
        mounts = [bind(path, path) for path in IMAGE if os.path.exists(path)]
        mounts += [
            bind(m["Source"], m["Target"])
            if m["Type"] == "bind"
            else bind(str(bundle / "volume"), m["Target"], "rw")
            for m in host["Mounts"]
        ]
        mounts += [
            {"type": "tmpfs", "source": "tmpfs", "destination": path, "options": text.split(",")}
            for path, text in host["Tmpfs"].items()
        ]
        search = os.pathsep.join(os.path.dirname(package) for package in PACKAGES)
        spec = {
            "ociVersion": "1.0.2",
            "root": {"path": "root", "readonly": host["ReadonlyRootfs"]},
            "process": {
                "args": [sys.executable, *config["Entrypoint"][1:], *config["Cmd"]],
                "env": [*config["Env"], f"PYTHONPATH={search}"],
                "cwd": config["WorkingDir"],
                "user": {"uid": user, "gid": group},
                "capabilities": {},
                "noNewPrivileges": True,
            },
            "mounts": mounts,
            "linux": {
                "namespaces": [{"type": kind} for kind in ("pid", "network", "ipc", "mount")],
                "resources": {
                    "memory": {"limit": host["Memory"]},
                    "pids": {"limit": host["PidsLimit"]},
                },
            },
        }
        (bundle / "config.json").write_text(json.dumps(spec))
        return {}

    def attach_socket(self, name, streams):
        theirs, self._ours = socket.socketpair()
        return theirs

    def start(self, name):
        command = [*self._runsc, "run", "--bundle", self._folder / name, name]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self._processes[name] = subprocess.Popen(command, **pipes)
        ours = self._ours

        def feed():
            with process.stdin:
                while data := ours.recv(1 << 16):
                    os.write(process.stdin.fileno(), data)

        def answer():
            def send(stream, data):
                ours.sendall(struct.pack("!B3xI", stream, len(data)) + data)

            try:
                while data := process.stdout.read1():
                    send(1, data)
                send(2, process.stderr.read())
                ours.shutdown(socket.SHUT_RDWR)
            except OSError:
                pass

        for work in (feed, answer):
            threading.Thread(target=work, daemon=True).start()

    def wait(self, name, timeout):
        return {"StatusCode": self._processes[name].wait()}

    def remove_container(self, name, **_):
        subprocess.run([*self._runsc, "delete", "--force", name], capture_output=True, check=False)

    def remove_all(self):
        for name, process in self._processes.items():
            self.remove_container(name)
            process.wait()

    def close(self, *_):
        pass

    __exit__ = close

    def __enter__(self):
        return self


@pytest.fixture(scope="module")
def gvisor(start_sandbox, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runsc")
    engine = RunscEngine(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", f"unix://{folder}/absent")
        patch.setattr(Engine, "connect", lambda *_: engine)
        patch.setattr(container, "ensure_image", lambda *_, **__: "")
        with start_sandbox("docker", runtime="runsc") as sandbox:
            yield sandbox
        engine.remove_all()


def test_it_is_gvisor_that_answers(gvisor, orders):
    with gvisor.kernel(orders) as kernel:
        code = "import os\n[os.uname().release, df['amount'].sum()]"
        release, total = kernel.run(code, timeout=60).value.to_json()
    assert (release != os.uname().release, total) == (True, 60)


@pytest.mark.parametrize("check", [c for c in CHECKS if c.quick], ids=lambda c: c.verify.__name__)
def test_guarantee_holds(gvisor, check):
    [result] = run_checks(gvisor, [check])
    assert result.passed, result.detail
