"""Scores the readers on a folder of exports with a cases.jsonl.

    python benchmarks/export_cases.py FOLDER

Each line has a `file`, `code` that works on its first table as `df`, and the `expected` result.
Where `warning_suffices`, a note of kind `ambiguous` counts as warned; whether it reaches an answer
is not tested here. The code runs unconfined, so give only cases that you trust. Cases that need a
model are skipped. The exit status is 1 if any is wrong.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pandas as pd

from tabwright_datasets import DataError, load


def judge(case, folder, cache):
    if "code" not in case:
        return "skipped", "needs a model"
    try:
        table = load(folder / case["file"], cache_dir=cache).tables[0]
        scope = {"pd": pd, "df": pd.read_feather(table.arrow_path)}
        exec(case["code"], scope)
    except (DataError, ValueError, TypeError, LookupError, AttributeError) as error:
        return "wrong", str(error)[:80]
    if scope["result"] == case["expected"]:
        return "right", ""
    is_warned = case.get("warning_suffices") and any(n.kind == "ambiguous" for n in table.notes)
    return "warned" if is_warned else "wrong", repr(scope["result"])


def main(folder):
    verdicts = Counter()
    with tempfile.TemporaryDirectory() as cache:
        for line in (folder / "cases.jsonl").read_text(encoding="utf-8").splitlines():
            case = json.loads(line)
            verdict, detail = judge(case, folder, Path(cache))
            verdicts[verdict] += 1
            if verdict != "right":
                print(f"  {verdict}: {case['file']} {detail}")
    print(dict(verdicts))
    return bool(verdicts["wrong"])


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if sys.argv[1:] else __doc__)
