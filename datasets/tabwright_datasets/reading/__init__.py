"""This module works out how to read a file, as pandas code that is run while it is written."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..options import ReadOptions
from .columns.typed import settle_types
from .files import read_file
from .recipe import Recipe
from .rules import apply_fixes, run_checks
from .settings import FileSettings
from .stacking import stack


def read_files(
    paths: list[Path], labels: list[str], options: ReadOptions, rules: list[dict[str, Any]]
) -> Iterator[Recipe]:
    """Give the tables of one file, or with `options.stack` one table for all."""

    def parts(index: int, hints: dict[str, Any]) -> Iterator[Recipe]:
        settings = FileSettings(options, rules[index], hints)
        for recipe in read_file(paths, index, labels[index], settings):
            apply_fixes(recipe, settings.for_part(recipe.part))
            if recipe.frame.empty:
                recipe.note(None, "empty", "It has a header but no rows.")
            if not options.stack:
                run_checks(recipe, settings.for_part(recipe.part))
            yield recipe

    if not options.stack:
        yield from parts(0, {})
        return
    files = range(len(paths))
    stacked = stack(lambda hints: [(i, part) for i in files for part in parts(i, hints)], labels)
    settle_types(stacked, FileSettings(options, {}))
    # A key must be unique across the files, not only within each.
    run_checks(stacked, FileSettings(options, rules[0]))
    yield stacked
