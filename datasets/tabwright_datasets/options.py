import codecs
import re
from dataclasses import dataclass, field

from . import limits
from .errors import DataError

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}

READS = re.compile(r"(?is)(?:\s|\(|--[^\n]*\n|/\*.*?\*/)*+(?:select|with|values|table|from)\b")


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
    query: tuple[str, ...] = ()
    # The form of the options is part of the cache's key, and these two shape no table.
    refresh: bool = field(default=False, repr=False)
    max_copy: int = field(default=limits.MAX_COPY_ROWS, repr=False)

    @property
    def queries(self) -> dict[str, str]:
        """These are the user's own queries, by the name of the table that each makes."""
        found: dict[str, str] = {}
        for given in self.query:
            name, _, sql = (part.strip() for part in given.partition("="))
            if not name.isidentifier() or not sql:
                raise DataError(
                    "`query=` takes a name and SQL, as in "
                    "\"recent=SELECT * FROM orders WHERE day > '2025-01-01'\"."
                )
            if name in found:
                raise DataError(f"Two queries are named {name}. Rename one.")
            if not READS.match(sql):
                raise DataError(f"The query {name} must only read. Start it with SELECT or WITH.")
            found[name] = re.sub(r";[\s;]*(--[^\n']*\s*)?\Z", "", sql)
        return found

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
