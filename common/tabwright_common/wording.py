"""Fixed wording is kept in TOML files, each entry as [English, Chinese].

An entry is filled in as by `str.format`, with these additions:

    row|rows          takes the form that suits the field `n`
    <<a {x}||b>>      is "a {x}" if each of its fields has a value, and else "b" or nothing
    {x:if}            writes nothing, and so only decides a <<...>>
    {x:rows}          writes "1 row" or "600 rows"
    {x:word}          writes the entry `word.<x>`
    {x:each.pair}     writes the entry `each.pair` for each set of fields in the list `x`
"""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

LANGUAGES = ("en", "zh")
HAN = "[\u4e00-\u9fff]"
FIELD = re.compile(r"\{(\w+)(!r)?(?::([^}]*))?\}")
_INNERMOST = re.compile(r"<<((?:(?!<<).)*?)>>")


@dataclass(frozen=True, slots=True)
class Wording:
    """A package that has wording of its own makes a subclass, which names its `folder`."""

    language: str = "en"
    folder: ClassVar[Path] = Path(__file__).parent

    @property
    def entries(self) -> dict[str, list[str]]:
        return _entries(self.folder)

    def has(self, key: str) -> bool:
        return key in self.entries

    def __call__(self, key: str, /, **fields: Any) -> str:
        def choose(match: re.Match[str]) -> str:
            wanted, _, otherwise = match[1].partition("||")
            given = (fields.get(name) for name, _, _ in FIELD.findall(wanted))
            return wanted if all(v or type(v) is int for v in given) else otherwise

        text, changed = self.entries[key][LANGUAGES.index(self.language)], 1
        while changed:
            text, changed = _INNERMOST.subn(choose, text)
        text = re.sub(r"(\w+)\|(\w+)", r"\1" if fields.get("n") == 1 else r"\2", text)
        # Chinese sets Latin text and numbers off with a space, but not its own words.
        text = FIELD.sub(lambda m: self._field(fields[m[1]], m), text.replace(" ", "\0"))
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
            case str(key), list() if key.startswith("each."):
                return self("comma").join(self(key, **fields) for fields in value)
            case _, {"first": first, "more": more}:
                return self.listed(first, more=more)
            case _, list():
                return self.listed(value)
        return repr(value) if field[2] else format(value, field[3] or "")


@cache
def _entries(folder: Path) -> dict[str, list[str]]:
    entries: dict[str, list[str]] = {}
    for path in (Path(__file__).with_suffix(".toml"), *folder.glob("*.toml")):
        for key, entry in tomllib.loads(path.read_text("utf-8")).items():
            inner = entry.items() if isinstance(entry, dict) else ()
            entries |= {f"{key}.{name}": texts for name, texts in inner} or {key: entry}
    return entries
