"""This module writes a note of the file reader for someone who sees it apart from its table."""

from tabwright.views.wording import Words
from tabwright_datasets.table import Note


def note_text(note: Note, words: Words, *, advice: bool = True) -> str:
    """Without `advice` it states the fact, and leaves out what the analyst could do about it."""
    text = note.text(words.language, advice=advice)
    return words("labelled", label=note.column, text=text) if column_in_front(note) else text


def column_in_front(note: Note) -> str | None:
    """Give the note's column, unless its sentence opens with that name."""
    return None if note.message.startswith(repr(note.column)) else note.column
