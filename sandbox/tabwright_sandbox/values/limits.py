"""These limits bound an answer. The guest refuses past them, and the host checks them again."""

MAX_VALUE_BYTES = 256 * 2**20
MAX_CELLS = 50_000_000
MAX_DEPTH = 32
# Python refuses to print or parse an integer much longer than this (4,300 digits).
MAX_INTEGER_BITS = 14_000
# What an item of a list or record counts for, besides its text.
ITEM_BYTES = 16
# Seconds since 1970, a day inside the years 1 to 9999 so that any zone's local time fits too.
FIRST_SECOND = -62_135_510_400
LAST_SECOND = 253_402_214_399
TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


class ValueRefused(Exception):
    """The object cannot be an answer. The message tells the model what to return instead."""


class Allowance:
    """This is the bytes and cells that one value has left."""

    def __init__(self) -> None:
        self.bytes = MAX_VALUE_BYTES
        self.cells = MAX_CELLS

    def expect(self, size: int) -> None:
        if size > self.bytes or self.cells < 0:
            raise ValueRefused(
                f"The result is too large: the limit is {MAX_VALUE_BYTES // 2**20} MiB and "
                f"{MAX_CELLS:,} cells. Aggregate it, or keep only the rows and columns asked for."
            )

    def spend(self, size: int, cells: int = 0) -> None:
        self.cells -= cells
        self.expect(size)
        self.bytes -= size
