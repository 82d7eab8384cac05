"""tabwright gives answers about data files that you can defend.

answer = tabwright.ask("orders.csv", "Which region sold most?")
answer.value, answer.code, answer.warnings
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tabwright.errors import CancelledError, InputError, TabwrightError, UnavailableError
from tabwright.version import VERSION

if TYPE_CHECKING:
    from tabwright import events
    from tabwright.api.answer import Answer
    from tabwright.api.batch import BatchResult, batch
    from tabwright.api.data import describe
    from tabwright.api.log import Replay, replay
    from tabwright.api.notebook import notebook
    from tabwright.api.options import Options
    from tabwright.api.session import Session, ask, run
    from tabwright.core.caller import Cancellation
    from tabwright.core.checks import CheckedAnswer
    from tabwright.core.user import User
    from tabwright.models.base import Model
    from tabwright.records.attempt import Attempt
    from tabwright.records.calls import Prompt, Reply, Usage
    from tabwright.workflows.notebook.outcome import Notebook
    from tabwright_datasets import Dataset, Reader
    from tabwright_sandbox.protocol.warning import AnswerWarning

__version__ = VERSION
__all__ = [
    "Answer",
    "AnswerWarning",
    "Attempt",
    "BatchResult",
    "Cancellation",
    "CancelledError",
    "CheckedAnswer",
    "Dataset",
    "InputError",
    "Model",
    "Notebook",
    "Options",
    "Prompt",
    "Reader",
    "Replay",
    "Reply",
    "Session",
    "TabwrightError",
    "UnavailableError",
    "Usage",
    "User",
    "ask",
    "batch",
    "describe",
    "events",
    "notebook",
    "replay",
    "run",
]
# Each module is loaded on first use, so that a command starts quickly.
_HOMES = {
    "tabwright.api.answer": "Answer AnswerWarning Attempt Usage",
    "tabwright.api.batch": "BatchResult batch",
    "tabwright.api.data": "Dataset describe",
    "tabwright.api.log": "Replay replay",
    "tabwright.api.notebook": "Notebook notebook",
    "tabwright.api.options": "Cancellation Options User",
    "tabwright.api.session": "Session ask run",
    "tabwright.core.checks": "CheckedAnswer",
    "tabwright.models.base": "Model Prompt Reply",
    "tabwright_datasets": "Reader",
}


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext tabwright` calls this."""
    import_module("tabwright.magic").register(shell)


def __getattr__(name: str) -> Any:
    if name == "events":
        return import_module("tabwright.events")
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'tabwright' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
