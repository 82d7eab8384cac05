"""A filter, join and grouping over Parquet, with its receipt and warnings, beside bare DuckDB.

    python benchmarks/sql_overhead.py [--rows 10000000 100000000] [--rounds 3] [--sandbox local]

Both have 1 GB and all cores. "Command" is a whole process, with its start; "session" is one more
question in a session that is open, beside one more query on an open connection. CPU time is that
of the whole machine, so that it includes a container. The files are written to TMPDIR.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import psutil

import tabwright

ORDERS = """
SELECT i AS order_id, CAST(hash(i) % 1000000 AS INTEGER) AS customer_id,
    ['paid', 'paid', 'pending', 'refunded'][1 + CAST(hash(i, 1) % 4 AS INTEGER)] AS status,
    DATE '2020-01-01' + CAST(hash(i, 2) % 1500 AS INTEGER) AS day,
    hash(i, 3) % 100000 / 100 AS amount
FROM range({rows}) AS numbers(i)
"""
# One customer in a hundred is missing, so that there is something to warn of.
CUSTOMERS = """
SELECT CAST(i AS INTEGER) AS customer_id, 'segment ' || i % 12 AS segment
FROM range(1000000) AS numbers(i) WHERE i % 100 > 0
"""
QUERY = """SELECT segment, sum(amount) AS revenue, count(*) AS n
FROM orders JOIN customers USING (customer_id)
WHERE status = 'paid' AND day >= DATE '2021-01-01'
GROUP BY segment ORDER BY revenue DESC"""
CODE = f'import duckdb\nresult = duckdb.sql("""{QUERY}""").df()'


def command(*arguments):
    """Gives a function that runs Python with these arguments, and gives its peak in MiB."""

    def run():
        process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"This failed: {arguments}")
        return usage.ru_maxrss / 1024

    return run


def busy_seconds():
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def compare(title, bare, ours, rounds):
    """The two take turns, after one round that warms the caches. Gives our median time."""
    taken = {bare: [], ours: []}
    for _ in range(rounds + 1):
        for work, rows in taken.items():
            start, busy = time.perf_counter(), busy_seconds()
            outcome = work()
            rows.append((time.perf_counter() - start, busy_seconds() - busy))
    (bare_wall, bare_cpu), (wall, cpu) = (
        map(statistics.median, zip(*rows[1:], strict=True)) for rows in taken.values()
    )
    print(
        f"  {title}: DuckDB {bare_wall:.2f} s ({bare_cpu:.2f} s CPU), "
        f"tabwright {wall:.2f} s ({cpu:.2f} s CPU), {wall / bare_wall:.2f} x",
        flush=True,
    )
    return outcome


def measure(rows, options, folder):
    os.environ["TABWRIGHT_HOME"] = str(folder / "home")
    files = [str(folder / f"{name}.parquet") for name in ("orders", "customers")]
    setting = "SET memory_limit = '1GiB'; SET enable_progress_bar = false"
    # Filling this cache slows a single query down, and the sandbox does without it.
    setting += "; SET enable_external_file_cache = false"
    for file, query in zip(files, (ORDERS.format(rows=rows), CUSTOMERS), strict=True):
        command("-c", f"import duckdb; duckdb.sql({f'COPY ({query}) TO {file!r}'!r})")()
        setting += f"; CREATE VIEW {Path(file).stem} AS FROM {file!r}"
    os.sync()
    print(f"{rows:,} rows")
    (script := folder / "question.py").write_text(CODE)
    flags = ["--memory", "1g", "--sandbox", options.sandbox]
    bare = command("-c", f"import duckdb; duckdb.sql({setting!r})\n{CODE}")
    ours = command("-m", "tabwright", "run", script, *files, *flags)
    print(f"  host process: {compare('command', bare, ours, options.rounds):.0f} MiB")
    with (
        duckdb.connect() as connection,
        tabwright.Session(files, memory="1g", sandbox=options.sandbox) as session,
    ):
        connection.sql(setting)
        answer = compare(
            "session", lambda: connection.sql(QUERY).df(), lambda: session.run(CODE), options.rounds
        )
    print(answer.receipt, *answer.warnings, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000_000, 100_000_000])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--sandbox", default="docker")
    given = parser.parse_args()
    for size in given.rows:
        with tempfile.TemporaryDirectory() as scratch:
            measure(size, given, Path(scratch))
