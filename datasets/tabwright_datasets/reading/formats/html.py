"""This module reads the tables of an HTML page."""

from collections.abc import Iterator
from typing import Any

from ...errors import NoTableError
from ...table import TABLE_SLOT
from ..blob import Blob, check_document_size
from ..columns.convert import convert_columns
from ..encoding import find_encoding
from ..frames import distinct_names
from ..recipe import Recipe
from ..settings import FileSettings, choose_parts


def html_tables(text: str) -> "list[Any]":
    """Give each innermost table of a page, with every cell as text."""
    import io
    import re

    import pandas as pd
    from lxml import html

    page = html.document_fromstring(text.encode(), html.HTMLParser(encoding="utf-8"))
    furniture = "//style|//script|//nav|//*[@role='navigation']|//sup[contains(@class,'reference')]"
    for unseen in page.xpath(furniture):
        unseen.drop_tree()
    tables = []
    for element in page.xpath("//table[not(.//table)][.//td[normalize-space()]]"):
        # Pages write colspan="9999" or "100%" for "to the end", which pandas would spell out.
        rows = [row.xpath("th|td") for row in element.iter("tr")]
        widest = max(map(len, rows), default=1)
        for number, row in enumerate(rows):
            for place, cell in enumerate(row):
                for span, rest in (("colspan", widest - place), ("rowspan", len(rows) - number)):
                    if span in cell.attrib:
                        digits = re.match(r"\s*(\d{1,9})", cell.get(span))
                        size = max(1, int(digits[1])) if digits else 1
                        cell.set(span, str(size if size < 50 else min(size, rest)))
        markup = html.tostring(element, encoding="unicode", with_tail=False)
        header = None if element.xpath(".//tr[1][th and not(td)]|.//thead") else 0
        options: Any = {"header": header, "thousands": None, "keep_default_na": False}
        probe = pd.read_html(io.StringIO(markup), **options)[0]
        width = probe.shape[1]
        # Two columns of words with no heading cells are facts, and their first row is one too.
        if width == 2 and probe.select_dtypes("number").empty and not element.xpath(".//th|.//b"):
            options["header"] = None
        converters = dict.fromkeys(range(width), str)
        table = pd.read_html(io.StringIO(markup), converters=converters, **options)[0]
        levels = [name if isinstance(name, tuple) else (name,) for name in table.columns]
        table.columns = [
            " > ".join(
                dict.fromkeys(" ".join(str(p).split()) for p in name if "Unnamed: " not in str(p))
            )
            for name in levels
        ]
        table.attrs["caption"] = " ".join(element.xpath("string(caption)").split())
        tables.append(table.astype("str").replace("", None))
    return tables


def read_html(blob: Blob, settings: FileSettings) -> Iterator[Recipe]:
    check_document_size(blob)
    encoding = find_encoding(blob, settings.options.encoding)

    def tables_code(recipe: Recipe) -> str:
        text = f"{blob.bytes_code(recipe)}.decode({encoding.name!r}, 'replace')"
        return f"{recipe.helper(html_tables)}({text})"

    probe = Recipe(blob.paths)
    tables = probe.evaluate(tables_code(probe))
    # Tables of one column, or with no rows, only lay the page out.
    numbers = [n for n, table in enumerate(tables) if len(table) and table.shape[1] > 1]
    if not numbers:
        raise NoTableError(f"{blob.label} holds no table. Give a CSV, Excel or JSON file.")
    numbers.sort(key=lambda number: -tables[number].size)
    names = distinct_names(tables[n].attrs["caption"][:40] or f"table_{n + 1}" for n in numbers)
    for name in choose_parts(names, settings, blob.label):
        recipe, number = Recipe(blob.paths, name), numbers[names.index(name)]
        # The page is parsed once, and not again for each of its tables.
        recipe.lines.append(f"{TABLE_SLOT} = {tables_code(recipe)}[{number}]")
        recipe.scope["table"] = tables[number]
        if (columns := distinct_names(recipe.frame.columns)) != list(recipe.frame.columns):
            recipe.assign(f"{TABLE_SLOT}.set_axis({columns!r}, axis=1)")
        encoding.note_in(recipe)
        convert_columns(recipe, settings.for_part(name), sep="\t")
        yield recipe
