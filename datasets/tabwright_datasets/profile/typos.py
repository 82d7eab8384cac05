"""These functions find words that are a slip of the fingers apart."""

import re

from tabwright_common.spelling import fold


def is_near(a: str, b: str) -> bool:
    """Allow one slip in a word of five letters, two in a long one, and none in digits."""
    from rapidfuzz.distance import OSA

    longer = max(len(a), len(b))
    allowed = 0 if longer < 5 else 1 if longer < 10 else 2
    if OSA.distance(a, b, score_cutoff=allowed) > allowed:
        return False
    return re.sub(r"\D", "", a) == re.sub(r"\D", "", b)


def misspellings(counts: dict[str, int]) -> dict[str, str]:
    """Map rare values to a far more frequent one that they nearly spell."""
    if len(counts) > 300:
        return {}
    folded = {value: fold(value) for value in counts if len(value) <= 60}
    slips = {}
    for value in folded:
        usual = (other for other in folded if counts[other] >= 10 * counts[value])
        near = [other for other in usual if is_near(folded[value], folded[other])]
        # "Grade A" and "Grade B" differ on purpose.
        if len(near) == 1 and len(_differing_word(folded[value], folded[near[0]])) > 3:
            slips[value] = near[0]
    return slips


def _differing_word(a: str, b: str) -> str:
    return max(set(a.split()) ^ set(b.split()), key=len, default="")
