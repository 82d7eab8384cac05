"""The kinds of warning, one to a module.

A check has one or both of two parts. `inspect(op, context)` sees each operation named in
`OPERATIONS` as it happens, with its values at hand, and may return a verdict; that is called
at the end, and only if the operation reached the result. `review(story)` sees the whole story.
"""

from types import ModuleType

CHECKS: tuple[ModuleType, ...] = ()
