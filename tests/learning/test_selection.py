import itertools

import numpy as np
import pytest

import rkhs_verify as rv
from rkhs_verify.prover.values import lowered

X = np.array([-4, -1.5, 0, 2, 5])
Y = np.array([0.05, 0.12, 0.3, 0.2, -0.1])
ALPHAS, GAMMAS, VARIANCE = [1, 1.5, 3], [0.5, 4, 50], 0.01
CHOICE = rv.select([rv.Sinc(alpha) for alpha in ALPHAS], X, Y, GAMMAS, VARIANCE)

pytestmark = pytest.mark.filterwarnings("ignore:The (best lies|choice may)")


def float_sic(alpha, gamma, y):
    G = alpha / np.pi * np.sinc(alpha * np.subtract.outer(X, X) / np.pi)
    M = np.linalg.inv(G + gamma * VARIANCE * np.eye(len(X)))
    return np.einsum("...i,ij,...j", y, M @ G @ M - 2 * M, y) + 2 * VARIANCE * np.trace(M)


def floats(description):
    return np.asarray(rv.evaluate(description, digits=12), dtype=float)


def test_scores_and_choice_agree_with_floats():
    scores = np.array([[float_sic(alpha, gamma, Y) for gamma in GAMMAS] for alpha in ALPHAS])
    row, place = np.unravel_index(scores.argmin(), scores.shape)
    assert floats(CHOICE.scores) == pytest.approx(scores)
    assert (floats(CHOICE.index), floats(CHOICE.gamma)) == (row, GAMMAS[place])
    assert len([step for step in lowered(CHOICE, {}).steps if "standard deviation" in step]) == scores.size


def test_spreads_agree_with_gaussian_quadrature():
    nodes, weights = np.polynomial.hermite_e.hermegauss(3)
    draws = Y + VARIANCE**0.5 * np.array(list(itertools.product(nodes, repeat=len(X))))
    chances = np.prod(list(itertools.product(weights / weights.sum(), repeat=len(X))), axis=1)
    scores = float_sic(ALPHAS[1], GAMMAS[2], draws)
    assert floats(CHOICE.spreads[1, 2]) == pytest.approx((chances @ (scores - chances @ scores) ** 2) ** 0.5)


def test_warnings_come_only_where_they_apply():
    def warnings(alphas, **options):
        return " ".join(
            lowered(rv.select([rv.Sinc(alpha) for alpha in alphas], X, Y, **options), {}).warnings
        )

    assert "smallest space" in warnings([2, 1, 3])
    assert "noise" not in warnings([2, 1, 3], noise=1e-8)
    assert "due to the noise" in warnings([1, 1.01], noise=VARIANCE)
    assert "largest gamma" in warnings([1], gammas=[0.01, 0.001], noise=VARIANCE)
    assert "edge" not in warnings([1], gammas=[1e-9, 4, 1e4], noise=1e-4)


def test_a_tie_names_the_candidates_and_keeps_the_scores():
    tie = rv.select([rv.Sinc(3), rv.Sinc(1), rv.Band([(0, 1)])], X, Y)
    with pytest.raises(rv.Undecided, match=r"tie between kernel 1.*kernel 2"):
        rv.evaluate(tie.index)
    assert floats(tie.scores).shape == (3, 1)


@pytest.mark.parametrize("other", ["Gaussian(1)", "2*Sinc(1)"])
def test_metrics_must_be_known_to_agree(other):
    with pytest.raises(rv.InputError, match="metrics are not known to agree"):
        rv.select([rv.Sinc(1), rv.formula(other)], X, Y)


def test_an_extremum_needs_a_bounded_interval():
    with pytest.raises(rv.InputError, match="bounded interval"):
        rv.evaluate(rv.formula("argmax(lambda x: x*exp(-x), 0, oo)"))


def test_no_candidates():
    with pytest.raises(rv.InputError, match="no candidates"):
        rv.select([rv.Sinc(1)], X, Y, gammas=[])
