import io

import pytest
from rich.cells import cell_len
from rich.console import Console

from harness import SAMPLES
from tabwright.cli.tables import FittedTable
from tabwright.views.blocks import Grid

DICTIONARY = "tabwright-dictionary.toml"


@pytest.fixture
def dirty(tmp_path):
    cities = ["Leeds", "Leeds", "York", "York", "leeds", " York"]
    rows = [
        f"{n},{cities[n % 6]},{-999 if n % 20 == 0 else 10 + n},0{n % 9 + 1}/04/2024"
        for n in range(60)
    ]
    path = tmp_path / "dirty.csv"
    path.write_text("\n".join(["id,city,温度,day", *rows, rows[1]]), "utf-8")
    return path


@pytest.fixture
def wide(tmp_path):
    names = ["一个特别特别特别特别特别特别特别长的列名2024", *(f"sensor_{n}" for n in range(69))]
    rows = [["很长的评论 [bold]x\x1b[2J" * 9 + str(n), *[str(n)] * 69] for n in range(5)]
    path = tmp_path / "wide.csv"
    path.write_text("\n".join(map(",".join, [names, *rows])), "utf-8")
    return path


def test_describe_shows_columns_joins_and_code_that_reads_the_table(cli):
    out = cli("describe", SAMPLES / "orders.csv", SAMPLES / "customers.csv").out
    region = next(line for line in out.splitlines() if line.startswith("region"))
    assert region.split()[:5] == ["region", "text", "4", "East", "38%,"]
    assert "█" in next(line for line in out.splitlines() if line.startswith("amount"))
    assert "orders.customer_id -> customers.customer_id: many-to-one" in out
    variables = {}
    exec(out.split("Read with")[1].split("\ncustomers  ")[0], variables)
    assert len(variables["orders"]) == 600


def test_doubts_come_first_and_clean_is_suggested(cli, dirty):
    notes = cli("describe", dirty).out.split("Notes\n")[1]
    assert notes.startswith("? day:")
    assert "tabwright clean" in notes
    table = cli("describe", dirty, "--json").json["tables"][0]
    assert {"name", "rows", "columns", "code", "notes"} <= table.keys()


def test_a_pipe_gets_every_column_and_no_control(cli, wide):
    out = cli("describe", wide).out
    assert "sensor_68" in out
    assert "[bold]x" in out
    assert "\x1b" not in out


def test_a_narrow_terminal_gets_aligned_lines_that_fit(terminal, wide):
    status, out = terminal("describe", wide).ends()
    lines = out.split("Read with")[0].splitlines()
    lines = lines[next(n for n, line in enumerate(lines) if line.startswith("column")) :]
    assert status == 0
    assert max(map(cell_len, lines)) <= 80
    starts = [lines[0].split("type")[0], lines[1].split("text")[0], lines[2].split("integer")[0]]
    assert len(set(map(cell_len, starts))) == 1
    assert "2024" in lines[1]
    assert "30 more columns; --all" in out


def test_init_starts_a_dictionary_whose_meanings_are_then_shown(cli, sales):
    path = sales.with_name(DICTIONARY)
    assert cli("describe", sales, "--init", "--json").json["dictionary"] == str(path)
    start, _, end = path.read_text().rpartition('meaning = ""')
    path.write_text(f'{start}meaning = "when it was paid"{end}')
    assert "when it was paid" in cli("describe", sales, "--init").out


@pytest.mark.parametrize("content", ["a,b\n", "a,b\n1,\n2,\n", "a,b\ninf,true\n1e300,false\n"])
def test_odd_tables_are_described(cli, tmp_path, content):
    (tmp_path / "odd.csv").write_text(content)
    assert "2 columns" in cli("describe", "odd.csv").out


@pytest.mark.parametrize("width", [40, 80, 120])
def test_an_answer_s_numbers_and_dates_are_never_folded(width):
    screen = Console(file=io.StringIO(), width=width)
    row = ["2025-01-31 10:00:00+08:00", 1234567890123456789, "很长的评论" * 9, *[12345678.25] * 7]
    screen.print(FittedTable(Grid([f"c{n}" for n in range(10)], [list(map(str, row))])))
    out = screen.file.getvalue()
    assert row[0] in out
    assert width == 40 or str(row[1]) in out
    assert "of 10 columns shown" in out
    assert max(map(cell_len, out.splitlines())) <= width


def test_clean_only_proposes_until_told(cli, dirty):
    done = cli("clean", dirty)
    assert "'leeds' → 'Leeds'" in done.out
    assert "3 rows: 1, 21, 41" in done.out
    assert not any(fix["accepted"] for fix in cli("clean", dirty, "--json").json["fixes"])
    assert not dirty.with_name(DICTIONARY).exists()


def test_accepted_fixes_join_the_recipe_and_the_file_stays(cli, dirty):
    before = dirty.read_bytes()
    fixes = cli("clean", dirty, "--accept", "1,3", "--json").json["fixes"]
    assert [fix["kind"] for fix in fixes if fix["accepted"]] == ["duplicates", "spelling"]
    left = cli("clean", dirty, "--yes", "--json").json["fixes"]
    assert [fix["kind"] for fix in left] == ["spaces", "sentinel"]
    table = cli("describe", dirty, "--json").json["tables"][0]
    assert (table["rows"], table["columns"][1]["distinct"]) == (60, 2)
    assert "Nothing to fix" in cli("clean", dirty).out
    assert dirty.read_bytes() == before


@pytest.mark.parametrize("numbers", ["0", "1,9", "x", "3-1", ""])
def test_a_wrong_number_accepts_nothing(cli, dirty, numbers):
    done = cli("clean", dirty, "--accept", numbers)
    assert (done.status, "from 1 to 4" in done.err) == (2, True)
    assert not dirty.with_name(DICTIONARY).exists()


def test_clean_asks_about_each_fix_in_a_terminal(terminal, dirty):
    screen = terminal("clean", dirty)
    for keys in ("y\r", "what\r", "\r", "是\r", "q\r"):
        screen.types(keys)
    status, rest = screen.ends()
    assert (status, "Saved fixes 1, 3" in rest) == (0, True)
    saved = dirty.with_name(DICTIONARY).read_text()
    assert "\ndrop_duplicates = true" in saved
    assert "\nstrip" not in saved
