"""This module decides how a request reaches its server: directly, or through a proxy."""

from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2

from tabwright.models.endpoint import Endpoint

_LIMITS = httpx2.Limits(max_connections=1000, max_keepalive_connections=100)


def client_options(endpoint: Endpoint) -> dict[str, Any]:
    """Give the arguments for an HTTP client. One that has a transport ignores proxy variables."""
    if endpoint.is_loopback:
        # A proxy cannot reach this computer's ports, and must not see what is meant for them.
        return {"transport": httpx2.HTTPTransport(limits=_LIMITS)}
    proxies = getproxies()
    if not any(url.startswith("socks://") for url in proxies.values()):
        return {}
    # Desktops write SOCKS 5 as socks://, which httpx rejects even where it would not use it.
    proxy = proxies.get(urlsplit(endpoint.url).scheme) or proxies.get("all")
    if proxy and not proxy_bypass(endpoint.host):
        proxy = proxy.replace("socks://", "socks5://") if "://" in proxy else f"http://{proxy}"
    else:
        proxy = None
    return {"transport": httpx2.HTTPTransport(limits=_LIMITS, proxy=proxy)}
