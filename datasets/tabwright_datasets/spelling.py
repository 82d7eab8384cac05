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
