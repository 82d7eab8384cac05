"""This module defines the one type of warning, which the guest and the host both raise."""

import json
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class AnswerWarning:
    """This is a reason to doubt an answer. The host words it from its `kind` and its `values`."""

    kind: str
    message: str = ""
    masked: str = ""
    """This is the message without any cell value: only code, column names and row counts."""
    line: int | None = None
    values: dict[str, Any] | None = field(default=None, compare=False)
    """They fill in the wording. All that came from cells is under "cells". Old logs have none."""


def warn(kind: str, line: int | None = None, **values: object) -> AnswerWarning:
    """`case` chooses among the wordings of a kind, and `cells` holds what must stay private."""
    plain = json.dumps(values, default=lambda v: v.item() if hasattr(v, "item") else str(v))
    return AnswerWarning(kind, line=line, values=json.loads(plain))
