"""This module reads JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ... import limits
from ...errors import DataError
from ...table import TABLE_SLOT as TABLE
from ..blob import Blob, check_document_size
from ..columns.convert import convert_columns
from ..columns.typed import settle_types
from ..encoding import Encoding
from ..frames import check_width
from ..helpers import flatten
from ..recipe import Recipe
from ..settings import FileSettings, choose_parts

START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[\[{\]]|"[^"\n]*"\s*[,\]]|[-\d.]+\s*[,\]]))')
HEADER_KEYS = ("columns", "fields", "headers", "header")


def looks_like_json(text: str, name: str) -> bool:
    is_named = re.search(r"(?i)\.(?:json|jsonl|ndjson)(?:\.\w{2,3})?$", name)
    return bool(is_named or (START.match(text) and not re.search(r"(?i)\.[ct]sv$", name)))


def read_json(blob: Blob, encoding: Encoding, settings: FileSettings) -> Iterator[Recipe]:
    check_document_size(blob)
    probe = Recipe(blob.paths)
    # Only its name tells a single record of JSON Lines from a whole document.
    is_named_lines = re.search(r"(?i)\.(?:jsonl|ndjson)\b", blob.label) is not None
    is_lines = is_named_lines and blob.head(2) == b'{"'
    try:
        try:
            document = probe.evaluate(_document_code(probe, blob, encoding, is_lines))
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            is_lines = True
            document = probe.evaluate(_document_code(probe, blob, encoding, is_lines))
        _check_nesting(document)
    except json.JSONDecodeError as error:
        place = f"the line {error.doc[:40]!r}" if is_lines else f"line {error.lineno}"
        raise DataError(
            f"{blob.label} is not valid JSON, or is cut off: {error.msg} in {place}. "
            "Correct it, or export it again."
        ) from None
    except RecursionError:
        raise DataError(
            f"{blob.label} is nested more than {limits.MAX_NESTING} levels deep. Flatten it first."
        ) from None
    tables = dict(_record_lists(document, "", ())) or {"": _whole(document)}
    if len(tables) > limits.MAX_FILES:
        raise DataError(f"{blob.label} holds over {limits.MAX_FILES:,} lists. Flatten it first.")
    names = choose_parts(list(tables), settings, blob.label) if len(tables) > 1 else list(tables)
    for name in names:
        recipe = Recipe(blob.paths, name or None)
        recipe.lines.append(f"_document = {_document_code(recipe, blob, encoding, is_lines)}")
        recipe.scope["_document"] = document
        _build(recipe, tables[name], blob.label)
        own = settings.for_part(recipe.part)
        settle_types(recipe, own)
        convert_columns(recipe, own)
        encoding.note_in(recipe)
        yield recipe


def _document_code(recipe: Recipe, blob: Blob, encoding: Encoding, is_lines: bool) -> str:
    recipe.needs("json")
    name = "utf-8-sig" if encoding.name == "utf-8" else encoding.name
    errors = "" if encoding.errors == "strict" else f", {encoding.errors!r}"
    text = f"{blob.bytes_code(recipe)}.decode({name!r}{errors})"
    if is_lines:
        lines = f"{text}.replace('\\r', '\\n').split('\\n')"
        return f"[\n    json.loads(line)\n    for line in {lines}\n    if line.strip()\n]"
    return f"json.loads({text}, strict=False)"


def _check_nesting(document: object) -> None:
    level = [document]
    for _ in range(limits.MAX_NESTING + 1):
        level = [
            inner
            for item in level
            if isinstance(item, dict | list)
            for inner in (item.values() if isinstance(item, dict) else item)
            if isinstance(inner, dict | list)
        ]
        if not level:
            return
    raise RecursionError


def _record_lists(value: Any, name: str, keys: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    code = "_document" + "".join(f"[{key!r}]" for key in keys)
    if isinstance(value, list) and value and any(isinstance(item, dict) for item in value[:100]):
        yield name, code
    elif isinstance(value, dict):
        header = next((key for key in HEADER_KEYS if _is_list_of(value.get(key), str)), None)
        body = next((key for key in value if _is_list_of(value[key], list)), None)
        if header and body and all(len(row) == len(value[header]) for row in value[body]):
            yield name, f"(dict(zip({code}[{header!r}], row)) for row in {code}[{body!r}])"
        elif not _is_keyed(value):
            # The largest goes first, to be `df`.
            for key in sorted(value, key=lambda k: -len(value[k]) if type(value[k]) is list else 0):
                yield from _record_lists(value[key], ".".join((*keys, key)), (*keys, key))
        elif keys:
            yield name, _keyed_code(code)


def _is_list_of(value: object, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)


def _is_keyed(value: dict[str, Any]) -> bool:
    items = list(value.values())
    if len(items) < 2 or not _is_list_of(items, dict):
        return False
    return all(len(item.keys() & items[0].keys()) * 2 > len(items[0]) for item in items)


def _keyed_code(code: str) -> str:
    return f"({{'_key': key, **record}} for key, record in {code}.items())"


def _whole(document: Any) -> str:
    if _is_list_of(document, list):
        first = document[0]
        is_even = len({*map(len, document)}) == 1 < len(document)
        if is_even and _is_list_of(first, str) and len(set(first)) == len(first):
            return "(dict(zip(_document[0], row)) for row in _document[1:])"
        return "({f'column_{i + 1}': cell for i, cell in enumerate(row)} for row in _document)"
    if not isinstance(document, dict):
        return "_document" if isinstance(document, list) else "[]"
    values = list(document.values())
    if _is_list_of(values, list) and len({*map(len, values)}) == 1:
        return "(dict(zip(_document, row)) for row in zip(*_document.values()))"
    if _is_keyed(document):
        # DataFrame.to_json writes each column as a mapping from row numbers.
        same_keys = all(value.keys() == values[0].keys() for value in values)
        if same_keys and all(key.isdecimal() for key in values[0]):
            rows = "next(iter(_document.values()))"
            return f"({{name: cells[i] for name, cells in _document.items()}} for i in {rows})"
        return _keyed_code("_document")
    return "[_document]"


def _build(recipe: Recipe, records: str, label: str) -> None:
    recipe.bind("_records", f"list(map({recipe.helper(flatten)}, {records}))")
    names = {name for record in recipe.scope["_records"] for name in record}
    if not names:
        raise DataError(f"{label} is empty: it holds no records. Check that the export finished.")
    check_width(len(names), label)
    if len(names) * len(recipe.scope["_records"]) > 2 * limits.MAX_SHEET_CELLS:
        raise DataError(f"{label} has too many different keys to be a table. Flatten it first.")
    recipe.assign("pd.DataFrame(_records, dtype='object')")
    del recipe.scope["_records"]
    frame = recipe.frame
    # A null in place of a nested object leaves a column of nothing.
    parents = {name[: dot.start()] for name in names for dot in re.finditer(r"\.", name)}
    if empty := [name for name in sorted(names & parents) if frame[name].isna().all()]:
        recipe.assign(f"{TABLE}.drop(columns={empty!r})")
    for name, column in recipe.frame.items():
        first = column.first_valid_index()
        cell = None if first is None else column[first]
        if isinstance(cell, str) and cell.startswith("[") and cell.endswith("]"):
            recipe.note(str(name), "nested", "json_lists")
