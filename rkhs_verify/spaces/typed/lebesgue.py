"""L² and the band spaces, which share its metric."""

from __future__ import annotations

import itertools

from rkhs_verify.expressions import logic, scope
from rkhs_verify.expressions.algebra import Form
from rkhs_verify.expressions.terms import FALSE, INFINITY, MINUS_INFINITY, TRUE, Term
from rkhs_verify.kernels.bands import covers
from rkhs_verify.kernels.base import Bands
from rkhs_verify.spaces.typed.closed_forms import exact_integral
from rkhs_verify.spaces.typed.constants import PI, ZERO, Complex, NoRule, remembered, zero_statement
from rkhs_verify.spaces.typed.fourier import Piecewise, decays, transform
from rkhs_verify.spaces.typed.intervals import Piece, overlaps
from rkhs_verify.spaces.typed.mixtures import Mixture
from rkhs_verify.spaces.typed.pieces import Outside, Typed, analysed


def mixtures(function: Typed) -> Piecewise:
    if any(piece.content.mixture is None for piece in function.pieces):
        raise NoRule("The function is not made of polynomials, exponentials, sines and quotients.")
    return [piece.holding(piece.content.mixture or Mixture()) for piece in function.pieces]


@remembered
def in_l2(formula: Term) -> Typed:
    function = analysed(formula, MINUS_INFINITY, INFINITY)
    for piece in mixtures(function):
        for end, side in ((piece.low, -1), (piece.high, 1)):
            if end is None:
                if not piece.content.only(lambda mode: not decays(mode, side)).is_zero():
                    raise Outside("it does not decay")
            elif piece.content.limit(end) is None:
                raise Outside(f"it has a pole at {end}")
    return function


@remembered
def spectrum(formula: Term) -> Piecewise:
    function = in_l2(formula)
    pieces = mixtures(function)
    if all(not (a.content - b.content) for a, b in itertools.pairwise(pieces)):
        pieces = [Piece(None, None, pieces[0].content)]
    return transform(pieces)


@remembered
def support(formula: Term) -> list[Piece[Term]]:
    function = in_l2(formula)
    pieces = mixtures(function)
    for a, b in itertools.pairwise(pieces):
        if not (a.content - b.content).is_zero():
            raise Outside(f"it is not analytic at {a.high}")
        if not (a.content.limit(a.high) - Complex(function.values[a.high])).is_zero():
            raise Outside(f"it is not continuous at {a.high}")
    if not pieces[0].content.only(lambda mode: bool(mode.quad)).is_zero():
        raise Outside("it has a Gaussian factor")
    halves = [Piece(None, ZERO, False), Piece(ZERO, None, True)]
    return [
        each.holding(each.content[0].zero_statement())
        for each in overlaps(spectrum(formula), halves)
        if each.content[1]
    ]


def band_member(formula: Term, bands: Bands) -> Term:
    parts = []
    for piece in support(formula):
        if piece.high is None:
            parts.append(piece.content)
        elif piece.content is not TRUE:
            parts.append(
                logic.disjunction(
                    piece.content, zero_statement(piece.high - piece.low), covers(bands, [piece.bounds])
                )
            )
    return logic.conjunction(*parts)


@remembered
def l2_inner(f: Term, g: Term) -> Term:
    scope.step("By Plancherel's theorem, the inner product is the integral of the exact spectra's product.")
    pieces = overlaps(spectrum(f), spectrum(g))
    return (
        Form.sum(exact_integral(p.holding(p.content[0] * p.content[1].conjugate())) for p in pieces)
        / (PI * 2)
    ).term()
