"""This package explains a change between two periods. docs/why.md describes the method.

A notebook carries these modules as plain code, so they import only each other, the standard
library, pandas, NumPy, matplotlib and DuckDB, and no two of them define the same name.
"""

NAME = "explain_change"
# Each comes after those that it imports.
MODULES = ("periods", "cells", "signals", "chance", "search", "waterfall", "explain")
