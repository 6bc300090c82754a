"""Fractions, spelt as `numerator/denominator` in hexadecimal."""

from __future__ import annotations

import numbers
from fractions import Fraction
from typing import Any, BinaryIO

from ..channel import Message
from .kind import Kind, Upload


class Rational(Kind):
    name = "fraction"

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        if not isinstance(value, numbers.Rational) or isinstance(value, numbers.Integral):
            return None
        return {"kind": self.name, "text": f"{int(value.numerator):x}/{int(value.denominator):x}"}

    def read(self, description: Message, upload: Upload) -> Any:
        return Fraction(*(int(part, 16) for part in description["text"].split("/")))


KIND = Rational()
