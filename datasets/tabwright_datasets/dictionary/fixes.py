"""This module proposes fixes for a table. Nothing is applied until it is accepted."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from tabwright_common.spelling import other_spellings
from tabwright_datasets.profile.typos import misspellings

from ..table import CellValue, Column, Table

if TYPE_CHECKING:
    import pandas as pd

EXAMPLES = 5
MOST_CATEGORIES = 5_000
NO_REPEATS = "Leave out rows that repeat an earlier row exactly"


@dataclass(frozen=True, slots=True)
class Fix:
    kind: Literal["duplicates", "spelling", "sentinel", "spaces"]
    column: str | None
    description: str
    rows: int
    examples: tuple[str, ...]
    # The first affected rows, counting the table's first row as 1.
    row_numbers: tuple[int, ...] = ()
    replacements: dict[str, str] = field(default_factory=dict, hash=False)
    codes: tuple[CellValue, ...] = ()


def propose_fixes(table: Table) -> list[Fix]:
    import pandas as pd

    if table.on_disk:
        return list(_fixes_on_disk(table))
    frame = pd.read_feather(table.arrow_path)
    fixes = []
    if table.duplicate_rows:
        repeats = frame.astype({c.name: "str" for c in table.columns if c.type == "other"})
        mask = repeats.duplicated()
        rows = frame[mask].head(EXAMPLES).to_numpy(dtype=object, na_value="")
        examples = tuple(repr(", ".join(map(str, row))[:100]) for row in rows)
        fixes.append(Fix("duplicates", None, NO_REPEATS, *_affected(mask, examples)))
    for column in table.columns:
        if column.dtype == "str":
            fixes += _text_fixes(column.name, frame[column.name])
        if column.sentinels:
            fixes.append(_sentinel_fix(column, frame[column.name]))
    return fixes


def _fixes_on_disk(table: Table) -> Iterator[Fix]:
    """These have no row numbers, as the values are counted in groups."""
    import pandas as pd

    from ..streaming import surveying

    with surveying.opened(table) as rows:
        count, repeats = surveying.repeated_rows(rows, EXAMPLES)
        if count:
            examples = (repr(", ".join(cell or "" for cell in row)[:100]) for row in repeats)
            yield Fix("duplicates", None, NO_REPEATS, count, tuple(examples))
        for column in table.columns:
            if column.dtype == "VARCHAR":
                counts = surveying.value_counts(rows, column, MOST_CATEGORIES)
                values = pd.Series(list(counts), dtype="str")
                yield from _text_fixes(column.name, values, pd.Series(list(counts.values())))
            if column.sentinels:
                fix = _sentinel_fix(column, pd.Series([], dtype="str"))
                yield replace(fix, rows=surveying.count_codes(rows, column))


def _affected(
    mask: "pd.Series", examples: tuple[str, ...], weights: "pd.Series | None" = None
) -> tuple[int, tuple[str, ...], tuple[int, ...]]:
    if weights is not None:
        return int(weights[mask].sum()), examples[:EXAMPLES], ()
    positions = mask.to_numpy(dtype=bool).nonzero()[0]
    return len(positions), examples[:EXAMPLES], tuple((positions[:20] + 1).tolist())


def _sentinel_fix(column: Column, cells: "pd.Series") -> Fix:
    codes = tuple(code for code, _ in column.sentinels)
    mask = cells.isin(codes) if column.type != "date" else cells.astype("str").str[:10].isin(codes)
    shown = tuple(map(repr, codes))
    description = f"Read {', '.join(shown)} in {column.name!r} as missing"
    return Fix("sentinel", column.name, description, *_affected(mask, shown), codes=codes)


def _text_fixes(name: str, cells: "pd.Series", weights: "pd.Series | None" = None) -> Iterator[Fix]:
    """With `weights`, each cell stands for that many rows."""
    stripped = cells.str.strip()
    padded = cells.notna() & (cells != stripped)
    if padded.any():
        examples = tuple(f"{v!r} → {v.strip()!r}" for v in cells[padded].unique()[:EXAMPLES])
        description = f"Strip the spaces around values of {name!r}"
        yield Fix("spaces", name, description, *_affected(padded, examples, weights))
    counted = stripped.value_counts() if weights is None else weights.groupby(stripped).sum()
    counted = counted.sort_values(ascending=False, kind="stable")
    counts = {str(value): int(n) for value, n in counted.items()}
    if len(counts) > MOST_CATEGORIES:
        return
    variants = other_spellings(counts)
    slips = misspellings({value: n for value, n in counts.items() if value not in variants})
    # Slips are offered one by one: Iran may be no slip for Iraq.
    offers = [(variants, f"Give each value of {name!r} its usual spelling")] if variants else []
    offers += [({a: b}, f"Read {a!r} in {name!r} as a slip for {b!r}") for a, b in slips.items()]
    for usual, description in offers:
        mask = stripped.isin(usual)
        # With their spaces too, since stripping those is a choice of its own.
        replacements = {**usual, **{v: usual[v.strip()] for v in cells[mask].unique()}}
        examples = tuple(f"{a!r} → {b!r}" for a, b in usual.items())
        affected = _affected(mask, examples, weights)
        yield Fix("spelling", name, description, *affected, replacements=replacements)
