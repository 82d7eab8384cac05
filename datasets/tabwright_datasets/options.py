import codecs
from dataclasses import dataclass

from .errors import DataError

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """These options settle what would otherwise be worked out from the file.

    `header_row` counts from 1, as an editor or a spreadsheet shows it; 0 means no header.
    """

    encoding: str | None = None
    sep: str | None = None
    decimal: str | None = None
    dayfirst: bool | None = None
    header_row: int | None = None
    sheet: str | None = None
    stack: bool = False

    def __post_init__(self) -> None:
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except (LookupError, ValueError):
                raise DataError(
                    f"Unknown encoding {self.encoding!r}. Try utf-8, gb18030, big5 or cp1252."
                ) from None
        if self.sep is not None:
            sep = SEPARATOR_NAMES.get(self.sep.lower(), self.sep)
            if len(sep) != 1 or sep in '\r\n"\0':
                raise DataError(f"{sep!r} cannot be a separator. Give one character, or 'tab'.")
            object.__setattr__(self, "sep", sep)
        if self.decimal not in (None, ".", ","):
            raise DataError(f"{self.decimal!r} cannot be a decimal mark. Give '.' or ','.")
        if self.header_row is not None and self.header_row < 0:
            raise DataError("The header row counts from 1. Give 0 for a file with no header.")
