"""Memory, descriptors, threads and processes over many questions in one process.

python benchmarks/soak.py [--questions 2000] [--sandbox local]
"""

import argparse
import gc
import time
from contextlib import suppress

import psutil
from rig import ORDERS, QUESTION, REPLY, scripted_setting

import tabwright

FAILING = "```python\nresult = df['gone']\n```"


def census() -> str:
    """The guest is found by its command line, since in Docker it is no child of this process."""
    gc.collect()
    time.sleep(0.5)
    host, guest_memory, guest_files, guests = psutil.Process(), 0, 0, 0
    for process in psutil.process_iter(["cmdline"]):
        if process.create_time() >= host.create_time() and "tabwright_sandbox.guest" in " ".join(
            process.info["cmdline"] or ()
        ):
            with suppress(psutil.Error):
                guest_memory += process.memory_full_info().pss
                guest_files += process.num_fds()
                guests += 1
    return (
        f"{host.memory_info().rss / 1e6:.1f} MB | {host.num_fds()} | {host.num_threads()} | "
        f"{guest_memory / 1e6:.1f} MB | {guest_files} | {guests}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=2000)
    parser.add_argument("--sandbox", default="local")
    arguments = parser.parse_args()

    def script(text: str) -> str:
        return FAILING if text.endswith("0.") else REPLY

    print("| questions | host memory | files | threads | guest memory | files | processes |")
    with scripted_setting(script) as (_, model):
        for number in range(1, arguments.questions + 1):
            # Every tenth question needs a repair.
            answer = tabwright.ask(ORDERS, f"{QUESTION} Take {number}.", sandbox=arguments.sandbox)
            assert answer.status == "answered", answer.reason
            for kept in (model.requests, model.texts, model.headers):
                kept.clear()
            if number % (arguments.questions // 5) == 0:
                print(f"| {number} | {census()} |", flush=True)


if __name__ == "__main__":
    main()
