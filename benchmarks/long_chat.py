"""Executions in a conversation with repairs, and the processor time of noting a cell's reach.

python benchmarks/long_chat.py
"""

import sqlite3
import statistics
import time
from contextlib import closing

import numpy as np
import pandas as pd
from rig import ORDERS, REPLY, scripted_setting

import tabwright
from tabwright_sandbox.guest.executor import Executor

TURNS, REPAIR_EVERY = 100, 5
FAILING = "```python\ndf['amount'] = 0\nresult = df['no such column']\n```"


def executions() -> None:
    with scripted_setting() as (folder, model), tabwright.Session(ORDERS) as talk:
        values = set()
        for turn in range(1, TURNS + 1):
            model.replies = [REPLY] if turn % REPAIR_EVERY else [FAILING, REPLY]
            values.add(talk.ask("What is the total amount of paid orders?").value)
        assert len(values) == 1, values
        with closing(sqlite3.connect(folder / "home" / "log.sqlite")) as log:
            (count,) = log.execute("SELECT count(*) FROM executions").fetchone()
    print(f"{TURNS} turns with {TURNS // REPAIR_EVERY} repairs: {count} executions")


def noting() -> None:
    executor = Executor({"orders": pd.DataFrame(np.ones((1_000_000, 10))).add_prefix("c")})
    options = {"seed": 0, "question": "", "watch": True, "rows_of": None, "svg": False}
    for n in range(30):
        executor.run(f"part{n} = df[df['c0'] > {n}]\nresult = len(part{n})", **options)
    taken = []
    for _ in range(50):
        start = time.process_time()
        executor._history.before("part0['c1'] = df['c2']\nresult = part0['c1'].sum()")
        taken.append(time.process_time() - start)
    assert executor.go_back(1)[0]["outcome"] == "looked"
    print(f"A journal after 30 cells on a million rows: {statistics.median(taken) * 1000:.1f} ms")


if __name__ == "__main__":
    noting()  # First, since a process with other threads does not go back.
    executions()
