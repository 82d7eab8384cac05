"""With a scheduler, each question is a task on a Dask cluster, and its log comes back with it."""

import logging
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from tabwright.core.budget import CostLimit
from tabwright.core.context import DataContext, Loaded
from tabwright.core.data import as_input_error
from tabwright.errors import InputError, UnavailableError
from tabwright.events import Listener, Notice, Progress, Waiting
from tabwright.models.choice import open_model
from tabwright.settings import Settings
from tabwright.store.transfer import unpack
from tabwright.version import VERSION
from tabwright.workflows.batch import remote
from tabwright.workflows.batch.asking import BatchOutcome, BatchRequest, LostError
from tabwright_common.files import file_sha256
from tabwright_common.threads import in_background
from tabwright_datasets.cache import KEY_LENGTH

CONNECT_SECONDS, CLOSE_SECONDS = 10, 2
SECONDS_WITHOUT_WORKERS = 60
PIECE_BYTES = 32 << 20
DELIVERIES = 8


class DaskBackend:
    def __init__(
        self, address: str, settings: Settings, emit: Listener, find_home: Callable[[], Path]
    ) -> None:
        self._address, self._emit = address, emit
        models = settings.model, settings.planner_model, settings.confirm_model
        if not all(isinstance(model, str | None) for model in models):
            raise InputError("A cluster takes a model's name, not an object. Make it a plugin.")
        self._terms = remote.Terms(secrets.token_hex(KEY_LENGTH // 2), settings, find_home)
        self._content_name = cache(_content_name)
        self._sending: dict[tuple[str, str], threading.Lock] = defaultdict(threading.Lock)
        self._sent: dict[tuple[str, str], float] = {}
        self._held_until = 0.0
        self._client = _connect(address)
        try:
            while not (threads := self._threads()):
                self._await_workers()
            self.model, is_local = self._agree_on_model()
            self._client.subscribe_topic(self._terms.batch, self._hear)
        except BaseException:
            self.close()
            raise
        self.size = len(threads) if is_local else sum(threads.values())
        self._terms = replace(self._terms, settings=replace(settings, model=self.model))

    def get_ready(self) -> None:
        self._inspect(self._terms, start=True)

    def ask(
        self,
        context: DataContext,
        request: BatchRequest,
        cost_limit: CostLimit,
        stopped: Callable[[], bool],
    ) -> BatchOutcome:
        # A rate limit that one worker meets holds back the next question of all.
        while time.monotonic() < self._held_until and not stopped():
            time.sleep(0.05)
        reply = self._deliver(context, request, cost_limit)
        assert reply.parcel
        run = unpack(context.store, reply.parcel)
        cost_limit.pay(run.usage.cost_usd or 0)
        if run.charts:
            run = replace(run, charts=context.save_charts(run, run.solution))
            context.store.end_run(run)
        if reply.ending == "setup":
            raise UnavailableError(f"On the worker {reply.worker}: {run.solution.reason}")
        return BatchOutcome(run, reply.ending)

    def cancel(self) -> None:
        _briefly(lambda: self._client.run(remote.cancel, self._terms.batch, on_error="ignore"))

    def close(self) -> None:
        _briefly(self._client.close)

    def _deliver(
        self, context: DataContext, request: BatchRequest, cost_limit: CostLimit
    ) -> remote.WorkerReply:
        """Tables are sent only to a worker that says it lacks them, so workers may come and go."""
        with as_input_error():
            dataset = context.dataset.read()
        tables = dataset.tables
        if large := next((table.name for table in tables if table.on_disk), None):
            raise InputError(
                f"{large} is too large for `memory=` and stays on disk, so it cannot be sent to a "
                "cluster. Raise `memory=`, or run the batch on this machine."
            )
        names = [self._content_name(table.arrow_path) for table in tables]
        bare = tuple(replace(t, arrow_path=Path(n)) for t, n in zip(tables, names, strict=True))
        data = Loaded(replace(dataset, tables=bare, shelf=None), context.inputs)
        placement: dict[str, Any] = {}
        for _ in range(DELIVERIES):
            money_left = None if cost_limit.limit is None else cost_limit.limit - cost_limit.spent
            asked = time.monotonic()
            reply = self._submit(self._terms, data, request, money_left, **placement)
            if reply.parcel:
                return reply
            for name in reply.lacks:
                self._send(tables[names.index(name)].arrow_path, name, reply.worker, asked)
            placement = {"workers": [reply.worker], "allow_other_workers": True}
        raise LostError(f"{reply.worker} cannot keep the tables. Check its disk space.")

    def _submit(self, *arguments: object, **placement: object) -> remote.WorkerReply:
        from distributed import KilledWorker

        try:
            future = self._client.submit(remote.answer, *arguments, pure=False, **placement)
            ended = threading.Event()
            future.add_done_callback(lambda _: ended.set())
            while not ended.wait(5):
                self._await_workers()
            reply: remote.WorkerReply = future.result()
        except KilledWorker as error:
            raise LostError("Each worker that took this question died.") from error
        except (Exception, CancelledError) as error:
            if self._client.status != "running" or isinstance(error, CancelledError):
                raise self._lost() from error
            raise
        return reply

    def _send(self, path: Path, name: str, worker: str, missed_at: float) -> None:
        with self._sending[worker, name]:
            if self._sent.get((worker, name), 0) > missed_at:
                return
            size = path.stat().st_size
            # If the worker has gone, the next delivery finds another.
            with path.open("rb") as file, suppress(OSError, KeyError):
                for offset in range(0, size, PIECE_BYTES):
                    if size > PIECE_BYTES:
                        self._emit(Progress(f"Sending a table to {worker}", offset, size))
                    piece = name, offset, file.read(PIECE_BYTES), offset + PIECE_BYTES >= size
                    self._client.run(remote.receive, self._terms, *piece, workers=[worker])
                self._sent[worker, name] = time.monotonic()

    def _agree_on_model(self) -> tuple[str, bool]:
        """With no model named, the caller's keys choose one, or else the workers' keys do."""
        settings = self._terms.settings
        own = open_model(settings.model, home=settings.home).name
        if not own.startswith("local:"):
            settings = replace(settings, model=own)
        found = self._inspect(replace(self._terms, settings=settings), start=False)
        models = {(ready.model, ready.is_local) for ready in found.values()}
        if len(models) != 1:
            chosen = "; ".join(f"{worker} {ready.model}" for worker, ready in found.items())
            raise UnavailableError(
                f"The workers' keys choose different models ({chosen}). "
                "Give every worker the key, and pass `model=`."
            )
        return models.pop()

    def _inspect(self, terms: remote.Terms, start: bool) -> dict[str, remote.Readiness]:
        """These run as tasks, since a slow start must not hold up a worker's heartbeat."""
        futures = {
            worker: self._client.submit(
                remote.inspect, terms, start, workers=[worker], allow_other_workers=True, pure=False
            )
            for worker in self._threads()
        }
        found = {}
        for worker, future in futures.items():
            try:
                ready = found[worker] = future.result()
            except (Exception, CancelledError) as error:
                raise UnavailableError(
                    f"The worker {worker} cannot run tabwright ({error!s:.200}). Install "
                    f"tabwright[dask] {VERSION} on the scheduler and on every worker."
                ) from error
            if ready.version != VERSION:
                raise UnavailableError(
                    f"The worker {worker} has tabwright {ready.version}. Use {VERSION}."
                )
            if ready.problem:
                raise UnavailableError(
                    f"On the worker {worker}: {ready.problem} Each worker uses the keys and the "
                    "sandbox of its own environment."
                )
        return found

    def _threads(self) -> dict[str, int]:
        try:
            return dict(self._client.nthreads())
        except Exception as error:
            raise self._lost() from error

    def _await_workers(self) -> None:
        deadline = time.monotonic() + SECONDS_WITHOUT_WORKERS
        while not self._threads():
            advice = f"Start one with `dask worker {self._address}`."
            if time.monotonic() > deadline:
                raise UnavailableError(f"The cluster has no worker. {advice}")
            self._emit(Notice(f"Waiting for a worker. {advice}"))
            time.sleep(0.5)

    def _hear(self, event: tuple[float, tuple[str, float | None]]) -> None:
        text, seconds = event[1]
        if seconds is not None:
            self._held_until = max(self._held_until, time.monotonic() + seconds)
        self._emit(Notice(text) if seconds is None else Waiting(text, seconds))

    def _lost(self) -> UnavailableError:
        return UnavailableError(f"The scheduler at {self._address} has gone. Start it again.")


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise UnavailableError("`scheduler=` needs Dask: pip install 'tabwright[dask]'.") from error
    # What goes wrong is told in our own words, without Dask's tracebacks.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UnavailableError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            "and pass the address that it prints."
        ) from error


def _briefly(work: Callable[[], object]) -> None:
    with suppress(Exception):
        in_background(work).result(CLOSE_SECONDS)


def _content_name(path: Path) -> str:
    return f"{file_sha256(path)[:KEY_LENGTH]}.arrow"
