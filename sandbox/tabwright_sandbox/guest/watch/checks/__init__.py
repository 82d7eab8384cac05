"""Each module checks for one kind of mistake. docs/watcher.md says how to add one.

A check has one or both of two parts. `inspect(op, context)` sees each operation named in
`OPERATIONS` as it happens, and may return a suspicion: a function that is called at the end, and
only if the operation reached the result. `review(derivation)` sees all that led to the result.
"""

from types import ModuleType

from . import (
    absent_value,
    average_of_averages,
    coerced_to_missing,
    dropped_for_other_columns,
    empty_or_nan,
    first_rows_only,
    ignored_column,
    ignored_condition,
    join_drops_rows,
    join_fan_out,
    last_day_cut,
    missing_group_keys,
    no_effect,
    not_from_data,
    sentinel,
    spelling_variants,
    swallowed_error,
    text_as_date,
    text_as_number,
    tie,
    unmapped_values,
    unreduced_test,
)

# Reviews run in this order, causes before their consequences.
CHECKS: tuple[ModuleType, ...] = (
    absent_value,
    spelling_variants,
    join_fan_out,
    join_drops_rows,
    coerced_to_missing,
    dropped_for_other_columns,
    missing_group_keys,
    unmapped_values,
    sentinel,
    last_day_cut,
    tie,
    text_as_number,
    text_as_date,
    average_of_averages,
    swallowed_error,
    no_effect,
    not_from_data,
    first_rows_only,
    ignored_column,
    ignored_condition,
    unreduced_test,
    empty_or_nan,
)
