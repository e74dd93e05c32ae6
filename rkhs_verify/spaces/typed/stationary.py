"""The space of a stationary kernel with an exact spectrum S, where ‖f‖² = (1/2π) ∫ |F|²/S."""

from __future__ import annotations

from dataclasses import dataclass

from rkhs_verify.expressions import scalars, scope, terms
from rkhs_verify.expressions.terms import TRUE, Term
from rkhs_verify.spaces.typed.constants import NoRule, Outside, is_zero, normal, remembered, sign, total
from rkhs_verify.spaces.typed.fourier import decays
from rkhs_verify.spaces.typed.integrals import mixture_integral
from rkhs_verify.spaces.typed.intervals import Piece, T, inside, overlaps
from rkhs_verify.spaces.typed.lebesgue import on_the_line, spectrum
from rkhs_verify.spaces.typed.mixtures import Mixture, Mode
from rkhs_verify.spaces.typed.rational import coefficients, reciprocal
from rkhs_verify.spaces.typed.smoothness import (
    check_analytic,
    check_band_limited,
    check_continuous,
    check_no_imaginary_period,
)
from rkhs_verify.spaces.typed.sobolev import Sobolev


@remembered
def _weight(profile: Term) -> list[Piece[Mixture]]:
    """1/S, and 0 where S is."""
    try:
        check_continuous(on_the_line(profile))
        pieces = spectrum(profile)
    except Outside as reason:
        raise NoRule(f"The kernel has no continuous spectrum: {reason}.") from None
    return [
        piece.holding(Mixture() if piece.content.is_zero() else reciprocal(piece.content))
        for piece in pieces
        if not _is_point(piece)
    ]


def _is_point(piece: Piece[T]) -> bool:
    return piece.low is not None and piece.high is not None and is_zero(piece.high - piece.low)


def stationary_space(profile: Term) -> Sobolev | Spectral:
    """The space of the PSD kernel profile(x − y)."""
    (first, *others) = _weight(profile)
    if not others and first.content and all(mode == Mode(abs(mode.power)) for mode, _ in first.content):
        return Sobolev([weight.term() for weight in coefficients(first.content)[::2]])
    return Spectral(profile)


@dataclass(frozen=True)
class Spectral:
    profile: Term

    def member(self, formula: Term) -> Term:
        return _member(formula, self.profile)

    def inner(self, f: Term, g: Term) -> Term:
        return _inner(f, g, self.profile)


@remembered
def _member(formula: Term, profile: Term) -> Term:
    function, weights = on_the_line(formula), _weight(profile)
    # The faster S falls, the smoother every member is.
    last = [mode for mode, _ in weights[-1].content]
    if all(sign(mode.quad) > 0 or sign(mode.rate.real) > 0 for mode in last):
        check_analytic(function)
    if all(sign(mode.quad) > 0 for mode in last):
        check_no_imaginary_period(function)
    if not last:
        check_band_limited(function)
    check_continuous(function)
    for piece in overlaps(spectrum(formula), weights):
        transform, weight = piece.content
        if _is_point(piece):
            continue
        if not weight and not transform.is_zero():
            low, high = piece.bounds
            raise Outside(f"its spectrum is not 0 between {low} and {high}, where the kernel's is")
        if not _is_integrable(piece.holding(transform * transform.conjugate() * weight)):
            raise Outside("∫ |F|²/S diverges, with F and S the exact spectra of the function and the kernel")
    scope.step("The function is continuous, and ∫ |F|²/S is finite for its exact spectrum F.")
    return TRUE


def _is_integrable(piece: Piece[Mixture]) -> bool:
    """For a mixture that is ≥ 0."""
    mixture, ends = piece.content, (piece.low, piece.high)
    for centre in mixture.real_centres():
        reached = inside(centre, *ends) or any(end is not None and is_zero(end - centre) for end in ends)
        if reached and mixture.limit(centre) is None:
            return False
    sides = [side for side, end in zip((-1, 1), ends, strict=True) if end is None]
    if not sides:
        return True
    if not mixture.only(lambda mode: not all(decays(mode, side) for side in sides)).is_zero():
        return False
    # What falls like 1/ω has a trigonometric weight ≥ 0, which is 0 only if its mean is.
    slowest = mixture.only(lambda mode: mode.power == -1 and is_zero(mode.quad) and mode.rate.is_zero())
    return total([weight for _, weight in slowest]).is_zero()


@remembered
def _inner(f: Term, g: Term, profile: Term) -> Term:
    parts = []
    for piece in overlaps(list(overlaps(spectrum(f), spectrum(g))), _weight(profile)):
        (first, second), weight = piece.content
        parts.append(mixture_integral(piece.holding(first * second.conjugate() * weight)))
    scope.step("The inner product is (1/2π) ∫ F Ḡ/S, with the exact spectra of the functions and the kernel.")
    return normal(scalars.add(*parts) / (2 * terms.PI)).term()
