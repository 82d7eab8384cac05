"""This module reads what a question asks for: a yes or no, a number or some things, and how many.

It gives up on anything but one plain request, since a wrong reading would be a false alarm.
"""

import functools
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from ..record.derivation import Derivation

NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
ASKS_FOR_DISTINCT = r"\b(?:unique|distinct|different)\b|不同|不重复|去重"
ASKS_FOR_EACH = r"\b(?:each|every|per|respective\w*)\b|[各每]|分别"

_COUNTS = {
    **{word: number for number, word in enumerate(NUMBER_WORDS, 2)},
    **{word: number for number, word in enumerate("二三四五六七八九十", 2)},
    **{"两": 2} | {str(number): number for number in range(2, 101)},
}
_YES_NO = r"(?:is|are|was|were|do|does|did|has|have)\b(?! you\b| not\b| a\b)"
_THINGS = (
    r"which(?: (?:is|are|was|were))?|what(?:'s| (?:is|are|was|were))?|who(?: (?:is|are|were))?"
    r"|(?:give|provide|return|show|get)(?: me)?(?: a list (?:of|with))?|list|name|find|identify"
)
_OPENER = re.compile(
    r"\W*(?:(?:in|among|for|of|on|during|from|across|considering)\b[^,]*, )?"
    rf"(?:(?P<yes_no>{_YES_NO})|(?P<number>how (?:many|much|old|long|tall)\b)|(?:{_THINGS})\b)"
)
_ANOTHER_REQUEST = re.compile(
    r"\b(?:calculate|compute|report|determine|perform|plot|draw|chart|also|along with|together with"
    r"|and (?:what|which|who|how|by how|when|where|why|its|their|give|list|show)|if so|explain)\b"
    r"|以及|并且|及其|同时|画|图|为什么"
)
_END_OF_PHRASE = re.compile(
    r"\b(?:of|in|by|for|with|without|from|that|who|whose|which|where|when|has|have|had|is|are|was"
    r"|were|do|does|did|can|to|at|on|among\w*|across|between|per|based|according|there|we|if)\b"
    r"|[,;:?(]|\.(?!\d)"
)
_RANK = r"top|bottom|first|last|best|worst|\w+est"
_NOT_COUNTED = r"%|percent|(?:year|month|week|day|hour|minute|star|digit|point|letter)s?\b"
_CHINESE_COUNT = re.compile(
    r"(?:前|最[^，。？的]{1,3}的)\s*(\d+|[两二三四五六七八九十])\s*[名个位家种款条笔]"
    r"(?![月季星小])([^，。？]*)"
)


@dataclass(frozen=True, slots=True)
class Ask:
    form: Literal["yes_no", "number", "things"]
    opener: str
    phrase: str
    """This names what is wanted, as "top 5 job roles" does."""
    rest: str
    """This is all that follows the phrase."""
    count: int | None = None


@functools.lru_cache(maxsize=4)
def asked(question: str) -> Ask | None:
    text = question.strip().lower().replace("’", "'")
    if not text or len(text) > 500 or _ANOTHER_REQUEST.search(text):
        return None
    sentences = re.split(r"(?<=[.?!])\s+|\n", text)
    requests = [match for sentence in sentences if (match := _OPENER.match(sentence))]
    if len(requests) != 1:
        return None if requests else _in_chinese(text)
    match = requests[0]
    tail = text[text.index(match.string) + match.end() :]
    if match["yes_no"]:
        # "Is it A or B?" wants one of them.
        return None if " or " in match.string else Ask("yes_no", match[0], "", tail)
    end = found.start() if (found := _END_OF_PHRASE.search(tail)) else len(tail)
    phrase, rest, opener = tail[:end].strip(), tail[end:], match[0].rpartition(", ")[2]
    if re.search(r"\b(?:and|or)\b", phrase):
        return None
    if match["number"]:
        return Ask("number", opener, phrase, rest)
    # Of "the names of the top 5" there are five, but not so of "the orders of the top 5".
    is_naming = re.search(r"\b(?:names|titles|ids|codes)$", phrase) and rest.startswith("of ")
    count = _count(phrase) or (_count(rest[3:]) if is_naming else None)
    return Ask("things", opener.strip(" \"'"), phrase, rest, count)


def _count(phrase: str) -> int | None:
    found = re.match(rf"(?:the )?(?:(?:{_RANK}) )?(\w+)(?![\w%.-])(?! ?(?:{_NOT_COUNTED}))", phrase)
    return _COUNTS.get(found[1]) if found else None


def _in_chinese(text: str) -> Ask | None:
    wants = list(re.finditer(r"是否|有没有|吗|多少|哪|谁|什么|还是|如何|怎", text))
    if len({want[0] for want in wants} - {"吗"}) > 1 or len(re.findall("[?？]", text)) > 1:
        return None
    want, tail = (wants[0][0], text[wants[0].end() :]) if wants else ("", "")
    phrase = re.sub(r"^[一几]?[个些位名家种款条笔座类]", "", tail)
    if want in ("是否", "有没有", "吗"):
        return Ask("yes_no", want, "", tail)
    if want == "多少":
        return Ask("number", want, phrase, "")
    counted = _CHINESE_COUNT.search(text)
    if counted and (want in ("哪", "谁", "什么") or "列出" in text):
        return Ask("things", "列出", counted[2].lstrip("的"), "", _COUNTS.get(counted[1]))
    return Ask("things", want, phrase, "") if want in ("哪", "谁") else None


@functools.lru_cache(maxsize=1024)
def words_of(text: Hashable) -> list[str]:
    """Give the words of a phrase or a column's name, in the singular and without any unit."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[(\[（].*", " ", str(text)).lower()
    return [
        re.sub(r"(?<=[a-z]{2})(?:(?<=ss|sh|ch)es|(?<![su])s)$", "", re.sub(r"ies$", "y", word))
        for word in re.findall(r"[^\W_]+", spaced)
    ]


@functools.lru_cache(maxsize=8)
def head_words(ask: Ask) -> list[str]:
    """Give the phrase's words up to its noun: "amount" ends "the 5 largest amounts ever lifted"."""
    words = words_of(ask.phrase).copy()
    while len(words) > 1 and re.fullmatch(r"\w{2,}[^e]ed|ever|found|sold|present", words[-1]):
        words.pop()
    return words


def names(ask: Ask, name: list[str]) -> bool:
    """Tell whether a name, as a list of words, is that of the thing which is asked for."""
    if not name:
        return False
    if not ask.phrase.isascii():
        return ask.phrase.startswith("".join(name))
    words = head_words(ask)
    # A verb may follow the noun in "which store sold most" and "how many riders paid".
    if ask.form == "number" or ask.opener in ("which", "what"):
        plain = [w for w in words if not re.fullmatch(ASKS_FOR_DISTINCT, w) and w not in _COUNTS]
        return plain[: len(name)] == name
    return words[-len(name) :] == name


def columns_asked_for(ask: Ask, derivation: Derivation) -> Iterator[tuple[str, pd.Series]]:
    """Give the columns of the tables in use that hold the thing which is asked for."""
    for table in derivation.columns():
        frame = derivation.tables[table]
        for position, name in enumerate(frame.columns[:300]):
            if names(ask, words_of(name)) or names(ask, entity_of(name)):
                yield str(name), frame.iloc[:1000, position]


@functools.lru_cache(maxsize=1024)
def entity_of(name: Hashable) -> list[str]:
    """Give ["rider"] for `rider_id` and `Rider Name`."""
    words = words_of(re.sub(r"(?<=.)(?:名称|姓名|编号|代码|名|号)$", "", str(name)))
    is_label = len(words) > 1 and words[-1] in (
        "id",
        "name",
        "title",
        "no",
        "number",
        "code",
        "key",
    )
    return words[:-1] if is_label else words
