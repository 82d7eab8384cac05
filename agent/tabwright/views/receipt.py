"""This module writes a receipt in words."""

import re
from collections.abc import Mapping

from tabwright.records.run import Run
from tabwright.records.solution import Solution
from tabwright.views.wording import ENGLISH, Words
from tabwright_sandbox.protocol.execution import Receipt, RowCount

_PASSES = re.compile(r"(.*) \(first of (?:(\d+)|many) passes\)")
# These are the labels that hold words, and not only code, by the kind of their step.
_WORDED = (
    ("group", "group", "group by (?P<what>.+)"),
    ("group", "count", "count by (?P<what>.+)"),
    ("filter", "having", "having (?P<what>.+)"),
    ("drop", "distinct", "distinct(?: (?P<what>.+))?"),
    ("limit", "limit", r"limit (?P<what>\d+)"),
    ("join", "join", r"(?:(?P<how>\w+) )?(?:join|merge|merge_asof) (?P<what>.+)"),
)


def receipt_lines(run: Run, solution: Solution, words: Words = ENGLISH) -> list[str]:
    """Give a line for each chain of row counts, the columns used, and the totals compared."""
    rows = {table.name: table.rows for table in run.inputs.tables}
    lines = [
        words("receipt_step", n=done.step.step, text=line)
        for done in solution.steps
        for line in _lines(done.solution.receipt, rows, words, prefix=f"{done.step.step}.")
    ]
    totals = [
        words(
            "receipt_agrees" if total.agrees else "receipt_differs",
            column=total.column,
            address=total.address,
            stated=f"{total.stated:,.12g}",
            added_up=f"{total.added_up:,.12g}",
        )
        for total in solution.stated_totals
    ]
    return (lines if solution.steps else _lines(solution.receipt, rows, words)) + totals


def step_label(step: RowCount, words: Words) -> str:
    """Give a step's label with its words translated. The code in it stays as it is."""
    if words == ENGLISH:
        return step.label
    loop = _PASSES.fullmatch(step.label)
    label = loop[1] if loop else step.label
    for kind, key, pattern in _WORDED:
        if kind == step.kind and (found := re.fullmatch(pattern, label)):
            fields = found.groupdict()
            if fields["what"] == ENGLISH("step_label.typed_in"):
                fields["what"] = words("step_label.typed_in")
            label = words(f"step_label.{key}", **fields)
    return words("step_label.passes", label=label, n=loop[2]) if loop else label


def _lines(receipt: Receipt, rows: Mapping[str, int], words: Words, prefix: str = "") -> list[str]:
    by_number = {step.number: step for step in receipt.steps}
    chains: list[list[RowCount]] = []
    for step in receipt.steps:
        chain = next((chain for chain in chains if chain[-1].number == step.after), None)
        if chain:
            chain.append(step)
        else:
            chains.append([step])

    lines = []
    for chain in chains:
        first = chain[0]
        source = f"[{prefix}{first.after}]" if first.after in by_number else first.table
        links = [
            f"[{prefix}{step.number}] {step_label(step, words)} {_rows_out(step)}" for step in chain
        ]
        is_estimate = first.after in by_number and by_number[first.after].estimated
        start = f"{'~' * is_estimate}{first.rows_in:,}"
        lines.append(" -> ".join([f"{source} {start}".lstrip(), *links]))
    for table, columns in receipt.columns.items():
        facts = {"rows": rows.get(table), "columns": columns, "sampled": table in receipt.sampled}
        lines.append(words("receipt_used", table=table, **facts))
    return lines


def _rows_out(step: RowCount) -> str:
    return f"{'~' * step.estimated}{step.rows_out:,}"
