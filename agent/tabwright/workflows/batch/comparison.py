"""This module compares two results files, question by question."""

from collections.abc import Iterable
from typing import Any

from tabwright.workflows.batch.lines import Line
from tabwright.workflows.batch.summary import Score

SIGNIFICANCE = 0.05
Identity = tuple[str, str | None]


def exact_paired_p(fixed: int, broken: int) -> float:
    """This is McNemar's exact test: were both runs as good, each change would be a coin toss."""
    from scipy.stats import binomtest

    return float(binomtest(fixed, fixed + broken).pvalue) if fixed + broken else 1.0


def compare(before: Iterable[Line], after: Iterable[Line]) -> dict[str, Any]:
    """Only questions that both files score are counted."""
    old, new = _by_identity(before), _by_identity(after)
    scores = Score(), Score()
    changes: dict[bool, list[dict[str, Any]]] = {True: [], False: []}
    unscored = reworded = 0
    for identity in filter(old.__contains__, new):
        a, b = old[identity], new[identity]
        if a["correct"] is None or b["correct"] is None:
            unscored += 1
            continue
        scores[0].add(a)
        scores[1].add(b)
        reworded += (a["question"], a["expected"]) != (b["question"], b["expected"])
        if a["correct"] != b["correct"]:
            asked = {name: b[name] for name in ("question_id", "file", "question", "expected")}
            changes[bool(b["correct"])].append({**asked, "before": a["got"], "after": b["got"]})
    fixed, broken = changes[True], changes[False]
    paired, p_value = scores[0].scored, exact_paired_p(len(fixed), len(broken))
    return {
        "paired": paired,
        "before": scores[0].to_json(),
        "after": scores[1].to_json(),
        "difference": (len(fixed) - len(broken)) / paired if paired else None,
        "p_value": p_value,
        "significant": p_value < SIGNIFICANCE,
        "fixed": fixed,
        "broken": broken,
        "only_before": len(old.keys() - new.keys()),
        "only_after": len(new.keys() - old.keys()),
        "unscored": unscored,
        "reworded": reworded,
    }


def _by_identity(lines: Iterable[Line]) -> dict[Identity, Line]:
    return {
        (str(line["question_id"]), line.get("file")): {
            **{n: line.get(n) for n in ("question_id", "file", "question", "expected", "correct")},
            "got": {name: line.get(name) for name in ("id", "status", "value")},
        }
        for line in lines
    }
