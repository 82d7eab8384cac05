"""This is the one view of an answer. The terminal, Jupyter, the page, MCP and reports render it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from tabwright.records.run import Run
from tabwright.records.solution import Rival, Solution
from tabwright.values.format import format_column
from tabwright.views.blocks import Picture, Text, Tone
from tabwright.views.confirmation import comparison
from tabwright.views.copies import as_of_lines
from tabwright.views.in_words import in_words
from tabwright.views.options import Spelling
from tabwright.views.receipt import receipt_lines
from tabwright.views.units import Units, ranking_unit, units_of
from tabwright.views.warnings import worded
from tabwright.views.why import account
from tabwright.views.wording import Words
from tabwright_sandbox.values.value import Value

ROWS_OF_A_PART = 8


@dataclass(frozen=True, slots=True)
class Part:
    """A renderer may know a part by its `key`, and shows any other by its title and blocks."""

    key: str
    title: str
    blocks: Sequence[Text | Picture | Value]
    folded: bool = False
    """It starts closed where parts can be opened."""
    detail: bool = False
    """It is left out where parts cannot be folded, unless the user asks for everything."""
    units: Units = field(default_factory=dict)
    """These are the units of the numbers in its values."""

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks if isinstance(block, Text))


def remarks(solution: Solution, words: Words, spell: Spelling = str) -> list[Part]:
    """Give what is said about a value. A part added here reaches every front end and the JSON."""
    parts = [Part("explanation", "", _texts(solution.explanation))]
    parts.append(Part("approval", words("approval"), _texts(spell(_approval(solution, words)))))
    units = [words("unit", unit=u.unit, columns=list(u.columns)) for u in solution.units]
    parts.append(Part("units", words("units"), _texts(*units)))
    said = [spell(worded(warning, words).message) for warning in solution.warnings]
    parts.append(Part("warnings", words("warnings"), _texts(*dict.fromkeys(said), tone="warning")))
    parts += _opinions(solution.steps[-1].solution if _is_by_step(solution) else solution, words)
    if solution.verdict and solution.verdict.passed:
        reason = solution.verdict.reason or words("judge_passed")
        parts.append(Part("verdict", words("verified"), _texts(reason)))
    if solution.status != "failed":
        assumed = words.translated(solution.assumptions)
        parts.append(Part("assumptions", words("assumptions"), _texts(assumed)))
    return [part for part in parts if part.blocks]


def answer_view(run: Run, words: Words, spell: Spelling = str) -> list[Part]:
    """Give the value first, and then what it takes to defend it."""
    solution, failed = run.solution, run.solution.status == "failed"
    receipt = "\n".join(receipt_lines(run, solution, words))
    is_told = solution.explanation.split("\n") == account(solution, Words.like(run.question))
    parts = [
        *_result(run, words, spell),
        Part("leaders", "", _texts(leaders_line(run, words, solution))),
        Part("in_words", "", _texts(in_words(run, solution, words))),
        *remarks(replace(solution, explanation="") if is_told else solution, words, spell),
        *_other_values(run, words, spell),
        Part("as_of", words("as_of"), _texts(*map(spell, as_of_lines(run, words)))),
        Part("receipt", words("receipt"), _texts(receipt, tone="printed")),
        Part("documents", words("documents"), _texts(", ".join(run.documents))),
        *_attempts(solution, words),
        Part("code", words("code"), _texts(solution.code, tone="code"), folded=True, detail=failed),
        Part("footer", "", _texts(footer(run, words), tone="aside")),
    ]
    return [part for part in parts if part.blocks]


def footer(run: Run, words: Words) -> str:
    sandbox = words("sandbox", kind=run.sandbox, is_local=run.sandbox == "local")
    usage, facts = run.usage, [sandbox if run.sandbox else ""]
    if trust := run.solution.trust:
        facts.insert(0, words(f"trust.{trust}"))
    if usage.calls:
        tokens = words("tokens", n=usage.input_tokens + usage.output_tokens)
        facts += [run.model or "", words("calls", n=usage.calls), tokens]
    if usage.cost_usd:
        facts.append(f"${usage.cost_usd:.4f}")
    return " · ".join(filter(None, [*facts, words("time_and_id", seconds=run.seconds, id=run.id)]))


def leaders_line(run: Run, words: Words, solution: Solution) -> str:
    """Give the winner's figure and the runner-up, where the value is the name of a winner."""
    leaders = (solution.steps[-1].solution if solution.steps else solution).receipt.leaders
    if len(leaders) < 2:
        return ""
    unit = ranking_unit(run, solution, leaders)
    scores = format_column([one.score for one in leaders], unit=unit)
    names = {"winner": leaders[0].label, "second": leaders[1].label or words("missing_value")}
    is_level = leaders[0].score == leaders[1].score
    return words("leaders", **names, best=scores[0], next=scores[1], is_level=is_level)


def _approval(solution: Solution, words: Words) -> str:
    if (use := solution.approval) is None:
        return words("builds_on", names=list(solution.builds_on)) * bool(solution.builds_on)
    values = [f"{name} = {value}" for name, value in use.values.items()]
    said = words("ran_approved", name=use.name, day=use.approved[:10], values=values)
    return words.sentences(said, words("may_not_hold") * (solution.trust != "verified"))


def _is_by_step(solution: Solution) -> bool:
    return (
        bool(solution.steps) and solution.confirmation == solution.steps[-1].solution.confirmation
    )


def _opinions(solution: Solution, words: Words) -> Iterator[Part]:
    if count := solution.ballot:
        agreed = words("agreed", agreed=count.agreed, total=count.total)
        yield Part("votes", words("votes"), _texts(agreed))
    if second := solution.confirmation:
        yield Part("comparison", words("confirmation"), _texts(comparison(solution, second, words)))


def _result(run: Run, words: Words, spell: Spelling) -> Iterator[Part]:
    solution, paths = run.solution, dict(enumerate(run.charts))
    pictures = [Picture(f.png, f.title, paths.get(n, "")) for n, f in enumerate(solution.figures)]
    value = [solution.value] if solution.value else []
    if solution.status == "interpreted":
        yield Part("value", "", [Text(words("interpreted"), "aside")])
    elif not solution.answered:
        headline = words("stop", text=words(solution.status))
        tone: Tone = "error" if solution.status == "failed" else "warning"
        reason = spell(words.translated(solution.reason))
        yield Part("value", "", [Text(reason, tone, headline), *pictures])
    elif lines := account(solution, words):
        yield Part("value", "", [*_texts(*lines), *pictures])
        yield Part("record", words("all_figures"), value, folded=True, detail=True)
    elif solution.is_chart:
        yield Part("value", "", pictures)
        yield Part("chart_numbers", words("chart_numbers"), value, folded=True)
    else:
        yield Part("value", "", [*value, *pictures], units=units_of(run))


def _other_values(run: Run, words: Words, spell: Spelling) -> Iterator[Part]:
    def blocks(rival: Rival) -> list[Text | Value]:
        said = _texts(in_words(run, rival.as_solution(), words))
        value = rival.value or Text(spell(words.translated(rival.reason)))
        return [value, *said, *_texts(rival.code, tone="code")]

    solution = run.solution
    for rival in solution.ballot.rivals if solution.ballot else ():
        yield Part("rival", words("rival", n=rival.votes), blocks(rival), folded=True)
    if second := solution.confirmation:
        title, agrees = words("other_solution"), second.outcome == "agreed"
        yield Part("rival", title, blocks(second.other), folded=agrees, detail=agrees)
    for done in solution.steps:
        title, own = words("step", n=done.step.step, goal=done.step.goal), done.solution
        if not own.answered:
            reason = words.sentences(words("not_done"), spell(words.translated(own.reason)))
            yield Part("step", title, [Text(reason, "error")])
        elif own.value:
            is_last, units = done is solution.steps[-1], units_of(run, own)
            said = [] if is_last else _opinions(own, words)
            shown = [own.value, *(block for part in said for block in part.blocks)]
            yield Part("step", title, shown, folded=True, detail=is_last, units=units)


def _attempts(solution: Solution, words: Words) -> Iterator[Part]:
    failed = solution.status == "failed"
    if not (failed or any(a.outcome != "ok" or a.stdout for a in solution.attempts)):
        return
    for number, attempt in enumerate(solution.attempts, 1):
        blocks = [
            *(_texts(attempt.code, tone="code") or _texts(attempt.assumptions[:400])),
            *_texts(attempt.stdout.rstrip()[:2_000], tone="printed"),
            *_texts(words.translated(attempt.reason), tone="error"),
        ]
        lane, outcome = words.translated(attempt.lane, "lane"), words(f"outcome.{attempt.outcome}")
        title = words("attempt", n=number, lane=lane, outcome=outcome)
        telling = failed and (attempt.failed or not solution.steps)
        yield Part("attempt", title, blocks, folded=True, detail=not telling)


def _texts(*texts: str, tone: Tone = "plain") -> list[Text]:
    return [Text(text, tone) for text in texts if text]
