"""This check finds a statistic that the question names, and that nothing in the code computes."""

import re

from tabwright_sandbox.protocol.warning import AnswerWarning, warn

from ..evidence.outcome import can_be_judged, is_number, names_used
from ..evidence.question import words_of
from ..record.derivation import Derivation
from ..record.graph import Op

_SPREAD = r"std|var|describe|sqrt|sem$|zscore|scale|<arithmetic>|pow"
_CORRELATION = r"corr|cov|pearson|spearman|kendall|biserial|linregress|regr_|r2|rsquared|sqrt"
# For each: how a question asks for it, and the names of whatever can compute it.
_STATISTICS = {
    "a_p_value": (
        r"\bp[- _]?val|p ?值",
        r"test|pval|p_val|^(?:sf|cdf|erfc?|betainc|shapiro|anderson|levene|bartlett|kruskal)$"
        r"|pearsonr|spearmanr|kendall|biserial|linregress|oneway|anova|chi|whitney|wilcoxon|ranksums"
        r"|fisher|ks_|jarque|adfuller|kpss|tukey|lilliefors|fligner|mcnemar|f_regression|f_classif"
        r"|summary|permut|shuffle|choice|bootstrap|binom|ljungbox|het_",
    ),
    "r_squared": (
        r"\br[- ]?squared?\b|\br²|coefficient of determination|决定系数|判定系数",
        _CORRELATION + r"|score|^sub$|summary",
    ),
    "a_correlation": (
        r"correlation coefficient|(?:is|was) the correlation\b|相关系数",
        _CORRELATION + r"|std|<arithmetic>|chi",
    ),
    "a_deviation": (r"(?:is|was|compute|calculate|find) the standard deviation|标准差是", _SPREAD),
    "a_median": (
        r"(?:is|was|compute|calculate|find) the median\b|中位数",
        r"median|quantile|percentile|describe|sort|cumsum",
    ),
    "a_mean": (
        r"^\W*what(?:'s| is| was) the (?:average|mean)\b|平均[^，。？]{0,8}是多少",
        r"mean|av(?:g|erage)|describe|div|<arithmetic>|pivot_table|^mul|dot",
    ),
}
_PLAIN = frozenset({"sum", "mean", "median", "max", "min", "std", "var", "mode"})
_NAMED_BY = {
    "a_p_value": {"p", "pval", "pvalue", "padj", "p值"},
    "r_squared": {"r2", "rsquared", "squared"},
    "a_correlation": {"corr", "correlation", "r"},
    "a_deviation": {"sd", "std", "stdev", "deviation", "se"},
    "a_median": {"median", "med", "p50"},
    "a_mean": {"average", "avg", "mean", "per", "rate"},
}
_POPULATION = r"(?<!not the )population (?:standard deviation|variance|std)|总体(?:标准差|方差)"
_SAMPLE = r"(?<!not the )sample (?:standard deviation|variance|std)|样本(?:标准差|方差)"


def review(derivation: Derivation) -> AnswerWarning | None:
    if not can_be_judged(derivation):
        return None
    for statistic, (asking, computing) in _STATISTICS.items():
        if derivation.asks(asking) and _is_lacking(statistic, computing, derivation):
            return warn("statistic_not_computed", derivation.roots[0].line, statistic=statistic)
    return _other_formula(derivation)


def _is_lacking(statistic: str, computing: str, derivation: Derivation) -> bool:
    used = names_used(derivation)
    if any(re.search(computing, name, re.IGNORECASE) for name in used - {"train_test_split"}):
        return False
    # The data may hold the statistic already.
    columns = [name for names in derivation.columns().values() for name in names]
    words = {word for name in columns for word in words_of(name)}
    if words & _NAMED_BY[statistic] or re.search("均|中位|标准差|系数", "".join(words)):
        return False
    # A mean may be looked up or worked out by hand, unless something else stands in its place.
    return statistic not in ("a_mean", "a_median", "a_deviation") or any(
        op.name in _PLAIN and op.column and not op.step for op in derivation.ops
    )


def _other_formula(derivation: Derivation) -> AnswerWarning | None:
    """By default pandas divides by n - 1 and NumPy by n."""
    population, sample = derivation.asks(_POPULATION), derivation.asks(_SAMPLE)
    spreads = [op for op in derivation.ops if op.name in ("std", "var") and op.table and op.site]
    if population == sample or not spreads or "sqrt" in names_used(derivation):
        return None
    if all(_is_of_population(op) is sample for op in spreads) and any(
        _survives_rounding(op, sample, derivation) for op in spreads
    ):
        case = "population" if population else "sample"
        return warn("statistic_not_computed", spreads[-1].line, case=case)
    return None


def _survives_rounding(op: Op, wants_sample: bool, derivation: Derivation) -> bool:
    rows = op.subject.rows if op.subject else None
    takers = list(derivation.takers.get(op, ()))
    if not (rows and rows > 1 and is_number(op.value) and [t.name for t in takers] == ["round"]):
        return True
    power = (1 if wants_sample else -1) * (0.5 if op.name == "std" else 1)
    other = op.value * (rows / (rows - 1)) ** power
    return bool(round(other, takers[0].argument(0, "ndigits", 0)) != takers[0].value)


def _is_of_population(op: Op) -> bool | None:
    if op.is_sql:
        return "_pop" in op.code.lower()
    if (ddof := op.argument(None, "ddof")) is not None:
        return bool(ddof == 0)
    if re.match(r"(?:np|numpy)\.(?:std|var)\(", op.code):
        return True
    if op.subject and op.subject.name in ("values", "to_numpy", "array", "asarray"):
        return True
    return False if op.subject and op.subject.selects else None
