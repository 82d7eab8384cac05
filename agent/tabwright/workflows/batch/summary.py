"""This module adds up the figures of a batch, line by line."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tabwright.workflows.batch.lines import Line

Z_95 = 1.959963984540054
STATUSES = ("answered", "failed", "cannot_answer", "needs_input")
USAGE = ("calls", "input_tokens", "output_tokens")


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """Give the 95% score interval, which stays honest for few trials and near 0 and 1."""
    centre = (successes + Z_95**2 / 2) / (trials + Z_95**2)
    spread = math.sqrt(successes * (trials - successes) / trials + Z_95**2 / 4)
    half = Z_95 * spread / (trials + Z_95**2)
    return centre - half if successes else 0.0, centre + half if successes < trials else 1.0


def path_of(line: Line) -> str:
    """A look is no failure, but code that was rewritten after a warning or a check is a repair."""
    if line["status"] != "answered":
        return "not_answered"
    tries = Counter(a.get("lane") for a in line.get("attempts", ()) if a["outcome"] != "looked")
    return "repaired" if max(tries.values(), default=0) > 1 else "first_try"


@dataclass(slots=True)
class Score:
    results: int = 0
    scored: int = 0
    correct: int = 0

    def add(self, line: Line) -> None:
        self.results += 1
        self.scored += line.get("correct") is not None
        self.correct += bool(line.get("correct"))

    def to_json(self) -> dict[str, Any]:
        return {
            "results": self.results,
            "scored": self.scored,
            "correct": self.correct,
            "accuracy": self.correct / self.scored if self.scored else None,
            "interval": list(wilson_interval(self.correct, self.scored)) if self.scored else None,
        }


class Tally:
    def __init__(self, lines: Iterable[Line] = ()) -> None:
        self.score = Score()
        self.cost: float | None = None
        self.counts: Counter[str] = Counter()
        self._seconds = self._longest = 0.0
        self._models: dict[str, None] = {}
        self._groups: dict[str, dict[str, Score]] = {
            name: defaultdict(Score) for name in ("tag", "dataset", "warning", "trust")
        }
        self._parts = {
            name: Score()
            for name in (
                "first_try",
                "repaired",
                "not_answered",
                "with_warnings",
                "without_warnings",
            )
        }
        for line in lines:
            self.add(line)

    def add(self, line: Line) -> None:
        usage, notes = line.get("usage", {}), line.get("batch", {})
        kinds = dict.fromkeys(warning["kind"] for warning in line.get("warnings", ()))
        scores = [self.score, self._parts[path_of(line)]]
        scores += [self._groups["tag"][tag] for tag in line.get("tags", ())]
        if "dataset" in line:
            scores.append(self._groups["dataset"][line["dataset"]])
        if line["status"] == "answered":
            scores.append(self._parts["with_warnings" if kinds else "without_warnings"])
            scores += [self._groups["warning"][kind] for kind in kinds]
        if line.get("trust"):
            scores.append(self._groups["trust"][line["trust"]])
        for score in scores:
            score.add(line)
        self.counts.update({name: usage.get(name) or 0 for name in USAGE})
        self.counts.update([line["status"], f"setback {notes.get('setback')}"])
        self.counts["reused"] += "code_from" in line
        if usage.get("cost_usd") is not None:
            self.cost = (self.cost or 0) + usage["cost_usd"]
        self._seconds += line.get("seconds", 0)
        self._longest = max(self._longest, line.get("seconds", 0))
        if line.get("model"):
            self._models[line["model"]] = None

    def to_json(self) -> dict[str, Any]:
        return {
            **self.score.to_json(),
            **{status: self.counts[status] for status in STATUSES},
            "outages": self.counts["setback outage"],
            "unreadable": self.counts["setback data"],
            "reused_code": self.counts["reused"],
            **{name: score.to_json() for name, score in self._parts.items()},
            **{
                f"by_{name}": {key: group[key].to_json() for key in sorted(group)}
                for name, group in self._groups.items()
            },
            "usage": {**{name: self.counts[name] for name in USAGE}, "cost_usd": self.cost},
            "seconds": {
                "total": round(self._seconds, 3),
                "mean": round(self._seconds / max(self.score.results, 1), 3),
                "longest": self._longest,
            },
            "models": list(self._models),
        }
