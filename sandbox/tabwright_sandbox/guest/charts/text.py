"""This module tells formulas from text that merely has dollar signs in it, such as "$5 to $10"."""

import functools
import re
from typing import Any

from matplotlib.mathtext import MathTextParser
from matplotlib.text import Text

_BETWEEN_DOLLARS = re.compile(r"(?<!\\)\$(.*?)(?<!\\)\$(\d?)", re.DOTALL)
_TEX = re.compile(r"\\[a-zA-Z]|\^|^[a-zA-Z]{1,3}_[\w{]|^[a-zA-Z]$|^[a-zA-Z] ?[=<>] ?\S")


@functools.lru_cache(maxsize=1024)
def is_formula(text: str) -> bool:
    parts = _BETWEEN_DOLLARS.findall(text)
    if not any(_TEX.search(inside) and not digit_after for inside, digit_after in parts):
        return False
    try:
        MathTextParser("path").parse(text)
    except (ValueError, RecursionError):
        return False
    return True


def keep_dollars_literal() -> None:
    preprocess = Text._preprocess_math  # type: ignore[attr-defined]

    def preprocess_formulas_only(self: Text, text: str) -> Any:
        if "$" in text and not is_formula(text):
            return text.replace(r"\$", "$"), False
        return preprocess(self, text)

    Text._preprocess_math = preprocess_formulas_only  # type: ignore[attr-defined]
    # No TeX is installed, and no process could run it.
    Text.get_usetex = lambda self: False  # type: ignore[method-assign]


def number_text(value: float) -> str:
    """Write it short, with thousands separators and never an exponent for a large number."""
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{round(value, 2):g}" if abs(value) >= 1 else f"{value:.3g}"
