import datetime
import decimal
import time

import numpy as np
import pandas as pd
import pytest

from tabwright_sandbox.protocol.execution import Stop
from tabwright_sandbox.values.value import Value


@pytest.fixture
def run(local_sandbox, orders):
    with local_sandbox.kernel(orders) as kernel:
        yield lambda code, **options: kernel.run(code, **{"timeout": 60, **options})


@pytest.mark.parametrize(
    ("code", "answer"),
    [
        ("df['amount'].sum()", 60),
        ("result = 1\n2", 1),
        ("result = 0\nprint('done')", 0),
        ("df is orders", True),
        ("def f():\n    global result\n    result = 3\nf()", 3),
        ("import asyncio\nasync def f(): return 4\nasyncio.run(f())", 4),
        ("import dataclasses\n@dataclasses.dataclass\nclass A:\n    n: 'int'\nA(5).n", 5),
        ("__name__", "__main__"),
        ("str(pd.Timestamp('2024-01-01', tz='Asia/Shanghai').utcoffset())", "8:00:00"),
    ],
)
def test_answer(run, code, answer):
    assert run(code).value.to_json() == answer


@pytest.mark.parametrize("code", ["", "x = 1", "df.info()", "display(df)", "print('你好')"])
def test_code_without_an_answer_is_a_look(run, code):
    execution = run(code)
    assert (execution.outcome, execution.value) == ("looked", None)
    assert bool(execution.stdout) == ("(" in code)


def test_an_earlier_result_is_readable_but_is_not_the_answer(run):
    run("result = 5")
    assert run("result + 1").value.to_json() == 6
    assert run("if False:\n    result = 7").outcome == "looked"
    assert run("result = 5").value.to_json() == 5
    run("result = {}")
    assert run("result['a'] = 1").value.to_json() == {"a": 1}


def test_figures_are_the_answer_when_nothing_else_is(run):
    for code in ("df.plot.bar(x='city')", "plt.plot([1, 2])\nresult = plt.show()"):
        execution = run(code, svg=True)
        assert (execution.outcome, execution.value) == ("ok", None)
        [figure] = execution.figures
        assert b"<svg" in figure.svg
    assert run("1").figures == ()


@pytest.mark.parametrize("handler", ["except Exception", "except"])
def test_stopping_is_not_swallowed(run, handler):
    execution = run(f"try:\n    ask_user('Which year?')\n{handler}:\n    result = 1")
    assert (execution.outcome, execution.value) == ("ok", None)
    assert execution.stop == Stop("needs_input", "Which year?")
    assert run("cannot_answer('No costs.')").stop == Stop("cannot_answer", "No costs.")


@pytest.mark.parametrize(
    ("code", "kind", "line", "words"),
    [
        ("x = 1\ndf['amout']", "KeyError", 2, "amout"),
        ("def f():\n    return 1 / 0\nf()", "ZeroDivisionError", 2, "zero"),
        ("x = 1\nx = (", "SyntaxError", 2, "never closed"),
        ("input('Year? ')", "RuntimeError", 1, "ask_user"),
        ("exit()", "SystemExit", 1, "result"),
        ("def f(): f()\nf()", "RecursionError", 1, "recursion"),
        ("raise ValueError('x' * 10**6)", "ValueError", 1, "[cut]"),
        ("object()", "ValueRefused", None, "object"),
    ],
)
def test_errors_name_their_line_and_cause(run, code, kind, line, words):
    execution = run(code)
    assert (execution.outcome, execution.error.type, execution.error.line) == ("error", kind, line)
    assert words in execution.reason


def test_an_error_lists_columns_of_frames_that_have_no_name(run):
    error = run("df.rename(columns={'amount': 'total'})['totl']").error
    assert {"total", "amount", "city"} <= set(error.columns)


def test_output_survives_a_time_out(run):
    execution = run("import time\nprint('so far', end='')\ntime.sleep(5)", timeout=0.5)
    assert (execution.outcome, execution.stdout) == ("timeout", "so far")
    assert "limit of 0.5 s" in execution.reason


def test_threads_get_no_time_between_runs(run):
    run(
        "import threading, time\nticks = []\n"
        "def tick():\n    for _ in range(500): ticks.append(time.sleep(0.01))\n"
        "threading.Thread(target=tick).start()"
    )
    time.sleep(1)
    assert run("len(ticks)").value.to_json() < 50


def test_a_receipt_comes_only_when_watching(run):
    code = "df[df['city'] == 'Leeds']['amount'].sum()"
    [step] = run(code).receipt.steps
    assert (step.rows_in, step.rows_out) == (3, 2)
    assert run(code, watch=False).receipt.steps == ()


def test_the_seed_decides_random_numbers_and_set_order_is_fixed(local_sandbox):
    def draw(seed):
        code = "import random\n[random.random(), np.random.rand(), hash('a')]"
        with local_sandbox.kernel({}, seed=seed) as kernel:
            return kernel.run(code, timeout=60).value.to_json()

    assert draw(1) == draw(1)
    assert [a == b for a, b in zip(draw(1), draw(2), strict=True)] == [False, False, True]


def test_define_and_a_million_rows(either_sandbox):
    frame = pd.DataFrame({"n": np.arange(1_000_000), "text": "row"})
    with either_sandbox.kernel({}) as kernel:
        kernel.define("step_1", Value.of(frame))
        execution = kernel.run("step_1.loc[0, 'n'] = 7\nstep_1", timeout=60)
    frame.loc[0, "n"] = 7
    pd.testing.assert_frame_equal(execution.value.to_python(), frame)


def test_a_fresh_kernel_has_loaded_nothing_slow(start_sandbox):
    slow = {"IPython", "jupyter_client.manager", "matplotlib", "scipy.stats"}
    with start_sandbox("local") as sandbox:
        execution = sandbox.kernel({}).run("import sys\nlist(sys.modules)", timeout=60)
    assert not slow & set(execution.value.to_json())


def test_a_table_named_df_keeps_the_name(local_sandbox, orders, write_table):
    tables = {**orders, "df": write_table(pd.DataFrame({"n": [1]}))}
    with local_sandbox.kernel(tables) as kernel:
        assert kernel.run("[len(orders), len(df)]", timeout=60).value.to_json() == [3, 1]


def test_tables_keep_their_dtypes(local_sandbox, write_table):
    frame = pd.DataFrame(
        {
            "str": ["a", None],
            "string": pd.array(["a", None], dtype="string"),
            "object": pd.Series(["a", None], dtype=object),
            "big": pd.Series([2**60 + 1, None], dtype=object),
            "Int64": pd.array([2**60 + 1, None], dtype="Int64"),
            "boolean": pd.array([True, None], dtype="boolean"),
            "category": pd.Categorical(["b", "a"], ["b", "a"], ordered=True),
            "zoned": pd.to_datetime(["2024-01-01", None]).tz_localize("Asia/Shanghai"),
            "date": [datetime.date(2024, 1, 1), None],
            "decimal": [decimal.Decimal("1.10"), None],
            "period": pd.period_range("2024-01", periods=2, freq="M"),
            "arrow": pd.array([1, None], dtype="int32[pyarrow]"),
        }
    )
    code = "[repr(list(df.dtypes)), repr(df.to_dict('list'))]"
    with local_sandbox.kernel({"t": write_table(frame)}) as kernel:
        assert kernel.run(code, timeout=60).value.to_json() == eval(code, {"df": frame})


def test_a_large_mapped_table_can_be_changed_in_place(either_sandbox, write_table):
    numbers = np.arange(1_200_000)
    tables = {"t": write_table(pd.DataFrame({"n": numbers, "x": numbers / 2}))}
    code = """
first = df.loc[0, "n"]
df.loc[0, "n"] = 5
df.iloc[1, 1] = np.nan
df.fillna(-1, inplace=True)
df["n"] += 1
df.set_index("n", inplace=True)
result = [first, df.index[0], df["x"].min()]
"""
    for _ in range(2):
        with either_sandbox.kernel(tables) as kernel:
            assert kernel.run(code, timeout=60).value.to_json() == [0, 6, -1]


def test_the_analysis_libraries_work_under_confinement(either_sandbox, orders):
    code = """
import scipy.stats, seaborn, statsmodels.formula.api as smf
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestRegressor
data = pd.DataFrame({"x": np.arange(40.0), "y": np.arange(40.0) * 2})
RandomForestRegressor(4, n_jobs=-1).fit(data[["x"]], data["y"])
KMeans(2, n_init=1).fit(data)
seaborn.scatterplot(data, x="x", y="y")
result = [smf.ols("y ~ x", data).fit().params["x"], scipy.stats.pearsonr(data.x, data.y)[0]]
"""
    # The last kernel comes from a parent that has imported them ahead.
    for _ in range(3):
        with either_sandbox.kernel(orders) as kernel:
            execution = kernel.run(code, timeout=120)
        assert (execution.outcome, execution.reason, execution.stderr) == ("ok", "", "")
        assert execution.value.to_json() == pytest.approx([2, 1])
        assert len(execution.figures) == 1


def test_extra_files_keep_their_names(either_sandbox, tmp_path):
    paths = [tmp_path / folder / "销售 1.csv" for folder in "ab"]
    for number, path in enumerate(paths):
        path.parent.mkdir(mode=0o700)
        path.write_text(f"n\n{number}\n")
        path.chmod(0o600)
    with either_sandbox.kernel({}, files=paths) as kernel:
        assert all(path.endswith("/销售 1.csv") for path in kernel.file_paths)
        code = f"[pd.read_csv(path)['n'][0] for path in {kernel.file_paths}]"
        assert kernel.run(code, timeout=60).value.to_json() == [0, 1]
