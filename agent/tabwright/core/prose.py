"""A model's prose has its placeholders filled in, and its numbers and claims checked."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

from tabwright.core.claims import false_claims
from tabwright.core.job import Job
from tabwright.core.model_choice import PromptSize
from tabwright.core.privacy import Disclosure
from tabwright.core.prompts import render
from tabwright.core.reply import without_reasoning
from tabwright.records.calls import Message, Prompt
from tabwright.records.solution import Solution
from tabwright.values.breakdown import ROWS_READ, breakdowns
from tabwright.values.compare import is_table
from tabwright.values.format import format_value
from tabwright.views.language import SENTENCE_END
from tabwright.views.warnings import warning_of
from tabwright_sandbox.protocol.warning import AnswerWarning

MARK = "[?]"
ROWS_TOLD = 120
PLACEHOLDER = r"\{\{?\s*(?P<name>[A-Za-z_]\w*)(?P<path>(?:\[[^\]\n]+\]|\.\w+)*)\s*\}?\}"
DIGITS = r"\d{1,3}(?:[,.\u202f\u00a0]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)?"
NUMBER = (
    rf"(?<![A-Za-z_\d])(?P<sign>(?<![\w)%])[-−])?(?P<digits>{DIGITS})"
    r"(?P<unit> ?(?:%|％|万|亿|(?:k|K|M|bn|thousand|million|billion|percent)\b))?"
)
LIST_NUMBER = (
    r"(?P<bullet>(?:^|(?<=[；。：]))\s*\d{1,2}[.)、](?!\d)|(?:\bNo\. ?|#|第 ?)\d(?![\d.,]\d|\d))"
)
PIECE = re.compile(f"{PLACEHOLDER}|{LIST_NUMBER}|{NUMBER}", re.MULTILINE)
SCALES: dict[str, tuple[float, ...]] = {
    **dict.fromkeys(("%", "％", "percent"), (1, 0.01)),
    **dict.fromkeys(("k", "K", "thousand"), (1e3, 1)),
    **dict.fromkeys(("M", "million"), (1e6, 1)),
    **dict.fromkeys(("bn", "billion"), (1e9, 1)),
    "万": (1e4, 1),
    "亿": (1e8, 1),
    "": (1,),
}
_ABOUT = re.compile(r"(about|around|roughly|approximately|nearly|almost|some|~|[约近])\W*$", re.I)
_UNDER = re.compile(r"(under|less than|below|不[到足]|低于)\W*$", re.I)
_OVER = re.compile(r"(over|more than|above|超过|逾)\W*$", re.I)


@dataclass(frozen=True, slots=True)
class Computed:
    """This is a computed answer to one question or step."""

    about: str
    solution: Solution
    units: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Prose:
    text: str
    unproven: tuple[str, ...] = ()
    refuted: tuple[str, ...] = ()
    """The values contradict these clauses."""

    @property
    def warnings(self) -> tuple[AnswerWarning, ...]:
        faults = {"unproven_number": self.unproven, "false_claim": self.refuted}
        return tuple(
            warning_of(kind, cells={"found": list(dict.fromkeys(found))})
            for kind, found in faults.items()
            if found
        )


def narrate(job: Job, template: str, goal: str, findings: Mapping[str, Computed]) -> str:
    """Have the model write about findings, each named as its placeholder is. Nothing is checked."""

    def write(room: PromptSize) -> Prompt:
        told = findings_told(job.disclosure, findings, room.characters)
        instructions = render(template, is_open=job.disclosure.is_open, name=next(iter(findings)))
        return Prompt(
            instructions, (Message("user", render("findings", goal=goal, findings=told)),)
        )

    reply = job.call_model(template, write)
    text = without_reasoning(reply.text)
    # Half a sentence may say the opposite of the whole.
    ends = [0, *(end.end() for end in SENTENCE_END.finditer(text))]
    return text if reply.stop == "done" else text[: ends[-1]]


def findings_told(
    disclosure: Disclosure, findings: Mapping[str, Computed], room: int
) -> list[dict[str, object]]:
    """The smallest values get their room first, so that only large ones are cut."""
    left, shown = room * 2 // 3, {}
    whole = {n: disclosure.value(f.solution.value, left, ROWS_TOLD) for n, f in findings.items()}
    for done, name in enumerate(sorted(whole, key=lambda name: len(whole[name]))):
        limit = left // (len(whole) - done)
        shown[name] = disclosure.value(findings[name].solution.value, limit, ROWS_TOLD)
        left -= len(shown[name])

    def facts(name: str, finding: Computed) -> dict[str, object]:
        solution, value = disclosure.solution(finding.solution), finding.solution.value
        labelled = (
            not disclosure.is_open and value is not None and value.type in ("table", "record")
        )
        return {
            "name": name,
            "about": finding.about,
            "code": solution.code[: room // (3 * len(findings))],
            "value": shown[name],
            "labels": disclosure.labels(value, solution.code)[:30] if value and labelled else [],
            "warnings": [disclosure.warning(warning) for warning in solution.warnings[:3]],
        }

    return [facts(name, finding) for name, finding in findings.items()]


def ground(
    text: str, goal: str, findings: Mapping[str, Computed], labels: Collection[str] = ()
) -> Prose:
    """Fill placeholders, and mark each number and claim that the values do not bear out.

    `labels` occur in the data. A claim about one that no value holds was not computed.
    """
    values = {
        name: finding.solution.value.preview(ROWS_TOLD)
        for name, finding in findings.items()
        if finding.solution.value
    }
    computed = set(_numbers_in(list(values.values())))
    for finding in findings.values():
        solution = finding.solution
        computed.update(solution.value.shape[:1] if solution.value else ())
        computed.update(_numbers_in([[one.label, one.score] for one in solution.receipt.leaders]))
        counted = [step for step in solution.receipt.steps if not step.estimated]
        computed.update(n for step in counted for n in (step.rows_in, step.rows_out))
        # A year or a threshold of the question that the code really used.
        computed |= set(_numbers_in([goal, finding.about])) & set(_numbers_in(solution.code))
    unproven: list[str] = []

    def treat(match: re.Match[str]) -> str:
        if match["bullet"] or (match["digits"] and any(map(partial(_rounds, match), computed))):
            return match.group()
        if match["name"]:
            try:
                form, label = _follow(values[match["name"]], match["path"])
                return format_value(
                    form, rounded=True, unit=findings[match["name"]].units.get(label, "")
                )
            except (LookupError, TypeError, ValueError):
                pass
        unproven.append(match.group())
        return match.group() + MARK

    text = PIECE.sub(treat, text)
    forms = [f.solution.value.preview(ROWS_READ) for f in findings.values() if f.solution.value]
    absent = [label for label in labels if label not in str(values)]
    claims = list(false_claims(text, list(breakdowns(forms)), _cited, absent))
    for claim in reversed(claims):
        text = text[: claim.end] + MARK + text[claim.end :]
    return Prose(text, tuple(unproven), tuple(claim.clause for claim in claims))


def _cited(text: str) -> list[Callable[[float], bool]]:
    return [partial(_rounds, match) for match in re.finditer(NUMBER, text)]


def _follow(form: Any, path: str) -> tuple[Any, str]:
    """Give what a placeholder's path leads to, and its label."""
    label = ""
    for key in re.findall(r"\[\s*['\"]?(.+?)['\"]?\s*\]|\.(\w+)", path):
        step = key[0] or key[1]
        if is_table(form):
            form = [dict(zip(form["columns"], row, strict=True)) for row in form["rows"]]
        if isinstance(form, dict):
            label = step if step in form else list(form)[int(step)]
            form = form[label]
        elif isinstance(form, list):
            form = form[int(step)]
        else:
            raise TypeError(step)
    return form, label


def _numbers_in(form: Any) -> Iterator[float]:
    if isinstance(form, dict):
        yield from _numbers_in([*form, *form.values()])
    elif isinstance(form, list):
        for item in form:
            yield from _numbers_in(item)
    elif isinstance(form, str):
        yield from map(float, re.findall(r"\d+(?:\.\d+)?", form))
    elif isinstance(form, int | float) and not isinstance(form, bool) and abs(form) < 1e300:
        yield form


def _rounds(match: re.Match[str], number: float) -> bool:
    """Tell whether what was written is a rounding of a number."""
    # "Fell by 12" may stand for -12, but "-12" never stands for 12.
    if match["sign"] and number >= 0:
        return False
    return any(low <= abs(number) <= high for low, high in _ranges(match))


@lru_cache(maxsize=64)
def _ranges(match: re.Match[str]) -> list[tuple[float, float]]:
    digits, found = re.sub(r"\s", "", match["digits"]), []
    before = match.string[max(match.start() - 20, 0) : match.start()]
    for thousands, point in (",.", ".,"):
        if not re.fullmatch(rf"(\d+|\d{{1,3}}(\{thousands}\d{{3}})+)(\{point}\d+)?", digits):
            continue
        whole, _, decimals = digits.replace(thousands, "").partition(point)
        written, step = float(f"{whole}.{decimals}"), 1.0000002 * 10 ** -len(decimals)
        is_over, is_under = bool(_OVER.search(before)), bool(_UNDER.search(before))
        if not decimals and written < 1e15:
            # The zeros of 390,000 may be those of rounding. Those of 50 are if the text says so.
            slack = 0.2 if is_over or is_under or _ABOUT.search(before) else 0.02
            step = max(step, min(10.0 ** (len(whole) - len(whole.rstrip("0"))), written * slack))
        low = written - (step if is_under else step / 2)
        high = written + (step if is_over else step / 2)
        found += [(low * scale, high * scale) for scale in SCALES[(match["unit"] or "").strip()]]
    return found
