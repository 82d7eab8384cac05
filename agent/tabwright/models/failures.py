"""A failure passes and is waited out, or concerns this one input, or lasts until the user acts."""

import json
import math
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from tabwright.errors import ModelSetupError, PromptTooLongError, UnavailableError
from tabwright.models.endpoint import Endpoint
from tabwright.models.retry import Setback, TemporaryFailure

# Servers agree on neither status nor code for these, so their words are matched.
_TOO_LONG = (
    r"context[ _](length|size|window|limit)|(prompt|input) (is )?too long|maximum model length"
    r"|request too large|range of input length|exceeded model token limit|input token count"
    r"|prompt exceeds|输入.{0,8}(过长|超长)"
)
_FILTERED = (
    r"content[ _](filter|policy|management policy|exists risk)|data_?inspection_?failed"
    r"|(input|prompt|content|request|message)\b.{0,30}\bflagged|flagged_input|requires moderation"
    r"|inappropriate content|prohibited_content|prompt injection|considered high risk|敏感内容"
)
_NO_CREDIT = (
    r"insufficient[ _](quota|balance|credit|funds)|credit balance|billing_(error|hard_limit)"
    r"|api usage limits|spend(ing)?[ _]limit|arrearage|free (allocated quota|tier of the model)"
    r"|余额不足|欠费"
)
_THROTTLED = r"allocated quota exceeded|throttling|aliyun\.com|alibabacloud\.com|per minute|\bTPM\b"
_UNKNOWN_MODEL = (
    r"model.{0,100}(not[ _]found|not[ _]exist)|(invalid|unknown|not a valid) model|模型不存在"
    r"|model identifier is invalid|no models loaded|DeploymentNotFound"
)
_CANNOT_LOAD = (
    r"(unable to|failed to|error) load(ing)? (the )?model|requires more system memory"
    r"|runner process has terminated|unknown model architecture|model.{0,40}not supported by your"
)
_WRONG_KEY = r"(invalid|incorrect)[ _](x-)?api[ _-]key|api key not valid|pass a valid api key"
_WRONG_PATH = r"unexpected endpoint or method"
_UNSUPPORTED = r"not (yet )?(support|implement|authorized to perform)|unsupported"
# An error inside a stream has no status of its own, but its type stands for one.
_STATUS_OF_TYPE = {
    r"rate_limit|throttlingException": 429,
    r"authentication_error": 401,
    r"permission_error": 403,
    r"invalid_request_error|validationException": 400,
}
_WRONG_TLS = re.compile(r"certificate.verify.failed|wrong.version.number|record.layer.fail", re.I)
_WRONG_PROXY_LOGIN = re.compile(r"\b407\b|invalid username/password|authentication method", re.I)


class Rejection(Exception):
    """A server sent this error in place of a reply, with whatever status."""

    def __init__(self, status: int, body: object, headers: Mapping[str, str]) -> None:
        error = error_in(body) or body
        self.message = _message(error)
        self.words = f"{self.message} {_labels(error)}"[:4000]
        self.retry_after = retry_after(headers)
        self.status = status if status >= 300 else self._inner_status(error)
        super().__init__(self.message)

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.words, re.IGNORECASE) is not None

    def names(self, field: str) -> bool:
        return self.says(rf"\b{re.escape(field)}\b")

    @property
    def is_filter(self) -> bool:
        return self.status in (200, 400, 403, 422, 451) and self.says(_FILTERED)

    @property
    def is_too_long(self) -> bool:
        return self.status == 413 or self.says(_TOO_LONG)

    @property
    def is_about_the_request(self) -> bool:
        return self.status in (400, 422) or self.says(_UNSUPPORTED)

    def quoted(self, endpoint: Endpoint) -> str:
        return f"(HTTP {self.status}: {endpoint.quote(self.message) or 'no reason given'})"

    def _inner_status(self, error: object) -> int:
        code = str(error.get("code")) if isinstance(error, dict) else ""
        if re.fullmatch(r"[45]\d\d", code):
            return int(code)
        return next((n for words, n in _STATUS_OF_TYPE.items() if self.says(words)), 200)


def error_in(body: Any) -> object:
    """Give the error that a body holds, if any. Gemini wraps it in an array."""
    body = body[0] if isinstance(body, list) and body else body
    return body.get("error") if isinstance(body, dict) else None


def rejection_error(
    rejection: Rejection, endpoint: Endpoint, model_advice: str, *, has_answered: bool
) -> TemporaryFailure | UnavailableError:
    status, pause, host = rejection.status, rejection.retry_after, endpoint.host
    said = rejection.quoted(endpoint)
    if status == 401 or rejection.says(_WRONG_KEY):
        fault = "did not accept the key" if endpoint.key else "wants a key"
        return ModelSetupError(f"{host} {fault} {said}. {endpoint.key_advice}")
    if status == 407:
        return ModelSetupError(f"The proxy wants a login {said}. Check the proxy variables.")
    if _is_out_of_credit(rejection, endpoint):
        return ModelSetupError(
            f"The account at {host} has no credit or quota left {said}. "
            "Add credit, or choose another model with `model=`."
        )
    if rejection.says(_CANNOT_LOAD):
        return ModelSetupError(
            f"{host} cannot load the model {said}. Free some memory, update the server, "
            "or choose a smaller model with `model=`."
        )
    if rejection.is_too_long:
        return too_long(said)
    if rejection.says(_WRONG_PATH) or status in (405, 501) or 300 <= status < 400:
        return ModelSetupError(f"{host} has no model at that path {said}. {endpoint.url_advice}")
    if status == 404 or rejection.says(_UNKNOWN_MODEL):
        return ModelSetupError(f"{host} does not know that model or path {said}. {model_advice}")
    if status == 403:
        # With a key that has worked, it may be a firewall that dislikes this one input.
        return (UnavailableError if has_answered else ModelSetupError)(
            f"{host} denied access {said}. Check that {endpoint.login or endpoint.key_variable} "
            "may use this model from where you are, or choose another with `model=`."
        )
    if status in (402, 429):
        return TemporaryFailure(Setback.RATE_LIMIT, f"{host} is limiting requests {said}", pause)
    if status in (200, 408, 409, 424) or status >= 500:
        return TemporaryFailure(Setback.OUTAGE, f"{host} is unavailable {said}", pause)
    return UnavailableError(
        f"{host} rejected the request {said}. Check `model=` and {endpoint.url_variable}."
    )


def _is_out_of_credit(rejection: Rejection, endpoint: Endpoint) -> bool:
    if rejection.status in (402, 429) and rejection.retry_after is not None:
        return False
    if rejection.status == 429 and (endpoint.throttles_by_quota or rejection.says(_THROTTLED)):
        return rejection.says(r"free allocated quota|arrearage|bill is overdue")
    return rejection.status == 402 or rejection.says(_NO_CREDIT)


def connection_error(
    error: BaseException, endpoint: Endpoint, *, has_answered: bool
) -> TemporaryFailure | ModelSetupError:
    """This is for a failure before any response has begun."""
    import httpx2

    host, detail = endpoint.host, endpoint.quote(str(error)) or type(error).__name__
    if _WRONG_TLS.search(str(error)) and not has_answered:
        return ModelSetupError(
            f"No secure connection to {host} can be made ({detail}). Check http:// against "
            f"https:// in {endpoint.url_variable}, or name your company's certificate in "
            "SSL_CERT_FILE."
        )
    if isinstance(error, httpx2.ProxyError) and _WRONG_PROXY_LOGIN.search(str(error)):
        return ModelSetupError(f"The proxy wants a login ({detail}). Check the proxy variables.")
    setback = Setback.NOT_RUNNING if endpoint.is_loopback else Setback.UNREACHABLE
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return TemporaryFailure(setback, f"{host} cannot be reached ({detail})")
    return TemporaryFailure(setback, f"The connection to {host} broke ({detail})")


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


def _message(error: object) -> str:
    if not isinstance(error, dict):
        text = str(error or "")
        if not text.lstrip().startswith("<"):
            return text
        title = re.search(r"<title>([^<]*)", text[:4000], re.IGNORECASE)
        return title[1] if title else "a web page"
    message = str(error.get("message") or error.get("Message") or error)
    # A gateway's own message says only that the provider behind it failed.
    details = error.get("metadata")
    cause = details.get("raw") if isinstance(details, dict) else None
    if isinstance(cause, str):
        try:
            cause = json.loads(cause)
        except ValueError:
            return f"{message}: {cause}"
    return f"{message}: {_message(error_in(cause) or cause)}" if cause else message


def _labels(error: object) -> str:
    """Give an error's codes. Its other values may quote the user's data, which must not count."""
    if not isinstance(error, dict):
        return ""
    labels = [error.get(name) for name in ("type", "code", "status", "param")]
    if isinstance(details := error.get("metadata"), dict):
        labels += [*details, details.get("error_type"), details.get("raw")]
    return " ".join(str(label) for label in labels if label)
