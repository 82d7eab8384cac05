"""Scores the readers on a folder of files with an expected.jsonl.

    python benchmarks/reading_score.py FOLDER...

Each line of expected.jsonl is one table: `file`, `sheet`, `columns`, `rows`, and optionally
`ambiguous` (columns that must be flagged), `any_of` (other fair readings of a column) and
`cells: "text"` (the rows hold the cells' text). A table is right, flagged (wrong, but a note of
kind `ambiguous` says so) or silent. The exit status is 1 if any is silent.
"""

import contextlib
import json
import math
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pandas as pd

from tabwright_datasets import DataError, load

MARKERS = {"", "na", "n/a", "nan", "null", "none", "-", "#n/a"}


def plain(name):
    return re.sub(r"[\W_]", "", name.casefold())


def same_name(expected, found, repeated):
    expected, found = plain(expected), plain(found)
    return not expected or expected == found or (repeated and expected in found)


def spelt_numbers(text):
    sign = -1 if re.search(r"^[^\d]*[-−(]|-$", text) else 1
    with contextlib.suppress(ValueError):
        yield float(text)
    for mark in ".,":
        with contextlib.suppress(ValueError):
            yield sign * float(re.sub(rf"[^\d{mark}]", "", text).replace(",", "."))


def same_cell(expected, found, is_text):
    if pd.isna(found):
        return expected is None or (is_text and expected.strip().lower() in MARKERS)
    if expected is None:
        return False
    if isinstance(found, str):
        lines = found.strip().splitlines()
        return isinstance(expected, str) and expected.strip().splitlines() == lines
    if isinstance(found, pd.Timestamp):
        orders = (True, False) if is_text else (False,)
        return any(
            pd.to_datetime(str(expected), dayfirst=first, format="mixed", errors="coerce") == found
            for first in orders
        )
    if isinstance(found, bool):
        return expected is found or (is_text and expected.strip().lower() == str(found).lower())
    if is_text:
        return any(math.isclose(n, found, rel_tol=1e-9) for n in spelt_numbers(expected.strip()))
    if isinstance(expected, str | bool):
        return False
    if isinstance(expected, int):
        return expected == found
    return math.isclose(expected, found, rel_tol=1e-9)


def judge(case, folder, cache):
    """The verdict, what was wrong, and how many doubts were raised needlessly."""
    try:
        tables = load(folder / case["file"], cache_dir=cache).tables
    except DataError as error:
        return "refused", str(error), 0
    table = next((t for t in tables if t.part == case.get("sheet")), tables[0])
    frame = pd.read_feather(table.arrow_path)
    doubts = {note.column for note in table.notes if note.kind == "ambiguous"}
    names = case["columns"]
    if ".json" in case["file"] and set(names) == set(frame.columns):
        frame = frame[names]
    pairs = list(zip(names, frame.columns, strict=False))
    if frame.shape != (len(case["rows"]), len(names)) or not all(
        same_name(name, found, names.count(name) > 1) for name, found in pairs
    ):
        return "flagged" if None in doubts else "silent", f"{frame.shape} {list(frame)[:8]}", 0
    wrong = set()
    for position, (name, found) in enumerate(pairs):
        readings = [[row[position] for row in case["rows"]], *case.get("any_of", {}).get(name, [])]
        cells, is_text = frame[found].tolist(), case.get("cells") == "text"
        fits = any(
            all(same_cell(a, b, is_text) for a, b in zip(reading, cells, strict=True))
            for reading in readings
        )
        if not fits or (name in case.get("ambiguous", []) and found not in doubts):
            wrong.add(found)
    if wrong:
        return "flagged" if None in doubts or wrong <= doubts else "silent", str(wrong), 0
    extra = doubts - set(case.get("ambiguous", []))
    return "right", f"but doubts {extra}", len(extra)


def main(folders):
    silent = 0
    for listing in (
        path for name in folders for path in sorted(Path(name).rglob("expected.jsonl"))
    ):
        verdicts, doubted = Counter(), 0
        with tempfile.TemporaryDirectory() as cache:
            for line in listing.read_text(encoding="utf-8").split("\n"):
                if not line:
                    continue
                case = json.loads(line)
                verdict, detail, doubts = judge(case, listing.parent, Path(cache))
                verdicts[verdict] += 1
                doubted += bool(doubts)
                if verdict != "right" or doubts:
                    print(f"  {verdict}: {case['file']} {case.get('sheet', '')} {detail}")
        print(f"{listing.parent.name}: {dict(verdicts)}; right with an extra doubt: {doubted}")
        silent += verdicts["silent"]
    return bool(silent)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
