"""These rules give the unit of a result from those of its parts, in pandas as in SQL."""

import ast

from tabwright.values.format import CODE, CURRENCY_SIGN, FRACTION, QUANTITY

COUNT, RATIO, TEST, TYPED, LOST = "<count>", "<ratio>", "<test>", "<typed>", "<lost>"
CHANGE = "<change>"
"""This is a ratio less one, or a difference over its start."""
HUNDREDFOLD = "<100>"
"""This stands before the unit of the `100 * part` that is about to be divided by its whole."""
_KEEPING = frozenset(
    """sum mean median min max round abs float int sort_values sort_index head tail nlargest
    nsmallest fillna dropna shift cumsum std quantile item groupby resample rolling unstack reindex
    astype copy first last where mask to_dict to_list tolist to_frame reset_index set_index rename
    rename_axis query assign merge join drop drop_duplicates get squeeze to_numeric Series DataFrame
    concat dict list clip diff set_axis df fetchdf to_df fetchone fetchall items""".split()  # noqa: SIM905
)
FIXED = {
    **dict.fromkeys(("len", "count", "size", "nunique", "value_counts", "shape"), COUNT),
    **dict.fromkeys(("idxmax", "idxmin", "index", "name", "year", "month", "day"), CODE),
    **dict.fromkeys(("isna", "notna", "isnull", "notnull", "isin", "between", "eq"), TEST),
    "pct_change": FRACTION,
}
OPERATORS = {"div": ast.Div, "divide": ast.Div, "mul": ast.Mult, "add": ast.Add, "sub": ast.Sub}


class Labels:
    """It knows the unit of each column, and of each label that the code has given so far."""

    def __init__(self, stated: dict[str, str]) -> None:
        self.stated = stated
        self.named: dict[str, str] = {}
        """The code gave these labels to what it computed."""
        self.keys: set[str] = set()
        self.ranked = ""
        """This is the unit of what was last put in order."""

    def unit_of(self, label: str, whole: str) -> str:
        """What was done to a whole table overrides what its columns began as."""
        if label in self.named:
            return self.named[label]
        stated = CODE if label in self.keys else self.stated.get(label, "")
        return stated if stated == CODE or not whole else whole


def reduced(unit: str, function: str) -> str:
    if function in FIXED:
        return FIXED[function]
    if unit == TEST and function in ("sum", "mean"):
        return COUNT if function == "sum" else RATIO
    if function == "diff" and unit in ("%", FRACTION):
        return QUANTITY
    return unit if function in _KEEPING else LOST


def combined(
    left: str, operator: type[ast.operator], right: str, hundred: bool, left_subtracts: bool
) -> str:
    sides = {left, right}
    if TEST in sides and operator in (ast.BitAnd, ast.BitOr):
        return TEST
    if operator is ast.Mult and hundred and sides & {RATIO, CHANGE, FRACTION}:
        return "%"
    if operator is ast.Mult and hundred and not sides & {LOST, "%"}:
        return HUNDREDFOLD + (right if left == TYPED else left)
    if left.startswith(HUNDREDFOLD) or right.startswith(HUNDREDFOLD):
        return "%" if operator is ast.Div and left == HUNDREDFOLD + right else LOST
    ratio = CHANGE if left_subtracts else RATIO
    if operator is ast.Div and left == right and left not in (TYPED, LOST, "%", CODE):
        return ratio
    if operator is ast.Div and QUANTITY in sides and any(map(CURRENCY_SIGN.fullmatch, sides)):
        return ratio
    is_money = any(map(CURRENCY_SIGN.fullmatch, sides))
    if is_money and (right == COUNT or (left == COUNT and operator is ast.Mult)):
        return (sides - {COUNT}).pop() if operator in (ast.Mult, ast.Div) else QUANTITY
    if operator in (ast.Add, ast.Sub):
        if sides in ({RATIO, TYPED}, {CODE, TYPED}):
            return CHANGE if RATIO in sides else CODE
        # The difference of two percentages is in points.
        if left == right and left not in ("%", FRACTION, RATIO, CHANGE):
            return left
    return LOST if sides & {LOST, "%"} or hundred else QUANTITY
