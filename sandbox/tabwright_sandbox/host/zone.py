"""This module gives a guest the host's time zone, with its rules for daylight saving."""

import os
import time
import zoneinfo
from pathlib import Path

from tabwright_sandbox.host.folder import make_readable_folder

_FOLDER, _UNNAMED = "zoneinfo", "Local"
_SYSTEM_ZONE = "/etc/localtime"


def share_zone(data: Path, seen_as: str) -> dict[str, str]:
    """Copy the zone's file into the folder `data`, and give the variables that lead to it."""
    setting = os.environ.get("TZ", _SYSTEM_ZONE).removeprefix(":")
    for folder in filter(None, (os.environ.get("TZDIR"), *zoneinfo.TZPATH, os.sep)):
        path = Path(folder, setting)
        try:
            if not path.is_file() or not (rules := path.read_bytes()).startswith(b"TZif"):
                continue
            # Libraries with their own rules, such as dateutil, go by the name.
            name = path.resolve().as_posix().partition("/zoneinfo/")[2] or _UNNAMED
            copy = data / _FOLDER / name
            for parent in reversed(copy.relative_to(data).parents[:-1]):
                if not (data / parent).exists():
                    make_readable_folder(data / parent)
            copy.write_bytes(rules)
            copy.chmod(0o644)
        except OSError:
            continue
        return {"TZ": name, "TZDIR": f"{seen_as}/{_FOLDER}"}
    if "TZ" in os.environ and os.name == "posix":
        return {"TZ": setting}  # It spells its rules out, as in "EST5EDT,M3.2.0,M11.1.0".
    # A system without such files, as Windows is, tells only today's offset.
    minutes_west = -time.localtime().tm_gmtoff // 60
    hours, minutes = divmod(abs(minutes_west), 60)
    zone = f"LOCAL{'-' if minutes_west < 0 else '+'}{hours}:{minutes:02}"
    return {"TZ": zone if minutes_west else "UTC0"}
