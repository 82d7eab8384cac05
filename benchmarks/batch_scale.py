"""How batches scale, with a scripted model. Every question has its own code and is checked.

python benchmarks/batch_scale.py [--only throughput workers memory] [--scale 0.1] [--sandbox docker]
"""

import argparse
import csv
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil
from rig import ORDERS, TABWRIGHT, command, scripted_setting, seconds

FILES = 10
BARE_SAMPLE, ONE_WORKER_SAMPLE = 20, 20
SPEED_TARGET, WORKERS_TARGET = 6, 12
# What two runs of the same size differ by.
MEMORY_NOISE = 1.05
MIB = 1 << 20


@dataclass(frozen=True)
class Measured:
    seconds: float
    host_cpu: float
    host_bytes: int
    sandbox_bytes: int


def code_for(number: int) -> str:
    return f"result = df.loc[df['status'] == 'paid', 'quantity'].sum() + {number}"


def scripted_reply(text: str) -> str:
    number = int(re.findall(r"paid orders, plus (\d+)", text)[-1])
    return f"I sum the quantity of the paid orders.\n```python\n{code_for(number)}\n```"


@cache
def table(folder: Path, number: int) -> tuple[Path, int]:
    """A file of its own content, and its quantity of paid orders."""
    header, *rows = ORDERS.read_text().splitlines()
    path = folder / f"orders_{number}.csv"
    path.write_text("\n".join([header, *rows[number:], ""]))
    records = csv.DictReader(path.read_text().splitlines())
    return path, sum(int(row["quantity"]) for row in records if row["status"] == "paid")


def write_set(folder: Path, count: int) -> Path:
    path = folder / "questions.jsonl"
    with path.open("w") as file:
        for number in range(count):
            data, paid = table(folder, number % FILES)
            text = f"What is the total quantity of paid orders, plus {number}?"
            line = {"id": number, "question": text, "files": data.name, "expected": paid + number}
            print(json.dumps(line), file=file)
    return path


def run_batch(folder: Path, count: int, *options: object, whole_tree: bool = False) -> Measured:
    """The whole command, from start to exit."""
    results = folder / "results.jsonl"
    results.unlink(missing_ok=True)
    # With the tables cached, the command would never import pandas, and look smaller and faster.
    shutil.rmtree(folder / "home" / "cache", ignore_errors=True)
    arguments = [TABWRIGHT, "batch", write_set(folder, count), "-o", results, "--json", *options]
    began, cpu, host, sandbox = time.perf_counter(), 0.0, 0, 0
    with subprocess.Popen(list(map(str, arguments)), stdout=subprocess.PIPE) as running:
        process = psutil.Process(running.pid)
        while running.poll() is None:
            with suppress(psutil.Error):
                cpu, host = sum(process.cpu_times()[:2]), max(host, process.memory_info().rss)
                if whole_tree:
                    tree = process.children(recursive=True)
                    sandbox = max(sandbox, sum(child.memory_full_info().pss for child in tree))
            with suppress(subprocess.TimeoutExpired):
                running.wait(0.5 if whole_tree else 0.1)
        taken = time.perf_counter() - began
        summary = json.loads(running.communicate()[0])
    if summary.get("correct") != count:
        sys.exit(f"The batch did not get all {count} right: {summary}")
    return Measured(taken, cpu, host, sandbox)


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def throughput(folder: Path, scale: float) -> None:
    count = round(1_000 * scale)

    def bare(number: int) -> float:
        read = f"import pandas as pd\ndf = pd.read_csv({str(table(folder, number % FILES)[0])!r})"
        return seconds(
            command([sys.executable, "-c", f"{read}\n{code_for(number)}\nprint(result)"])
        )

    half = BARE_SAMPLE // 2
    before = sum(map(bare, range(half)))
    batch = run_batch(folder, count)
    each = (before + sum(map(bare, range(half, BARE_SAMPLE)))) / BARE_SAMPLE
    ratio = each * count / batch.seconds
    print(
        f"{count:,} questions over {FILES} files: {batch.seconds:.1f} s, with "
        f"{1000 * batch.host_cpu / count:.1f} ms of the host's CPU each. A bare process for each: "
        f"{each * count:.1f} s, from a sample of {BARE_SAMPLE}. {ratio:.1f} x faster; "
        f"target {SPEED_TARGET} {verdict(ratio >= SPEED_TARGET)}."
    )


def workers(folder: Path, scale: float) -> None:
    count = 16 * max(round(30 * scale), 1)
    many = run_batch(folder, count, "--workers", 16).seconds
    # The start is counted once, as it would be in a run of the whole set.
    first = run_batch(folder, 1, "--workers", 1).seconds
    more = run_batch(folder, 1 + ONE_WORKER_SAMPLE, "--workers", 1).seconds
    one = first + (more - first) / ONE_WORKER_SAMPLE * (count - 1)
    print(
        f"{count:,} questions, a second for each reply: 16 workers {many:.1f} s. One worker: "
        f"{one:.1f} s, from a sample of {ONE_WORKER_SAMPLE}. {one / many:.1f} x faster; "
        f"target {WORKERS_TARGET} {verdict(one / many >= WORKERS_TARGET)}."
    )


def memory(folder: Path, scale: float) -> None:
    totals = []
    for count in (round(1_000 * scale), round(10_000 * scale)):
        batch = run_batch(folder, count, whole_tree=True)
        totals.append(batch.host_bytes + batch.sandbox_bytes)
        print(
            f"{count:,} questions: at most {batch.host_bytes / MIB:.1f} MiB in the command and "
            f"{batch.sandbox_bytes / MIB:.1f} MiB in its child processes."
        )
    ratio = totals[1] / totals[0]
    print(f"{ratio:.3f} x the memory; target 1 within 5% {verdict(ratio <= MEMORY_NOISE)}.")


def main() -> None:
    cases = {"throughput": (throughput, 0), "workers": (workers, 1), "memory": (memory, 0)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", nargs="+", choices=cases, default=list(cases))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the question counts")
    parser.add_argument("--sandbox", choices=("local", "docker"), default="local")
    arguments = parser.parse_args()
    os.environ["TABWRIGHT_SANDBOX"] = arguments.sandbox
    for name in arguments.only:
        measure, delay = cases[name]
        with scripted_setting(scripted_reply, delay) as (folder, _):
            measure(folder, arguments.scale)


if __name__ == "__main__":
    main()
