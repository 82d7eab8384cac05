"""An older pandas gives wrong answers without an error, so tabwright refuses to load beside it."""

import os
import re
import sys
from importlib.machinery import PathFinder
from itertools import pairwise

LEAST_VERSION = (3, 1)
_UNAVAILABLE = 3


def refuse_old_pandas() -> None:
    """A program gets an ImportError. The command, whose `main` has not begun, exits."""
    if not (problem := _problem()):
        return
    program = os.path.splitext(os.path.basename(sys.argv[0] if sys.argv else ""))[0]
    if program == "tabwright" or ("-m", "tabwright") in pairwise(sys.orig_argv):
        print(f"Error: {problem}", file=sys.stderr)
        sys.exit(_UNAVAILABLE)
    raise ImportError(problem)


def _problem() -> str:
    least = ".".join(map(str, LEAST_VERSION))
    needs = f"tabwright needs pandas {least} or later"
    if _is_old(installed := _installed_version()):
        return (
            f"{needs}, but this Python has pandas {installed}, with which dates would stay text. "
            f'Upgrade it with `{sys.executable} -m pip install "pandas>={least}"`. If other work '
            "needs the old one, install tabwright in a virtual environment of its own."
        )
    if _is_old(loaded := getattr(sys.modules.get("pandas"), "__version__", "")):
        return f"{needs}, but pandas {loaded} is still loaded. Restart Python, or the kernel."
    return ""


def _is_old(version: str) -> bool:
    numbers = re.match(r"(\d+)\.(\d+)", version)
    return numbers is not None and tuple(map(int, numbers.groups())) < LEAST_VERSION


def _installed_version() -> str:
    """Read it from a folder's name. Importing pandas, or importlib.metadata, is far slower."""
    spec = PathFinder.find_spec("pandas")
    if not (spec and spec.origin):
        return ""
    try:
        names = os.listdir(os.path.dirname(os.path.dirname(spec.origin)))
    except OSError:
        return ""
    found = (name.split("-")[1] for name in names if name.startswith("pandas-"))
    versions = [text.removesuffix(".dist").removesuffix(".egg") for text in found]
    # An upgrade that was cut short can leave the old version's folder behind.
    return min(versions, key=_is_old, default="")
