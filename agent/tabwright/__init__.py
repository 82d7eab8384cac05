"""tabwright gives answers about data files that you can defend.

answer = tabwright.ask("orders.csv", "Which region sold most?")
answer.value, answer.code, answer.warnings
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import tabwright_common  # noqa: F401  It refuses to load beside an old pandas.
from tabwright.version import VERSION

if TYPE_CHECKING:
    from tabwright import events as events
    from tabwright.api.answer import Answer as Answer
    from tabwright.api.approved import Approved as Approved, answers as answers
    from tabwright.api.batch import BatchResult as BatchResult, batch as batch
    from tabwright.api.data import describe as describe
    from tabwright.api.log import (
        Pruning as Pruning,
        Replay as Replay,
        prune as prune,
        replay as replay,
    )
    from tabwright.api.notebook import notebook as notebook, revise as revise
    from tabwright.api.options import Options as Options
    from tabwright.api.session import Session as Session, ask as ask, run as run
    from tabwright.api.why import why as why
    from tabwright.core.caller import Cancellation as Cancellation
    from tabwright.core.checks import CheckedAnswer as CheckedAnswer
    from tabwright.core.user import User as User
    from tabwright.errors import (
        CancelledError as CancelledError,
        InputError as InputError,
        TabwrightError as TabwrightError,
        UnavailableError as UnavailableError,
    )
    from tabwright.models.base import Model as Model
    from tabwright.records.attempt import Attempt as Attempt
    from tabwright.records.calls import Prompt as Prompt, Reply as Reply, Usage as Usage
    from tabwright.workflows.notebook.outcome import Notebook as Notebook
    from tabwright_datasets import Dataset as Dataset, Reader as Reader
    from tabwright_sandbox.protocol.warning import AnswerWarning as AnswerWarning

__version__ = VERSION
# Each module is loaded on first use, so that a command starts quickly.
_HOMES = {
    "tabwright.api.answer": "Answer AnswerWarning Attempt Usage",
    "tabwright.api.approved": "Approved answers",
    "tabwright.api.batch": "BatchResult batch",
    "tabwright.api.data": "Dataset describe",
    "tabwright.api.log": "Pruning Replay prune replay",
    "tabwright.api.notebook": "Notebook notebook revise",
    "tabwright.api.options": "Cancellation Options User",
    "tabwright.api.session": "Session ask run",
    "tabwright.api.why": "why",
    "tabwright.core.checks": "CheckedAnswer",
    "tabwright.models.base": "Model Prompt Reply",
    "tabwright_datasets": "Reader",
    "tabwright.errors": "CancelledError InputError TabwrightError UnavailableError",
}
if not TYPE_CHECKING:
    __all__ = sorted(["events", *" ".join(_HOMES.values()).split()])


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
    return [*globals()["__all__"], "__version__"]
