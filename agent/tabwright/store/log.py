"""Each run, model call and execution is logged before it starts, and completed after."""

import hashlib
import json
import os
import platform
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tabwright.errors import DamagedRecordError, InputError
from tabwright.records.attempt import Attempt
from tabwright.records.calls import Prompt, Reply, Usage
from tabwright.records.run import Run, RunState
from tabwright.records.solution import Solution
from tabwright.store.database import Database
from tabwright.store.serialise import from_record, to_record
from tabwright_common.processes import is_running
from tabwright_sandbox.values.value import MalformedValue

UNFINISHED = {
    "running": "It is still running.",
    "killed": "tabwright was killed before this ended.",
}


@dataclass(frozen=True, slots=True)
class Summary:
    id: str
    kind: str
    started: str
    state: RunState
    status: str
    question: str
    files: str


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Store:
    def __init__(self, path: Path) -> None:
        self._db = Database(path)

    def begin_run(self, kind: str, question: str, **details: Any) -> Run:
        run = Run(
            os.urandom(6).hex(), kind, question, now(), solution=Solution("failed"), **details
        )
        tables = run.inputs.tables
        files = dict.fromkeys(Path(p).name for t in tables for p in t.paths or [t.origin or t.name])
        self._db.insert(
            "runs",
            id=run.id,
            kind=kind,
            question=question,
            started=run.started,
            host=platform.node(),
            pid=os.getpid(),
            files=", ".join(files),
            **self._outcome(run),
        )
        return run

    def end_run(self, run: Run) -> None:
        with self._db.transaction():
            self._db.update("runs", run.id, **self._outcome(run))

    def begin_call(self, run_id: str, purpose: str, lane: str, model: str, prompt: Prompt) -> int:
        with self._db.transaction():
            return self._db.insert(
                "calls",
                run=run_id,
                purpose=purpose,
                lane=lane,
                model=model,
                system=self._put_blob(prompt.system.encode(errors="backslashreplace")),
                messages=json.dumps([asdict(message) for message in prompt.messages]),
                started=now(),
            )

    def end_call(self, call: int, reply: Reply) -> None:
        self._db.update(
            "calls",
            call,
            finished=now(),
            reply=reply.text,
            stop=reply.stop,
            input_tokens=reply.usage.input_tokens,
            output_tokens=reply.usage.output_tokens,
            cost_usd=reply.usage.cost_usd,
        )

    def fail_call(self, call: int, error: str) -> None:
        self._db.update("calls", call, finished=now(), error=error)

    def begin_execution(
        self,
        run: Run,
        purpose: str,
        attempt: Attempt,
        violations: Sequence[str],
        sandbox: str | None,
    ) -> int:
        return self._db.insert(
            "executions",
            run=run.id,
            purpose=purpose,
            lane=attempt.lane,
            code=attempt.code,
            assumptions=attempt.assumptions,
            scan=json.dumps(violations),
            fingerprint=run.inputs.fingerprint,
            sandbox=sandbox,
            started=now(),
        )

    def end_execution(self, execution: int, attempt: Attempt, sandbox: str | None = None) -> None:
        """`sandbox` is where it ran in the end, since a container can fail to start meanwhile."""
        self._db.update(
            "executions",
            execution,
            finished=now(),
            outcome=attempt.outcome,
            reason=attempt.reason,
            stdout=attempt.stdout,
            stderr=attempt.stderr,
            seconds=attempt.seconds,
            **({"sandbox": sandbox} if sandbox else {}),
        )

    def run(self, name: str) -> Run:
        """Find a run by its id, by the start of its id, or as `last`."""
        row = self._db.read("SELECT * FROM runs WHERE id = ?", self._resolve(name))[0]
        with _unless_damaged(row["id"]):
            run: Run = from_record(Run, json.loads(row["record"]), self._get_blob)
            return run if run.state == "finished" else self._piece_together(run, _state(row))

    def summaries(self, search: str = "", limit: int | None = None) -> Iterator[Summary]:
        """The newest come first. `search` looks in questions, file names, code and errors."""
        rows = self._db.read(
            """SELECT id, kind, started, state, status, question, files, host, pid FROM runs
            WHERE ?1 = '' OR instr(lower(id || ' ' || question || ' ' || files), lower(?1))
                OR EXISTS (SELECT 1 FROM executions WHERE run = runs.id
                    AND instr(lower(code || ' ' || coalesce(reason, '')), lower(?1)))
            ORDER BY started DESC, rowid DESC LIMIT ?2""",
            search,
            -1 if limit is None else limit,
        )
        for row in rows:
            run_id, kind, started, _, status, question, files, *_ = row
            yield Summary(run_id, kind, started, _state(row), status, question, files)

    def calls(self, run_id: str) -> list[dict[str, Any]]:
        with _unless_damaged(run_id):
            return [
                {
                    **row,
                    "system": self._get_blob(row["system"]).decode(),
                    "messages": json.loads(row["messages"]),
                }
                for row in self._rows("calls", run_id)
            ]

    def executions(self, run_id: str) -> list[dict[str, Any]]:
        with _unless_damaged(run_id):
            return [
                {**row, "scan": json.loads(row["scan"])} for row in self._rows("executions", run_id)
            ]

    def set_head(self, conversation: str, run_id: str | None) -> None:
        """Record a conversation's latest turn, which undoing moves back."""
        self._db.insert(
            "conversations", on_conflict="REPLACE", id=conversation, head=run_id, updated=now()
        )

    def conversations(self) -> dict[str, str]:
        rows = self._db.read(
            "SELECT id, head FROM conversations WHERE head IS NOT NULL ORDER BY updated DESC"
        )
        return {row["id"]: row["head"] for row in rows}

    def turns(self, run_id: str) -> list[Run]:
        turns = [self.run(run_id)]
        while turns[-1].follows:
            if not self._db.read("SELECT 1 FROM runs WHERE id = ?", turns[-1].follows):
                raise InputError(
                    f"{run_id} builds on a turn that is no longer in the log. Ask it afresh."
                )
            turns.append(self.run(turns[-1].follows))
        return turns[::-1]

    def _outcome(self, run: Run) -> dict[str, Any]:
        record = json.dumps(to_record(run, self._put_blob))
        return {"state": run.state, "status": run.solution.status, "record": record}

    def _rows(self, table: str, run_id: str) -> list[dict[str, Any]]:
        rows = self._db.read(f"SELECT * FROM {table} WHERE run = ? ORDER BY id", run_id)
        return [{k: v for k, v in dict(row).items() if k not in ("id", "run")} for row in rows]

    def _resolve(self, name: str) -> str:
        if name == "last":
            rows = self._db.read(
                "SELECT id FROM runs WHERE kind NOT IN ('rows', 'export', 'confirm')"
                " ORDER BY started DESC, rowid DESC LIMIT 1"
            )
        else:
            rows = self._db.read("SELECT id FROM runs WHERE id >= ?1 AND id < ?1 || '~'", name)
        if len(rows) != 1 or not name:
            count = "Several runs match" if rows else "No run matches"
            raise InputError(f"{count} {name!r}. `tabwright log` lists the ids.")
        return str(rows[0]["id"])

    def _piece_together(self, run: Run, state: RunState) -> Run:
        """A run that was cut short has only its calls and executions to show."""
        reason = UNFINISHED.get(state, run.solution.reason)
        calls, executions = self._rows("calls", run.id), self._rows("executions", run.id)
        attempts = tuple(
            Attempt(
                row["code"],
                row["outcome"] or "crashed",
                row["reason"] if row["outcome"] else reason,
                row["stdout"] or "",
                row["stderr"] or "",
                row["seconds"] or 0.0,
                row["assumptions"],
                row["lane"],
            )
            for row in executions
            if row["purpose"] == "attempt"
        )
        spent = [
            Usage(1, c["input_tokens"] or 0, c["output_tokens"] or 0, c["cost_usd"]) for c in calls
        ]
        code = attempts[-1].code if attempts else ""
        return replace(
            run,
            state=state,
            solution=replace(run.solution, reason=reason, code=code, attempts=attempts),
            usage=sum(spent, Usage()),
            model=calls[0]["model"] if calls else None,
            sandbox=next((row["sandbox"] for row in executions if row["sandbox"]), run.sandbox),
        )

    def _put_blob(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        self._db.insert("blobs", on_conflict="IGNORE", digest=digest, data=data)
        return digest

    def _get_blob(self, digest: str) -> bytes:
        return bytes(self._db.read("SELECT data FROM blobs WHERE digest = ?", digest)[0]["data"])


@contextmanager
def _unless_damaged(run_id: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, MalformedValue) as error:
        raise DamagedRecordError(
            f"The record of run {run_id} is damaged ({type(error).__name__}). "
            f"Pruning the log with `prune={run_id}` removes it."
        ) from error


def _state(row: Any) -> RunState:
    state: RunState = row["state"]
    if state == "running" and row["host"] == platform.node():
        with suppress(ValueError):  # A damaged row is reported where its record is read.
            started = datetime.fromisoformat(row["started"]).timestamp()
            return state if is_running(row["pid"], started) else "killed"
    return state


_open: dict[tuple[int, Path], Store] = {}
_opening = threading.Lock()


def open_store(home: Path) -> Store:
    """Give the log under `home`. A process keeps its latest one open."""
    path = home / "log.sqlite"
    key = (os.getpid(), path)
    with _opening:
        if key not in _open or not path.exists():
            _open.clear()
            _open[key] = Store(path)
        return _open[key]
