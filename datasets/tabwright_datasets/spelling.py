"""When two pieces of text are the same thing, spelt differently."""

import re
import unicodedata
from collections.abc import Iterable

# Between letters only: "A-" and "A", or "1.5" and "15", are different values.
JOINERS = re.compile(r"(?<=[^\W\d_])[\s._\-']+(?=[^\W\d_])|(?<=[^\W\d_])\.$")
ACCENTS = re.compile("[\u0300-\u036f]")


def fold(text: str) -> str:
    """Without case, accents, full-width forms or extra spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return " ".join(text.casefold().split())


def other_spellings(values: Iterable[str]) -> dict[str, str]:
    """Maps each rarer spelling to the usual one. `values` come most frequent first."""
    usual: dict[str, str] = {}
    others = {}
    for value in map(str.strip, values):
        if len(value) <= 60:
            first = usual.setdefault(JOINERS.sub("", fold(value)), value)
            if first != value:
                others[value] = first
    return others


def is_near(a: str, b: str) -> bool:
    """One slip in a word of five letters or more, and two in a long one. Digits must agree."""
    longer = max(len(a), len(b))
    allowed = 0 if longer < 5 else 1 if longer < 10 else 2
    if abs(len(a) - len(b)) > allowed or not _within(a, b, allowed):
        return False
    return re.sub(r"\D", "", a) == re.sub(r"\D", "", b)


def _within(a: str, b: str, edits: int) -> bool:
    if a == b or not edits:
        return a == b
    same = next(
        (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b))
    )
    a, b = a[same:], b[same:]
    rests = [(a[1:], b[1:]), (a[1:], b), (a, b[1:])]
    if a[:2] == b[1::-1]:
        rests.append((a[2:], b[2:]))
    return any(_within(x, y, edits - 1) for x, y in rests)


def misspellings(counts: dict[str, int]) -> dict[str, str]:
    """Maps rare values to a far more frequent one that they nearly spell."""
    if len(counts) > 300:
        return {}
    folded = {value: fold(value) for value in counts if len(value) <= 60}
    slips = {}
    for value in folded:
        usual = (other for other in folded if counts[other] >= 10 * counts[value])
        near = [other for other in usual if is_near(folded[value], folded[other])]
        # "Grade A" and "Grade B" differ on purpose.
        if len(near) == 1 and len(_differing_word(folded[value], folded[near[0]])) > 3:
            slips[value] = near[0]
    return slips


def _differing_word(a: str, b: str) -> str:
    return max(set(a.split()) ^ set(b.split()), key=len, default="")
