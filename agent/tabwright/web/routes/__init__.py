"""The HTTP API. Each route parses, calls and renders."""

from typing import Annotated

from fastapi import Depends, Query, Request

from tabwright.web.conversation import LiveConversation
from tabwright.web.service import Service


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
Index = Annotated[int, Query(ge=0, lt=1 << 31)]


def _conversation(conversation_id: str, service: TheService) -> LiveConversation:
    return service.find(conversation_id)


TheConversation = Annotated[LiveConversation, Depends(_conversation)]
