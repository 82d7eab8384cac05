"""The HTTP API. Each route parses, calls and renders."""

from typing import Annotated

from fastapi import Depends, Request

from tabwright.web.service import Service


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
