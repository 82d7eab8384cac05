"""How often the mistakes of real models draw a warning, and how often their right answers do.

    python benchmarks/real_mistakes.py CASES.jsonl FOLDER

Each line has `table` (a path under FOLDER), `question`, `code`, `source` (its model) and `mistake`,
which is the kind of mistake or null. The code runs as any answer does: through the reader, the scan
and a sandbox. A third of the tables, chosen by a hash of their names, are set aside: read none of
their cases, and take their figures as the estimate. Each answer is also paired with every other
model's answer to its question, as a second solution.
"""

import argparse
import json
import os
import tempfile
import zlib
from collections import Counter, defaultdict
from itertools import permutations
from pathlib import Path

import tabwright
from tabwright.values.agreement import same_in_any_form
from tabwright.workflows.batch.summary import wilson_interval


def share(part, whole):
    if not whole:
        return "none"
    low, high = wilson_interval(part, whole)
    return f"{part} of {whole} = {part / whole:.1%} (95% interval {low:.0%} to {high:.0%})"


def is_set_aside(case):
    return zlib.crc32(case["table"].encode()) % 3 == 0


def is_warned(case):
    # A check that failed has found nothing.
    return bool(set(case["warnings"]) - {"not_checked"})


def show_warnings(cases):
    for title, is_mistake in (("Mistakes", True), ("Right answers", False)):
        group = [case for case in cases if bool(case["mistake"]) == is_mistake]
        print(f"  {title} warned of: {share(sum(map(is_warned, group)), len(group))}")
        print("    ", dict(Counter(kind for case in group for kind in set(case["warnings"]))))
        print("     no answer:", sum(case["status"] != "answered" for case in group))


def show_trust(cases):
    answers = defaultdict(list)
    for case in cases:
        if case["status"] == "answered":
            answers[case["table"], case["question"]].append(case)
    levels = defaultdict(list)
    for (_, question), group in answers.items():
        for first, second in permutations(group, 2):
            if first["source"].rstrip("2") != second["source"].rstrip("2"):
                agree = same_in_any_form(first["value"], second["value"], question)
                level = "confirmed" if agree and not is_warned(first) else "doubtful"
                levels[level].append(not first["mistake"])
    for level, rights in sorted(levels.items()):
        print(f"  Right among the {level}: {share(sum(rights), len(rights))}")
    wrong = {level: rights.count(False) for level, rights in levels.items()}
    print(f"  Mistakes made doubtful: {share(wrong.get('doubtful', 0), sum(wrong.values()))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--details", type=Path, help="write each case with its warnings here")
    parser.add_argument("--part", choices=("read", "aside"), help="run only this part")
    options = parser.parse_args()
    cases = list(map(json.loads, options.cases.read_text("utf-8").splitlines()))
    cases = [c for c in cases if options.part in (None, "aside" if is_set_aside(c) else "read")]
    for case in sorted(cases, key=lambda case: case["table"]):
        answer = tabwright.run(options.folder / case["table"], case["code"], case["question"])
        case["status"], case["value"] = answer.status, answer.to_json()["value"]
        case["warnings"] = [warning.kind for warning in answer.warnings]
        case["messages"] = [warning.message for warning in answer.warnings]
    for title, part in (("Set aside", True), ("Read", False)):
        if group := [case for case in cases if is_set_aside(case) == part]:
            print(f"{title}: {len({case['table'] for case in group})} tables")
            show_warnings(group)
            show_trust(group)
    if options.details:
        options.details.write_text("".join(json.dumps(case) + "\n" for case in cases))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["TABWRIGHT_HOME"] = home
        main()
