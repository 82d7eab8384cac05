"""This module opens a server's conversations, finds them again, and rests them when idle."""

import threading
import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from starlette.exceptions import HTTPException

from tabwright import Session
from tabwright.api.answer import record_of
from tabwright.api.approved import approved_questions
from tabwright.api.log import find_answer, last_turn
from tabwright.config import resolve
from tabwright.errors import InputError
from tabwright.settings import OPTIONS
from tabwright.web.conversation import LiveConversation
from tabwright.web.files import Files
from tabwright.web.schemas import ConversationState, MoreFiles, NewConversation, Reading
from tabwright.web.views import profile_texts
from tabwright_datasets import Dataset
from tabwright_datasets.addresses import from_log

# Idle conversations beyond the first number give their kernels back at once, and the sandbox
# ends more if its memory runs short. Those beyond the second are left to the log.
KEPT_WARM, KEPT_OPEN = 8, 200
PATIENCE_IN_IDLES = 12

MOST_APPROVED = 20


class Service:
    def __init__(self, options: Mapping[str, Any], files: Files, idle: float) -> None:
        self.options, self.files, self.idle = options, files, idle
        self.settings = resolve(options)
        self.patience = PATIENCE_IN_IDLES * idle
        # A logged run is read as it was then, whatever this server was told about its own files.
        self.options_for_logged = {
            name: value for name, value in options.items() if OPTIONS[name].group != "reading"
        }
        self._open: dict[str, LiveConversation] = {}
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._sweep, daemon=True).start()

    def close(self) -> None:
        self._closing.set()
        conversations = self._all()
        for live in conversations:
            live.cancel()
        for live in conversations:
            live.close()

    def create(self, asked: NewConversation) -> LiveConversation:
        if asked.run:
            return self._reopen(asked.run)
        paths = [self.files.source(file_id) for file_id in dict.fromkeys(asked.files)]
        options = {**self.options, **asked.reading.model_dump(exclude_unset=True)}
        # The queries that this server was started with are for its own database.
        if not {file.id for file in self.files.given} <= set(asked.files):
            options.pop("query", None)
        return self._keep(LiveConversation(partial(Session, paths, **options)))

    def add(self, live: LiveConversation, asked: MoreFiles) -> tuple[LiveConversation, list[str]]:
        """Give the conversation that has the files, and the names of its new tables."""
        given = [self.files.path(file_id) for file_id in dict.fromkeys(asked.files)]
        leaving = {self.files.path(file_id) for file_id in asked.replaces} - set(given)
        with live.between_turns():
            files, before = live.talk.files, {table.name for table in live.talk.dataset.tables}
            fresh = [path for path in given if path not in files]
            self.files.check_addresses(fresh)
            if not leaving <= set(files):
                raise InputError("The file to replace is not in this conversation.")
            if leaving:
                after = self._with_files(live, [*(f for f in files if f not in leaving), *fresh])
                tables = [t.name for t in after.talk.dataset.tables if t.name not in before]
            else:
                after, tables = live, live.talk.add(from_log(fresh)) if fresh else []
        if after is not live:
            with self._lock:
                self._open.pop(live.talk.id, None)
                self._open[after.talk.id] = after
            live.close()
        self.files.added.note(after.talk)
        return after, tables

    def find(self, conversation_id: str) -> LiveConversation:
        """One that is not open is resumed from the log."""
        if live := self._open.get(conversation_id):
            return live
        try:
            live = self._resume(conversation_id)
            if files := self.files.added.since_last_answer(live.talk):
                live = self._with_added(live, files)
        except InputError as error:
            raise HTTPException(404, f"That conversation cannot be opened. {error}") from error
        return self._keep(live)

    def state(self, live: LiveConversation, profiles: bool) -> ConversationState:
        talk, options = live.talk, live.talk.options
        dataset = talk.dataset if profiles else Dataset((), "")
        # The turn is read first, so a finished one is never ahead of the runs.
        turn = live.turn.snapshot() if live.turn else None
        approved = approved_questions(talk.files, talk.dataset, MOST_APPROVED)
        return ConversationState(
            id=live.talk.id,
            files=[self.files.offer(source) for source in talk.files],
            reading=Reading.model_validate({n: options[n] for n in Reading.model_fields}),
            share=str(options["share"]),
            data=dataset.to_json(),
            display=list(map(profile_texts, dataset.tables)),
            suggestions=list(dict.fromkeys([*approved, *live.catalog.suggestions])),
            notices=live.notices,
            runs=[run.id for run in live.talk.answers],
            turn=turn,
        )

    def _reopen(self, run_id: str) -> LiveConversation:
        """Give the run's whole conversation; or a new branch, if that went on without the run."""
        run = record_of(find_answer(run_id))
        if run.conversation:
            try:
                live = self.find(run.conversation)
            except HTTPException:
                pass
            else:
                under_way = live.turn.snapshot().run if live.turn else None
                if run.id == under_way and live.busy:
                    return live
                if any(turn.id == run.id for turn in live.talk.answers):
                    return live
        return self._keep(self._resume(run.id, branch=True))

    def _resume(
        self, name: str, files: Sequence[str] = (), branch: bool = False
    ) -> LiveConversation:
        self.files.check_addresses(files or last_turn(name).inputs.sources)
        return LiveConversation(
            partial(Session.resume, name, files, branch=branch, **self.options_for_logged)
        )

    def _with_files(self, live: LiveConversation, files: list[str]) -> LiveConversation:
        """Open the conversation anew on other files, which take the old tables' variables."""
        talk = live.talk
        if not (answers := talk.answers):
            reading = {name: talk.options[name] for name in Reading.model_fields}
            options: dict[str, Any] = {**self.options, **reading}
            return LiveConversation(partial(Session, from_log(files), **options))
        last = record_of(answers[-1])
        return self._resume(last.id, files, branch=last.conversation != talk.id)

    def _with_added(self, live: LiveConversation, files: list[str]) -> LiveConversation:
        """Files that can no longer be read must not close the way to earlier answers."""
        try:
            whole = self._with_files(live, files)
        except InputError as error:
            cause = self.files.without_folders(str(error))
            live.notices.append(f"The files that were added last are left out. {cause}")
            return live
        live.close()
        return whole

    def _keep(self, live: LiveConversation) -> LiveConversation:
        with self._lock:
            kept = self._open.setdefault(live.talk.id, live)
        if kept is not live:
            live.close()
        return kept

    def _all(self) -> list[LiveConversation]:
        with self._lock:
            return list(self._open.values())

    def _sweep(self) -> None:
        while not self._closing.wait(min(self.idle / 4, 1)):
            idle = sorted((live for live in self._all() if not live.busy), key=lambda c: -c.used)
            for place, live in enumerate(idle):
                if place >= KEPT_WARM or time.monotonic() - live.used > self.idle:
                    live.rest()
                if place >= KEPT_OPEN and live.resting:
                    with self._lock:
                        self._open.pop(live.talk.id, None)
