"""Notebooks under the real `jupyter execute` and papermill, with no tabwright to import."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd

LEDGER = """门店销售报表
导出时间：2025-04-01

门店;日期;金额
华东;13.01.2025;"1.200,50"
华南;14.02.2025;"{}"
华东;15.03.2025;"99,50"
"""
CHART = """\
import matplotlib
matplotlib.use("Agg")
import seaborn as sns
sns.set_theme()
plt.rcParams["font.sans-serif"] = ["SimHei"]
step_1.plot.bar(title="各门店金额")
plt.close()"""


def test_messy_files_run_in_jupyter_and_next_months_in_papermill(cli, plan_file, read, tool):
    data, reports = Path("da ta"), Path("reports")
    data.mkdir()
    reports.mkdir()
    (data / "账 本.csv").write_bytes(LEDGER.format("300,00").encode("gb18030"))
    (data / "next.csv").write_bytes(LEDGER.format("7.300,00").encode("gb18030"))
    (data / "scans.csv.gz").write_bytes(gzip.compress(b"code,n\n007,1\n010,2\n"))
    (data / "events.json").write_text(json.dumps([{"user": {"age": 3}}, {"user": {"age": 4}}]))
    with closing(sqlite3.connect(data / "it's.db")) as database:
        pd.DataFrame({"n": [5, 6]}).to_sql("stock", database, index=False)
    with pd.ExcelWriter(data / "book.xlsx") as book:
        for sheet, numbers in (("Plan", [10, 20]), ("Actual", [1, 2])):
            pd.DataFrame({"n": numbers}).to_excel(book, sheet_name=sheet, index=False)
    others = "book_Plan.n.sum() - book_Actual.n.sum(), it_s.n.sum(), events['user.age'].sum()"
    path = plan_file(
        ("By shop", "result = 账_本.groupby('门店')['金额'].sum()"),
        ("Chart", CHART, 1),
        ("Others", f"[scans['code'][0], *map(int, [{others}])]"),
        ("Total", "result = float(step_1.sum())", 1),
    )
    files = [data / name for name in ("账 本.csv", "scans.csv.gz", "events.json", "it's.db")]
    done = cli("notebook", *files, data / "book.xlsx", "--plan-file", path, "-o", "reports/x.ipynb")
    assert done.status == 0, done.err
    assert str(Path.cwd()) not in (reports / "x.ipynb").read_text()
    assert len(read(reports / "x.ipynb").code[0].source.splitlines()) == 5

    tool("jupyter", "execute", "--inplace", "x.ipynb", cwd=reports)
    notebook = read(reports / "x.ipynb")
    assert notebook.values[-2:] == ["['007', 27, 11, 7]", "1600.0"]
    assert notebook.pictures == 1
    assert notebook.printed == "The data is the same as when this text was written.\n"

    tool("papermill", "x.ipynb", "y.ipynb", "-p", "账_本_path", "../da ta/next.csv", cwd=reports)
    notebook = read(reports / "y.ipynb")
    assert notebook.values[-1] == "8600.0"
    assert "written for other data" in notebook.printed and "next.csv" in notebook.printed


def test_every_typed_file_reads_the_same_in_jupyter(cli, model, shared, plan_file, read, tool):
    files = sorted(f for f in (shared / "files" / "typed").iterdir() if f.stem != "expected")
    names = [table["name"] for table in cli("describe", *files, "--json").json["tables"]]
    text = "repr((t.dtypes.to_dict(), t.to_dict('list')))"
    code = f"result = [sum(map(ord, {text})) for t in [{', '.join(names)}]]"
    done = cli(
        "notebook", *files, "--plan-file", plan_file(("Sums", code)), "-o", "x.ipynb", "--json"
    )
    assert done.json["matched"] and not model.requests
    tool("jupyter", "execute", "--inplace", "x.ipynb", cwd=Path.cwd())
    assert json.loads(read("x.ipynb").values[-1]) == done.json["value"]
