"""Put the document together: findings, the data, a section for each step, and caveats."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from tabwright.core.checks import DOUBTS
from tabwright.core.prose import MARK
from tabwright.export.document import Block, Document, Section
from tabwright.records.run import Run
from tabwright.records.solution import Solution
from tabwright.version import VERSION
from tabwright.views.answer import remarks
from tabwright.views.blocks import Bullets, Text
from tabwright.views.in_words import in_words
from tabwright.views.warnings import worded
from tabwright.views.wording import Words
from tabwright.workflows.notebook import findings
from tabwright.workflows.notebook.data_section import data_section, note_text, source_of
from tabwright.workflows.notebook.headings import heading_and_rest
from tabwright.workflows.notebook.items import Item
from tabwright.workflows.notebook.opening import Opening
from tabwright.workflows.notebook.rerun import Rerun
from tabwright_datasets import Dataset

METADATA_FORMAT = 1
DOUBTS_LISTED = 10
# Said of the whole notebook, in its caveats or under its findings.
SAID_ELSEWHERE = frozenset({"unproven_number", "no_explanation"})


@dataclass(frozen=True, slots=True)
class Draft:
    turns: Sequence[Run]
    items: Sequence[Item]
    dataset: Dataset
    opening: Opening
    rerun: Rerun
    words: Words
    changed: bool
    """The data is not what the turns were answered from."""
    sandbox: str | None

    @property
    def explores(self) -> bool:
        return self.turns[0].kind == "explore"

    @property
    def differences(self) -> list[str]:
        found = [self._about(item, problem) for item in self.items for problem in item.problems]
        return [*filter(None, [self.rerun.failure]), *found]

    @property
    def not_done(self) -> list[Item]:
        return [item for item in self.items if item.is_step and not item.solution.answered]

    @property
    def findings(self) -> list[str]:
        prose = self.turns[0].solution.explanation
        if len(self.turns) > 1 or self.changed or not prose:
            said = findings.stated(self.items, self.words)
        else:
            said = prose.splitlines() if self.explores else findings.points_of(prose)
        return said + [self.words("step_not_done", heading=self.title_of(i)) for i in self.not_done]

    def document(self) -> Document:
        words, tables, now = self.words, self.dataset.tables, datetime.now().astimezone()
        title, rest = heading_and_rest(self.turns[0].question)
        if len(self.turns) > 1 or not title:
            title, rest = words("title_chat", tables=words.listed((t.name for t in tables), 3)), ""
        sources = words.listed(dict.fromkeys(source_of(table, words) for table in tables), 4)
        written = words("written", date=now.date(), sources=sources)
        lead = [Text(rest)] if rest else []
        if self.differences:
            lead += [Text(written, "aside"), Text(words("not_matched"), "warning")]
        else:
            lead.append(Text(words.sentences(written, words("matched")), "aside"))
        said = tuple(self.findings)
        legend = [Text(words("marked"), "aside")] if any(MARK in line for line in said) else []
        caveats = (*self._caveats(), words("snapshot", date=now.date()))
        sections = (
            Section("findings", words("findings"), (Bullets(said), *legend)),
            data_section(self.dataset, self.opening, words, columns=not self.explores),
            *map(self._section, self.items),
            Section("caveats", words("caveats"), (Bullets(tuple(dict.fromkeys(caveats))),)),
        )
        return Document(title, tuple(lead), sections, words.language, words, self._metadata(now))

    def title_of(self, item: Item) -> str:
        return heading_and_rest(item.goal)[0] or self.words("own_code")

    def _about(self, item: Item, text: str) -> str:
        return self.words("labelled", label=self.title_of(item), text=text)

    def _section(self, item: Item) -> Section:
        is_inner = "." in item.number
        number = item.number + "." * (not is_inner) + " " if item.number else ""
        heading = number + self.title_of(item)
        return Section("answer", heading, tuple(self._blocks(item)), level=2 + is_inner)

    def _blocks(self, item: Item) -> Iterator[Block]:
        words, solution = self.words, item.solution
        if purpose := heading_and_rest(item.goal)[1]:
            yield Text(purpose)
        if item.is_step and not solution.answered:
            why = words.sentences(words("could_not"), why_not(item, words))
            yield Text(why, "warning", words("not_done"))
        said = {part.key: part for part in remarks(solution, words)} if item.code else {}
        if assumed := said.pop("assumptions", None):
            yield Text(findings.without_emphasis(assumed.text), label=self._label(assumed.title))
        yield from filter(None, (item.before, item.code, item.after))
        if item.code and (done := self._in_words(solution)):
            yield Text(done, "aside")
        if (prose := said.pop("explanation", None)) and len(self.turns) > 1 and not self.changed:
            yield Text("\n".join(findings.points_of(prose.text)))
        for part in (part for key, part in said.items() if key != "warnings"):
            yield Text(part.text, "aside", self._label(part.title))
        for warning in (*self._warnings(item), *item.problems):
            yield Text(warning, "warning", self._label(words("warning_label")))

    def _in_words(self, solution: Solution) -> str:
        for turn in self.turns:
            own = (turn.solution, *(done.solution for done in turn.solution.steps))
            if any(solution is one for one in own):
                return in_words(turn, solution, self.words)
        return ""

    def _label(self, title: str) -> str:
        return self.words("labelled", label=title, text="").strip()

    def _warnings(self, item: Item) -> list[str]:
        found = item.solution.warnings if item.code else ()
        said = [worded(w, self.words).message for w in found if w.kind not in SAID_ELSEWHERE]
        return list(dict.fromkeys(said + [self.words("frozen")] * item.frozen))

    def _caveats(self) -> Iterator[str]:
        words, tables = self.words, self.dataset.tables
        if self.changed:
            yield words("data_changed")
        yield from self.differences
        for item in self.not_done:
            why = words.sentences(words("could_not"), why_not(item, words))
            yield self._about(item, why)
        for warning in (warning for turn in self.turns for warning in turn.solution.warnings):
            if warning.kind in ("replanned", "no_explanation", "not_explored"):
                # The errors of failed attempts are for the log, not for the reader.
                cells = (warning.values or {}).get("cells", {}) | {"reason": ""}
                yield worded(warning, words, cells=cells).message
        for item in self.items:
            yield from (self._about(item, warning) for warning in self._warnings(item))
        doubts = [
            words("labelled", label=table.name, text=note_text(note, words))
            for table in tables
            for note in table.notes
            if note.kind in DOUBTS
        ]
        yield from doubts[:DOUBTS_LISTED]
        if self.explores:
            yield words("by_rules")
        if self._models:
            yield words("by_model", model=words.listed(self._models))

    @property
    def _models(self) -> list[str]:
        # A local model may be named by its folder, which is nobody else's business.
        names = (turn.model for turn in self.turns if turn.model)
        return list(dict.fromkeys(re.sub(r"^local:(.*[/\\])?", "local:", name) for name in names))

    def _metadata(self, now: datetime) -> dict[str, Any]:
        return {
            "format": METADATA_FORMAT,
            "version": VERSION,
            "written": now.isoformat(timespec="seconds"),
            "language": self.words.language,
            "runs": [turn.id for turn in self.turns],
            "models": self._models,
            "rerun": {
                "matched": not self.differences,
                "sandbox": self.sandbox,
                "cells_run": self.rerun.cells,
                "values_compared": self.rerun.compared,
                "differences": self.differences,
            },
            "not_done": [item.goal for item in self.not_done],
            "files": [
                {"parameter": file.variable, "path": file.relative, "sha256": file.sha256}
                for file in self.opening.files
            ],
            "tables": [
                {"name": table.name, "rows": table.rows, "fingerprint": table.fingerprint}
                for table in self.dataset.tables
            ],
            "libraries": self.rerun.versions,
        }


def why_not(item: Item, words: Words) -> str:
    """Say why, without the errors of failed attempts, which are in the log."""
    solution = item.solution
    if solution.status == "needs_input":
        return words("why_needs_input", reason=solution.reason)
    failures = [attempt for attempt in solution.attempts if attempt.failed]
    if solution.status == "failed" and failures:
        return words(f"why_{failures[-1].outcome}")
    return words("why_unreached") if item.blocked else solution.reason
