"""Ways to build a PSD kernel from another that are not sums or products of PSD kernels."""

from __future__ import annotations

from fractions import Fraction

from rkhs_verify.expressions import binding, scalars
from rkhs_verify.expressions.terms import INFINITY, MINUS_INFINITY, ONE, Term
from rkhs_verify.prover.definite.pairs import Pair, Proof, joined
from rkhs_verify.prover.definite.rules import parts
from rkhs_verify.prover.definite.rules.conditional import anchors
from rkhs_verify.prover.definite.rules.expansion import embedding, finite_features, separable_table


def conditioned(pair: Pair, term: Term) -> Proof | None:
    """k(x, y) − k(x, a) k(a, y)/k(a, a) is a Schur complement, which is PSD if k is."""
    summands = parts.summands(pair, term)
    if len(summands) < 2 or pair.is_intricate(term) or not pair.defined(term):
        return None
    kernel = scalars.add(*[part for part in summands if separable_table(pair, part) is None])
    if kernel is term or not pair.is_mixed(kernel) or not (proof := pair.psd(kernel)):
        return None
    for anchor in anchors(pair):
        edge = binding.substitute(kernel, dict.fromkeys(pair.y, anchor))
        corner = binding.substitute(edge, dict.fromkeys(pair.x, anchor))
        if not (pair.defined(edge) and pair.positive(corner)):
            continue
        rest = pair.simple(term - kernel + edge * pair.swapped(edge) / corner)
        if pair.nonnegative(rest) if pair.is_fixed(rest) else finite_features(pair, rest):
            reason = f"is at least k(x, y) − k(x, a) k(a, y)/k(a, a) for this k and a = {anchor}"
            return Proof(proof.steps).then(term, f"{reason}, which is PSD as a Schur complement")
    return None


def reflected(pair: Pair, term: Term) -> Proof | None:
    """If k(−x, −y) = k(x, y), then k(x, y) ± k(x, −y) is the kernel of the even or the odd parts."""
    summands = parts.summands(pair, term)
    if len(summands) != 2 or (pair.low, pair.high) != (MINUS_INFINITY, INFINITY) or not pair.defined(term):
        return None
    for kernel, other in (summands, summands[::-1]):
        mirror = binding.substitute(kernel, {y: -y for y in pair.y})
        both = binding.substitute(mirror, {x: -x for x in pair.x})
        matches = pair.zero(kernel - both) and any(pair.zero(other + sign * mirror) for sign in (1, -1))
        if matches and (proof := pair.psd(kernel)):
            return Proof(proof.steps).then(term, "is k(x, y) ± k(x, −y) for this even kernel k, so it is PSD")
    return None


def varying_scale(pair: Pair, term: Term) -> Proof | None:
    """ψ^(−d/2) exp(−‖u‖²/ψ) is a multiple of ∫ cos(ω·u) exp(−ψ ‖ω‖²/4) dω, for u = Φ(x) − Φ(y) in Rᵈ.

    So it is PSD for a CND ψ > 0. The kernels of Gibbs, Paciorek and Gneiting have this form.
    """
    factors = parts.factors(pair, term)
    if len(factors) < 2 or not pair.defined(term):
        return None
    for index, (factor, below) in enumerate(factors):
        if factor.op != "exp" or below:
            continue
        inner = parts.factors(pair, -factor.args[0])
        width = parts.multiplied([(part, False) for part, low in inner if low and not pair.is_fixed(part)])
        square = parts.multiplied([(part, low) for part, low in inner if not low or pair.is_fixed(part)])
        if width is ONE or not (found := embedding(pair, square)) or not pair.zero(pair.diagonal(square)):
            continue
        rest = parts.multiplied(factors[:index] + factors[index + 1 :]) * width ** Fraction(found[0], 2)
        if not (
            pair.positive(width) and (first := pair.cnd(width)) and (second := pair.psd(pair.simple(rest)))
        ):
            continue
        reason = "is a PSD kernel times ψ^(−d/2) exp(−‖Φ(x) − Φ(y)‖²/ψ), a mixture of cos(ω·u) exp(−ψ ‖ω‖²/4)"
        return Proof(joined([first, second]).steps).then(term, reason)
    return None
