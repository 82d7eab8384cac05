"""A failed request calls for a pause, a shorter prompt, or a change by the user."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import TYPE_CHECKING

from tabwright.errors import ModelSetupError, PromptTooLongError, UnavailableError
from tabwright.models.endpoint import Endpoint
from tabwright.models.retry import Setback, TemporaryFailure

if TYPE_CHECKING:
    import httpx2

# Servers agree on neither status nor code for these, so their words are matched.
_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|(prompt|input) (is )?too long|maximum model length"
    r"|request too large|range of input length|exceeded model token limit|input token count"
    r"|prompt exceeds|输入.{0,8}(过长|超长)",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(
    r"insufficient[ _](quota|balance|credit|funds)|credit balance|billing_(error|hard_limit)"
    r"|api usage limits|spend(ing)?[ _]limit|arrearage|余额不足|欠费",
    re.IGNORECASE,
)
_UNKNOWN_MODEL = re.compile(
    r"model.{0,100}(not[ _]found|not[ _]exist)|(invalid|unknown|not a valid) model|模型不存在",
    re.IGNORECASE,
)
_WRONG_KEY = re.compile(r"(invalid|incorrect)[ _](x-)?api[ _-]key|api key not valid", re.IGNORECASE)


def refusal_error(
    response: "httpx2.Response", endpoint: Endpoint, model_advice: str
) -> TemporaryFailure | UnavailableError:
    status, body, host = response.status_code, response.text[:4000], endpoint.host
    said = f"(HTTP {status}: {endpoint.quote(_message(response))})"
    if status == 401 or _WRONG_KEY.search(body):
        fault = "did not accept the key" if endpoint.key else "wants a key"
        return ModelSetupError(
            f"{host} {fault} {said}. Set {endpoint.key_variable} to a valid one."
        )
    if status == 402 or _NO_CREDIT.search(body):
        return ModelSetupError(
            f"The account at {host} has no credit or quota left {said}. "
            "Add credit, or choose another model with `model=`."
        )
    if status == 413 or _TOO_LONG.search(body):
        return too_long(said)
    if status == 404 or _UNKNOWN_MODEL.search(body):
        return ModelSetupError(f"{host} does not know that model or path {said}. {model_advice}")
    if status == 403:
        return ModelSetupError(
            f"{host} denied access {said}. Check that {endpoint.key_variable} may use this model "
            "from where you are, or choose another with `model=`."
        )
    pause = retry_after(response.headers)
    if status == 429:
        return TemporaryFailure(Setback.RATE_LIMIT, f"{host} is limiting requests {said}", pause)
    if status in (200, 408, 409) or (status >= 500 and status != 501):
        return TemporaryFailure(Setback.OUTAGE, f"{host} is unavailable {said}", pause)
    return UnavailableError(
        f"{host} rejected the request {said}. Check `model=` and {endpoint.url_variable}."
    )


def connection_error(error: BaseException, endpoint: Endpoint) -> TemporaryFailure:
    import httpx2

    detail = endpoint.quote(str(error)) or type(error).__name__
    if not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        setback = Setback.NOT_RUNNING if endpoint.is_loopback else Setback.OUTAGE
        return TemporaryFailure(setback, f"The connection to {endpoint.host} broke ({detail})")
    setback = Setback.NOT_RUNNING if endpoint.is_loopback else Setback.UNREACHABLE
    return TemporaryFailure(setback, f"{endpoint.host} cannot be reached ({detail})")


def too_long(detail: str) -> PromptTooLongError:
    return PromptTooLongError(
        f"The prompt does not fit the model's context {detail}. "
        "Give fewer tables, or choose a model with a larger context."
    )


def retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        value = headers.get(name, "")
        try:
            seconds = float(value) * unit
        except ValueError:
            date = parsedate_tz(value)
            seconds = mktime_tz(date) - time.time() if date and date[0] < 10_000 else math.nan
        if math.isfinite(seconds):
            return max(seconds, 0.0)
    return None


def _message(response: "httpx2.Response") -> str:
    try:
        found = response.json()
    except ValueError:
        is_page = response.text.lstrip().startswith("<")
        return response.reason_phrase if is_page else response.text or response.reason_phrase
    for key in ("error", "message"):
        if isinstance(found, dict):
            found = found.get(key, found)
    return str(found)
