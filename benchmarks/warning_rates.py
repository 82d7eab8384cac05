"""How often the watcher warns of misleading code, and of sound code.

    python benchmarks/warning_rates.py [FOLDER ...]

A folder holds either cases.jsonl (kind, tables, question, misleading, sound) beside its tables, or
solutions.jsonl (id, table, code) with tables/ and, optionally, questions.jsonl. With no folder,
the pairs in tests/watch are measured. The code runs in this process, unconfined: name only
folders that you trust.
"""

import argparse
import functools
import json
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from watch.watching import Kernel


def read_lines(path):
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return [json.loads(line) for line in lines if line.strip()]


@functools.cache
def read_table(path, reader):
    if reader == "pandas":
        return pd.read_csv(path)
    import pyarrow.feather

    from tabwright_datasets import load
    from tabwright_sandbox.guest.tables import to_frame

    with tempfile.TemporaryDirectory() as cache:
        table = load(path, cache_dir=Path(cache)).tables[0]
        return to_frame(pyarrow.feather.read_table(table.arrow_path, memory_map=False))


def folder_cases(folder, reader):
    """Yields (kind, tables, question, code); sound code has no kind."""
    for case in read_lines(folder / "cases.jsonl"):
        tables = {Path(name).stem: read_table(folder / name, reader) for name in case["tables"]}
        yield case["kind"], tables, case["question"], case["misleading"]
        yield None, tables, case["question"], case["sound"]
    questions = {row["id"]: row["question"] for row in read_lines(folder / "questions.jsonl")}
    for row in read_lines(folder / "solutions.jsonl"):
        tables = {"data": read_table(folder / "tables" / row["table"], reader)}
        yield None, tables, questions.get(row["id"], ""), row["code"]


def measure(title, cases, with_question):
    tally = Counter()
    for kind, tables, question, code in cases:
        kernel = Kernel(tables)
        try:
            warnings = kernel.run(code, question if with_question else "")["warnings"]
        except Exception as error:
            print(f"  raised {error!r}: {code!r}")
            continue
        group = "misleading" if kind else "sound"
        tally[group] += 1
        tally[group, "warned"] += bool(warnings)
        tally["right kind"] += any(warning["kind"] == kind for warning in warnings)
        if kind and all(warning["kind"] != kind for warning in warnings):
            print(f"  missed {kind}: {code!r} {[warning['kind'] for warning in warnings]}")
        elif warnings and not kind:
            print(f"  false alarm: {code!r}\n    {warnings[0]['message']}")
        for fault in kernel.faults:
            print(f"  fault in {code!r}\n{fault}")
    print(
        f"{title}: warned of {tally['misleading', 'warned']}/{tally['misleading']} misleading "
        f"({tally['right kind']} with the expected kind) "
        f"and {tally['sound', 'warned']}/{tally['sound']} sound"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--reader", choices=["tabwright", "pandas"], default="tabwright")
    parser.add_argument("--no-question", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for folder in options.folders:
        cases = list(folder_cases(folder, options.reader))
        if not cases:
            parser.error(f"{folder} has neither cases.jsonl nor solutions.jsonl")
        measure(str(folder), cases, not options.no_question)
    if not options.folders:
        from watch.examples import BATCHES, examples

        for batch in BATCHES:
            measure(batch, examples(batch), not options.no_question)


if __name__ == "__main__":
    main()
