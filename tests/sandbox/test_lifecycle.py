import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import docker
import pandas as pd
import psutil
import pytest

from harness import found_under
from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.host import kernel as kernel_module
from tabwright_sandbox.host.container import LABEL
from tabwright_sandbox.host.folder import SandboxFolder
from tabwright_sandbox.host.janitor import FOLDER_PREFIX

SLEEP = "import time\ntime.sleep(20)"
HOST = """
import sys, pathlib
from tabwright_sandbox.host.sandbox import SandboxOptions, open_sandbox
sandbox = open_sandbox(SandboxOptions(pathlib.Path(sys.argv[1]), sys.argv[2]))
kernel = sandbox.kernel({})
kernel.run("open('left', 'w').close()", timeout=60)
try:
    print("running", flush=True)
    kernel.run("import time; time.sleep(20)", timeout=60)
except KeyboardInterrupt:
    print(kernel.run("1", timeout=60).outcome, sandbox.kernel({}).run("1", timeout=60).outcome)
"""


def answer(sandbox, tables, code="df['amount'].sum()"):
    with sandbox.kernel(tables) as kernel:
        execution = kernel.run(code, timeout=60)
    assert execution.outcome == "ok", execution.reason
    return execution.value.to_json()


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def containers_of(pid):
    with docker.from_env().api as api:
        return api.containers(all=True, filters={"label": f"{LABEL}={pid}"})


def relay_of(sandbox):
    """A kernel descends from its tables' parent, the zygote and the relay."""
    with sandbox.kernel({}) as kernel:
        pid = kernel.run("import os\nos.getpid()", timeout=60).value.to_json()
        return psutil.Process(pid).parents()[2]


@pytest.fixture
def host(kind, tmp_path):
    """Another process, in the middle of a run."""
    with subprocess.Popen(
        [sys.executable, "-c", HOST, tmp_path, kind],
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "TMPDIR": str(tmp_path)},
        start_new_session=True,
    ) as process:
        assert process.stdout.readline() == "running\n"
        yield process
        process.kill()


def test_importing_the_api_loads_nothing_heavy():
    heavy = {"pandas", "pyarrow", "numpy", "docker", "jupyter_client", "zmq"}
    code = f"import sys, tabwright_sandbox.host.sandbox; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_nothing_outlives_a_killed_host(host, kind, tmp_path, eventually):
    children = psutil.Process(host.pid).children(recursive=True)
    [folder] = [data.parent for data in found_under(tmp_path, "data")]
    assert kind == "local" or containers_of(host.pid)
    os.killpg(host.pid, signal.SIGKILL)
    eventually(lambda: not any(map(is_running, children)), seconds=10)
    assert not folder.exists()
    assert kind == "local" or not containers_of(host.pid)


def test_abandoned_folders_are_swept_and_those_in_use_are_not(tmp_path, eventually):
    abandoned, in_use = tmp_path / f"{FOLDER_PREFIX}old", SandboxFolder(tmp_path)
    (abandoned / "data").mkdir(parents=True)
    for folder in (abandoned, in_use.folder):
        os.utime(folder, (0, 0))
    SandboxFolder(tmp_path).close()
    eventually(lambda: not abandoned.exists())
    assert in_use.data.exists()
    in_use.close()
    eventually(lambda: not list(tmp_path.iterdir()))


def test_ctrl_c_ends_the_run_and_spares_the_sandbox(host, eventually):
    eventually(lambda: psutil.Process(host.pid).status() == psutil.STATUS_SLEEPING)
    os.killpg(host.pid, signal.SIGINT)
    assert host.communicate(timeout=15)[0] == "crashed ok\n"


def test_closing_the_sandbox_ends_a_blocked_run(kind, start_sandbox, orders):
    with ThreadPoolExecutor(1) as pool:
        sandbox = pool.submit(start_sandbox, kind).result()
    assert answer(sandbox, orders) == 60
    threading.Timer(0.3, sandbox.close).start()
    with pytest.raises(SandboxError, match="closed"):
        sandbox.kernel(orders).run(SLEEP, timeout=60)
    sandbox.close()
    assert not sandbox.usable
    with pytest.raises(SandboxError, match="closed"):
        sandbox.kernel(orders)


def test_closing_a_kernel_ends_its_blocked_run(either_sandbox, orders):
    kernel = either_sandbox.kernel(orders)
    threading.Timer(0.3, kernel.close).start()
    assert kernel.run(SLEEP, timeout=60).outcome == "crashed"
    assert answer(either_sandbox, orders) == 60


def test_many_kernels_at_once_over_different_tables(either_sandbox, write_table):
    tables = [{"t": write_table(pd.DataFrame({"amount": [number]}))} for number in range(6)]
    together = threading.Barrier(18)

    def ask(number):
        with either_sandbox.kernel(tables[number % 6]) as kernel:
            kernel.run(f"mine = {number}", timeout=60)
            together.wait(60)
            return kernel.run("[mine, df['amount'].sum()]", timeout=60).value.to_json()

    with ThreadPoolExecutor(18) as pool:
        assert list(pool.map(ask, range(18))) == [[number, number % 6] for number in range(18)]


def test_kernels_share_the_memory_limit(either_sandbox):
    code = "import time\nheld = np.ones(300 << 20, 'uint8')\ntime.sleep(0.3)"
    with either_sandbox.kernel({}) as first, either_sandbox.kernel({}) as second:
        assert first.run(code, timeout=60).outcome == "looked"
        outcomes = [second.run(code, timeout=60).outcome, first.run("", timeout=60).outcome]
    assert sorted(outcomes) == ["looked", "memory"]


def test_a_kill_that_is_not_for_memory_is_a_crash(either_sandbox):
    with either_sandbox.kernel({}) as kernel:
        assert kernel.run("import os\nos.kill(os.getpid(), 9)", timeout=60).outcome == "crashed"


def test_a_missing_or_damaged_table_is_named(either_sandbox, orders, tmp_path):
    path = tmp_path / "table.arrow"
    with pytest.raises(SandboxError, match=r"table\.arrow"):
        either_sandbox.kernel({"sales": path})
    path.write_text("not Arrow")
    with either_sandbox.kernel({"sales": path}) as kernel:
        assert "sales could not be loaded" in kernel.run("1", timeout=60).reason
    assert answer(either_sandbox, orders) == 60


@pytest.mark.parametrize(("fault", "outcome"), [("kill", "crashed"), ("suspend", "timeout")])
def test_a_broken_guest_is_replaced(start_sandbox, orders, monkeypatch, fault, outcome):
    monkeypatch.setattr(kernel_module, "GRACE_SECONDS", 0.1)
    with start_sandbox("local") as sandbox, sandbox.kernel(orders) as kernel:
        relay = relay_of(sandbox)
        kernel.run("", timeout=60)
        threading.Timer(0.5, getattr(relay, fault)).start()
        assert kernel.run(SLEEP, timeout=1.5).outcome == outcome
        assert answer(sandbox, orders) == 60


def test_a_guest_that_cannot_start_says_why(kind, start_sandbox):
    with start_sandbox(kind, "import no_such_library") as sandbox:
        with pytest.raises(SandboxError, match=r"could not start.*no_such_library"):
            sandbox.kernel({}).run("1", timeout=60)
        assert not sandbox.usable


def test_no_code_runs_where_confinement_fails(start_sandbox):
    patch = "from tabwright_sandbox.guest.confine import linux\nlinux.landlock_version = lambda: 0"
    patch += "\nlinux._LANDLOCK_CREATE_RULESET = 9999"
    with start_sandbox("local", patch) as sandbox, pytest.raises(SandboxError, match="not start"):
        sandbox.kernel({}).run("1", timeout=60)


def test_many_questions_leave_nothing_behind(local_sandbox, orders, eventually):
    relay = relay_of(local_sandbox)

    def held():
        processes = len(relay.children(recursive=True))
        files = len(list(Path(f"/proc/{relay.pid}/cwd").iterdir())) if os.geteuid() == 0 else 0
        return processes, files, psutil.Process().num_fds(), threading.active_count()

    answer(local_sandbox, orders)
    before = held()
    for _ in range(40):
        answer(local_sandbox, orders, "open('file', 'w').write('x')")
    eventually(lambda: all(now <= then for now, then in zip(held(), before, strict=True)))


def test_a_kernel_holds_no_trace_of_other_questions(local_sandbox, orders, write_table):
    def markers_in_memory(kernel):
        pid = kernel.run("import os\nos.getpid()", timeout=60).value.to_json()
        found = set()
        with open(f"/proc/{pid}/mem", "rb", 0) as memory:
            for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
                span, mode = line.split()[:2]
                if mode.startswith("rw") or line.endswith(".arrow"):
                    start, end = (int(edge, 16) for edge in span.split("-"))
                    content = os.pread(memory.fileno(), end - start, start)
                    found |= {marker for marker in markers if marker.encode() in content}
        return found

    markers = {"cell-4f1c9a", "code-77be02"}
    other = {"t": write_table(pd.DataFrame({"text": ["cell-4f1c9a"]}))}
    with local_sandbox.kernel(other) as kernel:
        kernel.run("kept = 'code-77be02'\n[kept, df]", timeout=60)
        assert markers_in_memory(kernel) == markers
    answer(local_sandbox, orders, "'code-77be02'")
    for _ in range(2):
        with local_sandbox.kernel(orders) as kernel:
            assert markers_in_memory(kernel) == set()
