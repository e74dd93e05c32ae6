from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

from rkhs_verify.prover.rewriting.cone import combination

triples = st.lists(st.integers(-3, 3), min_size=3, max_size=3)


def sparse(values):
    return {key: Fraction(value) for key, value in enumerate(values) if value}


@given(triples, st.lists(triples, min_size=1, max_size=6))
def test_weights_are_found_exactly_when_scipy_finds_them(target, vectors):
    weights = combination(sparse(target), list(map(sparse, vectors)))
    residual = nnls(np.array(vectors, dtype=float).T, np.array(target, dtype=float))[1]
    assert (weights is not None) == (residual < 1e-9)
    if weights is not None:
        assert all(weight > 0 for weight in weights.values())
        assert [sum(w * vectors[i][row] for i, w in weights.items()) for row in range(3)] == target
