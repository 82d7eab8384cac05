"""A receipt in words."""

from collections.abc import Mapping

from tabwright_sandbox.execution import Receipt, Step

COLUMNS_NAMED = 8


def receipt_lines(receipt: Receipt, table_rows: Mapping[str, int], prefix: str = "") -> list[str]:
    """One line for each chain of steps, then the columns used. `[n]` is what `--rows` takes."""
    by_number = {step.number: step for step in receipt.steps}
    chains: list[list[Step]] = []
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
        links = [f"[{prefix}{step.number}] {step.label} {step.rows_out:,}" for step in chain]
        lines.append(" -> ".join([f"{source} {first.rows_in:,}".lstrip(), *links]))
    for table, columns in receipt.columns.items():
        rows = f" ({table_rows[table]:,} rows)" if table in table_rows else ""
        named = ", ".join(columns[:COLUMNS_NAMED]) or "no column"
        more = f" and {len(columns) - COLUMNS_NAMED} more" if len(columns) > COLUMNS_NAMED else ""
        lines.append(f"used from {table}{rows}: {named}{more}")
    return lines
