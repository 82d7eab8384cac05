"""This module reads the files of Stata, SPSS and SAS, with their labels."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from tabwright_common.text import shorten

from ...errors import DataError
from ...origins import MEANING
from ...table import Note
from ..blob import Blob
from ..columns.typed import settle_types
from ..recipe import Recipe, call, column_code
from ..settings import FileSettings

LABELS_LISTED = 30
# Codes from here on stand for the kinds of missing value, such as .a, in a set of labels.
STATA_MISSING = 2_147_483_621
ValueLabels = Mapping[str, Mapping[Any, str]]


def read_stata(blob: Blob, settings: FileSettings) -> Iterator[Recipe]:
    recipe = Recipe(blob.paths)
    # It warns of text that is not in the encoding which the file names, and reads it as Latin-1.
    with warnings.catch_warnings(action="ignore"), blob.open() as file:
        recipe.assign(call("pd.read_stata", blob.argument(recipe), convert_categoricals=False))
        with pd.read_stata(file, iterator=True) as reader:
            meanings: dict[Any, str] = {None: reader.data_label}
            meanings |= reader.variable_labels()
            sets: Any = reader.value_labels()
            # pandas has no public way to tell which column uses which set of labels.
            used = zip(recipe.frame.columns, vars(reader)["_lbllist"], strict=True)
    labels = {
        name: {int(code): text for code, text in sets[key].items() if code < STATA_MISSING}
        for name, key in used
        if key in sets
    }
    yield _labelled(recipe, settings, meanings, labels)


def read_spss(blob: Blob, settings: FileSettings) -> Iterator[Recipe]:
    function = "read_sav" if blob.head(3) == b"$FL" else "read_por"
    recipe, about = _read(function, blob, settings)
    if function == "read_sav":
        source = blob.argument(recipe)
        declared = recipe.evaluate(
            call("pyreadstat.read_sav", source, metadataonly=True, user_missing=True)
        )
        for name, ranges in declared[1].missing_ranges.items():
            ends = [(_plain(each["lo"]), _plain(each["hi"])) for each in ranges]
            codes = [
                {"low": repr(low)} if low == high else {"low": str(low), "high": str(high)}
                for low, high in ends
            ]
            recipe.note(name, "missing", "declared_missing", cells={"codes": codes})
    yield _labelled(recipe, settings, _meanings(about), about.variable_value_labels)


def read_sas(blob: Blob, settings: FileSettings) -> Iterator[Recipe]:
    function = "read_xport" if blob.head(13) == b"HEADER RECORD" else "read_sas7bdat"
    recipe, about = _read(function, blob, settings)
    # SAS keeps the labels of values in a catalog beside the data.
    beside = (blob.path.with_suffix(".sas7bcat"), blob.path.with_name("formats.sas7bcat"))
    found = list(blob.path.parent.glob("*.sas7bcat"))
    choices = beside if found[1:] else found
    catalog = next((path for path in choices if path.is_file() and not path.is_symlink()), None)
    sets = recipe.scope["pyreadstat"].read_sas7bcat(catalog)[1].value_labels if catalog else {}
    labels = {name: sets[key] for name, key in about.variable_to_label.items() if key in sets}
    yield _labelled(recipe, settings, _meanings(about), labels)


def _read(function: str, blob: Blob, settings: FileSettings) -> tuple[Recipe, Any]:
    recipe, encoding = Recipe(blob.paths), settings.options.encoding
    reader = f"{recipe.needs('pyreadstat')}.{function}"
    source = blob.argument(recipe)
    given: dict[str, Any] = {"encoding": encoding} if encoding and function != "read_por" else {}
    try:
        recipe.bind("_read", call(reader, source, dates_as_pandas_datetime=True, **given))
    except Exception as error:
        if not (isinstance(error, UnicodeError) or "encoding" in str(error)):
            raise
        raise DataError(
            f"{blob.label} is not in the encoding that it names. Give `encoding=`, such as cp1252."
        ) from error
    recipe.assign("_read[0]")
    return recipe, recipe.scope["_read"][1]


def _meanings(about: Any) -> dict[str | None, str]:
    return {None: about.file_label, **about.column_names_to_labels}


def _labelled(
    recipe: Recipe, settings: FileSettings, meanings: Mapping[Any, str], labels: ValueLabels
) -> Recipe:
    for name, column in list(recipe.frame.items()):
        # These programs have no other way to say that a text is missing.
        if column.dtype == "str" and column.eq("").any():
            recipe.assign_column(str(name), f"{column_code(str(name))}.replace('', None)")
    for name, given in labels.items():
        # A label may be for one of SAS's kinds of missing value, such as .A.
        is_text = recipe.frame[name].dtype == "str"
        known = {_plain(k): v for k, v in given.items() if isinstance(k, str) == is_text and k == k}
        if known and recipe.frame[name].dtype.kind != "M":
            _label_values(recipe, name, known)
    settle_types(recipe, settings)
    for column_name, text in meanings.items():
        if text and text.strip() and text != column_name:
            recipe.notes.append(Note(column_name, MEANING, text))
    return recipe


def _label_values(recipe: Recipe, name: str, labels: dict[Any, str]) -> None:
    """Labels replace the codes if each code has its own. Else it is a measure or a scale."""
    present = list(map(_plain, recipe.frame[name].dropna().unique().tolist()))
    used = {code: labels[code] for code in sorted(present) if labels.get(code)}
    listed = ", ".join(
        f"{k!r} = {shorten(v, 60)!r}" for k, v in list(labels.items())[:LABELS_LISTED]
    )
    listed += ", …" * (len(labels) > LABELS_LISTED)
    if present and len(set(used.values())) == len(present):
        recipe.assign_column(name, call(f"{column_code(name)}.map", used) + ".astype('str')")
        recipe.note(name, "labels", "labels_replace_codes", cells={"found": listed})
    else:
        recipe.note(name, "labels", "codes_have_labels", cells={"found": listed})


def _plain(code: Any) -> Any:
    return int(code) if isinstance(code, float) and code.is_integer() else code
