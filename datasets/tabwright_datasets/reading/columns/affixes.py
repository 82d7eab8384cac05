"""This module reads numbers that have something beside them: a flag, a sign, a scale or a unit."""

import re
from dataclasses import replace

from tabwright_common.missing import MISSING_WORDS

from ..cells import CURRENCY
from . import numbers
from .candidate import Candidate, examples
from .codes import names_a_code

GAP = f"[{numbers.SPACES}]*"
# Statistical offices share these letters: provisional, estimated, break in series and so on.
FLAG = (
    rf"{GAP}(?:[*†‡]+|[⁰¹²³⁴⁵⁶⁷⁸⁹]+⁾?|(?:\[[a-zA-Z, ]{{1,5}}\]|\[(?:note )?\d\d?\]|\([a-z]\))+)$"
    r"| +(?:[bcdefnprsuz]|[bde][dep]{0,2}u?|[EPRp][EPRu]?)$"
)
REMARK = rf"{GAP}[(（][^()（）]*[)）]$"
# Each pair is the words for a debit and for a credit.
SIGNS = (("(?i:dr|db|debit)", "(?i:cr|credit)"), ("借", "[贷貸]"), ("S", "H"), ("D", "C"))
SHORT_SCALES = {
    3: "[kK]|thousand|Tsd",
    6: "MM?|m[mn]?|[mM]illions?|Mio|[mM]ln",
    9: "B|[bB]n?|[bB]illions?|Mrd",
    12: "T|tn|[tT]rillions?",
}
MEASURES = (
    r"[mµμkK]?g|KG|kgs|t|lbs?|oz|[mcdk]?m[²³23]?|mi|miles?|ft|in|yd|ha|sq ?ft|sqm|㎡|[mcdh]?[lL]|"
    r"gal|[kMGT]?Wh?|kWp|[mk]?V|mAh|[kMG]?Hz|[kKMGT]i?B|[kMG]bps|°[CF]?|℃|km/h|kph|mph|m/s|rpm|"
    r"bpm|mmHg|[hkM]?Pa|bar|psi|k?cal|kJ|ppm|dB|bps?|pp|‰|ms|s|secs?|seconds?|mins?|minutes?|h|"
    r"hrs?|hours?|days?|weeks?|months?|yrs?|years?|pcs?|units?|Stk\.?|кг|км|шт\.?|"
    r"公斤|千克|克|斤|吨|公里|千米|厘米|米|平方米|平米|毫升|升|小时|分钟|秒|天|岁|个|件|台|人|次"
)
# These add to the currencies that a number may have by itself.
CURRENCIES = (
    "AED|ARS|BGN|CLP|COP|CZK|EGP|HUF|IDR|ILS|KES|KRW|MXN|MYR|NGN|NZD|PHP|PKR|RON|SAR|SGD|THB|TRY|"
    r"UAH|VND|ZAR|MX\$|₦|₱"
)


def as_numbers(candidate: Candidate) -> Candidate | None:
    """Give the column without what stands beside its numbers, or None unless all are numbers."""
    if names_a_code(candidate.name):
        return None
    for step in (_without_flags, _without_remarks, _signed, _scaled, _without_units):
        if (changed := step(candidate)) is not candidate:
            candidate, values = changed, changed.values
            if len(values) and (style := numbers.number_style(values)):
                are_codes = values.str.fullmatch(numbers.CODE).any()
                return None if are_codes else replace(candidate, number=style)
    return None


def bare_number(cell: str) -> str:
    """Give a cell without a flag or a unit, and with its scale as an exponent, for adding it up."""
    cell = re.sub(rf"(?<=\d)(?:{FLAG}|{GAP}(?:{MEASURES}|{CURRENCIES})$)", "", cell.strip())
    for power, words in SHORT_SCALES.items():
        cell = re.sub(rf"(?<=\d){GAP}(?:{words})$", f"e{power}", cell)
    return cell


def _without_flags(candidate: Candidate) -> Candidate:
    values = candidate.values
    end = r"[\d%):€]"
    is_flagged = values.str.contains(f"{end}(?:{FLAG})")
    # What follows every value is a unit, or a rating in stars.
    if not is_flagged.any() or (
        is_flagged.all() and values.str.extract(f"({FLAG})")[0].nunique() == 1
    ):
        return candidate
    bare = candidate.rewritten(f"({end})(?:{FLAG})", r"\1")
    bare = bare.without(bare.values.isin(MISSING_WORDS))
    return bare.noted("flags", "flags_left_out", cells=examples(values[is_flagged]))


def _without_remarks(candidate: Candidate) -> Candidate:
    values = candidate.values
    remarked = values[values.str.contains(rf"\d[%元€]?{REMARK}")]
    # Where nearly all have one, as in 12 (34%), the cell holds two values.
    if not 0 < len(remarked) <= len(values) * 0.8:
        return candidate
    bare = candidate.rewritten(rf"(\d[%元€]?){REMARK}", r"\1")
    return bare.noted("ambiguous", "remarks_left_out", cells=examples(remarked))


def _signed(candidate: Candidate) -> Candidate:
    values = candidate.values
    amount = rf"((?:R?[$€£¥₹]{GAP})?\d(?:[\d.,'{numbers.SPACES}]*\d)?(?:{GAP}[€元])?)"
    shapes = " ".join(numbers.shapes_of(values).unique())
    for words in SIGNS:
        if not re.search(rf"(?<![A-Za-z])(?:{'|'.join(words)})(?![A-Za-z])", shapes):
            continue
        forms = [(rf"^{amount}{GAP}{w}\.?$", rf"^{w}\.?{GAP}{amount}$") for w in words]
        is_debit, is_credit = (values.str.fullmatch(a) | values.str.fullmatch(b) for a, b in forms)
        marked, has_both = values[is_debit | is_credit], is_debit.any() and is_credit.any()
        # Without cents or a space, 12C is a seat and CR104 a reference.
        has_cents = marked.str.contains(r"\d[.,]\d\d(?:\D|$)")
        is_money = has_both and has_cents.all()
        if len(words[0]) > 1:
            is_money = (has_cents | marked.str.contains(r"\d \D")).all()
        if marked.empty or not is_money:
            continue
        has_bare = values[~(is_debit | is_credit)].str.contains("[1-9]").any()
        # A card statement marks only its credits, and they count against the rest.
        credit_is_minus = has_bare and not is_debit.any()
        for patterns, sign in zip(forms, ("-", "-" if credit_is_minus else ""), strict=True):
            for pattern in patterns:
                candidate = candidate.rewritten(pattern, rf"{sign}\1")
        kind = "ambiguous" if has_bare and (has_both or credit_is_minus) else "sign"
        return candidate.noted(
            kind, "debits_and_credits", is_credit=credit_is_minus, cells=examples(marked)
        )
    return candidate


def _scaled(candidate: Candidate) -> Candidate:
    values = candidate.values
    is_money = re.search(f"{CURRENCY}|{CURRENCIES}", " ".join(numbers.shapes_of(values).unique()))
    # Alone, 5m may be metres, 4K a screen and 12B a seat.
    is_count = values.str.contains(r"\.\d+ ?[kKM]$|\d ?(?:k|bn|[mb]illion|Mio\.?|Mrd\.?)$").any()
    if not (is_money or is_count):
        return candidate
    scaled = candidate
    for power, words in SHORT_SCALES.items():
        pattern = rf"(\d){GAP}(?:{words})\.?($|[-)€{numbers.SPACES}])"
        scaled = scaled.rewritten(pattern, rf"\1e{power}\2")
    if scaled is candidate:
        return candidate
    return scaled.noted("scale", "short_scales", cells=examples(values[values != scaled.values]))


def _without_units(candidate: Candidate) -> Candidate:
    values = candidate.values
    after = rf"(\d){GAP}({MEASURES}|{CURRENCIES})$"
    before = rf"^([-(]?)({CURRENCIES}){GAP}"
    # The digit of m2 belongs to the unit.
    shapes = values.str.replace(r"(^|[^m0-9])[0-9]+", r"\1 0", regex=True).unique()
    found = {m[2] for s in shapes if (m := re.search(after, s) or re.search(before, s))}
    # The 1990s are no seconds.
    if not found or values.str.fullmatch(r"\d*0s").all():
        return candidate
    names = "|".join(map(re.escape, sorted(found, key=lambda unit: (-len(unit), unit))))
    bare = candidate.rewritten(rf"(\d){GAP}(?:{names})$", r"\1")
    bare = bare.rewritten(rf"^([-(]?)(?:{names}){GAP}", r"\1")
    plain = values[(values == bare.values) & values.str.fullmatch(r"[-\d.,]*[1-9][\d.,]*")]
    # A lone 2L among 1 and 3 is a label.
    if len(plain) * 2 > len(values):
        return candidate
    if len(plain):
        bare = bare.noted("ambiguous", "some_have_units", cells=examples(plain))
    return replace(bare, units=frozenset(found))
