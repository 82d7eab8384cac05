"""Scores how the totals in a folder of xlsx workbooks are read, and if every cell is reachable.

    python benchmarks/sheet_totals.py FOLDER... [--half first|second] [--verbose]

A case is a column of a sheet in which a total shows: a SUM formula over that column, or a number in
a row labelled as a total. openpyxl finds these, apart from the readers. A case is right if none of
its totals is in a table, warned if each one that is there is marked, and silent otherwise. It is
also silent if a table's one total is left out, and the rest is neither its sum nor set against it.
Each workbook is scored as it is, and again with its formulas replaced by their values. The halves
are every other file, in order of name.
"""

import argparse
import math
import re
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path

import openpyxl
from openpyxl.utils import range_boundaries

from tabwright_datasets import DataError, ReadOptions
from tabwright_datasets.reading import read_files
from tabwright_datasets.reading.sheet_cells import cells_recipe

LABEL = re.compile(r"(?i)^\W*(?:grand |sub-?)?totals?\b|\btotals?\W*$|[合总小]\s*计")
SUM = re.compile(r"=SUM\(\$?([A-Z]+)\$?\d+:\$?\1\$?\d+\)")


def stated_totals(typed, saved):
    """Give the rows in which each column shows a total."""
    found = defaultdict(set)
    for row in saved.iter_rows():
        is_labelled = False
        for cell in row:
            if isinstance(cell.value, str):
                is_labelled |= len(cell.value) < 60 and bool(LABEL.search(cell.value))
            elif type(cell.value) in (int, float) and cell.value:
                formula = SUM.fullmatch(str(typed[cell.coordinate].value))
                if is_labelled or (formula and formula[1] == cell.column_letter):
                    found[cell.column].add(cell.row)
    return found


def adds_up(layout, sheet, column, rows):
    """A table's only total is no use left out, unless the rows that stay add up to it."""
    gone = [row for row, why, _ in layout.left_out if why == "total"]
    if len(gone) != 1 or gone[0] not in rows or layout.total_rows:
        return True
    kept = (first + i for first, count in layout.row_runs for i in range(count))
    cells = [sheet.cell(row, column).value for row in kept]
    parts = [cell for cell in cells if type(cell) in (int, float)]
    total = sheet.cell(gone[0], column).value
    is_rate = not parts or min(parts) <= total <= max(parts)
    is_compared = any(
        place == sheet.cell(gone[0], column).coordinate and (first, last) == (0, len(cells) - 1)
        for _, _, place, first, last in layout.stated_totals
    )
    return is_rate or is_compared or math.isclose(sum(parts), total, rel_tol=0.01)


def verdict(layouts, sheet, column, rows):
    kept, marked = set(), set()
    for layout in layouts:
        left, _, right, _ = range_boundaries(layout.range)
        if left <= column <= right:
            if not adds_up(layout, sheet, column, rows):
                return "silent", sorted(rows)
            kept |= {first + i for first, count in layout.row_runs for i in range(count)}
            marked |= set(map(layout.sheet_row, layout.total_rows))
    missed = sorted(rows & kept - marked)
    return "silent" if missed else "warned" if rows & kept else "right", missed


def layouts_of(path):
    layouts = defaultdict(list)
    for recipe in read_files([path], [path.name], ReadOptions(), [{}]):
        layouts[recipe.layout.sheet].append(recipe.layout)
    return layouts


def score(path, scratch, counts, verbose):
    typed, saved = (openpyxl.load_workbook(path, data_only=only) for only in (False, True))
    saved.save(scratch)
    readings = {"with formulas": layouts_of(path), "values only": layouts_of(scratch)}
    for sheet in saved.worksheets:
        filled = {
            c.coordinate for row in sheet.iter_rows() for c in row if c.value not in (None, "")
        }
        listed = set(cells_recipe(path, sheet.title, ReadOptions()).frame["address"])
        counts["cells"].update(reachable=len(filled & listed), unreachable=len(filled - listed))
        cases = stated_totals(typed[sheet.title], sheet)
        for name, layouts in readings.items():
            verdicts = [verdict(layouts[sheet.title], sheet, *case) for case in cases.items()]
            counts[name].update(found for found, _ in verdicts)
            missed = sorted({row for _, rows in verdicts for row in rows})
            if verbose and missed:
                silent = sum(found == "silent" for found, _ in verdicts)
                print(f"  {name}: {path} {sheet.title}: {silent} columns, rows {missed[:10]}")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--half", choices=["first", "second"])
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    paths = [path for folder in arguments.folders for path in sorted(folder.rglob("*.xlsx"))]
    if arguments.half:
        paths = paths[arguments.half == "second" :: 2]
    warnings.filterwarnings("ignore", module="openpyxl")
    counts = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        for path in paths:
            try:
                score(path, Path(folder) / "values.xlsx", counts, arguments.verbose)
                counts["workbooks"]["read"] += 1
            except DataError as error:
                print(f"  refused: {error}")
                counts["workbooks"]["refused"] += 1
    for name, count in counts.items():
        share = 1 - count["silent"] / max(1, count.total())
        print(f"{name}: {dict(count)}" + f"; right or warned: {share:.1%}" * ("right" in count))


if __name__ == "__main__":
    main()
