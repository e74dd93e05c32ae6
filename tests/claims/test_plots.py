import math

import pytest


def plot(domain, curves, more=""):
    return f'[[plot]]\nname = "p"\nfor = {{ x = {domain} }}\ncurves = {{ {curves} }}\n{more}'


def test_curves_agree_with_floats_and_have_gaps_where_undefined(run):
    outcome = run(plot('"[-1, 1]"', 'root = "sqrt(x)", pole = "1/x", wave = "sin"'), plots=True)
    assert outcome.ok
    assert 100 <= len(outcome.x) <= 200
    assert (outcome.x[0], outcome.x[-1]) == (-1, 1)
    assert outcome.curves == {
        "root": [pytest.approx(math.sqrt(x)) if x >= 0 else None for x in outcome.x],
        "pole": [pytest.approx(1 / x) if x else None for x in outcome.x],
        "wave": [pytest.approx(math.sin(x)) for x in outcome.x],
    }


def test_a_few_samples_serve_when_no_figure_is_wanted(run):
    outcome = run(plot('"(0, pi]"', 'a = "x"', 'points = ["range(2)", [0.5, "sqrt(4)"]]'))
    assert len(outcome.x) == 3
    assert outcome.x[0] > 0
    assert outcome.x[-1] == math.pi
    assert outcome.points == ([0, 1], [0.5, 2])


def test_a_curve_that_the_few_samples_miss_is_still_found(run):
    assert run(plot('"[0, 1]"', 'a = "sqrt((x - 0.1)*(0.2 - x))"')).ok


def test_a_finite_domain_is_sorted_and_an_invalid_argument_is_a_gap(run):
    outcome = run(plot('[3, -1, "pi"]', 'a = "Sinc(x)(0, 0)"'))
    assert outcome.discrete
    assert outcome.x == [-1, 3, math.pi]
    assert outcome.curves["a"] == [None, pytest.approx(3 / math.pi), 1]


def test_a_curve_with_no_value_is_not_ok(run):
    outcome = run(plot("[1, 2, 3]", 'fine = "x", never = "log(-x)"'))
    assert not outcome.ok
    assert "'never'" in outcome.reason


def test_a_value_too_large_for_a_float_is_a_gap_with_a_warning(run):
    outcome = run(plot("[0, 1, 1000]", 'a = "exp(x)"'))
    assert outcome.curves["a"][2] is None
    assert "too large" in outcome.warnings[0]
