import mpmath
import numpy as np
import pytest
from scipy import integrate
from sklearn.gaussian_process import kernels as reference
from sklearn.metrics.pairwise import polynomial_kernel

import rkhs_verify as rv

LINE = [0, 0.25, 1, 3]
PLANE = [(0, 0), (0.5, -1), (2, 0.25)]


def gram(kernel, points):
    return np.array(rv.evaluate(rv.gram(kernel, points), digits=17), dtype=float)


@pytest.mark.parametrize(("points", "dim"), [(LINE, 1), (PLANE, 2)])
def test_values_agree_with_scikit_learn(points, dim):
    bell, rbf = rv.Gaussian(0.7, dim=dim), reference.RBF(0.7)
    pairs = [
        (bell, rbf),
        *[(rv.Matern(nu, 2, dim=dim), reference.Matern(2, nu=nu)) for nu in (0.5, 1, 1.5, 2.5, 3.5, 0.3)],
        (rv.Polynomial(3, 2, dim=dim), lambda X: polynomial_kernel(X, degree=3, gamma=1, coef0=2)),
        (rv.Radial(lambda r: (1 + r**2 / 4) ** -2, dim=dim), reference.RationalQuadratic(1, 2)),
        (3 * bell + bell * rv.Polynomial(1, 4, dim=dim), 3 * rbf + rbf * reference.DotProduct(2)),
        (bell**2 / 4 + 1, rbf**2 * 0.25 + 1),
    ]
    for ours, theirs in pairs:
        np.testing.assert_allclose(gram(ours, points), theirs(np.reshape(points, (-1, dim))), rtol=1e-8)


@pytest.mark.parametrize(
    ("kernel", "union"),
    [
        (rv.Sinc(2), [(0, 2)]),
        (rv.Band([(3, 4), (0, 1)]), [(0, 1), (3, 4)]),
        (rv.Band([(1, 3), (2, 4), (4, 5), (1, 2)]), [(1, 5)]),
    ],
)
def test_a_band_kernel_is_the_integral_over_the_union_of_its_bands(kernel, union):
    expected = [
        sum(integrate.quad(lambda w, t: np.cos(w * t), *band, (t,))[0] for band in union) for t in LINE
    ]
    np.testing.assert_allclose(gram(kernel, LINE)[0], np.array(expected) / np.pi, atol=1e-12)


def test_brownian_and_feature_kernels():
    np.testing.assert_array_equal(gram(rv.Brownian(), LINE), np.minimum.outer(LINE, LINE))
    features = np.column_stack([np.full(4, 2), np.sin(LINE)])
    np.testing.assert_allclose(gram(rv.Features([2, rv.sin]), LINE), features @ features.T)


@mpmath.workdps(60)
def test_a_smooth_matern_keeps_its_digits():
    nu, z = 200, mpmath.sqrt(400)
    expected = mpmath.mpf(2) ** (1 - nu) / mpmath.gamma(nu) * z**nu * mpmath.besselk(nu, z)
    assert abs(mpmath.mpf(rv.evaluate(rv.Matern(200, 1)(0, 1), digits=40).value) - expected) < 1e-39


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Brownian()(-1, 1)", "outside the domain"),
        ("gram(Brownian() + Gaussian(1), [1, -1e-30])", "outside the domain"),
        ("section(2*Brownian(), -1)(1)", "outside the domain"),
        ("Kernel(lambda x, y: dot(x, y), on=(0, 1), dim=2)((0, 0), (1, 2))", "outside the domain"),
        ("Kernel(lambda x, y: x*y, on=(1, 1))(1, 1)", "empty or one point"),
        ("(Gaussian(1) + Gaussian(1, dim=2))(0, 0)", "different dimensions"),
        ("Gaussian(0)(0, 0)", "scale"),
        ("Polynomial(2, -1)(0, 0)", "offset"),
        ("Band([(2, 1)])(0, 0)", "0 <= a < b"),
        ("fit(Kernel(lambda x, y: min(x, y)), [1], [1])(0)", "not PSD, so it has no space"),
    ],
)
def test_bad_input_is_refused(text, message):
    with pytest.raises(rv.InputError, match=message):
        rv.evaluate(rv.formula(text))


def test_a_domain_includes_its_ends_and_a_quantified_point_outside_it_refutes():
    claim = "Kernel(lambda x, y: x*y, on=(0, 1))(t, 1) == t"
    assert rv.prove(claim, {"t": "[0, 1]"}).verdict == "proved"
    assert rv.prove(claim, {"t": "[0, 2]"}).verdict == "refuted"


@pytest.mark.parametrize(
    "kernel",
    [
        "Gaussian(1)/(t - 0.3217)^2",
        "Gaussian(1) + 1/(t - 0.3217)^2",
        "Gaussian(1/(t - 0.3217)^2)",
    ],
)
def test_a_kernel_is_undefined_where_its_argument_is(kernel):
    domains = {"t": "[0, 1]", "Z": rv.points(), "c": "vectors(len(Z))"}
    assert rv.prove(f"c @ gram({kernel}, Z) @ c >= 0", domains, timeout=1).verdict != "proved"
    assert rv.prove(f"psd({kernel})", {"t": "[0, 1]"}, timeout=1).verdict != "proved"


@pytest.mark.parametrize("domain", ["-1, 0", "-2, -1"])
def test_parts_must_share_an_interval(domain):
    with pytest.raises(rv.InputError, match="share no interval"):
        rv.prove(f"psd(Brownian() + Kernel(lambda x, y: -1, on=({domain})))")
