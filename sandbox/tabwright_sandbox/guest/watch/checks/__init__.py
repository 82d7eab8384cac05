"""Each module checks for one kind of mistake. docs/watcher.md says how to add one.

A check has one or both of two parts. `inspect(op, context)` sees each operation named in
`OPERATIONS` as it happens, and may return a suspicion: a function that is called at the end, and
only if the operation reached the result. `review(derivation)` sees all that led to the result.
"""

from importlib import import_module

# Reviews run in this order, causes before their consequences.
NAMES = """
    list_as_text
    absent_value spelling_variants null_comparison join_fan_out join_drops_rows coerced_to_missing
    dropped_for_other_columns missing_group_keys unmapped_values sentinel totals last_day_cut tie
    held_as_text average_of_averages swallowed_error no_effect unwatched_sql not_from_data
    first_rows_only ignored_column ignored_condition unreduced_test unit_not_converted empty_or_nan
    statistic_not_computed wrong_direction rows_for_entities answer_form data_faults
"""
CHECKS = tuple(import_module(f"{__name__}.{name}") for name in NAMES.split())
