"""This module scores a name or a cell against a question, allowing for typing errors."""

import re

from tabwright_common.spelling import fold
from tabwright_datasets.profile.typos import is_near

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Compiled on first use: such wide ranges take milliseconds, which every start would pay.
CJK_RUN = f"[{CJK}]+"
WORD = rf"[^\W_{CJK}]+"
# A capital within a sentence, or quotation marks, show that words are a name.
MARKED = r"(?<=[^\s.?!:-]\s)[A-Z]\w+|(?<=['\"“‘])[^'\"”’]+(?=['\"”’])"
LONGEST_QUESTION = 2_000
EXACT, MISSPELT, PARTIAL = 3.0, 2.0, 1.0
COMMON = """
    a about above after all also among an and any are as at average be been before below between
    both but by calculate can chart column columns compare compute count data dataset did do does
    each every find first for from get give had has have highest how in into is it its largest last
    least less list lowest many max maximum me mean median min minimum more most much my no not
    number of on one only or other our over per percent percentage please plot row rows share
    should show smallest so some sum table tell than that the their them then there these they
    this those to top total under use value values was we were what when where which who whose
    why will with without would you 多少 什么 哪个 哪些 是多 平均 总共 一共 最高 最低 最多 最少 每个
    所有 请问 计算 统计 数据 分别 有多
"""
COMMON_WORDS = frozenset(COMMON.split())


def character_pairs(text: str) -> list[str]:
    return [run[i : i + 2] for run in re.findall(CJK_RUN, text) for i in range(len(run) - 1)]


class Mentions:
    def __init__(self, text: str) -> None:
        self.typed = text[:LONGEST_QUESTION]
        self.text = fold(self.typed)
        words = re.findall(WORD, self.text)
        self.words = [word for word in dict.fromkeys(words) if word not in COMMON_WORDS]
        self.pairs = [
            pair for pair in dict.fromkeys(character_pairs(self.text)) if pair not in COMMON_WORDS
        ]
        # Without their spaces, so that "unit price" finds UnitPrice and unit_price.
        self.phrases = {
            "".join(words[start : start + length])
            for length in range(1, 7)
            for start in range(len(words) - length + 1)
            if not COMMON_WORDS.issuperset(words[start : start + length])
        }
        self._by_length: dict[int, list[str]] = {}
        for phrase in self.phrases:
            self._by_length.setdefault(len(phrase), []).append(phrase)
        marked = re.findall(MARKED, self.typed)
        self._names = set(re.findall(WORD, fold(" ".join(marked))))
        self._heard: dict[str, str | None] = {}

    def needles(self, without: frozenset[str] = frozenset()) -> list[str]:
        """Give pieces of the question, one of which any match holds."""
        pieces = [pair for pair in self.pairs if pair not in without]
        # Accents are folded away in the words, but not in a large column.
        for word in dict.fromkeys([*self.words, *re.findall(WORD, self.typed.lower())]):
            if word in without or word in COMMON_WORDS or len(word) < 2:
                continue
            half = max(3, (len(word) - 1) // 2)
            pieces += [word[:half], word[-half:]] if len(word) > 4 and word.isalpha() else [word]
        return list(dict.fromkeys(pieces))[:80]

    def heard_as(self, word: str) -> str | None:
        """Give the word of the question that stands for this one."""
        if word not in self._heard:
            near = (asked for asked in self.words if asked[0] == word[0] and is_near(word, asked))
            self._heard[word] = word if word in self.words else next(near, None)
        return self._heard[word]

    def points_at(self, score: float, pieces: frozenset[str], value: str) -> bool:
        """Tell whether a loose match is likely meant, and is no word shared by chance."""
        if score >= MISSPELT and len(pieces) == 1 and len(value) < 8:
            # With one letter changed, a short word is another: "faster" is not Foster.
            (piece,), meant = pieces, fold(value)
            return piece in self._names or len(piece) != len(meant) or set(piece) == set(meant)
        if score >= MISSPELT or len(pieces) > 1:
            return bool(score)
        if not pieces <= {*re.findall(WORD, folded := fold(value)), *character_pairs(folded)}:
            return False
        # A name is written with a capital, and what is searched for in a long text is unusual.
        return bool(score) and (
            pieces <= self._names
            or not self.typed.isascii()
            or (len(value) > 60 and len(self.words) < 5)
        )

    def match(self, text: str) -> tuple[float, frozenset[str]]:
        """Give a score, which is 0 for no match, and the pieces of the question that matched."""
        folded = fold(text)
        words, pairs = re.findall(WORD, folded), character_pairs(folded)
        joined = "".join(words)
        found = [*filter(None, map(self.heard_as, words)), *(p for p in pairs if p in self.pairs)]
        pieces = frozenset(found)
        bonus = min(len(folded), 50) / 100
        if re.search(CJK_RUN, folded):
            if len(folded) > 1 and folded.replace(" ", "") in self.text.replace(" ", ""):
                return EXACT + bonus, pieces
        elif joined in self.phrases and (len(joined) > 1 or text in self.typed.split()):
            return EXACT + bonus, pieces
        elif 4 <= len(joined) <= 40 and any(
            is_near(joined, phrase)
            for length in range(len(joined) - 2, len(joined) + 3)
            for phrase in self._by_length.get(length, ())
            if phrase[0] == joined[0] and len(joined) > 5
        ):
            return MISSPELT + bonus, pieces
        if not any(len(piece) > 3 or re.match(CJK_RUN, piece) for piece in found):
            return 0.0, pieces
        return PARTIAL + 0.99 * len(found) / (len(words) + len(pairs)), pieces
