"""These are the keyword options of the API's functions, typed so that an editor completes them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypedDict

from tabwright.api.listening import SparseReporter
from tabwright.config import override, resolve
from tabwright.core.caller import Caller, Cancellation, check_cancelled
from tabwright.core.user import User
from tabwright.events import Listener
from tabwright.models.base import Model
from tabwright.records.calls import Effort
from tabwright.settings import Share

__all__ = ["Cancellation", "Options", "User", "caller_for"]


class Options(TypedDict, total=False):
    """Each option of the command line is a keyword. Only the first five are Python's own."""

    listener: Listener
    cancel: Cancellation
    user: User
    svg: bool
    defaults: Mapping[str, object]

    model: str | Model
    effort: Effort
    extra_body: str | Sequence[str] | Mapping[str, object]
    share: Share
    hide: str | Sequence[str]
    max_repairs: int
    max_calls: int
    prompt_size: int
    max_time: float
    max_tokens: int
    max_cost: float
    plan: bool
    planner_model: str | Model
    stepwise: bool
    votes: int
    confirm: bool
    confirm_model: str | Model
    verify: bool
    explain: bool
    approved: bool
    sandbox: Literal["auto", "docker", "local"]
    timeout: float
    memory: str | int
    spill: str | int
    runtime: str
    package: str | Sequence[str]
    allow: str | Sequence[str]
    encoding: str
    sep: str
    decimal: Literal[".", ","]
    dayfirst: bool
    header_row: int
    sheet: str | int
    query: str | Sequence[str] | Mapping[str, str]
    refresh: bool
    max_copy: int
    stack: bool


def caller_for(
    options: Mapping[str, Any], recorded: Mapping[str, object] = {}, base: Caller | None = None
) -> Caller:
    """The options override a session's, in `base`, or those `recorded` with a logged run."""
    given = dict(options)
    own = {"emit": given.pop("listener", None)}
    own |= {name: given.pop(name, None) for name in ("cancel", "user", "svg")}
    defaults = {**given.pop("defaults", {}), **recorded}
    settings = override(base.settings, given) if base else resolve(given, defaults)
    caller = replace(base, settings=settings) if base else Caller(settings, SparseReporter())
    caller = replace(caller, **{name: value for name, value in own.items() if value is not None})
    check_cancelled(caller.cancel)
    return caller
