"""These functions build terms, and refuse an operation that its words would not fit."""

from typing import Any

from tabwright.views.in_words.description import (
    NUMERIC,
    ROW_COUNT,
    Kind,
    Rows,
    Step,
    Term,
    require,
)

_LITERALS: dict[type, Kind] = {bool: "bool", int: "integer", float: "number", str: "text"}
_OPPOSITES = {"is": "is_not", "one_of": "none_of", "missing": "present", "contains": "lacks"}
_OPPOSITES |= {"starts": "starts_otherwise", "ends": "ends_otherwise"}
_OPPOSITES |= {no: yes for yes, no in _OPPOSITES.items()}
_COUNTS = ("count", "distinct_count")
_OF_ANY_KIND = ("max", "min", "mode", "modes", "first", "last")


def literal(value: Any) -> Term:
    """Give the term for a value that the code wrote. A term is given back."""
    if isinstance(value, Term):
        return value
    if value is None:
        return Term("nothing")
    return Term("literal", kind=_LITERALS[type(value)], value=value)


def made(op: str, kind: Kind, *args: Any) -> Term:
    return Term(op, tuple(map(literal, args)), kind)


def arithmetic(op: str, left: Term, right: Term) -> Term:
    kinds = {left.kind, right.kind}
    if op == "minus" and kinds == {"date"}:
        return made(op, "duration", left, right)
    # With texts, + joins and * repeats; with two truths, + is "or".
    require(kinds <= {*NUMERIC, ""} and kinds != {"bool"} and (op != "plus" or kinds != {""}))
    whole = kinds == {"integer"} and op not in ("divided", "power")
    return made(op, "integer" if whole else "number", left, right)


def logic(op: str, *parts: Term) -> Term:
    require(all(part.kind == "bool" for part in parts))
    flat = [inner for part in parts for inner in (part.args if part.op == op else [part])]
    flat = list(dict.fromkeys(flat))
    return flat[0] if len(flat) == 1 else made(op, "bool", *flat)


def negated(term: Term) -> Term:
    # "Not more than 5" holds for a missing value and "at most 5" does not, so it is not turned.
    require(term.kind == "bool")
    if term.op in _OPPOSITES:
        return made(_OPPOSITES[term.op], "bool", *term.args)
    return made("not", "bool", term)


def one_of(term: Term, values: Any) -> Term:
    require(isinstance(values, list | tuple | set) and values)
    return made("one_of", "bool", term, made("values", "", *values))


def choice(condition: Term, yes: Term, no: Term) -> Term:
    require(condition.kind == "bool")
    return made("choice", common_kind(yes, no), condition, yes, no)


def filled(term: Term, value: Any) -> Term:
    return made("filled", common_kind(term, literal(value)), term, value)


def common_kind(*options: Term) -> Kind:
    kinds = {option.kind for option in options if option.op != "nothing"}
    return "number" if kinds == {"integer", "number"} else kinds.pop() if len(kinds) == 1 else ""


def rounded(term: Term, places: int | None = 0) -> Term:
    require(places is None or (type(places) is int and places >= 0))
    if term.kind == "integer":
        return term
    if places:
        return Term("rounded", (term,), "number", places)
    return made("rounded_whole", "integer", term)


def converted(term: Term, kind: Kind) -> Term:
    """A conversion is said only where it can change a value."""
    if term.kind == kind or (term.kind, kind) == ("integer", "number"):
        return term
    if term.kind == "bool" and kind in NUMERIC:
        return choice(term, literal(1), literal(0))
    require(kind != "bool" and (kind == "text" or term.kind not in ("date", "duration")))
    require(kind != "date" or term.kind not in NUMERIC)
    return made(
        "as_number" if term.kind == "text" and kind in NUMERIC else f"as_{kind}", kind, term
    )


def measure(op: str, term: Term) -> Term:
    """Give a measure of many rows. Those are a group's, unless `total` names others."""
    if term.op == "choice" and term.args[1:] == (literal(1), literal(0)) and op in ("sum", "mean"):
        term = term.args[0]
    if op == "size":
        return ROW_COUNT
    if op in _COUNTS:
        return made(op, "integer", term)
    if op in _OF_ANY_KIND:
        return made(op, term.kind, term)
    if op in ("any", "all"):
        require(term.kind == "bool")
        return made(op, "bool", term)
    if term.kind == "bool" and op in ("sum", "mean"):
        return made("count_if", "integer", term) if op == "sum" else made("share", "number", term)
    require(term.kind != "text")
    keeps_kind = term.kind in ("date", "duration") or (op, term.kind) == ("sum", "integer")
    return made(op, term.kind if keeps_kind else "number", term)


def total(measured: Term, rows: Rows) -> Term:
    if measured.op == "count_if":
        return total(ROW_COUNT, rows.then(Step("filter", measured.args)))
    ordered = measured.op in ("first", "last")
    return Term("total", (measured,), measured.kind, rows=rows if ordered else rows.unsorted())


def pick(terms: tuple[Term, ...], rows: Rows) -> Term:
    if not rows.source:
        return terms[0] if len(terms) == 1 else made("items", "", *terms)
    return Term("pick", terms, terms[0].kind if len(terms) == 1 else "", rows=rows)
