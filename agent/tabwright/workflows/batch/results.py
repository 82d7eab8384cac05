"""The results file has one line for each question, added as it comes and never lost.

A line that no longer belongs there is set aside in a second file, and comes back from it when its
question, data, model and method do.
"""

import json
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from tabwright.errors import InputError
from tabwright.export.files import check_target, writing
from tabwright.workflows.batch.lines import ForeignFileError, Line, encoded, labelled, placed_lines
from tabwright.workflows.batch.queue import QuestionQueue, QueuedQuestion, storable
from tabwright_common.files import locked


def aside_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}.earlier{path.suffix}")


def reserved(path: Path) -> AbstractContextManager[None]:
    def refuse() -> None:
        raise InputError(f"Another batch is writing {path}. Wait for it, or choose another file.")

    check_target(path, force=True)
    return locked(Path(os.path.realpath(path)), refuse)


class Results:
    """Use it only inside `reserved`."""

    def __init__(self, path: Path, queue: QuestionQueue) -> None:
        self.path, self.aside = path, aside_path(path)
        self._queue = queue
        self._adding = threading.Lock()

    def resume(self, retry_failed: bool, notice: Callable[[str], None]) -> None:
        """Keep the lines that still hold, and give each its offset in the queue."""
        queue = self._queue
        if not self.path.exists():
            self._start_afresh(notice)
            return
        for is_aside, path in ((True, self.aside), (False, self.path)):
            if path.exists():
                self._index(path, is_aside, retry_failed)
        unclaimed = "items.number NOT IN (SELECT coalesce(item, 0) FROM earlier)"
        for item in queue.items():
            name = storable(item.question.id), storable(item.source.file)
            self._claim(item, "earlier_by_name WHERE id = ? AND file = ? AND", *name)
        # An id may have changed, or shifted with its line number, while the question stayed.
        for item in queue.items(unclaimed):
            self._claim(item, "earlier_by_key WHERE")
        self._rearrange(notice)

    def add(self, item: QueuedQuestion, line: Line) -> None:
        content = encoded(line)
        with self._adding:
            try:
                with self.path.open("ab") as file:
                    offset = file.tell()
                    file.write(content)
            except OSError as error:
                raise InputError(
                    f"Cannot write {self.path}: {error.strerror}. Free space, then run the same "
                    "command to go on."
                ) from error
            self._place(item, offset)

    def put_in_order(self) -> None:
        """Order the lines as the set does, whichever answer came first."""
        offsets = self._queue.stream("SELECT offset FROM items WHERE offset >= 0 ORDER BY number")
        with _replacing(self.path) as write:
            for raw in _lines_at(self.path, (offset for (offset,) in offsets)):
                write(raw)

    def _claim(self, item: QueuedQuestion, search: str, *values: str) -> None:
        """The results file is indexed last, so its line goes before one that was set aside."""
        self._queue.query(
            f"""UPDATE earlier SET item = ? WHERE number = (SELECT max(number) FROM earlier
            INDEXED BY {search} key = ? AND item IS NULL AND is_usable = 1)""",
            item.number,
            *values,
            item.key,
        )

    def _start_afresh(self, notice: Callable[[str], None]) -> None:
        if self.aside.exists():
            self._index(self.aside, True, False)
            stamp = time.strftime("%Y%m%d-%H%M%S")
            kept = self.aside.rename(self.aside.with_stem(f"{self.aside.stem}-{stamp}"))
            notice(f"Starting afresh. {self.aside} is now {kept}.")
        with _replacing(self.path):
            pass

    def _index(self, path: Path, is_aside: bool, retry_failed: bool) -> None:
        try:
            for offset, line in placed_lines(path):
                if "batch" not in line:
                    raise ForeignFileError(f"{path} was not written by `tabwright batch`.")
                if not line["batch"].get("setback"):
                    self._queue.query(
                        "INSERT INTO earlier VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)",
                        storable(line["question_id"]),
                        storable(line.get("file")),
                        line["batch"].get("key"),
                        offset,
                        is_aside,
                        line["status"] == "answered" or not retry_failed,
                    )
        except ForeignFileError as error:
            raise InputError(
                f"{error} The file was left as it is. Choose another `output=`."
            ) from None

    def _rearrange(self, notice: Callable[[str], None]) -> None:
        """At every moment, each line is in at least one of the two files."""
        queue = self._queue

        def lines(is_aside: bool, condition: str) -> Iterator[bytes]:
            rows = queue.stream(
                f"SELECT offset FROM earlier WHERE is_aside = {is_aside:d} AND {condition}"
            )
            return _lines_at(self.aside if is_aside else self.path, (n for (n,) in rows))

        def count(condition: str) -> int:
            return int(queue.query(f"SELECT count(*) FROM earlier WHERE {condition}")[0][0])

        leaving = count("NOT is_aside AND item IS NULL")
        with ExitStack() as stack:
            # Completed in reverse: first the second file gains lines, then the results lose them.
            keep = stack.enter_context(_replacing(self.path))
            self._write_kept(keep)
            if leaving:
                set_aside = stack.enter_context(_replacing(self.aside))
                for is_aside, condition in ((True, "1"), (False, "item IS NULL")):
                    for raw in lines(is_aside, condition):
                        set_aside(raw)
        if count("is_aside AND item IS NOT NULL"):
            self._drop_from_aside()
        if leaving:
            gone = count(
                "NOT is_aside AND item IS NULL AND (id, file) NOT IN (SELECT id, file FROM items)"
            )
            reasons = {"no longer in the set": gone, "to be asked again": leaving - gone}
            told = ", ".join(f"{n:,} {reason}" for reason, n in reasons.items() if n)
            notice(f"Moved earlier results to {self.aside}: {told}.")

    def _write_kept(self, write: Callable[[bytes], object]) -> None:
        queue, position = self._queue, 0
        for item in queue.items("items.number IN (SELECT item FROM earlier)"):
            ((is_aside, offset),) = queue.query(
                "SELECT is_aside, offset FROM earlier WHERE item = ?", item.number
            )
            (raw,) = _lines_at(self.aside if is_aside else self.path, [offset])
            content = encoded(labelled(json.loads(raw), item))
            write(content)
            self._place(item, position)
            position += len(content)

    def _drop_from_aside(self) -> None:
        """The lines that were there before come first in the file, in the order of their index."""
        taken = self._queue.stream(
            "SELECT item IS NOT NULL FROM earlier WHERE is_aside ORDER BY number"
        )
        with _replacing(self.aside) as write:
            for _, line in placed_lines(self.aside):
                if line["batch"].get("setback") or not next(taken, (False,))[0]:
                    write(encoded(line))
        if not self.aside.stat().st_size:
            self.aside.unlink()

    def _place(self, item: QueuedQuestion, offset: int) -> None:
        self._queue.query("UPDATE items SET offset = ? WHERE number = ?", offset, item.number)


@contextmanager
def _replacing(path: Path) -> Iterator[Callable[[bytes], object]]:
    with writing(path, force=True) as draft, draft.open("wb") as file:
        yield file.write


def _lines_at(path: Path, offsets: Iterable[int]) -> Iterator[bytes]:
    with ExitStack() as stack:
        file = None
        for offset in offsets:
            file = file or stack.enter_context(path.open("rb"))
            file.seek(offset)
            yield file.readline().rstrip(b"\r\n") + b"\n"
