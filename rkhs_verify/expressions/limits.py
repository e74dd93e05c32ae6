"""The stated limits on input, and the time budgets of the prover's steps."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rkhs_verify.expressions.errors import LimitError, Undecided

MAX_CLAIM_FILE_BYTES = 5_000_000
MAX_DATA_FILE_BYTES = 100_000_000
MAX_NESTING = 100
MAX_POINTS = 20_000
MAX_DIGITS = 100_000
MAX_EXACT_DIGITS = 1_000_000
MAX_EXACT_BITS = 3_321_929
# Comprehensions nest, so their total work needs a limit beside that on each one's length.
MAX_ELEMENTS = 4_000_000

_deadline: ContextVar[float] = ContextVar("deadline", default=float("inf"))


class OutOfTime(Undecided):
    """The innermost `budget`, or one around it, has run out."""


def check_length(length: int) -> None:
    if length > MAX_POINTS:
        raise LimitError(f"A list is longer than the limit of {MAX_POINTS:,} points. Use a shorter one.")


def check_exact_bits(bits: float) -> None:
    if bits > MAX_EXACT_BITS:
        raise LimitError(
            f"An exact number is past the limit of {MAX_EXACT_DIGITS:,} digits. "
            "Use a smaller number, or write a^b as exp(b*log(a))."
        )


@contextmanager
def budget(seconds: float) -> Iterator[None]:
    """Makes `checkpoint` raise after `seconds`, or sooner if an outer budget ends first."""
    token = _deadline.set(min(_deadline.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


def seconds_left() -> float:
    return _deadline.get() - time.monotonic()


def checkpoint() -> None:
    """Every loop that can run long calls this."""
    if time.monotonic() > _deadline.get():
        raise OutOfTime("The time allowed ran out. Try a longer --timeout, or a smaller claim.")
