"""This cell gives a notebook the sandbox's own `explain_change`, as plain code."""

import re
import textwrap
from collections.abc import Collection
from importlib.resources import files

from tabwright.export.document import Code
from tabwright_sandbox.guest import why

# Inside a function, its helpers can neither hide the notebook's variables nor be hidden by them.
CELL = """\
def _define():
{source}

    return {name}


{name} = _define()"""
_OWN_IMPORT = re.compile(r"^from \.\w+ import (\([^)]*\)|.*)\n", re.MULTILINE)


def why_setup(mentioned: Collection[str]) -> list[Code]:
    if why.NAME not in mentioned:
        return []
    modules = ((files(why) / f"{name}.py").read_text("utf-8") for name in why.MODULES)
    source = textwrap.indent(_OWN_IMPORT.sub("", "\n".join(modules)), "    ").rstrip()
    return [Code("setup", CELL.format(source=source, name=why.NAME))]
