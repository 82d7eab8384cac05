"""This module finds the encoding of a text file, and notes it."""

import contextlib
import re
from dataclasses import dataclass

from tabwright_common.encoding import USUAL, guess_encoding

from ..errors import DataError
from .blob import Blob
from .recipe import Recipe

EVIDENCE_BYTES = 50_000
WORD = re.compile(r"[^\s,;|\"]*[^\x00-\x7f][^\s,;|\"]*")


@dataclass(frozen=True, slots=True)
class Encoding:
    name: str
    errors: str = "strict"
    rival: str | None = None
    evidence: bytes = b""
    """The name was guessed from these bytes. A name that the user gave has none."""

    def decode(self, data: bytes) -> str:
        """Decode a piece of the file, which may start or end in mid-character."""
        return data.decode(self.name, "replace").removeprefix("\ufeff")

    def note_in(self, recipe: Recipe) -> None:
        if self.errors != "strict":
            recipe.note(None, "ambiguous", "bytes_lost", encoding=self.name)
        elif self.rival:
            ours, theirs = (self.evidence.decode(n, "replace") for n in (self.name, self.rival))
            pairs = zip(WORD.findall(ours), WORD.findall(theirs), strict=False)
            a, b = next(((a[:30], b[:30]) for a, b in pairs if a != b), ("", ""))
            cells = {"found": repr(a), "other": repr(b)}
            recipe.note(
                None,
                "ambiguous",
                "encoding_in_doubt",
                encoding=self.name,
                rival=self.rival,
                cells=cells,
            )
        elif self.evidence and self.name != "utf-8":
            recipe.note(None, "encoding", "encoding_guessed", encoding=self.name)
        if self.evidence and not self.name.startswith("utf"):
            # A log may hold the fingerprint of a recipe that named the same text another way.
            for name in ("cp950", "euc_jp", *USUAL):
                with contextlib.suppress(UnicodeError):
                    if self.evidence.decode(name) == self.decode(self.evidence):
                        recipe.synonyms.append((repr(self.name), repr(name)))


def find_encoding(blob: Blob, given: str | None) -> Encoding:
    if given:
        return Encoding(given)
    if not (evidence := _evidence(blob)):
        return Encoding("utf-8")
    name, rival = guess_encoding(evidence)
    if name is None:
        raise DataError(f"{blob.label} is binary, not a table. Export it as CSV, Excel or Parquet.")
    return Encoding(name.removesuffix("-sig"), rival=rival, evidence=evidence)


def _evidence(blob: Blob) -> bytes:
    """Give the first lines that are not plain ASCII, which may be far down."""
    head = blob.head(EVIDENCE_BYTES)
    if b"\0" in head:
        return head
    lines, rest = bytearray(), b""
    for block in blob.blocks():
        if not (block.isascii() and rest.isascii()):
            *whole, block = (rest + block).splitlines(keepends=True)
            lines += b"".join(line for line in whole if not line.isascii())
        rest = block[-EVIDENCE_BYTES:].rpartition(b"\n")[2] if block.isascii() else block
        if len(lines) > EVIDENCE_BYTES or len(rest) > EVIDENCE_BYTES:
            break
    if not (found := bytes(lines if rest.isascii() else lines + rest)):
        return b""
    # The header's words tell the language.
    header = head[: head.find(b"\n", 0, 500) + 1]
    found = header * header.isascii() + found
    end = found.rfind(b"\n", 0, EVIDENCE_BYTES) + 1 if len(found) > EVIDENCE_BYTES else 0
    return found[: end or None]
