"""This module copies a file from the web into the cache."""

import logging
import shutil
import tempfile
from dataclasses import replace
from email.message import Message
from pathlib import Path, PurePosixPath
from typing import IO, Any

from tabwright_common.network import transport_options
from tabwright_common.text import shorten

from .. import limits
from ..addresses import WITHHELD, Address, redacted
from ..cache import Cache
from ..errors import DataError
from ..meter import Progress
from ..origins import Origin
from .copies import Copies, now

CONNECT_SECONDS, READ_SECONDS = 10, 60
WAYS_OUT = {
    401: "Check the password or the token in the address.",
    403: "Check the password or the token in the address.",
    404: "Check the address.",
}


def download(
    address: Address, cache: Cache, refresh: bool, progress: Progress | None
) -> tuple[Path, Origin]:
    copies = Copies(cache, address.public)
    record = copies.latest("file")
    if refresh or not record or record["as_of"] < copies.refreshed:
        if WITHHELD.fullmatch(address.query):
            raise DataError(
                f"A part of {address.public} may be a secret, and so was not kept. "
                "Give the whole address again."
            )
        as_of = now()
        with tempfile.TemporaryFile(dir=cache.folder) as held:
            name = copies.name_for(_fetch(address, held, progress), as_of)
            held.seek(0)
            with cache.writing(name) as draft, draft.open("wb") as file:
                shutil.copyfileobj(held, file)
        record = copies.record(name, as_of, {}, "file")
    return copies.path(record["file"]), Origin(address.public, record["as_of"])


def _fetch(address: Address, file: IO[bytes], progress: Progress | None) -> str:
    """Write the file, and give its name."""
    import httpx2

    # The library logs each address in full.
    logging.getLogger("httpx2").addFilter(_without_secrets)
    url = address.public.partition("?")[0] + f"?{address.query}" * bool(address.query)
    login = (address.user, address.password) if address.user or address.password else None
    timeout = httpx2.Timeout(READ_SECONDS, connect=CONNECT_SECONDS)
    try:
        client = httpx2.Client(timeout=timeout, follow_redirects=True, **transport_options(url))
        with client, client.stream("GET", url, auth=login) as reply:
            if not reply.is_success:
                status = f"{reply.status_code} {httpx2.codes.get_reason_phrase(reply.status_code)}"
                way_out = WAYS_OUT.get(reply.status_code, "Try again, or download it yourself.")
                raise DataError(f"{address.public} answered {status.strip()}. {way_out}")
            name, length = _name(address, reply.headers), reply.headers.get("content-length", "")
            total = int(length) if length.isdecimal() else None
            for block in reply.iter_bytes(1 << 20):
                if max(file.tell() + len(block), total or 0) > limits.MAX_COPY_BYTES:
                    gib = limits.MAX_COPY_BYTES / limits.GIB
                    raise DataError(
                        f"{address.public} is larger than {gib:g} GiB. Download it yourself."
                    )
                file.write(block)
                if progress:
                    progress(f"Downloading {name}", reply.num_bytes_downloaded, total)
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        # The password was never in the URL, but the error of a redirect may quote a new one.
        said = replace(address, password="").scrubbed(str(error)) or type(error).__name__
        raise DataError(
            f"{address.public} cannot be downloaded ({shorten(said, 200).rstrip('.')}). "
            "Check the address and the connection, and try again."
        ) from None
    return name


def _name(address: Address, headers: Any) -> str:
    """An address such as /export?id=7 has no file's name, but the reply may."""
    if PurePosixPath(address.name).suffix and address.path.strip("/"):
        return address.name
    header = Message()
    header["content-disposition"] = headers.get("content-disposition", "")
    is_page = headers.get("content-type", "").startswith("text/html")
    return PurePosixPath(header.get_filename("")).name or address.name + ".html" * is_page


def _without_secrets(record: logging.LogRecord) -> bool:
    record.msg, record.args = redacted(record.getMessage()), ()
    return True
