"""This module defines what every request passes first: Host, Origin, token and size."""

import re
import secrets
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, since an SSH tunnel may end on another one.
LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
NO_TOKEN = "The token is missing or wrong. Open the address that `tabwright serve` printed."
NO_TOKEN_CHINESE = "令牌缺失或不正确。请打开 `tabwright serve` 在终端里给出的地址。"
UPLOADS = {"/api/files": "file", "/api/folders": "folder"}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """No cookie is set: a browser would send it to every other port of this computer too."""

    def __init__(self, app: ASGIApp, token: str, limit_for: Callable[[str], int]) -> None:
        self._app, self._token, self._limit_for = app, token.encode(), limit_for

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        limit, received = self._limit_for(scope["path"]), 0

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, _too_large(limit, scope))
            return message

        async def send_hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        respond = self._refusal(Request(scope), limit) or self._app
        await respond(scope, receive_counted, send_hardened)

    def _refusal(self, request: Request, limit: int) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "")
        if not LOCAL_HOST.fullmatch(host):
            return _error(403, "This server answers only to 127.0.0.1 and localhost.")
        if headers.get("origin", f"http://{host}").lower() != f"http://{host}".lower():
            return _error(403, "Requests from other sites are refused.")
        if not path.startswith("/static/") and not self._has_token(request):
            challenge = {"WWW-Authenticate": "Bearer"}
            if path == "/":
                return PlainTextResponse(f"{NO_TOKEN}\n{NO_TOKEN_CHINESE}\n", 401, challenge)
            return JSONResponse({"error": NO_TOKEN}, 401, challenge)
        if int(headers.get("content-length", 0)) > limit:
            return _error(413, _too_large(limit, request.scope))
        return None

    def _has_token(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() not in ("token", "bearer"):
            given = request.query_params.get("token", "")
        return secrets.compare_digest(given.strip().encode(errors="replace"), self._token)


def _too_large(limit: int, scope: Scope) -> str:
    size = f"larger than {limit / (1 << 20):,g} MB"
    if kind := UPLOADS.get(scope["path"]):
        return f"The {kind} is {size}. Name it after `tabwright serve`, or raise --max-upload."
    return f"The request is {size}. Send less."


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)
