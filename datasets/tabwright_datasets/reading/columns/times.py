"""This module reads dates with named zones, day numbers or words among them, and durations."""

import re
from dataclasses import replace

from ..cells import kind_of
from ..words import TOTAL_INSIDE
from . import dates
from .candidate import Candidate, examples
from .day_numbers import DAY_NUMBER, DAY_NUMBER_CODE
from .numbers import shapes_of

# Three numbers, or two around or after a word.
DATE_LIKE = re.compile(r"9[^9]+9+[^9]+9|9[^9]{3,}99|[^9]{3}9+[^9]+99")
# The names that one place's clocks go by in winter and in summer, with their offsets.
ZONES = (
    *({"PST": "-0800", "PDT": "-0700"}, {"MST": "-0700", "MDT": "-0600"}),
    *({"CST": "-0600", "CDT": "-0500"}, {"EST": "-0500", "EDT": "-0400"}),
    *({"AKST": "-0900", "AKDT": "-0800"}, {"AST": "-0400", "ADT": "-0300"}),
    *({"GMT": "+0000", "BST": "+0100"}, {"WET": "+0000", "WEST": "+0100"}),
    *({"CET": "+0100", "CEST": "+0200"}, {"MEZ": "+0100", "MESZ": "+0200"}),
    *({"EET": "+0200", "EEST": "+0300"}, {"ACST": "+0930", "ACDT": "+1030"}),
    *({"AEST": "+1000", "AEDT": "+1100"}, {"NZST": "+1200", "NZDT": "+1300"}),
    {"UTC": "+0000"},
    *({"HST": "-1000"}, {"MSK": "+0300"}, {"SGT": "+0800"}, {"HKT": "+0800"}, {"JST": "+0900"}),
)
OFFSETS = {name: offset for place in ZONES for name, offset in place.items()}
# Each of these also names a zone on another continent.
SHARED_NAMES = {"CST", "BST", "AST"}
CLOCK = r"\d:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
RESPELLINGS = (
    ("[\u00a0\u202f]", " "),
    ("//+", "/"),
    (r",? at (\d\d?:)", r" \1"),
    # As JavaScript and Java print a moment.
    (r" (?:GMT|UTC)([-+]\d\d:?\d\d)(?: \(.*\))?$", r" \1"),
    (r"^[A-Z][a-z]{2} ([A-Z][a-z]{2}) +(\d+) ([\d:]{8} [A-Z]{3,4}) (\d{4})$", r"\2 \1 \4 \3"),
)
MOST_WORDS = 3
DURATION_NAME = re.compile(r"(?i)duration|elapsed|dauer|durée|duración|时长|耗时|用时")
SPELT_PARTS = (
    r"(?:d|days?)",
    r"(?:h|hrs?|hours?)",
    r"(?:m|mins?|minutes?)",
    r"(?:s|secs?|seconds?)",
)


def as_dates(candidate: Candidate) -> Candidate | None:
    """Give the column as dates, or None unless it is one after the usual damage is undone."""
    shapes = shapes_of(candidate.values).unique()
    if not any(map(DATE_LIKE.search, shapes)):
        return None
    for step in (_without_words, _without_day_numbers, _respelt, _without_zone_names, _in_english):
        changed = step(candidate)
        if changed is not candidate and (style := dates.date_style(changed.values)):
            return replace(changed, date=style)
        candidate = changed
    return None


def _without_words(candidate: Candidate) -> Candidate:
    values = candidate.values
    is_word = ~values.str.contains(r"\d")
    words = values[is_word]
    if not 0 < len(words) <= min(MOST_WORDS, len(values) - len(words) - 1):
        return candidate
    # A row of totals that was kept must stay recognisable, and so must a header that was missed.
    if any(map(TOTAL_INSIDE.search, words)) or candidate.name.startswith("Unnamed: "):
        return candidate
    return candidate.without(is_word).noted("ambiguous", "words_for_dates", cells=examples(words))


def _without_day_numbers(candidate: Candidate) -> Candidate:
    is_number = candidate.values.str.fullmatch(DAY_NUMBER)
    if not is_number.any() or is_number.all():
        return candidate
    cells = examples(candidate.values[is_number])
    return candidate.then(DAY_NUMBER_CODE).noted("dates", "some_day_numbers", cells=cells)


def _respelt(candidate: Candidate) -> Candidate:
    for pattern, replacement in RESPELLINGS:
        candidate = candidate.rewritten(pattern, replacement)
    return candidate


def _without_zone_names(candidate: Candidate) -> Candidate:
    pattern = rf"({CLOCK}) \(?([A-Z]{{1,3}}T|UTC|MSK|MES?Z)\)?$"
    if not candidate.values.iloc[:1].str.fullmatch(f".*{pattern}").all():
        return candidate
    zones = candidate.values.str.extract(pattern)[1].dropna()
    names = set(zones)
    if names <= {"UTC"} or names == {"GMT"}:
        return candidate
    if len(names) == 1 or any(names <= place.keys() for place in ZONES):
        # In UTC, an evening's sales would fall on the next day.
        local = candidate.rewritten(pattern, r"\1")
        return local.noted("zone", "zone_left_out", cells=examples(zones))
    if not names <= OFFSETS.keys():
        return candidate
    for name in sorted(names):
        candidate = candidate.rewritten(rf" \(?{name}\)?$", f" {OFFSETS[name]}")
    if (shared := zones[zones.isin(SHARED_NAMES)]).empty:
        return candidate
    return candidate.noted("ambiguous", "zones_guessed", cells=examples(shared))


def _in_english(candidate: Candidate) -> Candidate:
    if kind_of(candidate.values.iloc[0]) != "date":
        return candidate
    code, english = dates.respelt(candidate.values)
    return replace(candidate, cleaning=candidate.cleaning + code, values=english)


def as_durations(candidate: Candidate) -> Candidate | None:
    """Give the column as lengths of time, unless it may hold times of day or has a single unit."""
    values = candidate.values
    if values.str.fullmatch(r"\d{1,5}:[0-5]\d:[0-5]\d(?:\.\d{1,6})?").all():
        is_long = values.str.match(r"2[5-9]|[3-9]\d|[1-9]\d\d").any()
        fits = is_long or DURATION_NAME.search(candidate.name)
    else:
        spelt = "".join(rf"(?:\d{{1,4}} ?{part} ?)?" for part in SPELT_PARTS)
        fits = values.str.fullmatch(spelt).all() and values.str.contains(r"[a-z] ?\d").any()
        if fits:
            candidate = candidate.rewritten("([dhms])[a-z]*", r"\1").rewritten("d", "D")
    return replace(candidate, is_duration=True) if fits else None
