"""How approved answers match pairs of questions, and how long a match takes among 1,000.

python benchmarks/approved_answers.py tuning|held_out|awkward    # the pairs
python benchmarks/approved_answers.py                            # the time
"""

import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import tabwright
from tabwright.config import home_folder
from tabwright.values.compare import same_value
from tabwright.workflows.approved.file import read_answer
from tabwright.workflows.approved.library import entries_for
from tabwright.workflows.approved.matching import find_match, offered_for

HERE = Path(__file__).parent
SAMPLES = HERE.parent / "datasets" / "samples"


class NoModel(tabwright.Model):
    name = "none"

    def complete(self, prompt, notify):
        return tabwright.Reply("```python\ncannot_answer('It was not matched.')\n```")


def pairs(name, folder):
    counts = Counter()
    for line in (HERE / "approved_pairs" / f"{name}.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        files = [folder / file for file in case["files"]]
        path = tabwright.run(files, case["code"], case["question"]).approve("case", force=True)
        for other in case["others"]:
            answer = tabwright.ask(files, other["question"], model=NoModel())
            outcome = "not matched" if answer.usage.calls else answer.trust
            if other["code"] and not answer.usage.calls:
                right = tabwright.run(files, other["code"]).to_json()["value"]
                outcome += "" if same_value(right, answer.to_json()["value"]) else ", WRONG"
            kind = "changed value" if other["code"] else "near miss"
            counts[kind, outcome] += 1
            if outcome != ("verified" if other["code"] else "not matched"):
                print(f"{kind}, {outcome}: {case['question']} -> {other['question']}")
        path.unlink()
    for (kind, outcome), count in sorted(counts.items()):
        print(f"{kind}: {count} {outcome}")


def speed(folder):
    data, code = folder / "orders.csv", "df.loc[df['region'] == 'East', 'amount'].sum()"
    first = read_answer(tabwright.run(data, code, "What is the amount in East?").approve("first"))
    for number in range(999):
        other = replace(first, question=f"What is the amount of plan {number} in East?")
        first.path.with_stem(f"plan_{number}").write_text(other.text(), "utf-8")

    dataset = tabwright.describe(data)
    for question in ("What is the amount in West?", "How large is the amount for each plan?"):
        seconds = []
        for _ in range(21):
            began = time.perf_counter()
            entries = entries_for([str(data)], home_folder())
            match = find_match(dataset, entries, question)
            if not match:
                offered_for(dataset, entries, question)
            seconds.append(time.perf_counter() - began)
        kind, middle = "a match" if match else "those to offer", statistics.median(seconds)
        print(f"Finding {kind}: {middle * 1e3:.0f} ms; the first time {seconds[0] * 1e3:.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TABWRIGHT_HOME"] = f"{scratch}/home"
        copy = Path(shutil.copytree(SAMPLES, f"{scratch}/data"))
        for name in sys.argv[1:]:
            pairs(name, copy)
        if not sys.argv[1:]:
            speed(copy)
