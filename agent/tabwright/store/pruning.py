"""This module removes runs from the log, with the charts and uploads that only they need."""

import re
import shutil
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from tabwright.records.calls import STATES_FOLDER
from tabwright.store.log import Summary, open_store

AGE = re.compile(r"(\d{1,5}) ?(h|d|w)(?:ours?|ays?|eeks?)?")
HOURS = {"h": 1, "d": 24, "w": 24 * 7}
# A record names its blobs by their digests, an upload by its folder, and its earlier turn by id.
DIGEST, UPLOAD = re.compile(r'"([0-9a-f]{64})"'), re.compile(r"uploads[/\\]+([0-9a-f]{24})")
FOLLOWS = re.compile(r'"follows": "(\w+)"')


@dataclass(frozen=True, slots=True)
class Pruning:
    """This is what a pruning removes: `runs` of the log, and the `files` of charts and uploads."""

    runs: tuple[Summary, ...]
    files: tuple[Path, ...]

    def to_json(self) -> dict[str, Any]:
        """Give the object that the command line prints as JSON."""
        return {"runs": [run.id for run in self.runs], "files": list(map(str, self.files))}


def find_prunable(home: Path, what: str) -> Pruning:
    """`what` is an age such as 30d, or a run's id. The records are read as text, damaged or not."""
    store = open_store(home)
    runs = {run.id: run for run in store.summaries()}
    later, uploads = defaultdict(set), {}
    for run_id, record in store._db.each("SELECT id, record FROM runs"):
        uploads[run_id] = set(UPLOAD.findall(str(record)))
        for earlier in FOLLOWS.findall(str(record)):
            later[earlier].add(run_id)

    if age := AGE.fullmatch(what):
        cutoff = datetime.now(UTC) - timedelta(hours=int(age[1]) * HOURS[age[2]])
        gone = {run.id for run in runs.values() if run.started < cutoff.isoformat()}
        folders = (home / "uploads").glob("?" * 24)
        unwanted = {path.name for path in folders if path.stat().st_mtime < cutoff.timestamp()}
    else:
        chosen = [store._resolve(what)]
        for run_id in chosen:
            chosen += later[run_id]
        gone, unwanted = set(chosen), {name for run_id in chosen for name in uploads[run_id]}
    # The newest come first, so each turn that stays keeps those that it builds on.
    for run in runs.values():
        if run.state == "running" or not later[run.id] <= gone:
            gone.discard(run.id)
    unwanted -= {name for run_id, names in uploads.items() if run_id not in gone for name in names}
    files = [path for path in (home / "charts").glob("*") if path.name.partition("-")[0] in gone]
    files += filter(Path.exists, (home / "uploads" / name for name in unwanted))
    return Pruning(tuple(run for run in runs.values() if run.id in gone), tuple(sorted(files)))


def remove(home: Path, pruning: Pruning) -> None:
    database = open_store(home)._db
    with database.transaction():
        for run in pruning.runs:
            records = database.read("SELECT record FROM runs WHERE id = ?", run.id)
            earlier = next((turn for (r,) in records for turn in FOLLOWS.findall(str(r))), None)
            database.read("UPDATE conversations SET head = ? WHERE head = ?", earlier, run.id)
            for table, key in (("runs", "id"), ("calls", "run"), ("executions", "run")):
                database.read(f"DELETE FROM {table} WHERE {key} = ?", run.id)
        needed = {system for (system,) in database.each("SELECT DISTINCT system FROM calls")}
        for (record,) in database.each("SELECT record FROM runs"):
            needed.update(DIGEST.findall(str(record)))
        for (digest,) in database.read("SELECT digest FROM blobs"):
            if digest not in needed:
                database.read("DELETE FROM blobs WHERE digest = ?", digest)
    # Only this gives the room back, and wipes what was deleted.
    database.read("VACUUM")
    database.read("PRAGMA wal_checkpoint(TRUNCATE)")
    # The local model's states hold its prompts, and are only a cache.
    for path in (*pruning.files, home / STATES_FOLDER):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
