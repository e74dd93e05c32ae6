"""The vocabulary of learning."""

from __future__ import annotations

from rkhs_verify.expressions import arrays
from rkhs_verify.expressions.functions import Function
from rkhs_verify.expressions.terms import ZERO
from rkhs_verify.expressions.values import Value, as_positive, as_vector
from rkhs_verify.expressions.words import word
from rkhs_verify.spaces.members import Expansion
from rkhs_verify.spaces.words import space_kernel


@word()
def fit(k: Value, X: Value, y: Value, gamma: Value = 0, noise: Value = 1) -> Function:
    """Parametric projection learning: Σ cᵢ k(·, xᵢ) with c = (G + γQ)⁺y."""
    kernel = space_kernel(k)
    points, values = kernel.points(X), as_vector(y, "The samples")
    arrays.check_sizes(points.shape[0], values.shape[0], "fit needs one sample for each point")
    weight, matrix = as_positive(gamma, "gamma", or_zero=True), kernel.gram(points)
    if weight is not ZERO:
        matrix += weight * as_positive(noise, "noise", or_zero=True) * arrays.identity(points.shape[0])
    return Expansion(kernel, points, arrays.solve(matrix, values))
