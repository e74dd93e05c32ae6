"""How much work a term deserves. The bounds follow from its size alone, so that runs repeat."""

from __future__ import annotations

import itertools
from functools import lru_cache

from rkhs_verify.expressions.terms import Term, subterms

_FACTORISING = frozenset({"solve", "pinv", "det", "rank", "psd", "pd", "eigenvalues", "psd_sqrt", "scores"})
# Their cost climbs so fast with the precision that they count as a matrix of this order.
_ITERATIVE = {"integral": 120, "maximiser": 40}
_ORDER_OF_EASY_ALGEBRA = 3
_ORDER_OF_HOPELESS_ALGEBRA = 64
_BITS_BEFORE_HARD_ALGEBRA = 128
# Up to this order, a question gets this many bits.
_PATIENCE = ((8, 1 << 14), (24, 1 << 13), (50, 1 << 12), (110, 1 << 11), (250, 1 << 10))
_LEAST_PATIENCE = 1 << 9
_SMALL_TERM = 60


@lru_cache(maxsize=1024)
def _orders(term: Term) -> tuple[int, int]:
    """The order of the largest matrix that is factorised, and of the costliest work of any kind."""
    factorised = other = 0
    for part in subterms(term):
        if part.op in _FACTORISING:
            factorised = max(factorised, *[size for size in part.args[0].shape if isinstance(size, int)], 0)
        elif len(part.shape) == 2 and all(isinstance(size, int) for size in part.shape):
            other = max(other, min(size for size in part.shape if isinstance(size, int)) // 2)
        other = max(other, _ITERATIVE.get(part.op, 0))
    return factorised, max(factorised, other)


def factorised_order(term: Term) -> int:
    return _orders(term)[0]


def patience(term: Term) -> int:
    """The most bits to spend on a question that may have no answer, such as whether a value is 0."""
    order = _orders(term)[1]
    return next((bits for largest, bits in _PATIENCE if order <= largest), _LEAST_PATIENCE)


def worth_algebra(term: Term, bits: int, tight: bool) -> bool:
    """Whether to ask exact algebra now. Elimination on formulas is slow, so there balls go first."""
    order = factorised_order(term)
    if order <= _ORDER_OF_EASY_ALGEBRA:
        return True
    return tight and bits >= _BITS_BEFORE_HARD_ALGEBRA and order <= _ORDER_OF_HOPELESS_ALGEBRA


def is_small(term: Term) -> bool:
    """Whether the term is a short scalar formula, with no arrays or lambdas inside."""
    parts = list(itertools.islice(subterms(term), _SMALL_TERM + 1))
    return len(parts) <= _SMALL_TERM and not any(part.shape or part.op == "lambda" for part in parts)
