"""This module carries the user's pip settings into the build stage that is thrown away."""

import configparser
import contextlib
import netrc
import os
import re
import sys
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from .identity import canonical

_PLAIN = ("index-url", "extra-index-url", "no-index", "trusted-host", "proxy", "timeout", "retries")
_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_STAND_INS = {
    "index-url": ("UV_DEFAULT_INDEX", "UV_INDEX_URL"),
    "cert": ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"),
}


@dataclass(slots=True)
class PipSettings:
    environment: dict[str, str] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    """They are keyed by their path in the build context, which the stage sees as /build."""

    def add_file(self, variable: str, content: bytes) -> None:
        self.files[variable.lower()] = content
        self.environment[variable] = f"/build/{variable.lower()}"


def pip_settings(names: Collection[str]) -> PipSettings:
    """Of the wheels in local find-links folders, those of `names` are taken along."""
    options = _options()
    settings = PipSettings({"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_RETRIES": "2"})
    settings.environment |= {_variable(key): options[key] for key in _PLAIN if key in options}
    for name in _PROXIES:
        if value := os.environ.get(name) or os.environ.get(name.upper()):
            settings.environment[name] = value
    for key in ("cert", "client-cert"):
        if key in options and (path := Path(options[key]).expanduser()).is_file():
            settings.add_file(_variable(key), path.read_bytes())

    links = options.get("find-links", "").split()
    remote = [link for link in links if link.startswith(("http://", "https://"))]
    for folder in (Path(link.removeprefix("file://")) for link in links if link not in remote):
        for wheel in folder.expanduser().glob("*.whl"):
            if canonical(wheel.name.partition("-")[0]) in names:
                settings.files[wheel.name] = wheel.read_bytes()
    settings.environment["PIP_FIND_LINKS"] = " ".join(["/build", *remote])

    indexes = f"{options.get('index-url', '')} {options.get('extra-index-url', '')}".split()
    if logins := _logins([*indexes, *remote]):
        settings.add_file("NETRC", logins.encode())
    return settings


def without_passwords(text: str) -> str:
    return re.sub(r"://[^/\s]*@", "://****@", text)


def _variable(key: str) -> str:
    return "PIP_" + key.upper().replace("-", "_")


def _key(name: str) -> str:
    return name.lower().replace("_", "-").replace("default-timeout", "timeout")


def _options() -> dict[str, str]:
    """Later sources win, in pip's own order."""
    options = {
        key: os.environ[name]
        for key, names in _STAND_INS.items()
        for name in reversed(names)
        if os.environ.get(name)
    }
    parser = configparser.RawConfigParser()
    for path in _config_files():
        with contextlib.suppress(configparser.Error, UnicodeError):
            parser.read(path)
    for section in ("global", "install"):
        if parser.has_section(section):
            options |= {_key(name): " ".join(text.split()) for name, text in parser.items(section)}
    for name, value in os.environ.items():
        if name.startswith("PIP_") and value:
            options[_key(name.removeprefix("PIP_"))] = value
    return options


def _config_files() -> list[Path]:
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    if sys.platform == "win32":
        name, shared, own = "pip.ini", ["$PROGRAMDATA/pip"], ["~/pip", "$APPDATA/pip"]
    else:
        name = "pip.conf"
        shared = ["/etc/xdg/pip", "/etc", "/Library/Application Support/pip"]
        config = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
        own = ["~/.pip", f"{config}/pip", "~/Library/Application Support/pip"]
    folders = [*shared, *([] if chosen and os.path.exists(chosen) else own), sys.prefix]
    files = [Path(os.path.expanduser(os.path.expandvars(folder)), name) for folder in folders]
    return [*files, Path(chosen)] if chosen else files


def _logins(urls: list[str]) -> str:
    try:
        known = netrc.netrc(os.environ.get("NETRC")).hosts
        hosts = {urlsplit(url).hostname for url in urls}
    except (OSError, ValueError, netrc.NetrcParseError):
        return ""
    return "".join(
        f"machine {host} login {login} password {password}\n"
        for host, (login, _, password) in known.items()
        if host in hosts
    )
