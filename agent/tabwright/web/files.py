"""Clients know each file that they may use by an id, and can name no path."""

import asyncio
import hashlib
import os
import re
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from tabwright.api.data import as_input_error
from tabwright.errors import InputError, UnavailableError
from tabwright.web.added import AddedFiles
from tabwright.web.folders import unpack
from tabwright.web.names import safe_name
from tabwright.web.schemas import File
from tabwright_common.private import make_private_folder
from tabwright_datasets.addresses import is_address, located
from tabwright_datasets.dictionary.reading import FILE_NAME


class Files:
    def __init__(self, folder: Path, max_upload: int, given: Sequence[str] = ()) -> None:
        self._folder, self.max_upload = folder, max_upload
        self.added = AddedFiles(folder / "added")
        self._paths: dict[str, str] = {}
        with as_input_error():
            places = {located(os.path.expanduser(source)): source for source in given}
        # An address keeps its password here, and nowhere else.
        self._addresses = {place: source for place, source in places.items() if is_address(place)}
        self.given = list(map(self.offer, places))

    def offer(self, path: str | Path) -> File:
        """Let clients use a file that came from the command line, an upload or the log."""
        file_id = hashlib.sha256(os.fsencode(path)).hexdigest()[:24]
        self._paths[file_id] = place = str(path)
        return File(id=file_id, name=place if is_address(place) else Path(path).name)

    def check_addresses(self, sources: Sequence[str]) -> None:
        """The log has runs from anywhere, and none may lead this server to another address."""
        for source in sources:
            if is_address(source) and source not in self._addresses:
                raise InputError(f"This server was not started with {source}. Start it with that.")

    def source(self, file_id: str) -> str:
        """Give what there is to read: a path, or an address as it was given at the start."""
        self.check_addresses([place := self.path(file_id)])
        return self._addresses.get(place, place)

    def path(self, file_id: str) -> str:
        if file_id not in self._paths:
            raise InputError("No file has that id. Upload it again.")
        return self._paths[file_id]

    def without_folders(self, message: str) -> str:
        """Users know an upload by its name, and not by where it is kept."""
        return re.sub(re.escape(str(self._folder)) + r"[/\\]\w+[/\\]", "", message)

    def shared_folder(self, path: Path) -> Path | None:
        """Each upload has its own folder, so a layout for later ones is kept above them all."""
        return self._folder if path.is_relative_to(self._folder) else None

    async def receive(self, name: str, blocks: AsyncIterator[bytes]) -> File:
        async with self._received(name, blocks) as (draft, path):
            path.parent.mkdir(mode=0o700, exist_ok=True)
            draft.replace(path)
            if (layouts := self._folder / FILE_NAME).exists():
                with suppress(FileExistsError), path.with_name(FILE_NAME).open("xb") as own:
                    own.write(layouts.read_bytes())
        return self.offer(path)

    async def receive_folder(self, name: str, blocks: AsyncIterator[bytes]) -> File:
        async with self._received(name, blocks, b"folder") as (draft, path):
            await asyncio.to_thread(_place_folder, draft, path)
        return self.offer(path)

    @asynccontextmanager
    async def _received(
        self, name: str, blocks: AsyncIterator[bytes], kind: bytes = b""
    ) -> AsyncIterator[tuple[Path, Path]]:
        """Give the body and its place. That goes by content, so a repeat takes no more room."""
        try:
            make_private_folder(self._folder)
            with tempfile.TemporaryDirectory(prefix="partial-", dir=self._folder) as scratch:
                draft, content = Path(scratch, "upload"), hashlib.sha256(kind)
                draft.touch(mode=0o600)
                with draft.open("wb") as file:
                    async for block in blocks:
                        content.update(block)
                        file.write(block)
                yield draft, self._folder / content.hexdigest()[:24] / safe_name(name)
        except OSError as error:
            raise UnavailableError(
                f"The upload cannot be saved in {self._folder}: {error.strerror}."
            ) from error


def _place_folder(draft: Path, path: Path) -> None:
    """The folder appears whole or not at all."""
    whole = draft.with_name("folder")
    with draft.open("rb") as body:
        unpack(body, whole)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    try:
        whole.rename(path)
    except OSError:
        # The same folder was uploaded before.
        if not path.is_dir():
            raise
