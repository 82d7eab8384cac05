"""A model's prose about values has its placeholders filled in, and other numbers marked."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from tabwright.core.job import Job, PromptSize
from tabwright.core.prompts import render
from tabwright.core.reply import without_reasoning
from tabwright.records.calls import Message, Prompt
from tabwright.records.solution import Solution
from tabwright.values.compare import is_table
from tabwright.values.format import format_value
from tabwright.views.warnings import warning_of
from tabwright_sandbox.protocol.warning import AnswerWarning

MARK = "[?]"
ROWS_TOLD = 20
PLACEHOLDER = r"\{\{?\s*(?P<name>[A-Za-z_]\w*)(?P<path>(?:\[[^\]\n]+\]|\.\w+)*)\s*\}?\}"
DIGITS = r"\d{1,3}(?:[,.\u202f\u00a0]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)?"
NUMBER = (
    rf"(?<![A-Za-z_\d])(?P<sign>(?<![\w)%])[-−])?(?P<digits>{DIGITS})"
    r"(?P<unit> ?(?:%|％|万|亿|(?:k|K|M|bn|thousand|million|billion|percent)\b))?"
)
LIST_NUMBER = r"(?P<bullet>^\s*\d{1,2}[.)、](?!\d))"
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


@dataclass(frozen=True, slots=True)
class Computed:
    """This is a computed answer to one question or step."""

    about: str
    solution: Solution


@dataclass(frozen=True, slots=True)
class Prose:
    text: str
    unproven: tuple[str, ...] = ()

    @property
    def warnings(self) -> tuple[AnswerWarning, ...]:
        if not self.unproven:
            return ()
        return (warning_of("unproven_number", cells={"found": list(dict.fromkeys(self.unproven))}),)


def narrate(job: Job, template: str, goal: str, findings: Mapping[str, Computed]) -> Prose:
    """Have the model write about findings, each named as its placeholder is."""
    disclosure = job.disclosure

    def facts(name: str, finding: Computed, limit: int) -> dict[str, object]:
        solution, value = finding.solution, finding.solution.value
        labelled = value is not None and value.type in ("table", "record")
        return {
            "name": name,
            "about": finding.about,
            "code": solution.code[:limit],
            "value": disclosure.value(value, limit, ROWS_TOLD),
            "labels": disclosure.labels(value, solution.code)[:30] if value and labelled else [],
            "warnings": [disclosure.warning(warning) for warning in solution.warnings[:3]],
        }

    def write(room: PromptSize) -> Prompt:
        limit = room.characters // (2 * len(findings))
        told = [facts(name, finding, limit) for name, finding in findings.items()]
        instructions = render(template, is_open=disclosure.is_open, name=next(iter(findings)))
        return Prompt(
            instructions, (Message("user", render("findings", goal=goal, findings=told)),)
        )

    reply = job.call_model(template, write)
    return ground(without_reasoning(reply.text), goal, findings)


def ground(text: str, goal: str, findings: Mapping[str, Computed]) -> Prose:
    """Fill placeholders from the values, and mark each number that the kernel did not produce."""
    values = {
        name: finding.solution.value.preview(ROWS_TOLD)
        for name, finding in findings.items()
        if finding.solution.value
    }
    computed = set(_numbers_in(list(values.values())))
    for finding in findings.values():
        solution = finding.solution
        computed.update(solution.value.shape[:1] if solution.value else ())
        counted = [step for step in solution.receipt.steps if not step.estimated]
        computed.update(n for step in counted for n in (step.rows_in, step.rows_out))
        # A year or a threshold of the question that the code really used.
        computed |= set(_numbers_in([goal, finding.about])) & set(_numbers_in(solution.code))
    unproven: list[str] = []

    def treat(match: re.Match[str]) -> str:
        if match["bullet"] or (match["digits"] and _is_among(match, computed)):
            return match.group()
        if match["name"]:
            try:
                return format_value(_follow(values[match["name"]], match["path"]), rounded=True)
            except (LookupError, TypeError, ValueError):
                pass
        unproven.append(match.group())
        return match.group() + MARK

    return Prose(PIECE.sub(treat, text), tuple(unproven))


def _follow(form: Any, path: str) -> Any:
    for key in re.findall(r"\[\s*['\"]?(.+?)['\"]?\s*\]|\.(\w+)", path):
        step = key[0] or key[1]
        if is_table(form):
            form = [dict(zip(form["columns"], row, strict=True)) for row in form["rows"]]
        if isinstance(form, dict):
            form = form[step] if step in form else list(form.values())[int(step)]
        elif isinstance(form, list):
            form = form[int(step)]
        else:
            raise TypeError(step)
    return form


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


def _is_among(match: re.Match[str], computed: set[float]) -> bool:
    digits = re.sub(r"\s", "", match["digits"])
    # "Fell by 12" may stand for -12, but "-12" never stands for 12.
    candidates = [abs(number) for number in computed if number < 0 or not match["sign"]]
    for thousands, point in (",.", ".,"):
        if not re.fullmatch(rf"(\d+|\d{{1,3}}(\{thousands}\d{{3}})+)(\{point}\d+)?", digits):
            continue
        whole, _, decimals = digits.replace(thousands, "").partition(point)
        written, half = float(f"{whole}.{decimals}"), 0.5000001 * 10 ** -len(decimals)
        scales = SCALES[(match["unit"] or "").strip()]
        if any(abs(number / scale - written) <= half for number in candidates for scale in scales):
            return True
    return False
