"""Carry a run, with its calls, executions and blobs, from one log to another."""

import json
from dataclasses import dataclass
from typing import Any

from tabwright.records.run import Run
from tabwright.store.log import Store
from tabwright.store.serialise import from_record

Row = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Parcel:
    run: Row
    children: dict[str, list[Row]]
    blobs: tuple[bytes, ...]


def pack(store: Store, run_id: str) -> Parcel:
    blobs: dict[str, bytes] = {}

    def collect(digest: str) -> bytes:
        blobs[digest] = store._get_blob(digest)
        return blobs[digest]

    run = dict(store._db.read("SELECT * FROM runs WHERE id = ?", run_id)[0])
    from_record(Run, json.loads(run["record"]), collect)
    children = {table: store._rows(table, run_id) for table in ("calls", "executions")}
    for call in children["calls"]:
        collect(call["system"])
    return Parcel(run, children, tuple(blobs.values()))


def unpack(store: Store, parcel: Parcel) -> Run:
    """A run that is already there, as when both ends share one log, is left as it is."""
    database, run_id = store._db, parcel.run["id"]
    with database.transaction():
        if not database.read("SELECT 1 FROM runs WHERE id = ?", run_id):
            for blob in parcel.blobs:
                store._put_blob(blob)
            database.insert("runs", **parcel.run)
            for table, rows in parcel.children.items():
                for row in rows:
                    database.insert(table, run=run_id, **row)
    return store.run(run_id)
