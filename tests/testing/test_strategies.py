import itertools
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

import rkhs_verify as rv
from rkhs_verify.strategies import kernels, members, noise_covariances, point_sets, psd_matrices
from rkhs_verify.testing import assert_holds


def least(strategy, condition=lambda _: True):
    phases = [Phase.generate, Phase.shrink]
    return find(strategy, condition, settings=settings(derandomize=True, database=None, phases=phases))


def reached(strategy, condition):
    unshrunk = settings(max_examples=500, derandomize=True, database=None, phases=[Phase.generate])
    return condition(find(strategy, condition, settings=unshrunk))


def gaps(points):
    return [abs(x - y) for x, y in itertools.combinations(points, 2)]


@given(
    st.data(), st.integers(1, 4), st.sampled_from([(0, None), (None, -3), (Fraction(1, 3), Fraction(1, 2))])
)
def test_point_sets_keep_to_their_size_and_bounds(data, dim, bounds):
    points = data.draw(point_sets(dim=dim, min_size=2, max_size=9, bounds=bounds))
    coordinates = np.array(points, dtype=object).reshape(len(points), dim)
    assert 2 <= len(points) <= 9
    assert all(type(x) is Fraction for x in coordinates.flat)
    assert bounds[0] is None or coordinates.min() >= bounds[0]
    assert bounds[1] is None or coordinates.max() <= bounds[1]


@given(point_sets(dim=3, min_size=0, exact=False))
def test_point_sets_as_arrays(points):
    assert (points.dtype, points.shape[1:]) == (np.float64, (3,))


@pytest.mark.parametrize(
    "condition",
    [
        lambda X: 0 in gaps(X) and len(set(X)) > 1,
        lambda X: any(0 < gap < 1e-9 for gap in gaps(X)),
        lambda X: min(X) > 1e9 and 0 < max(X) - min(X) < 100,
        lambda X: len(X) > 3 and len(set(np.diff(X))) == 1 and X[0] != X[1],
    ],
    ids=["repeats", "clusters", "timestamps", "lattices"],
)
def test_point_sets_reach(condition):
    assert reached(point_sets(), condition)


def test_point_sets_shrink():
    assert least(point_sets()) == [0]
    assert least(point_sets(), lambda X: len(set(X)) > 1) == [0, 1]
    third = Fraction(1, 3)
    simplex = point_sets(dim=2, min_size=4, layouts=["simplex"])
    assert least(simplex) == [(0, 0), (1, 0), (0, 1), (third, third)]


@given(st.data(), st.integers(1, 3))
def test_kernels_are_psd(data, dim):
    assert_holds(rv.psd(data.draw(kernels(dim=dim, max_terms=3))), expect="proved")


@given(kernels(dim=2, exact=False), point_sets(dim=2, exact=False))
def test_kernels_as_functions_of_arrays(kernel, X):
    gram = kernel(X, X)
    assert np.linalg.eigvalsh(gram).min() >= -1e-13 * np.abs(gram).max()


def test_kernels_and_members_shrink():
    assert repr(least(kernels())) == "Gaussian(1)"
    assert repr(least(members(st.just(rv.Gaussian(1))))) == "section(Gaussian(1), 0)"
    f = least(members(rv.Gaussian(1), exact=False))
    assert f(np.array([[0.0], [1.0]])) == pytest.approx([1, np.exp(-0.5)])


@given(st.data(), kernels() | kernels(dim=2) | kernels(families=["Brownian", "Matern"]))
def test_members_are_members(data, kernel):
    assert_holds(rv.member(data.draw(members(kernel)), kernel), expect="proved")


@settings(max_examples=10)
@given(psd_matrices(4, rank=3, condition=10**30))
def test_psd_matrices_have_exactly_the_rank_and_condition(rows):
    matrix = sympy.Matrix(rows)
    spectrum = sorted(matrix.charpoly().real_roots())
    assert matrix.is_symmetric()
    assert spectrum[0] == 0 < spectrum[1]
    assert spectrum[3] == 10**30 * spectrum[1]


@given(psd_matrices(exact=False) | noise_covariances(3, exact=False))
def test_matrices_as_arrays(matrix):
    assert np.array_equal(matrix, matrix.T)
    assert np.linalg.eigvalsh(matrix).min() >= -1e-14 * np.abs(matrix).max()


@given(noise_covariances(3, singular=False))
def test_regular_noise(rows):
    assert all(sympy.Matrix(rows)[:size, :size].det() > 0 for size in (1, 2, 3))


def test_matrices_reach_and_shrink():
    assert least(psd_matrices()) == [[1]]
    assert least(psd_matrices(2, condition=4)) == [[1, 0], [0, Fraction(1, 4)]]
    assert least(psd_matrices(2, rank=0)) == [[0, 0], [0, 0]]
    assert least(noise_covariances(2)) == [[1, 0], [0, 1]]
    assert reached(noise_covariances(2), lambda Q: Q[0][1] != 0 and Q[0][0] * Q[1][1] == Q[0][1] ** 2)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: point_sets(dim=0), "dim=0"),
        (lambda: point_sets(min_size=3, max_size=2), "max_size=2"),
        (lambda: point_sets(layouts="lattice"), "layouts='lattice'"),
        (lambda: point_sets(bounds=(1, 1)), "empty"),
        (lambda: kernels(dim=2, families=["Sinc"]), "dim=2"),
        (lambda: psd_matrices(2, rank=3), "rank=3"),
        (lambda: psd_matrices(rank=1, condition=10), "condition=10"),
        (lambda: psd_matrices(condition=0.5), "at least 1"),
        (lambda: psd_matrices(condition=float("inf")), "finite"),
        (lambda: noise_covariances(0), "size=0"),
    ],
)
def test_bad_arguments(build, message):
    with pytest.raises(InvalidArgument, match=message):
        build()
