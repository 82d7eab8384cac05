"""This function is copied into a table's code as it stands, so it must stand alone."""

import csv
import io
import itertools
import shutil
import tempfile
import typing


def plain_copy(
    data: typing.Any, encoding: str, rewrite: typing.Any = None, folder: typing.Any = None
) -> str:
    """Copy an open file into one that DuckDB reads: unpacked, in UTF-8, and regularly quoted."""
    descriptor, path = tempfile.mkstemp(".csv", dir=folder)
    with data, open(descriptor, "w", encoding="utf-8", newline="") as copy:
        text = io.TextIOWrapper(data, encoding, "replace", newline="")
        if rewrite is None:
            shutil.copyfileobj(text, copy, 1 << 22)
            return path
        dialect, separator = rewrite
        is_spaced = dialect["delimiter"] == " "
        lines = (" ".join(line.split()) for line in text) if is_spaced else text
        writer = csv.writer(copy, delimiter=separator)
        for row in csv.reader(itertools.chain(lines, ["\ufffe"]), **dialect):
            if row == ["\ufffe"]:
                return path
            writer.writerow(row)
    raise ValueError("it ends inside a quoted cell")
