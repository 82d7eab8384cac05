from ..table import path_slot
from ..errors import DataError
from .recipe import Code, Recipe, call


def read_files(paths, labels, options, rules, progress):
    recipe = Recipe(paths)
    try:
        recipe.assign(call("pd.read_csv", Code(path_slot(0))))
    except ValueError as error:
        raise DataError(f"{labels[0]} cannot be read: {error}. Check the file.") from error
    yield recipe
