"""This module tells which periods a report may compare. A notebook's cells carry its source."""

from typing import Any


def are_whole(periods: Any, times: Any) -> Any:
    """A period is whole unless the data misses more of it than it usually skips."""
    gap = times.dropna().drop_duplicates().sort_values().diff().quantile(0.9)
    slack = max((periods[0].end_time - periods[0].start_time) / 30, 1.5 * gap)
    return (periods.start_time >= times.min() - slack) & (periods.end_time <= times.max() + slack)
