"""This module imports the two classes that the guest needs of Jupyter, and no more.

Those packages' `__init__` files load IPython's shell and the kernel managers, which a sandbox would
wait for at every start and never use.
"""

import contextlib
import importlib.util
import sys
from collections.abc import Iterator

__all__ = ["Kernel", "Session"]


@contextlib.contextmanager
def _left_empty(*packages: str) -> Iterator[None]:
    """Afterwards the packages are forgotten, so that a later import gets the whole of them."""
    empty = []
    try:
        for name in packages:
            if name not in sys.modules and (spec := importlib.util.find_spec(name)):
                sys.modules[name] = importlib.util.module_from_spec(spec)
                empty.append(name)
        yield
    finally:
        for name in empty:
            del sys.modules[name]


try:
    with _left_empty("IPython", "IPython.core", "ipykernel", "jupyter_client"):
        from ipykernel.kernelbase import Kernel
        from jupyter_client.session import Session
except (ImportError, AttributeError):
    # A release whose modules need their package.
    from ipykernel.kernelbase import Kernel
    from jupyter_client.session import Session
