import csv
import re
from pathlib import Path

import openpyxl
import pytest
from lxml import html

from batch.batching import adding, lines_of, number_in, question, write_set
from harness import SALES, reply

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
    (shown,) = html.fromstring(page).xpath("//p[@class='warn']/text()")
    assert "Line 1" in miss["warnings"][0]["message"] and "Line 1" not in shown and "north" in shown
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


def text_of(page):
    return " ".join(html.fromstring(page).body.text_content().split())


def test_a_report_without_expected_values_shows_every_answer(batch, cli, model):
    codes = {
        "各地区的金额是多少？": "df.groupby('region')['amount'].sum()",
        "总金额是多少？": "df['amount'].sum() / 3",
        "画出各地区的金额": "df.groupby('region')['amount'].sum().plot.bar()",
    }
    model.replies = lambda text: reply(next(c for q, c in codes.items() if q in text), "直接求和。")
    Path("months").mkdir()
    Path("months/jan.csv").write_text(SALES)
    Path("months/feb.csv").write_text(SALES.replace("East,tea,50", "West,tea,12500"))
    write_set([{"id": n, "question": text} for n, text in enumerate(codes)])
    assert batch("--data", "months", "--report", "r.html", "--report", "r.xlsx").status == 0

    page = html.parse("r.html").getroot()
    grid = [[cell.text_content() for cell in row] for row in page.xpath("//*[@class='grid']//tr")]
    assert grid[0] == ["问题", "feb.csv", "jan.csv"]
    assert ["West", "12,500", "–"] in grid
    assert ["总金额是多少？", "4,188.33", "38.33"] in grid
    assert [title.text for title in page.iter("h3")] == list(codes)
    assert len(page.xpath("//article[1]//table")) == len(page.xpath("//article[3]//img")) == 2
    assert {link[1:] for link in page.xpath("//@href")} == set(page.xpath("//section/@id"))
    headings = "".join(page.xpath("//h2/text() | //h5/text() | //summary/text()"))
    assert not re.search("[A-Za-z]", headings)

    workbook = openpyxl.load_workbook("r.xlsx")
    assert workbook.sheetnames == ["Results", "Summary", "答案", "按文件对比"]
    assert ("West", 12500, None) in workbook.active.values
    assert ("West", 12500) in workbook["答案"].values
    assert len(workbook["答案"]._images) == 2
    assert re.search(r"总金额是多少？ +months.jan.csv +38.33", cli("report", "out.jsonl").out)


def test_many_files_go_down_the_side_of_the_grid(cli):
    write_set([result("q", None, file=f"d/{n}.csv", value=n) for n in range(30)], "out.jsonl")
    cli("report", "out.jsonl", "-o", "r.html")
    rows = html.parse("r.html").xpath("//*[@class='grid']//tr")
    assert [[cell.text_content() for cell in rows[n]] for n in (0, 30)] == [
        ["File", "Qq"],
        ["29.csv", "29"],
    ]


def test_a_near_miss_is_not_rounded_to_what_was_expected(cli):
    write_set([result(1, False, expected=1234.5671, value=1234.5679)], "out.jsonl")
    cli("report", "out.jsonl", "-o", "r.html")
    assert "Expected1234.5671 Got1234.5679" in text_of(Path("r.html").read_text("utf-8"))


def test_the_page_of_a_large_batch_is_bounded_and_has_its_misses_in_full(cli):
    table = {"columns": ["name", "n"], "rows": [["x" * 150, n] for n in range(30)]}
    lines = [result(n, True, value=table, code=f"code_{n}") for n in range(1_999)]
    write_set([*lines, result(1_999, False, value=7, expected=8, code="the_miss")], "out.jsonl")
    cli("report", "out.jsonl", "-o", "r.html")
    page = Path("r.html").read_text("utf-8")
    assert len(page) < 4_000_000
    assert "the_miss" in page and "code_0" in page and "code_1998" not in page
    assert "Q1998 1998table of 30 rows" in text_of(page)


def test_results_of_the_release_make_a_report(cli):
    stored = Path(__file__).parents[1] / "released/0.1.0/stored/results.jsonl"
    assert cli("report", stored, "-o", "r.html", "-o", "r.xlsx").status == 0
    assert html.parse("r.html").xpath("//article[1]//td/text()")[2:4] == ["North", "40"]
    assert ("North", 40) in openpyxl.load_workbook("r.xlsx")["Answers"].values
