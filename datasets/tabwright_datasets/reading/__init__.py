"""This module works out how to read a file, as pandas code that is run while it is written."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..catalog.name_parts import Parts
from ..options import ReadOptions
from .columns.typed import settle_types
from .files import read_file
from .recipe import Recipe
from .rules import apply_fixes, run_checks
from .settings import FileSettings
from .stacking import of_one_kind, stack


def read_files(
    paths: list[Path],
    labels: list[str],
    options: ReadOptions,
    rules: list[dict[str, Any]],
    family: tuple[list[str | None], Parts] | None = None,
) -> Iterator[Recipe]:
    """Give the tables of one file, or with `options.stack` one table for all.

    A `family` is stacked too. It has the sheet to take of each file, and the parts of their names.
    """
    stacks = options.stack or family is not None

    def parts(index: int, hints: dict[str, Any]) -> Iterator[Recipe]:
        settings = FileSettings(options, rules[index], hints)
        for recipe in read_file(paths, index, labels[index], settings):
            apply_fixes(recipe, settings.for_part(recipe.part))
            if recipe.frame.empty:
                recipe.note(None, "empty", "no_rows")
            if not stacks:
                run_checks(recipe, settings.for_part(recipe.part))
            yield recipe

    if not stacks:
        yield from parts(0, {})
        return
    files = range(len(paths))

    def read_all(hints: dict[str, Any]) -> list[tuple[int, Recipe]]:
        if family is None:
            return [(i, part) for i in files for part in of_one_kind(parts(i, hints))]
        found = ((i, {recipe.part: recipe for recipe in parts(i, hints)}) for i in files)
        return [(i, own.get(family[0][i]) or next(iter(own.values()))) for i, own in found]

    stacked = stack(read_all, labels, family[1] if family else None)
    settle_types(stacked, FileSettings(options, {}))
    # A key must be unique across the files, not only within each.
    run_checks(stacked, FileSettings(options, rules[0]))
    yield stacked
