"""This module finds the columns and cell values that a question mentions."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from tabwright_common.spelling import fold

from ..cache import Cache
from ..table import Column, Table
from .facts import Facts, literal
from .layout import DETAILS, Page
from .matching import EXACT, MISSPELT, Mentions

MOST_CANDIDATES = 300
MOST_PER_COLUMN = 5
MOST_WEAK_LINES = 6
MOST_VALUE_LINES = 10
LONGEST_VALUE = 120


def mentioned_lines(facts: Facts, page: Page, text: str) -> list[str]:
    question = Mentions(text)
    if not question.words and not question.pairs:
        return []
    scored: list[tuple[float, str]] = []
    names: set[str] = set()
    for table in page.tables:
        ranked = []
        for column in table.columns:
            score, pieces = question.match(column.name)
            if score:
                names |= pieces
            if (table.name, column.name) not in page.described:
                meaning = facts.meaning(table, column.name)
                score = max(score, question.match(meaning)[0] if meaning else 0)
                ranked.append((score, pieces, column))
        for score, column in _distinctive(ranked, most=20):
            line = facts.column_line(table, column, DETAILS[3])
            scored.append((score + 0.5, f"{table.name}: {line}"))
    for table in page.tables:
        scored += _value_lines(facts, page, table, question, frozenset(names))
    scored += [(score, line) for line in page.omitted if (score := question.match(line)[0])]
    scored.sort(key=lambda pair: -pair[0])
    strong = sum(score >= MISSPELT for score, _ in scored)
    return [line for _, line in scored[: strong + MOST_WEAK_LINES]]


def _distinctive(
    matches: Iterable[tuple[float, frozenset[str], Any]], most: int
) -> list[tuple[float, Any]]:
    """Drop loose matches that a better one explains, or that too many others share."""
    ranked = sorted((match for match in matches if match[0]), key=lambda match: -match[0])
    shared = Counter(pieces for _, pieces, _ in ranked)
    kept: list[tuple[float, frozenset[str], Any]] = []
    for score, pieces, item in ranked:
        is_loose = score < MISSPELT
        if is_loose and shared[pieces] > 2 * most:
            continue
        is_explained = any(
            pieces <= better and (pieces < better or int(high) > int(score))
            for high, better, _ in kept
        )
        if score >= EXACT or not is_explained:
            kept.append((score, pieces, item))
        if len(kept) == most:
            break
    return [(score, item) for score, _, item in kept]


def _value_lines(
    facts: Facts, page: Page, table: Table, question: Mentions, names: frozenset[str]
) -> list[tuple[float, str]]:
    lines = []
    listed: dict[str, list[str]] | None = None
    for position, column in enumerate(table.columns):
        if column.type != "text" or facts.share_of(table, column) != "samples":
            continue
        described = page.described.get((table.name, column.name), [])
        shown = {value for value in described if len(str(value)) <= page.detail.width}
        if len(shown) == column.distinct:
            continue
        if listed is None:
            listed = listed_values(table)
        if column.name in listed:
            candidates = _likely(listed[column.name], question.needles())
        else:
            candidates = _search(table, position, question.needles(without=names))
        matches = [(*question.match(value), value) for value in candidates]
        matches = [
            (score, pieces, value)
            for score, pieces, value in matches
            if score >= EXACT
            or (not (pieces and pieces <= names) and question.points_at(score, pieces, value))
        ]
        best = [m for m in _distinctive(matches, MOST_PER_COLUMN) if m[1] not in shown]
        if best:
            # Of many columns that hold a value, the one that the question names is meant.
            score = best[0][0] + question.match(column.name)[0] / 1000
            lines.append((score, _line(table, column, [value for _, value in best], question)))
    return sorted(lines, key=lambda pair: -pair[0])[:MOST_VALUE_LINES]


def _line(table: Table, column: Column, values: list[str], question: Mentions) -> str:
    shown = []
    for value in values[: 2 if len(values[0]) > LONGEST_VALUE else None]:
        if len(value) > LONGEST_VALUE:
            pieces = sorted(question.match(value)[1], key=lambda piece: (-len(piece), piece))
            start = max(0, value.lower().find(pieces[0][:4]) - 30) if pieces else 0
            shown.append("…" * bool(start) + literal(value[start:], 80))
        else:
            shown.append(literal(value))
    return f"{table.name}[{literal(column.name)}] has {' '.join(shown)}"


def listed_values(table: Table) -> dict[str, list[str]]:
    path = table.profiled_path
    return dict(Cache(path.parent).get(f"{path.stem}.values") or {})


def _likely(values: list[str], needles: list[str]) -> list[str]:
    """Give the values that hold the most of the question; a short list is tried in full."""
    if len(values) <= 50 or not needles:
        return values[:50]
    pattern = re.compile("|".join(map(re.escape, sorted(needles, key=len, reverse=True))))
    weights = [
        (sum(map(len, set(found))) + 1 / len(value), value)
        for value in values
        if (found := pattern.findall(fold(value)))
    ]
    weights.sort(key=lambda pair: -pair[0])
    return [value for _, value in weights[:MOST_CANDIDATES]]


def _search(table: Table, position: int, needles: list[str]) -> list[str]:
    """Search a column with too many values to list. Rare pieces of the question count most."""
    needles = [needle for needle in needles if len(needle) > 2 or not needle.isascii()]
    if not needles:
        return []
    import pyarrow as pa
    import pyarrow.compute as pc

    with pa.memory_map(str(table.profiled_path)) as file:
        data = pa.ipc.open_file(file).read_all().column(position).cast(pa.large_string())
        if not (needles := _occurring(data, needles)):
            return []
        # Needles hold only letters and digits, so they need no escaping.
        hits = pc.unique(data.filter(pc.match_substring_regex(data, "(?i)" + "|".join(needles))))
        if len(hits) > MOST_CANDIDATES:
            weights = pc.divide(1e-6, pc.utf8_length(hits).cast(pa.float64()))
            for needle in needles:
                holds = pc.match_substring(hits, needle, ignore_case=True).cast(pa.float64())
                if count := pc.sum(holds).as_py():
                    weights = pc.add(weights, pc.multiply(holds, count**-0.5))
            hits = hits.take(pc.top_k_unstable(weights, MOST_CANDIDATES))
        return [value[:20_000] for value in hits.to_pylist()]


def _occurring(data: Any, needles: list[str]) -> list[str]:
    """A search of the raw bytes, which is far faster, rules out most needles."""
    found = {needle for needle in needles if needle.upper().encode().lower() != needle.encode()}
    for chunk in data.chunks:
        text = bytes(chunk.buffers()[2] or b"").lower()
        for needle in set(needles) - found:
            wanted = needle.encode()
            if all(byte in text for byte in wanted) and wanted in text:
                found.add(needle)
    return [needle for needle in needles if needle in found]
