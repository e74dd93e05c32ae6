import numpy as np
import pytest
import scipy.linalg
from sklearn.decomposition import KernelPCA
from sklearn.metrics.pairwise import rbf_kernel

import rkhs_verify as rv

K = rv.Gaussian(1, dim=2)
X, Z = np.random.default_rng(2).normal(size=(2, 8, 2)).round(2)


def floats(description):
    return np.asarray(rv.evaluate(description, digits=15), dtype=float)


def test_centred_scores_agree_with_scikit_learn():
    model = KernelPCA(3, kernel="rbf", gamma=0.5).fit(X)
    signs = np.sign(model.transform(X)[0])
    assert floats(rv.kernel_pca(K, X, 3, center=True)) == pytest.approx(model.transform(X) * signs)
    assert floats(rv.kernel_pca(K, X, 3, center=True, Z=Z[:3])) == pytest.approx(
        model.transform(Z[:3]) * signs
    )


def test_plain_scores_are_those_of_the_singular_value_decomposition():
    points = np.array([[1, 2, 0], [0, 1, 3], [-2, 1, 1], [4, 0, 1]])
    axes = np.linalg.svd(points)[2][:2].T
    axes *= np.sign(points @ axes)[0]
    linear = rv.Polynomial(1, 0, dim=3)
    assert floats(rv.kernel_pca(linear, points, 2)) == pytest.approx(points @ axes)
    assert floats(rv.kernel_pca(linear, points, 2, Z=[(1, 1, 1)]))[0] == pytest.approx(axes.sum(axis=0))


def test_components_past_the_rank_are_zero():
    assert floats(rv.kernel_pca(rv.Polynomial(1, 0), [0, -1, 2], 2, Z=[3, 0])).tolist() == [[-3, 0], [0, 0]]
    assert not floats(rv.kernel_pca(K, X[:5], 5, center=True, Z=Z))[:, -1].any()


def test_a_repeated_eigenvalue_is_reported():
    with pytest.raises(rv.Undecided, match="undetermined"):
        rv.evaluate(rv.kernel_pca(rv.Polynomial(1, 0, dim=2), [(1, 0), (0, 1)], 1))


def test_features_are_the_square_root():
    assert floats(rv.features(K, X)) == pytest.approx(scipy.linalg.sqrtm(rbf_kernel(X, gamma=0.5)))


@pytest.mark.parametrize("formula", ["kernel_pca({}, [0, 1], 1)", "features({}, [0, 1])"])
def test_an_indefinite_gram_matrix_is_refused(formula):
    with pytest.raises(rv.InputError, match="indefinite"):
        rv.evaluate(rv.formula(formula.format("Kernel(lambda x, y: 1 + abs(x - y))")))


@pytest.mark.parametrize("count", [0, 9, 1.5])
def test_the_number_of_components_is_checked(count):
    with pytest.raises(rv.InputError, match="components"):
        rv.kernel_pca(K, X, count)
