"""An answer as HTML for a notebook: the value first, then what it takes to defend it."""

from base64 import b64encode
from dataclasses import replace

from tabwright.export.display import as_html, escaped, parts_of, picture_size
from tabwright.types.run import Run
from tabwright.types.solution import Solution
from tabwright_sandbox.execution import Figure
from tabwright_sandbox.value import Value

ROWS_SHOWN, ROWS_OF_A_PART = 20, 8
MAX_TEXT = 20_000
HEADLINES = {
    "failed": "No answer.",
    "cannot_answer": "The data cannot answer this.",
    "needs_input": "A question for you.",
}
CUTS = {
    "first_rows_of": "{shown:,} of {total:,} rows shown; .value has them all.",
    "first_rows": "The first {shown:,} rows are shown; .value has them all.",
    "first_items": "{shown:,} of {total:,} items shown; .value has them all.",
    "first_columns": "{shown:,} of {total:,} columns shown; .value has them all.",
}
# Text keeps the page's colour and backgrounds are translucent, so any theme suits.
STYLE = """<style>
.tabwright {line-height: 1.45}
.tabwright.tabwright p {margin: .4em 0; white-space: pre-wrap}
.tabwright.tabwright pre {margin: .3em 0; padding: .5em .7em; border-radius: 4px; color: inherit;
  background: rgba(128, 128, 128, .12); white-space: pre-wrap}
.tabwright.tabwright .answer > pre.value {padding: 0; background: none; font-family: inherit;
  font-size: 1.4em; font-weight: 600}
.tabwright.tabwright .answer.long > pre.value {font-size: inherit; font-weight: inherit}
.tabwright.tabwright table {margin: .3em 0; color: inherit; border-collapse: collapse}
.tabwright.tabwright :is(td, th) {padding: .3em .6em; white-space: nowrap; max-width: none}
.tabwright.tabwright img {max-width: 100%; height: auto; background: #fff; border-radius: 4px}
.tabwright.tabwright .warning {padding: .3em .7em; border-left: 3px solid #d99a00;
  background: rgba(217, 154, 0, .14)}
.tabwright .answer {overflow-x: auto}
.tabwright .aside {opacity: .7; font-size: .9em}
.tabwright summary {display: list-item; cursor: pointer; opacity: .8}
</style>"""


def answer_html(run: Run) -> str:
    solution = run.solution
    pieces = [
        *_headline(solution),
        _paragraph(solution.explanation),
        *(_paragraph(warning.message, "Warning.", "warning") for warning in solution.warnings),
        *_opinions(solution),
        _paragraph(solution.assumptions if solution.status != "failed" else "", "Assumptions."),
        *_steps(solution),
        _folded("Receipt", _block("\n".join(run.receipt_lines())), opened=True),
        *_code(solution),
        _paragraph(_footer(run), kind="aside"),
    ]
    return f'{STYLE}<div class="tabwright tex2jax_ignore mathjax_ignore">{"".join(pieces)}</div>'


def _headline(solution: Solution) -> list[str]:
    pictures = [_picture(figure) for figure in solution.figures]
    if not solution.answered:
        return [_paragraph(solution.reason, HEADLINES[solution.status]), *pictures]
    if solution.is_chart:
        return [*pictures, _folded("The numbers in the chart", _value(solution.value, ROWS_SHOWN))]
    return [_value(solution.value, ROWS_SHOWN), *pictures]


def _value(value: Value | None, rows: int) -> str:
    if value is None:
        return ""
    parts = parts_of(value, rows, lambda key, **numbers: CUTS[key].format(**numbers))
    long = any(len(part.text) > 80 or "\n" in part.text for part in parts)
    shown = as_html([replace(part, text=_cut(part.text)) for part in parts])
    return f'<div class="answer{" long" * long}">{shown}</div>'


def _picture(figure: Figure) -> str:
    source = f"data:image/png;base64,{b64encode(figure.png).decode()}"
    return f'<div><img alt="Chart" width="{picture_size(figure.png)[0]}" src="{source}"></div>'


def _opinions(solution: Solution) -> list[str]:
    pieces = []
    if ballot := solution.ballot:
        pieces.append(_paragraph(f"{ballot.agreed} of {ballot.total} solutions agreed.", "Votes."))
        for rival in ballot.rivals:
            gave = _value(rival.value, ROWS_OF_A_PART) or _paragraph(rival.reason)
            pieces.append(_folded(f"{rival.votes} gave instead", gave + _block(rival.code)))
    if solution.verdict and solution.verdict.passed:
        pieces.append(_paragraph(solution.verdict.reason or "The judge passed it.", "Verified."))
    return pieces


def _steps(solution: Solution) -> list[str]:
    return [
        _folded(
            f"Step {done.step.step}: {done.step.goal}",
            _value(done.solution.value, ROWS_OF_A_PART)
            or _paragraph(done.solution.reason, "Not done."),
            opened=not done.solution.answered,
        )
        for done in solution.steps
    ]


def _code(solution: Solution) -> list[str]:
    if solution.status != "failed":
        return [_folded("Code", _block(solution.code))]
    return [
        _folded(
            f"Attempt {n}: {attempt.outcome}", _block(attempt.code) + _paragraph(attempt.reason)
        )
        for n, attempt in enumerate(solution.attempts, 1)
    ]


def _footer(run: Run) -> str:
    parts = [run.sandbox and f"{run.sandbox} sandbox", run.model, f"{run.seconds:.1f} s"]
    cost = f"${run.usage.cost_usd:.4f}" if run.usage.cost_usd else ""
    return " · ".join(filter(None, [*parts, cost, f"id {run.id}"]))


def _cut(text: str) -> str:
    if len(text) <= MAX_TEXT:
        return text
    return f"{text[:MAX_TEXT]}\n[cut: {len(text):,} characters in all]"


def _paragraph(text: str, lead: str = "", kind: str = "") -> str:
    bold = f"<b>{lead}</b> " if lead else ""
    return f'<p class="{kind}">{bold}{escaped(_cut(text))}</p>' if text else ""


def _block(text: str) -> str:
    return f"<pre>{escaped(text)}</pre>" if text else ""


def _folded(title: str, body: str, *, opened: bool = False) -> str:
    if not body:
        return ""
    return f"<details{' open' * opened}><summary>{escaped(title)}</summary>{body}</details>"
