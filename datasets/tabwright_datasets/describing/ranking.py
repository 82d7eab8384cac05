"""SQLite's full-text index ranks texts for a question, with BM25 and English stemming."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing

from tabwright_common.spelling import fold

from .matching import CJK_RUN, COMMON_WORDS, LONGEST_QUESTION, WORD, character_pairs

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)|(?<=\d)(?=[A-Za-z])")


def terms_of(text: str) -> list[str]:
    """Chinese has no spaces, so its terms are the pairs of neighbouring characters."""
    folded = fold(_HUMP.sub(" ", text))
    words = re.findall(WORD, folded) if not folded.isascii() else re.findall("[a-z0-9]+", folded)
    return words if folded.isascii() else [*words, *character_pairs(folded), *_singles(folded)]


def rank(question: str, texts: Sequence[Sequence[str]], weights: Sequence[float]) -> list[int]:
    """Give the numbers of the texts that bear on the question, best first.

    Each text has one field for each weight.
    """
    wanted = [
        t for t in dict.fromkeys(terms_of(question[:LONGEST_QUESTION])) if t not in COMMON_WORDS
    ]
    if not wanted or not texts:
        return []
    fields = ", ".join(f"field{n}" for n in range(len(weights)))
    rows = ((n, *(" ".join(terms_of(field)) for field in text)) for n, text in enumerate(texts))
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute(f"CREATE VIRTUAL TABLE texts USING fts5({fields}, tokenize=porter)")
        index.executemany(
            f"INSERT INTO texts(rowid, {fields}) VALUES (?{', ?' * len(weights)})", rows
        )
        order = f"bm25(texts{', ?' * len(weights)}), rowid"
        query = " OR ".join(f'"{term}"' for term in wanted)
        found = index.execute(
            f"SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY {order}", (query, *weights)
        )
        return [number for (number,) in found]


def _singles(text: str) -> list[str]:
    return [run for run in re.findall(CJK_RUN, text) if len(run) == 1]
