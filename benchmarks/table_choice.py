"""How often the first request describes every file that a question needs.

    python benchmarks/table_choice.py FOLDER [--prompt-size N ...]

FOLDER has questions.jsonl, whose lines have `question`, `folder` and `files` (paths in it),
as KramaBench does. Every question is asked of FOLDER as a whole. A file counts as described when a
table of it, or its family, is in the request with all its columns.
"""

import argparse
import json
import tempfile
from pathlib import Path

from tabwright_datasets import load, outline
from tabwright_datasets.describing.facts import literal


def columns_are_given(table, found):
    if table.name in found.described:
        text = f"{found.tables}\n{found.mentioned}"
    else:
        lines = f"{found.tables}\n{found.mentioned}".splitlines()
        text = " ".join(line for line in lines if line.split(":")[0].split()[:1] == [table.name])
    return all(literal(name, 60).rstrip("…")[:-1] in text for name in table.column_names)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--prompt-size", type=int, nargs="+", default=[48_000, 12_000])
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    lines = (options.folder / "questions.jsonl").read_text("utf-8").splitlines()
    questions = list(map(json.loads, lines))
    folders = sorted({options.folder / question["folder"] for question in questions})
    with tempfile.TemporaryDirectory() as cache:
        dataset = load(folders, cache_dir=options.cache or Path(cache))
        for size in options.prompt_size:
            complete = in_full = 0
            for asked in questions:
                found = outline(dataset, question=asked["question"], share="samples", budget=size)
                given = [t for t in dataset.without_members() if columns_are_given(t, found)]
                names = {"/".join(p.parts[-2:]).lower() for t in given for p in t.paths}
                full = {p.name for t in given if t.name in found.described for p in t.paths}
                needed = [Path(asked["folder"], file) for file in asked["files"]]
                lacking = [p.name for p in needed if "/".join(p.parts[-2:]).lower() not in names]
                complete += not lacking
                in_full += all(path.name in full for path in needed)
                if lacking:
                    print(f"  {asked['id']} lacks {lacking[:3]}")
            print(f"{size:,}: {complete} of {len(questions)} with columns, {in_full} with profiles")


if __name__ == "__main__":
    main()
