"""The meaning of formulas: what is defined, what takes a limit, and what short-circuits."""

import pytest

import rkhs_verify as rv


@pytest.mark.parametrize(
    "statement",
    [
        "(lambda x: sin(x)/x)(0) == 1",
        "[(1 - cos(x))/x^2 for x in [0]] == [1/2]",
        "sample(lambda x: sin(2*x)/x, [0]) == [2]",
        "Kernel(lambda x, y: sin(x - y)/(x - y))(3, 3) == 1",
        "1 > 0 or 1/0 > 0",
        "not (1 < 0 and 1/0 > 0)",
        "(1 if pi > 3 else sqrt(-1)) == 1",
        "not member(sin, L2) or norm(sin, L2) > 0",
        "[1, 2] != [1, 2, 3]",
        "[*[1, 2], 3][-1] == 3",
        "[1, 2] + 1 == [2, 3] and 2*[1, 2] == [2, 4]",
        "matrix([[1, 2], [3, 4]])[:, 1] == [2, 4]",
        "{i: i^2 for i in range(3)}[2] == 4",
        "[a + b for a, b in zip([1, 2], [3, 4])] == [4, 6]",
        "range(0, 1, 1/3) == [0, 1/3, 2/3] and range(3, 0, -2) == [3, 1]",
        "-2^2 == -4 and 2^3^2 == 512",
        "sin + cos == (lambda x: cos(x) + sin(x))",
        "dist((0, 0), (3, 4)) == 5",
        "Gaussian(1) * Gaussian(1) == Gaussian(1/sqrt(2))",
    ],
)
def test_true(statement):
    assert rv.prove(statement).verdict == "proved"


@pytest.mark.parametrize(
    "statement",
    [
        "0*(1/0) == 0",
        "0/0 == 1",
        "(lambda x: 1)(1/0) == 1",
        "len([1/0]) == 1",
        "[1, sqrt(-1)][0] == 1",
        "[1, log(0)] != [1]",
        "{0: 1, 1: 1/0}[0] == 1",
        "not (1/0 > 0)",
        "1/0 > 0 or 1 > 0",
        "any([1 > 0, 1/0 > 0])",
        "(lambda x: abs(x)/x)(0) == 1",
        "(lambda x: (x if x != 0 else 0)/x)(0) == 1",
        "(0*(lambda x: 1/x))(0) == 0",
        "0*norm(section(Sinc(2), 0), Sinc(1)) == 0",
        "rank(matrix([[1/0]])) <= 1",
        "Polynomial(0, 1)(1/0, 0) == 1",
    ],
)
def test_a_dropped_part_that_is_undefined_is_never_proved(statement):
    assert rv.prove(statement).verdict in ("refuted", "undecided")


def test_a_name_fixed_by_at_takes_a_limit_too():
    assert rv.prove("sin(t)/t == 1", at={"t": 0}).verdict == "proved"


def test_a_number_named_gamma_leaves_the_function_callable():
    assert rv.prove("gamma(gamma) == 2", at={"gamma": 3}).verdict == "proved"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[1, 2]*[3, 4]", "between two arrays"),
        ("[1, 2][2]", "past the end"),
        ("Brownian()(-1, 1)", "outside the domain"),
        ("9^9^9", "limit"),
        ("range(10^9)", "limit"),
        ("(lambda f: f(f))(lambda f: f(f))", "limit"),
        ("oo + 1", "not a number"),
        ("Gaussian(1, dims=2)(0, 0)", "Did you mean 'dim'"),
    ],
)
def test_bad_input(text, message):
    with pytest.raises(rv.InputError, match=message):
        rv.evaluate(text)


@pytest.mark.parametrize(
    "statement",
    [
        "(t - t)/(t - t) == 1",
        "floor(t)/floor(t) == 1",
        "(t - 1/7) % (t - 1/7) == 0",
        "(t - 1/7) // (t - 1/7) == 1",
    ],
)
def test_a_division_by_zero_with_no_limit_refutes(statement):
    assert rv.prove(statement, {"t": "[1/10, 1/2]"}).verdict == "refuted"


@pytest.mark.parametrize("base", ["0", "(-2)"])
def test_a_power_of_a_base_that_is_not_positive_has_no_series(base):
    assert rv.prove(f"(lambda x: x*{base}^x/x)(0) == 1").verdict != "proved"


def test_a_limit_at_the_end_of_a_domain_does_not_cross_a_branch():
    statement = "(t if t >= 0 else 2*t)/t == 1"
    assert rv.prove(statement, {"t": "[0, 1]"}, timeout=1).verdict != "proved"
    assert rv.prove(statement, {"t": "(0, 1]"}).verdict == "proved"


@pytest.mark.parametrize(
    ("statement", "at"), [("(exp(t) - b)/t == 1", {"b": 1}), ("b/t == 1", {"b": "sin(t)"})]
)
def test_a_limit_moves_only_the_quantified_name(statement, at):
    assert rv.prove(statement, {"t": [0]}, at=at).verdict == "proved"


def test_functions_of_two_variables_are_compared():
    assert rv.prove("(lambda x, y: x*y) == (lambda x, y: y*x)").verdict == "proved"
    assert rv.prove("(lambda x, y: x) == (lambda x, y: y)").verdict == "refuted"


def test_a_long_product_stops_at_the_limit():
    with pytest.raises(rv.InputError, match="1,000,000 digits"):
        rv.evaluate("prod(2^999999 for i in range(2000))")


@pytest.mark.parametrize(
    "statement",
    [
        "(lambda x: abs(x)/x)((t - 1/7)^2) == 1",
        "(lambda x, y: x/y)(t - 1/7, t - 1/7) == 1",
        "(lambda x: (t - 1/7)/x)(t - 1/7) == 1",
        "(lambda x: x/(t - 1/7))(0) == 0",
        "(lambda x, y: abs(x - y)/(x - y))((t - 1/7)^2, 0) == 1",
        "(lambda x, y: x/(x - y))(t - 1/7, 0) == 1",
        "(t - 1/7)/[t - 1/7] == [1]",
        "((lambda x: abs(x))/(lambda x: x))((t - 1/7)^2) == 1",
        "sample(lambda x: abs(x)/x, [(t - 1/7)^2])[0] == 1",
    ],
)
def test_a_limit_along_the_arguments_path_is_not_the_functions_limit(statement):
    assert rv.prove(statement, {"t": ["1/7"]}).verdict == "refuted"
    assert rv.prove(statement, {"t": "[0, 1]"}, timeout=1).verdict != "proved"
    assert rv.prove(statement, {"t": "[1/2, 1]"}).verdict == "proved"


@pytest.mark.parametrize(
    "statement",
    [
        "(lambda x: (exp(x) - 1)/x)(t^2) > 0",
        "(lambda x, y: (exp(x - y) - 1)/(x - y))(t, 1/2) > 0",
        "(lambda x, y: sin(x - y)/(x - y))(t, 1/2) > 0",
    ],
)
def test_a_functions_own_limit_holds_along_any_path(statement):
    assert rv.prove(statement, {"t": "[-1, 1]"}).verdict == "proved"


@pytest.mark.parametrize("body", ["(lambda u, v: u/(u + v))(x, 0)", "(lambda u: abs(u)/u)(x^2)"])
def test_a_function_that_is_undefined_at_a_point_is_no_member(body):
    assert rv.prove(f"(lambda x: {body})(0) == 1").verdict == "refuted"
    assert rv.prove(f"member(lambda x: {body}, Polynomial(1, 1))").verdict != "proved"


@pytest.mark.parametrize(
    "series",
    [
        "sum(sin(pi*t)/(t - n) for n in range(3))",
        "(lambda x: sum(sin(pi*x)/(x - n) for n in range(3)))(t)",
        "sum((lambda n: lambda x: sin(pi*x)/(x - n))(m)(t) for m in range(3))",
    ],
)
def test_the_index_of_a_cardinal_series_stays_fixed_in_its_limit(series):
    assert rv.prove(f"{series} == pi", {"t": [0, 2]}).verdict == "proved"
    assert rv.prove(f"{series} == -pi", at={"t": 1}).verdict == "proved"
    assert rv.prove(f"{series} > 0", {"t": "[-1/4, 1/4]"}).verdict == "proved"


@pytest.mark.parametrize(
    ("statement", "domains", "case"),
    [
        ("(lambda x: t/(x + t))(0) == 1", {"t": "[-1, 1]"}, {"t": [0]}),
        ("(len(Z) - 12)/(len(Z) - 12) == 1", {"Z": "points()"}, {"Z": ["range(12)"]}),
        ("u[0]/u[0] == 1", {"u": "vectors(9)"}, {"u": ["range(9)"]}),
        ("q(0)/q(0) == 1", {"q": "members(Polynomial(1, 1))"}, {"q": ["lambda x: x"]}),
    ],
)
def test_a_case_with_no_limit_keeps_its_domain_unproved(statement, domains, case, monkeypatch):
    assert rv.prove(statement, domains | {"r": [1]} | case).verdict == "refuted"
    monkeypatch.setattr("rkhs_verify.prover.ladder._FIRST_CASES", 0)
    assert rv.prove(statement, domains, timeout=1).verdict != "proved"


@pytest.mark.parametrize(
    "statement",
    [
        "Kernel(lambda x, y: x/y)(t, t) == 1",
        "gram(Kernel(lambda x, y: t^2/(x*y)), [t])[0, 0] == 1",
        "section(Kernel(lambda x, y: abs(x)/x), 1)(t^2) == 1",
    ],
)
def test_a_kernel_takes_its_limit_in_its_own_points(statement):
    assert rv.prove(statement, {"t": [0]}).verdict == "refuted"
    assert rv.prove(statement, {"t": "[-1/3, 1]"}, timeout=1).verdict != "proved"
    assert rv.prove(statement, {"t": "[1/2, 1]"}).verdict == "proved"


def test_a_name_from_a_finite_set_stays_fixed_while_one_from_an_interval_moves():
    assert rv.prove("abs(sin(pi*t)/(t - n)) <= 4", {"n": [0, 1], "t": "[0, 2]"}).verdict == "proved"
    assert rv.prove("abs(sin(pi*t)/(t - n)) < pi", {"n": [1], "t": "[0, 2]"}).witness == {"n": "1", "t": "1"}
