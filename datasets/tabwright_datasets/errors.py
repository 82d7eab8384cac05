from collections.abc import Iterator
from contextlib import contextmanager


class DataError(Exception):
    """This is input that cannot be read. The message is one line: the cause, then the way out."""

    def __init__(self, message: str) -> None:
        line = " ".join(message.splitlines())
        super().__init__("".join(c if c.isprintable() else repr(c)[1:-1] for c in line))


class NoTableError(DataError):
    """A document was looked through for tables, and has none."""


class ReaderStoppedError(DataError):
    """The process that read a file crashed, or passed its limit on memory or time."""


class CopyError(DataError):
    """A table cannot be copied until the user acts. No other code would do in the meantime."""


class UnreachableError(CopyError):
    """The server cannot be reached, or has gone away."""


class TooManyRowsError(CopyError):
    def __init__(self, label: str, most: int) -> None:
        super().__init__(
            f"{label} has more than {most:,} rows, the most that are copied. Narrow it with "
            "`query=NAME=SQL`, or raise `max_copy=`."
        )
        self._given = label, most

    def __reduce__(self) -> tuple[type, tuple[str, int]]:
        return type(self), self._given


@contextmanager
def as_data_error(where: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(
            f"Cannot use {error.filename or where}: {error.strerror or error}. "
            "Check the path, its permissions and the free space."
        ) from error
