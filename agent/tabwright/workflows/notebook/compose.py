"""Put the document together: key figures, findings, their sections, caveats and the appendix."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from tabwright.core.prose import MARK
from tabwright.export.document import ORIGIN, Block, Document, Output, Section
from tabwright.records.run import Run
from tabwright.records.solution import REPLIED
from tabwright.version import VERSION
from tabwright.views.answer import remarks
from tabwright.views.blocks import Bullets, Text
from tabwright.views.in_words import in_words
from tabwright.views.receipt import receipt_lines
from tabwright.views.warnings import worded
from tabwright.views.why import account
from tabwright.views.wording import Words
from tabwright.workflows.notebook import outline
from tabwright.workflows.notebook.caveats import caveats_of, why_not
from tabwright.workflows.notebook.data_section import data_section, source_of
from tabwright.workflows.notebook.findings import points_of, without_emphasis
from tabwright.workflows.notebook.headings import heading_and_rest, without_command
from tabwright.workflows.notebook.items import Item
from tabwright.workflows.notebook.key_figures import Totals, key_figures, series_among
from tabwright.workflows.notebook.opening import Opening
from tabwright.workflows.notebook.rerun import Rerun
from tabwright.workflows.notebook.stated import as_label, labelled
from tabwright_datasets import Dataset

METADATA_FORMAT = 1


@dataclass(frozen=True)
class Draft:
    turns: Sequence[Run]
    items: Sequence[Item]
    dataset: Dataset
    opening: Opening
    totals: Totals | None
    rerun: Rerun
    words: Words
    changed: bool
    """The data is not what the turns were answered from."""
    sandbox: str | None
    title: str = ""

    @property
    def differences(self) -> list[str]:
        found = [self._about(item, problem) for item in self.items for problem in item.problems]
        return [*filter(None, [self.rerun.failure]), *found]

    @property
    def not_done(self) -> list[Item]:
        return [item for item in self.items if item.is_step and item.solution.status not in REPLIED]

    @cached_property
    def findings(self) -> list[str]:
        prose, words = self.turns[0].solution.explanation, self.words
        is_told = any(account(item.solution, words) for item in self.items if item.step is None)
        if len(self.turns) == 1 and prose and not (self.changed or is_told):
            said = prose.splitlines() if self.turns[0].kind == "explore" else points_of(prose)
        else:
            said = [self._stated(item) for item in self._found if self._found[item]]
        missing = (item for item in self.not_done if not item.aside)
        return said + [words("step_not_done", heading=self.title_of(item)) for item in missing]

    def document(self) -> Document:
        words, tables, now = self.words, self.dataset.tables, datetime.now().astimezone()
        title, rest = heading_and_rest(self.title or without_command(self.turns[0].question))
        if len(self.turns) > 1 and self._found:
            title = self.title_of(next(iter(self._found)))
        if len({item.turn.id for item in self._found}) > 1 or not title:
            title, rest = words("title_chat", tables=words.listed((t.name for t in tables), 3)), ""
        sources = words.listed(dict.fromkeys(source_of(table, words) for table in tables), 4)
        lead = [Text(rest)] if rest else []
        lead.append(Text(words("written", date=now.date(), sources=sources), "aside"))
        lead += [Text(words("not_matched"), "warning")] * bool(self.differences)
        said, caveats = tuple(self.findings), tuple(dict.fromkeys(self._caveats()))
        legend = [Text(words("marked"), "aside")] if any(MARK in line for line in said) else []
        opening, totals = self.opening, [self.totals.code] if self.totals else []
        setup = (opening.parameters, opening.check, opening.setup, *opening.loads, *totals)
        sections = (
            *self._key_figures(),
            *[Section("findings", words("findings"), (Bullets(said), *legend))] * bool(said),
            Section("working", words("reading"), setup),
            *(self._section(i) for i in self.items if i.code or not i.aside),
            *[Section("caveats", words("caveats"), (Bullets(caveats),))] * bool(caveats),
            data_section(self.dataset, opening, words),
            Section("method", words("method"), (*self._method(now), *totals)),
            *(self._workings(item) for item in self.items if item.code),
        )
        return Document(title, tuple(lead), sections, words.language, words, self._metadata(now))

    def title_of(self, item: Item) -> str:
        return outline.topic_of(item, self.words)

    @cached_property
    def _found(self) -> dict[Item, str]:
        """These items have a section, each with what it found."""
        shown = (item for item in self.items if not item.aside)
        return {item: outline.finding_of(item, self.words, self.changed) for item in shown}

    def _stated(self, item: Item) -> str:
        words, text = self.words, self._found[item]
        label = as_label(self.title_of(item))
        if not (text.startswith(label) or (item.solution.explanation and not self.changed)):
            text = labelled(label, text, words)
        text = text if text.endswith(tuple(".!?。！？…")) else words("stop", text=text)
        has_doubts = item.problems or caveats_of(item, self.items, words)
        return words.sentences(text, words("see_caveats") if has_doubts else "")

    def _about(self, item: Item, text: str) -> str:
        return self.words("labelled", label=self.title_of(item), text=text)

    def _label(self, title: str) -> str:
        return self.words("labelled", label=title, text="").strip()

    def _key_figures(self) -> Iterator[Section]:
        words = self.words
        own = next((item for item in self.items if item.aside == "figures"), None)
        if own and own.code:
            output, notes = own.code.output, [heading_and_rest(own.goal)[1]]
        elif self.totals:
            output = self.totals.output
            notes = [words("unfiltered", table=self.totals.table.name)]
        elif (own := series_among(self.items)) and own.code:
            output, notes = own.code.output, [own.goal]
        else:
            return
        if figures := key_figures(output, words, own.data_ends if own else None):
            periods = {"period": figures.period, "before": figures.period_before}
            asides = (Text(note, "aside") for note in notes if note)
            yield Section("figures", words("key_figures", **periods), (figures, *asides))

    def _section(self, item: Item) -> Section:
        words, topic = self.words, self.title_of(item)
        cells = tuple(filter(None, (item.before, item.code, item.after)))
        if item.aside:
            label = words(f"aside_{item.aside}", topic=topic)
            return Section("working", label, cells, topic=label)
        heading, rest = outline.heading_of(item, self._found[item], words)
        blocks: list[Block] = [Text(rest)] if rest else []
        names_topic = heading == topic or heading.startswith(as_label(topic))
        purpose = heading_and_rest(item.goal)[1] if names_topic else item.goal
        blocks += [Text(purpose, "aside")] * bool(purpose)
        if item in self.not_done:
            blocks.append(Text(why_not(item, words), "warning", words("not_done")))
        blocks += cells
        if told := account(item.solution, words):
            blocks.append(Bullets(tuple(points_of("\n".join(told)))))
        elif item.step is None and len(self.turns) > 1:
            blocks += self._prose(item)
        for caveat in (*caveats_of(item, self.items, words), *item.problems):
            if len(self._sections_with(caveat)) < 2:
                blocks.append(Text(caveat, "warning", self._label(words("caveat"))))
        is_inner = item.step is not None and len(self.turns) > 1
        heading, topic = (f"{item.number} {text}".strip() for text in (heading, topic))
        return Section("answer", heading, tuple(blocks), 2 + is_inner, topic)

    def _prose(self, item: Item) -> Iterator[Text]:
        words, is_view = self.words, item.solution.status == "interpreted"
        if self.changed and is_view:
            yield Text(words("view_outdated"), "aside")
        elif item.solution.explanation and not self.changed:
            text = "\n".join(points_of(item.solution.explanation))
            yield Text(text, label=self._label(words("interpretation")) * is_view)
            yield from [Text(words("marked"), "aside")] * (MARK in text)

    @cached_property
    def _caveats_by_item(self) -> dict[Item, list[str]]:
        shown = (item for item in self.items if item.aside in ("", "figures"))
        return {item: caveats_of(item, self.items, self.words) for item in shown}

    def _sections_with(self, caveat: str) -> list[Item]:
        return [item for item, caveats in self._caveats_by_item.items() if caveat in caveats]

    def _caveats(self) -> Iterator[str]:
        words = self.words
        if self.changed:
            yield words("data_changed")
        yield from self.differences
        yield from (self._about(item, why_not(item, words)) for item in self.not_done)
        for caveat in (text for texts in self._caveats_by_item.values() for text in texts):
            topics = words.listed(map(self.title_of, self._sections_with(caveat)), 3)
            yield words("bears_on", text=caveat, topics=topics if len(self._found) > 1 else "")
        for warning in (warning for turn in self.turns for warning in turn.solution.warnings):
            if warning.kind == "not_explored":
                yield worded(warning, words).message

    def _method(self, now: datetime) -> Iterator[Text]:
        words = self.words
        yield from [Text(words("matched"))] * (not self.differences)
        if self._models:
            yield Text(words("by_model", model=words.listed(self._models)))
        elif self.turns[0].kind == "explore":
            yield Text(words("by_rules"))
        for warning in (warning for turn in self.turns for warning in turn.solution.warnings):
            if warning.kind in ("replanned", "no_explanation"):
                # The errors of failed attempts are for the log, not for the reader.
                cells = (warning.values or {}).get("cells", {}) | {"reason": ""}
                yield Text(worded(warning, words, cells=cells).message)
        origin = f"{ORIGIN}{self.turns[-1].id}"
        yield Text(words.sentences(words("snapshot", date=now.date()), origin), "aside")

    def _workings(self, item: Item) -> Section:
        assert item.code
        words, solution, run = self.words, item.solution, outline.run_of(item)
        topic = self.title_of(item)
        heading = (
            words(f"aside_{item.aside}", topic=topic) if item.aside else f"{item.number} {topic}"
        )
        blocks: list[Block] = [Text(done)] if (done := in_words(run, solution, words)) else []
        for part in remarks(solution, words):
            if part.key != "explanation":
                blocks.append(Text(without_emphasis(part.text), label=self._label(part.title)))
        if trust := solution.trust:
            blocks.append(Text(words(f"trust_said.{trust}"), "aside"))
        if not self.changed and (receipt := receipt_lines(run, solution, words)):
            blocks.append(Text("\n".join(receipt), "aside", self._label(words("receipt"))))
        if (output := item.code.output) and item.aside == "working":
            blocks.append(output)
        elif output and output.is_long and not item.aside:
            blocks.append(Output(value=output.value, units=output.units))
        return Section("method", heading.strip(), (*blocks, item.code), level=3)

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
