"""A kernel takes a cell back exactly or says that it cannot, and keeps chance and time straight."""

import pandas as pd
import pytest

CLASS = (
    "class Box:\n    count = 0\n    def add(self, n):\n        self.n = n\n        Box.count += 1\n"
)
CLOSURE = """
def make():
    n = 0
    def step():
        nonlocal n
        n += 1
        return n
    return step
step = make()
"""
SCALER = "from sklearn.preprocessing import StandardScaler\nm = StandardScaler().fit([[1], [3]])"
# Each is a first cell, a cell to take back, and an expression that would show its traces.
CASES = {
    "names": ("a, b = 1, 2", "a = 5\ndel b\nc = 1", "[a, b, 'c' in dir()]"),
    "table": ("", "df.loc[0, 'amount'] = 0\ndf['new'] = 1\ndf.index.name = 'i'", "orders.to_csv()"),
    "derived": (
        "t = df[df.amount > 10].copy()\nsame = t",
        "t.iloc[0, 1] = 0\nt.drop(columns='city', inplace=True)\nt.attrs['x'] = 1",
        "[same is t, same.to_csv(), t.attrs]",
    ),
    "series": ("s = df.amount * 2", "s += 1\ns.name = 'x'\ns[9] = 1", "[s.name, s.tolist()]"),
    "nested": (
        "d = {'k': [1, {2}], 't': df.copy()}",
        "d['k'][1].add(3)\nd['t']['amount'] = 0\nd.pop('k')",
        "repr(d)",
    ),
    "lists in cells": ("t = pd.DataFrame({'l': [[1]]})", "t.l[0].append(2)", "t.l[0]"),
    "arrays": ("a = np.arange(4)\nv = a[1:]", "v[0] = 9\na.sort()", "a[1] += 5\nv.tolist()"),
    "extension": (
        "u = df.city.unique()\nc = pd.Categorical(u)",
        "u[0] = 'x'\nc[0] = 'York'",
        "[*u, *c]",
    ),
    "counter": (
        "import collections\nc = collections.Counter('aab')",
        "c.update('bz')",
        "c.most_common()",
    ),
    "function": ("seen = []\ndef note(x):\n    seen.append(x)", "note(1)", "seen"),
    "closure": (CLOSURE, "step()", "step()"),
    "class": (CLASS + "box = Box()", "box.add(1)", "[vars(box), Box.count]"),
    "grouping": ("g = df.groupby('city')", "g.amount.sum()", "g.amount.max().tolist()"),
    "model": (SCALER, "m.fit([[7], [9]])", "m.mean_.tolist()"),
    "generators": (
        "import random\nrng = np.random.default_rng()",
        "rng.random(), random.random(), df.sample(1), np.random.default_rng()",
        "[rng.random(), random.random(), np.random.rand(), np.random.default_rng().random()]",
    ),
    "options": ("", "pd.set_option('display.precision', 1)", "repr(pd.Series([0.123]))"),
    "chart": (
        "fig, ax = plt.subplots()\nax.plot([1, 2])",
        "plt.rcParams['font.size'] = 40\nfig, ax = plt.subplots()\nax.plot([3, 4])",
        "plt.rcParams['font.size']",
    ),
    "query": (
        "t = duckdb.sql('FROM orders WHERE amount > 10').df()\nq = duckdb.sql('FROM t')",
        "t = q.limit(1).df()",
        "duckdb.sql('SELECT sum(amount) FROM t').fetchone()[0]",
    ),
    "receipt": (
        "t = df[df.amount > 10].copy()",
        "t.drop(index=1, inplace=True)\nt = t[t.city == 'Leeds']",
        "t.amount.sum()",
    ),
}


def run(kernel, code, timeout=60):
    execution = kernel.run(code, timeout=timeout)
    assert execution.outcome in ("ok", "looked"), execution.reason
    return execution


def value(kernel, code):
    return run(kernel, code).value.to_json()


@pytest.mark.parametrize("case", CASES)
def test_a_cell_that_is_taken_back_leaves_no_trace(local_sandbox, orders, case):
    first, taken_back, probe = CASES[case]
    with local_sandbox.kernel(orders) as kernel, local_sandbox.kernel(orders) as untouched:
        run(kernel, first)
        run(untouched, first)
        assert kernel.run(f"{taken_back}\n1 / 0", timeout=60).error.type == "ZeroDivisionError"
        assert kernel.go_back(1)
        found, due = run(kernel, probe), run(untouched, probe)
    assert found.value.to_json() == due.value.to_json()
    assert (found.receipt, found.warnings, found.figures) == (due.receipt, due.warnings, ())


@pytest.mark.parametrize(
    ("first", "then", "result"),
    [
        ("rows = (n for n in range(3))", "next(rows)", 0),
        ("rows = iter([1, 2])", "next(rows)", 1),
        ("a = np.zeros(10_000_000)", "a[0] = 1\na[0]", 1),
        ("a = np.arange(3)\ns = pd.Series(a, copy=False)", "s[0] = 7\na[0]", 7),
    ],
)
def test_what_cannot_be_taken_back_runs_as_ever_and_says_so(local_sandbox, first, then, result):
    with local_sandbox.kernel({}) as kernel:
        kernel.run(first, timeout=60, watch=False)
        assert kernel.run(then, timeout=60, watch=False).value.to_json() == result
        assert not kernel.go_back(1)


def test_several_cells_a_time_out_and_a_lack_of_memory_are_taken_back(either_sandbox):
    with either_sandbox.kernel({}) as kernel:
        run(kernel, "a = [1]")
        run(kernel, "a.append(2)")
        assert kernel.run("a.append(3)\nwhile True: pass", timeout=0.2).outcome == "timeout"
        assert kernel.run("a.append(4)\nnp.empty(600 << 20, 'u1')", timeout=60).outcome == "memory"
        assert kernel.go_back(3)
        assert value(kernel, "a") == [1]


def test_code_that_ignores_the_interruption_is_killed(local_sandbox):
    code = "import time\nfor _ in range(2):\n    try: time.sleep(3)\n    except BaseException: pass"
    with local_sandbox.kernel({}) as kernel:
        run(kernel, "a = 1")
        execution = kernel.run(code, timeout=0.1)
        assert (execution.outcome, kernel.go_back(1)) == ("timeout", False)
        assert execution.seconds < 3


def test_a_table_on_disk_gets_its_view_back(local_sandbox, tmp_path):
    pd.DataFrame({"n": [1, 2]}).to_parquet(tmp_path / "t.parquet")
    with local_sandbox.kernel({"events": tmp_path / "t.parquet"}) as kernel:
        run(kernel, "a = 1")
        run(kernel, "events = duckdb.sql('FROM events LIMIT 1').df()")
        assert kernel.go_back(1)
        assert value(kernel, "duckdb.sql('SELECT sum(n) FROM EVENTS').fetchone()[0]") == 3


def test_chance_follows_the_seed_whatever_is_imported(either_sandbox):
    draws = """
[random.random(), np.random.rand(), random.Random().random(), np.random.RandomState().rand(),
 np.random.default_rng().random(), np.random.default_rng().random()]"""
    drawing = (
        "import random, sys\nopen('drawing.py', 'w').write('import random; random.random()')\n"
    )
    found = []
    for seed, imports in ((0, ""), (0, "sys.path.append('.')\nimport drawing"), (1, "")):
        with either_sandbox.kernel({}, seed=seed) as kernel:
            found.append(value(kernel, drawing + imports + draws))
    assert found[0] == found[1]
    assert found[0][0] == 0.8444218515250481  # As `random.seed(0)` gives.
    assert len({*found[0], *found[2]}) == 12


@pytest.mark.parametrize("zone", ["America/New_York", "EST5EDT,M3.2.0,M11.1.0"])
def test_local_time_follows_daylight_saving(kind, start_sandbox, monkeypatch, zone):
    monkeypatch.setenv("TZ", zone)
    noons = "from datetime import datetime\nnoons = 1736942400, 1752580800\n"
    with start_sandbox(kind) as sandbox, sandbox.kernel({}) as kernel:
        assert value(kernel, noons + "[datetime.fromtimestamp(n).hour for n in noons]") == [7, 8]
        assert value(kernel, "datetime(2025, 7, 15, 8).timestamp()") == 1752580800
