"""This schema says what a dictionary may hold."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    TypeAdapter,
    ValidationError,
    with_config,
)
from typing_extensions import TypedDict

from ..errors import DataError
from ..options import ReadOptions
from ..sheet_layout import parse_range

_STRICT = ConfigDict(strict=True, extra="forbid")
Bound = int | FiniteFloat | date | datetime | str
ADVICE = {
    "extra_forbidden": "is not a known setting. See the manual's page on the dictionary.",
    "bool_type": "must be true or false.",
    "string_type": "must be text in quotes.",
    "dict_type": "must be a table, written in [brackets].",
}


@with_config(_STRICT)
class ColumnEntry(TypedDict, total=False):
    meaning: str
    type: Literal["text", "number", "date"]
    decimal: Literal[".", ","]
    dayfirst: bool
    format: str
    min: Bound
    max: Bound
    missing: list[int | FiniteFloat | str]
    strip: bool
    replace: dict[str, str]


def _with_valid_range(text: str) -> str:
    parse_range(text)
    return text


@with_config(_STRICT)
class PartEntry(TypedDict, total=False):
    encoding: str
    sep: str
    decimal: Literal[".", ","]
    dayfirst: bool
    header_row: int
    header_rows: Annotated[int, Field(ge=0, le=20)]
    range: Annotated[str, AfterValidator(_with_valid_range)]
    meaning: str
    unique: list[str | list[str]]
    drop_duplicates: bool
    columns: dict[str, ColumnEntry]


def _with_valid_options(entry: Any) -> Any:
    ReadOptions(**{key: entry[key] for key in ReadOptions.__dataclass_fields__ if key in entry})
    return entry


@with_config(_STRICT)
class FileEntry(PartEntry, total=False):
    sheet: str
    parts: dict[str, Annotated[PartEntry, AfterValidator(_with_valid_options)]]


@with_config(_STRICT)
class Contents(TypedDict, total=False):
    version: int
    notes: list[str]
    terms: dict[str, str]
    files: dict[str, Annotated[FileEntry, AfterValidator(_with_valid_options)]]


_SCHEMA = TypeAdapter(Contents)


def first_fault(document: dict[str, Any]) -> str | None:
    try:
        _SCHEMA.validate_python(document)
    except DataError as error:
        return str(error)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(
            key if str(key).isidentifier() else repr(key) for key in map(str, fault["loc"])
        )
        return f"{place} " + ADVICE.get(fault["type"], f"is wrong. {fault['msg']}.")
    return None
