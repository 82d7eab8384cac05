"""A call is priced by the user's own rates, or else by the genai-prices table."""

import math
import threading
from dataclasses import dataclass
from functools import cached_property

from tabwright.errors import InputError
from tabwright.models.imports import collector_paused

PRICE_VARIABLE = "TABWRIGHT_PRICE"


@dataclass(frozen=True, slots=True)
class Tokens:
    """`input` includes the tokens read from the cache and those written to it."""

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0

    @property
    def fresh(self) -> int:
        return self.input - self.cache_read - self.cache_write


@dataclass(frozen=True, slots=True)
class Rates:
    """These are US dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    @classmethod
    def parse(cls, text: str) -> "Rates":
        try:
            rates = [float(part) for part in text.replace("，", ",").split(",")]
        except ValueError:
            rates = []
        if not 2 <= len(rates) <= 4 or not all(0 <= rate < math.inf for rate in rates):
            raise InputError(
                f"{PRICE_VARIABLE} is not a price. Write US dollars for a million tokens as "
                "INPUT,OUTPUT or INPUT,OUTPUT,CACHE_READ,CACHE_WRITE, such as 2,10."
            )
        return cls(*rates, *[rates[0]] * (4 - len(rates)))

    def cost(self, tokens: Tokens) -> float:
        return (
            tokens.fresh * self.input
            + tokens.output * self.output
            + tokens.cache_read * self.cache_read
            + tokens.cache_write * self.cache_write
        ) / 1e6


class Price:
    def __init__(
        self, model_id: str, provider: str | None, url: str, own_price: str | None
    ) -> None:
        self._model_id = model_id
        self._provider = provider
        self._url = url
        self._own_rates = Rates.parse(own_price) if own_price else None
        self._needs_table = self._own_rates is None

    def look_up_meanwhile(self) -> None:
        """Import the table while the first request is under way, when there is time to spare."""
        if self._needs_table:
            self._needs_table = False
            threading.Thread(target=lambda: self.is_known, daemon=True).start()

    @property
    def is_known(self) -> bool:
        return self._own_rates is not None or self._seller is not None

    def cost(self, tokens: Tokens) -> float | None:
        if self._own_rates:
            return self._own_rates.cost(tokens)
        if self._seller is None:
            return None
        from genai_prices import Usage, calc_price

        usage = Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write,
        )
        return float(calc_price(usage, self._model_id, provider_id=self._seller).total_price)

    @cached_property
    def _seller(self) -> str | None:
        """The seller is whoever serves at this address or, behind a proxy, the maker of the API."""
        with collector_paused():
            from genai_prices.data_snapshot import get_snapshot

            table = get_snapshot()
        for provider, url in ((None, self._url), (self._provider, None)):
            if not (provider or url):
                continue
            try:
                seller, _ = table.find_provider_model(self._model_id, None, provider, url)
            except LookupError:
                continue
            return seller.id
        return None
