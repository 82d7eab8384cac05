"""This module reads a format for which a plugin supplies a function."""

from collections.abc import Callable, Iterator

import pandas as pd

from ...errors import DataError
from ...table import path_slot
from ..blob import Blob
from ..recipe import Recipe
from ..settings import FileSettings
from .databases import tidy_typed


def read_with(
    read: Callable[[str], object], blob: Blob, settings: FileSettings
) -> Iterator[Recipe]:
    if not blob.is_plain:
        raise DataError(f"{blob.label} is packed, which its reader cannot open. Unpack it first.")
    recipe = Recipe(blob.paths)
    try:
        recipe.assign(f"{recipe.helper(read)}({path_slot(blob.index)})")
        if not isinstance(recipe.scope["table"], pd.DataFrame):
            raise TypeError("it gave no DataFrame")
    except Exception as error:
        raise DataError(
            f"The plugin {read.__module__}.{read.__name__} cannot read {blob.label} "
            f"({type(error).__name__}: {error!s:.160}). Check the file, and the plugin."
        ) from error
    yield tidy_typed(recipe, blob, settings)
