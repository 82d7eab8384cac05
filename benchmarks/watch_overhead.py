"""What watching adds to ordinary work: the same code with and without it, in alternation.

    python benchmarks/watch_overhead.py [--rows 1000000] [--repeats 7]

Times are the least CPU time over the repeats, and include rewriting the code and the report.
"""

import argparse
import gc
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from watch.watching import Kernel

QUESTION = "What was the revenue of paid orders in 2024, by region?"
WORK = {
    "mean": "df['amount'].mean()",
    "filter, sum": "df[df['status'] == 'paid']['amount'].sum()",
    "query": 'df.query(\'status in ["paid", "open"] and amount > 50\').amount.mean()',
    "dates": "df[df.placed.between('2024-03-01', '2024-03-31')].amount.sum()",
    "group": "df.groupby('region')['amount'].agg(['sum', 'mean'])",
    "top ten": "df.groupby('customer')['amount'].sum().nlargest(10)",
    "count": "df['region'].value_counts().idxmax()",
    "join": "df[df.status == 'paid'].merge(customers).groupby('segment').amount.sum()",
    "join, losing rows": "df.merge(customers.iloc[500:]).groupby('segment').amount.sum()",
    "drop gaps": "df.dropna().amount.mean()",
    "pivot": "df.pivot_table(index='region', columns='status', values='amount', aggfunc='sum')",
    "sort": "df.sort_values('amount').tail(5)",
    "map": "df['status'].map({'paid': 1, 'open': 2, 'void': 0}).sum()",
    "new column": "df['net'] = df.amount * 0.8\ndf.groupby(df.placed.dt.month).net.sum()",
    "lambda per row": "df['amount'].apply(lambda x: x * 2 if x > 50 else x).sum()",
    "Python loop": "total = 0\nfor x in df['amount']:\n    if x > 50:\n        total += x\ntotal",
}


def make_tables(rows):
    random = np.random.default_rng(0)
    people = max(rows // 20, 600)
    orders = pd.DataFrame(
        {
            "customer": random.integers(0, people, rows),
            "status": random.choice(["paid", "open", "void"], rows),
            "region": random.choice(["north", "south", "east", "west"], rows),
            "placed": pd.Timestamp("2023") + pd.to_timedelta(random.integers(0, 6e7, rows), "s"),
            "amount": random.uniform(1, 100, rows),
            "discount": np.where(random.random(rows) < 0.1, np.nan, 0.05),
        }
    )
    segments = random.choice(["trade", "retail"], people)
    customers = pd.DataFrame({"customer": np.arange(people), "segment": segments})
    return {"orders": orders, "customers": customers}


def seconds(tables, code, watched):
    kernel = Kernel(tables, watched)
    gc.collect()
    start = time.process_time()
    kernel.run(code, QUESTION)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()
    tables, totals = make_tables(options.rows), np.zeros(2)

    def show(name, plain, watched):
        added = f"{(watched - plain) * 1e3:+7.1f} ms {watched / plain - 1:+6.0%}"
        print(f"{name:18} {plain * 1e3:8.1f} ms {added}")

    for name, code in WORK.items():
        pairs = [
            [seconds(tables, code, on) for on in (False, True)] for _ in range(options.repeats)
        ]
        totals += (best := np.min(pairs, axis=0))
        show(name, *best)
    show("all", *totals)


if __name__ == "__main__":
    main()
