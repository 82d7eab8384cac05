"""All fixed wording is in this folder's TOML files. `tabwright_common.wording` explains them."""

from pathlib import Path
from typing import Self

from tabwright.views.language import language_of
from tabwright_common.wording import Wording


class Words(Wording):
    folder = Path(__file__).parent

    @classmethod
    def like(cls, text: str) -> Self:
        return cls(language_of(text))


ENGLISH = Words()
