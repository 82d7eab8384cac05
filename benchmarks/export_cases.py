"""Scores the product on a folder of exports with a cases.jsonl, such as tests/files/exports.

    python benchmarks/export_cases.py FOLDER

Each line has a `file`, `code` for `tabwright run`, and the `expected` result. Where
`warning_suffices`, a warning on the answer counts as warned. Cases that need a model are left to
the tests. The exit status is 1 if any is wrong.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import tabwright


def judge(case, folder):
    try:
        answer = tabwright.run(folder / case["file"], case["code"])
    except tabwright.TabwrightError as error:
        return "wrong", str(error)[:80]
    if answer.to_json()["value"] == case["expected"]:
        return "right", ""
    if case.get("warning_suffices") and answer.warnings:
        return "warned", answer.warnings[0].message
    return "wrong", repr(answer.value)


def main(folder):
    verdicts = Counter()
    for line in (folder / "cases.jsonl").read_text(encoding="utf-8").splitlines():
        if "code" in (case := json.loads(line)):
            verdict, detail = judge(case, folder)
            verdicts[verdict] += 1
            if verdict != "right":
                print(f"  {verdict}: {case['file']} {detail}")
    print(dict(verdicts))
    return bool(verdicts["wrong"])


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if sys.argv[1:] else __doc__)
