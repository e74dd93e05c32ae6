"""Closed forms with symbols: cases where the symbols leave a question open, and the algebra of fits."""

import pytest
import sympy

import rkhs_verify as rv


@pytest.mark.parametrize("value", ["-3", "-1/2", "0", "3/4", "3/2", "5"])
@pytest.mark.parametrize(
    "formula",
    ["inner(lambda x: sin(a*x)/(pi*x), section(Sinc(2), 1), L2)", "norm(lambda x: sinc(x)^2*cos(a*x), L2)^2"],
)
def test_each_case_of_a_form_matches_the_value_there(formula, value):
    there = rv.exact(formula).subs(sympy.Symbol("a", real=True), sympy.Rational(value))
    assert float(there) == pytest.approx(float(rv.evaluate(formula, at={"a": value})), abs=1e-14)


def test_a_case_with_no_value_is_left_out():
    assert rv.exact("norm(section(Sinc(2), 0), Sinc(a))^2") == 2 / sympy.pi


def test_a_fit_to_a_section_at_a_training_point_has_the_sections_norm():
    k, X = rv.Sinc(rv.parameter("a")), range(-10, 11, 2)
    fitted = rv.fit(k, X, rv.sample(rv.section(k, 0), X))
    assert rv.exact(rv.norm(fitted, rv.L2) ** 2) == sympy.Symbol("a", real=True) / sympy.pi


@pytest.mark.parametrize(
    "formula",
    [
        "1/(x - x) if x > 1 else 0",
        "1 if s > 0 else Gaussian(s)(0, 1)",
        "1 if s > 0 else norm(lambda x: 1, L2)",
    ],
)
def test_an_undefined_branch_gets_no_value_and_does_not_make_the_whole_undefined(formula):
    with pytest.raises(rv.Undecided, match="branch"):
        rv.exact(formula)


@pytest.mark.parametrize(
    "kernel",
    ["Gaussian(s)", "Kernel(lambda x, y: exp(-(x - y)^2/(2*s^2)))", "Radial(lambda r: exp(-(r/s)^2/2))"],
)
def test_a_gram_matrix_is_exact_in_its_scale(kernel):
    off = sympy.exp(-2 / sympy.Symbol("s", real=True) ** 2)
    assert rv.exact(f"gram({kernel}, [0, 2])") == sympy.Matrix([[1, off], [off, 1]])


def test_a_case_with_an_invalid_argument_is_left_out():
    s = sympy.Symbol("s", real=True)
    assert rv.exact("norm(section(Gaussian(s), 0), L2)^2") == sympy.sqrt(sympy.pi) * s


def test_a_function_is_exact_at_a_zero_of_its_numerator():
    assert rv.exact("(lambda x: exp(-(x - 1)^2/s^2))(1)") == 1


@pytest.mark.parametrize("formula", ["Kernel(lambda x, y: x/(x + s))(0, 1)", "(lambda x: x/(x + s))(0)"])
def test_no_form_is_given_where_a_symbol_would_change_a_limit(formula):
    # The value is 0, except at s = 0, where it is the limit 1.
    with pytest.raises(rv.Undecided, match="0/0"):
        rv.exact(formula)
