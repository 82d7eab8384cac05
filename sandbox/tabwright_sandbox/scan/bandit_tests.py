"""This module runs the chosen tests of bandit on each call."""

import ast
import builtins
import functools
import importlib.util
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from tabwright_sandbox.scan.violation import Violation, one_line

# Deserialising, temporary files, eval, URLs, telnet and FTP. The rest would reject `random`,
# `assert`, md5 or a variable called `token`.
_BLACKLISTS = {"B301", "B302", "B306", "B307", "B310", "B312", "B321"}
_SHELL_TESTS = (
    "subprocess_popen_with_shell_equals_true",
    "subprocess_without_shell_equals_true",
    "start_process_with_a_shell",
    "start_process_with_no_shell",
)


def run(calls: Sequence[tuple[ast.Call, str, int]]) -> Iterator[Violation]:
    """Each call comes with its function's full name and its line."""
    if not calls:
        return
    context_type, tests = _tests()
    for call, name, line in calls:
        context = context_type(
            {"node": call, "call": call, "qualname": name, "name": name.rpartition(".")[2]}
        )
        for test in tests:
            try:
                issue = test(context)
            except (TypeError, LookupError):
                # bandit cannot read some literals, such as a set of tuples, and skips them too.
                continue
            if issue:
                message = f"`{one_line(name)}`: {issue.text.rstrip('.')}."
                advice = "Remove the call and compute from the loaded tables."
                yield Violation(line, f"bandit-{_test_id(issue, test)}", f"{message} {advice}")
                break


def _test_id(issue: Any, test: Any) -> str:
    return str(issue.test_id or getattr(test, "func", test)._test_id)


@functools.cache
def _tests() -> tuple[Any, list[Callable[[Any], Any]]]:
    try:
        return _choose(_load_alone)
    except (ImportError, AttributeError, OSError):
        return _choose(importlib.import_module)


def _choose(load: Callable[[str], Any]) -> tuple[Any, list[Callable[[Any], Any]]]:
    entries = load("bandit.blacklists.calls").gen_blacklist()["Call"]
    chosen = {"Call": [entry for entry in entries if entry["id"] in _BLACKLISTS]}
    shell = load("bandit.plugins.injection_shell")
    config = shell.gen_config("shell_injection")
    return load("bandit.core.context").Context, [
        functools.partial(load("bandit.core.blacklisting").blacklist, config=chosen),
        load("bandit.plugins.exec").exec_used,
        *(functools.partial(getattr(shell, name), config=config) for name in _SHELL_TESTS),
    ]


@functools.cache
def _load_alone(name: str) -> ModuleType:
    """One of bandit's modules, without running the `__init__` of its packages.

    Those load every plugin and formatter, with rich, yaml and stevedore, which takes ten times as
    long as the tests that we use. `sys.modules` is left alone, so `import bandit` still works.
    """
    package = importlib.util.find_spec("bandit")
    if package is None or package.origin is None:
        raise ImportError("bandit is not installed")
    path = Path(package.origin).parent.joinpath(*name.split(".")[1:])
    module = ModuleType(name)
    if name == "bandit":
        for part in ("constants", "issue"):
            vars(module).update(vars(_load_alone(f"bandit.core.{part}")))
    elif not path.is_dir():
        spec = importlib.util.spec_from_file_location(name, path.with_suffix(".py"))
        assert spec and spec.loader
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import_alone}
        spec.loader.exec_module(module)
    return module


def _import_alone(name: str, scope: Any, local: Any, parts: Any = (), level: int = 0) -> Any:
    if name.partition(".")[0] != "bandit":
        return __import__(name, scope, local, parts, level)
    module = _load_alone(name if parts else "bandit")
    for part in parts or ():
        if not hasattr(module, part):
            setattr(module, part, _load_alone(f"{name}.{part}"))
    return module
