"""Clients know each file that they may use by an id, and can name no path."""

import hashlib
import os
import re
import tempfile
import unicodedata
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from tabwright.errors import InputError, UnavailableError
from tabwright.web.schemas import File

MAX_NAME_BYTES = 200
# Controls, marks that reorder text, and what Windows forbids.
UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff<>:"|?*]')
WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)\s*(\.|$)", re.IGNORECASE)


def safe_name(given: str) -> str:
    name = UNSAFE.sub("_", unicodedata.normalize("NFC", re.split(r"[/\\]", given)[-1]))
    if len(name.encode()) > MAX_NAME_BYTES:
        start, end = name.encode()[: MAX_NAME_BYTES - 20], name.encode()[-20:]
        name = start.decode(errors="ignore") + end.decode(errors="ignore")
    name = name.strip(". ") or "data"
    return f"_{name}" if WINDOWS_DEVICE.match(name) else name


class Files:
    def __init__(self, folder: Path, max_upload: int, given: Sequence[str] = ()) -> None:
        self._folder, self.max_upload = folder, max_upload
        self._paths: dict[str, Path] = {}
        self.given = [self.offer(os.path.abspath(os.path.expanduser(path))) for path in given]

    def offer(self, path: str | Path) -> File:
        """Let clients use a file that came from the command line, an upload or the log."""
        file_id = hashlib.sha256(os.fsencode(path)).hexdigest()[:24]
        self._paths[file_id] = Path(path)
        return File(id=file_id, name=Path(path).name)

    def path(self, file_id: str) -> Path:
        if file_id not in self._paths:
            raise InputError("No file has that id. Upload it again.")
        return self._paths[file_id]

    def without_folders(self, message: str) -> str:
        """Users know an upload by its name, and not by where it is kept."""
        return re.sub(re.escape(str(self._folder)) + r"[/\\]\w+[/\\]", "", message)

    async def receive(self, name: str, blocks: AsyncIterator[bytes]) -> File:
        """It is kept by content, so a file that is uploaded again takes no more room."""
        try:
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix="partial-", dir=self._folder) as scratch:
                draft, content = Path(scratch, "upload"), hashlib.sha256()
                draft.touch(mode=0o600)
                with draft.open("wb") as file:
                    async for block in blocks:
                        content.update(block)
                        file.write(block)
                path = self._folder / content.hexdigest()[:24] / safe_name(name)
                path.parent.mkdir(mode=0o700, exist_ok=True)
                draft.replace(path)
        except OSError as error:
            raise UnavailableError(
                f"The upload cannot be saved in {self._folder}: {error.strerror}."
            ) from error
        return self.offer(path)
