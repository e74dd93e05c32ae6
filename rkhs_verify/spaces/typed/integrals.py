"""Integrals that are known to converge: in closed form if there is one, and otherwise as `integral` terms."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

from rkhs_verify.expressions import binding, scalars, scope, terms
from rkhs_verify.expressions.algebra import Form
from rkhs_verify.expressions.terms import INFINITY, Term, subterms
from rkhs_verify.spaces.typed.closed_forms import exact_integral
from rkhs_verify.spaces.typed.constants import ONE, ZERO, NoRule, X, algebra, applied, is_zero, normal, sign
from rkhs_verify.spaces.typed.ends import is_regular, near, towards
from rkhs_verify.spaces.typed.intervals import End, Piece, overlaps
from rkhs_verify.spaces.typed.mixtures import Mixture
from rkhs_verify.spaces.typed.pieces import Analytic
from rkhs_verify.spaces.typed.rational import coefficients
from rkhs_verify.spaces.typed.reading import power_sum, read
from rkhs_verify.spaces.typed.writing import without_removable_poles, written

_EXPONENTIALS = ("exp", "sinh", "cosh", "tanh")


def product_integral(first: list[Piece[Analytic]], second: list[Piece[Analytic]]) -> Term:
    """∫ f g, for two square-integrable functions on one interval."""
    exact, inexact = [], []
    for piece in overlaps(first, second):
        factors = piece.content
        if any(factor.mixture is not None and not factor.mixture for factor in factors):
            continue
        try:
            exact.append(_closed_form(piece))
        except NoRule:
            inexact.append(numerical(piece.holding(scalars.mul(*map(_integrand, factors)))))
    return scalars.add(Form.sum(exact).term(), *inexact)


def mixture_integral(piece: Piece[Mixture]) -> Term:
    try:
        return exact_integral(piece).term()
    except NoRule:
        return numerical(piece.holding(written(piece.content)))


def _integrand(factor: Analytic) -> Term:
    if factor.mixture is not None and factor.mixture.real_centres():
        return written(factor.mixture)
    return without_removable_poles(factor.term)


def _closed_form(piece: Piece[tuple[Analytic, Analytic]]) -> Form:
    f, g = piece.content
    if f.mixture is not None and g.mixture is not None:
        return exact_integral(piece.holding(f.mixture * g.mixture))
    methods: list[Callable[[Piece[Term]], Form]] = [_as_mixture, _by_exponential, _by_powers]
    for method in methods:
        try:
            return method(piece.holding(f.term * g.term))
        except NoRule:
            continue
    raise NoRule("This integral has no closed form here.")


def _as_mixture(piece: Piece[Term]) -> Form:
    return exact_integral(piece.holding(read(piece.content)))


def in_exponential(term: Term) -> tuple[Form, Mixture]:
    """A rate a > 0 and a mixture g with term = g(exp(a X))."""
    inner = [part.args[0] for part in subterms(term) if part.op in _EXPONENTIALS and X in part.free]
    lines = [coefficients(read(argument)) for argument in inner]
    if not lines or any(len(line) != 2 for line in lines) or is_zero(lines[0][1]):
        raise NoRule("The formula is not a function of one exponential.")
    ratios = [ratio for line in lines if (ratio := (line[1] / lines[0][1]).rational) is not None]
    if len(ratios) < len(lines):
        raise NoRule("The rates of the formula's exponentials have no common measure.")
    rate = lines[0][1] * Fraction(sign(lines[0][1]), math.lcm(*[ratio.denominator for ratio in ratios]))
    return rate, read(
        algebra().simplify(binding.substitute(term, {X: scalars.function("log", X) / rate.term()}))
    )


def _by_exponential(piece: Piece[Term]) -> Form:
    rate, mixture = in_exponential(piece.content)
    low = ZERO if piece.low is None else applied("exp", rate * piece.low)
    high = None if piece.high is None else applied("exp", rate * piece.high)
    return exact_integral(Piece(low, high, mixture * read(1 / X))) / rate


def _by_powers(piece: Piece[Term]) -> Form:
    """Sums of real powers of the distance from one point."""
    for origin in _branch_points(piece.content):
        side = 1 if piece.low is not None and sign(piece.low - origin) >= 0 else -1
        powers = power_sum(near(piece.content, origin, side * X))
        if powers is None or (side < 0 and (piece.high is None or sign(piece.high - origin) > 0)):
            continue
        inner, outer = (
            None if end is None else (end - origin) * side for end in (piece.low, piece.high)[::side]
        )
        return Form.sum(
            weight * (_power_at(outer, power + 1) - _power_at(inner, power + 1))
            for power, weight in powers.items()
        )
    raise NoRule("The integrand is not a sum of powers.")


def _branch_points(term: Term) -> list[Form]:
    points = []
    for part in subterms(term):
        powers = power_sum(part.args[0]) if part.op in ("pow", "sqrt") and X in part.free else None
        if powers is not None and powers.keys() - {ZERO} == {ONE} and not is_zero(powers[ONE]):
            points.append(-powers.get(ZERO, ZERO) / powers[ONE])
    return list(dict.fromkeys(points))


def _power_at(end: End, power: Form) -> Form:
    """An antiderivative of t^(power − 1), at an end where it converges."""
    if end is None or is_zero(end):
        if sign(power) != (-1 if end is None else 1):
            raise NoRule("The powers diverge one by one.")
        return ZERO
    return applied("log", end) if is_zero(power) else normal(end.term() ** power.term()) / power


def numerical(piece: Piece[Term]) -> Term:
    """A singular end is moved to infinity, where the engines bound the tail."""
    term, low, high = piece.content, piece.low, piece.high
    scope.step("An integral with no closed form is enclosed by rigorous quadrature, with bounded tails.")
    if low is not None and high is not None and is_zero(high - low):
        return terms.ZERO
    reach = ONE if low is None or high is None else (high - low) / 2
    parts = []
    for end, side in ((piece.low, -1), (piece.high, 1)):
        if end is not None and not is_regular(term, end):
            parts.append(_integral(towards(term, end, side) / X**2, reach.reciprocal().term(), INFINITY))
            low, high = (end + reach, high) if side < 0 else (low, end - reach)
    return scalars.add(*parts, _integral(term, *Piece(low, high, None).bounds))


def _integral(integrand: Term, low: Term, high: Term) -> Term:
    return terms.ZERO if low is high else binding.integral(binding.lambda_([X], integrand), low, high)
