"""This module finds the rows that are totals of other rows, or are derived from them."""

import math
import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .. import words
from ..cells import kind_of
from .body import Body
from .sums import Fit, best_fit, is_middle, signed_fit, steps_of

# Every row of a table this short is tried. In a longer one, only those that a label hints at.
SHORT = 1_000
LONGEST_SEARCHED = 200_000
LONGEST_STATEMENT = 200
MOST_HINTS = 5_000
# The rows that all the tries together may add up.
BUDGET = 5_000_000
HINT = rf"(?i){words.TOTAL_WORDS}|{words.SUBTOTAL_WORDS}"


@dataclass(slots=True)
class Total:
    """`parts` are the positions of the rows that it covers, in order."""

    kind: str
    parts: list[int]
    fit: Fit | None = None


@dataclass(slots=True)
class Totals:
    # Sums and statistics that arithmetic or a formula proves, by position.
    proven: dict[int, Total] = field(default_factory=dict)
    # Lines such as a profit, which build on others.
    derived: set[int] = field(default_factory=set)
    # Rows that say they are totals but do not add up, and rows that add up but may by chance.
    labelled: set[int] = field(default_factory=set)
    possible: set[int] = field(default_factory=set)
    # The rows split one total in several ways, such as by sex and then by age.
    overlaps: bool = False


def find_totals(body: Body) -> Totals:
    hints = _hints(body) if body.size > 1 else {}
    if len(hints) > MOST_HINTS or not body.measures:
        return Totals(labelled=_labelled_totals(body, hints))
    return _Search(body, hints).run() if hints else Totals()


def _labelled_totals(body: Body, hints: dict[int, str]) -> set[int]:
    return {
        row
        for row, hint in hints.items()
        if hint == "total" and (row == body.size - 1 or "number" in map(kind_of, body.row(row)))
    }


def _hints(body: Body) -> dict[int, str]:
    """Give the rows that are worth a try, each with what its words suggest."""
    last = body.size - 1
    if body.size <= SHORT:
        rows = set(range(body.size))
    else:
        rows = {0, *range(last - 11, body.size), *_worded_rows(body)}
    body.fetch(sorted(rows))
    hints = {}
    for row in sorted(rows):
        hint = _hint(body, row)
        # In a list of records, "Total" or "Net" is as likely to be part of a name.
        is_named = body.is_report or body.lacks_labels(row)
        if hint in ("total", "statistic") or (is_named and hint not in ("", "balance")):
            hints[row] = hint
        elif body.size <= SHORT and (is_named or "date" not in body.kinds.values()):
            hints[row] = hint if is_named else ""
        elif row in (0, last) and (body.size <= 5 * SHORT or (is_named and not body.words(row))):
            hints[row] = ""
    return hints


def _worded_rows(body: Body) -> list[int]:
    rows: list[int] = []
    for name in body.names[:3] if body.size <= LONGEST_SEARCHED else ():
        if body.kinds[name] != "number" and body.frame[name].dtype.kind == "O":
            column = body.frame[name].astype("str")
            # Arrow's engine is many times quicker than the one that pandas would choose here.
            distinct = pc.unique(pa.array(column))
            near = distinct.filter(pc.match_substring_regex(distinct, HINT)).to_pylist()
            if labels := [
                t for t in near if words.TOTAL_INSIDE.search(t) or words.is_total_label(t)
            ]:
                rows += np.flatnonzero(column.isin(labels)).tolist()
    return rows


def _hint(body: Body, row: int) -> str:
    labels = list(body.words(row).values())[:4]
    if any(map(words.is_total_label, labels)):
        return "total"
    labels = [label for label in labels if len(label) < 80 and not re.match(r"[\d.,]+ ?%", label)]
    if any(map(words.STATISTIC.fullmatch, labels[:1])):
        return "statistic"
    for hint, test in (
        ("worded", words.TOTAL_INSIDE.search),
        ("middle", words.MIDDLE.search),
        ("balance", words.BALANCE.search),
        ("whole", words.WHOLE.match),
    ):
        if any(map(test, labels)):
            return hint
    return ""


def _is_amid(label: str) -> bool:
    """In "Return on total assets" the word names no total."""
    found = words.TOTAL_INSIDE.search(label)
    return not found or re.search(r"\w (?:on|to|of|in|per) $", label[: found.start()]) is not None


def _tiling(weak: dict[int, Total], rows: int) -> dict[int, Total]:
    """Fits that could each be chance are none if together they account for the rows, once each."""
    weak = {row: total for row, total in weak.items() if weak.keys().isdisjoint(total.parts)}
    covered = [row for own, total in weak.items() for row in (own, *total.parts)]
    digits = sum(total.fit.digits for total in weak.values() if total.fit)
    is_tiled = len(weak) > 1 and len(set(covered)) == len(covered) >= 0.9 * rows
    return weak if is_tiled and digits >= 3.5 else {}


class _Search:
    def __init__(self, body: Body, hints: dict[int, str]) -> None:
        self.body, self.hints, self.numbers = body, hints, body.numbers
        self.steps = steps_of(self.numbers)
        self.has_number = (self.numbers == self.numbers).any(axis=1)
        self.found = Totals()
        self.worded = list(hints.values()).count("worded")
        self.window = max(100, BUDGET // len(hints))

    def run(self) -> Totals:
        found = self.found
        self._read_formulas()
        self._find_statistics()
        # Totals mostly stand on one side of their parts, and the wrong side gives chance fits.
        tries = {side: self._sums(side) for side in (1, -1)}
        if results := self._results(tries[-1]):
            found.proven |= tries[1]
            found.derived |= results | {row for row in tries[-1] if self.hints[row] == "balance"}
        elif tries[1] or tries[-1]:
            merits = {s: sum(t.fit.digits + 1 for t in tries[s].values() if t.fit) for s in tries}
            side = 1 if merits[1] >= merits[-1] else -1
            found.proven |= tries[side]
            for again in (side, -side, side):
                found.proven |= self._sums(again)
        found.overlaps = self._has_overlaps()
        if self.body.size <= LONGEST_STATEMENT:
            self._find_derived()
        self._find_labelled()
        found.possible -= {*found.proven, *found.derived, *found.labelled}
        return found

    def _leaves(self) -> NDArray[np.bool_]:
        leaves: NDArray[np.bool_] = self.has_number.copy()
        leaves[[*self.found.proven, *self.found.derived]] = False
        leaves[[row for row, hint in self.hints.items() if hint == "total"]] = False
        return leaves

    def _read_formulas(self) -> None:
        body = self.body
        if not body.sheet.formulas:
            return
        rows = [row for row in range(min(body.size, 5 * SHORT)) if body.formulas(row)]
        position = {int(sheet_row): row for row, sheet_row in enumerate(body.sheet_rows)}
        for row in rows:
            formula = max(body.formulas(row), key=lambda f: (f.kind == "sum", len(f.offsets)))
            drawn = (position.get(int(body.sheet_rows[row]) + step) for step in formula.offsets)
            parts = sorted(part for part in drawn if part is not None)
            # Running sums and moving means are on most rows, and are no totals.
            if not parts or (len(rows) > 0.6 * body.size and not self.hints.get(row)):
                continue
            if formula.kind == "derived":
                self.found.derived.add(row)
            elif formula.kind == "statistic":
                self.found.proven[row] = Total("statistic", parts)
            else:
                fit = best_fit(self.numbers[row], self.numbers[parts], self.steps)
                if fit and fit.misses.sum() > fit.hits.sum() and not self.hints.get(row):
                    self.found.possible.add(row)
                else:
                    self.found.proven[row] = Total("sum", parts, fit)

    def _find_statistics(self) -> None:
        summaries = ("statistic", "middle", "total")
        leaves = self._leaves()
        leaves[[row for row, hint in self.hints.items() if hint in summaries]] = False
        rows, start = np.flatnonzero(leaves), -1
        tried = [row for row, hint in self.hints.items() if hint in summaries[:2]][:200]
        for row in tried:
            if any(map(words.MIDDLE.search, self.body.words(row).values())):
                above = rows[rows < row]
                # One number in mid-table, under a word such as "Media", may match by chance.
                is_set_off = self.body.lacks_labels(row) or len(above) == len(rows)
                is_sure = is_set_off or len(self.body.measures) > 1 or len(tried) > 1
                for parts in (above[above > start], above, rows):
                    if is_sure and is_middle(self.numbers[row], self.numbers[parts]):
                        self.found.proven.setdefault(row, Total("statistic", parts.tolist()))
                        start = row
                        break
        # What stands under a mean without a record's labels, such as its error, is no record.
        for row in range(1, min(self.body.size, SHORT)):
            over = self.found.proven.get(row - 1)
            is_bare = self.has_number[row] and self.hints.get(row) != "total"
            if over and over.kind == "statistic" and is_bare and self.body.lacks_labels(row):
                self.found.proven.setdefault(row, over)
        # "Max" alone may be a name. Under a total or a mean at the foot, it is not.
        foot = self.body.size
        while self.hints.get(foot - 1) == "statistic":
            foot -= 1
        run = range(foot, self.body.size)
        if foot > 1 and (self.hints.get(foot - 1) == "total" or self.found.proven.keys() & run):
            for row in run:
                self.found.proven.setdefault(row, Total("statistic", rows.tolist()))

    def _sums(self, side: int) -> dict[int, Total]:
        """Find the totals that stand below their parts, or with a side of -1 above them."""
        leaves, found, weak = self._leaves(), {}, {}
        for row in list(self.hints)[::side]:
            if row in self.found.proven or row in self.found.derived or not self.has_number[row]:
                continue
            if side == 1:
                start = max(0, row - self.window) if row < self.body.size - 12 else 0
                near = start + np.flatnonzero(leaves[start:row])[::-1]
            else:
                end = row + self.window if row else None
                near = row + 1 + np.flatnonzero(leaves[row + 1 : end])
            hint = self.hints[row]
            least = 1 if hint in ("total", "worded") else 2
            fit = best_fit(self.numbers[row], self.numbers[near], self.steps, least)
            if fit is None and len(near) and self._heads_one_row(row, int(near[0])):
                fit = best_fit(self.numbers[row], self.numbers[near[:1]], self.steps)
            elif fit is None or not self._is_proof(
                row, fit, near[: fit.count].tolist(), int(leaves.sum())
            ):
                if fit and fit.count > 1 and not fit.misses.any():
                    weak[row] = Total("sum", sorted(near[: fit.count].tolist()), fit)
                continue
            if fit:
                found[row] = Total("sum", sorted(near[: fit.count].tolist()), fit)
                leaves[row] = False
        return found | _tiling(weak, int(leaves.sum()))

    def _heads_one_row(self, row: int, other: int) -> bool:
        if other < row or not np.array_equal(
            self.numbers[row], self.numbers[other], equal_nan=True
        ):
            return False
        (column, indent, bold), below = self.body.look(row), self.body.look(other)
        return column >= 0 and ((column, indent) < below[:2] or bold > below[2])

    def _is_proof(self, row: int, fit: Fit, parts: list[int], leaves: int) -> bool:
        body, hint = self.body, self.hints[row]
        hits, misses = int(fit.hits.sum()), int(fit.misses.sum())
        is_whole = len(parts) >= leaves - 1
        if hint == "total":
            return is_whole or hits >= misses or fit.digits >= 3
        lacks_labels = body.lacks_labels(row) and not body.lacks_labels(parts[0])
        if hits < misses and fit.digits < 8:
            return False
        if hint == "worded":
            is_copy = len(parts) == 1 and hits == (np.abs(self.numbers[row]) > 0).sum()
            is_closing = any(re.fullmatch(words.SUBTOTAL, text) for text in body.row(row))
            is_common = self.worded > (1 if len(parts) > 1 else 2)
            is_pattern = is_closing and is_common and not misses and body.size <= SHORT
            is_telling = fit.digits >= 1 + 2 * (body.size > SHORT) or (is_whole and len(parts) > 2)
            return is_telling or lacks_labels or is_pattern or (is_copy and hits > 1)
        if is_whole and lacks_labels and not misses and len(parts) > 2:
            return True
        stands_out = lacks_labels or all(body.look(row) != body.look(part) for part in parts[:3])
        # Each row that is tried is one more chance of a fit.
        digits = fit.digits - (0 if is_whole else math.log10(body.size)) - misses
        digits += 1.5 * stands_out + 1.5 * (hint in ("whole", "balance"))
        # Where some rows are totals, others are likely to be.
        digits += bool(self.found.proven) and fit.witnesses > 1
        # A payment may well settle the few purchases before it.
        is_record = any(kind_of(cell) == "date" for cell in body.row(row))
        is_lone = fit.witnesses < 2 and not stands_out and not hint
        if is_record and not (stands_out and fit.witnesses > 1):
            return False
        if digits >= 3.5 and not (is_lone and (not is_whole or len(parts) < 3)):
            return True
        if digits >= 2 and not (is_lone and len(body.labels) > 1 and not is_whole):
            self.found.possible.add(row)
        return False

    def _has_overlaps(self) -> bool:
        """Tell whether some total is also the sum of rows other than its parts."""
        leaves = self._leaves()
        sums = {row: total for row, total in self.found.proven.items() if total.fit}
        for row, total in sorted(sums.items(), key=lambda item: -len(item[1].parts))[:50]:
            first, last = min(row, total.parts[0]), max(row, total.parts[-1])
            others = [other for other in sums if not first <= other <= last]
            is_edge = row in (0, self.body.size - 1) and self.hints.get(row) in ("total", "whole")
            has_peers = any(self.hints.get(other) == self.hints.get(row) for other in others)
            if is_edge and not has_peers and leaves.sum() > leaves[first : last + 1].sum() + 1:
                return True
            for near in (
                np.flatnonzero(leaves[:first])[::-1],
                last + 1 + np.flatnonzero(leaves[last + 1 :]),
            ):
                fit = best_fit(self.numbers[row], self.numbers[near[:SHORT]], self.steps, least=2)
                # Shares add up to 100 in every section, each under a total of its own.
                is_twin = any(
                    np.allclose(self.numbers[row], self.numbers[o], equal_nan=True)
                    for o in others[:50]
                )
                if fit and fit.digits >= 2.5 and fit.hits.sum() > fit.misses.sum() and not is_twin:
                    return True
        return False

    def _results(self, tops: dict[int, Total]) -> set[int]:
        """Revenue is costs plus profit, but it is the profit that is derived."""
        ends = {total.parts[-1] for total in tops.values()}
        results = {row for row in ends if self.hints.get(row) == "balance"}
        return results if len(results) * 4 >= len(tops) else set()

    def _find_derived(self) -> None:
        """Walk down a statement, keeping the lines that no later line has taken up yet."""
        found, lines = self.found, list[int]()
        for row in np.flatnonzero(self.has_number).tolist():
            total, hint = found.proven.get(row), self.hints.get(row)
            if total and total.parts and total.parts[0] < row:
                lines = [line for line in lines if line < total.parts[0]]
                if hint == "balance" and total.kind == "sum":
                    found.derived.add(row)
            elif not total and (
                row in found.derived or hint in ("balance", "worded") or found.proven
            ):
                heads = {p for line in lines if line in found.proven for p in self._below(line)}
                near = [line for line in lines[::-1] if line not in heads][:25]
                fit = signed_fit(self.numbers[row], self.numbers[near], self.steps)
                needed = 0.5 if hint == "balance" else 3 if hint == "worded" else 7
                if fit and fit.digits >= needed and fit.hits.sum() > fit.misses.sum():
                    found.derived.add(row)
                    lines = [line for line in lines if line < near[fit.count - 1]]
            lines.append(row)
        for row in found.derived:
            found.proven.pop(row, None)

    def _below(self, row: int) -> list[int]:
        return [part for part in self.found.proven[row].parts if part > row]

    def _reaches_a_neighbour(self, row: int) -> bool:
        """A total is no smaller than its parts, which "Total fertility rate" may well be."""
        near = np.abs(self.numbers[max(0, row - 1) : row + 2])
        return bool(((np.nan_to_num(near) <= np.abs(self.numbers[row])).sum(axis=0) > 1).any())

    def _is_nonzero(self, *rows: int) -> bool:
        return bool(np.nan_to_num(self.numbers[list(rows)]).any())

    def _find_labelled(self) -> None:
        body, found = self.body, self.found
        added = {part for total in found.proven.values() if total.fit for part in total.parts}
        found.labelled = _labelled_totals(body, self.hints) - {*found.proven, *found.derived}
        for row, hint in self.hints.items():
            if row in found.proven or row in found.derived or not self.has_number[row]:
                continue
            is_edge, labels = row in (0, body.size - 1), body.words(row).values()
            is_closing = hint == "worded" and any(re.fullmatch(words.SUBTOTAL, t) for t in labels)
            # Arithmetic cannot prove a sum of zeros, but its like in other sections can.
            if is_closing and row and len(found.proven) > 2 and not self._is_nonzero(row - 1, row):
                found.proven[row] = Total("sum", [row - 1])
            elif hint == "worded" and row not in added and not all(map(_is_amid, labels)):
                found.labelled.update([row] * self._reaches_a_neighbour(row))
            elif (
                hint == "statistic" and is_edge and words.MIDDLE.search("".join(body.row(row)))
            ) or (hint == "balance" and found.derived and row not in added):
                found.possible.add(row)
