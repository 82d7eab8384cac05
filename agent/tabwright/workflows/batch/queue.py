"""All that a batch is to ask is in a temporary database, so memory does not grow with the set."""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tabwright.errors import InputError
from tabwright.workflows.batch.questions import Fault, Question, read_question
from tabwright.workflows.batch.sets import read_rows
from tabwright.workflows.batch.sources import BatchData, Contents, digest, sources_of

FAULTS_SHOWN = 10
PAGE = 100

SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -256;
CREATE TABLE questions (id TEXT PRIMARY KEY, line INTEGER, form TEXT);
CREATE TABLE sources (number INTEGER PRIMARY KEY, form TEXT UNIQUE);
CREATE TABLE items (
    number INTEGER PRIMARY KEY, id TEXT, file TEXT, source INTEGER, content TEXT, offset INTEGER);
CREATE TABLE earlier (
    number INTEGER PRIMARY KEY, id TEXT, file TEXT, key TEXT, offset INTEGER,
    is_aside INTEGER, is_usable INTEGER, item INTEGER);
CREATE INDEX earlier_by_name ON earlier (key, id, file);
CREATE INDEX earlier_by_key ON earlier (key, item, is_usable);
CREATE INDEX earlier_by_item ON earlier (item);
CREATE TABLE programs (name TEXT PRIMARY KEY, run TEXT);
"""


@dataclass(frozen=True, slots=True)
class QueuedQuestion:
    """This is one question on one set of files."""

    number: int
    question: Question
    source: BatchData
    source_number: int
    key: str
    """The key changes with the question, the data, the model and the method."""


class QuestionQueue:
    """Many threads may use the queue at once."""

    def __init__(self) -> None:
        self.method = ""
        self._lock = threading.Lock()
        self._db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._db.executescript(SCHEMA)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(sql, values).fetchall()

    def stream(self, sql: str) -> Iterator[Any]:
        with self._lock:
            cursor = self._db.execute(sql)
        while True:
            with self._lock:
                rows = cursor.fetchmany(PAGE)
            if not rows:
                return
            yield from rows

    def count(self, condition: str = "1") -> int:
        return int(self.query(f"SELECT count(*) FROM items WHERE {condition}")[0][0])

    def read(
        self,
        path: Path,
        files: Sequence[str],
        contents: Contents,
        tolerance: str | None,
        notice: Callable[[str], None],
    ) -> None:
        """Check the whole set, and list each question once for each of `files`."""
        faults: list[str] = []
        for line, fields in read_rows(path, notice):
            try:
                if isinstance(fields, str):
                    raise Fault(fields)
                question = read_question(
                    fields, line, path.parent, has_data=bool(files), tolerance=tolerance
                )
                self._add(question, line, sources_of(question, path.parent, files), contents)
            except Fault as fault:
                if len(faults) == FAULTS_SHOWN:
                    faults.append("There are more.")
                    break
                faults.append(f"{'Line' if faults else f'{path}, line'} {line}: {fault}.")
        if faults:
            raise InputError(" ".join([*faults, "No question was asked."]))
        if not self.count():
            raise InputError(f"{path} holds no questions. Add a line with `question` and `files`.")

    def items(self, condition: str = "1", order: str = "items.number") -> Iterator[QueuedQuestion]:
        rows = self.stream(
            f"""SELECT items.number, questions.form, sources.form, source, content FROM items
            JOIN questions USING (id) JOIN sources ON sources.number = source
            WHERE {condition} ORDER BY {order}"""
        )
        for number, question, source, source_number, content in rows:
            yield QueuedQuestion(
                number,
                Question(**json.loads(question)),
                BatchData(**json.loads(source)),
                source_number,
                digest(content, self.method),
            )

    def _add(
        self, question: Question, line: int, sources: Iterator[BatchData], contents: Contents
    ) -> None:
        name = storable(question.id)
        if first := self.query("SELECT line FROM questions WHERE id = ?", name):
            raise Fault(f"the id {question.id} is already used on line {first[0][0]}")
        self.query("INSERT INTO questions VALUES (?, ?, ?)", name, line, _form(question))
        for source in sources:
            ((number,),) = self.query(
                """INSERT INTO sources (form) VALUES (?)
                ON CONFLICT DO UPDATE SET form = form RETURNING number""",
                _form(source),
            )
            data = [contents.of(path) for path in source.paths]
            self.query(
                "INSERT INTO items (id, file, source, content) VALUES (?, ?, ?, ?)",
                name,
                storable(source.file),
                number,
                digest(question.text, question.type, question.format, data),
            )


def storable(name: object) -> str:
    """Store an id or a file name so that 7 and "7" are the same."""
    return ascii(str(name))


def _form(record: Question | BatchData) -> str:
    return json.dumps(asdict(record))
