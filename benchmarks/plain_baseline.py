"""The plain way to ask a model about a table: `df.head()` and the question, one attempt.

    python benchmarks/plain_baseline.py FOLDER -o baseline.jsonl --beside results.jsonl

The table is what `pd.read_csv` gives. The code runs in tabwright's sandbox, and what it prints
counts when it sets no `result`. With --beside, tabwright's results from public_sets.py are scored
too, at each stage of its loop. The same command resumes.
"""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from public_sets import Question, choose, parser_with_sets, print_scores, read_lines

import tabwright
from tabwright.config import home_folder
from tabwright.core.reply import parse_reply
from tabwright.models.base import Model
from tabwright.models.choice import open_model
from tabwright.records.calls import Message, Prompt

SYSTEM = """You are working with a pandas DataFrame named `df`, which is already loaded.
This is the output of `print(df.head())`:
{head}

Write Python code that answers the question and stores the answer in a variable named `result`.
Reply with one python code block."""


def ask_plainly(model: Model, question: Question) -> dict[str, Any]:
    table = pd.read_csv(question.table)
    head = table.head().to_string(max_colwidth=50)
    prompt = Prompt(SYSTEM.format(head=head), (Message("user", question.text),))
    reply = model.complete(prompt, lambda event: None)
    with tabwright.Session(table) as session:
        result = session.run(parse_reply(reply.text).code or reply.text).to_json()
    return result | {
        "question_id": question.id,
        "question": question.text,
        "model": model.name,
        "correct": question.is_right(result),
    }


def right_before_review(question: Question, result: dict[str, Any]) -> bool:
    """Whether the first code that gave a value gave the right one."""
    ran = [a for a in result["attempts"] if a["outcome"] in ("ok", "looked")]
    if sum(attempt["outcome"] == "ok" for attempt in ran) < 2:
        return bool(result["correct"])
    with tabwright.Session(question.table) as session:
        for attempt in ran:
            answer = session.run(attempt["code"])
            if attempt["outcome"] == "ok":
                break
    return question.is_right(answer.to_json())


def print_stages(questions: list[Question], path: Path) -> None:
    results = {result["question_id"]: result for result in read_lines(path)}
    repaired = {
        q.id for q in questions if q.id in results and right_before_review(q, results[q.id])
    }
    at_once = {key for key in repaired if results[key]["attempts"][0]["outcome"] == "ok"}
    final = {key for key, result in results.items() if result["correct"]}
    print_scores("tabwright, first attempt", questions, at_once)
    print_scores("with looks and repairs", questions, repaired)
    print_scores("with the round of warnings", questions, final)
    print(f"That round mended {len(final - repaired)} and spoilt {len(repaired - final)}.")


def main() -> None:
    parser = parser_with_sets(__doc__)
    parser.add_argument("--model")
    parser.add_argument("--beside", type=Path, metavar="RESULTS")
    arguments = parser.parse_args()
    questions, output = choose(arguments), arguments.output
    model = open_model(arguments.model, home=home_folder())
    output.touch()
    done = {result["question_id"] for result in read_lines(output)}
    for question in (question for question in questions if question.id not in done):
        line = json.dumps(ask_plainly(model, question), ensure_ascii=False)
        with output.open("a", encoding="utf-8") as file:
            file.write(line + "\n")
    right = {result["question_id"] for result in read_lines(output) if result["correct"]}
    print_scores("Plain baseline", questions, right)
    if arguments.beside:
        print_stages(questions, arguments.beside)


if __name__ == "__main__":
    main()
