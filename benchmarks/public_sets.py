"""Measure any model on InfiAgent-DABench, DataBench and WikiTableQuestions, by their own rules.

    python benchmarks/public_sets.py FOLDER -o results.jsonl --model anthropic:claude-sonnet-5-6

FOLDER holds dabench/, databench/ and wtq/, each with questions.jsonl, labels.jsonl and tables/.
Options that this script does not know go to `tabwright batch`. The same command resumes.
"""

import argparse
import json
import math
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import official_rules

SETS = ("dabench", "databench", "wtq")
# Many questions from few tables, since a local model is slow to read each new table's profile.
# Prompts are tuned on "tune" and never on "report". Questions are taken at even steps.
SAMPLES = {
    "report": {
        "Credit.csv": 6,
        "073_Med_Cost.csv": 32,
        "074_Lift.csv": 32,
        "203-493.csv": 6,
        "204-857.csv": 5,
        "204-892.csv": 5,
        "204-407.csv": 4,
    },
    "tune": {
        "075_Mortality.csv": 9,
        "077_Gestational.csv": 12,
        "080_Books.csv": 12,
    },
}


@dataclass(frozen=True)
class Question:
    id: str
    set: str
    text: str
    table: Path
    label: Any

    def is_right(self, result: dict[str, Any]) -> bool:
        rule = getattr(official_rules, self.set)
        return result["status"] == "answered" and bool(rule(result["value"], self.label))


def read_lines(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]


def write_lines(path: Path, lines: Iterable[dict[str, Any]]) -> None:
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text(
        "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines), "utf-8"
    )
    partial.replace(path)


def read_set(folder: Path) -> Iterator[Question]:
    name = folder.name
    labels = {label["id"]: label for label in read_lines(folder / "labels.jsonl")}
    for line in read_lines(folder / "questions.jsonl"):
        text, label = line["question"], labels[line["id"]]
        if name == "dabench":
            text += f"\n{line['constraints']}\nFormat: {line['format']}"
            text += "\nGive a dict from each @name, without the @, to its value."
            label = label["common_answers"]
        else:
            label = {**label, "type": line["type"]} if name == "databench" else label["answer"]
        table = folder / "tables" / line.get("table", line.get("file_name"))
        yield Question(f"{name}-{line['id']}", name, text, table.absolute(), label)


def choose(arguments: argparse.Namespace) -> list[Question]:
    folders = [arguments.folder / name for name in arguments.sets]
    if missing := [str(folder) for folder in folders if not (folder / "questions.jsonl").exists()]:
        sys.exit(
            f"No questions.jsonl in {', '.join(missing)}. Name the sets that you have with --sets."
        )
    questions = sorted((q for folder in folders for q in read_set(folder)), key=lambda q: q.table)
    if arguments.sample is None:
        return questions
    chosen = []
    for table, count in SAMPLES[arguments.sample].items():
        asked = [question for question in questions if question.table.name == table]
        chosen += [asked[n * len(asked) // count] for n in range(count) if asked]
    return chosen


def share(right: int, total: int) -> str:
    """With its 95% Wilson interval."""
    z, rate = 1.96, right / total
    middle, spread = (
        rate + z**2 / (2 * total),
        z * math.sqrt(rate * (1 - rate) / total + z**2 / (4 * total**2)),
    )
    low, high = ((middle + sign * spread) / (1 + z**2 / total) for sign in (-1, 1))
    return f"{right}/{total} = {rate:.0%} ({max(low, 0):.0%} to {high:.0%})"


def print_scores(title: str, questions: list[Question], right: set[str]) -> None:
    """A question with no result counts as wrong."""
    totals = Counter(question.set for question in questions)
    scores = Counter(question.set for question in questions if question.id in right)
    parts = ", ".join(f"{name} {scores[name]}/{total}" for name, total in totals.items())
    print(f"{title}: {share(scores.total(), len(questions))}; {parts}")


def parser_with_sets(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--sample", choices=SAMPLES, help="a fixed part, for a slow model")
    return parser


def main() -> None:
    arguments, passed_on = parser_with_sets(__doc__).parse_known_args()
    questions, output = choose(arguments), arguments.output
    question_set = output.with_suffix(".questions.jsonl")
    unscored = output.with_suffix(".unscored.jsonl")
    lines = (
        {"id": q.id, "question": q.text, "files": [str(q.table)], "tags": [q.set]}
        for q in questions
    )
    write_lines(question_set, lines)
    batch = [sys.executable, "-m", "tabwright", "batch", question_set, "-o", unscored, *passed_on]
    if (status := subprocess.call(batch)) > 1:
        sys.exit(status)

    by_id = {question.id: question for question in questions}
    results = [
        {**result, "expected": question.label, "correct": question.is_right(result)}
        for result in read_lines(unscored)
        if (question := by_id.get(result["question_id"]))
    ]
    write_lines(output, results)
    print_scores(
        "By the official rules", questions, {r["question_id"] for r in results if r["correct"]}
    )


if __name__ == "__main__":
    main()
