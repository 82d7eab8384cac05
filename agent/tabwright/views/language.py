"""This module decides which of the two languages that we write a text calls for."""

import locale
import os
import re
from typing import Literal

from tabwright_common.wording import HAN

KANA_OR_HANGUL = re.compile("[\u3041-\u30fa\uac00-\ud7af]")
CHINESE_GRAMMAR = re.compile("[的按吗哪各每和是请]|多少|什么|分析|比较")
SENTENCE_END = re.compile(
    r"(?<!\bvs)(?<!\.[a-zA-Z])(?<!\b[A-Z][a-z])(?<!\bInc)(?<!\bLtd)\. |\.$|。|(?<=\?) |(?<=？)"
)
ENGLISH_GRAMMAR = re.compile(r"\b(the|of|by|per|in|for|and|is|what|which|how|over)\b", re.I | re.A)


def language_of(text: str) -> Literal["en", "zh"]:
    """An English question about a Chinese column is English, and the reverse Chinese."""
    han = len(re.findall(HAN, text))
    if not han or KANA_OR_HANGUL.search(text):
        return "en"
    lead = len(CHINESE_GRAMMAR.findall(text)) - len(ENGLISH_GRAMMAR.findall(text))
    lead = lead or han - len(re.findall(r"[A-Za-z][A-Za-z_\d]*", text))
    return "zh" if lead > 0 else "en"


def system_language() -> Literal["en", "zh"]:
    """Give the user's language, for a command that has no question to go by."""
    names = filter(None, map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")))
    # Windows sets none of these, and calls its locale "Chinese (Simplified)_China".
    name = next(names, None) or locale.setlocale(locale.LC_CTYPE)
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


def capitalised(text: str) -> str:
    """A name such as dep_delay or pH keeps its spelling."""
    first = text.partition(" ")[0]
    return text[0].upper() + text[1:] if first.isalpha() and first.islower() else text
