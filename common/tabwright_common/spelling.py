"""This module defines when two texts are the same thing, spelt differently."""

import re
import unicodedata
from collections.abc import Iterable

# Marks count only between letters: "A-" and "A", or "1.5" and "15", are different values.
# 北京 is 北京市, but 吉林 is the province and 吉林市 a city in it.
_IGNORED = re.compile(
    r"(?<=[^\W\d_])[\s._\-']+(?=[^\W\d_])|(?<=[^\W\d_])\.$"
    r"|(?<=[\u4e00-\u9fff]{2})(?:省|(?<!吉林)市)$"
)
# Accents are often left out, but ñ and й are letters of their own: año is not ano.
_UNSEEN = re.compile("(?!(?<=[nN])\u0303|(?<=[иИ])\u0306)[\u0300-\u036f\u200b\ufeff]")


def fold(text: str) -> str:
    """Remove case, accents, full-width forms and extra spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _UNSEEN.sub("", unicodedata.normalize("NFKD", text)))
    return " ".join(text.casefold().split())


def spelling_key(value: object) -> str:
    """Give a text that is equal for all the spellings of one value."""
    text = str(value)
    return text.lower() if text.isascii() and text.isalnum() else _IGNORED.sub("", fold(text))


def bare_name(name: object) -> str:
    """Give a column's name as it would still be after the usual tidying of headers."""
    return "".join(filter(str.isalnum, str(name))).casefold() or str(name)


def other_spellings(values: Iterable[str]) -> dict[str, str]:
    """Map each rarer spelling to the usual one. `values` come most frequent first."""
    usual: dict[str, str] = {}
    others = {}
    for value in map(str.strip, values):
        if len(value) <= 60:
            first = usual.setdefault(spelling_key(value), value)
            if first != value:
                others[value] = first
    return others
