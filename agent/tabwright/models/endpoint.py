"""This module says where a model is served, and speaks of it without giving a key away."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from tabwright.errors import ModelSetupError
from tabwright_common.network import is_loopback

_KEY_SHAPE = re.compile(r"\bsk-[\w*.-]{6,}|\S*\*{4,}\S*")
_LONGEST_QUOTE = 300


@dataclass(frozen=True, slots=True)
class Endpoint:
    url: str = field(repr=False)
    url_variable: str
    key: str | None = field(repr=False)
    key_variable: str
    login: str = ""
    """This is what a cloud takes in place of a key."""
    url_hint: str = ""
    throttles_by_quota: bool = False

    @staticmethod
    def hostname_of(url: str) -> str:
        try:
            return (urlsplit(url).hostname or "").rstrip(".")
        except ValueError:
            return ""

    def check(self) -> None:
        try:
            parts = urlsplit(self.url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or not self.url.isprintable():
            raise ModelSetupError(
                f"{self.url_variable} is not a web address. Write it as http://HOST:PORT/PATH "
                "or https://HOST/PATH, or unset it."
            )
        if self.key and not (self.key.isascii() and self.key.isprintable()):
            raise ModelSetupError(
                f"{self.key_variable} holds a character that no key has. Copy the key again."
            )

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2] if self.hostname_of(self.url) else ""

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self.hostname_of(self.url))

    @property
    def key_advice(self) -> str:
        if self.login and not self.key:
            return f"Renew {self.login}, or set {self.key_variable}."
        return f"Set {self.key_variable} to a valid one."

    @property
    def url_advice(self) -> str:
        return f"Check {self.url_variable}, with its path. {self.url_hint}".rstrip()

    def quote(self, text: str) -> str:
        """Give the server's words as one short line. Some servers echo the key, or part of it."""
        for secret in (self.key, urlsplit(self.url).password):
            if secret:
                # A placeholder such as "x" must not be blanked out of every word.
                edge = r"\b" if len(secret) < 8 and secret.isalnum() else ""
                text = re.sub(edge + re.escape(secret) + edge, "[key]", text)
        line = _KEY_SHAPE.sub("[key]", " ".join(text.split())[: 2 * _LONGEST_QUOTE])
        return "".join(filter(str.isprintable, line))[:_LONGEST_QUOTE].rstrip(".")


def header_names(variable: str) -> list[str]:
    """Give the headers in a variable such as OPENAI_CUSTOM_HEADERS, which has one to a line."""
    return re.findall(r"(?m)^\s*([\w-]+)\s*:", variable)
