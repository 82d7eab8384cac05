"""Scores `explain_change` on generated tables, half of them with one planted cause.

    python benchmarks/why_cases.py [--seed N] [--cases 200] [--verbose] [--whole-product]

A planted case is right if its segment is the first driver, with exactly its dimensions. A case
with no cause is right if it has no driver. Tables vary in their dimensions, size, skew, tails,
growth, seasons, history, drift, refunds and gaps. Some are rows of sales, some their monthly
totals, and some a figure for each cell and day or month. A planted segment holds 3% to 50% of the
whole and, in tables made from sales, at least 40 rows a month. Its volume or its rate falls by 30%
to 70%, or rises by 40% to 120%. Nothing else ensures that it can be found, so the score is also
given by the size of the planted effect, in the standard errors of a test that knows the segment.

With --whole-product, each table goes through `tabwright.why` as files, with its lookup apart.
"""

import argparse
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from tabwright_sandbox.guest.why.explain import explain_change

NAMES = ("region", "product", "channel", "plan", "store_id")
SHAPES = ("sales", "sales", "sales", "totals", "daily", "monthly")


@dataclass
class Case:
    table: pd.DataFrame
    lookup: pd.DataFrame | None
    periods: tuple[str, str]
    planted: dict | None
    traits: dict


def make_case(seed, has_cause):
    random = np.random.default_rng([seed, has_cause])
    while not (case := _try_case(random, has_cause)):
        pass
    return case


def _try_case(random, has_cause):
    shape = random.choice(SHAPES)
    is_panel = shape in ("daily", "monthly")
    names = random.permutation(NAMES)[
        : random.integers(1, 4) if is_panel else random.integers(2, 6)
    ]
    sizes = random.choice([2, 3, 4, 5, 6, 8, 12, 25], len(names))
    if not 4 <= sizes.prod() <= (300 if is_panel else 20_000):
        return None
    codes = np.array(list(product(*map(range, sizes)))).T
    cells = pd.DataFrame(
        {
            str(name): 101 + code if name == "store_id" else [f"{name[:2]}{n}" for n in code]
            for name, code in zip(names, codes, strict=True)
        }
    )

    def effects(spread):
        return np.exp(
            sum(random.normal(0, spread, n)[c] for n, c in zip(sizes, codes, strict=True))
        )

    volume = effects(random.uniform(0.1, 0.8)) * random.lognormal(0, 0.3, len(cells))
    volume /= volume.sum()
    price = 40 * effects(random.uniform(0, 0.5))
    rows = int(np.exp(random.uniform(np.log(600), np.log(12_000))))
    lookup = None
    if (sizes >= 8).any() and random.random() < 0.5:
        key = str(names[sizes.argmax()])
        lookup = cells[[key]].drop_duplicates()
        lookup["family"] = random.permutation([f"fa{n % 3}" for n in range(len(lookup))])
    known = cells if lookup is None else cells.merge(lookup)

    planted, inside, factor, kind = None, np.zeros(len(cells), bool), 1, "none"
    if has_cause:
        chosen = list(random.permutation(known.columns)[: random.integers(1, 3)])
        if "family" in chosen and key in chosen:
            return None
        planted = known[chosen].iloc[[random.integers(len(known))]].to_dict("records")[0]
        inside = (known[chosen] == pd.Series(planted)).all(axis=1).to_numpy()
        share = (volume * price)[inside].sum() / (volume * price).sum()
        if not 0.03 <= share <= 0.5 or (not is_panel and volume[inside].sum() * rows < 40):
            return None
        factor = random.uniform(0.3, 0.7) if random.random() < 0.6 else random.uniform(1.4, 2.2)
        kind = random.choice(["volume", "rate"])

    months = pd.period_range(end="2025-06", periods=random.choice([2, 2, 3, 6, 14]), freq="M")
    months += random.integers(12)
    growth, inflation = random.choice([0, 0, 0.05, -0.1, 0.25]), random.choice([0, 0, 0.08])
    season, drift = random.choice([0, 0.2]), random.choice([0, 0, 0.03])
    tails, noise = random.choice([0.3, 0.6, 1.0, 1.4]), random.choice([0, 0.02, 0.05, 0.1])
    refunds, gaps = random.random() < 0.2, random.random() < 0.2
    parts = []
    for age, month in enumerate(months, 1 - len(months)):
        level = (1 + growth) ** max(age, -3) * (1 + season * np.sin(month.month * np.pi / 6))
        expected, worth = rows * volume * level * effects(drift), price * (1 + inflation) ** age
        if age == 0:
            (expected if kind == "volume" else worth)[inside] *= factor
        if is_panel:
            days = month.days_in_month if shape == "daily" else 1
            cell, day = np.repeat(cells.index, days), np.tile(np.arange(days), len(cells))
            spread = noise * (3 if shape == "daily" else 1)
            amount = (expected * worth)[cell] / days * random.lognormal(0, spread, len(cell))
        else:
            cell = np.repeat(cells.index, random.poisson(expected))
            day = random.integers(month.days_in_month, size=len(cell)) * (shape == "sales")
            amount = worth[cell] * random.lognormal(0, tails, len(cell))
            amount *= np.where(refunds & (random.random(len(cell)) < 0.04), -1, 1)
        dates = month.start_time + pd.to_timedelta(day, "D")
        parts.append(cells.iloc[cell].assign(date=dates, amount=amount.round(2)))
    table = pd.concat(parts, ignore_index=True)
    if shape == "totals":
        table = table.groupby([*cells.columns, "date"], as_index=False)["amount"].sum()
    if shape == "sales":
        table["order_id"] = np.arange(len(table))
        table["customer_id"] = random.integers(rows // 3, size=len(table))
        table["payment"] = random.choice(["card", "cash", None if gaps else "app"], len(table))
    strength = "none"
    if has_cause:
        sold = rows * volume[inside].sum() * min(factor if kind == "volume" else 1, 1) ** 0.5
        variance = {
            "sales": (1 if kind == "volume" else tails**2) / sold,
            "totals": np.exp(tails**2) / sold,
            "daily": (3 * noise) ** 2 / 30 / inside.sum(),
            "monthly": noise**2 / inside.sum(),
        }[shape]
        is_clear = np.log(factor) ** 2 * (1 - share) >= 25 * 2 * variance
        strength = "5 errors or more" if is_clear else "under 5 errors"
    traits = {
        "strength": strength,
        "shape": str(shape),
        "cause": f"{kind}, {'pair' if len(planted) == 2 else 'single'}" if planted else "none",
        "history": "2 or 3 months" if len(months) < 6 else "6 or 14 months",
        "drift": "segments drift" if drift else "no drift",
    }
    return Case(table, lookup, (str(months[-2]), str(months[-1])), planted, traits)


def directly(case):
    table = case.table if case.lookup is None else case.table.merge(case.lookup)
    return explain_change(table, "amount", "date", *case.periods, chart=False)


def through_the_product(case):
    import tabwright

    with tempfile.TemporaryDirectory() as folder:
        files = {Path(folder, "sales.csv"): case.table, Path(folder, "lookup.csv"): case.lookup}
        files = {path: table for path, table in files.items() if table is not None}
        for path, table in files.items():
            table.to_csv(path, index=False)
        return tabwright.why(list(files), "amount", "date", *case.periods).value


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("--whole-product", action="store_true")
    arguments = parser.parse_args()
    explain = through_the_product if arguments.whole_product else directly
    for has_cause, title in ((True, "planted segment first"), (False, "no cause, no driver")):
        right, tried, began = Counter(), Counter(), time.perf_counter()
        for seed in range(arguments.seed, arguments.seed + arguments.cases):
            case = make_case(seed, has_cause)
            found = [driver["segment"] for driver in explain(case)["drivers"]]
            is_right = found[:1] == ([case.planted] if has_cause else [])
            for trait in ("all", *case.traits.values()):
                tried[trait] += 1
                right[trait] += is_right
            right["wrong segment"] += has_cause and bool(found) and not is_right
            right["more drivers"] += has_cause and is_right and len(found) > 1
            if arguments.verbose and not is_right:
                print(seed, *case.traits.values(), len(case.table), case.planted, found, sep=" | ")
        seconds = time.perf_counter() - began
        print(f"{title}: {right['all']} of {tried.pop('all')}, in {seconds:.0f} s")
        for trait in sorted(tried.keys() - {"none"}):
            print(f"  {trait:16} {right[trait]:4} of {tried[trait]}")
        if has_cause:
            print(f"  Another segment came first in {right['wrong segment']}.")
            print(f"  A further driver followed the right one in {right['more drivers']}.")


if __name__ == "__main__":
    main()
