"""This module holds one line of a question set, checked."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabwright.values.spellings import as_boolean, as_collection, as_number
from tabwright.workflows.batch.tolerance import Tolerance
from tabwright_datasets import DataError
from tabwright_datasets.addresses import is_address, located, redacted

MAX_QUESTION = 8_000
TYPES = {
    "number": "number numeric int integer float 数字 数值 整数",
    "text": "text string str category 文本 文字 字符串",
    "boolean": "boolean bool yes/no 布尔 是否",
    "date": "date datetime 日期",
    "list": "list array 列表",
    "record": "record dict object 记录 字典",
    "table": "table dataframe 表格 表",
    "chart": "chart plot 图表 图",
}
TYPE_OF = {word: name for name, words in TYPES.items() for word in words.split()}


class Fault(Exception):
    """This says what is wrong with a line, worded to follow "line 7:"."""


@dataclass(frozen=True, slots=True)
class Question:
    id: str | int
    text: str
    files: list[str]
    expected: Any
    tags: list[str]
    type: str | None
    format: str | None
    tolerance: str | None
    ordered: bool


def read_question(
    fields: dict[str, Any], line: int, folder: Path, *, has_data: bool, tolerance: str | None
) -> Question:
    """With `has_data`, other files stand in for the first one, which need not exist."""
    given = {
        name: cell.strip() if isinstance(cell, str) else cell
        for name, cell in fields.items()
        if cell is not None and str(cell).strip()
    }
    text = given.get("question")
    if not isinstance(text, str):
        raise Fault("it has no question")
    if len(text) > MAX_QUESTION:
        raise Fault(f"the question is longer than {MAX_QUESTION:,} characters")
    name = given.get("id", f"line-{line}")
    if isinstance(name, list | dict):
        raise Fault("the id must be text or a number")
    question = Question(
        id=name if type(name) is int else str(name),
        text=text.encode(errors="replace").decode(),
        files=_files(given.get("files", []), folder, has_data),
        expected=given.get("expected"),
        tags=list(dict.fromkeys(_items(given.get("tags", []), ",;|，；、\n"))),
        type=_type(given.get("type")),
        format=str(given["format"]) if "format" in given else None,
        tolerance=str(given["tolerance"]) if "tolerance" in given else tolerance,
        ordered=bool(as_boolean(str(given.get("ordered"))) or str(given.get("ordered")) == "1"),
    )
    try:
        Tolerance.parse(question.tolerance)
    except ValueError as error:
        raise Fault(f"the tolerance takes {error}") from None
    expected = question.expected
    if question.type == "number" and isinstance(expected, str) and not as_number(expected):
        raise Fault(f"the type is number, but the expected {expected[:40]!r} is not one")
    return question


def locate(name: str, folder: Path) -> str:
    if is_address(name):
        return located(name)
    path = os.path.join(folder, os.path.expanduser(name))
    # A set typed on Windows.
    return os.path.abspath(path if os.path.exists(path) else path.replace("\\", "/"))


def _items(cell: object, separators: str) -> list[str]:
    if isinstance(cell, str):
        listed = as_collection(cell)
        cell = listed if isinstance(listed, list) else re.split(f"[{separators}]", cell)
    parts: Iterable[object] = cell if isinstance(cell, list) else [cell]
    return [text for part in parts if (text := str(part).strip())]


def _files(cell: object, folder: Path, has_data: bool) -> list[str]:
    def missing(names: list[str]) -> list[str]:
        return [n for n in names if not is_address(n) and not os.path.exists(locate(n, folder))]

    # A file's own name may hold a comma or a space, so the widest reading that exists is taken.
    readings = [_items(cell, marks) for marks in ("\n", ";|；\n", ",;|，；、\n", r",;|，；、\s")]
    names = next((names for names in readings if not missing(names)), readings[2])
    if not names and not has_data:
        raise Fault("it names no file. Fill in `files`, or pass `data=`")
    if absent := missing(names[has_data:]):
        raise Fault(
            redacted(f"{absent[0]} does not exist (looked for {locate(absent[0], folder)})")
        )
    try:
        # Results repeat these names, so an address has to lose its secrets here.
        return [located(name) if is_address(name) else name for name in names]
    except DataError as error:
        raise Fault(str(error).rstrip(".")) from None


def _type(cell: object) -> str | None:
    """`list[number]` and its like keep their second part, for the model."""
    if cell is None:
        return None
    kind, bracket, rest = str(cell).casefold().partition("[")
    if kind.strip() not in TYPE_OF:
        raise Fault(f"the type {cell!r} is not one of {', '.join(TYPES)}. Other labels go in tags")
    return TYPE_OF[kind.strip()] + bracket + rest
