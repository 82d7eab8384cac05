"""This JSON can carry any text, even the broken text that a file name may hold."""

import json
from typing import Any

from pydantic import BaseModel
from starlette.responses import JSONResponse

from tabwright.views.options import respelt


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        text = json.dumps(respelt(content), ensure_ascii=False, allow_nan=False, default=_fields)
        # A lone surrogate can only be inside a string, where this writes JSON's own escape.
        return text.encode(errors="backslashreplace")


def _fields(model: BaseModel) -> dict[str, Any]:
    fields: dict[str, Any] = respelt(dict(model))
    return fields
