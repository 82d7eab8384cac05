"""All HTML comes from Jinja templates, which escape every text that they are given."""

import re
from base64 import b64encode
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, Template
from markupsafe import Markup, escape

from tabwright.records.run import Run
from tabwright.views.answer import ROWS_OF_A_PART, answer_view
from tabwright.views.blocks import ValueLayout
from tabwright.views.wording import Words
from tabwright_common.text import printable

ROWS_SHOWN = 20


def template(path: str) -> Template:
    """`path` starts at the package's folder."""
    return _environment().get_template(path)


def answer_html(run: Run) -> str:
    words = Words.like(run.question)
    whole, small = (ValueLayout(words, n, whole=".value") for n in (ROWS_SHOWN, ROWS_OF_A_PART))
    parts = answer_view(run, words)
    return template("views/answer.html.j2").render(parts=parts, whole=whole, small=small)


def _literal(text: str) -> Markup:
    """MathJax looks for its delimiters after a page is parsed, but not across elements."""
    return Markup(re.sub(r"[$\\]", r"<span>\g<0></span>", str(escape(printable(text)))))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parents[1]),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {
        "literal": _literal,
        "kind": lambda block: type(block).__name__,
        "base64": lambda content: b64encode(content).decode(),
        "n": "{:,}".format,
    }
    return environment
