"""‖f‖² = ‖Pf‖² + ‖(I − P)f‖², with each term evaluated by itself, so that no algebra can cancel them."""

from fractions import Fraction

import mpmath
from hypothesis import example, given, settings
from hypothesis import strategies as st

import rkhs_verify as rv
from rkhs_verify.strategies import kernels, members, point_sets

DIGITS = 40
PAPER_POINTS = list(range(-10, 11, 2))
PAPER_TARGET = rv.section(rv.Sinc(2), 0)


def energies(f, fitted, space):
    """For each of ‖f‖², ‖f̂‖² and ‖f − f̂‖², the two ends of its enclosure."""
    enclosures = [rv.evaluate(rv.norm(g, space) ** 2, digits=DIGITS) for g in (f, fitted, f - fitted)]
    return [[Fraction(e.value) + sign * Fraction(e.radius) for sign in (-1, 1)] for e in enclosures]


def adds_up(whole, first, second):
    return first[0] + second[0] <= whole[1] and whole[0] <= first[1] + second[1]


def alphas(low, high):
    return st.fractions(Fraction(low), Fraction(high), max_denominator=50)


@given(alphas(2, 4), point_sets(max_size=6), members(rv.Sinc(2), max_terms=3))
@example(Fraction(9, 4), PAPER_POINTS, PAPER_TARGET)
@example(Fraction(2), [1, 1, 3, 1], PAPER_TARGET)
@example(Fraction(5, 2), [1 + Fraction(i, 10**12) for i in range(5)], PAPER_TARGET)
def test_pythagoras_holds_in_every_band_that_contains_f(alpha, X, f):
    assert adds_up(*energies(f, rv.fit(rv.Sinc(alpha), X, rv.sample(f, X)), rv.L2))


@settings(max_examples=12)
@given(st.data(), st.integers(1, 2))
def test_pythagoras_holds_in_any_space(data, dim):
    k = data.draw(kernels(dim=dim, max_terms=1))
    f, X = data.draw(members(k, max_terms=3)), data.draw(point_sets(dim=dim, max_size=5, offsets=False))
    assert adds_up(*energies(f, rv.project(f, k, X), k))


@given(alphas("1/2", "99/50"), point_sets(max_size=5))
@example(Fraction(3, 2), PAPER_POINTS)
def test_below_the_band_the_identity_fails_and_turns_round(alpha, X):
    # With f the section at a sample point, ⟨f, f̂⟩ = f̂(x) = f(x) = ‖f‖², whatever the other points are.
    f = rv.section(rv.Sinc(2), X[0])
    target, estimate, error = energies(f, rv.fit(rv.Sinc(alpha), X, rv.sample(f, X)), rv.L2)
    assert not adds_up(target, estimate, error)
    assert adds_up(estimate, target, error)


@given(alphas(2, 4), point_sets(max_size=4, offsets=False), st.integers(-5, 5))
def test_the_projections_energy_agrees_with_a_plain_solve(alpha, X, centre):
    f = rv.section(rv.Sinc(2), centre)
    energy = rv.evaluate(rv.norm(rv.project(f, rv.Sinc(alpha), X), rv.L2) ** 2, digits=DIGITS)
    with mpmath.workdps(300):
        a, *distinct = (mpmath.mpf(x.numerator) / x.denominator for x in (alpha, *set(X)))
        gram = mpmath.matrix([[a * mpmath.sinc(a * (x - y)) / mpmath.pi for x in distinct] for y in distinct])
        samples = mpmath.matrix([2 * mpmath.sinc(2 * (x - centre)) / mpmath.pi for x in distinct])
        assert energy.contains(mpmath.fdot(samples, mpmath.lu_solve(gram, samples)))
