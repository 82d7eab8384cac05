"""This module says in words whether data leaves this computer."""

from tabwright.models.base import Model
from tabwright.settings import Share

SHARED = {
    "samples": "names, statistics and sample values",
    "stats": "names and statistics",
    "schema": "names, types and counts",
}


def where_data_goes(model: Model, share: Share) -> str:
    from tabwright.models.served import ServedModel

    if model.sends_to:
        return (
            f"Data leaves this computer: {model.sends_to} gets your questions and the data's "
            f"{SHARED[share]}."
        )
    if isinstance(model, ServedModel):
        return (
            f"Data stays on this computer, unless the server at {model.endpoint.host} passes it on."
        )
    if model.is_local:
        return "Data stays on this computer."
    return f"{model.name} does not say whether data leaves this computer."
