"""Files, conversations and their turns."""

import asyncio
import time
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from starlette.exceptions import HTTPException

from tabwright import __version__
from tabwright.web import schemas
from tabwright.web.responses import Json
from tabwright.web.routes import TheConversation, TheService
from tabwright.web.turn import LiveTurn
from tabwright_datasets.catalog.walking import TOOL_FOLDERS

POLL_SECONDS = 0.03
BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}

router = APIRouter(prefix="/api", tags=["conversations"])


async def _turn(live: TheConversation) -> LiveTurn:
    if live.turn is None:
        raise HTTPException(404, "Nothing has been asked since this conversation was opened.")
    return live.turn


TheTurn = Annotated[LiveTurn, Depends(_turn)]
Profiles = Annotated[bool, Query(description="False leaves `data` and `display` empty.")]


@router.get("/server", response_model=schemas.About)
async def about_server(service: TheService) -> Json:
    """What the server was started with."""
    files, plan = service.files, service.settings.plan
    return Json(
        schemas.About(
            version=__version__,
            files=files.given,
            max_upload=files.max_upload,
            unread_folders=sorted(TOOL_FOLDERS),
            plan=plan,
            confirm=service.settings.confirms,
        )
    )


@router.post(
    "/files",
    status_code=201,
    response_model=schemas.File,
    openapi_extra={"requestBody": {"required": True, "content": BYTES}},
)
async def upload_file(name: str, request: Request, service: TheService) -> Json:
    """The body is the file itself. Its id lasts until the server stops."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "Send the file itself as the body, as curl --data-binary does.")
    return Json(await service.files.receive(name, request.stream()), 201)


@router.post(
    "/folders",
    status_code=201,
    response_model=schemas.File,
    openapi_extra={"requestBody": {"required": True, "content": BYTES}},
)
async def upload_folder(name: str, request: Request, service: TheService) -> Json:
    """For each file, the body has a line `{"path": "2025/a.csv", "size": 12}` and its bytes."""
    return Json(await service.files.receive_folder(name, request.stream()), 201)


@router.post("/conversations", status_code=201, response_model=schemas.ConversationState)
def open_conversation(
    asked: schemas.NewConversation, service: TheService, profiles: Profiles = True
) -> Json:
    """Read files, or reopen a logged run."""
    return Json(service.state(service.create(asked), profiles), 201)


@router.get("/conversations/{conversation_id}", response_model=schemas.ConversationState)
def get_conversation(live: TheConversation, service: TheService, profiles: Profiles = True) -> Json:
    """How its files were read, and its runs."""
    return Json(service.state(live, profiles))


@router.post("/conversations/{conversation_id}/files", response_model=schemas.Addition)
def add_files(
    asked: schemas.MoreFiles, live: TheConversation, service: TheService, profiles: Profiles = True
) -> Json:
    """Take in more files or folders. Earlier tables keep their variables."""
    live, tables = service.add(live, asked)
    return Json(schemas.Addition(tables=tables, conversation=service.state(live, profiles)))


@router.post("/conversations/{conversation_id}/turn", status_code=202, response_model=schemas.Turn)
def begin_turn(asked: schemas.NewTurn, live: TheConversation, service: TheService) -> Json:
    """Ask a question or run code. A conversation takes one turn at a time."""
    return Json(live.begin(asked, service.patience).snapshot(), 202)


@router.get("/conversations/{conversation_id}/turn", response_model=schemas.Turn)
async def get_turn(
    turn: TheTurn,
    wait: Annotated[float, Query(ge=0, le=600, description="Seconds to wait at most.")] = 0,
    after: Annotated[int | None, Query(description="Wait for a later version only.")] = None,
) -> Json:
    """The latest turn, once it has ended or needs a reply, or with `after` once it has changed."""
    deadline = time.monotonic() + wait
    while not turn.ending and time.monotonic() < deadline:
        if turn.prompt if after is None else turn.version != after:
            break
        await asyncio.sleep(POLL_SECONDS)
    return Json(turn.snapshot())


@router.delete("/conversations/{conversation_id}/turn", response_model=schemas.Turn)
def cancel_turn(live: TheConversation, turn: TheTurn) -> Json:
    """Cancel the turn under way. The conversation stays as it was before."""
    live.cancel()
    return Json(turn.snapshot())


@router.post("/conversations/{conversation_id}/turn/reply", response_model=schemas.Turn)
async def reply_to_turn(reply: schemas.Reply, turn: TheTurn) -> Json:
    """Approve or change a plan, answer the model's question, or give a hint."""
    turn.take_reply(reply)
    return Json(turn.snapshot())
