"""The log learns of added files with the next answer. Until then they are noted here."""

import json
from pathlib import Path

from tabwright import Session
from tabwright.errors import UnavailableError


class AddedFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def note(self, talk: Session) -> None:
        if not (answers := talk.answers):
            return
        record = json.dumps({"after": answers[-1].id, "files": talk.files})
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self._folder / f"{talk.id}.json").write_text(record, "utf-8")
        except OSError as error:
            raise UnavailableError(
                f"The files were added, but will be forgotten if the server stops before the "
                f"next answer. {self._folder} cannot be written: {error.strerror}."
            ) from error

    def since_last_answer(self, talk: Session) -> list[str]:
        """Give all the files of a resumed session, if they changed after its last answer."""
        try:
            record = json.loads((self._folder / f"{talk.id}.json").read_text("utf-8"))
        except (OSError, ValueError):
            return []
        is_current = [record["after"]] == [answer.id for answer in talk.answers[-1:]]
        return list(record["files"]) if is_current else []
