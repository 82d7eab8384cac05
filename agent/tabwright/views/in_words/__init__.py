"""This package says in one sentence what an answer's code did, without a model.

`program` follows the code and `sql` a query. Both give a `description`, which `sentence` words.
Only known operations are followed, with known arguments. Anything else that bears on the answer
leaves the sentence out, since one that omits a step is worse than none.
"""

import re

from tabwright.records.run import Run
from tabwright.records.solution import Solution
from tabwright.views.wording import Words

__all__ = ["in_words"]
LONGEST_NESTED = 160


def in_words(run: Run, solution: Solution, words: Words) -> str:
    """Give the sentence, or "" where it cannot be made faithfully. It never raises."""
    if not solution.answered or solution.is_chart:
        return ""
    from tabwright.views.in_words.answers import describe
    from tabwright.views.in_words.sentence import sentence

    try:
        said = sentence(describe(run, solution), words, name_tables=len(run.inputs.tables) > 1)
    except Exception:  # Code can be anything, and whatever does not fit is left unsaid.
        return ""
    # Clauses within clauses within clauses are harder to read than the code.
    return "" if re.search(r"[(（][^)）]*[(（]", said) and len(said) > LONGEST_NESTED else said
