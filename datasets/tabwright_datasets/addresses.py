"""An address names a database or a file on the web. Only its public form is ever shown or kept."""

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from .errors import DataError

WEB, FILES = ("http", "https"), ("sqlite", "duckdb")
SERVERS = {"postgresql": "postgres", "postgres": "postgres", "mysql": "mysql", "mariadb": "mysql"}
# One letter would be a drive on Windows.
SCHEME = re.compile(r"([A-Za-z][\w+.:-]+)://")
SECRET_NAME = r"\w*(?:pass(?!file)|pwd|secret|token|credential|apikey|api_key|conninfo|dsn)\w*"
# An @ in any other parameter is the end of a login, whose password only looks like a query.
PARAMETER = rf"(?:(?i:{SECRET_NAME}|\w*user\w*|ssl\w+|application_name|options)=[^&]*|\w+=[^&@]*)"
AFTER_LOGIN = re.compile(
    r"(?P<host>\[[\w:.%]+\]|[\w.%-]*)(?::(?P<port>\d{1,5}))?(?:/(?P<path>[^?@]*))?"
    rf"(?:\?(?P<query>{PARAMETER}(?:&{PARAMETER})*)?)?"
)
# The user or the query of a web address may be a token. A digest stands in, to tell them apart.
WITHHELD = re.compile(r"withheld=[0-9a-f]{12}")
MASK = "…"

_given: dict[str, str] = {}


class Logged(str):
    """This address comes from the log. Its copies are used without asking its server first."""


@dataclass(frozen=True, slots=True)
class Address:
    scheme: str
    public: str
    host: str = ""
    port: int | None = None
    path: str = ""
    user: str = ""
    password: str = field(default="", repr=False)
    query: str = field(default="", repr=False)
    is_logged: bool = False

    @property
    def name(self) -> str:
        """This is the name of its database or its file."""
        return PurePosixPath(unquote(self.path)).name or self.host or self.scheme

    def scrubbed(self, text: str) -> str:
        """Take the secrets out of what a library or a server said."""
        pairs = parse_qsl(self.query)
        secrets = [v for k, v in pairs if self.scheme in WEB or _is_secret(k)]
        for secret in filter(None, [self.query * (self.scheme in WEB), self.password, *secrets]):
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", MASK, text)
        return redacted(text)


def is_address(source: object) -> bool:
    return isinstance(source, str) and SCHEME.match(source) is not None


def parse_address(text: str) -> Address:
    """No error here quotes the text: where it cannot be parsed, its password cannot be found."""
    written, _, rest = text.strip().partition("://")
    # Whichever driver is named, ours is used, since it is known how that one gives each type.
    scheme = written.lower().removeprefix("jdbc:").partition("+")[0]
    if scheme in FILES:
        path = rest.removeprefix("/").partition("?")[0]
        if not rest.startswith("/") or path in ("", ":memory:"):
            raise DataError(f"A {scheme} address names a file, as in {scheme}:///data/shop.db.")
        path = os.path.abspath(os.path.expanduser(unquote(path)))
        return Address(scheme, f"{scheme}:///{quote(path, safe='/:')}", path=path)
    if scheme not in (*WEB, *SERVERS):
        known = "postgresql, mysql, mariadb, sqlite, duckdb, http or https"
        raise DataError(f"{scheme}:// cannot be read. Give an address of {known}, or a file.")
    address = (_web if scheme in WEB else _server)(scheme, rest, isinstance(text, Logged))
    # A password in an odd place would stay in the form that is logged and shown.
    if address is None or re.search(rf"(?i)[;&?=]{SECRET_NAME}=", unquote(address.public)):
        raise DataError(
            f"The {scheme} address is not of the form {scheme}://USER:PASSWORD@HOST:PORT/NAME. "
            "Check it, and write the signs in a password as %40 for @, %2F for / and so on."
        )
    if address.password or parse_qsl(address.query) != parse_qsl(address.public.partition("?")[2]):
        _given[address.public] = text
    return address


def _server(scheme: str, rest: str, is_logged: bool) -> Address | None:
    # People paste passwords with @, / and ? in them, so each @ is tried as the end of the login.
    for end in (-1, *(found.start() for found in re.finditer("@", rest))):
        if (parts := AFTER_LOGIN.fullmatch(rest[end + 1 :])) and int(parts["port"] or 0) < 1 << 16:
            break
    else:
        return None
    user, _, password = rest[: max(end, 0)].partition(":")
    host, port, path, query = (parts[key] or "" for key in ("host", "port", "path", "query"))
    kept = urlencode([(k, v) for k, v in parse_qsl(query) if not _is_secret(k)], safe="/")
    public = (
        f"{scheme}://{user}{'@' * bool(user)}{host}{':' * bool(port)}{port}/{path}"
        f"{'?' * bool(kept)}{kept}"
    )
    login = unquote(user), unquote(password)
    host = unquote(host.strip("[]"))
    return Address(scheme, public, host, int(port or 0) or None, path, *login, query, is_logged)


def _web(scheme: str, rest: str, is_logged: bool) -> Address | None:
    try:
        parts = urlsplit(f"{scheme}://{rest}")
        host, port, query = parts.hostname, parts.port, parts.query
    except ValueError:
        return None
    # After a login or a port, an @ in the path is likely the end of a password with a / in it.
    if not host or (
        ":" in parts.netloc and re.search(r"@(?!\d+/)[\w-]+(?:[.:][\w-]+)*/", parts.path)
    ):
        return None
    if (query or parts.username) and not WITHHELD.fullmatch(query):
        content = hashlib.sha256(ascii((parts.username, query)).encode())
        query = f"withheld={content.hexdigest()[:12]}"
    public = f"{scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}{'?' * bool(query)}{query}"
    login = unquote(parts.username or ""), unquote(parts.password or "")
    return Address(scheme, public, host, port, parts.path, *login, parts.query, is_logged)


def _is_secret(name: str) -> bool:
    return re.fullmatch(SECRET_NAME, name, re.IGNORECASE) is not None


def located(source: str | os.PathLike[str]) -> str:
    """Give a source as the log keeps it: an absolute path, or the public form of an address."""
    text = os.fspath(source)
    return parse_address(text).public if is_address(text) else os.path.abspath(text)


def as_given(public: str) -> str:
    """Give an address back the secrets that it had when this process was last given it."""
    return _given.get(public, public) if is_address(public) else public


def from_log(sources: Iterable[str]) -> list[str]:
    return [Logged(as_given(source)) if is_address(source) else source for source in sources]


def redacted(text: str) -> str:
    """Mask whatever looks like a secret, in a message that may quote a mistyped address."""
    text = re.sub(r"(?i)\b(https?:/+)[^\s/]*@", r"\1", text)
    text = re.sub(r"(?i)\b(https?:/[^\s?]*\?)(?!withheld=)\S*[^\s.,)'\"]", rf"\1{MASK}", text)
    text = re.sub(r"([^\s:/@]+):(?!//|\\)\S+@", rf"\1:{MASK}@", text)
    return re.sub(rf"(?i)\b({SECRET_NAME}=)[^\s&;`]+", rf"\1{MASK}", text)
