"""These are the methods that work on each value alone, in a Series or by itself.

Here and in the other tables of methods, a function takes just the arguments whose effect it
describes. Any other raises TypeError, which leaves the sentence out.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from tabwright.views.in_words import terms
from tabwright.views.in_words.description import Kind, Term, require
from tabwright.views.in_words.terms import arithmetic, converted, literal, made

_SPECIAL = re.compile(r"[.^$*+?{}\[\]\\|()]")
_TYPES: dict[str, Kind] = {"int": "integer", "int64": "integer", "Int64": "integer"}
_TYPES |= {"float": "number", "float64": "number", "str": "text", "string": "text", "bool": "bool"}
_PERIODS = {"Y": "year", "Q": "year_quarter", "M": "year_month", "D": "date"}
COMPARISONS = {"eq": "is", "ne": "is_not", "gt": "more", "ge": "at_least"}
COMPARISONS |= {"lt": "less", "le": "at_most"}
_ARITHMETIC = {"add": "plus", "sub": "minus", "mul": "times", "div": "divided", "pow": "power"}


def compared(op: str, left: Term, right: Any) -> Term:
    # Nothing equals None or NaN in a Series, though "is missing" would read as if it could.
    require(literal(right).op != "nothing" and left.op != "nothing")
    return made(op, "bool", left, right)


def _contains(
    term: Term, pat: str, case: bool = True, *, na: Any = False, regex: bool = True
) -> Term:
    require(na is False and isinstance(pat, str) and isinstance(case, bool) and type(regex) is bool)
    options = pat.split("|") if regex else [pat]
    if regex and any(_SPECIAL.search(option) or not option for option in options):
        found = made("matches", "bool", term, pat)
    else:
        found = made("contains", "bool", term, made("either", "", *options))
    return found if case else made("any_case", "bool", found)


def _at_an_end(op: str, term: Term, pat: str, na: Any = False) -> Term:
    require(na is False)
    return made(op, "bool", term, pat)


def _replaced(term: Term, pat: str, repl: str, *, regex: bool = False) -> Term:
    require(type(regex) is bool)
    return made("pattern_replaced" if regex else "replaced", "text", term, pat, repl)


def _between(term: Term, left: Any, right: Any, inclusive: str = "both") -> Term:
    if inclusive == "both":
        return made("between", "bool", term, left, right)
    low = {"left": "at_least", "right": "more", "neither": "more"}[inclusive]
    high = "at_most" if inclusive == "right" else "less"
    return terms.logic("and", compared(low, term, left), compared(high, term, right))


def _swapped(term: Term, to_replace: Any, value: Any = ...) -> Term:
    [(old, new)] = to_replace.items() if value is ... else [(to_replace, value)]
    if old is None:
        return terms.filled(term, new)
    return made("swapped", terms.common_kind(term, literal(new)), term, old, new)


def _split(term: Term, pat: str) -> Term:
    require(len(pat) == 1 or not _SPECIAL.search(pat))
    return made("parts", "", term, pat)


def _unary(op: str, kind: Kind, term: Term) -> Term:
    return made(op, kind, term)


def _computed(op: str, term: Term, other: Any) -> Term:
    return arithmetic(op, term, literal(other))


Methods = dict[str, Callable[..., Term]]
PLAIN: Methods = {
    **{name: partial(compared, op) for name, op in COMPARISONS.items()},
    **{name: partial(_computed, op) for name, op in _ARITHMETIC.items()},
    **dict.fromkeys(("isna", "isnull"), partial(_unary, "missing", "bool")),
    **dict.fromkeys(("notna", "notnull"), partial(_unary, "present", "bool")),
    "abs": lambda term: made("absolute", term.kind, term),
    "round": lambda term, decimals=0: terms.rounded(term, decimals),
    "astype": lambda term, dtype: converted(term, _TYPES[str(getattr(dtype, "name", dtype))]),
    "between": _between,
    "fillna": terms.filled,
    "replace": _swapped,
}
TEXT: Methods = {
    "lower": partial(_unary, "lower", "text"),
    "upper": partial(_unary, "upper", "text"),
    "strip": partial(_unary, "trimmed", "text"),
    "len": partial(_unary, "length", "integer"),
    "contains": _contains,
    "startswith": partial(_at_an_end, "starts"),
    "endswith": partial(_at_an_end, "ends"),
    "replace": _replaced,
    "split": _split,
}
DATE: Methods = {
    "day_name": partial(_unary, "day_name", "text"),
    "month_name": partial(_unary, "month_name", "text"),
    "normalize": partial(_unary, "date", "date"),
    "date": partial(_unary, "date", "date"),
    "total_seconds": partial(_unary, "seconds", "number"),
    "strftime": lambda term, date_format: made("formatted", "text", term, date_format),
    "to_period": lambda term, freq: made(_PERIODS[freq], "date", term),
}
DATE_PARTS = {name: name for name in ("year", "quarter", "month", "day", "hour", "days")}
DATE_PARTS |= dict.fromkeys(("dayofweek", "day_of_week", "weekday"), "weekday")
