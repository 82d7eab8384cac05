"""Answers about data files that you can defend.

answer = tabwright.ask("orders.csv", "Which region sold most?")
answer.value, answer.code, answer.warnings
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tabwright.types.errors import InputError, TabwrightError, UnavailableError
from tabwright.types.version import VERSION

if TYPE_CHECKING:
    from tabwright.api.answer import Answer
    from tabwright.api.session import Session, ask

__version__ = VERSION
__all__ = ["Answer", "InputError", "Session", "TabwrightError", "UnavailableError", "ask"]

# Loaded on first use, so that `tabwright --help` stays quick.
_HOMES = {"Answer": "answer", "Session": "session", "ask": "session"}


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext tabwright` calls this."""
    import_module("tabwright.magic").register(shell)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tabwright' has no attribute {name!r}")
    return getattr(import_module(f"tabwright.api.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
