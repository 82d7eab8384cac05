"""chardet tells which encoding a text is in."""

import codecs
from typing import NamedTuple

# These are the encodings in which today's systems save text.
USUAL = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5", "cp932", "euc-jp", "cp949", "koi8-r", "cp874"),
    *(f"cp125{n}" for n in range(9)),
)
# chardet's confidence is low for any table, so it is doubt only beside that of the runner-up.
CLOSE_RIVAL, NO_CONFIDENCE = 0.5, 0.01


class Guess(NamedTuple):
    name: str | None
    """It is None for bytes that are no text."""
    rival: str | None = None
    """This encoding gives another text, and chardet finds it nearly as likely."""


def guess_encoding(data: bytes) -> Guess:
    import chardet

    best, *others = chardet.detect_all(
        data, ignore_threshold=True, include_encodings=USUAL, prefer_superset=True
    )
    if best["encoding"] is None:
        return Guess(None)
    text = data.decode(best["encoding"], "replace")
    bar = best["confidence"] * CLOSE_RIVAL * (best["confidence"] > NO_CONFIDENCE)
    close = (other["encoding"] for other in others if other["confidence"] >= bar)
    rival = next((name for name in close if name and data.decode(name, "replace") != text), None)
    return Guess(codecs.lookup(best["encoding"]).name, rival and codecs.lookup(rival).name)


def decode(data: bytes) -> str:
    return data.decode(guess_encoding(data).name or "utf-8", "replace")
