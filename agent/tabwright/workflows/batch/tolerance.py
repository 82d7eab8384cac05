"""A tolerance says how far a number may lie from the expected one."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Self

from tabwright.values.spellings import as_number

NOISE, LARGEST_NOISE = Decimal("1e-6"), Decimal("0.005")


@dataclass(frozen=True, slots=True)
class Tolerance:
    absolute: Decimal = Decimal(0)
    relative: Decimal = Decimal(0)
    stated: bool = False

    @classmethod
    def parse(cls, text: str | None) -> Self:
        if text is None:
            return cls()
        number = as_number(text.removeprefix("±").removeprefix("+/-"))
        if number is None or number.value < 0:
            raise ValueError(f"a distance such as 0.01, or a share such as 1%, not {text!r}")
        if number.is_percent:
            return cls(relative=number.value, stated=True)
        return cls(absolute=number.value, stated=True)

    def admits(self, got: Decimal, expected: Decimal) -> bool:
        distance = abs(got - expected)
        if self.stated:
            # The last term is the noise of floats, which must not tip a number at the very limit.
            noise = abs(expected) * Decimal("1e-14") if got != got.to_integral_value() else 0
            return distance <= max(self.absolute, self.relative * abs(expected)) + noise
        noise = min(max(abs(expected) * NOISE, Decimal("1e-12")), LARGEST_NOISE)
        return distance <= max(noise, _rounding(expected))


def _rounding(expected: Decimal) -> Decimal:
    """12.35 stands for all that rounds to it. 12 and 0.5 say too little to be read so."""
    _, digits, exponent = expected.as_tuple()
    assert isinstance(exponent, int)
    is_precise = (exponent != 0 and len(digits) >= 3) or (exponent <= -2 and len(digits) >= 2)
    return Decimal(5).scaleb(exponent - 1) if is_precise else Decimal(0)
