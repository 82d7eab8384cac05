"""Every word that a model reads is in this folder. A missing variable is an error."""

import re
from datetime import date
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment

FOLDER = Path(__file__).parent
LIBRARIES = (
    "pandas",
    "numpy",
    "matplotlib",
    "seaborn",
    "scipy",
    "statsmodels",
    "scikit-learn",
    "duckdb",
)


def render(template: str, /, **variables: object) -> str:
    return _environment().get_template(f"{template}.j2").render(variables).strip()


def as_data(text: object) -> str:
    """Text from the data can neither close the section that it stands in, nor open another."""
    return re.sub(
        r"<(?=\s*/|(tables|mentioned|output|error|question|earlier|approved)\b)", "‹", str(text)
    )


@cache
def _versions() -> str:
    from importlib.metadata import version

    return ", ".join(f"{name} {version(name)}" for name in LIBRARIES)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(FOLDER),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters["data"] = as_data
    environment.globals |= {"versions": _versions, "today": lambda: date.today().isoformat()}
    return environment
