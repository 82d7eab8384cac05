"""These functions explain a change between two periods. They call no model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, Unpack

from tabwright.api.answer import Answer
from tabwright.api.options import Options
from tabwright.api.session import Session
from tabwright.core.data import Data
from tabwright.errors import InputError
from tabwright.workflows.why.comparison import Request, reach_for, settle
from tabwright_datasets import Dataset


def why(
    data: Data,
    measure: str | None = None,
    time: str | None = None,
    before: str | int | None = None,
    after: str | int | None = None,
    *,
    by: str | Sequence[str] = (),
    how: Literal["sum", "mean", "count"] = "sum",
    per: str | None = None,
    language: Literal["en", "zh"] | None = None,
    **options: Unpack[Options],
) -> Answer:
    """Find out why a figure changed between two periods, such as "2025-05" and "2025-06".

    The value has the `change` and its `drivers`, and `explanation` says the same in words. What is
    left out is chosen from the data. No model is called.
    """
    with Session(data, resumable=False, **options) as session:
        return session.why(measure, time, before, after, by=by, how=how, per=per, language=language)


def why_choices(dataset: Dataset, measure: str = "", time: str = "") -> dict[str, Any]:
    """Give what a form offers: `measures`, `times` and `dimensions`, each with its default first,
    and the default `before` and `after`, which are None if there is nothing to compare."""
    request = Request(measure, time)
    reach = reach_for(dataset, request)
    offered = {
        "measures": reach.measures(),
        "times": reach.times(),
        "dimensions": reach.dimensions(),
    }
    choices: dict[str, Any] = {key: [one.name for one in some] for key, some in offered.items()}
    choices |= {"table": reach.table.name, "before": None, "after": None}
    with suppress(InputError):
        chosen = settle(dataset, replace(request, how="sum" if choices["measures"] else "count"))
        choices |= {"before": chosen.before, "after": chosen.after}
    return choices
