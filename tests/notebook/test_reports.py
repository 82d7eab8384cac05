"""A report for someone who will not see the code, and its later versions."""

import json
from pathlib import Path

import docx
import openpyxl
import pptx
import pytest

import tabwright
from harness import reply
from tabwright.workflows.notebook.revise import _dropped

SALES = "day,region,amount,cost\n" + "".join(
    f'2025-{month:02}-{day:02},{region},"${amount * month + day:,}.00",{amount // 2}\n'
    for month in (4, 5, 6)
    for day in range(1, 31)
    for region, amount in (("North", 1_000), ("South", 400))
)
BY_REGION = """by = sales.groupby('region')['amount'].sum()
result = pd.DataFrame({'Revenue': by, 'Share': by / by.sum()})
by.plot.bar(title='Revenue')"""
BY_MONTH = "result = sales.groupby(sales['day'].dt.strftime('%Y-%m'))['amount'].sum()"
FIGURES = """month = sales['day'].dt.to_period('M')
result = pd.DataFrame({
    str(period): {'Revenue': rows['amount'].sum(), 'Cost share': rows['cost'].sum() / rows['amount'].sum()}
    for period, rows in list(sales.groupby(month))[-2:]
})"""  # noqa: E501
STEPS = [("Regions", BY_REGION), ("Months", BY_MONTH), ("Costs", "int(sales['cost'].sum())")]


@pytest.fixture
def sales(tmp_path):
    (tmp_path / "sales.csv").write_text(SALES)
    return tmp_path / "sales.csv"


def headings(path):
    return [line[3:] for line in Path(path).read_text("utf-8").splitlines() if line[:3] == "## "]


def executed(cli, run_id):
    return [one["code"] for one in cli("log", run_id, "--json").json["executions"]]


def test_it_opens_with_figures_and_takeaways_in_every_format(cli, model, sales, plan_file):
    model.replies = [
        plan_file(*STEPS, ("Key figures", FIGURES)).read_text(),
        "North sold about 450,000.\nSouth sold most.\nstep_1: North brings in 71.3% of revenue\n"
        "step_2: Revenue fell in June",
    ]
    done = cli("notebook", sales, "Review June", "-o", "x.md")
    text = Path("x.md").read_text("utf-8")
    assert headings("x.md") == [
        "Key figures: 2025-06 against 2025-05",
        "Findings",
        "1. North brings in 71.3% of revenue",
        "2. Amount was \\$252,930 in 2025-06, +19.9% on 2025-05",
        "3. Costs: 63,000",
        "Appendix: the data",
        "Appendix: method",
    ]
    assert "| Revenue | \\$252,930 | \\$210,930 | +19.9% |" in text
    assert "North sold about 450,000." in text
    assert "South sold most" not in text and "South sold most" in done.err
    assert "groupby" not in text.partition("## Appendix")[0] and "2025-04-02 |" not in text

    for name in ("x.docx", "x.pptx", "x.xlsx"):
        cli("log", "last", "--notebook", name, "--raw-rows")
    word = docx.Document("x.docx")
    assert [p.text for p in word.paragraphs if p.style.name == "Heading 1"][2].endswith("revenue")
    cells = [cell.text for table in word.tables for row in table.rows for cell in row.cells]
    assert {"$451,395", "71.3%", "2025-04-02"} <= set(cells)
    slides = list(pptx.Presentation("x.pptx").slides)
    slide = slides[3]
    assert {one.shapes.title.text for one in slides[6:]} == {"Data and method"}
    assert BY_REGION in slide.notes_slide.notes_text_frame.text
    (chart,) = (shape.chart for shape in slide.shapes if shape.has_chart)
    assert slide.shapes.title.text == "1. North brings in 71.3% of revenue"
    assert chart.plots[0].series[0].values == (451_395, 181_395)
    sheet = openpyxl.load_workbook("x.xlsx")["1. Regions"]
    assert len(sheet._charts) == 1
    assert (sheet["C4"].value, sheet["C4"].number_format) == (451_395 / 632_790, "#,##0.0%")


def test_caveats_are_those_of_the_findings_in_a_readers_words(cli, tmp_path, plan_file):
    rows = "".join(
        f"{'' if n == 3 else 'AB'[n % 2]},{n},0{n % 9 + 1}/0{n % 7 + 1}/2025\n" for n in range(40)
    )
    (tmp_path / "d.csv").write_text(f"shop,amount,day\n{rows}")
    shops = ("Shops", "d.groupby('shop')['amount'].sum()")
    for name, steps in (("a.md", [shops]), ("b.md", [shops, ("Days", "str(d['day'].max())")])):
        cli("notebook", "d.csv", "--plan-file", plan_file(*steps), "-o", name)
    one, both = (Path(name).read_text().partition("## Appendix")[0] for name in ("a.md", "b.md"))
    assert "leaves out 1 of 40 rows" in one and "Line " not in one
    assert "month" not in one.partition("## Caveats")[2]
    assert "month" in both.partition("## Caveats")[2]
    assert not any(word in both for word in ("dayfirst", "dictionary", "`"))


def test_a_sentence_revises_it_and_only_what_changed_runs(cli, model, sales, plan_file):
    cli("notebook", sales, "--plan-file", plan_file(*STEPS), "-o", "x.docx")
    Path("x.docx").rename("sent.docx")
    margin = "result = 1 - sales['cost'].sum() / sales['amount'].sum()"
    model.replies = [
        plan_file((STEPS[0][0], None), STEPS[1], ("Margin", margin)).read_text(),
        "Fine.",
    ]
    done = cli("revise", "sent.docx", "drop section 3, add the margin", "-o", "y.md", "--json")
    assert "Section 3 of its report is step 3" in model.texts[0]
    assert headings("y.md")[-3] == "3. Margin: 90.0%" and done.json["matched"]
    assert executed(cli, done.json["id"]) == [margin]
    export = next(run for run in cli("log", "--json").json["runs"] if run["kind"] == "export")
    assert not any("groupby('region')" in code for code in executed(cli, export["id"]))

    assert cli("revise", "y.md", "删除第 1 节", "-o", "z.md").status == 0
    assert [text[:9] for text in headings("z.md")[2:4]] == ["1. Amount", "2. Margin"]
    assert len(model.requests) == 2
    assert "it has 1 to 2" in cli("revise", "z.md", "drop section 7", "-o", "w.md").err
    assert "which run" in cli("revise", sales, "drop section 1", "-o", "w.md").err


@pytest.mark.parametrize(
    ("change", "dropped"),
    [
        ("Drop sections 2-4, please.", {2, 3, 4}),
        ("remove the last section", {5}),
        ("去掉第二节和第４节", {2, 4}),
        ("删除最后一节", {5}),
        ("drop the last 2 sections", set()),
        ("drop section 2 and add costs", set()),
    ],
)
def test_which_sentences_only_drop_sections(change, dropped):
    assert _dropped(change, {n: n for n in range(1, 6)}) == dropped


def test_next_month_has_fresh_figures_and_no_stale_claim(cli, model, sales, plan_file):
    model.replies = [plan_file(*STEPS).read_text(), "North leads.\nstep_1: North dominates"]
    first = tabwright.notebook(sales, "june.md", "Review")
    july = "".join(f'2025-07-{day:02},South,"$50,000.00",1\n' for day in range(1, 32))
    Path("july.csv").write_text(SALES + july)
    written = tabwright.revise(first, "july.md", data="july.csv")
    assert len(model.requests) == 2 and written.matched
    assert headings("july.md")[0] == "Key figures: 2025-07 against 2025-06"
    assert "South has the highest Revenue ($1,731,395)" in written.findings[0]
    assert (
        "North leads" not in Path("july.md").read_text()
        and "dominates" not in Path("july.md").read_text()
    )


def test_a_first_look_at_other_data_is_taken_afresh(model, sales, tmp_path):
    first = tabwright.notebook(sales, tmp_path / "x.py")
    (tmp_path / "july.csv").write_text(SALES.replace("North", "West"))
    later = tabwright.revise(
        first, tmp_path / "y.py", data=tmp_path / "july.csv", model="anthropic:claude-test"
    )
    assert later.findings == tuple(text.replace("North", "West") for text in first.findings)
    shorter = tabwright.revise(first, tmp_path / "z.py", "drop section 1")
    later = tabwright.revise(shorter, tmp_path / "w.py", data=tmp_path / "july.csv")
    assert len(later.run.solution.steps) == len(first.run.solution.steps) - 1
    assert not model.requests


def test_a_chats_report_holds_the_corrected_answers(cli, model, sales):
    model.replies = [
        reply("result = df['amount'].sum()"),
        reply("result = df.loc[df['region'] != 'South', 'amount'].sum()"),
        reply("result = df.groupby('region')['cost'].sum().idxmax()"),
        "Costs follow sales.",
    ]
    with tabwright.Session(sales) as session:
        for said in (
            "What is the revenue?",
            "No, leave out South",
            "Which costs most?",
            "What does this mean?",
        ):
            session.ask(said)
        written = session.to_notebook("x.md")
    body, _, appendix = Path("x.md").read_text().partition("## Appendix")
    assert written.findings[0] == "Revenue (leave out South): $451,395." and written.not_done == ()
    assert headings("x.md")[1:3] == [
        "1. Revenue (leave out South): \\$451,395",
        "2. North has 45,000, and the runner-up is South with 18,000",
    ]
    assert "632,790" not in body and "Before the correction" in appendix
    assert "**Interpretation:** Costs follow sales." in body


def test_a_heading_claims_no_more_than_its_table_shows(cli, sales, plan_file):
    sales.write_text(SALES[: SALES.index("2025-06-11")])
    by = "sales.groupby('region').agg(last=('cost', lambda c: -c.sum()), sold=('amount', 'sum'))"
    steps = [STEPS[1], ("Top", f"{by}.nlargest(2, 'sold')"), ("Some", f"{by}.head(2)")]
    cli("notebook", sales, "--plan-file", plan_file(*steps), "-o", "x.md")
    months, top, some = headings("x.md")[2:5]
    assert "in 2025-05" in months and "North has the highest sold" in top and some == "3. Some"


def test_filtered_steps_give_the_key_figures_and_a_fixed_period_is_told(cli, sales, plan_file):
    north = "sales = sales[sales['region'] == 'North']\n"
    june = "int(sales.loc[sales['day'] >= '2025-06-01', 'amount'].sum())"
    path = plan_file(
        ("Months", north + BY_MONTH), ("June", north + june), goal="Write a review of June"
    )
    cli("notebook", sales, "--plan-file", path, "-o", "x.md")
    text = Path("x.md").read_text()
    assert text.startswith("# Review of June") and "| Amount | \\$180,465 |" in text
    Path("later.csv").write_text(SALES + '2025-07-31,North,"$5.00",1\n')
    assert (
        "fixed period (2025-06)" in cli("revise", "x.md", "--data", "later.csv", "-o", "y.md").err
    )
    text = Path("y.md").read_text()
    assert (
        text.startswith("# Review of sales") and "fixed period" in text.partition("## Caveats")[2]
    )


def test_a_first_look_keeps_its_values_from_the_model_that_would_revise_it(cli, model, sales):
    cli("notebook", sales, "-o", "x.md", "--hide", "region")
    assert cli("revise", "x.md", "add the costs", "-o", "y.md").status == 2 and not model.requests


def test_a_step_that_fails_is_split_and_its_parts_go_to_the_appendix(cli, model, sales, plan_file):
    parts = [
        {"step": 3, "goal": "Sum", "part_of": 1, "code": "int(sales['cost'].sum())"},
        {"step": 1, "goal": "Hard", "depends_on": [3], "code": "step_3 * 2"},
    ]
    blank = {"depends_on": [], "expected_output": ""}
    model.replies = [json.dumps({"goal": "g", "steps": [blank | part for part in parts]}), "Done."]
    path = plan_file(("Hard", "sales['nothing']"), STEPS[1])
    done = cli("notebook", sales, "--plan-file", path, "-o", "x.md", "--max-repairs", 0, "--json")
    assert (done.status, done.json["not_done"], done.json["matched"]) == (0, [], True)
    assert headings("x.md")[2] == "1. Hard: 126,000"
    assert "### Working: Sum" in Path("x.md").read_text()
