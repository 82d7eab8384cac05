"""This module notes what an answer's code expects of the data, and tells when that has changed."""

import ast
import hashlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tabwright.core.syntax import names_in
from tabwright.views.warnings import warning_of
from tabwright.workflows.approved.file import ApprovedAnswer, Parameter
from tabwright.workflows.approved.slots import PATTERNS, plain_question, read_value
from tabwright_common.roles import name_suggests
from tabwright_datasets import Column, Dataset, Table
from tabwright_datasets.catalog.name_parts import pattern_of, periods_in, words_in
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


def expected_of(dataset: Dataset, used: Mapping[str, list[str]], code: str) -> dict[str, Any]:
    nodes = list(ast.walk(ast.parse(code)))
    texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    texts |= {inner[1] for text in texts for inner in re.findall(r"(['\"])(.*?)\1", text)}
    texts |= {choice for text in texts for choice in text.split("|")}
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
    is_by_place, expected = bool(re.search(r"\b(iloc|iat|columns)\[", code)), {}
    for table in (table for table in dataset.tables if table.name in used):
        columns: dict[str, dict[str, Any]] = {}
        for place, column in enumerate(table.columns, 1):
            if column.name not in used[table.name]:
                continue
            values = values_of(table, column.name)
            has = [value for value in values if value in texts - set(table.column_names)]
            is_mapped = has[1:] and (has == values or mapped & set(has) or _MAPS.search(code))
            is_key = name_suggests("identifier", column.name) or (table.name, column.name) in keys
            is_key |= bool(
                _JOINS.search(code)
                and re.search(rf"(?:on=|set_index\()\W*{re.escape(column.name)}\W", code)
            )
            facts = {
                "type": _type(table, column),
                "place": is_by_place and column.name not in code and place,
                "has": has,
                "values": values if is_mapped and len(values) <= MOST_CATEGORIES else None,
                "unique": is_key and column.unique,
            }
            columns[column.name] = {key: fact for key, fact in facts.items() if fact}
        about = {
            "file": place_of(table).file,
            "part": table.part,
            "layout": _layout(table),
            "one_of_many": table.name in members,
        }
        about = {key: fact for key, fact in about.items() if fact}
        expected[table.name] = about | {"columns": columns}
    return expected


def stand_ins(answer: ApprovedAnswer, dataset: Dataset) -> dict[str, str]:
    """Give the table that stands for each of an answer's: next month's file has another name."""
    found, counts = {}, (answer.parameters[n] for n in answer.kinds if answer.kinds[n] == "number")
    said = words_in(answer.question) - set(map(str, counts)) | _periods_named(answer.question)
    for name, about in answer.tables.items():
        same = [table for table in dataset.tables if table.name == name]
        candidates = same or _successors(about, answer, dataset)
        # It was asked of the only such file, so it is now asked of them all.
        families = [t for t in dataset.tables if same and name in t.members]
        # "In March" may be answered by all of 2025-03.csv, and no other file can stand for that.
        named = said & _words(about.get("file"), about.get("part"))
        if families and not about.get("one_of_many") and named <= _shared(families[0], dataset):
            candidates = families[:1]
        candidates = [table for table in candidates if named <= _shared(table, dataset)]
        if len(candidates) == 1:
            found[name] = candidates[0].name
    return found


def applies(answer: ApprovedAnswer, dataset: Dataset) -> bool:
    """A file without `tables` is about those that its code or its question names, if any."""
    if answer.tables:
        return len(stand_ins(answer, dataset)) == len(answer.tables)
    own = set[str]().union(*(_shared(t, dataset) | words_in(t.name) for t in dataset.tables))
    said = words_in(" ".join([answer.question, *names_in(answer.code).needed]))
    beside = (words_in(file.stem) for file in answer.path.parent.parent.glob("*.*"))
    named = [words for words in beside if words and words <= said]
    return not named or any(words <= own for words in named)


def _words(file: str | None, part: str | None) -> set[str]:
    name = f"{Path(file or '').stem} {part or ''}"
    return words_in(name) | {f"{unit}={number}" for unit, number in periods_in(name)}


def _periods_named(question: str) -> set[str]:
    """With its unit, the first month is not taken for the first day."""
    text = plain_question(question)
    found = periods_in(text) | {
        (unit, read_value(unit, match[0]))
        for unit in ("month", "quarter")
        for match in re.finditer(PATTERNS[unit], text)
    }
    return {f"{unit}={number}" for unit, number in found}


def _shared(table: Table, dataset: Dataset) -> set[str]:
    """Give the words in the names of a table's file and sheet, or of each of its members'."""
    members = [other for other in dataset.tables if other.name in table.members] or [table]
    return set.intersection(*(_words(place_of(one).file, one.part) for one in members))


def _successors(about: Mapping[str, Any], answer: ApprovedAnswer, dataset: Dataset) -> list[Table]:
    """Refunds may have the very columns of sales, so a file that remains needs a like name."""
    old, needed = Path(about.get("file", "")).name, set(about.get("columns", ()))
    is_gone = not (answer.path.parent.parent / old).is_file()
    found = []
    for table in dataset.without_members():
        new = place_of(table).file or table.name
        is_series = old and pattern_of(new) == pattern_of(old) and needed & set(table.column_names)
        is_kin = is_gone or re.split(r"[\W\d_]", new)[0] == re.split(r"[\W\d_]", old)[0]
        # Nor is the sheet Budget the sheet Actual.
        parts = {pattern_of(part) for part in (about.get("part"), table.part) if part}
        if len(parts) < 2 and (is_series or (is_kin and _layout(table) == about.get("layout"))):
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
            elif (now_type := _type(table, column)) != facts.get("type", now_type):
                yield warning_of("type_changed", before=facts["type"], after=now_type, **where)
            elif (place := facts.get("place")) and table.column_names.index(label) + 1 != place:
                yield warning_of("column_gone", table=table.name, column=f"{place}: {label}")
            else:
                own = [key for key, kind in answer.kinds.items() if kind == f"{name}.{label}"]
                has = {*facts.get("has", ())} - {answer.parameters[key] for key in own}
                has |= {str(values[key]) for key in own}
                now = set(values_of(table, label)) if has or "values" in facts else set()
                if table.on_disk and (has or "values" in facts):
                    yield warning_of("not_checked", case="drift", **where)
                if now and not table.on_disk and (gone := sorted(has - now)):
                    yield warning_of("value_gone", cells={"found": gone[:8]}, **where)
                unknown = now - set(facts.get("values", now))
                if new := sorted(
                    v for v in unknown if repr(v) not in answer.code.replace('"', "'")
                ):
                    yield warning_of("new_category", cells={"found": new[:8]}, **where)
                if facts.get("unique") and not column.unique and column.distinct is not None:
                    yield warning_of("key_repeats", **where)


def _type(table: Table, column: Column) -> str:
    """An export that failed leaves a header and no values, whose sum is 0."""
    return "empty" if column.missing == table.rows else column.type


def _layout(table: Table) -> str:
    return hashlib.sha256(repr(sorted(table.column_names)).encode()).hexdigest()[:12]
