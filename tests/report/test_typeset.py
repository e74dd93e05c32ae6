import re
from fractions import Fraction
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rkhs_verify as rv
from rkhs_verify.expressions.typeset import typeset
from rkhs_verify.expressions.typeset_boxes import latex_text, mathml

SIGNS = str.maketrans({"−": "-", "⋅": "*", "×": "*", "=": "==", "≤": "<="})


def read(element):
    """MathML as Python. Only a fraction's halves and an exponent get brackets that the page does not show."""
    parts = [read(child) for child in element]
    match element.tag:
        case "mfrac":
            return f"(({parts[0]})/({parts[1]}))"
        case "msup":
            return f"{parts[0]}**({parts[1]})"
        case "mspace":
            return "*"
    return " ".join(parts) or (element.text or "").translate(SIGNS)


def shown(text):
    return read(ElementTree.fromstring(f"<p>{mathml(typeset(rv.formula(text)))}</p>"))


def value(text):
    exact = re.sub(r"[\d.]+(e-?\d+)?", r"Fraction('\g<0>')", text.replace("^", "**").replace("\xa0", " "))
    try:
        return eval(exact, {"Fraction": Fraction, "a": Fraction(3, 7), "b": Fraction(-5), "c": Fraction(11)})
    except ZeroDivisionError:
        return None


def joined(parts, operators):
    return st.builds("({} {} {})".format, parts, st.sampled_from(operators), parts)


numbers = st.recursive(
    st.sampled_from(["a", "b", "c", "2", "0.25", "3e-9", "1e20", "1234.5"]),
    lambda parts: (
        joined(parts, "+-*/")
        | parts.map("(-{})".format)
        | st.builds("({}^{})".format, parts, st.sampled_from(["2", "-1", "(1 + 2)"]))
    ),
    max_leaves=8,
)
statements = st.recursive(
    joined(numbers, ["<", "<=", "=="]),
    lambda parts: joined(parts, ["and", "or"]) | parts.map("(not {})".format),
    max_leaves=4,
)


@settings(max_examples=150)
@given(numbers | statements)
def test_the_page_reads_as_the_formula_does(text):
    assert value(shown(text)) == value(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a - (b - c)", r"a - \left( b - c \right)"),
        ("(-a)^2", r"{\left( - a \right)}^{2}"),
        ("(a^b)^c", r"{\left( {a}^{b} \right)}^{c}"),
        ("(a/b)^2", r"{\left( \frac{a}{b} \right)}^{2}"),
        ("2*(1/3)", r"2 \cdot \frac{1}{3}"),
        ("f*(a + b)", r"f \cdot \left( a + b \right)"),
        ("1/t - 1/t", r"\frac{1}{t} - \frac{1}{t}"),
        ("sum(t for t in X)*a", r"\left( \sum_{t \in X} \, t \right) \, a"),
        ("t in [1, 2]", r"t \in \left\{ 1 , 2 \right\}"),
        ("norm(f - fhat, L2)", r"{\left\Vert f - \hat{f} \right\Vert}_{{L}^{2}}"),
        ("not member(f, k)", r"f \notin {\mathcal{H}}_{k}"),
    ],
)
def test_notation_in_a_notebook(text, expected):
    assert rv.formula(text)._repr_latex_() == rf"$\displaystyle {expected}$"


def test_a_negative_number_is_bracketed_only_where_it_must_be():
    t = rv.parameter("t")
    assert (-2 * t)._repr_latex_() == r"$\displaystyle - 2 \, t$"
    assert r"\left( - 2 \right)" in (t * -2)._repr_latex_()
    assert r"\left( - 2 \right)" in ((-2) ** t)._repr_latex_()


def test_a_name_that_shadows_a_word_loses_its_notation():
    assert "<msqrt>" in mathml(typeset(rv.formula("sqrt(t)")))
    assert "<msqrt>" not in mathml(typeset(rv.formula("sqrt(t)"), bound={"sqrt"}))


def test_a_verdict_shows_its_statement_and_witness():
    alpha = rv.parameter("alpha")
    text = rv.prove(alpha**2 > 0, {alpha: "[-1, 1]"})._repr_latex_()
    assert r"\textbf{refuted}} & {\alpha}^{2} > 0" in text
    assert r"\text{witness}} & \alpha = 0" in text


def test_text_holds_no_latex_command():
    assert latex_text(r"$\href{a}%") == r"\$\backslash \text{href}\{\text{a}\}\%"
