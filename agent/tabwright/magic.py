"""`%%ask` asks about the DataFrames of a notebook. `%load_ext tabwright` registers it."""

import argparse
import keyword
import re
import shlex
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell

from tabwright import Answer, Session
from tabwright.errors import InputError, TabwrightError
from tabwright.settings import OPTIONS
from tabwright.views.options import as_flags

MOST_UNNAMED = 8


def register(shell: InteractiveShell) -> None:
    shell.magics_manager.register_function(_Asker(shell).ask, "cell", "ask")


class _Asker:
    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell
        self._talk: Session | None = None

    def ask(self, line: str, cell: str) -> Answer:
        """Answer the question in this cell from DataFrames, which are never changed.

            %%ask [FRAME ...] [--to NAME] [--follow-up] [options of `tabwright ask`]
            Which region sold most?

        With no FRAME, all of the notebook's DataFrames are used. `--to` keeps the answer in a
        variable. `--follow-up` builds on the previous %%ask.
        """
        try:
            options = vars(_parser().parse_intermixed_args(_words(line)))
            names, target, follows = (options.pop(key) for key in ("frames", "to", "follow_up"))
            if target is not None and (not target.isidentifier() or keyword.iskeyword(target)):
                raise InputError(f"--to takes the name of a variable, not {target!r}.")
            given = {name: value for name, value in options.items() if value is not None}
            answer = self._answer(cell, names, given, follows)
        except TabwrightError as error:
            # IPython shows this kind of error as one line, and still stops "Run all".
            raise UsageError(as_flags(" ".join(str(error).splitlines()))) from None
        if target:
            self._shell.user_ns[target] = answer
        return answer

    def _answer(
        self, question: str, names: Sequence[str], given: dict[str, Any], follows: bool
    ) -> Answer:
        if not follows:
            self._talk, given = Session(self._frames(names, question), resumable=False, **given), {}
        elif self._talk is None:
            raise InputError("There is no earlier %%ask to follow up. Leave out --follow-up.")
        elif names:
            raise InputError(f"A follow-up keeps the earlier data: drop {names[0]}.")
        try:
            return self._talk.ask(question, **given)
        finally:
            # A notebook stays open for days, and should not hold a sandbox all that time.
            self._talk.release()

    def _frames(self, names: Sequence[str], question: str) -> dict[str, Any]:
        variables = self._shell.user_ns
        pandas = sys.modules.get("pandas")
        frames = {
            name: value
            for name, value in variables.items()
            if pandas and isinstance(value, pandas.DataFrame) and not name.startswith("_")
        }
        for name in names:
            if not pandas or not isinstance(variables.get(name), pandas.DataFrame | pandas.Series):
                known = f"There are: {', '.join(frames)}." if frames else "Load one first."
                raise InputError(f"{name} is not a DataFrame of this notebook. {known}")
        chosen = list(names) or _by_default(list(frames), question)
        # The first table is also `df`, so the user's own `df` has to come first.
        return {name: variables[name] for name in sorted(chosen, key=lambda name: name != "df")}


def _by_default(names: list[str], question: str) -> list[str]:
    if not names:
        raise InputError("This notebook has no DataFrame yet. Load one, as with pd.read_csv.")
    mentioned = [
        name
        for name in names
        if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", question, re.ASCII | re.IGNORECASE)
    ]
    if len(names) <= MOST_UNNAMED:
        return sorted(names, key=lambda name: name not in mentioned)
    if not mentioned:
        raise InputError(f"There are {len(names)} DataFrames. Name those to use: %%ask {names[0]}")
    return mentioned


def _words(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    # Backslashes stay, for Windows paths.
    lexer.whitespace_split, lexer.escape = True, ""
    try:
        return list(lexer)
    except ValueError as error:
        raise InputError(f"The %%ask line cannot be read: {error}.") from None


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See %%ask? for help.")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser("%%ask", add_help=False, allow_abbrev=False)
    parser.add_argument("frames", nargs="*", type=lambda name: name.rstrip(","))
    parser.add_argument("--to")
    parser.add_argument("--follow-up", action="store_true")
    for name, option in OPTIONS.items():
        flag = f"--{name.replace('_', '-')}"
        if option.kind == "flag" and option.group != "reading":
            parser.add_argument(flag, action=argparse.BooleanOptionalAction)
        elif option.group != "reading":
            parser.add_argument(flag, action="append" if option.kind == "list" else "store")
    return parser
