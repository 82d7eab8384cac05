import csv
import re
from pathlib import Path

import openpyxl
import pytest

from batch.batching import adding, lines_of, number_in, question, write_set
from harness import reply

HOSTILE = "=1+1 <script>alert(1)</script>"


def result(n, correct, **fields):
    return {
        "question_id": n,
        "question": f"Q{n}",
        "status": "answered",
        "correct": correct,
    } | fields


def test_reports_come_from_the_results_alone(batch, cli, model):
    def answering(text):
        if number_in(text) == 1 and "KeyError" not in text:
            return reply("df['nothing']")
        return reply("len(df[df.region == 'north'])") if number_in(text) == 2 else adding(text)

    model.replies = answering
    hostile = question(2, id=HOSTILE, question=f"Add 2 {HOSTILE}", expected=HOSTILE, tags=[HOSTILE])
    write_set([question(0, tags=["sums"]), question(1, tags=["sums"]), hostile])
    reports = ["--report", "r.html", "--report", "r.csv", "--report", "r.xlsx"]
    done = batch(*reports, "--fail-under", "70%")
    summary = done.json
    assert (done.status, summary["by_tag"]["sums"]["accuracy"]) == (1, 1)
    assert (summary["repaired"]["correct"], summary["by_dataset"]["sales.csv"]["scored"]) == (1, 3)
    assert (summary["with_warnings"]["accuracy"], summary["without_warnings"]["accuracy"]) == (0, 1)

    page, miss = Path("r.html").read_text("utf-8"), lines_of()[2]
    assert not re.search(r"<script|https?:|<link", page)
    assert "&lt;script&gt;" in page
    assert all(text in page for text in ("66.7%", "20.8% to 93.9%", "len(df[df.region", miss["id"]))
    assert miss["receipt"]["lines"][-1] in page
    with open("r.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["correct"] for row in rows] == ["True", "True", "False"]
    assert rows[2]["question_id"] == f"'{HOSTILE}"
    workbook = openpyxl.load_workbook("r.xlsx")
    assert (workbook["Results"]["A4"].value, workbook["Results"]["A4"].data_type) == (HOSTILE, "s")
    assert workbook["Summary"]["F2"].value == pytest.approx(2 / 3)

    write_set([line | {"correct": True} for line in lines_of()], "all.jsonl")
    assert cli("report", "all.jsonl", "--json").json["accuracy"] == 1
    again = [word.replace("--report", "-o") for word in reports]
    assert cli("report", "out.jsonl", *again, "--fail-under", "0.6").status == 0


def test_a_score_that_was_rewritten_survives_a_resume(batch):
    write_set([question(0)])
    batch()
    write_set([lines_of()[0] | {"correct": False}], "out.jsonl")
    assert batch().json["correct"] == 0


def test_a_report_replaces_no_other_file(cli, sales):
    write_set([result(1, True)], "out.jsonl")
    before = sales.read_text()
    assert "--force" in cli("report", "out.jsonl", "-o", sales).err
    assert sales.read_text() == before


@pytest.mark.parametrize(
    ("bar", "status"), [("0.8", 0), ("80%", 0), ("81%", 1), ("80", 0), ("x", 2), ("101", 2)]
)
def test_fail_under(cli, bar, status):
    write_set([result(n, n > 0) for n in range(5)], "out.jsonl")
    assert cli("report", "out.jsonl", "--fail-under", bar).status == status


def test_fail_under_is_refused_without_expected_values(batch, model):
    write_set([question(0, expected=None)])
    assert (batch("--fail-under", "0.5").status, model.requests) == (2, [])


def test_compare(cli):
    write_set([result(n, n >= 9, value=1) for n in range(20)], "a.jsonl")
    write_set([result(str(n), n != 9, value=2) for n in range(22)], "b.jsonl")
    found = cli("compare", "a.jsonl", "b.jsonl", "--json").json
    assert [change["question_id"] for change in found["broken"]] == ["9"]
    assert (len(found["fixed"]), found["paired"], found["only_after"]) == (9, 20, 2)
    assert found["p_value"] == pytest.approx(22 / 1024)
    assert (
        "9 fixed, 1 broke: +40.0 points, beyond chance" in cli("compare", "a.jsonl", "b.jsonl").out
    )
    assert "could be chance" in cli("compare", "a.jsonl", "a.jsonl").out
    write_set([result("other", True)], "c.jsonl")
    assert cli("compare", "a.jsonl", "c.jsonl").status == 2
