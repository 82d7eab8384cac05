"""All fixed wording is in this folder's TOML files, each entry as [English, Chinese].

An entry is filled in as by `str.format`, with these additions:

    row|rows          takes the form that suits the field `n`
    <<a {x}||b>>      is "a {x}" if each of its fields has a value, and else "b" or nothing
    {x:if}            writes nothing, and so only decides a <<...>>
    {x:rows}          writes "1 row" or "600 rows"
    {x:word}          writes the entry `word.<x>`
"""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from tabwright.views.language import HAN, language_of

LANGUAGES = ("en", "zh")
_INNERMOST = re.compile(r"<<((?:(?!<<).)*?)>>")
_FIELD = re.compile(r"\{(\w+)(!r)?(?::([^}]*))?\}")


@dataclass(frozen=True, slots=True)
class Words:
    language: str = "en"

    @classmethod
    def like(cls, text: str) -> Self:
        return cls(language_of(text))

    def has(self, key: str) -> bool:
        return key in _catalogue()

    def __call__(self, key: str, /, **fields: Any) -> str:
        def choose(match: re.Match[str]) -> str:
            wanted, _, otherwise = match[1].partition("||")
            given = (fields.get(name) for name, _, _ in _FIELD.findall(wanted))
            return wanted if all(v or type(v) is int for v in given) else otherwise

        text, changed = _catalogue()[key][LANGUAGES.index(self.language)], 1
        while changed:
            text, changed = _INNERMOST.subn(choose, text)
        text = re.sub(r"(\w+)\|(\w+)", r"\1" if fields.get("n") == 1 else r"\2", text)
        # Chinese sets Latin text and numbers off with a space, but not its own words.
        text = _FIELD.sub(lambda m: self._field(fields[m[1]], m), text.replace(" ", "\0"))
        return re.sub(f"(?<={HAN})\0(?={HAN})", "", text).replace("\0", " ")

    def listed(self, items: Iterable[object], most: int = 8, more: int = 0) -> str:
        names = list(map(str, items))
        text, more = self("comma").join(names[:most]), more + len(names[most:])
        return self("and_more", items=text, n=more) if more else text

    def sentences(self, *sentences: str) -> str:
        return ("" if self.language == "zh" else " ").join(filter(None, sentences))

    def _field(self, value: Any, field: re.Match[str]) -> str:
        match field[3], value:
            case "if", _:
                return ""
            case "rows", _:
                return self("rows", n=value)
            case "word", _:
                return self(f"word.{value}")
            case _, {"first": first, "more": more}:
                return self.listed(first, more=more)
            case _, list():
                return self.listed(value)
        return repr(value) if field[2] else format(value, field[3] or "")


ENGLISH = Words()


@cache
def _catalogue() -> dict[str, list[str]]:
    entries: dict[str, list[str]] = {}
    for path in Path(__file__).parent.glob("*.toml"):
        for key, entry in tomllib.loads(path.read_text("utf-8")).items():
            inner = entry.items() if isinstance(entry, dict) else ()
            entries |= {f"{key}.{name}": texts for name, texts in inner} or {key: entry}
    return entries
