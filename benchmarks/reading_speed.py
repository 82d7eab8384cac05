"""Time and peak memory of reading and profiling a CSV file, beside pandas and DuckDB.

    python benchmarks/reading_speed.py [MEGABYTES...]

Each figure is the best of three fresh processes, start-up included. DuckDB is measured if it is
installed; it loads the file into a table and summarises it.
"""

import importlib.util
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS_PER_MEGABYTE = 13_600
LOAD = "import tabwright_datasets; tabwright_datasets.load(path, cache_dir=cache)"
CONTENDERS = {
    "pd.read_csv": "import pandas; pandas.read_csv(path)",
    "tabwright": LOAD,
    "tabwright, cached": LOAD,
    "DuckDB": "import duckdb; duckdb.execute('SET enable_progress_bar = false');"
    "duckdb.execute('CREATE TABLE t AS FROM read_csv(?)', [path]);"
    "duckdb.sql('SUMMARIZE t').fetchall()",
}


def write_orders(path, megabytes):
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    import pyarrow.csv

    random, rows = np.random.default_rng(0), ROWS_PER_MEGABYTE * 10
    choices = {
        "day": pa.array(pd.date_range("2022-01-01", periods=1000).strftime("%Y-%m-%d").tolist()),
        "customer": pa.array([f"C{i:06}" for i in range(200_000)]),
        "region": pa.array(["North", "South", "East", "West"]),
        "product": pa.array([f"Product number {i}" for i in range(500)]),
        "status": pa.array(["paid", "refunded", "open"]),
    }
    with open(path, "wb") as file:
        for block in range(max(1, megabytes // 10)):
            columns = {
                "order_id": np.arange(rows) + 100_000 + block * rows,
                **{n: v.take(random.integers(0, len(v), rows)) for n, v in choices.items()},
                "quantity": random.integers(1, 20, rows),
                "price": random.uniform(1, 500, rows).round(2),
                "discount": random.uniform(0, 1, rows).round(4),
            }
            options = pyarrow.csv.WriteOptions(include_header=not block, quoting_style="none")
            pyarrow.csv.write_csv(pa.table(columns), file, options)


def measure(code, path, cache):
    """Seconds, CPU seconds and peak megabytes."""
    script = f"import sys; path, cache = sys.argv[1:]; {code}"
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", script, path, cache]) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {code}")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def main(sizes):
    print("| MB | reader | seconds | CPU seconds | peak MB | time ratio | memory ratio |")
    print("|---|---|---|---|---|---|---|")
    names = [name for name in CONTENDERS if name != "DuckDB" or importlib.util.find_spec("duckdb")]
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            path, cache = Path(folder, "orders.csv"), Path(folder, "cache")
            # In another process, since a child's peak memory starts from its parent's.
            writer = multiprocessing.Process(target=write_orders, args=(path, size))
            writer.start()
            writer.join()
            runs = {name: [] for name in names}
            for _ in range(3):
                shutil.rmtree(cache, ignore_errors=True)
                for name in names:
                    runs[name].append(measure(CONTENDERS[name], path, cache))
        best = {name: [min(figures) for figures in zip(*runs[name], strict=True)] for name in names}
        base = best["pd.read_csv"]
        for name, (seconds, cpu, peak) in best.items():
            figures = f"{seconds:.2f} | {cpu:.2f} | {peak:.0f}"
            print(
                f"| {size} | {name} | {figures} | {seconds / base[0]:.2f} | {peak / base[2]:.2f} |"
            )


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [20, 200])
