"""Settings come from arguments, then TABWRIGHT_<OPTION>, then the TOML file, then defaults."""

import json
import math
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tabwright.errors import InputError
from tabwright.settings import OPTIONS, Option, Settings
from tabwright_common.text import did_you_mean

MAX_VOTES = 15
KEYWORD = "`{name}=`"
SIZE = re.compile(r"(\d+(?:\.\d+)?) ?([kmgt]?)(?:i?b)?", re.IGNORECASE)
FIELD = re.compile(r"([\w-]+(?:\.[\w-]+)*) *= *(.+)", re.DOTALL)
# The log must hold all that the model is told, and which model that was.
OWN_FIELDS = ("model", "messages", "system")
TRUTH = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(
    ("0", "false", "no", "off"), False
)


def home_folder() -> Path:
    return Path(os.environ.get("TABWRIGHT_HOME") or "~/.tabwright").expanduser().absolute()


def resolve(given: Mapping[str, object], recorded: Mapping[str, object] | None = None) -> Settings:
    """`recorded` holds a logged run's options, which only the `given` ones override."""
    home = home_folder()
    path = Path(os.environ.get("TABWRIGHT_CONFIG") or home / "config.toml").expanduser()
    settings = _override(Settings(home), _read_config(path), f"{{name}} in {path}")
    variables = {name: os.environ.get(f"TABWRIGHT_{name.upper()}") or None for name in OPTIONS}
    settings = _override(settings, variables, "TABWRIGHT_{NAME}")
    return override(_override(settings, recorded or {}, KEYWORD), given)


def override(settings: Settings, given: Mapping[str, object]) -> Settings:
    settings = _override(settings, given, KEYWORD)
    if hidden := given.get("hide"):
        settings = replace(settings, hide_given=_listed(hidden))
    if settings.votes > MAX_VOTES:
        raise InputError(f"`votes=` takes at most {MAX_VOTES}.")
    return settings


def _override(settings: Settings, values: Mapping[str, object], origin: str) -> Settings:
    parsed: dict[str, Any] = {}
    for key, value in values.items():
        name = key.replace("-", "_")
        label = origin.replace("{name}", key).replace("{NAME}", name.upper())
        if name not in OPTIONS:
            raise InputError(f"There is no option {label}.{did_you_mean(name, OPTIONS)}")
        if value is not None and value != ():
            try:
                parsed[name] = _parse(OPTIONS[name], value)
            except ValueError as error:
                shown = value[0] if isinstance(value, tuple) and len(value) == 1 else value
                raise InputError(f"{label} takes {error}, not {shown!r}.") from None
    if "hide" in parsed:
        # Hiding one more column must never show another.
        parsed["hide"] = tuple(dict.fromkeys(settings.hide + parsed["hide"]))
    return replace(settings, **parsed) if parsed else settings


def _parse(option: Option, value: object) -> object:
    """Raise a ValueError that says what was wanted."""
    text = str(value).strip()
    match option.kind:
        case "flag" if text.lower() in TRUTH:
            return TRUTH[text.lower()]
        case "flag":
            raise ValueError("true or false")
        case "choice" if text in option.choices:
            return text
        case "choice":
            raise ValueError(" or ".join(option.choices))
        case "count" if text.isdecimal() and int(text) >= option.least:
            return int(text)
        case "count":
            raise ValueError(f"a whole number from {option.least}")
        case "amount":
            return _amount(text)
        case "size" if size := SIZE.fullmatch(text):
            return int(float(size[1]) * 1024 ** " kmgt".index(size[2].lower() or " "))
        case "size":
            raise ValueError("a size such as 512m or 4g")
        case "list" if option.metavar == "NAME=JSON":
            return _request_fields(value)
        case "list" if isinstance(value, Mapping):
            return tuple(f"{name}={item}" for name, item in value.items())
        case "list":
            return _listed(value)
        case _ if option.metavar == "MODEL" and not isinstance(value, str):
            from tabwright.models.base import Model

            if not isinstance(value, Model):
                raise ValueError("a name or a tabwright.Model")
            return value
        case _:
            return str(value)


def _listed(value: object) -> tuple[str, ...]:
    return tuple(map(str, value if isinstance(value, list | tuple | set) else [value]))


def _request_fields(value: object) -> tuple[str, ...]:
    """Give each field as the text of a JSON object, however it was written."""
    try:
        found = [value] if isinstance(value, Mapping) else list(map(_field, _listed(value)))
        if any(fields.keys() & OWN_FIELDS for fields in found):
            raise KeyError
        return tuple(json.dumps(dict(f), sort_keys=True, allow_nan=False) for f in found if f)
    except KeyError:
        raise ValueError(f"fields other than {', '.join(OWN_FIELDS)}") from None
    except (TypeError, ValueError, RecursionError):
        raise ValueError("NAME=VALUE, such as top_p=0.9, or a JSON object") from None


def _field(text: str) -> Any:
    """A dot in the name leads into an object, and a plain word needs no quotes."""
    if text.lstrip().startswith("{"):
        return json.loads(text)
    if not (written := FIELD.fullmatch(text.strip())):
        raise ValueError
    try:
        value = json.loads(written[2].lower() if written[2] in ("True", "False") else written[2])
    except ValueError:
        if written[2].startswith(("{", "[", '"')):
            raise
        value = written[2]
    for name in reversed(written[1].split(".")):
        value = {name: value}
    return value


def _amount(text: str) -> float:
    try:
        amount = float(text)
    except ValueError:
        amount = math.nan
    if not 0 < amount < 1e9:
        raise ValueError("a number above 0")
    return amount


def _read_config(path: Path) -> dict[str, object]:
    if not path.exists() and not os.environ.get("TABWRIGHT_CONFIG"):
        return {}
    import tomllib

    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"The settings in {path} cannot be read: {error}.") from error
