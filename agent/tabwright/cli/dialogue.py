"""This module holds questions to the person at the terminal."""

import json
import sys

import click

from tabwright.api.options import User
from tabwright.cli.progress import Reporter
from tabwright.records.plan import MAX_STEPS, Plan
from tabwright.records.typed_plan import plan_from_text
from tabwright.views.options import as_flags
from tabwright.views.wording import Words

YES, NO, EDIT = ("", "y", "yes", "是", "好"), ("n", "no", "q", "否", "不"), ("e", "edit")


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def read_line(prompt: str) -> str | None:
    """Give None on Ctrl-D. A terminal's own editing leaves half of a Chinese character behind."""
    from prompt_toolkit import PromptSession
    from prompt_toolkit.output import create_output

    session: PromptSession[str] = PromptSession(
        [("bold", prompt)], output=create_output(sys.stderr)
    )
    try:
        return session.prompt().strip()
    except EOFError:
        return None


def user_at(reporter: Reporter, *, yes: bool = False, as_json: bool = False) -> User:
    return TerminalUser(reporter, yes) if at_terminal() and not as_json else User()


class TerminalUser(User):
    def __init__(self, reporter: Reporter, approves_all: bool) -> None:
        self._reporter, self._approves_all = reporter, approves_all

    def reply(self, question: str) -> str | None:
        return self._ask(question, "reply")

    def hint(self, failure: str) -> str | None:
        return self._ask(failure, "hint")

    def approve(self, plan: Plan) -> Plan | str | None:
        while not self._approves_all:
            said = self._ask(plan_text(plan), "approve")
            if said is None or said.lower() in NO:
                return None
            if said.lower() in YES:
                break
            if said.lower() not in EDIT:
                return said
            with self._reporter.paused():
                plan = _edited(plan)
        return plan

    def _ask(self, text: str, prompt: str) -> str | None:
        from tabwright.cli.screen import console, plain

        words = self._reporter.words
        with self._reporter.paused():
            console(stderr=True).print(plain(f"\n{as_flags(words.translated(text))}"))
            return read_line(words(f"dialogue.{prompt}"))


def plan_text(plan: Plan) -> str:
    words = Words.like(plan.goal)
    lines = [words("dialogue.plan", goal=plan.goal)]
    for step in plan.steps:
        after = words("dialogue.after", steps=words.listed(step.depends_on, MAX_STEPS))
        gives = f" -> {step.expected_output}" if step.expected_output else ""
        lines.append(f"  {step.step}. {step.goal}{after}{gives}")
        lines += [f"       {line}" for line in (step.code or "").splitlines()]
    return "\n".join(lines)


def _edited(plan: Plan) -> Plan:
    text: str | None = json.dumps(plan.to_json(), ensure_ascii=False, indent=2)
    while text := click.edit(text, extension=".json"):
        try:
            return plan_from_text(text)
        except ValueError as error:
            if not click.confirm(
                f"That plan is not valid: {error}. Edit it again?", True, err=True
            ):
                break
    return plan
