"""This module words a warning from its kind and values, by the sentences in warnings.toml."""

from dataclasses import asdict, replace
from typing import Any

from tabwright.views.notes import column_in_front
from tabwright.views.wording import ENGLISH, Words
from tabwright_datasets.table import Note
from tabwright_sandbox.protocol.warning import AnswerWarning, warn


def warning_of(kind: str, /, **values: object) -> AnswerWarning:
    """Make a warning on the host. `warn` says what its values may be."""
    return worded(warn(kind, None, **values))


def warning_from(note: Note, table: str | None) -> AnswerWarning:
    """Make a warning of a doubt that the reader of a file had."""
    cells = {"text": note.message, "note": asdict(note)}
    return warning_of(note.kind, table=table, column=column_in_front(note), cells=cells)


def worded(
    warning: AnswerWarning, words: Words = ENGLISH, /, *, advice: bool = True, **more: Any
) -> AnswerWarning:
    """Give the warning with its message in a language. One from an old log stays as it is.

    Without `advice` it states the fact, and leaves out what the analyst could do about it.
    """
    if warning.values is None:
        return warning
    values = warning.values | more
    try:
        cells = values.get("cells", {})
        if "note" in cells:
            cells = cells | {"text": Note(**cells["note"]).text(words.language, advice=advice)}
        message = _sentence(warning, words, values | cells | {"advice": advice})
        masked = _sentence(warning, words, values | {"advice": advice})
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        # The values may come from the sandbox, or from a log that another release wrote.
        unreadable = warn("not_checked", error=type(error).__name__)
        return warning if warning.message else worded(unreadable, words)
    return replace(warning, message=message, masked=masked, values=values)


def _sentence(warning: AnswerWarning, words: Words, values: dict[str, Any]) -> str:
    key = ".".join(filter(None, ("warning", warning.kind, str(values.get("case") or ""))))
    place = words("warning.place", line=warning.line, earlier=values.get("earlier"))
    whole = "text" in values | values.get("cells", {})
    key = "warning.other" if whole or not words.has(key) else key
    # Only a lower layer's own message is translated, never a cell that reads like one.
    said = {name: words.translated(values[name]) for name in ("reason", "text") if values.get(name)}
    text = words(key, **values | said | {"place": place, "kind": warning.kind})
    facts = {"step": values.get("step"), "sampled": values.get("sampled")}
    return words("warning.in_step", text=text, **facts)
