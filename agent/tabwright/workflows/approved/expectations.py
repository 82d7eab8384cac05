"""This module notes what an answer's code expects of the data, and tells when that has changed."""

import ast
import hashlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tabwright.views.warnings import warning_of
from tabwright.workflows.approved.file import ApprovedAnswer, Parameter
from tabwright_common.roles import name_suggests
from tabwright_datasets import Dataset, Table
from tabwright_datasets.catalog.name_parts import pattern_of
from tabwright_datasets.catalog.places import place_of
from tabwright_sandbox.protocol.warning import AnswerWarning

MOST_CATEGORIES, MOST_VALUES = 200, 200_000
_JOINS = re.compile(r"merge|\bjoin\b|\.map\(|set_index", re.IGNORECASE)
_MAPS = re.compile(r"\bcase\b.*\bwhen\b|np\.select", re.IGNORECASE | re.DOTALL)


def values_of(table: Table, name: str) -> list[str]:
    """Give the different texts of a column, or none if it holds no text or too many."""
    column = next((column for column in table.columns if column.name == name), None)
    if column is None or column.type != "text" or (column.distinct or 0) > MOST_VALUES:
        return []
    import pyarrow as pa

    with pa.memory_map(str(table.profiled_path)) as file:
        cells = pa.ipc.open_file(file).read_all().column(table.column_names.index(name))
        found = cells.unique().to_pylist() if len(cells) else []
    return sorted(value for value in found if isinstance(value, str))


def expected_of(
    dataset: Dataset, used: Mapping[str, list[str]], code: str, question: str
) -> dict[str, Any]:
    nodes = list(ast.walk(ast.parse(code)))
    texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    texts |= {inner[1] for text in texts for inner in re.findall(r"(['\"])(.*?)\1", text)}
    mapped = {
        getattr(key, "value", None)
        for node in nodes
        if isinstance(node, ast.Dict) and len(node.keys) > 1
        for item in (*node.keys, *node.values)
        for key in getattr(item, "elts", [item])
        if isinstance(key, ast.Constant)
    }
    keys = {(join.right, join.right_column) for join in dataset.joins if join.left in used}
    members = {name for table in dataset.tables for name in table.members}
    expected = {}
    for table in (table for table in dataset.tables if table.name in used):
        columns: dict[str, dict[str, Any]] = {}
        for column in (column for column in table.columns if column.name in used[table.name]):
            values = values_of(table, column.name)
            has = [value for value in values if value in texts - set(table.column_names)]
            is_mapped = has[1:] and (has == values or mapped & set(has) or _MAPS.search(code))
            is_key = name_suggests("identifier", column.name) or (table.name, column.name) in keys
            is_key |= bool(
                _JOINS.search(code)
                and re.search(rf"(?:on=|set_index\()\W*{re.escape(column.name)}\W", code)
            )
            facts = {
                "type": column.type,
                "has": has,
                "values": values if is_mapped and len(values) <= MOST_CATEGORIES else None,
                "unique": is_key and column.unique,
            }
            columns[column.name] = {key: fact for key, fact in facts.items() if fact}
        about = {
            "file": place_of(table).file,
            "layout": _layout(table),
            "one_of_many": table.name in members,
            "named": _is_named(table, question),
        }
        expected[table.name] = {key: fact for key, fact in about.items() if fact} | {
            "columns": columns
        }
    return expected


def stand_ins(answer: ApprovedAnswer, dataset: Dataset) -> dict[str, str]:
    """Give the table that stands for each of an answer's: next month's file has another name."""
    found = {}
    for name, about in answer.tables.items():
        same = [table for table in dataset.tables if table.name == name]
        candidates = same or ([] if about.get("named") else _successors(about, answer, dataset))
        # It was asked of the only such file, so it is now asked of them all.
        families = [t for t in dataset.tables if candidates and candidates[0].name in t.members]
        if families and not (about.get("one_of_many") or about.get("named")):
            candidates = families[:1]
        if len(candidates) == 1:
            found[name] = candidates[0].name
    return found


def _successors(about: Mapping[str, Any], answer: ApprovedAnswer, dataset: Dataset) -> list[Table]:
    """Refunds may have the very columns of sales, so a file that remains needs a like name."""
    old, needed = Path(about.get("file", "")).name, set(about.get("columns", ()))
    is_gone = not (answer.path.parent.parent / old).is_file()
    found = []
    for table in dataset.without_members():
        new = place_of(table).file or table.name
        is_series = old and pattern_of(new) == pattern_of(old) and needed & set(table.column_names)
        is_kin = is_gone or re.split(r"[\W\d_]", new)[0] == re.split(r"[\W\d_]", old)[0]
        if is_series or (is_kin and _layout(table) == about.get("layout")):
            found.append(table)
    return found


def drift(
    answer: ApprovedAnswer, values: Mapping[str, Parameter], tables: Mapping[str, Table]
) -> Iterator[AnswerWarning]:
    for name, about in answer.tables.items():
        if (table := tables.get(name)) is None:
            yield warning_of("table_gone", table=name)
            continue
        columns = {column.name: column for column in table.columns}
        for label, facts in about.get("columns", {}).items():
            where = {"table": table.name, "column": label}
            if (column := columns.get(label)) is None:
                yield warning_of("column_gone", **where)
            elif column.type != facts.get("type", column.type):
                yield warning_of("type_changed", before=facts["type"], after=column.type, **where)
            else:
                own = [key for key, kind in answer.kinds.items() if kind == f"{name}.{label}"]
                has = {*facts.get("has", ())} - {answer.parameters[key] for key in own}
                has |= {str(values[key]) for key in own}
                now = set(values_of(table, label)) if has or "values" in facts else set()
                is_known = (now or column.missing == table.rows) and not table.on_disk
                if table.on_disk and (has or "values" in facts):
                    yield warning_of("not_checked", case="drift", **where)
                if is_known and (gone := sorted(has - now)):
                    yield warning_of("value_gone", cells={"found": gone[:8]}, **where)
                unknown = now - set(facts.get("values", now))
                if new := sorted(
                    v for v in unknown if repr(v) not in answer.code.replace('"', "'")
                ):
                    yield warning_of("new_category", cells={"found": new[:8]}, **where)
                if facts.get("unique") and not column.unique and column.distinct is not None:
                    yield warning_of("key_repeats", **where)


def _is_named(table: Table, question: str) -> bool:
    """ "In 2024" may be answered by all of orders_2024.csv, for which no other file can stand."""
    file = place_of(table).file or ""
    varying = set(re.findall(r"[a-z]+|\d+", file.lower())) - set(
        re.findall(r"[a-z]+", str(pattern_of(file)).lower())
    )
    return not varying.isdisjoint(re.findall(r"[a-z]+|\d+", question.lower()))


def _layout(table: Table) -> str:
    return hashlib.sha256(repr(sorted(table.column_names)).encode()).hexdigest()[:12]
