"""This module sets up the HTTP client by which a model's server is reached."""

from typing import Any

import httpx2

from tabwright.models.endpoint import Endpoint
from tabwright_common.network import transport_options


def client_options(endpoint: Endpoint) -> dict[str, Any]:
    return transport_options(endpoint.url) | {"event_hooks": {"response": [_stay_on_host]}}


def _stay_on_host(response: httpx2.Response) -> None:
    """A redirect to another host would carry the key and the prompt there, unannounced."""
    asked = response.request.url
    if (
        response.has_redirect_location
        and asked.join(response.headers["location"]).host != asked.host
    ):
        del response.headers["location"]
