"""One isolated execution in a container that is already running: tabwright beside two peers.

    python -m venv peers
    peers/bin/pip install 'llm-sandbox[docker]' 'autogen-ext[docker]'
    python benchmarks/peers.py peers/bin/python IMAGE

IMAGE needs a shell and pandas. A peer starts a new Python for each execution, and tabwright forks
a new kernel. Each computes the same value from the same CSV.
"""

import asyncio
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from rig import CODE, ORDERS, scripted_setting, seconds

EXECUTIONS = 10
SCRIPT = f"import pandas as pd\ndf = pd.read_csv({{path!r}})\n{CODE}\nprint(result)"


def mean_seconds(execute: Callable[[], str], count: int = EXECUTIONS) -> str:
    value = execute().strip()
    return f"{sum(seconds(execute) for _ in range(count)) / count:.3f} s, value {value}"


def llm_sandbox(image: str) -> str:
    from llm_sandbox import SandboxSession

    with SandboxSession(
        image=image, lang="python", skip_environment_setup=True, keep_template=True
    ) as session:
        session.copy_to_runtime(str(ORDERS), "/sandbox/orders.csv")
        return mean_seconds(lambda: session.run(SCRIPT.format(path="/sandbox/orders.csv")).stdout)


def autogen(image: str) -> str:
    from autogen_core import CancellationToken
    from autogen_core.code_executor import CodeBlock
    from autogen_ext.code_executors.docker import DockerCommandLineCodeExecutor

    with tempfile.TemporaryDirectory() as folder, asyncio.Runner() as runner:
        Path(folder, "orders.csv").write_bytes(ORDERS.read_bytes())
        executor = DockerCommandLineCodeExecutor(image=image, work_dir=folder)
        blocks = [CodeBlock(SCRIPT.format(path="orders.csv"), "python")]
        runner.run(executor.start())
        try:
            return mean_seconds(
                lambda: runner.run(executor.execute_code_blocks(blocks, CancellationToken())).output
            )
        finally:
            runner.run(executor.stop())


def ours() -> str:
    import tabwright

    def execute() -> str:
        with tabwright.Session(ORDERS, sandbox="docker") as session:
            return str(session.run(CODE).value)

    with scripted_setting():
        return mean_seconds(execute, 10 * EXECUTIONS)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    peers = {"llm-sandbox": llm_sandbox, "AutoGen": autogen}
    first, image = sys.argv[1:]
    if first in peers:
        print(f"{first}: {peers[first](image)}")
        return
    for peer in peers:
        subprocess.run([first, __file__, peer, image], check=True)
    print(f"tabwright, scanned and logged: {ours()}")


if __name__ == "__main__":
    main()
