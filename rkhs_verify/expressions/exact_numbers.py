"""Exact numbers from text and from Python's, NumPy's and mpmath's numbers."""

from __future__ import annotations

import math
import numbers
import re
from decimal import Decimal
from fractions import Fraction
from typing import Any

from rkhs_verify.expressions.errors import InputError
from rkhs_verify.expressions.limits import check_exact_bits
from rkhs_verify.expressions.terms import INFINITY, MINUS_INFINITY, PI, Term, num

_DECIMAL = re.compile(r"([+-]?)([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?[0-9]+))?")
_NAN = "NaN is not a number. Remove it, or replace it with a real value."


def read_decimal(text: str) -> Fraction | None:
    """The exact value of text such as `-1.5e-3`, or None if it is no decimal."""
    match = _DECIMAL.fullmatch(text)
    if match is None or not (match[2] or match[3]):
        return None
    sign, whole, fraction, exponent = match.groups("")
    digits = (whole + fraction).lstrip("0")
    check_exact_bits(max(len(digits), 1e9 if len(exponent) > 12 else 0) * math.log2(10) - 4)
    shift = int(exponent or 0) - len(fraction)
    check_exact_bits(abs(shift) * math.log2(10))
    return _integer(sign + (digits or "0")) * Fraction(10) ** shift


def _integer(digits: str) -> int:
    if len(digits) < 4000:
        return int(digits)
    import gmpy2

    return int(gmpy2.mpz(digits.lstrip("+")))


def number_term(value: Any) -> Term | None:
    """A number as a term, or None if it is no number. A float is the shortest decimal that prints it."""
    if isinstance(value, numbers.Rational):
        return num(Fraction(int(value.numerator), int(value.denominator)))
    if isinstance(value, Decimal) or (isinstance(value, numbers.Real) and not hasattr(value, "_mpf_")):
        text = repr(float(value)) if isinstance(value, float) else str(value)
        exact = read_decimal(text)
        if exact is not None:
            return num(exact)
        if "nan" in text.lower():
            raise InputError(_NAN)
        if "inf" not in text.lower():
            raise InputError(f"{text[:40]} is not one exact number. Pass an int, a Fraction or a decimal.")
        return MINUS_INFINITY if text.startswith("-") else INFINITY
    if hasattr(value, "_mpf_"):
        return _multiprecision_term(value)
    if isinstance(value, numbers.Complex):
        raise InputError(f"{value} is complex, but values are real. Use a real number.")
    return None


def _multiprecision_term(value: Any) -> Term:
    from mpmath import libmp

    if type(value).__name__ == "constant":
        if value.name != "pi":
            raise InputError(f"mpmath's constant {value.name} is not exact. Use a formula, such as exp(1).")
        return PI
    raw = value._mpf_
    if raw in (libmp.finf, libmp.fninf, libmp.fnan):
        return _special(libmp.to_float(raw))
    check_exact_bits(abs(raw[2]))
    bits = max(getattr(value, "_prec", 0) or getattr(getattr(value, "context", None), "prec", 53), raw[3])
    # Like a float, it means the shortest decimal that reads back as the same number.
    low, high = 1, libmp.repr_dps(bits) + 1
    while low < high:
        middle = (low + high) // 2
        same = libmp.from_str(libmp.to_str(raw, middle), bits, "n") == raw
        low, high = (low, middle) if same else (middle + 1, high)
    return num(read_decimal(libmp.to_str(raw, low)) or 0)


def _special(value: float) -> Term:
    if math.isnan(value):
        raise InputError(_NAN)
    return INFINITY if value > 0 else MINUS_INFINITY


def bits_of(value: Any) -> Fraction:
    """The exact value of a binary floating-point number."""
    if hasattr(value, "_mpf_"):
        sign, mantissa, exponent, _ = value._mpf_
        if mantissa or not exponent:
            check_exact_bits(abs(exponent))
            return (-1) ** sign * int(mantissa) * Fraction(2) ** int(exponent)  # type: ignore[no-any-return]
    elif isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    elif isinstance(value, numbers.Real) and math.isfinite(value):
        return Fraction(*value.as_integer_ratio())  # type: ignore[attr-defined]
    raise InputError(f"binary needs finite floats, not {value!r}. Pass a float or an array of them.")
