"""An answer in the terminal: the value first, then what it takes to defend it."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console, Group

from tabwright.cli.screen import WHOLE, code_block, console, listing, plain, section, value_view
from tabwright.types.attempt import Attempt
from tabwright.types.run import Run
from tabwright.types.solution import Ballot, Solution

HEADLINES = {
    "failed": ("No answer", "bold red"),
    "cannot_answer": ("The data cannot answer this", "bold yellow"),
    "needs_input": ("A question for you", "bold yellow"),
}
ROWS_OF_A_PART = 8


def show_answer(
    run: Run, saved: Sequence[Path] = (), *, code: bool = True, whole: str = WHOLE
) -> None:
    screen = console()
    show_value(screen, run, whole)
    show_evidence(screen, run, saved, code=code)


def show_value(screen: Console, run: Run, whole: str = WHOLE) -> None:
    solution = run.solution
    if not solution.answered:
        headline, style = HEADLINES[solution.status]
        screen.print(plain(f"{headline}. ", style) + plain(solution.reason))
    elif not solution.is_chart:
        screen.print(value_view(solution.value, whole=whole))
    for path in run.charts:
        screen.print(plain("Chart: ", "bold") + plain(path), soft_wrap=True)
    if solution.is_chart and solution.value:
        screen.print(value_view(solution.value, ROWS_OF_A_PART, whole))


def show_evidence(
    screen: Console, run: Run, saved: Sequence[Path] = (), *, code: bool = True
) -> None:
    solution = run.solution
    if solution.explanation:
        screen.print()
        screen.print(plain(solution.explanation))
    if solution.warnings:
        warnings = listing(("!", warning.message) for warning in solution.warnings)
        section(screen, "Warnings", warnings, "yellow")
    if solution.ballot:
        _show_ballot(screen, solution.ballot)
    if solution.verdict and solution.verdict.passed:
        section(screen, "Verified", plain(solution.verdict.reason or "The judge passed it."))
    if solution.assumptions and solution.status != "failed":
        section(screen, "Assumptions", plain(solution.assumptions))
    _show_steps(screen, solution)
    if lines := run.receipt_lines():
        section(screen, "Receipt", plain("\n".join(lines)))
    if solution.status == "failed":
        show_attempts(screen, [a for a in solution.attempts if a.failed or not solution.steps])
    elif code and solution.code:
        section(screen, "Code", code_block(screen, solution.code))
    screen.print()
    for path in saved:
        screen.print(plain(f"Saved {path}"), soft_wrap=True)
    line = footer(run)
    if len(line) > screen.width and run.sandbox:
        # Broken where it keeps the id whole, to be copied.
        start, seconds, name = line.rsplit(" · ", 2)
        line = f"{start}\n{seconds} · {name}"
    screen.print(plain(line, "dim"))


def show_attempts(screen: Console, attempts: Sequence[Attempt]) -> None:
    for number, attempt in enumerate(attempts, 1):
        parts = [
            code_block(screen, attempt.code) if attempt.code else plain(attempt.assumptions[:400])
        ]
        parts += [plain(attempt.stdout.rstrip()[:1_000], "dim"), plain(attempt.reason, "red")]
        lane = f" ({attempt.lane})" if attempt.lane else ""
        title = f"Attempt {number}{lane}: {attempt.outcome}"
        section(screen, title, Group(*(part for part in parts if part.plain)))


def footer(run: Run) -> str:
    usage, parts = run.usage, [f"{run.sandbox} sandbox" if run.sandbox else ""]
    if usage.calls:
        calls = f"{usage.calls} call{'s' * (usage.calls != 1)}"
        parts += [run.model or "", calls, f"{usage.input_tokens + usage.output_tokens:,} tokens"]
    if usage.cost_usd:
        parts.append(f"${usage.cost_usd:.4f}")
    return " · ".join(filter(None, [*parts, f"{run.seconds:.1f} s", f"id {run.id}"]))


def _show_ballot(screen: Console, ballot: Ballot) -> None:
    section(screen, "Votes", plain(f"{ballot.agreed} of {ballot.total} solutions agreed."))
    for rival in ballot.rivals:
        gave = value_view(rival.value, ROWS_OF_A_PART) if rival.value else plain(rival.reason)
        section(screen, f"{rival.votes} gave instead", Group(gave, code_block(screen, rival.code)))


def _show_steps(screen: Console, solution: Solution) -> None:
    for done in solution.steps:
        title = f"Step {done.step.step}: {done.step.goal}"
        if not done.solution.answered:
            section(screen, title, plain(f"Not done. {done.solution.reason}", "red"))
        elif done is not solution.steps[-1]:
            section(screen, title, value_view(done.solution.value, ROWS_OF_A_PART))
