"""How often a fault planted in a public table draws its warning, and how often the table as it is.

    python benchmarks/data_faults.py FOLDER [--part read|aside]

FOLDER holds dabench, databench and wtq, each with its tables/. Each table gets one seeded fault of
each kind that it has a column for, and code whose answer that fault should move. The same code runs
on the table as it is, and all of it in fresh kernels of the local sandbox. A fault counts only
if it did move the answer, by 2% (5% for an outlier or a unit). A third of the tables, chosen by a
hash of their paths, are set aside: tune on none of them, and take their figures as the estimate.
"""

import argparse
import math
import tempfile
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.feather
from real_mistakes import share

from tabwright.views.warnings import worded
from tabwright_common.roles import name_suggests
from tabwright_datasets import load
from tabwright_sandbox.host.options import SandboxOptions
from tabwright_sandbox.host.sandbox import open_sandbox

KINDS = (
    *("repeated_rows", "outlier", "mixed_units"),
    *("zero_for_missing", "stuck_value", "incomplete_period"),
)
LEAST_ROWS = 10


def measures(table):
    """Give the numeric columns that are neither labels nor flags."""
    return [
        name
        for name, column in table.items()
        if column.dtype.kind in "iuf"
        and column.count() >= LEAST_ROWS
        and column.nunique() >= 8
        and not (column.dropna().diff().dropna() == 1).all()
        and not any(name_suggests(role, name) for role in ("identifier", "year", "calendar"))
    ]


def stretch(rows, random, least):
    length = max(least, round(len(rows) * random.uniform(0.08, 0.3)))
    start = random.integers(len(rows) - length + 1)
    return rows[start : start + length]


def plant(table, random):
    """Yield the kind, the table with its fault, and the code."""
    names = measures(table)
    name = names[random.integers(len(names))] if names else None
    total, mean = f"df[{name!r}].sum()", f"df[{name!r}].mean()"
    copied = stretch(table.index, random, 2)
    if random.random() < 0.5:
        copied = random.choice(table.index, max(1, len(copied) // 2), replace=False)
    repeated = pd.concat([table, table.loc[copied]])
    yield "repeated_rows", repeated, total if name else "len(df)"
    if name:
        values = table[name].astype(float)
        rows = values.dropna().index

        def changed(where, new):
            return table.assign(**{name: values.mask(values.index.isin(where), new)})

        slip = values * random.choice([100, 1000, 10_000])
        yield "outlier", changed([random.choice(rows)], slip), total
        unit = values * random.choice([0.001, 0.01, 100, 1000])
        yield "mixed_units", changed(stretch(rows, random, 3), unit), mean
        scattered = random.choice(rows, len(stretch(rows, random, 2)), replace=False)
        yield "zero_for_missing", changed(scattered, 0), mean
        run = stretch(rows, random, 5)
        yield "stuck_value", changed(run, values[run[0]]), mean
    for dated, column in table.items():
        if column.dtype.kind == "M" and column.dt.normalize().nunique() >= 60:
            months = column.dt.tz_localize(None).dt.to_period("M")
            busy = months.value_counts().loc[lambda counts: counts >= 8].index
            if len(busy) >= 3:
                end = busy.max().start_time + pd.Timedelta(days=int(random.integers(5, 20)))
                code = f"df.groupby(df[{dated!r}].dt.to_period('M')).size().iloc[-1]"
                yield "incomplete_period", table[column.dt.tz_localize(None) < end], code
                break


def run(sandbox, table, code, path):
    """Give the code's value and its warnings, from a fresh kernel."""
    if not path.exists():
        pyarrow.feather.write_feather(table.reset_index(drop=True), path, "uncompressed")
    kernel = sandbox.kernel({"df": path})
    try:
        execution = kernel.run(f"result = float({code})", timeout=30)
    finally:
        kernel.close()
    if execution.value is None:
        raise RuntimeError(f"{code}: {execution.reason}")
    return execution.value.to_python(), [worded(warning) for warning in execution.warnings]


def has_moved(kind, before, after):
    if kind == "incomplete_period":
        return True
    tolerance = 0.05 if kind in ("outlier", "mixed_units") else 0.02
    return not math.isclose(before, after, rel_tol=tolerance)


def measure(sandbox, path, seed, scratch, tally, verbose):
    tables = load(path, cache_dir=scratch / "cache").tables
    table = pyarrow.feather.read_table(tables[0].arrow_path).to_pandas().reset_index(drop=True)
    if len(table) < LEAST_ROWS:
        return
    planted = list(plant(table, np.random.default_rng(seed)))
    sound = {
        code: run(sandbox, table, code, scratch / f"{seed}.arrow")
        for code in {code for *_, code in planted}
    }
    alarms = {w.message for _, found in sound.values() for w in found if w.kind in KINDS}
    tally["untouched"] += 1
    tally["untouched", "warned"] += bool(alarms)
    for message in alarms if verbose else ():
        print(f"  untouched {path.name}: {message}")
    for kind, faulty, code in planted:
        value, found = run(sandbox, faulty, code, scratch / f"{seed}_{kind}.arrow")
        if has_moved(kind, sound[code][0], value):
            kinds = {warning.kind for warning in found} & set(KINDS)
            for key in (kind, "planted"):
                tally[key] += 1
                tally[key, "warned"] += bool(kinds)
                tally[key, "named"] += kind in kinds
            if verbose and not kinds:
                print(f"  missed {kind} in {path.name} ({len(table)} rows): {code}")


def main(sandbox, scratch):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=("read", "aside"), help="run only this part")
    options = parser.parse_args()
    tallies = {"read": Counter(), "aside": Counter()}
    for collection in ("dabench", "databench", "wtq"):
        for path in sorted((options.folder / collection / "tables").iterdir()):
            seed = zlib.crc32(path.relative_to(options.folder).as_posix().encode())
            part = "aside" if seed % 3 == 0 else "read"
            if options.part in (None, part):
                measure(sandbox, path, seed, scratch, tallies[part], verbose=part == "read")
    for part, tally in tallies.items():
        for key in filter(tally.get, (*KINDS, "planted", "untouched")):
            named = "" if key == "untouched" else f", {tally[key, 'named']} by its own kind"
            print(f"{part}: {key}: {share(tally[key, 'warned'], tally[key])}{named}")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as home,
        open_sandbox(SandboxOptions(Path(home), "local")) as sandbox,
    ):
        main(sandbox, Path(home))
