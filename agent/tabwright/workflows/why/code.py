"""This module writes the code of a comparison: its joins, then the call that explains it."""

from collections.abc import Sequence

from tabwright.workflows.notebook.opening import literal, packed
from tabwright.workflows.why.columns import Field, Lookup
from tabwright.workflows.why.comparison import Comparison
from tabwright_common.sql import quoted
from tabwright_common.text import unused_name
from tabwright_sandbox.guest.why import NAME


def code_for(comparison: Comparison, language: str, taken: Sequence[str]) -> str:
    table, lookups = comparison.reach.table, comparison.reach.lookups_for(comparison.fields)
    wanted = [*comparison.fields, *(lookup.key for lookup in lookups)]
    fields = list({one.name: one for one in wanted}.values())
    rows, lookup = (unused_name(name, taken) for name in ("rows", "lookup"))
    if not lookups:
        rows, lines = table.name, []
    elif any(one.table.on_disk for one in fields):
        lines = ["import duckdb", "", f"{rows} = duckdb.sql(", *_query(table.name, lookups, fields)]
        lines.append(")")
    else:
        lines = [f"{rows} = {table.name}"]
        lines += [line for one in lookups for line in _merge(rows, lookup, one, fields)]
    measure = literal(comparison.measure.name) if comparison.measure else "None"
    given = map(literal, (comparison.time.name, comparison.before, comparison.after))
    options = {
        "how": comparison.how != "sum" and comparison.how,
        "per": comparison.per and comparison.per.name,
        "language": language,
    }
    by = packed([f"{literal(one.name)}," for one in comparison.by], 8).strip().removesuffix(",")
    named = [f"{name}={literal(value)}," for name, value in options.items() if value]
    arguments = [f"{argument}," for argument in (rows, measure, *given)]
    call = [packed(arguments + named, 4), f"    by=[{by}],"]
    return "\n".join([*lines, f"result = {NAME}(", *call, ")"])


def _merge(rows: str, name: str, lookup: Lookup, fields: Sequence[Field]) -> list[str]:
    key = literal(lookup.key.name)
    names = {lookup.own_key.name: lookup.key.name}
    names |= {one.column.name: one.name for one in fields if one.table is lookup.table}
    lines = [f"{name} = {lookup.table.name}[[{', '.join(map(literal, names))}]]"]
    if renamed := [f"{literal(old)}: {literal(new)}" for old, new in names.items() if old != new]:
        lines[0] += f".rename(columns={{{', '.join(renamed)}}})"
    is_converted = lookup.key.column.type != lookup.own_key.type
    if is_converted:
        frame = name if lookup.own_key.type == "text" else rows
        lines.append(f"{frame} = {frame}.copy()")
        lines.append(f'{frame}[{key}] = pd.to_numeric({frame}[{key}], errors="coerce")')
    if is_converted or lookup.own_key.missing:
        lines.append(f"{name} = {name}.dropna(subset={key})")
    if is_converted or lookup.repeats:
        lines.append("# A key with two different entries gets neither, so no row is counted twice.")
        lines.append(f"{name} = {name}.drop_duplicates().drop_duplicates({key}, keep=False)")
    return [*lines, f'{rows} = {rows}.merge({name}, on={key}, how="left", validate="many_to_one")']


def _query(table: str, lookups: Sequence[Lookup], fields: Sequence[Field]) -> list[str]:
    def column(field: Field) -> str:
        return f"{quoted(field.table.name)}.{quoted(field.column.name)}"

    chosen = ", ".join(f"{column(one)} AS {quoted(one.name)}" for one in fields)
    lines = [f"SELECT {chosen} ", f"FROM {quoted(table)} "]
    for lookup in lookups:
        name, own_key = quoted(lookup.table.name), quoted(lookup.own_key.name)
        form = "{}" if lookup.key.column.type == lookup.own_key.type else "TRY_CAST({} AS DOUBLE)"
        own = [own_key, *(quoted(one.column.name) for one in fields if one.table is lookup.table)]
        entries = f"SELECT DISTINCT {', '.join(own)} FROM {name}"
        once = f"count(*) OVER (PARTITION BY {form.format(own_key)}) = 1"
        keys = (form.format(key) for key in (column(lookup.key), f"{name}.{own_key}"))
        lines.append(f"LEFT JOIN (FROM ({entries}) QUALIFY {once}) AS {name} ")
        lines.append(f"ON {' = '.join(keys)} ")
    return [f"    {literal(line)}" for line in lines]
