"""Small sets, and a model that answers "Add N" with the total amount plus N."""

import json
import re
from pathlib import Path

from harness import reply

TOTAL = 115


def adding(text):
    return reply(f"result = int(df['amount'].sum()) + {number_in(text)}")


def number_in(text):
    return int(re.search(r"Question: Add (\d+)", text)[1])


def question(n, **fields):
    return {
        "id": f"q{n}",
        "question": f"Add {n}",
        "files": ["sales.csv"],
        "expected": TOTAL + n,
    } | fields


def write_set(questions, path="set.jsonl"):
    Path(path).write_text("".join(json.dumps(line) + "\n" for line in questions))
    return path


def lines_of(path="out.jsonl"):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def count_lines(path="out.jsonl"):
    return Path(path).read_bytes().count(b"\n") if Path(path).exists() else 0


def asked(model):
    """The numbers of the questions that reached the model since the last call."""
    numbers = sorted(map(number_in, model.texts))
    model.texts.clear()
    return numbers
