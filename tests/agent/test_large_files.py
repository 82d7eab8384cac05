"""These tests ask about tables that stay on disk, as a user would."""

import duckdb
import pytest

import tabwright
from harness import kinds, reply

TOTAL = "result = duckdb.sql('SELECT sum(amount) FROM df').fetchone()[0]"
ROWS = 3_000


@pytest.fixture(autouse=True)
def little_room(monkeypatch, any_sandbox):
    """Of the default 4g, this leaves about 10 kB for a table."""
    monkeypatch.setattr("tabwright.core.data.KERNEL_BYTES", (4 << 30) - 20_000)


@pytest.fixture
def payments(tmp_path):
    regions = ["Nord"] * 14 + ["Süd"] * 14 + ["nord "] * 2
    rows = [f"{n};{regions[n % 30]};{n % 4},50 €;MARKER{n % 2}" for n in range(ROWS)]
    path = tmp_path / "payments.csv"
    path.write_text("\n".join(["id;region;amount;secret", *rows, ""]), "cp1252")
    return path


def test_a_question_on_a_large_csv_keeps_hidden_cells_back(payments, model):
    model.replies = [reply(TOTAL)]
    answer = tabwright.ask(payments, "What is the total for marker1?", hide=["secret"])
    assert answer.value == 2.0 * ROWS
    assert "stays on disk" in model.texts[0] and "MARKER" not in " ".join(model.texts)
    payments.unlink()
    again = tabwright.replay(answer.id)
    assert again.value == answer.value and again.same_data


def test_replay_sees_that_a_file_read_in_place_has_changed(tmp_path):
    path = str(tmp_path / "a.parquet")
    duckdb.sql(f"SELECT 1::BIGINT AS amount FROM range({ROWS})").to_parquet(path)
    answer = tabwright.run(path, TOTAL)
    assert (answer.value, kinds(answer), tabwright.replay(answer.id).same_data) == (ROWS, [], True)
    duckdb.sql(f"SELECT 2::BIGINT AS amount FROM range({ROWS})").to_parquet(path)
    again = tabwright.replay(answer.id)
    assert (again.value, again.same_data) == (2 * ROWS, False)


def test_describe_and_clean(payments, cli):
    assert "3,000 rows × 4 columns, on disk" in cli("describe", payments).out
    assert "as .parquet" in cli("clean", payments, "--out", "clean.csv").err
    fixes = cli("clean", payments, "--yes", "--out", "clean.parquet", "--json").json["fixes"]
    assert [(fix["kind"], fix["rows"]) for fix in fixes] == [("spaces", 200), ("spelling", 200)]
    regions = duckdb.sql("SELECT region, count(*) FROM 'clean.parquet' GROUP BY 1 ORDER BY 1")
    assert regions.fetchall() == [("Nord", 1_600), ("Süd", 1_400)]


def test_a_format_that_cannot_stay_on_disk_names_the_ways_out(tmp_path, cli):
    (path := tmp_path / "a.jsonl").write_text('{"amount": 1}\n' * ROWS)
    refused = cli("describe", path)
    assert (
        refused.status == 2 and "Pass --memory" in refused.err and "CSV or Parquet" in refused.err
    )


def test_a_small_hive_folder_is_one_frame_with_its_own_dictionary(tmp_path, cli):
    folder = tmp_path / "sales"
    rows = duckdb.sql("SELECT 2023 + range % 2 AS year, range AS amount FROM range(10)")
    rows.to_parquet(str(folder), partition_by=["year"])
    assert cli("describe", folder, "--init").status == 0
    (folder / "tabwright-dictionary.toml").open("a").write("missing = [2023]\n")
    assert tabwright.run(folder, "[len(df), int(df.year.count())]").value == [10, 5]
