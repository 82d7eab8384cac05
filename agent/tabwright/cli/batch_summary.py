"""This module shows a batch's summary and the comparison of two, in the terminal."""

from itertools import islice
from pathlib import Path
from typing import Any

from rich.table import Table

from tabwright import BatchResult
from tabwright.cli.output import print_json, say
from tabwright.cli.screen import console, plain, section
from tabwright.export import batch_words as words
from tabwright.export.batch_words import Form
from tabwright.views.options import as_flags

ROWS_SHOWN, MISSES_SHOWN, CHANGES_SHOWN = 12, 5, 30


def conclude(result: BatchResult, as_json: bool) -> int:
    """Show the summary, and give the exit status of `--fail-under`."""
    if as_json:
        print_json(result.summary)
    elif result.summary["results"]:
        _show_summary(result)
    if not result.passed:
        accuracy, bar = map(words.percent, (result.accuracy, result.fail_under))
        say(f"The accuracy of {accuracy} is under {bar}.")
    return int(not result.passed)


def _accuracy(score: Form) -> str:
    return (
        f"{words.percent(score['accuracy'])} correct: {score['correct']:,} of {score['scored']:,}"
        f" (95% interval {words.interval(score)})"
    )


def _show_summary(result: BatchResult) -> None:
    results, summary, reports = result.path, result.summary, result.summary["reports"]
    screen, usage = console(), summary["usage"]
    if summary["scored"]:
        screen.print(plain(_accuracy(summary), "bold"))
    resumed = f"; {summary['resumed']:,} from an earlier run" if summary.get("resumed") else ""
    screen.print(plain(words.statuses(summary) + resumed))
    spent = [f"{usage['calls']:,} model call{'s' * (usage['calls'] != 1)}"]
    if usage["cost_usd"] is not None:
        spent.append(words.dollars(usage["cost_usd"]))
    spent.append(f"{words.duration(summary['seconds']['mean'])} a question")
    if "elapsed" in summary:
        spent.append(f"this run took {words.duration(summary['elapsed'])}")
    screen.print(plain(", ".join(spent), "dim"))
    for title, rows in words.breakdowns(summary):
        if len(rows) > 1 and (summary["scored"] or title in words.PARTS):
            section(screen, title, _scores(rows))
    if misses := list(islice(filter(words.is_miss, result.results()), MISSES_SHOWN + 1)):
        grid = Table.grid(padding=(0, 2))
        for line in misses[:MISSES_SHOWN]:
            expected = f"expected {_brief(line['expected'])}, " if "expected" in line else ""
            grid.add_row(plain(words.name_of(line)), plain(expected + _got(line)))
        section(screen, "First misses" if misses[MISSES_SHOWN:] else "Misses", grid)
    screen.print()
    screen.print(plain(f"Results: {', '.join(map(str, [results, *reports]))}", "dim"))
    if misses and not reports:
        screen.print(
            plain(f"Each miss with its code: tabwright report {results} -o report.html", "dim")
        )


def _scores(rows: dict[str, Form]) -> Table:
    grid = Table.grid(padding=(0, 2))
    for justify in ("left", "right", "right"):
        grid.add_column(justify=justify, overflow="fold")
    shown = list(rows.items())
    if len(shown) > ROWS_SHOWN:
        shown.sort(key=lambda row: row[1]["accuracy"] if row[1]["scored"] else 2)
    for label, score in shown[:ROWS_SHOWN]:
        if score["scored"]:
            cells = [f"{score['correct']:,}/{score['scored']:,}", words.percent(score["accuracy"])]
        else:
            cells = [f"{score['results']:,}"]
        grid.add_row(*map(plain, [label, *cells]))
    if len(shown) > ROWS_SHOWN:
        grid.add_row(plain(f"and {len(shown) - ROWS_SHOWN:,} more, none worse", "dim"))
    return grid


def _brief(value: Any, limit: int = 50) -> str:
    return " ".join(words.value_text(value, limit).split())


def _got(line: Form) -> str:
    if line["status"] == "answered":
        return f"got {_brief(line.get('value'))}"
    reason = f": {_brief(as_flags(line['reason']), 160)}" if line.get("reason") else ""
    return f"{line['status'].replace('_', ' ')}{reason}"


def show_comparison(found: Form, before: Path, after: Path) -> None:
    screen, grid = console(), Table.grid(padding=(0, 2))
    for path, name in ((before, "before"), (after, "after")):
        grid.add_row(plain(str(path)), plain(_accuracy(found[name])))
    screen.print(grid)
    chance = "beyond chance" if found["significant"] else "which could be chance"
    p_value = "p < 0.001" if found["p_value"] < 0.001 else f"p = {found['p_value']:.3g}"
    verdict = (
        f"{len(found['fixed']):,} fixed, {len(found['broken']):,} broke: "
        f"{100 * found['difference']:+.1f} points, {chance} (exact paired test, {p_value})."
    )
    screen.print(plain(verdict, "bold"))
    remarks = {
        f"Left out, as only in {before}": found["only_before"],
        f"Left out, as only in {after}": found["only_after"],
        "Left out, as not scored in both": found["unscored"],
        "Compared although the wording or the expected value differs": found["reworded"],
    }
    for remark, count in remarks.items():
        if count:
            screen.print(plain(f"{remark}: {count:,}", "yellow"))
    for title, name, style in (("Fixed", "fixed", "green"), ("Broke", "broken", "red")):
        grid = Table.grid(padding=(0, 2))
        for change in found[name][:CHANGES_SHOWN]:
            story = f"{_got(change['before'])}, now {_got(change['after']).removeprefix('got ')}"
            grid.add_row(plain(words.name_of(change)), plain(_brief(change["question"], 100)))
            grid.add_row("", plain(f"expected {_brief(change['expected'])}; {story}", "dim"))
        if more := len(found[name][CHANGES_SHOWN:]):
            grid.add_row("", plain(f"and {more:,} more; --json lists all.", "dim"))
        if found[name]:
            section(screen, title, grid, style)
