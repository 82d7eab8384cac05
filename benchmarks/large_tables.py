"""Time and host memory of the first and second question on a large file, beside a bare script.

    python benchmarks/large_tables.py [parquet] [csv] [fits] [--scale 0.1] [--sandbox local]

parquet  100 million rows at --memory 1g, beside the same query in DuckDB
csv      5 GB at --memory 1g, beside DuckDB's own conversion to Parquet
fits     2 GB at --memory 6g with two columns used, beside a pandas script

Bare DuckDB has 1 GB and all cores. The files are written to TMPDIR, and need 10 GB there.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS_PER_GIGABYTE = 19_000_000
ORDERS = """
SELECT i AS id, CAST(hash(i) % 100000 AS INTEGER) AS customer,
    ['North', 'South', 'East', 'West'][1 + CAST(hash(i, 1) % 4 AS INTEGER)] AS region,
    DATE '2020-01-01' + CAST(hash(i, 2) % 1500 AS INTEGER) AS day,
    hash(i, 3) % 100000 / 100 AS amount, CAST(hash(i, 4) % 10 AS INTEGER) AS quantity,
    'note ' || hash(i, 5) % 1000000 AS note
FROM range({rows}) AS numbers(i)
"""
QUERY = "SELECT region, sum(amount) AS amount FROM {} WHERE quantity > 3 GROUP BY 1 ORDER BY 1"
PANDAS = "result = df.groupby('region')['amount'].sum()"


def duckdb_script(sql):
    settings = "SET memory_limit = '1GiB'; SET enable_progress_bar = false"
    return [sys.executable, "-c", f"import duckdb; duckdb.execute({f'{settings}; {sql}'!r}).df()"]


def measure(name, command, against=None):
    """The CPU time and the memory are those of the command itself, without its sandbox."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    errors = process.stderr.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{name} failed: {errors}")
    ratio = f"{seconds / against:5.2f} x" if against else ""
    cpu, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"  {name:22} {seconds:7.1f} s {cpu:7.1f} s CPU {peak:6.0f} MiB  {ratio}", flush=True)
    return seconds


def compare(case, scale, sandbox, folder):
    os.environ["TABWRIGHT_HOME"] = str(folder / "home")
    rows = {"parquet": 100_000_000, "csv": 5 * ROWS_PER_GIGABYTE, "fits": 2 * ROWS_PER_GIGABYTE}
    data = folder / ("orders.parquet" if case == "parquet" else "orders.csv")
    orders = ORDERS.format(rows=int(rows[case] * scale))
    subprocess.run(duckdb_script(f"COPY ({orders}) TO '{data}'"), check=True)
    print(f"{case}: {int(rows[case] * scale):,} rows, {data.stat().st_size / 1e9:.2f} GB")
    os.sync()

    def tabwright(code, file):
        (script := folder / "question.py").write_text(code)
        memory = "6g" if case == "fits" else "1g"
        options = ["--memory", memory, "--sandbox", sandbox]
        return [sys.executable, "-m", "tabwright", "run", script, file, *options]

    # This builds the image if need be, and shows what any question costs.
    (tiny := folder / "tiny.csv").write_text("region,amount,quantity\nNorth,1,4\n")
    code = (
        PANDAS
        if case == "fits"
        else f"import duckdb\nresult = duckdb.sql({QUERY.format('df')!r}).df()"
    )
    subprocess.run(tabwright(code, tiny), check=True, capture_output=True)
    measure("a question on one row", tabwright(code, tiny))
    if case == "fits":
        script = f"import pandas as pd\ndf = pd.read_csv('{data}')\n{PANDAS}"
        first = second = measure("pandas", [sys.executable, "-c", script])
    else:
        parquet = folder / "orders.parquet"
        if case == "csv":
            conversion = duckdb_script(f"COPY (FROM '{data}') TO '{parquet}'")
            converted = measure("DuckDB's conversion", conversion)
        second = measure("DuckDB's query", duckdb_script(QUERY.format(f"'{parquet}'")))
        first = converted if case == "csv" else second
    measure("first question", tabwright(code, data), first)
    measure("second question", tabwright(code, data), second)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("cases", nargs="*", default=["parquet", "csv", "fits"])
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--sandbox", default="docker")
    given = parser.parse_args()
    for case in given.cases:
        with tempfile.TemporaryDirectory() as folder:
            compare(case, given.scale, given.sandbox, Path(folder))
