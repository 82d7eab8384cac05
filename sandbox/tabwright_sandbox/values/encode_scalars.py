"""This module writes single values as nodes of the tree."""

import datetime as dt
import math
import re
import sys
import zoneinfo
from decimal import Decimal
from fractions import Fraction
from typing import Any

from .limits import ITEM_BYTES, MAX_INTEGER_BITS, ValueRefused
from .scalars import scalar_python

NOT_SCALAR = object()
_SURROGATE = re.compile("[\ud800-\udfff]")
# Classes whose text is their whole meaning.
_SHOWN_AS_TEXT = {
    "BaseOffset",
    "ContrastResults",
    "ExtensionDtype",
    "PurePath",
    "SimpleTable",
    "Summary",
    "TukeyHSDResults",
    "UUID",
    "dtype",
    "relativedelta",
    "tzinfo",
}


def clean_text(text: str) -> str:
    """Half a surrogate pair cannot be written as UTF-8, so it becomes the replacement mark."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def size(node: Any) -> int:
    """Give at least the length of the node as UTF-8 JSON, escapes aside."""
    if type(node) is str:
        return ITEM_BYTES + (len(node) if node.isascii() else len(node.encode()))
    if type(node) is dict:
        return ITEM_BYTES + len(str(node))
    return ITEM_BYTES + 8 * (type(node) is float)


def encode(obj: Any) -> Any:
    if obj is None or isinstance(obj, bool):
        return obj
    if isinstance(obj, str):
        return clean_text(str.__str__(obj))
    if isinstance(obj, float):
        return float(obj) if math.isfinite(obj) else {"t": "float", "v": str(float(obj))}
    if isinstance(obj, int):
        return int(obj) if abs(obj) < 2**53 else {"t": "int", "v": str(_bounded(obj))}
    if type(obj) in (list, dict, tuple):
        return NOT_SCALAR
    if (pd := sys.modules.get("pandas")) and (node := _pandas_scalar(pd, obj)):
        return node
    if (np := sys.modules.get("numpy")) and isinstance(obj, np.generic):
        return _numpy_scalar(np, obj)
    return _other_scalar(obj)


def _bounded(number: int) -> int:
    if number.bit_length() > MAX_INTEGER_BITS:
        raise ValueRefused("The result has more than 4,000 digits. Return its logarithm instead.")
    return int(number)


def _pandas_scalar(pd: Any, obj: Any) -> dict[str, Any] | None:
    if obj is pd.NA or obj is pd.NaT:
        return {"t": "missing", "v": "NA" if obj is pd.NA else "NaT"}
    if isinstance(obj, pd.Timestamp):
        if not dt.MINYEAR <= obj.year <= dt.MAXYEAR:
            raise ValueRefused("A date lies outside the years 1 to 9999. Check its unit.")
        return {"t": "timestamp", "v": obj.isoformat(), "zone": _zone_name(obj)}
    if isinstance(obj, pd.Timedelta):
        nanoseconds = (obj.days * 86_400 + obj.seconds) * 10**9 + obj.microseconds * 1000
        return _duration(nanoseconds + obj.nanoseconds)
    if isinstance(obj, pd.Period):
        return {"t": "period", "v": str(obj), "ordinal": obj.ordinal, "freq": obj.freqstr}
    if isinstance(obj, pd.Interval):
        ends = [encode(obj.left), encode(obj.right)]
        return {"t": "interval", "v": str(obj), "ends": ends, "closed": obj.closed}
    return None


def _duration(nanoseconds: int) -> dict[str, Any]:
    if abs(nanoseconds) // (86_400 * 10**9) >= dt.timedelta.max.days:
        raise ValueRefused("A duration is longer than a billion days. Check its unit.")
    return {"t": "duration", "v": str(nanoseconds)}


def _numpy_scalar(np: Any, obj: Any) -> Any:
    if isinstance(obj, np.datetime64 | np.timedelta64):
        import pandas as pd

        try:
            return encode((pd.Timestamp if obj.dtype.kind == "M" else pd.Timedelta)(obj))
        except ValueError:
            return str(obj)
    if isinstance(obj, np.floating):
        # By way of its text, so that float32's 0.1 does not become 0.10000000149.
        return encode(float(str(obj)))
    if isinstance(obj, np.complexfloating):
        return encode(complex(obj))
    return NOT_SCALAR if obj.dtype.names else encode(obj.item())


def _other_scalar(obj: Any) -> Any:
    match obj:
        case dt.datetime():
            return {"t": "datetime", "v": obj.isoformat(), "zone": _zone_name(obj)}
        case dt.date():
            return {"t": "date", "v": obj.isoformat()}
        case dt.time():
            return {"t": "time", "v": obj.isoformat()}
        case dt.timedelta():
            return _duration(obj // dt.timedelta(microseconds=1) * 1000)
        case Decimal() if not obj.is_finite():
            return encode(math.nan if obj.is_nan() else float(obj))
        case Decimal():
            _bounded(1 << min(abs(obj.adjusted()) * 10 // 3, MAX_INTEGER_BITS))
            return {"t": "decimal", "v": str(obj)}
        case Fraction():
            return {"t": "fraction", "v": f"{_bounded(obj.numerator)}/{_bounded(obj.denominator)}"}
        case complex():
            return {"t": "complex", "v": str(obj)} if obj.imag else encode(obj.real)
        case bytes() | bytearray():
            return obj.decode(errors="backslashreplace")
        case type() if obj.__module__ in ("builtins", "numpy", "datetime", "pandas"):
            return obj.__name__
    if any(base.__name__ in _SHOWN_AS_TEXT for base in type(obj).__mro__):
        return clean_text(str(obj))
    return NOT_SCALAR


def _zone_name(moment: dt.datetime) -> str | None:
    return getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)


def restore(node: dict[str, Any]) -> Any:
    import pandas as pd

    text = node["v"]
    match node["t"]:
        case "missing":
            return pd.NA if text == "NA" else pd.NaT
        case "timestamp":
            stamp = pd.Timestamp(text)
            return stamp.tz_convert(node["zone"]) if node["zone"] else stamp
        case "datetime":
            moment = dt.datetime.fromisoformat(text)
            return moment.astimezone(zoneinfo.ZoneInfo(node["zone"])) if node["zone"] else moment
        case "duration":
            microseconds, rest = divmod(int(text), 1000)
            return pd.Timedelta(int(text) if rest else dt.timedelta(microseconds=microseconds))
        case "period":
            return pd.PeriodIndex.from_ordinals([node["ordinal"]], freq=node["freq"])[0]
        case "interval":
            left, right = (restore(end) if type(end) is dict else end for end in node["ends"])
            return pd.Interval(left, right, node["closed"])
        case "float" | "complex":
            return float(text) if node["t"] == "float" else complex(text)
    return scalar_python(node)
