"""This module shows a batch's summary and the comparison of two, in the terminal."""

from itertools import islice
from pathlib import Path
from typing import Any

from rich.table import Table

from tabwright import BatchResult
from tabwright.cli.output import print_json, say
from tabwright.cli.screen import console, plain, section
from tabwright.export import batch_words as figures
from tabwright.export.batch_answers import brief
from tabwright.export.batch_words import Form
from tabwright.views.options import as_flags
from tabwright.views.wording import ENGLISH, Words

ROWS_SHOWN, ANSWERS_SHOWN, MISSES_SHOWN, CHANGES_SHOWN = 12, 10, 5, 30


def conclude(result: BatchResult, as_json: bool) -> int:
    """Show the summary, and give the exit status of `--fail-under`."""
    words = figures.words_for(result.results())
    if as_json:
        print_json(result.summary)
    elif result.summary["results"]:
        _show_summary(result, words)
    if not result.passed:
        share, bar = map(figures.percent, (result.accuracy, result.fail_under))
        say(words("batch.under_bar", share=share, bar=bar))
    return int(not result.passed)


def _accuracy(score: Form, words: Words = ENGLISH) -> str:
    share, span = figures.percent(score["accuracy"]), figures.interval(score, words)
    return words(
        "batch.score", share=share, part=score["correct"], total=score["scored"], span=span
    )


def _show_summary(result: BatchResult, words: Words) -> None:
    results, summary, reports = result.path, result.summary, result.summary["reports"]
    screen, is_scored = console(), bool(summary["scored"])
    if is_scored:
        screen.print(plain(_accuracy(summary, words), "bold"))
    statuses = figures.statuses(summary, words)
    screen.print(plain(words("batch.resumed", text=statuses, n=summary.get("resumed") or None)))
    screen.print(plain(_spent(summary, words), "dim"))
    for key, rows in figures.breakdowns(summary, words):
        if len(rows) > 1 and (is_scored or key in figures.PARTS):
            section(screen, words(f"batch.{key}"), _scores(rows, words))
    if not is_scored and summary["answered"]:
        grid = Table.grid(padding=(0, 2))
        answered = (line for line in result.results() if line["status"] == "answered")
        for one in (brief(line, 0, words) for line in islice(answered, ANSWERS_SHOWN)):
            answer = f"{one.answer.text} {one.answer.mark}".strip()
            grid.add_row(*map(plain, filter(None, (_brief(one.question), one.file, answer))))
        title = "first_answers" if summary["answered"] > ANSWERS_SHOWN else "answers"
        section(screen, words(f"batch.{title}"), grid)
    if misses := list(islice(filter(figures.is_miss, result.results()), MISSES_SHOWN + 1)):
        grid = Table.grid(padding=(0, 2))
        for line in misses[:MISSES_SHOWN]:
            expected = _brief(line["expected"]) if "expected" in line else ""
            said = words("batch.expected_but", expected=expected, outcome=_got(line, words))
            grid.add_row(plain(figures.name_of(line, words)), plain(said))
        title = "first_misses" if misses[MISSES_SHOWN:] else "misses"
        section(screen, words(f"batch.{title}"), grid)
    screen.print()
    screen.print(plain(words("batch.saved", files=[str(results), *reports]), "dim"))
    if (misses or not is_scored) and not reports:
        command = f"tabwright report {results} -o report.html"
        screen.print(plain(words("batch.see_report", scored=is_scored, command=command), "dim"))


def _spent(summary: Form, words: Words) -> str:
    usage, mean = summary["usage"], figures.duration(summary["seconds"]["mean"], words)
    spent = [words("batch.n_calls", n=usage["calls"])]
    if usage["cost_usd"] is not None:
        spent.append(figures.dollars(usage["cost_usd"]))
    spent.append(words("batch.each_question", time=mean))
    if "elapsed" in summary:
        spent.append(words("batch.took", time=figures.duration(summary["elapsed"], words)))
    return words("batch.comma").join(spent)


def _scores(rows: dict[str, Form], words: Words) -> Table:
    grid = Table.grid(padding=(0, 2))
    for justify in ("left", "right", "right"):
        grid.add_column(justify=justify, overflow="fold")
    for label, score in figures.weakest(rows, ROWS_SHOWN):
        cells = [f"{score['results']:,}"]
        if score["scored"]:
            cells = [
                f"{score['correct']:,}/{score['scored']:,}",
                figures.percent(score["accuracy"]),
            ]
        grid.add_row(*map(plain, [label, *cells]))
    if len(rows) > ROWS_SHOWN:
        grid.add_row(plain(words("batch.more_groups", n=len(rows) - ROWS_SHOWN), "dim"))
    return grid


def _brief(value: Any, limit: int = 50) -> str:
    return " ".join(figures.value_text(value, limit).split())


def _got(line: Form, words: Words = ENGLISH) -> str:
    if line["status"] == "answered":
        return words("batch.got_value", value=_brief(line.get("value")))
    status, reason = (
        figures.status(line["status"], words),
        as_flags(words.translated(line.get("reason") or "")),
    )
    return words("labelled", label=status, text=_brief(reason, 160)) if reason else status


def show_comparison(found: Form, before: Path, after: Path, words: Words) -> None:
    screen, grid = console(), Table.grid(padding=(0, 2))
    for path, name in ((before, "before"), (after, "after")):
        grid.add_row(plain(str(path)), plain(_accuracy(found[name], words)))
    screen.print(grid)
    verdict = words(
        "compare.verdict",
        fixed=len(found["fixed"]),
        broken=len(found["broken"]),
        points=100 * found["difference"],
        significant=bool(found["significant"]),
        p="p < 0.001" if found["p_value"] < 0.001 else f"p = {found['p_value']:.3g}",
    )
    screen.print(plain(verdict, "bold"))
    for key in filter(found.get, ("only_before", "only_after", "unscored", "reworded")):
        remark = words(f"compare.{key}", before=before, after=after, n=found[key])
        screen.print(plain(remark, "yellow"))
    for name, style in (("fixed", "green"), ("broken", "red")):
        grid = Table.grid(padding=(0, 2))
        for change in found[name][:CHANGES_SHOWN]:
            story = words(
                "compare.story",
                expected=_brief(change["expected"]),
                before=_got(change["before"], words),
                after=_got(change["after"], words).removeprefix("got "),
            )
            grid.add_row(plain(figures.name_of(change)), plain(_brief(change["question"], 100)))
            grid.add_row("", plain(story, "dim"))
        if more := len(found[name][CHANGES_SHOWN:]):
            grid.add_row("", plain(words("compare.more", n=more), "dim"))
        if found[name]:
            section(screen, words(f"compare.{name}"), grid, style)
