"""Compactly supported profiles on the line whose spectrum touches 0. Pólya's criterion misses them."""

from __future__ import annotations

import itertools
import math
from fractions import Fraction

from rkhs_verify.expressions import scalars
from rkhs_verify.expressions.scalars import function
from rkhs_verify.expressions.terms import ONE, PI, ZERO, Term, variable
from rkhs_verify.prover.definite.radial.profiles import RADIUS, Finding, Piece, Profile, R, powers_of_r
from rkhs_verify.prover.definite.setting import ratio, setting_of
from rkhs_verify.prover.region import Span

_COSINE = variable("cos ω#psd")
_MAX_HARMONIC = 24
_MAX_DEGREE = 16


def _on_the_line(profile: Profile, dim: int | None) -> bool:
    return dim == 1 and len(profile.pieces) > 1 and profile.tail is ZERO


def bohman(profile: Profile, dim: int | None, conditional: bool) -> Finding | None:
    """(1 − r) cos πr + sin(πr)/π is the correlation of a cosine arch with itself."""
    if not _on_the_line(profile, dim) or len(profile.pieces) > 2:
        return None
    piece = profile.pieces[0]
    u = R / piece.high
    window = (1 - u) * function("cos", PI * u) + function("sin", PI * u) / PI
    weight = ratio(piece.setting, piece.form, piece.setting.normal(window), RADIUS)
    if weight is None or not profile.parameters.nonnegative(weight):
        return None
    return Finding("φ is Bohman's window, the correlation of a cosine arch with itself")


def spline(profile: Profile, dim: int | None, conditional: bool) -> Finding | None:
    """Bochner: if only derivative 2m − 1 jumps, the spectrum is (−1)^m Σ jump · cos(aω)/ω^(2m)."""
    knots = [piece.low.rational for piece in profile.pieces]
    if not _on_the_line(profile, dim) or None in knots or not all(map(_is_polynomial, profile.pieces)):
        return None
    fixed, pieces = profile.parameters, list(profile.pieces)
    for order in range(1, _MAX_DEGREE):
        pieces = [piece.slope() for piece in pieces]
        jumps = [pieces[0].at(ZERO) * (order % 2)]
        jumps += [right.at(right.low) - left.at(right.low) for left, right in itertools.pairwise(pieces)]
        if not all(map(fixed.zero, jumps)):
            break
    if order % 2 == 0 or any(R in piece.term.free for piece in pieces):
        return None
    places = [Fraction(knot or 0) for knot in knots]
    harmonics = [int(place * math.lcm(*[each.denominator for each in places])) for place in places]
    if harmonics[-1] > _MAX_HARMONIC:
        return None
    circle = setting_of(fixed.region.extended(Span(_COSINE, -ONE, ONE)))
    chebyshev: list[Term] = [ONE, _COSINE]
    while len(chebyshev) <= harmonics[-1]:
        chebyshev.append(circle.simple(2 * _COSINE * chebyshev[-1] - chebyshev[-2]))
    waves = scalars.add(*[jump * chebyshev[n] for jump, n in zip(jumps, harmonics, strict=True)])
    if not circle.nonnegative(circle.simple((-1) ** ((order + 1) // 2) * waves), hard=True):
        return None
    return Finding(
        "φ is a spline whose spectrum is a cosine polynomial ≥ 0 over a power of ω (Bochner's theorem)"
    )


def _is_polynomial(piece: Piece) -> bool:
    powers = powers_of_r(piece.setting, piece.form)
    return powers is not None and all(exponent.rational in range(_MAX_DEGREE - 1) for exponent in powers)
