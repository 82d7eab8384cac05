"""This module says how a second solution compared with an answer."""

from tabwright.records.solution import Confirmation, Solution
from tabwright.views.receipt import step_label
from tabwright.views.wording import Words
from tabwright_sandbox.protocol.execution import Receipt, RowCount


def comparison(solution: Solution, confirmation: Confirmation, words: Words) -> str:
    if confirmation.outcome == "agreed":
        return words("second.agreed")
    other = confirmation.other
    parting = _parting(solution.receipt, other.receipt, words) if other.value else ""
    said = words(f"second.{confirmation.outcome}", reason=confirmation.reason)
    return words.sentences(parting * (not solution.steps), said)


def _parting(ours: Receipt, theirs: Receipt, words: Words) -> str:
    """Either may filter in one step or in several, so a count that both reach is no difference."""
    apart = {"ours": _first_apart(ours, theirs), "theirs": _first_apart(theirs, ours)}
    if steps := [(side, step) for side, step in apart.items() if step]:
        said = (
            words(f"second.{side}", label=step_label(step, words), n=step.rows_out)
            for side, step in steps
        )
        return words.sentences(*said)
    used = [{name for names in side.columns.values() for name in names} for side in (ours, theirs)]
    if used[0] != used[1]:
        only = sorted(used[0] - used[1]), sorted(used[1] - used[0])
        return words("second.columns", ours=only[0], theirs=only[1])
    return words("second.calculation")


def _first_apart(receipt: Receipt, other: Receipt) -> RowCount | None:
    reached = {count for step in other.steps for count in (step.rows_in, step.rows_out)}
    for step in receipt.steps:
        # Picking the winner is one step in SQL, and none in pandas.
        is_telling = step.kind != "limit" and step.rows_in != step.rows_out
        later = (s for s in receipt.steps[step.number - 1 :] if s.kind not in ("group", "limit"))
        if is_telling and reached.isdisjoint([step.rows_out, *(s.rows_out for s in later)]):
            return step
    return None
