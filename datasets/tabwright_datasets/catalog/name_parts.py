"""This module finds what varies among the names of a family's files, such as year and month."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from tabwright_common.text import common_start
from tabwright_common.words import CHINESE_NUMBER, MONTH, MONTH_NAMES, number_of

from .sources import unpacked_name

_PERIOD = rf"\d+|(?i:(?<![a-z])(?:{MONTH})(?![a-z]))|(?:{CHINESE_NUMBER})(?=[月季])"
_YEAR, _MONTH = r"(?<!\d)(?P<year>(?:19|20)\d\d)", r"(?P<month>1[0-2]|0?[1-9])"
_DAY = r"(?P<day>[12]\d|3[01]|0[1-9])"
# Each is tried in turn, and counts if every name has it.
_PATTERNS = (
    rf"{_YEAR}[-_./年]?(?P<month>1[0-2]|0[1-9])[-_./月]?{_DAY}日?(?!\d)",
    rf"{_YEAR}[-_./年 ]?(?:month=)?{_MONTH}(?![\d季])月?份?",
    rf"(?<!\d){_MONTH}[-_.]{_YEAR}(?!\d)",
    rf"{_YEAR}(?!\d)年?",
    rf"(?<![a-z])(?P<month>{MONTH})(?![a-z])",
    rf"(?<!\d){_MONTH}月份?",
    r"(?<![a-z])q(?P<quarter>[1-4])(?!\d)",
    rf"(?P<month>{CHINESE_NUMBER})月份?",
    r"第?(?P<quarter>[1-4一二三四])季度",
)
_TOKEN = re.compile(r"\d+|[\u4e00-\u9fff]|[^\W\d_]+|[\W_]")
_JOINTS = "-_ ./()（）"

Parts = dict[str, Sequence[int | str]]


def pattern_of(name: str) -> str:
    """Give the name without its numbers and months, which is the same for each export."""
    return re.sub(_PERIOD, "#", name.casefold())


def series_pattern(name: str) -> str:
    """Give a pattern that also finds next month's file, if this one is named for a period."""
    if not any(re.search(pattern, name, re.IGNORECASE) for pattern in _PATTERNS):
        return name
    return re.sub(f"(?:{_PERIOD})+", "*", glob.escape(name))


def name_parts(paths: Sequence[Path]) -> tuple[str, Parts]:
    """Give what the files' names share, and each varying part with its value for each file."""
    top = os.path.commonpath([path.parent for path in paths])
    names = [
        "/".join([*path.parent.relative_to(top).parts, unpacked_name(path.name).stem])
        for path in paths
    ]
    parts: Parts = {}
    for pattern in _PATTERNS:
        found = [match for name in names if (match := re.search(pattern, name, re.IGNORECASE))]
        if len(found) == len(names) and parts.keys().isdisjoint(found[0].groupdict()):
            parts |= {
                key: [number_of(match[key]) for match in found] for key in found[0].groupdict()
            }
            names = [match.string[: match.start()] + match.string[match.end() :] for match in found]
    if all(len(set(values)) == 1 for values in parts.values()):
        parts = {}
    folders, _, stems = zip(*(name.rpartition("/") for name in names), strict=True)
    shared, varying = _split(stems)
    for key, values in (("folder", list(folders)), ("name_part", varying)):
        if len(set(values)) > 1:
            keys = {value.partition("=")[0] for value in values}
            if len(keys) == 1 and all(value.count("=") == 1 for value in values):
                key, values = keys.pop(), [value.partition("=")[2].strip("/") for value in values]
            parts[key] = values
    return shared, parts


def words_in(text: str) -> set[str]:
    """Give the words of a name or a question. A month is also its number, however it is spelt."""
    text = text.casefold()
    words = set(re.findall(r"\d+|[a-z]+", text)) | set(
        re.findall(r"(?=([\u4e00-\u9fff]{2}))", text)
    )
    periods = re.findall(_PERIOD, re.sub(r"(?<!\d)((?:19|20)\d\d)(\d\d)", r"\1-\2-", text))
    return words | {str(number_of(period[:18])) for period in periods}


def periods_in(name: str) -> set[tuple[str, int]]:
    """Give the years, quarters, months and days that a name may stand for."""
    found = (re.search(pattern, name, re.IGNORECASE) for pattern in _PATTERNS)
    return {
        (unit, number_of(text))
        for match in filter(None, found)
        for unit, text in match.groupdict().items()
    }


def is_named_in(paths: Sequence[Path], text: str) -> list[bool]:
    """Tell, for each file of a family, whether a text mentions what sets it apart."""
    text, parts = text.casefold(), name_parts(paths)[1]
    words = words_in(text)

    def is_mentioned(value: int | str) -> bool:
        pieces = re.findall(r"[^\W_]+", str(value).casefold())
        return any(
            piece in words or (len(piece) > 1 and piece[:5] in text and not piece.isdigit())
            for piece in pieces
        )

    varying = [values for values in parts.values() if len(set(values)) > 1]
    return [any(is_mentioned(values[n]) for values in varying) for n in range(len(paths))]


def missing_periods(parts: Parts) -> list[str]:
    """Give the months, quarters or years between the first and the last that have no file."""
    unit = next((unit for unit in ("month", "quarter", "year") if unit in parts), None)
    if unit is None:
        return []
    size = {"month": 12, "quarter": 4, "year": 1}[unit]
    years = parts.get("year", [0] * len(parts[unit]))
    within = [1] * len(years) if unit == "year" else parts[unit]
    have = {int(year) * size + int(n) - 1 for year, n in zip(years, within, strict=True)}
    gaps = [divmod(n, size) for n in range(min(have), max(have)) if n not in have]
    # Files that were never meant to be a series have more gaps than members.
    if len(gaps) >= len(have):
        return []
    if unit == "month":
        return [f"{year}-{n + 1:02}" if year else MONTH_NAMES[n] for year, n in gaps]
    return [f"{year or ''}{f' Q{n + 1}' * (unit == 'quarter')}".strip() for year, n in gaps]


def _split(names: Sequence[str]) -> tuple[str, list[str]]:
    words = [_TOKEN.findall(name) for name in names]
    start = common_start(words)
    rests = [each[len(start) :] for each in words]
    end = common_start([rest[::-1] for rest in rests])[::-1]
    shared = "_".join(filter(None, ("".join(piece).strip(_JOINTS) for piece in (start, end))))
    return shared, ["".join(rest[: len(rest) - len(end)]).strip(_JOINTS) for rest in rests]
