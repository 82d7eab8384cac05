import numpy as np
import pandas as pd
import pytest

import tabwright
from harness import kinds, last_message, reply
from tabwright_datasets import loading


def export(shop, number):
    path = shop / "sales" / f"2025-{number:02}.csv"
    path.write_text(f"order,sku,amount\n{number}1,1,{number}\n{number}2,2,{number}\n")
    return path


@pytest.fixture(params=["read at once", "catalogued"])
def shop(request, tmp_path, monkeypatch, any_sandbox):
    if request.param == "catalogued":
        monkeypatch.setattr(loading, "EAGER_FILES", 0)
    folder = tmp_path / "shop"
    (folder / "sales").mkdir(parents=True)
    (folder / "products.csv").write_text("sku,label\n1,Tea\n2,Jam\n")
    (folder / "README.md").write_text("Amounts are in MARKER cents.\n")
    for number in (7, 8, 9):
        export(folder, number)
    return folder


def test_code_on_a_family_takes_in_next_month_and_code_on_members_is_warned(shop):
    whole = tabwright.run(shop, "sales.amount.sum()")
    latest = tabwright.run(shop, "t_2025_09.amount.sum()", "The total in September?")
    assert (whole.value, kinds(whole), latest.value, kinds(latest)) == (48, [], 18, [])
    assert tabwright.replay(whole.id).same_data
    export(shop, 10)
    again = tabwright.replay(whole.id)
    assert (again.value, again.same_data, kinds(again)) == (68, False, [])
    (warning,) = tabwright.replay(latest.id).warnings
    assert warning.kind == "member_left_out" and "t_2025_10" in warning.message


def test_a_receipt_is_right_after_concat(shop):
    code = "both = pd.concat([t_2025_07, t_2025_08])\nboth[both.amount > 7].amount.sum()"
    form = tabwright.run(shop, code).to_json()["receipt"]
    assert form["columns"] == {"t_2025_07": ["amount"], "t_2025_08": ["amount"]}
    assert form["steps"][0]["table"] == "t_2025_07 + t_2025_08"


def test_files_are_added_in_mid_conversation(shop, tmp_path):
    (targets := tmp_path / "targets.csv").write_text("year,goal\n2025,100\n")
    with tabwright.Session(shop) as session:
        assert session.run("total = sales.amount.sum()\ntotal").value == 48
        assert session.add(targets) == ["targets"]
        assert session.run("targets.goal[0] - total + len(df)").value == 54
    with tabwright.Session.resume(session.id) as resumed:
        assert resumed.run("len(targets)").value == 1


@pytest.mark.parametrize("private", [{}, {"share": "stats"}, {"hide": ["label"]}])
def test_documents_reach_the_model_only_when_nothing_is_held_back(shop, model, private):
    model.replies = [reply("print(read_document('README'))"), reply("result = len(sales)")]
    answer = tabwright.ask(shop, "How many?", **private)
    assert [("MARKER" in text) for text in model.texts] == [not private] * 2
    assert answer.to_json()["documents"] == ([] if private else ["README.md"])


def test_a_notebook_reads_what_it_uses_and_has_its_documents(shop, tmp_path):
    with tabwright.Session(shop) as session:
        session.run("[int(sales.amount.sum()), read_document('README.md')[:7]]")
        written = session.to_notebook(tmp_path / "out.py")
    assert written.matched
    assert "products" not in written.path.read_text()


def test_the_model_can_ask_for_a_profile_and_sees_every_column(tmp_path, model):
    (folder := tmp_path / "many").mkdir()
    for n in range(1, 25):
        names = [f"{'w' * n}{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
        pd.DataFrame([range(26)], columns=names).to_csv(folder / f"{'k' * n}.csv", index=False)
    model.replies = [reply("print(kkkkkkkkk.head())"), reply("result = len(kk)")]
    assert tabwright.ask(folder, "How many?", prompt_size=6_000).value == 1
    assert "'wwwwwwwwwm' int64" not in model.texts[0]
    assert all(text in last_message(model) for text in ("'wwwwwwwwwm' int64", " wwwwwwwwwm "))


def test_a_folder_may_be_larger_than_the_kernels_memory(tmp_path, any_sandbox):
    (folder := tmp_path / "large").mkdir()
    for name in "abcdef":
        pd.DataFrame({name: np.zeros(4_000_000), "n": 1}).to_parquet(folder / f"{name}.parquet")
    assert tabwright.run(folder, "c.n.sum()", memory="320m").value == 4_000_000
    refused = tabwright.run(folder, "len(a) + len(b) + len(c)", memory="320m")
    assert refused.status == "failed" and "memory=" in refused.reason


def test_an_unreadable_file_is_said_with_the_answer(tmp_path, sales, any_sandbox):
    (folder := tmp_path / "broken").mkdir()
    (folder / "good.csv").write_bytes(sales.read_bytes())
    (folder / "bad.xlsx").write_bytes(b"PK\3\4 cut off")
    (warning,) = tabwright.run(folder, "len(good)").warnings
    assert warning.kind == "files_not_read" and "bad.xlsx" in warning.message


def test_an_export_from_elsewhere_joins_its_series(shop, tmp_path):
    (elsewhere := tmp_path / "downloads").mkdir()
    october = export(shop, 10).rename(elsewhere / "2025-10.csv")
    with tabwright.Session(shop) as session:
        assert session.add(october) == ["t_2025_10"]
        answer = session.run("[int(sales.amount.sum()), *sales.columns[3:]]")
    assert answer.value == [68, "source", "year", "month"]


def test_the_dictionary_at_the_top_speaks_for_subfolders(shop):
    entry = '[files."sales/*.csv".columns.amount]\nmissing = [9]\n'
    (shop / "tabwright-dictionary.toml").write_text(entry)
    assert tabwright.run(shop, "sales.amount.sum()").value == 30


def test_an_export_that_cannot_join_its_series_is_named(shop):
    (shop / "sales" / "2025-10.csv").write_text("ref,item,value,tax\n1,1,10,2\n")
    (warning,) = tabwright.run(shop, "sales.amount.sum()").warnings
    assert "lacks 2025-10.csv" in warning.message


def test_chinese_months_and_a_workbook_with_one_more_sheet(tmp_path, any_sandbox):
    (folder := tmp_path / "销售").mkdir()
    for number, name in ((1, "一月"), (2, "二月"), (4, "四月")):
        with pd.ExcelWriter(folder / f"{name}.xlsx") as book:
            pd.DataFrame({"门店": ["甲", "乙"], "金额": [number, 10 * number]}).to_excel(
                book, index=False
            )
            if number == 2:
                pd.DataFrame({"备注": ["含税"], "人": ["王"]}).to_excel(book, sheet_name="备注")
    answer = tabwright.run(folder, "销售.groupby('month').金额.sum().to_dict()")
    assert answer.value == {1: 11, 2: 22, 4: 44} and "March" in answer.warnings[0].message


def test_a_page_in_a_folder_does_not_take_the_place_of_df(shop):
    (shop / "about.html").write_text("<table><tr><td>Owner<td>MARKER<tr><td>Team<td>Ops</table>")
    tables = tabwright.describe(shop).tables
    assert tables[0].name == "products" and "MARKER" not in str([t.column_names for t in tables])
