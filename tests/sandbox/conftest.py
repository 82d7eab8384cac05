import itertools
import time

import pandas as pd
import pyarrow as pa
import pytest

from tabwright_sandbox.host import container, local
from tabwright_sandbox.host.sandbox import SandboxOptions, open_sandbox

MEMORY_BYTES = 512 << 20
KINDS = ["local", pytest.param("docker", marks=pytest.mark.docker)]


@pytest.fixture(scope="session")
def sandbox_home(tmp_path_factory):
    """Deeper than a unix socket's path may be, and not ASCII."""
    home = tmp_path_factory.mktemp("sandbox") / ("deep " * 20).strip() / "数据"
    (home / "cache").mkdir(mode=0o700, parents=True)
    return home


@pytest.fixture(scope="session")
def write_table(sandbox_home):
    numbers = itertools.count()

    def write(frame):
        table = pa.Table.from_pandas(frame, preserve_index=False)
        path = sandbox_home / "cache" / f"{next(numbers)}.arrow"
        with pa.ipc.new_file(str(path), table.schema) as writer:
            writer.write_table(table)
        path.chmod(0o444)
        return path

    return write


@pytest.fixture(scope="session")
def orders(write_table):
    frame = pd.DataFrame({"city": ["Leeds", "York", "Leeds"], "amount": [10, 20, 30]})
    return {"orders": write_table(frame)}


@pytest.fixture(scope="session")
def start_sandbox(sandbox_home):
    """`patch` is code that the guest runs before it starts, to stand in for a fault."""

    def start(kind, patch=None, **options):
        options = SandboxOptions(sandbox_home, kind, **{"memory_bytes": MEMORY_BYTES, **options})
        with pytest.MonkeyPatch.context() as patcher:
            if patch:
                main = "from tabwright_sandbox.guest.__main__ import main\nmain()"
                for module in (local, container):
                    patcher.setattr(module, "GUEST_ARGUMENTS", ("-P", "-c", f"{patch}\n{main}"))
            return open_sandbox(options)

    return start


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module", params=KINDS)
def either_sandbox(request, start_sandbox):
    with start_sandbox(request.param) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def local_sandbox(start_sandbox):
    with start_sandbox("local") as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def eventually():
    def wait(condition, seconds=20):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.05)

    return wait
