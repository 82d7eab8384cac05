"""This module decides how a request reaches its server: directly, or through a proxy."""

import ipaddress
import socket
from typing import Any
from urllib.parse import urlsplit


def is_loopback(name: str) -> bool:
    if f".{name}".endswith(".localhost"):
        return True
    try:
        # The system also takes short forms, such as 127.1.
        address = ipaddress.ip_address(name if ":" in name else socket.inet_aton(name))
    except (ValueError, OSError):
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def transport_options(url: str) -> dict[str, Any]:
    """Give the arguments for an HTTP client. One that has a transport ignores proxy variables."""
    from urllib.request import getproxies, proxy_bypass

    import httpx2

    parts, proxies = urlsplit(url), getproxies()
    limits = httpx2.Limits(max_connections=1000, max_keepalive_connections=100)
    if is_loopback(parts.hostname or ""):
        # A proxy cannot reach this computer's ports, and must not see what is meant for them.
        return {"transport": httpx2.HTTPTransport(limits=limits)}
    if not any(proxy.startswith("socks://") for proxy in proxies.values()):
        return {}
    # Desktops write SOCKS 5 as socks://, which httpx rejects even where it would not use it.
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if proxy and not proxy_bypass(parts.netloc.rpartition("@")[2]):
        proxy = proxy.replace("socks://", "socks5://") if "://" in proxy else f"http://{proxy}"
    else:
        proxy = None
    return {"transport": httpx2.HTTPTransport(limits=limits, proxy=proxy)}
