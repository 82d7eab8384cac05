"""This module tests what prose claims against the values: highest, higher, rose, tied and so on.

A claim is false only if every reading that the values allow refutes it.
"""

import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from tabwright.values.breakdown import Breakdown, moment_of
from tabwright.views.language import SENTENCE_END
from tabwright.views.units import GROWTH
from tabwright_common.words import CHINESE_NUMBERS, MONTH_NAMES

Cited = Callable[[str], list[Callable[[float], bool]]]
"""It gives, for each number in a text, a test of whether that is a rounding of another."""

_BE = r"\b(?:is|are|was|were|been|keeps?|kept) "
# With an object, as in 提高销量, a verb of movement is advice.
_NO_OBJECT = r"(?=[了至到为约近超逾最较明显趋态]|[\W\dA-Za-z]|$)"
_THAN = r"(?<![占同环对])比(?![例重率较])"
_CUES = {
    "high": r"\b(?:highest|largest|biggest|greatest|maximum|most|top|leads|led(?! to)|the leading"
    r"|peak(?:ed|s)?|rank(?:s|ed) first)\b"
    r"|最[高多大]|第一(?![季个周天步年批次])|领先|[居榜]首|峰值",
    "low": r"\b(?:lowest|smallest|minimum|least|fewest|bottomed|rank(?:s|ed) last)\b"
    r"|最[低少小]|垫底|排名最后",
    "end": r"\b(?:best|worst|strongest|weakest|fastest|slowest)\b|最[差佳强弱快慢]|最好(?=\W|$|的)",
    "tie": r"\b(?:tied|ties?|level with)\b|并列",
    "more": r"\b(?:(?:higher|larger|greater|more)(?= (?:\w+ )?than)|exceed(?:s|ed)|outsold)\b"
    rf"|[高多大]于|超过|{_THAN}(?=.+(?<!最)[高多大]\W*$)",
    "less": r"\b(?:lower|smaller|less|fewer)(?= (?:\w+ )?than)"
    rf"|[低少小]于|{_THAN}(?=.+(?<!最)[低少小]\W*$)",
    "down": r"\b(?:fell|fallen|dropped|declined|decreased|shrank|dipped|slipped|plunged)\b"
    rf"|{_BE}(?:falling|declining|shrinking|down(?! to))\b|\bdown(?= by| from| on| \W?\d)"
    r"|\ba (?:fall|drop|decline|decrease)(?= of \W?\d)|负增长|增长了?(?= ?[-−]\d)"
    rf"|(?<!的)(?:下降|下滑|减少|下跌|降低|回落){_NO_OBJECT}",
    "up": r"\b(?:rose|risen|grew|grown|increased|climbed|gained|jumped|surged|soared)\b"
    rf"|{_BE}(?:rising|growing|increasing|up(?! to))\b|\bup(?= by| from| on| \W?\d)"
    r"|\ban? (?:rise|gain|increase)(?= of \W?\d)"
    rf"|(?<!的)(?:上升|增长|增加|上涨|提高|回升){_NO_OBJECT}",
}
_CUE = re.compile("|".join(f"(?P<{kind}>{cue})" for kind, cue in _CUES.items()), re.I)
_NOT_CLAIMED = re.compile(
    r"(?:\b(?:second|third|fourth|next|at|one of|among|not|no|nearly|almost|virtually)|n't)"
    r"(?:[- ](?:the|its|our))?[- ]?$|(?:第[二三四]|[不未非]是?|没有|几乎|基本|接近)$",
    re.I,
)
# "The biggest risk" is an opinion, which no value holds.
_NOT_A_RANK = re.compile(
    r"(?:most|top)[- ](?:of|at risk|recent\w*|\d|two|three|five|ten)|最..{0,8}之一"
    r"|\w+ (?:priorit|risk|opportunit|concern|problem|issue|challenge|potential|way|option|course)"
    r"|最..{0,3}(?:问题|风险|机会|空间|挑战|潜力|隐患|办法)",
    re.I,
)
# Such a sentence is about what might be, or about only some of the values.
_SUPPOSED = re.compile(
    r"\b(?:if|whether|excluding|except|besides|apart from|other than|among(?! all)"
    r"|of the (?:rest|others?))\b|如果|假如|是否|除了?|其余",
    re.IGNORECASE,
)
# Advice begins with one of these. What comes before it is still claimed.
_ADVISED = re.compile(r"\b(?:may|should|could|would|might)\b|建议|应[该当]|可[以能]|需(?!求)|必须")
_IN_TURN = re.compile(
    r"\b(?:then|had|after|before|until|later|since)\b|[先随之然此而][后前]|先.+后", re.I
)
_MOST_OF_A_THING = re.compile(r"(?:most|least) (?!(?:in|on|at|by|for|with|and|of)\b)([a-z]+)", re.I)
_JOINT = re.compile(
    r"[;；，：(（]|(?<!\d),|,(?!\d)|:\s|\s(?=(?:while|whereas|but|yet|and)\b)|[而但]"
)
_MOVEMENT = re.compile(
    rf"{_CUES['up']}|{_CUES['down']}|{GROWTH.pattern}|\b(?:rise|fall|drop|decline|gain|increase|grow)"
)
_FASTEST_RISE = re.compile(r"fastest[- ]grow|grew (?:the )?(?:fastest|most)|增[长速]最快", re.I)
_A_CHANGE = re.compile(rf"{GROWTH.pattern}|diff|delta|contribution|增|变动")
_BASE = re.compile(r"(?:\b(?:from|on)\b|[较比从])(.+)", re.I)
_FROM_TO = re.compile(r"(?:\bfrom\b|[从由])(.+?)(?:\bto\b|[至到为])(.+)", re.I)
_PLAIN_NUMBER = re.compile(r"(?<![\w.,-])-?\d+(?:,\d{3})*(?:\.\d+)?(?![\d,-]|\.\d)", re.A)
_PERIOD = re.compile(r"\b(?:19|20)\d\d(?:-\d\d)*\b(?![.,]\d)|\d+ ?[年月日]|\b[QH]\d\b", re.A)


@dataclass(frozen=True, slots=True)
class Claim:
    start: int
    end: int
    """The word that makes the claim stands here in the text."""
    clause: str


def false_claims(
    text: str, tables: Sequence[Breakdown], cited: Cited, uncomputed: Collection[str] = ()
) -> Iterator[Claim]:
    """`uncomputed` are labels in the data that no value holds, so nothing supports their rank."""
    ends = sorted(m.end() for p in (SENTENCE_END, r"[!！\n]") for m in re.finditer(p, text))
    measures = " ".join(name for table in tables for name in table.measures).lower()
    for begin, end in pairwise([0, *ends, len(text)]):
        if _SUPPOSED.search(sentence := text[begin:end]):
            continue
        clauses = list(takewhile(lambda c: not _ADVISED.search(c[1]), _clauses(sentence)))
        for place, (offset, clause) in enumerate(clauses):
            cues = list(_CUE.finditer(clause))
            # In "East grew most", the claim is the rank.
            cue = next((c for c in cues if c.lastgroup not in ("up", "down")), cues and cues[0])
            if not cue or _NOT_CLAIMED.search(clause[: cue.start()]):
                continue
            # "The most orders" ranks a measure, and "the most attention" does not.
            thing = _MOST_OF_A_THING.match(clause, cue.start())
            if _NOT_A_RANK.match(clause, cue.start()) or (
                thing and thing[1].lower()[:5] not in measures
            ):
                continue
            reading = _Reading(cue.lastgroup or "", [c for _, c in clauses], place, cited)
            if cue.lastgroup in ("more", "less"):
                verdicts = reading.compared(tables, cue.start())
            else:
                verdicts = reading.verdicts(tables)
            is_baseless = not verdicts and any(_names(clause, label) for label in uncomputed)
            if is_baseless or (verdicts and not any(verdicts)):
                start = begin + offset
                yield Claim(start + cue.start(), start + cue.end(), clause.strip(" ,，;；.。\n"))


def _clauses(sentence: str) -> Iterator[tuple[int, str]]:
    """An "and" parts two claims, but not the two subjects of one."""
    start = 0
    for joint in _JOINT.finditer(sentence):
        before, after = sentence[start : joint.start()], sentence[joint.end() :]
        if not after.startswith("and") or (_CUE.search(before) and _CUE.search(after)):
            yield start, before
            start = joint.end()
    yield start, sentence[start:]


def _names(text: str, label: str) -> bool:
    spellings = [re.escape(label.replace("_", " "))]
    if (period := moment_of(label)) and period.start.day == 1 and period.months < 2:
        year, month = period.start.year, period.start.month
        other_year = rf"(?! (?!{year})\d{{4}})"
        name, chinese = MONTH_NAMES[month - 1], CHINESE_NUMBERS[month - 1]
        english = f"(?-i:{name}|{name[:3]}){other_year}"
        spellings += [english, f"{month} ?月", f"(?<!十){chinese}月"]
    elif period and period.months == 3:
        spellings.append(f"Q{period.start.month // 3 + 1}")
    # A short label, such as A or IT, is also an ordinary word in lower case.
    pattern = rf"(?<![A-Za-z\d.])(?:{'|'.join(spellings)})(?![A-Za-z\d]|[-.,]\d)"
    return bool(
        label.strip() and re.search(pattern, text.replace("_", " "), re.I * (len(label) > 3))
    )


@dataclass(frozen=True, slots=True)
class _Reading:
    kind: str
    clauses: list[str]
    place: int
    cited: Cited

    @property
    def clause(self) -> str:
        return self.clauses[self.place]

    @property
    def with_figures(self) -> str:
        """A claim's figures often follow it: "East leads, with 50"."""
        following = self.clauses[self.place + 1 : self.place + 2]
        return " ".join([self.clause, *(c for c in following if not _CUE.search(c))])

    def verdicts(self, tables: Sequence[Breakdown]) -> list[bool]:
        is_movement = self.kind in ("up", "down")
        if is_movement and (sign := self._sign_in_words()):
            return [(sign > 0) == (self.kind == "up")]
        subjects = self._subjects(tables)
        judged = [(table, [s for s in subjects if s in _all_labels(table)]) for table in tables]
        judged = [(table, own) for table, own in judged if own or not subjects]
        found = [
            (self._fit(table, own, name), verdict)
            for table, own in judged
            for name, verdict in (self._moved if is_movement else self._ranked)(table, own)
        ]
        return _fittest(found)

    def compared(self, tables: Sequence[Breakdown], at: int) -> list[bool]:
        """Judge a clause that names one row before the place `at`, and another after it."""
        found, sign = [], 1 if self.kind == "more" else -1
        for table in () if _MOVEMENT.search(self.clause.lower()) else tables:
            ours, theirs = (
                [row for row, label in enumerate(table.labels) if _names(side, label[0])]
                for side in (self.clause[:at], self.clause[at:])
            )
            for name, cells in table.measures.items() if len(ours) == len(theirs) == 1 else ():
                if None not in (one := cells[ours[0]], other := cells[theirs[0]]):
                    found.append(
                        (_names(self.clause, name), ((one or 0) - (other or 0)) * sign > 0)
                    )
        return _fittest(found)

    def _subjects(self, tables: Sequence[Breakdown]) -> list[str]:
        """They are named in the claim's own clause, or else in the nearest one that names any."""
        labels = {label for table in tables for label in _all_labels(table)}
        nearest = [*self.clauses[self.place :: -1], *self.clauses[self.place + 1 :][:1]]
        for clause in nearest:
            clause = re.split(r"ahead of|behind|followed by|\bthan\b|[高领]先?于", clause)[0]
            folded = clause.casefold().replace("_", " ")
            likely = (
                s for s in labels if s.casefold().replace("_", " ") in folded or s[:1].isdigit()
            )
            if named := [label for label in likely if _names(clause, label)]:
                return [one for one in named if not any(one != o and one in o for o in named)]
        return []

    def _fit(self, table: Breakdown, subjects: list[str], measure: str) -> int:
        """Say how surely the claim is about this measure: by its figure, or by its name."""
        cells = [
            cell
            for label, cell in zip(table.labels, table.measures.get(measure, ()), strict=False)
            if cell is not None and set(label) & set(subjects)
        ]
        quoted = any(test(cell) for test in self.cited(self.with_figures) for cell in cells)
        is_ranking = self.kind not in ("up", "down") and not _MOVEMENT.search(self.clause.lower())
        return 2 * (quoted and is_ranking) + _names(self.clause, measure) * is_ranking

    def _ranked(self, table: Breakdown, subjects: list[str]) -> Iterator[tuple[str, bool]]:
        measures, moves = dict(table.measures), bool(_MOVEMENT.search(self.clause.lower()))
        if moves:
            measures = {n: cells for n, cells in measures.items() if _A_CHANGE.search(n.lower())}
            measures |= _changes(table)
        # The largest fall is the lowest change, but the fastest growth is never a fall.
        is_rise = bool(_FASTEST_RISE.search(self.clause))
        for name, cells in measures.items() if subjects else ():
            for scores in _rankings(table, cells, subjects):
                own = [scores[subject] for subject in subjects if subject in scores]
                if self.kind == "tie":
                    level = [s for s in scores.values() if math.isclose(s, own[0], rel_tol=1e-3)]
                    yield name, len(level) >= max(2, len(own)) and set(own) <= set(level)
                elif len(scores) > 1:
                    ends = {"high": max(scores.values()), "low": min(scores.values())}
                    wanted = ends.values() if moves or self.kind == "end" else [ends[self.kind]]
                    yield name, any(s in wanted and (s > 0 or not is_rise) for s in own)

    def _moved(self, table: Breakdown, subjects: list[str]) -> Iterator[tuple[str, bool]]:
        tests, sign = self.cited(self.with_figures), 1 if self.kind == "up" else -1
        changes = {n: cells for n, cells in table.measures.items() if _A_CHANGE.search(n.lower())}
        rows = [n for n, label in enumerate(table.labels) if set(label) & set(subjects)]
        if moments := table.moments:
            if tests and not rows:
                return  # Its figure may be that of any other series.
            order = sorted(range(len(moments)), key=moments.__getitem__)
            named = [row for row in order if row in rows]
            last = named[-1] if named else order[-1]
            before = order[: order.index(last)]
            spans = [(first, last) for first in (named[:-1][:1] or {*before[:1], *before[-1:]})]
            # In "rose until May and then fell", the month that is named dates only one of them.
            spans += pairwise(order) if _IN_TURN.search(" ".join(self.clauses)) else ()
            # In "down from May", it is where the change began.
            if len(named) == 1 and (base := _BASE.search(self.clause)):
                is_base = _names(base[1], table.labels[last][0])
                spans = [(last, later) for later in order[len(before) + 1 :]] if is_base else spans
            for first, last in spans:
                for name, cells in table.measures.items():
                    if name not in changes and None not in (cells[first], cells[last]):
                        yield name, ((cells[last] or 0) - (cells[first] or 0)) * sign > 0
            return
        for name, cells in (changes | _changes(table)).items():
            quoted = [n for n, cell in enumerate(cells) if cell and any(t(cell) for t in tests)]
            for row in [n for n in rows if n in quoted] or rows or quoted:
                yield name, (cells[row] or 0) * sign > 0
        # A record holds its change under a key: {"growth": -0.12}.
        for cells in table.measures.values():
            for label, cell in zip(table.labels, cells, strict=True):
                if cell and _A_CHANGE.search(label[0].lower()) and any(t(cell) for t in tests):
                    yield "", cell * sign > 0

    def _sign_in_words(self) -> float:
        """ "Rose from 70 to 35" refutes itself, whatever the values."""
        if not (span := _FROM_TO.search(_PERIOD.sub("", self.with_figures))):
            return 0
        ends = [_PLAIN_NUMBER.search(side) for side in span.groups()]
        scales = re.findall(r"\d ?(万|亿|k|K|M|bn|thousand|million|billion)", span[0])
        if not (ends[0] and ends[1]) or (scales and scales != scales[:1] * 2):
            return 0
        is_rank = re.search(r"\b(?:rank|place)|\d(?:st|nd|rd|th)\b|第", self.with_figures)
        first, last = (float(end[0].replace(",", "")) for end in filter(None, ends))
        return 0 if is_rank else last - first


def _fittest(found: Sequence[tuple[int, bool]]) -> list[bool]:
    best = max((fit for fit, _ in found), default=0)
    return [verdict for fit, verdict in found if fit == best]


def _all_labels(table: Breakdown) -> set[str]:
    return {label for row in table.labels for label in row}


def _changes(table: Breakdown) -> dict[str, list[float | None]]:
    """Give the change to the last period, where the periods are columns."""
    found: dict[str, list[float | None]] = {}
    periods = table.period_columns
    for start in {*periods[:1], *periods[-2:-1]}:
        pairs = list(zip(table.measures[start], table.measures[periods[-1]], strict=True))
        found[f"since {start}"] = [None if a is None or b is None else b - a for a, b in pairs]
        found[f"over {start}"] = [(b - a) / abs(a) if a and b else None for a, b in pairs]
    return found


def _rankings(
    table: Breakdown, cells: list[float | None], subjects: list[str]
) -> Iterator[dict[str, float]]:
    """With several labels to a row, a subject may rank by its total or by its best or worst row."""
    for place in range(len(table.labels[0])):
        others = set(subjects) - {label[place] for label in table.labels}
        groups: dict[str, list[float]] = {}
        for label, cell in zip(table.labels, cells, strict=True):
            if cell is not None and (not others or others & set(label)):
                groups.setdefault(label[place], []).append(cell)
        if groups.keys() & subjects:
            for reduce in (sum, max, min):
                yield {name: reduce(group) for name, group in groups.items()}
