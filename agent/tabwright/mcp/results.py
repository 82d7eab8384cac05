"""This module defines tool results: structured, of bounded size, and plain about what was cut."""

import json
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from mcp.types import CallToolResult, ImageContent, TextContent

from tabwright import Answer, Dataset
from tabwright.api.answer import record_of
from tabwright.api.data import outline_for_model
from tabwright.mcp.pictures import shrunk
from tabwright.settings import Settings
from tabwright.views.answer import remarks
from tabwright.views.copies import as_of_lines
from tabwright.views.options import as_flags, respelt
from tabwright.views.wording import Words
from tabwright_common.text import shorten
from tabwright_sandbox.protocol.execution import Figure
from tabwright_sandbox.values.value import Value

# Items of a list, record or table, and characters of a text: the first pair that fits is used.
LIMITS = ((100, 10_000), (50, 500), (20, 200), (5, 100), (1, 100))
VALUE_CHARACTERS, PROFILE_CHARACTERS, TEXT_CHARACTERS = 20_000, 12_000, 4_000
MOST_COLUMNS, MOST_TABLES, MOST_NOTES, MOST_CHARTS, MOST_DEPTH = 200, 50, 20, 4, 20
# Claude Desktop refuses a result above 1 MB. The rest of it is for the protocol and for `cut`.
RESULT_BYTES, FORM_BYTES = 950_000, 600_000


def tool_result(
    form: dict[str, Any], figures: Sequence[Figure] = (), *, failed: bool = False
) -> CallToolResult:
    # One lone surrogate, as from a file name, would break the protocol's stream.
    text = json.dumps(respelt(form, _spelling), ensure_ascii=False).encode(errors="replace")
    form, cuts = _fitted(json.loads(text))
    pictures, chart_cuts = _attached(figures[:MOST_CHARTS], RESULT_BYTES - _sent_bytes(form))
    if cuts or chart_cuts:
        form["cut"] = [*form.get("cut", ()), *cuts, *chart_cuts]
    images = [ImageContent(data=b64encode(png).decode(), mime_type="image/png") for png in pictures]
    return CallToolResult(
        content=[TextContent(text=json.dumps(form, ensure_ascii=False)), *images],
        structured_content=form,
        is_error=failed,
    )


def _sent_bytes(form: object) -> int:
    """A form is sent twice, once as text, and a client may count each character as escaped."""
    return len(json.dumps([form, json.dumps(form, ensure_ascii=False)]))


def _fitted(form: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Cut whichever field is the largest, a step at a time, until the whole form fits."""
    steps: Counter[str] = Counter()
    while _sent_bytes(form) > FORM_BYTES:
        key = max(form, key=lambda key: _sent_bytes(form[key]))
        limits = LIMITS[steps[key] :]
        form[key] = _cut(form[key], *limits[0]) if limits else type(form[key])()
        steps[key] += 1
    return form, [f"`{key}` is cut, to keep the result under 1 MB." for key in steps]


def _attached(figures: Sequence[Figure], room: int) -> tuple[list[bytes], list[str]]:
    """Share the room out. The smallest charts go first, and leave what they do not need."""
    room = room * 3 // 4  # Base64 makes four bytes of three.
    kept, cuts = {}, {}
    by_size = sorted(enumerate((figure.png for figure in figures), 1), key=lambda c: len(c[1]))
    for done, (number, png) in enumerate(by_size):
        share = room // (len(by_size) - done)
        fitting = png if len(png) <= share else shrunk(png, share)
        if fitting is not png:
            how = "is attached at a lower quality" if fitting else "is left out"
            cuts[number] = f"Chart {number} {how}, to keep the result under 1 MB."
        if fitting:
            kept[number], room = fitting, room - len(fitting)
    return [kept[number] for number in sorted(kept)], [cuts[number] for number in sorted(cuts)]


def _spelling(text: str) -> str:
    """Only `force` is an argument of the tools. The others are flags of `tabwright mcp`."""
    return as_flags(text.replace("`force=True`", "overwrite=true"))


def answer_form(answer: Answer) -> dict[str, Any]:
    solution = record_of(answer).solution
    value, cuts = _value(solution.value)
    if len(solution.figures) > MOST_CHARTS:
        cuts.append(f"{MOST_CHARTS} of {len(solution.figures)} charts are attached.")
    printed = "".join(attempt.stdout for attempt in solution.attempts[-1:])
    texts = {part.key: part.text for part in remarks(solution, Words.like(answer.question))}
    texts |= {"reason": answer.reason, "assumptions": answer.assumptions}
    if copies := as_of_lines(record_of(answer), Words.like(answer.question)):
        texts["as_of"] = "\n".join(copies[:-1])
    texts["printed"] = "" if printed.rstrip("\n") == value else printed
    return {
        "id": answer.id,
        "status": answer.status,
        "type": answer.type,
        "value": value,
        "trust": answer.trust,
        "in_words": answer.in_words,
        "cut": cuts,
        **{key: shorten(text, TEXT_CHARACTERS) for key, text in texts.items()},
        "warnings": [{"kind": w.kind, "message": w.message} for w in answer.warnings],
        "receipt": answer.receipt,
        "code": shorten(answer.code, VALUE_CHARACTERS),
        "sandbox": answer.sandbox,
        "usage": asdict(answer.usage),
    }


def dataset_form(dataset: Dataset, settings: Settings, question: str) -> dict[str, Any]:
    """Notes may quote cells, so they are given only when nothing is held back."""
    is_open = settings.is_open
    tables, cuts = [], []
    shown = dataset.tables[:MOST_TABLES]
    if len(dataset.tables) > MOST_TABLES:
        shown = tuple(dataset.without_members()[:MOST_TABLES])
    if len(shown) < len(dataset.tables):
        cuts.append(f"{len(shown)} of {len(dataset.tables)} tables are listed. Name fewer files.")
    most = max(MOST_COLUMNS // len(shown), 20)
    for table in shown:
        notes = [
            {"column": note.column, "kind": note.kind, "message": note.message}
            for note in (table.notes if is_open else ())
        ]
        tables.append(
            {
                "name": table.name,
                "files": [table.origin.address] if table.origin else list(map(str, table.paths)),
                "rows": table.rows if table.is_read else None,
                "columns": [
                    {"name": c.name, "type": c.type}
                    for c in table.columns[: most * (table.is_read or is_open)]
                ],
                "notes": notes[:MOST_NOTES],
            }
        )
        for unit, count, limit in (
            ("columns", len(table.columns), most),
            ("notes", len(notes), MOST_NOTES),
        ):
            if count > limit:
                cuts.append(f"{limit} of the {count:,} {unit} of {table.name} are listed.")
    profile = outline_for_model(dataset, settings, question, PROFILE_CHARACTERS)
    besides = {
        "documents": [d.name for d in dataset.documents[:MOST_TABLES]],
        "skipped": [s.file for s in dataset.skipped[:MOST_TABLES]],
    }
    return besides | {"tables": tables, "profile": profile, "share": settings.share, "cut": cuts}


def _value(value: Value | None) -> tuple[Any, list[str]]:
    if value is None:
        return None, []
    # One item more than is ever given tells whether a list goes on.
    form = value.preview(LIMITS[0][0] + 1)
    for items, characters in LIMITS:
        cut = _cut(form, items, characters)
        if len(json.dumps(cut, ensure_ascii=False)) <= VALUE_CHARACTERS:
            break
    if cut == form:
        return cut, []
    size = f" of {' x '.join(f'{n:,}' for n in value.shape)}" if value.shape else ""
    return cut, [
        f"The value is a {value.type}{size}, cut to {items} rows, columns or items and "
        f"{characters:,} characters a text. Compute a summary, or use save_to for all of it."
    ]


def _cut(form: Any, items: int, characters: int, depth: int = 0) -> Any:
    def inner(item: Any) -> Any:
        return _cut(item, items, characters, depth + 1)

    if isinstance(form, dict | list) and depth > MOST_DEPTH:
        return "[cut]"
    if isinstance(form, dict):
        kept = list(form.items())[: max(items, 2)]  # A table's form has two keys.
        return {shorten(key, characters): inner(item) for key, item in kept}
    if isinstance(form, list):
        return [inner(item) for item in form[:items]]
    return shorten(form, characters) if isinstance(form, str) else form
