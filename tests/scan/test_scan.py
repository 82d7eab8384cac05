import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from tabwright_sandbox.scan import MAX_CODE_CHARACTERS, scan


def corpus(name):
    """One program a line, with ⏎ for its line breaks."""
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.replace(" ⏎ ", "\n") for line in lines]


def records(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


ACCEPTED = corpus("accepted.txt")
REJECTED = [line.split(" | ", 1) for line in corpus("rejected.txt")]


pytestmark = pytest.mark.filterwarnings("ignore:invalid escape sequence")


@pytest.mark.parametrize("code", ACCEPTED)
def test_ordinary_analysis_passes(code):
    assert scan(code) == ()


@pytest.mark.parametrize(("rule", "code"), REJECTED)
def test_routes_out_are_rejected(rule, code):
    assert rule in {violation.rule for violation in scan(code)}


def test_the_shared_cases(shared):
    for case in records(shared / "scan/cases.jsonl"):
        assert bool(scan(case["code"])) == (case["expect"] == "reject"), case
    for solution in records(shared / "benchmarks/dabench/solutions.jsonl"):
        assert scan(solution["code"]) == ()
    for trap in records(shared / "traps/cases.jsonl"):
        assert scan(trap["sound"]) == scan(trap["misleading"]) == ()


@pytest.mark.parametrize(
    ("code", "line", "advice"),
    [
        ("x = 1\npd.read_csv('data/Sales.csv')", 2, "use the variable `sales`."),
        ("name = '门店.xlsx'\npd.read_excel(name)", 2, "use the variable `门店`."),
        ("pd.read_csv('other.csv')", 1, "use `sales`, `门店`."),
        ('duckdb.sql("""SELECT *\nFROM \'Sales.csv\'\n""")', 2, "use the variable `sales`."),
        ("duckdb.sql(\"SET TimeZone = 'Asia/Tokyo'\")", 1, "AT TIME ZONE"),
        ("import sqlite3", 1, "duckdb.sql"),
        ("pd.read_json('[1]')", 1, "StringIO"),
        ("plt.savefig('a.png')", 1, "kept anyway"),
        ("(df\n .head()\n .to_csv('a'))", 3, "`result`"),
        ("x = 1\ndf.query('a.__class__')", 2, "public"),
        ("import plotly.express as px\npx.bar(df)", 1, "matplotlib"),
        ("x = 1\nx = = '\x1b[2J'", 2, "valid Python"),
    ],
)
def test_a_finding_names_the_line_and_the_way_out(code, line, advice):
    (violation,) = scan(code, tables={"sales.csv": "sales", "门店.xlsx": "门店"})
    assert violation.line == line
    assert advice in violation.message
    assert str(violation).isprintable()


def test_a_table_may_have_any_name():
    tables = {"input.csv": "input", "io.csv": "io"}
    assert scan("result = len(input) + io.load.sum()", tables=tables) == ()


def test_further_modules_can_be_allowed():
    code = "import networkx.algorithms as nx\nresult = nx.tree"
    assert scan(code)
    assert scan(code, allow=["networkx"]) == ()


@pytest.mark.parametrize(
    ("module", "call", "test"),
    [
        ("os", "system('true')", "B605"),
        ("subprocess", "run('true', shell=True)", "B602"),
        ("pickle", "loads(b'')", "B301"),
    ],
)
def test_bandit_still_judges_an_allowed_module(module, call, test):
    (violation,) = scan(f"import {module} as m\nm.{call}", allow=[module])
    assert (violation.line, violation.rule) == (2, f"bandit-{test}")


def test_a_scan_loads_neither_the_libraries_nor_the_rest_of_bandit():
    script = (
        "import sys; from tabwright_sandbox.scan import scan; assert scan('pd.read_csv(1)');"
        "assert not {'pandas', 'stevedore', 'bandit', 'sqlglot'} & set(sys.modules); import bandit"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "code",
    [
        "#" * (MAX_CODE_CHARACTERS + 1),
        "x = " + "1 + " * 20_000 + "1",
        "x = " + "(" * 1000 + ")" * 1000,
        "x = " + "-" * 50_000 + "1",
        "a0 = np\n" + "".join(f"a{n + 1} = [a{n}.x, a{n}.y]\n" for n in range(40)),
        "x = '\0'",
        "x = '\ud800'",
    ],
    ids=range(7),
)
def test_input_past_the_bounds_is_a_finding(code):
    (violation,) = scan(code)
    assert violation.rule in ("size", "syntax")


def test_long_ordinary_code_passes():
    assert scan("total = " + " + ".join(f"df.c{n}" for n in range(300))) == ()
    assert scan("df = df[df.a > 1].assign(b=lambda d: d.a + 1)\n" * 1000) == ()
    assert scan("text = 'ab'\n" + "text = text + text\n" * 100 + "df.query(text)") == ()


@given(st.lists(st.sampled_from(ACCEPTED + [code for _, code in REJECTED]), max_size=6), st.text())
def test_any_input_gets_a_verdict(programs, text):
    calls = (f"{call}{text!r})" for call in ("df.query(", "getattr(df, ", "duckdb.sql("))
    for code in ("\n".join(programs), text, *calls):
        assert all(str(violation).isprintable() for violation in scan(code))


def test_threads_get_the_same_verdicts():
    programs = ACCEPTED + [code for _, code in REJECTED]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(scan, programs)) == list(map(scan, programs))
