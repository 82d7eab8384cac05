"""This module reads the rows of a question set, whatever program wrote it."""

import csv
import datetime as dt
import itertools
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tabwright.core.data import as_input_error
from tabwright.errors import InputError
from tabwright.values.spellings import in_point_style, proven_marks
from tabwright_common.spelling import bare_name
from tabwright_common.text import did_you_mean
from tabwright_datasets import DataError

HEADERS = {
    "id": "id qid questionid no number 编号 序号 题号 问题编号",
    "question": "question questions query 问题 题目 提问",
    "files": "files file filename filenames data dataset datafile path 文件 文件名 数据 数据文件",
    "expected": "expected expectedanswer expectedvalue expectedresult answer "
    "期望 期望值 期望答案 期望结果 预期 预期值 预期答案 预期结果 答案 标准答案 参考答案 正确答案",
    "tags": "tags tag category 标签 分类 类别",
    "type": "type answertype 类型 答案类型",
    "format": "format answerformat 格式 答案格式",
    "tolerance": "tolerance 容差 误差 允许误差",
    "ordered": "ordered 有序",
}
FIELD_OF = {word: name for name, words in HEADERS.items() for word in words.split()}
SEPARATORS = ",;\t|，"
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TITLE_ROWS = 20
MAX_LINE = 16 << 20
# pandas writes an empty cell as NaN, and a results file could not hold an infinite number.
_JSON = json.JSONDecoder(
    parse_constant=lambda word: None if word == "NaN" else word,
    parse_float=lambda text: float(text) if math.isfinite(float(text)) else text,
)

Row = tuple[int, dict[str, Any] | str]
"""This is a line's number with its fields, or with what is wrong with it."""


def read_rows(path: Path, notice: Callable[[str], None]) -> Iterator[Row]:
    from tabwright_datasets.reading.blob import Blob
    from tabwright_datasets.reading.encoding import find_encoding

    try:
        if path.suffix.lower() in WORKBOOKS:
            yield from _workbook_rows(path, notice)
            return
        encoding = find_encoding(Blob([path], 0, path.name, path.stat().st_size), None).name
        with path.open(encoding=encoding.replace("utf-8", "utf-8-sig"), newline="") as file:
            start = file.read(4096).lstrip()[:1]
            file.seek(0)
            lines = iter(lambda: file.readline(MAX_LINE), "")
            if start == "[" and path.suffix.lower() == ".json":
                yield from _json_array_rows(file.read(), notice)
            elif start == "{" or path.suffix.lower() in (".jsonl", ".ndjson"):
                yield from _json_rows(lines, notice)
            else:
                yield from _csv_rows(lines, path, notice)
    except OSError as error:
        raise InputError(f"The question set {path} cannot be read: {error.strerror}.") from error
    except (UnicodeError, DataError) as error:
        raise InputError(f"The question set {path} is not text. Save it as UTF-8.") from error


def _places(headers: Sequence[object]) -> dict[str, int]:
    """Find each field. A field's own name goes before its other names."""
    words = list(map(bare_name, headers))
    places = {FIELD_OF[word]: n for n, word in reversed(list(enumerate(words))) if word in FIELD_OF}
    return places | {name: words.index(name) for name in HEADERS if name in words}


def _remark_on_slips(headers: Iterable[object], notice: Callable[[str], None]) -> None:
    for header in headers:
        word = bare_name(header)
        if word not in FIELD_OF and (near := did_you_mean(word, HEADERS, 0.8)):
            notice(f"The set's {header!r} is ignored.{near}")


def _json_fields(entry: object, seen: set[str], notice: Callable[[str], None]) -> Any:
    if not isinstance(entry, dict):
        return 'it is not an object such as {"question": "..."}'
    if len(seen) < 100:
        _remark_on_slips(entry.keys() - seen, notice)
        seen.update(entry)
    cells = list(entry.values())
    return {name: cells[place] for name, place in _places(list(entry)).items()}


def _json_rows(lines: Iterable[str], notice: Callable[[str], None]) -> Iterator[Row]:
    seen: set[str] = set()
    for number, line in enumerate(lines, 1):
        if text := line.lstrip("\ufeff").strip().removesuffix(","):
            try:
                entry = _JSON.decode(text)
            except (ValueError, RecursionError) as error:
                yield number, f"it is not valid JSON ({getattr(error, 'msg', 'too large')})"
            else:
                yield number, _json_fields(entry, seen, notice)


def _json_array_rows(text: str, notice: Callable[[str], None]) -> Iterator[Row]:
    gap = re.compile(r"[^\s,]")
    seen: set[str] = set()
    number, counted, end = 1, 0, text.index("[") + 1
    while (found := gap.search(text, end)) and found[0] != "]":
        number += text.count("\n", counted, found.start())
        counted = found.start()
        try:
            entry, end = _JSON.raw_decode(text, counted)
        except (ValueError, RecursionError) as error:
            yield number, f"it is not valid JSON ({getattr(error, 'msg', 'too large')})"
            return
        yield number, _json_fields(entry, seen, notice)


def _csv_rows(lines: Iterator[str], path: Path, notice: Callable[[str], None]) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    for number, line in enumerate(itertools.islice(lines, TITLE_ROWS), 1):
        splits = {sep: next(csv.reader([line], delimiter=sep), []) for sep in SEPARATORS}
        separator = max(splits, key=lambda sep: len(_places(splits[sep])))
        if "question" in _places(headers := splits[separator]):
            # With one column, a comma is part of the question.
            records = _records(lines, separator if len(headers) > 1 else "\x1f", number)
            rows = _under(headers, records, notice)
            yield from rows if separator == "," else _with_one_decimal_mark(list(rows))
            return
    raise _no_header(path)


def _with_one_decimal_mark(rows: list[Row]) -> list[Row]:
    """Beside 4.795,75 the expected value 2.750 is a whole number."""
    scored = [row for _, row in rows if isinstance(row, dict) and "expected" in row]
    if proven_marks(row["expected"] for row in scored) == {","}:
        for row in scored:
            row["expected"] = in_point_style(row["expected"])
    return rows


def _records(lines: Iterator[str], separator: str, above: int) -> Iterator[tuple[int, Any]]:
    ended: list[bool] = []

    def watched() -> Iterator[str]:
        yield from lines
        ended.append(True)

    reader = csv.reader(watched(), delimiter=separator, skipinitialspace=True)
    number = above + 1
    try:
        for cells in reader:
            yield number, "a quotation mark is never closed" if ended else cells
            number = above + reader.line_num + 1
    except csv.Error as error:
        yield number, f"it is not valid CSV ({error})"


def _under(
    headers: Sequence[Any], records: Iterable[tuple[int, Any]], notice: Callable[[str], None]
) -> Iterator[Row]:
    _remark_on_slips(headers, notice)
    places = _places(headers)
    for number, cells in records:
        if isinstance(cells, str):
            yield number, cells
        elif any(cell.strip() for cell in cells[len(headers) :]):
            yield number, "it has more cells than the header. Put quotes around text with commas"
        elif any(str(cell).strip() for cell in cells):
            yield number, {name: cells[n] for name, n in places.items() if n < len(cells)}


def _workbook_rows(path: Path, notice: Callable[[str], None]) -> Iterator[Row]:
    from tabwright_datasets.sheet_rows import rows_by_sheet

    with as_input_error():
        sheets = rows_by_sheet(path)
    found = [
        (name, rows, tops[0])
        for name, rows in sheets
        if (tops := [n for n, row in enumerate(rows[:TITLE_ROWS]) if "question" in _places(row)])
    ]
    if not found:
        raise _no_header(path)
    name, rows, top = found[0]
    if len(found) > 1:
        notice(f"Several sheets of {path.name} hold questions. Only {name!r} is used.")
    records = (list(map(_from_excel, row)) for row in rows[top + 1 :])
    yield from _under(rows[top], enumerate(records, top + 2), notice)


def _from_excel(cell: object) -> object:
    if isinstance(cell, dt.date | dt.time):
        return cell.isoformat()
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return str(cell) if isinstance(cell, dt.timedelta) else cell


def _no_header(path: Path) -> InputError:
    return InputError(
        f"{path} has no `question` column. A question set is JSON Lines, CSV or xlsx with "
        "id, question, files and, for scoring, expected."
    )
