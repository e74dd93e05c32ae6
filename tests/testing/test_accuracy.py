import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import rkhs_verify as rv
from rkhs_verify.testing import assert_digits, correct_digits


def test_numpys_pinv_has_one_digit_on_oversampled_points():
    def sinc(x, y):
        return 2 / np.pi * np.sinc(2 * (x - y) / np.pi)

    X = np.arange(-5, 6) / 4
    gram, samples = sinc(X[:, None], X), sinc(X, 5)
    # The cut-off is spelt out, so that a new default in NumPy does not change this test.
    computed = samples @ np.linalg.pinv(gram, rcond=1e-15) @ samples
    energy = rv.norm(rv.project(rv.section(rv.Sinc(2), 5), rv.Sinc(2), X), rv.L2) ** 2
    accuracy = correct_digits(computed, energy)
    assert accuracy.digits < 2
    with mpmath.workdps(60):
        exact = mpmath.matrix([[mpmath.sinc(2 * (x - y)) for x in X] for y in X])
        spectrum = mpmath.eigsy(exact, eigvals_only=True)
    assert accuracy.condition == pytest.approx(float(max(spectrum) / min(spectrum)), rel=1e-4)
    with pytest.raises(AssertionError, match=r"(?s)correct digits, at a condition number.*needs 6.*0\.61588"):
        assert_digits(computed, energy, 6)


@pytest.mark.parametrize("places", [1, 5, 12])
def test_digits_count_the_relative_error(places):
    accuracy = correct_digits(math.pi * (1 + 10.0**-places), rv.pi)
    assert accuracy.digits == pytest.approx(places, abs=0.01)
    assert accuracy.condition is None


def test_the_condition_of_a_singular_matrix_skips_its_zeros():
    rows = [[3, 0, 0], [0, Fraction(1, 10**12), 0], [0, 0, 0], [0, 0, 0]]
    accuracy = assert_digits(np.linalg.pinv(np.array(rows, dtype=float)), rv.pinv(rv.matrix(rows)), 14)
    assert accuracy.condition == pytest.approx(3e12)


def test_tiny_eigenvalues_are_lost_only_entry_by_entry():
    X = np.arange(10) / 16
    computed = np.linalg.eigvalsh(np.exp(-((X[:, None] - X) ** 2) / 2))
    spectrum = rv.eigenvalues(rv.gram(rv.Gaussian(1), X))
    assert assert_digits(computed[::-1], spectrum, 13).entry_digits == 0
    with pytest.raises(AssertionError, match="in each entry"):
        assert_digits(computed[::-1], spectrum, 1, entrywise=True)
    with pytest.raises(AssertionError, match="reverse order"):
        assert_digits(computed, spectrum, 13)


def test_the_values_of_a_fit_at_a_parameter():
    X, y, Z, scale = np.array([0.0, 1, 3]), np.array([1.0, -2, 4]), np.array([0.5, 2]), rv.parameter("s")
    gram, cross = (np.exp(-np.abs(A[:, None] - X) / 2) for A in (X, Z))
    fitted = rv.sample(rv.fit(rv.Matern("1/2", scale), X, y), Z)
    accuracy = assert_digits(cross @ np.linalg.solve(gram, y), fitted, 13, at={scale: 2})
    assert accuracy.condition == pytest.approx(np.linalg.cond(gram))


@pytest.mark.parametrize(
    ("computed", "description", "digits"),
    [
        (math.nan, "1", 0),
        (0.0, "exp(-2000)", 0),
        (0.5, "1/2", 17),
        (1e-9, "sin(pi)", 9),
        (1e308, "10^400", 0),
    ],
)
def test_values_at_the_edges(computed, description, digits):
    assert correct_digits(computed, description).digits == pytest.approx(digits, abs=0.01)


def test_bad_input():
    with pytest.raises(rv.InputError, match=r"shape \(2, 1\).*shape \(2,\)"):
        correct_digits([[1.0], [2.0]], [1, 2])
    with pytest.raises(rv.InputError, match="real floats"):
        correct_digits(1j, 1)
    with pytest.raises(rv.InputError, match="minimum=0"):
        assert_digits(1.0, 1, 0)
