"""What `ask --dry-run` costs on a large folder, beside a loop of pd.read_csv over it.

    python benchmarks/folder_scale.py [FILES [MEGABYTES]]

Half of the files are ten families of monthly exports, and the others each have their own columns.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

LOOP = """import pandas, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.csv"): pandas.read_csv(path)"""
ASK = "from tabwright.cli import main; main()"


def write_folder(folder, files, megabytes):
    random, rows = np.random.default_rng(0), int(megabytes * 1e6 / files / 36)
    table = pd.DataFrame(
        {
            "day": pd.Timestamp("2025-01-01") + pd.to_timedelta(random.integers(0, 28, rows), "D"),
            "place": random.choice(["North", "South", "East", "West"], rows),
            "item": random.integers(1, 9_999, rows),
            "units": random.integers(1, 999, rows),
            "amount": random.uniform(1, 99_999, rows).round(2),
        }
    )
    body = table.to_csv(index=False, header=False)
    for n in range(files):
        kind, (year, month) = f"line{n // 2 % 10}", divmod(n // 20, 12)
        path = folder / kind / f"{kind}_{2000 + year}-{month + 1:02}.csv"
        if n % 2:
            kind, path = f"survey{n}", folder / f"surveys{n % 30}" / f"survey{n}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        header = ",".join(f"{kind}_{name}" for name in table.columns)
        path.write_text(f"{header}\n{body}2025-01-01,North,{n},1,1\n")


def seconds(*arguments, **environment):
    began = time.perf_counter()
    command = [sys.executable, "-c", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - began


def main(files=1_500, megabytes=400):
    with tempfile.TemporaryDirectory() as top:
        write_folder(folder := Path(top, "data"), files, megabytes)
        loop = min(seconds(LOOP, folder) for _ in range(2))
        ask = (ASK, "ask", folder, "What is the amount of line3 by place?", "--dry-run")
        print(f"pd.read_csv over {files:,} files: {loop:.2f} s")
        for label in ("first time", "nothing changed"):
            taken = seconds(*ask, TABWRIGHT_HOME=f"{top}/home", ANTHROPIC_API_KEY="unused")
            print(f"{label}: {taken:.2f} s, {taken / loop:.2f} times the loop")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
