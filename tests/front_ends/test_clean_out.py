from pathlib import Path

import pandas as pd
import pytest

import tabwright
from tabwright.api.cleaning import save_cleaned

TEXT = "Prices\n\ncity,price\nLeeds,£5\nLeeds,£6\n leeds,£7\nYork,£8\nYork,£8\n"
READERS = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}


@pytest.fixture
def prices(tmp_path):
    path = tmp_path / "prices.csv"
    path.write_text(TEXT, "utf-8")
    return path


@pytest.mark.parametrize("suffix", READERS)
def test_the_saved_table_has_the_fixes_just_accepted(cli, prices, suffix):
    assert cli("clean", prices, "--yes", "--out", f"out.{suffix}").status == 0
    saved = READERS[suffix](f"out.{suffix}").to_dict("list")
    assert saved == {"city": ["Leeds", "Leeds", "Leeds", "York"], "price": [5, 6, 7, 8]}


def test_a_refused_target_accepts_nothing_and_the_data_is_never_replaced(cli, prices):
    Path("out.csv").write_text("mine")
    assert "--force" in cli("clean", prices, "--yes", "--out", "out.csv").err
    assert "never changed" in cli("clean", prices, "--yes", "--out", prices, "--force").err
    assert "must end in" in cli("clean", prices, "--yes", "--out", "out.png").err
    assert (Path("out.csv").read_text(), prices.read_text("utf-8")) == ("mine", TEXT)
    assert not list(prices.parent.glob("*.toml"))
    assert cli("clean", prices, "--out", "out.csv", "--force").status == 0
    assert len(pd.read_csv("out.csv")) == 5


def test_several_tables_need_a_workbook(prices, tmp_path):
    other = tmp_path / "stock.csv"
    other.write_text("item,n\na,1\n")
    dataset = tabwright.describe([prices, other])
    with pytest.raises(tabwright.InputError, match="2 tables"):
        save_cleaned(dataset, tmp_path / "out.csv")
    save_cleaned(dataset, tmp_path / "out.xlsx")
    sheets = pd.read_excel(tmp_path / "out.xlsx", sheet_name=None)
    assert {name: len(sheet) for name, sheet in sheets.items()} == {"prices": 5, "stock": 1}
