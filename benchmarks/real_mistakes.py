"""How often the mistakes of real models draw a warning, and how often their right answers do.

    python benchmarks/real_mistakes.py CASES.jsonl FOLDER

Each line has `table` (a path under FOLDER), `question`, `code`, and `mistake`, which is the kind
of mistake or null. The code runs as any answer does: through the reader, the scan and a sandbox.
"""

import argparse
import json
import os
import tempfile
from collections import Counter
from pathlib import Path

import tabwright
from tabwright.workflows.batch.summary import wilson_interval


def share(part, whole):
    low, high = wilson_interval(part, whole)
    return f"{part} of {whole} = {part / whole:.1%} (95% interval {low:.0%} to {high:.0%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--details", type=Path, help="write each case with its warnings here")
    options = parser.parse_args()
    cases = list(map(json.loads, options.cases.read_text("utf-8").splitlines()))
    for case in sorted(cases, key=lambda case: case["table"]):
        answer = tabwright.run(options.folder / case["table"], case["code"], case["question"])
        case["status"] = answer.status
        case["warnings"] = [warning.kind for warning in answer.warnings]
    for title, is_mistake in (("Mistakes", True), ("Right answers", False)):
        group = [case for case in cases if bool(case["mistake"]) == is_mistake]
        # A check that failed has found nothing, so it is counted apart.
        warned = [case for case in group if set(case["warnings"]) - {"not_checked"}]
        print(f"{title} warned of: {share(len(warned), len(group))}")
        print(
            "  by warning:", dict(Counter(kind for case in group for kind in set(case["warnings"])))
        )
        print("  no answer:", sum(case["status"] != "answered" for case in group))
    if options.details:
        options.details.write_text("".join(json.dumps(case) + "\n" for case in cases))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["TABWRIGHT_HOME"] = home
        main()
