"""Integrals by mpmath's quadrature, on intervals that are halved until its own error estimate is met."""

from __future__ import annotations

import itertools
from collections.abc import Callable

from mpmath import mp, mpf

from rkhs_verify.engines.mpmath.points import Approximator
from rkhs_verify.engines.walker import brief
from rkhs_verify.expressions.errors import Undecided
from rkhs_verify.expressions.limits import checkpoint
from rkhs_verify.expressions.terms import Term

_OCTAVES = 7
_MAX_INTERVALS = 400
_SLACK_BITS = 16


@Approximator.operation("integral")
def _integral(approximator: Approximator, term: Term) -> mpf:
    function = approximator.function(term.args[0])
    low, high = (mp.inf * end.data if end.op == "oo" else approximator.value(end) for end in term.args[1:])
    marks = [mp.zero, *[side * mpf(2) ** k for side in (-1, 1) for k in range(_OCTAVES)]]
    pending = list(itertools.pairwise([low, *sorted(mark for mark in marks if low < mark < high), high]))
    # The quadrature's tolerance is absolute, so the integrand is brought to size 1.
    size = max(abs(function(_middle(*interval))) for interval in pending) or mp.one

    def scaled(x: mpf) -> mpf:
        checkpoint()
        return function(x) / size

    total = mp.zero
    for _ in range(_MAX_INTERVALS):
        start, stop = pending.pop()
        value, error = _quadrature(scaled, start, stop)
        # On a slowly falling wave such as sinc² one call is wrong early, and only this estimate shows it.
        if error <= mp.ldexp(max(1, abs(value)), _SLACK_BITS - mp.prec):
            total += value
        else:
            pending += [(start, _middle(start, stop)), (_middle(start, stop), stop)]
        if not pending:
            return total * size
    raise Undecided(f"mpmath's quadrature of {brief(term)} does not converge. Try --engine arb.")


def _middle(start: mpf, stop: mpf) -> mpf:
    if mp.isinf(start) or mp.isinf(stop):
        return 2 * (stop if mp.isinf(start) else start)
    return (start + stop) / 2


def _quadrature(function: Callable[[mpf], mpf], start: mpf, stop: mpf) -> tuple[mpf, mpf]:
    if mp.isinf(start) or mp.isinf(stop):
        # With x = end · exp(u), a power becomes an exponential, which is followed until it is negligible.
        end = stop if mp.isinf(start) else start
        span = [0, *[mpf(4) ** k for k in range(mp.mag(mp.prec) // 2 + 3)]]
        beyond = abs(function(end * mp.exp(span[-1])) * end) * mp.exp(span[-1])
        value, error = mp.quad(lambda u: function(end * mp.exp(u)) * abs(end) * mp.exp(u), span, error=True)
        return value, error + beyond
    value, error = mp.quad(function, [start, stop], method="gauss-legendre", error=True, maxdegree=6)
    return value, error


@Approximator.operation("stumpff")
def _stumpff(approximator: Approximator, term: Term) -> mpf:
    angle, order = approximator.value(term.args[0]), term.data
    return mp.hyp1f2(1, mpf(order + 1) / 2, mpf(order + 2) / 2, -(angle**2) / 4) / mp.factorial(order)
