"""This module writes an exception that the code raised, as a report for the host."""

import errno
import traceback
from collections.abc import Iterable, Mapping

import pandas as pd

from ..protocol.frames import Message
from ..protocol.limits import MAX_SCRATCH_BYTES, MIB, past_spill_limit
from . import sql

_MAX_MESSAGE_CHARACTERS = 4000
_MAX_COLUMNS = 5000


def describe_failure(error: BaseException, filename: str, names: Mapping[str, object]) -> Message:
    stack = list(traceback.walk_tb(error.__traceback__))
    own = [(frame, line) for frame, line in stack if frame.f_code.co_filename == filename]
    line = own[-1][1] if own else None
    if isinstance(error, SyntaxError) and error.filename == filename:
        line, message = error.lineno, error.msg
    else:
        message = _message(error)
    if (advice := _lack_of_room(error, message)) is not None:
        failure = {"type": "MemoryError", "message": advice, "line": line}
        return {"outcome": "memory", "error": failure}
    if advice := _lack_of_disk(error, message):
        return {
            "outcome": "error",
            "error": {"type": "SpillLimit", "message": advice, "line": line},
        }
    # The frame that the failing call was made on may have no name in the code.
    in_hand = [frame.f_locals.get("self") for frame, _ in stack]
    in_hand += own[-1][0].f_locals.values() if own else ()
    columns = _column_names([*in_hand, *names.values()])
    failure = {"type": type(error).__name__, "message": message, "line": line}
    return {"outcome": "error", "error": {**failure, "columns": columns}}


def _lack_of_room(error: BaseException, message: str) -> str | None:
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return message
    if _is_from_duckdb(error, message, "Out of Memory") and not _lack_of_disk(error, message):
        # DuckDB's own advice is to change settings, which the code may not.
        return "The query, or the rows that it returns, do not fit. Aggregate them in SQL."
    return None


def _lack_of_disk(error: BaseException, message: str) -> str | None:
    passed = ("max_temp_directory_size", "no temporary directory", "File too large")
    if _is_from_duckdb(error, message, *passed):
        return past_spill_limit(sql.room.spill_bytes)
    if _is_from_duckdb(error, message, "No space left on device"):
        return "The query does not fit in memory, and the disk that it spills to is full."
    return None


def _is_from_duckdb(error: BaseException, message: str, *signs: str) -> bool:
    """Arrow passes DuckDB's errors on as its own, while it fetches rows."""
    kinds = ("Out of Memory Error", "IO Error")
    is_duckdb = "duckdb" in type(error).__module__ or isinstance(error, OSError)
    return is_duckdb and message.startswith(kinds) and any(sign in message for sign in signs)


def _message(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return "The code called exit(). Let it run to its end, and set `result`."
    try:
        message = str(error)
    except Exception:
        message = ""
    if len(message) > _MAX_MESSAGE_CHARACTERS:
        message = message[:_MAX_MESSAGE_CHARACTERS] + " [cut]"
    if isinstance(error, OSError) and error.errno in (errno.EFBIG, errno.ENOSPC):
        message += f". The sandbox's scratch space is full ({MAX_SCRATCH_BYTES // MIB} MiB)."
    elif isinstance(error, PermissionError):
        message += ". The sandbox allows no outside files, no network and no other processes."
    elif "TableOnDisk" in message and sql.on_disk:
        message += f". {sql.reduce_first(next(iter(sql.on_disk)))}"
    return message


def _column_names(objects: Iterable[object]) -> list[str]:
    names: dict[str, None] = {}
    for item in objects:
        if issubclass(type(item), pd.DataFrame | sql.TableOnDisk):
            # A frame whose constructor failed has no columns yet.
            labels = getattr(item, "columns", ())[:_MAX_COLUMNS]
            names.update(dict.fromkeys(str(label)[:200] for label in labels))
            if len(names) >= _MAX_COLUMNS:
                break
    return list(names)[:_MAX_COLUMNS]
