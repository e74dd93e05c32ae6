from rkhs_verify.expressions.term_text import term_text
from rkhs_verify.expressions.terms import variable


def test_two_minus_signs_cancel():
    x, y = variable("x"), variable("y")
    assert term_text(-(-2 * x / y)) == "2*x/y"
    assert term_text(y - -2 * x * y) == "y + 2*x*y"
    assert term_text(-((-2 * x + 1) * y)) == "-(-2*x + 1)*y"
