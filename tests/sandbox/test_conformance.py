import os

import pytest

from tabwright_sandbox.conformance import CHECKS, check_sandbox, run_checks
from tabwright_sandbox.host import local, replies

each_check = pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.verify.__name__)

NO_LANDLOCK = (
    "from tabwright_sandbox.guest.confine import linux\nlinux.landlock_version = lambda: 0"
)
NO_GUARDS = """
import os
from tabwright_sandbox.guest import executor
from tabwright_sandbox.guest.confine import restrict
from tabwright_sandbox.guest.runtime import handle, output, relay
restrict.confine = lambda scratch, *_, **__: os.chdir(scratch)
restrict.limit_memory = relay.Relay._patrol = handle.KernelHandle.inspect = lambda _: None
output.MAX_OUTPUT_BYTES *= 100
encode = executor.encode
executor.encode = lambda value: encode(value[:20] if isinstance(value, list) else value)
execute, kill = handle.KernelHandle.execute, handle.KernelHandle.kill
handle.KernelHandle.execute = lambda *arguments: execute(*arguments[:-1], 60)
handle.KernelHandle.kill = lambda self, ending: kill(self, ending._replace(reason="unexplained"))
"""


@each_check
def test_guarantee_holds(either_sandbox, check):
    [result] = run_checks(either_sandbox, [check])
    assert result.passed, result.detail


@pytest.fixture(scope="module")
def unguarded(start_sandbox):
    environment = local.guest_environment() | {"PLANTED": "1"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "PLANTED", "1")
        patch.setattr(local, "guest_environment", lambda: environment)
        with start_sandbox("local", NO_GUARDS, memory_bytes=256 << 20) as sandbox:
            yield sandbox


@each_check
def test_check_fails_without_its_guard(unguarded, check, monkeypatch):
    monkeypatch.setattr(replies, "printable", str)
    [result] = run_checks(unguarded, [check])
    assert not result.passed
    assert "could not run" not in result.detail
    assert unguarded.usable


@pytest.mark.docker
def test_guarantees_hold_in_a_container_without_landlock(start_sandbox, orders):
    with start_sandbox("docker", NO_LANDLOCK) as sandbox:
        assert [result for result in check_sandbox(sandbox, quick=True) if not result.passed] == []
        with sandbox.kernel(orders) as kernel:
            assert kernel.run("import os\nos.listdir('/')", timeout=30).outcome == "ok"
            for folder in ("/data", "/spill", ".."):
                listing = kernel.run(f"os.listdir({folder!r})", timeout=30)
                assert listing.error.type == "PermissionError"
