"""Measure copying from real servers, beside pandas.read_sql.

    python benchmarks/copying.py [ROWS]

Each case runs in a process of its own, with an empty cache. It needs the servers that the tests do.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from sources import servers

TABLE = """CREATE TABLE sales AS SELECT seq AS id, seq % 1000 AS shop,
    CAST(seq % 9973 / 7.0 AS decimal(9, 2)) AS amount, concat('item ', seq % 5000) AS item,
    CAST('2025-01-05 10:00:00' AS {time}) AS sold FROM {series}"""
READ = "import sys, tabwright; tabwright.describe(sys.argv[1], memory='{}')"
BARE = "import sys, pandas; pandas.read_sql('SELECT * FROM sales', sys.argv[1])"


def measure(label: str, code: str, address: str, home: str) -> None:
    began = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-c", code, address], env=os.environ | {"TABWRIGHT_HOME": home}
    )
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    wall, cpu = time.perf_counter() - began, used.ru_utime + used.ru_stime
    print(f"  {label:34} {wall:6.1f} s  {cpu:6.1f} s of CPU  {used.ru_maxrss >> 10:5} MB")


def main(rows: int) -> None:
    for start, kind, driver in (
        (servers.postgres, "timestamp", "psycopg"),
        (servers.mariadb, "datetime", "pymysql"),
    ):
        with start() as server, tempfile.TemporaryDirectory() as home:
            print(f"{server.scheme}, {rows:,} rows")
            address = server.fresh(TABLE.format(time=kind, series=server.series(rows))).address()
            measure("copy and profile", READ.format("4g"), address, f"{home}/1")
            measure("the same again", READ.format("4g"), address, f"{home}/1")
            measure("copy and profile, to stay on disk", READ.format("256m"), address, f"{home}/2")
            measure("pandas.read_sql", BARE, address.replace(":", f"+{driver}:", 1), home)
            tables = (f"CREATE TABLE t{n} (id integer PRIMARY KEY, a text);" for n in range(500))
            many = server.fresh("".join(tables)).address()
            measure("list 500 tables", READ.format("4g"), many, home)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2_000_000)
