"""This module turns what the guest sent into an Execution, trusting none of it."""

import json
import math
from dataclasses import replace
from typing import Any, TypeVar

from tabwright_common.text import printable
from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.protocol.execution import (
    CodeError,
    Execution,
    Figure,
    Leader,
    PlainChart,
    Receipt,
    RowCount,
    Stop,
)
from tabwright_sandbox.protocol.frames import Message
from tabwright_sandbox.protocol.limits import MAX_OUTPUT_BYTES, MIB
from tabwright_sandbox.protocol.warning import AnswerWarning
from tabwright_sandbox.values.value import MalformedValue, Value

T = TypeVar("T")

_MAX_TEXT_CHARACTERS = 10_000
_MAX_ITEMS = 20_000
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def read_execution(reply: Message, parts: list[bytes], memory_bytes: int) -> Execution:
    """`reply` is the relay's account; `parts` are the kernel's report and its attachments."""
    base = Execution("crashed", "The kernel sent a malformed result.")
    try:
        seconds = _typed(reply["seconds"], float)
        base = replace(
            base,
            stdout=_text(reply["stdout"], MAX_OUTPUT_BYTES + 100),
            stderr=_text(reply["stderr"], MAX_OUTPUT_BYTES + 100),
            seconds=seconds if 0 <= seconds < math.inf else 0.0,
        )
        if reply.get("outcome") == "unavailable":
            raise SandboxError(_text(reply["reason"]))
        if reply.get("outcome") in ("timeout", "memory", "crashed"):
            if reply.get("mishap") in ("lost", "crowded"):
                base = replace(base, mishap=reply["mishap"])
            return replace(base, outcome=reply["outcome"], reason=_text(reply["reason"]))
        report = _typed(json.loads(parts[0]), dict)
        if report["outcome"] in ("error", "memory"):
            return _failure(base, report, memory_bytes)
        if report["outcome"] in ("ok", "looked"):
            return _success(base, report, parts[1:])
        return base
    except (MalformedValue, LookupError, TypeError, ValueError, RecursionError):
        return base


def _failure(base: Execution, report: Message, memory_bytes: int) -> Execution:
    raised = _typed(report["error"], dict)
    error = CodeError(
        _text(raised["type"]),
        _text(raised["message"]),
        _optional_count(raised.get("line")),
        tuple(map(_text, _items(raised.get("columns", [])))),
    )
    reason = f"{error.type}: {error.message}" if error.message else error.type
    if report["outcome"] == "memory":
        reason = f"The code passed the memory limit of {memory_bytes // MIB} MiB. {reason}"
    return replace(base, outcome=report["outcome"], reason=reason, error=error)


def _success(base: Execution, report: Message, blobs: list[bytes]) -> Execution:
    unused = dict(enumerate(blobs))
    value = _value(report.get("value"), unused)
    figures = tuple(_figure(item, unused) for item in _records(report, "figures"))
    stop = _stop(report["stop"]) if "stop" in report else None
    used = _typed(report.get("columns", {}), dict)
    columns = {_text(table): list(map(_text, _items(used[table]))) for table in _items(list(used))}
    return replace(
        base,
        outcome="ok" if value is not None or figures or stop else "looked",
        reason="",
        value=value,
        figures=figures,
        chart_data=_value(report.get("chart_data"), unused),
        stop=stop,
        receipt=Receipt(
            columns,
            tuple(map(_step, _records(report, "steps"))),
            tuple(name for name in columns if name in _typed(report.get("sampled", []), list)),
            tuple(map(_leader, _records(report, "leaders")[:2])),
        ),
        warnings=tuple(map(_warning, _records(report, "warnings"))),
    )


def _value(item: Any, unused: dict[int, bytes]) -> Value | None:
    if item is None:
        return None
    # Each attachment serves once, or a small message could describe a vast value.
    return Value.from_wire(item["tree"], [unused.pop(at) for at in _typed(item["blobs"], list)])


def _figure(item: Message, unused: dict[int, bytes]) -> Figure:
    png = unused.pop(item["png"])
    if not png.startswith(_PNG_SIGNATURE):
        raise ValueError("not a PNG")
    svg = None if item["svg"] is None else unused.pop(item["svg"])
    return Figure(png, svg, _text(item["title"]), item.get("plain") and _plain_chart(item["plain"]))


def _plain_chart(item: Message) -> PlainChart:
    categories, names = (tuple(map(_text, _items(item[key]))) for key in ("categories", "names"))
    series = tuple(
        tuple(v if v is None else _number(v) for v in _items(one)) for one in _items(item["series"])
    )
    sizes = [len(categories)] * len(names)
    if item["kind"] not in ("columns", "bars", "lines") or list(map(len, series)) != sizes:
        raise ValueError("not a chart")
    return PlainChart(item["kind"], categories, names, series, _text(item["value_title"]))


def _leader(item: Message) -> Leader:
    return Leader(_text(item["label"], 200), _number(item["score"]), _text(item["measure"], 200))


def _number(item: object) -> float:
    if not isinstance(item, int | float) or not abs(item) < 1e300:
        raise ValueError("not a number")
    return item


def _stop(item: Any) -> Stop:
    if item["status"] not in ("cannot_answer", "needs_input"):
        raise ValueError("not a way to stop")
    return Stop(item["status"], _text(item["text"]))


def _step(item: Message) -> RowCount:
    return RowCount(
        number=_count(item["number"]),
        line=_count(item["line"]),
        kind=_text(item["kind"]),
        label=_text(item["label"]),
        table=_text(item["table"]),
        rows_in=_count(item["rows_in"]),
        rows_out=_count(item["rows_out"]),
        after=_optional_count(item.get("after")),
        estimated=item.get("estimated") is True,
    )


def _warning(item: Message) -> AnswerWarning:
    values = _plain(_typed(item["values"], dict), depth=4)
    return AnswerWarning(_text(item["kind"]), line=_optional_count(item["line"]), values=values)


def _plain(item: Any, depth: int) -> Any:
    if isinstance(item, dict) and depth:
        return {_text(key): _plain(part, depth - 1) for key, part in list(item.items())[:20]}
    if isinstance(item, list) and depth:
        return [_plain(part, depth - 1) for part in item[:20]]
    return item if item is None or type(item) in (bool, int, float) else _text(item)


def _typed(item: object, kind: type[T]) -> T:
    if not isinstance(item, kind):
        raise TypeError(f"not a {kind.__name__}")
    return item


def _text(item: object, limit: int = _MAX_TEXT_CHARACTERS) -> str:
    text = _typed(item, str)
    return printable(text[:limit]) + (" [cut]" if len(text) > limit else "")


def _count(item: object) -> int:
    if type(item) is not int or not 0 <= item < 2**63:
        raise ValueError("not a count")
    return item


def _optional_count(item: object) -> int | None:
    return None if item is None else _count(item)


def _items(item: object) -> list[Any]:
    return _typed(item, list)[:_MAX_ITEMS]


def _records(report: Message, name: str) -> list[Message]:
    return [_typed(item, dict) for item in _items(report.get(name, []))]
