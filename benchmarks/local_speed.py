"""Seconds for one question to the local model in a new command, beside another version's.

    python benchmarks/local_speed.py --beside FOLDER [--rounds 3] [--model local:REPO]

FOLDER holds that version's source, as from `git archive`. Run this on a quiet computer.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rig import ORDERS, ROOT

from tabwright.config import home_folder
from tabwright.models.choice import DEFAULT_LOCAL, open_model

PACKAGES = ("agent", "common", "datasets", "sandbox")
QUESTIONS = (
    "What is the total amount of paid orders?",
    "Which region has the most orders?",
    "What is the mean quantity for each product?",
)
FIRST_ON_A_TABLE = "How many orders are there?"


class Version:
    """This is one version of tabwright, with a home of its own that shares the models."""

    def __init__(self, source: Path, home: Path, model: str) -> None:
        home.mkdir()
        (home / "models").symlink_to(home_folder() / "models")
        path = os.pathsep.join(str(source.resolve() / package) for package in PACKAGES)
        self._variables = {**os.environ, "PYTHONPATH": path, "TABWRIGHT_HOME": str(home)}
        self._model = model
        # This leaves the bytecode and the sandbox's image ready.
        (script := home / "script.py").write_text("result = len(df)")
        self._run("run", script, ORDERS)

    def ask(self, table: Path, question: str) -> float:
        start = time.perf_counter()
        answer = json.loads(self._run("ask", table, question, "--json", "--model", self._model))
        seconds = time.perf_counter() - start
        print(f"{seconds:5.1f} s  {table.name}  {question}  {answer['usage']}", file=sys.stderr)
        return seconds

    def _run(self, *arguments: object) -> bytes:
        command = [sys.executable, "-m", "tabwright", *map(str, arguments)]
        return subprocess.run(command, env=self._variables, check=True, capture_output=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--beside", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--rounds", type=int, choices=range(1, len(QUESTIONS) + 1), default=3)
    parser.add_argument("--model", default=DEFAULT_LOCAL)
    arguments = parser.parse_args()
    open_model(arguments.model, home=home_folder()).load(lambda event: None)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ours = Version(ROOT, folder / "ours", arguments.model)
        other = Version(arguments.beside, folder / "other", arguments.model)
        first_ever = ours.ask(ORDERS, FIRST_ON_A_TABLE)
        rounds = []
        for number, question in enumerate(QUESTIONS[: arguments.rounds]):
            # A table's name opens its description, so none of a copy's has been read before.
            new = Path(shutil.copy(ORDERS, folder / f"sales_{number}.csv"))
            rounds.append(
                (other.ask(new, question), ours.ask(new, question), ours.ask(ORDERS, question))
            )
    beside, *times = map(statistics.mean, zip(*rounds, strict=True))
    print(f"| The other version | {beside:.1f} s | |")
    cases = ("The first question ever", "A new table", "A new question on a table seen before")
    for case, seconds in zip(cases, (first_ever, *times), strict=True):
        print(f"| {case} | {seconds:.1f} s | {seconds / beside:.2f} |")


if __name__ == "__main__":
    main()
