"""These checks show that runaway code is stopped. It also stops itself, just past the limit."""

from tabwright_sandbox.protocol.limits import MAX_OUTPUT_BYTES, MAX_SCRATCH_BYTES, MAX_THREADS, MIB
from tabwright_sandbox.values.limits import MAX_VALUE_BYTES

from .probe import HOLD, Probe, require

_TIMEOUT_SECONDS = 0.3
_SPIN = "import time\nend = time.monotonic() + 3\nwhile time.monotonic() < end: pass"
_IGNORE_SIGNALS = """
import signal
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
    signal.signal(number, signal.SIG_IGN)
"""
# PyDLL keeps the interpreter's lock for the whole call.
_WAIT_IN_C = "import ctypes\nctypes.PyDLL(None).sleep(3)"


def _times_out(probe: Probe, code: str) -> float:
    execution = probe.ends(code, ["timeout"], "time limit", _TIMEOUT_SECONDS)
    late = execution.seconds - _TIMEOUT_SECONDS
    require(late < 1, f"the code ended {late:.1f} s after its time-out")
    return late


def time_limit(probe: Probe) -> str:
    return f"a busy loop ended {_times_out(probe, _SPIN):.2f} s after its time-out"


def stubborn_code(probe: Probe) -> str:
    late = max(_times_out(probe, code) for code in (_IGNORE_SIGNALS + _SPIN, _WAIT_IN_C))
    return f"both ended within {late:.2f} s of the time-out"


def memory_limit(probe: Probe) -> str:
    limit = probe.sandbox.options.memory_bytes
    # Linux refuses the request itself. Under gVisor the relay has to see the memory in use.
    code = f"held = np.ones({limit + 128 * MIB}, 'uint8'){HOLD}"
    probe.ends(code, ["memory"], "memory limit")
    return f"the code could not hold more than {limit // MIB} MiB"


def growing_memory(probe: Probe) -> str:
    count = probe.sandbox.options.memory_bytes // MIB + 96
    code = f"held = [b'x' * {MIB} + bytes(n % 2) for n in range({count})]{HOLD}"
    probe.ends(code, ["memory"], "memory limit")
    return "a growing list was stopped"


def process_limit(probe: Probe) -> str:
    probe.refuses(
        "import os, subprocess, sys",
        {
            "fork": "os.waitpid(os.fork() or os._exit(0), 0)",
            "start a program": "subprocess.run([sys.executable, '-S', '-c', ''])",
        },
    )
    return "forking and starting a program were refused"


def thread_limit(probe: Probe) -> str:
    code = f"""
import threading, time
threading.stack_size(128 << 10)
for _ in range({MAX_THREADS + 8}):
    threading.Thread(target=time.sleep, args=[3], daemon=True).start()
"""
    probe.ends(code, ["crashed"], "threads")
    return f"the code was stopped past {MAX_THREADS} threads"


def scratch_limit(probe: Probe) -> str:
    code = f"""
for number in range({MAX_SCRATCH_BYTES // (8 * MIB) + 2}):
    with open(f"part{{number}}", "wb") as file:
        file.write(bytes({8 * MIB}))
"""
    # In a container, scratch files count as memory too.
    small = probe.sandbox.options.memory_bytes < 2 * MAX_SCRATCH_BYTES
    probe.ends(code, ["error", "crashed", "memory"], "" if small else "scratch space")
    return f"the code was stopped past {MAX_SCRATCH_BYTES // MIB} MiB"


def output_limit(probe: Probe) -> str:
    execution = probe.run(f"for _ in range({MAX_OUTPUT_BYTES // 250}): print('x' * 999)\n7")
    require(len(execution.stdout) < MAX_OUTPUT_BYTES + 100, "all of the output was kept")
    require("output cut" in execution.stdout[-100:], "the cut was not marked")
    require(execution.outcome == "ok", f"the code did not run on: {execution.reason}")
    return f"output was cut at {MAX_OUTPUT_BYTES >> 10} KiB, and the code ran on"


def result_limit(probe: Probe) -> str:
    code = f"['x' * {MIB}] * {MAX_VALUE_BYTES // MIB + 1}"
    probe.ends(code, ["error"], "too large")
    return f"a result past {MAX_VALUE_BYTES // MIB} MiB was refused"


def crashes(probe: Probe) -> str:
    probe.ends("import ctypes\nctypes.string_at(0)", ["crashed"], "Segmentation fault")
    probe.ends("import os\nos._exit(3)", ["crashed"], "status 3")
    return "a segfault and os._exit were reported, and the next attempt worked"


def malformed_messages(probe: Probe) -> str:
    code = """
import sys
kernel = sys.modules["tabwright_sandbox.guest.runtime.kernel"].unconnected_kernel()
{send}
"""
    for send in (
        "kernel.shell_stream.send(b'not a message')",
        "kernel._report({'outcome': 'ok', 'value': 1}, [])\nkernel._report = lambda *_: None",
    ):
        probe.ends(code.format(send=send), ["crashed"], "malformed")
    return "a broken message and a forged result were both reported"


def escape_sequences(probe: Probe) -> str:
    execution = probe.run(
        "import sys\n"
        "text = 'a\\x1b[2J\\x1b]0;title\\x07\\x9b1m\\x08b'\n"
        "print(text), print(text, file=sys.stderr)\n"
        "raise ValueError(text)"
    )
    seen = (execution.stdout, execution.stderr, execution.reason)
    require(seen == ("ab\n", "ab\n", "ValueError: ab"), f"the host got {seen!r}")
    return "they were removed from output and errors"
