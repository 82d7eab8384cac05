"""Read files with a few bytes changed. Each must give tables or a one-line error, in time.

    python benchmarks/fuzz_readers.py [--rounds 20] [--seed 0] [FILE...]

The files that fail otherwise are kept in a folder that is printed. Of a zipped format, a member
is changed, since the archive's checksum would refuse any other change.
"""

import argparse
import io
import random
import tempfile
import traceback
import zipfile
from collections import Counter
from pathlib import Path

from tabwright_datasets import DataError, Room, limits, load, outline

EXPORTS = Path(__file__).parents[1] / "tests" / "files" / "exports"
REPORT = "Sales by region\n\n,2023,,2024,\nRegion,H1,H2,H1,H2\nNorth,1,2,3,4\nSouth,5,6,7,8\n"
REPORT += "Total,6,8,10,12\n\nSource: ledger\n\nname,price\ntea,1.5\nrice,2\n"
PAGE = """<html><h1>Sales</h1><p>These are the sales of the year.</p><table><caption>All</caption>
<tr><th rowspan="2">Region<th colspan="2">2024<tr><th>H1<th>H2<tr><td>North<td>1,200<td>3
<tr><td rowspan="1">South<td colspan="1">5<td>6<tr><td>Total<td>1,205<td>9</table></html>"""


def samples(folder):
    import docx
    import pandas as pd
    import pyarrow as pa
    import pyreadstat
    from matplotlib.figure import Figure

    rows = range(40)
    frame = pd.DataFrame({"n": [n % 3 for n in rows], "x": [n / 4 for n in rows]})
    frame = frame.assign(word=[f"w{n % 5}" for n in rows], day=pd.date_range("2024", periods=40))
    labels = {"n": {0: "no", 1: "yes"}}
    frame.to_stata(folder / "a.dta", version=118, value_labels=labels)
    frame.to_stata(folder / "old.dta")
    pyreadstat.write_sav(frame, str(folder / "a.sav"), variable_value_labels=labels)
    pyreadstat.write_sav(frame, str(folder / "a.zsav"), compress=True)
    pyreadstat.write_por(frame, str(folder / "a.por"))
    pyreadstat.write_xport(frame, str(folder / "a.xpt"))
    table = pa.Table.from_pandas(frame)
    with pa.ipc.new_stream(folder / "a.arrows", table.schema) as writer:
        writer.write_table(table)
    for prefix in ("a", "on_disk"):
        frame.to_parquet(folder / f"{prefix}.parquet", compression=None)
        frame.to_feather(folder / f"{prefix}.feather", compression="uncompressed")
    frame.to_csv(folder / "on_disk.csv", index=False)
    (folder / "report.csv").write_text(REPORT)
    (folder / "a.html").write_text(PAGE)
    document = docx.Document()
    document.add_paragraph("These are the sales of the year.")
    document.add_table(2, 2).cell(0, 0).text = "Region"
    document.save(folder / "a.docx")
    figure = Figure()
    figure.text(0, 0, "These are the sales of the year.")
    figure.savefig(folder / "a.pdf")
    return [*sorted(folder.iterdir()), EXPORTS / "nursery_pivot.xlsx", EXPORTS / "trades.xls"]


def mutated(content, chance):
    if content.startswith(b"PK"):
        packed = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
            parts = ("/sheet", "/document.xml", "content.xml")
            chosen = chance.choice([n for n in old.namelist() if any(p in n for p in parts)])
            for name in old.namelist():
                member = old.read(name)
                new.writestr(name, mutated(member, chance) if name == chosen else member)
        return packed.getvalue()
    data = bytearray(content)
    digits = [at for at, byte in enumerate(data) if chr(byte) in "0123456789"]
    for _ in range(chance.choice([1, 1, 2, 4])):
        at, kind = chance.randrange(len(data)), chance.random()
        if kind < 0.5:
            data[at] = chance.choice([0, 255, 127, chance.randrange(256), chance.choice(content)])
        elif kind < 0.8 and digits:
            at = chance.choice(digits)
            data[at : at + 1] = chance.choice([b"0", b"7", b"-", b"999", b"99999"])
        elif kind < 0.95:
            data[at:at] = data[at : at + chance.randrange(40)]
        else:
            del data[at + 1 :]
    return bytes(data)


def outcome(path, beside, cache):
    room = Room(100 if path.stem.endswith("on_disk") else 1 << 30)
    try:
        dataset = load([path, beside], cache_dir=cache, room=room)
        dataset.cells_for("sheet_cells(df)" * (not dataset.tables[0].on_disk))
        outline(dataset, question="sales of w1", share="samples", budget=2_000)
    except DataError as error:
        said = str(error)
    else:
        said = "".join(item.reason for item in dataset.skipped)
    ends = {"crashed": "crashed", "not read within": "too slow", "MiB of memory": "too large"}
    return next(
        (end for words, end in ends.items() if words in said), "refused" if said else "read"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    limits.READ_SECONDS = 20
    kept = Path(tempfile.mkdtemp(prefix="fuzz-"))
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryDirectory() as originals:
        folder = Path(name)
        (beside := folder / "beside.csv").write_text("n\n1\n")
        for sample in given.files or samples(Path(originals)):
            counts = Counter()
            for number in range(given.rounds):
                chance = random.Random(f"{given.seed} {sample.name} {number}")
                path = folder / f"{number}-{sample.name}"
                path.write_bytes(mutated(sample.read_bytes(), chance))
                try:
                    end = outcome(path, beside, folder / "cache")
                except Exception:
                    end = "traceback"
                    print(path.name, traceback.format_exc()[-900:])
                counts[end] += 1
                if end not in ("read", "refused"):
                    (kept / f"{end}-{path.name}").write_bytes(path.read_bytes())
            print(sample.name, dict(counts), flush=True)
    print(f"Kept in {kept}")


if __name__ == "__main__":
    main()
