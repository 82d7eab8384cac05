"""How InfiAgent-DABench, DataBench and WikiTableQuestions score a reply.

Each rule takes an answer's value in JSON form and the set's label. No answer is wrong.
"""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime
from typing import Any

DATE_FORMATS = ("%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%B %d, %Y", "%d %B %Y")
MARKS = str.maketrans("‘’´`“”‐‑‒–—−", "''''\"\"------")


def items(value: Any) -> list[Any]:
    """A value's cells, in reading order."""
    if isinstance(value, dict):
        value = value["rows"] if value.keys() == {"columns", "rows"} else list(value.values())
    return [cell for part in value for cell in items(part)] if isinstance(value, list) else [value]


def number(text: object) -> float | None:
    with suppress(ValueError):
        if math.isfinite(found := float(str(text))):
            return found
    return None


def day(text: str) -> date | None:
    for form in DATE_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(text, form).date()
    return None


def dabench(value: Any, label: list[list[str]]) -> bool:
    """Every labelled slot has the label's text, or a number less than 1e-6 from it."""
    if not isinstance(value, dict):
        value = {label[0][0]: value} if len(label) == 1 else {}
    slots = {str(name).lstrip("@"): found for name, found in value.items()}

    def matches(found: Any, wanted: str) -> bool:
        text = ", ".join(map(str, found)) if isinstance(found, list) else str(found)
        a, b = number(text), number(wanted)
        return text == wanted or (a is not None and b is not None and abs(a - b) < 1e-6)

    return all(name in slots and matches(slots[name], wanted) for name, wanted in label)


def databench(value: Any, label: dict[str, str]) -> bool:
    def bare(text: str) -> str:
        text = text.strip("[]'\" ")
        return "" if text in ("nan", "None", "np.nan") else text

    def cut(text: str) -> int | None:
        found = number(re.sub(r"[^\d.\-]", "", text) if number(text) is None else text)
        return None if found is None else math.trunc(found * 100)

    kind = label["type"]
    given, wanted = bare(", ".join(map(str, items(value)))), bare(label["answer"])
    if not given or not wanted:
        return given == wanted
    if kind == "boolean":
        truths = (("true", "yes", "y"), ("false", "no", "n"))
        return any(given.lower() in words and wanted.lower() in words for words in truths)
    key = cut if "number" in kind else lambda text: day(text) or text
    split = (lambda text: text.split(",")) if kind.startswith("list") else lambda text: [text]
    ours, theirs = ([key(bare(part)) for part in split(text)] for text in (given, wanted))
    return None not in ours and len(ours) == len(theirs) and set(ours) == set(theirs)


def wtq(value: Any, label: list[str]) -> bool:
    """As many distinct items as the label, and a match for each: by number, date or text."""

    def cleaned(text: str) -> str:
        decomposed = unicodedata.normalize("NFKD", text.translate(MARKS))
        text, before = "".join(c for c in decomposed if unicodedata.category(c) != "Mn"), None
        while text != before:
            before = text
            text = re.sub(r"((?<!^)\[[^\]]*\]|\[\d+\]|[•♦†‡*#+])+$", "", text.strip())
            text = re.sub(r"(?<!^)( \([^)]*\))+$", "", text.strip())
            text = re.sub(r'^"([^"]*)"$', r"\1", text.strip())
        return " ".join(text.removesuffix(".").lower().split())

    def labelled_number(text: str) -> float | None:
        # Stands in for the official canonical form, which the label files leave out.
        found = re.fullmatch(r"\$?(-?\d[\d,]*(?:\.\d+)?)(?:%| [a-z]+)?", text)
        return number(found[1].replace(",", "")) if found else None

    def matches(found: str, wanted: str) -> bool:
        a, b = number(found), labelled_number(wanted)
        if a is not None and b is not None and abs(a - b) < 1e-6:
            return True
        return cleaned(found) == cleaned(wanted) or (day(found) or 0) == day(wanted)

    given = {cleaned(str(item)): str(item) for item in items(value)}.values()
    if len(given) != len(set(map(cleaned, label))):
        return False
    return all(any(matches(found, wanted) for found in given) for wanted in label)
