"""A made-up analysis runs once before forking, so that no kernel pays for first uses."""

import pyarrow as pa

from ..executor import Executor
from ..tables import to_frame

_CODE = "kept = df[df['n'] > 0]\nresult = kept.groupby('key')['x'].sum().sort_values()"
# It has the checks compile the patterns by which they read a question.
_QUESTION = "What is the highest total x of each key with n over 0 kg, in grams?"


def rehearse() -> None:
    table = pa.table({"key": ["a", "b", "a"], "n": [0, 1, 2], "x": [0.5, 1.5, 2.5]})
    executor = Executor({"table": to_frame(table)})
    executor.run(_CODE, seed=0, question=_QUESTION, watch=True, rows_of=None, svg=False)
