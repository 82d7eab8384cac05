"""The static scan saves a run and gives a clear reason, but the sandbox is the boundary."""

import ast
import re
import threading
import warnings
from collections.abc import Collection, Mapping
from types import MappingProxyType

from tabwright_sandbox.scan import bandit_tests
from tabwright_sandbox.scan.checks import Checker
from tabwright_sandbox.scan.names import TooInvolved
from tabwright_sandbox.scan.violation import Violation, one_line

__all__ = ["MAX_CODE_CHARACTERS", "Violation", "scan", "warm_up"]

MAX_CODE_CHARACTERS = 200_000
_MAX_FINDINGS = 20
_MAGIC = re.compile(r"\s*(?:[\w, ]+=\s*)?(?:!|%%?[A-Za-z])|\s*\?|\s*[\w.]+\?\??\s*$")
_SHELL_COMMAND = re.compile(r"\s*(?:(?:ls|pwd)\s*$|(?:ls|cd|rm|mkdir) +[-/~.]\S+\s*$|pip +\w)")
_FILE_NAME = "<scanned code>"
# Python 3.11 keeps the parser's depth count where all threads share it.
_LOCK = threading.Lock()

# The compiler's warnings about the code are for the kernel to give.
warnings.filterwarnings("ignore", module=_FILE_NAME)


def scan(
    code: str, *, tables: Mapping[str, str] = MappingProxyType({}), allow: Collection[str] = ()
) -> tuple[Violation, ...]:
    """Give the reasons to reject `code`, in line order; none means that it is accepted.

    `tables` maps each loaded file's name to its variable. `allow` names further top-level modules.
    """
    if len(code) > MAX_CODE_CHARACTERS:
        problem = f"The code is longer than {MAX_CODE_CHARACTERS:,} characters."
        return (
            Violation(1, "size", f"{problem} Compute from the loaded tables; don't retype them."),
        )
    code = code.removeprefix("\ufeff")
    if _SHELL_COMMAND.match(code) and code.strip() not in tables.values():
        return (_magic(1),)
    try:
        with _LOCK:
            tree = ast.parse(code, _FILE_NAME)
            checker = Checker(tree, tables, allow, _FILE_NAME)
            # Some mistakes, such as `return` outside a function, show only when compiling.
            compile(code, _FILE_NAME, "exec", dont_inherit=True)
            violations = checker.violations()
            lines = {violation.line for violation in violations}
            violations += [f for f in bandit_tests.run(checker.calls) if f.line not in lines]
    except SyntaxError as error:
        return (_unparsed(code, error),)
    except ValueError:
        problem = "The code holds a null byte or a broken character. Remove it."
        return (Violation(1, "syntax", problem),)
    except (TooInvolved, RecursionError, MemoryError):
        problem = "The code is nested too deeply to check. Split it into simple statements."
        return (Violation(1, "size", problem),)
    return tuple(sorted(dict.fromkeys(violations), key=lambda f: f.line)[:_MAX_FINDINGS])


def warm_up() -> None:
    scan("pd.isna(0)")


def _magic(line: int) -> Violation:
    problem = "IPython magics and shell commands are not available."
    return Violation(line, "magic", f"{problem} Remove the line and write plain Python.")


def _unparsed(code: str, error: SyntaxError) -> Violation:
    number = error.lineno or 1
    line = "".join(re.split(r"\r\n?|\n", code)[number - 1 : number])
    if _MAGIC.match(line[:200]):
        return _magic(number)
    where = f" in `{one_line(line.strip())}`" if line.strip() else ""
    problem = f"{type(error).__name__}: {one_line(error.msg, 200)}{where}."
    return Violation(number, "syntax", f"{problem} Correct it so that it is valid Python.")
