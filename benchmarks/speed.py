"""tabwright's overhead beside a bare pandas script, with a scripted model that answers at once.

python benchmarks/speed.py [--rounds 7] [--only small large]
"""

import argparse
import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rig import (
    CODE,
    ORDERS,
    QUESTION,
    TABWRIGHT,
    bare_script,
    command,
    scripted_setting,
    seconds,
    side_by_side,
)

import tabwright

SDK_CALL = """import anthropic
anthropic.Anthropic().messages.create(
    model="claude-sonnet-5-6", max_tokens=1000, messages=[{"role": "user", "content": "?"}])"""
RUN_TARGETS = {"local": 2.5, "docker": 3.5}
FURTHER_QUESTIONS = 100
_copies = itertools.count()


def report(name: str, taken: float, baseline: float, target: float) -> None:
    verdict = "met" if taken <= target * baseline else "MISSED"
    print(
        f"| {name} | {taken:.3f} s | {baseline:.3f} s | "
        f"{taken / baseline:.2f} | {target} {verdict} |",
        flush=True,
    )


def on_new_file(folder: Path, arguments: Callable[[Path], list[object]]) -> None:
    """Content that the cache has never seen."""
    number = next(_copies)
    path = folder / f"orders_{number}.csv"
    path.write_text(
        f"{ORDERS.read_text()}{9000 + number},2025-12-31,C001,East,Teapot,1,32.00,paid\n"
    )
    command(arguments(path))()


def small(folder: Path, sandboxes: list[str], rounds: int) -> None:
    def run(sandbox: str, table: Path) -> list[object]:
        return [TABWRIGHT, "run", folder / "script.py", table, "--sandbox", sandbox]

    def ask(sandbox: str, table: Path) -> list[object]:
        return [TABWRIGHT, "ask", table, QUESTION, "--sandbox", sandbox]

    cases = {
        "bare": command(bare_script(ORDERS)),
        "bare with SDK": command(bare_script(ORDERS, SDK_CALL)),
        "--help": command([TABWRIGHT, "--help"]),
    }
    for verb, sandbox in itertools.product((run, ask), sandboxes):
        name = f"{verb.__name__}, {sandbox}"
        cases[f"{name}, new file"] = partial(on_new_file, folder, partial(verb, sandbox))
        cases[f"{name}, cached"] = command(verb(sandbox, ORDERS))
    times = side_by_side(cases, rounds)
    bare, with_sdk = times.pop("bare"), times.pop("bare with SDK")
    report("--help", times.pop("--help"), bare, 0.4)
    for name, taken in times.items():
        verb, sandbox, _ = name.split(", ")
        report(name, taken, *((bare, RUN_TARGETS[sandbox]) if verb == "run" else (with_sdk, 1)))
    for sandbox in sandboxes:
        question = partial(tabwright.ask, ORDERS, QUESTION, sandbox=sandbox)
        assert question().status == "answered"
        total = sum(seconds(question) for _ in range(FURTHER_QUESTIONS))
        report(f"each further question, {sandbox}", total / FURTHER_QUESTIONS, bare, 0.15)


def large(folder: Path, sandboxes: list[str], rounds: int) -> None:
    header, _, rows = ORDERS.read_text().partition("\n")
    table = folder / "large.csv"
    table.write_text(f"{header}\n{rows * (200_000_000 // len(rows))}")
    cases = {"bare": command(bare_script(table))}
    for sandbox in sandboxes:
        cases[sandbox] = command(
            [TABWRIGHT, "run", folder / "script.py", table, "--sandbox", sandbox]
        )
    times = side_by_side(cases, min(rounds, 3))
    for sandbox in sandboxes:
        report(f"second run on 200 MB, {sandbox}", times[sandbox], times["bare"], 0.6)


def main() -> None:
    parts = {"small": small, "large": large}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--sandbox", nargs="+", choices=RUN_TARGETS, default=list(RUN_TARGETS))
    arguments = parser.parse_args()
    print("| work | tabwright | baseline | ratio | target |\n|---|---|---|---|---|")
    with scripted_setting() as (folder, _):
        (folder / "script.py").write_text(CODE)
        for name in arguments.only:
            parts[name](folder, arguments.sandbox, arguments.rounds)


if __name__ == "__main__":
    main()
