"""Pins a release: run it once, with that release installed, and never rewrite what it wrote.

PYTHONPATH=tests python tests/released/record.py
"""

import contextlib
import gzip
import json
import os
import platform
import shutil
import sqlite3
import tempfile
from pathlib import Path

import pandas as pd

import tabwright
from loopback import LoopbackModel
from released.surface import SURFACES, call, scripted_reply

SALES = """region,status,amount,day
North,paid,10,2025-01-05
North,paid,30,2025-02-11
South,paid,5,2025-02-12
south,paid,20,2025-03-20
East,paid,-999,2025-03-21
East,open,50,2025-03-30
"""
SETTINGS = 'max-repairs = 2\ntimeout = 45\nmemory = "2g"\nhide = ["day"]\ndayfirst = true\n'
TEXTS = {
    "cp1252": "Stadt;Umsatz;Tag\nZürich;1.200,50;03.04.2025\nKöln;800,00;13.04.2025\n",
    "gb18030": "门店,销售额,日期\n北京朝阳店,1.2万,2025年3月4日\n上海浦东店,8000,2025年3月5日\n",
    "cp950": "門市,營業額\n臺北信義門市,1200\n高雄左營門市,800\n新竹科學園區門市,950\n",
    "cp1251": "город,продажи\nМосква,1200\nСанкт-Петербург,800\nНовосибирск,950\n",
    "utf-16": "town\tsales\nLeeds\t$1,200\nYork\t($800)\n",
    "utf-8-sig": "Sales report\n\ntown,sales\nLeeds,12%\nYork,8%\nTotal,20%\n",
}


def write_formats(folder):
    """One file for each way of reading, since a fingerprint covers the code that reads."""
    folder.mkdir()
    for encoding, text in TEXTS.items():
        (folder / f"{encoding}.csv").write_bytes(text.encode(encoding))
    frame = pd.DataFrame({"town": ["Leeds", "York"], "sales": [12, 8], "day": ["1 Mar 2025"] * 2})
    frame.to_excel(folder / "book.xlsx", index=False)
    frame.to_parquet(folder / "table.parquet")
    (folder / "packed.csv.gz").write_bytes(gzip.compress(frame.to_csv().encode(), mtime=0))
    (folder / "nested.json").write_text('{"rows": [{"a": {"b": 1}, "c": "é"}]}', "utf-8")
    with contextlib.closing(sqlite3.connect(folder / "shop.db")) as database:
        frame.to_sql("sales", database, index=False)


def write_stored():
    """What a user has after some work: data with a dictionary, a log, a plan and half a batch."""
    Path("sales.csv").write_text(SALES)
    Path("config.toml").write_text(SETTINGS)
    Path("count.py").write_text("result = len(df)\n")
    write_formats(Path("formats"))
    call("describe", "sales.csv", "--init")
    call("clean", "sales.csv", "--yes")
    typed = "Total by region?\nOnly the largest\n/remember Amounts are in pounds.\n"
    call("chat", "sales.csv", typed=typed)
    call("ask", "sales.csv", "Share of the largest region", "--plan")
    call("log", "last", "--save-plan", "plan.json")
    call("ask", "sales.csv", "Is this in doubt?", "--votes", "2")
    for path in sorted(Path("formats").iterdir()):
        call("run", "count.py", path, "--question", path.name)
    questions = [
        {"id": f"q{n}", "question": f"Total {n}?", "files": ["sales.csv"], "expected": n}
        for n in range(4)
    ]
    Path("set.jsonl").write_text("".join(json.dumps(line) + "\n" for line in questions))
    call("batch", "set.jsonl", "-o", "results.jsonl", "--share", "stats", "--dayfirst")
    results = Path("results.jsonl")
    results.write_text("".join(results.read_text("utf-8").splitlines(keepends=True)[:2]), "utf-8")
    with contextlib.closing(sqlite3.connect("home/log.sqlite")) as log:
        version = log.execute("PRAGMA user_version").fetchone()[0]
        dump = [*log.iterdump(), f"PRAGMA user_version = {version};\n"]
    Path("log.sql").write_text("\n".join(dump).replace(f"'{platform.node()}'", "'host'"), "utf-8")
    for path in (results, Path("log.sql")):
        path.write_text(path.read_text("utf-8").replace(os.getcwd(), "<folder>"), "utf-8")


@contextlib.contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["TABWRIGHT_HOME"] = f"{folder}/home"
        yield


def main():
    target = Path(__file__).absolute().with_name(tabwright.__version__)
    target.mkdir(exist_ok=True)
    with LoopbackModel(scripted_reply) as model:
        os.environ.update(model.environment("anthropic"), TABWRIGHT_SANDBOX="local")
        with scratch():
            write_stored()
            shutil.copytree(".", target / "stored", ignore=shutil.ignore_patterns("home", ".*"))
        for name, facts in SURFACES.items():
            with scratch():
                lines = "".join(f"{fact}\n" for fact in sorted(set(facts())))
            (target / f"{name}.txt").write_text(lines, "utf-8")


if __name__ == "__main__":
    main()
