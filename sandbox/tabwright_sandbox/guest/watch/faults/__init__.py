"""Each module looks for one kind of fault in a loaded table, and gives the data without it.

They know nothing of the code. `checks/data_faults.py` decides whether a fault moves the answer.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]


class Fault(NamedTuple):
    kind: str
    mended: Any
    """These are the column's numbers without the fault, or a mask of the rows that stay."""
    facts: dict[str, Any]
    cells: dict[str, Any]
    tolerance: float = 0.01
    """An answer that changes by less than this share has not moved."""
