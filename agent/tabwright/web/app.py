"""This module joins the routes and the static files, and says how errors reach a client."""

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.security import APIKeyQuery, HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from tabwright import __version__
from tabwright.errors import InputError, TabwrightError
from tabwright.web.guard import UPLOADS, Guard
from tabwright.web.responses import Json
from tabwright.web.routes import catalog, conversations, runs
from tabwright.web.schemas import Error
from tabwright.web.service import Service

HERE = Path(__file__).parent
MAX_BODY = 1 << 20
FAILURE: dict[str, Any] = {"model": Error, "description": "The cause and the way out."}


def create_app(service: Service, token: str) -> Guard:
    app = FastAPI(
        title="tabwright",
        version=__version__,
        description="Routes under /api are stable. Those under /page may change with the page.",
        # These pages load their scripts from other sites.
        docs_url=None,
        redoc_url=None,
        # Whatever the environment says, since an address may hold the token.
        telemetry={"auto_configure": False, "tracing": False, "logs": False},
        # Only for the description: the guard checks the token.
        dependencies=[
            Security(HTTPBearer(auto_error=False)),
            Security(APIKeyQuery(name="token", auto_error=False)),
        ],
        responses={"4XX": FAILURE, "503": FAILURE},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    app.include_router(conversations.router)
    app.include_router(catalog.router)
    app.include_router(runs.router)
    # The Windows registry may call a script plain text, which a browser refuses to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=HERE / "static"))

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(HERE / "index.html")

    async def explain(request: Request, error: Exception) -> Response:
        status, message = _status_and_message(error)
        return Json({"error": service.files.without_folders(message)}, status)

    for kind in (TabwrightError, HTTPException, RequestValidationError, ClientDisconnect, 500):
        app.add_exception_handler(kind, explain)
    upload = service.files.max_upload
    return Guard(app, token, lambda path: upload if path in UPLOADS else MAX_BODY)


def _status_and_message(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            cause = fault["msg"].removeprefix("Value error, ")
            return 400, f"{place}: {cause}. /openapi.json describes the API."
        case InputError() | ClientDisconnect():
            return 400, str(error)
        case TabwrightError():
            return 503, str(error)
    return 500, f"tabwright failed with {error!r}. Its terminal has the details."
