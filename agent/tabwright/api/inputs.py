"""What the user typed is checked here, before any file is read or any model is called."""

from collections.abc import Mapping, Sequence
from importlib.util import decode_source
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from tabwright.core.sql import Query
from tabwright.errors import InputError
from tabwright.records.plan import InvalidPlanError, Plan
from tabwright.records.typed_plan import plan_from_form, plan_from_text
from tabwright_common.encoding import decode

PlanFile = str | PathLike[str] | Mapping[str, object] | Sequence[object] | Plan
MAX_QUESTION = 8_000
MAX_FILE_BYTES = 1 << 20


def checked_question(question: object) -> str:
    if not isinstance(question, str) or not question.strip():
        raise InputError('The question is empty. Ask one, such as "Which region sold most?".')
    if len(question) > MAX_QUESTION:
        raise InputError(f"The question is longer than {MAX_QUESTION:,} characters. Shorten it.")
    # Bytes that are not UTF-8 reach Python as lone surrogates, which no request can carry.
    return question.strip().encode(errors="replace").decode()


def read_script(source: Path | BinaryIO) -> str:
    """Decode a script as Python does: as UTF-8, unless its first lines name an encoding."""
    name = f"script {source}" if isinstance(source, Path) else "script on standard input"
    try:
        if isinstance(source, Path) and source.suffix.lower() == ".sql":
            return Query(decode(_read(source, name)))
        return decode_source(_read(source, name))
    except (SyntaxError, UnicodeError) as error:
        raise InputError(
            f"The {name} is not UTF-8. Save it as UTF-8, or name its encoding in a first line "
            "such as `# coding: cp1252`."
        ) from error


def read_plan(plan: PlanFile) -> Plan:
    if isinstance(plan, Plan):
        return plan
    name = f"plan {plan}" if isinstance(plan, str | PathLike) else "plan"
    try:
        if isinstance(plan, str | PathLike):
            return plan_from_text(decode(_read(Path(plan), name)))
        return plan_from_form(dict(plan) if isinstance(plan, Mapping) else list(plan))
    except (InvalidPlanError, RecursionError) as error:
        raise InputError(f"The {name} is not valid: {error}.") from error


def _read(source: Path | BinaryIO, name: str) -> bytes:
    try:
        with source.open("rb") if isinstance(source, Path) else source as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"The {name} cannot be read: {error.strerror}.") from error
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"The {name} is larger than 1 MB. Is it the right file?")
    if not content.strip():
        raise InputError(f"The {name} is empty.")
    return content
