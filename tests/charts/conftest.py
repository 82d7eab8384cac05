"""Charts patch matplotlib as it is imported, so they are tested in a process of their own."""

import pickle
import subprocess
import sys
from dataclasses import asdict
from types import SimpleNamespace

import pytest

from tabwright.views.warnings import worded

WORKER = """
import contextlib, io, pickle, sys, traceback, warnings
import numpy as np, pandas as pd
from tabwright_sandbox.guest import charts

charts.install()
charts.preload()
import matplotlib
from tabwright_sandbox.guest.charts import capture

capture._optional = lambda problems: contextlib.nullcontext()  # A misread artist fails here.
random = np.random.default_rng(0)
orders = pd.DataFrame({
    "day": pd.date_range("2023-01-01", "2024-03-10").repeat(2),
    "region": ["华东", "华南"] * 435,
    "amount": random.uniform(900, 1100, 870).round(),
})
while True:
    try:
        code, fresh, svg, then = pickle.load(sys.stdin.buffer)
    except EOFError:
        break
    if fresh:
        charts.discard()
        matplotlib.rcdefaults()
        names = {"__name__": "__main__", "pd": pd, "np": np, "plt": charts.lazy_pyplot()}
        names |= {"orders": orders.copy(), "charts": charts}
    try:
        with contextlib.redirect_stderr(io.StringIO()) as stderr:
            exec(code, names)
            reply = charts.collect(svg)
        reply |= {"then": eval(then, names), "stderr": stderr.getvalue()}
    except Exception:
        charts.discard()
        reply = traceback.format_exc()
    pickle.dump(reply, sys.stdout.buffer)
    sys.stdout.flush()
"""


@pytest.fixture(scope="session")
def draw(tmp_path_factory):
    """Runs code and gives what `collect` returned. `then` is evaluated afterwards."""
    folder = str(tmp_path_factory.mktemp("charts"))
    with subprocess.Popen(
        [sys.executable, "-c", f"import tempfile; tempfile.tempdir = {folder!r}\n{WORKER}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as worker:

        def run(code, *, fresh=True, svg=False, then="None"):
            if "sns." in code:
                code = "import seaborn as sns; " + code
            pickle.dump((code, fresh, svg, then), worker.stdin)
            worker.stdin.flush()
            reply = pickle.load(worker.stdout)
            assert isinstance(reply, dict), reply
            reply["warnings"] = [asdict(worded(warning)) for warning in reply["warnings"]]
            return SimpleNamespace(**reply, kinds=[one["kind"] for one in reply["warnings"]])

        yield run
