"""This module holds the fixed limits of a sandbox. Time and memory are the caller's to set."""

MIB = 1 << 20

MAX_OUTPUT_BYTES = 256 << 10

MAX_MESSAGE_BYTES = 384 * MIB
"""This is a value at its cap, with room for figures and a receipt."""

MAX_MESSAGE_PARTS = 1 << 16
MAX_SCRATCH_BYTES = 256 * MIB
MAX_SCRATCH_FILES = 2000
MAX_THREADS = 128
MAX_OPEN_FILES = 256


def past_spill_limit(spill_bytes: int) -> str:
    """Say that the limit was passed, with the way out."""
    more = -(-max(4 * spill_bytes, 1) // (1 << 30))
    return (
        f"The query needs more than the {spill_bytes // MIB:,} MiB that it may spill to disk. "
        f"Keep fewer rows and columns before a join, sort or grouping, or pass `spill={more}g`."
    )


def checking_seconds(timeout: float) -> float:
    """Give the time that the checks of a cell may take, on top of the code's own time limit."""
    return max(timeout / 10, 0.5)
