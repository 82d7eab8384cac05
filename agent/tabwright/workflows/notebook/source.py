"""This module adapts an answer's code, so that a plain Jupyter kernel gives the same."""

import ast
import re

from tabwright.core.slicing import self_contained
from tabwright.core.syntax import replaced
from tabwright.records.solution import Solution

STYLING = re.compile(
    r"(\w+\.)*(set_theme|set_style|set_context|set_palette|style\.use|rc|rcdefaults)\("
    r"|(sns|seaborn)\.set\(|(\w+\.)*rcParams\b"
)
CHOOSES_BACKEND = re.compile(r"(matplotlib|mpl)\.use\(|(\w+\.)*switch_backend\(")
DISCARDS_FIGURE = re.compile(r"(plt|pyplot|matplotlib\.pyplot)\.(close|clf)\(")
SHOW = "plt.show()"


def with_looks(solution: Solution, later: str) -> tuple[str, str]:
    """Give the looks that an answer or `later` code needs, and the answer's own code."""
    *looks, code = solution.cells or (solution.code,)
    both = f"{code}\n{later}"
    return self_contained(tuple(looks), both).removesuffix(both), code


def restyles(code: str) -> bool:
    return any(STYLING.match(text) for _, text in _statements(code))


def for_jupyter(code: str) -> str:
    """The sandbox keeps closed figures, ignores backends and has a CJK font behind any style."""
    edits = []
    lines = code.encode().splitlines()
    previous = ""
    for node, text in _statements(code):
        start = lines[node.lineno - 1][: node.col_offset].decode()
        rest = lines[(node.end_lineno or 0) - 1][node.end_col_offset :].strip()
        joint = "; " if start.strip() or rest.startswith(b";") else f"\n{start}"
        written = ast.get_source_segment(code, node)
        if DISCARDS_FIGURE.match(text) and previous != SHOW:
            edits.append((node, f"{SHOW}{joint}{written}"))
        elif CHOOSES_BACKEND.match(text):
            # Any other backend would stop the notebook from showing figures.
            edits.append((node, "pass" if start or rest else ""))
        elif STYLING.match(text) and (isinstance(node, ast.Expr) or "font.family" in text):
            edits.append((node, f"{written}{joint}use_fonts()"))
        previous = text
    return replaced(code, edits)


def _statements(code: str) -> list[tuple[ast.stmt, str]]:
    found = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Expr | ast.Assign)]
    found.sort(key=lambda node: (node.lineno, node.col_offset))
    return [(node, ast.unparse(node)) for node in found]
