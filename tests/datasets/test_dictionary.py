from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from tabwright_datasets import (
    DataError,
    accept_fixes,
    init_dictionary,
    outline,
    propose_fixes,
    remember,
)

NAME = "tabwright-dictionary.toml"
WRITTEN = """\
# Ask finance before changing this.
[terms]
revenue = "n * price"  # net

[files."sales-*.csv"]
dayfirst = true
unique = ["id"]
columns.n = { meaning = "units sold", min = 0, missing = ["tbc"] }
columns.id.type = "text"
columns.day.max = 2024-04-03
"""
SALES = "id,day,n\n1,03/04/2024,-5\n1,04/04/2024,tbc\n"


def test_a_dictionary_settles_reading_and_is_checked(write, open_data, frame_of):
    write(WRITTEN, NAME)
    dataset = open_data(write(SALES, "sales-04.csv"))
    frame = frame_of(dataset.tables[0])
    assert (frame["id"][0], frame["day"][0].month, frame["n"].sum()) == ("1", 4, -5)
    assert {n.column for n in dataset.tables[0].notes if n.kind == "check"} == {"id", "n", "day"}
    text = outline(dataset, question="", share="schema", budget=2000).tables
    assert "'units sold'" in text
    assert "'n * price'" in text


def test_writing_keeps_what_users_wrote(write, open_data):
    path, data = write(WRITTEN, NAME), write(SALES, "sales-04.csv")
    dataset = open_data(data)
    assert init_dictionary(dataset) == path
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: remember(dataset, f'财年 "{i}"\n[x]'), range(4)))
    assert set(WRITTEN.splitlines()) <= set(path.read_text().splitlines())
    again = open_data(data)
    assert sorted(again.dictionary.notes) == [f'财年 "{i}"\n[x]' for i in range(4)]
    assert again.dictionary.meanings["sales_04", "n"] == "units sold"
    assert again.fingerprint == dataset.fingerprint


def test_accepted_fixes_join_the_recipe(write, open_data, frame_of):
    cities = ["Berlin"] * 20 + ["berlin", "Berlin ", "Berlni"]
    rows = [f"{i},{city},{-999 if i < 2 else i}\n" for i, city in enumerate(cities)]
    text = "id,city,score\n" + "".join(rows) + rows[5]
    path = write(text)
    table = open_data(path).tables[0]
    fixes = propose_fixes(table)
    assert [(fix.kind, fix.rows) for fix in fixes] == [
        *(("duplicates", 1), ("spaces", 1), ("spelling", 1), ("spelling", 1), ("sentinel", 2))
    ]
    assert len(frame_of(table)) == 24
    accept_fixes(table, fixes)
    cleaned = open_data(path).tables[0]
    frame = frame_of(cleaned)
    assert (len(frame), set(frame["city"]), frame["score"].min()) == (23, {"Berlin"}, 2)
    assert (propose_fixes(cleaned), path.read_text()) == ([], text)
    assert cleaned.fingerprint != table.fingerprint


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("terms = ", "not valid TOML"),
        ("version = 2", "Upgrade"),
        ("[files.a]\ncode = 'import os'", "not a known setting"),
        ("[files.a]\ndayfirst = 'yes'", "true or false"),
        ("[files.a]\nencoding = 'klingon'", "Unknown encoding"),
    ],
)
def test_a_faulty_dictionary_is_named(write, open_data, text, cause):
    write(text, NAME)
    with pytest.raises(DataError, match=f"{NAME}.*{cause}"):
        open_data(write(SALES))


def test_a_dataframe_has_no_place_for_a_dictionary(open_data):
    with pytest.raises(DataError, match="beside a data file"):
        remember(open_data(pd.DataFrame({"a": [1]})), "note")
