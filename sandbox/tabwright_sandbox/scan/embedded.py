"""This module finds code inside text: `query` and `eval` expressions, formulas and formats."""

import ast
import re

from tabwright_sandbox.scan.meanings import BUILT, GAP

_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`""")
_CALL_OR_DUNDER = re.compile(r"(?<![\w.])[^\W\d][\w.]*+(?=\s*\()|\b__\w+__\b")
_FORMAT_FIELD = re.compile(r"\{\w*+([.\[][^{}:!]*+)")


def parse(text: str, file_name: str, *, formula: bool) -> ast.Module:
    """Parse the text as Python, as nearly as it can be read."""
    text = text.replace(GAP, "_").replace(BUILT, "_")
    text = _QUOTED.sub(lambda quoted: "_" if quoted[0][0] == "`" else quoted[0], text)
    source = text.replace("~", "+").replace(":", "*") if formula else text.replace("@", " ")
    try:
        return ast.parse("\n".join(map(str.strip, source.splitlines())), file_name)
    except (SyntaxError, ValueError):
        pass
    # Its own grammar may still accept it, so keep what could do harm.
    tree = ast.Module([], [])
    for name in _CALL_OR_DUNDER.findall(_QUOTED.sub("", text)):
        try:
            tree.body += ast.parse(f"{name}(_)", file_name).body
        except SyntaxError:
            continue
    return tree


def format_attributes(text: str) -> list[str]:
    return [name for field in _FORMAT_FIELD.findall(text) for name in re.findall(r"\.(\w+)", field)]
