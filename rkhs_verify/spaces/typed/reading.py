"""Reads a formula with no branches as a mixture, whatever its spelling."""

from __future__ import annotations

import math
from fractions import Fraction

from rkhs_verify.expressions import arrays, binding, scalars
from rkhs_verify.expressions.algebra import Form
from rkhs_verify.expressions.errors import Undecided
from rkhs_verify.expressions.term_text import brief
from rkhs_verify.expressions.terms import Term, subterms
from rkhs_verify.spaces.typed.constants import (
    IMAGINARY,
    UNIT,
    ZERO,
    Complex,
    NoRule,
    X,
    algebra,
    is_zero,
    normal,
)
from rkhs_verify.spaces.typed.mixtures import Mixture, Mode
from rkhs_verify.spaces.typed.rational import coefficients, reciprocal

_HALF = Fraction(1, 2)


def read(term: Term) -> Mixture:
    """A mixture that equals the term wherever that is defined. Raises `NoRule` if none is found."""
    try:
        return _Reader()(term)
    except NoRule:
        # Algebra cancels sin 3x / sin x, and opens exp(2 log x).
        simpler = algebra().simplify(term)
        if simpler is term:
            raise
        return _Reader()(simpler)


def try_reading(term: Term) -> Mixture | None:
    try:
        return read(term)
    except NoRule:
        return None


class _Reader:
    def __init__(self) -> None:
        self.done = {X: Mixture.of(UNIT, Mode(1))}

    def __call__(self, term: Term) -> Mixture:
        if term not in self.done:
            self.done[term] = self._read(term) if X in term.free else Mixture.of(normal(term))
        return self.done[term]

    def _read(self, term: Term) -> Mixture:
        op, args = term.op, term.args
        if op == "add":
            return Mixture(pair for arg in args for pair in self(arg))
        if op in ("mul", "nonneg"):
            return math.prod(map(self, args[1:]), start=self(args[0]))
        if op == "div":
            return self(args[0]) * self._inverse(args[1])
        if op == "pow" and (count := whole_number(args[1])) is not None:
            return self(args[0]) ** count if count >= 0 else self._inverse(args[0]) ** -count
        if op == "exp":
            return self._exp(args[0], UNIT)
        if op in ("cosh", "sinh", "cos", "sin"):
            turn = UNIT if op.endswith("h") else IMAGINARY
            forward, backward = self._exp(args[0], turn), self._exp(args[0], -turn)
            return (forward + backward if op[0] == "c" else (forward - backward) * turn**-1) * _HALF
        if op == "sinc":
            angle = coefficients(self(args[0]))
            if all(map(is_zero, angle[1:])):
                return Mixture.of(normal(scalars.function("sinc", [*angle, ZERO][0].term())))
            return self(scalars.function("sin", args[0])) * self._inverse(args[0])
        raise NoRule(f"{brief(term)} is not made of polynomials, exponentials, sines and quotients.")

    def _inverse(self, term: Term) -> Mixture:
        """Factors are inverted one by one, so that only those of low degree need roots."""
        if term.op == "mul":
            return math.prod(map(self._inverse, term.args), start=Mixture.of(UNIT))
        if term.op == "pow" and (count := whole_number(term.args[1])) is not None and count > 0:
            return self._inverse(term.args[0]) ** count
        return reciprocal(self(term))

    def _exp(self, argument: Term, factor: Complex) -> Mixture:
        constant, rate, quad, *rest = [*coefficients(self(argument)), ZERO, ZERO, ZERO]
        if any(rest) or (quad and factor.imag):
            raise NoRule(f"The argument {brief(argument)} has too high a degree.")
        return Mixture.of((factor * constant).exp(), Mode(rate=factor * rate, quad=factor.real * quad))


def whole_number(term: Term) -> int | None:
    value = term.rational if term.op == "num" or X in term.free else normal(term).rational
    return int(value) if value is not None and value.denominator == 1 else None


def written(mixture: Mixture) -> Term:
    """The real part, as a formula. It is undefined at real centres."""
    parts = []
    for (power, centre, rate, quad), weight in mixture:
        offset = normal(X) - centre.real
        base = Complex(offset, -centre.imag if power >= 0 else centre.imag)
        top = weight * base ** abs(power) if centre.imag or power >= 0 else weight
        angle = rate.imag.term() * X
        wave = top.real.term() * scalars.function("cos", angle) - top.imag.term() * scalars.function(
            "sin", angle
        )
        value = wave * scalars.function("exp", quad.term() * X**2 + rate.real.term() * X)
        below = offset.term() ** 2 + _square(centre.imag) if centre.imag else offset.term()
        parts.append(value if power >= 0 else value / below**-power)
    return scalars.add(*parts)


def _square(value: Form) -> Term:
    return (value**2).term()


def scalar_body(formula: Term, variables: list[Term]) -> Term:
    """A lambda's body in these variables, with sums over sections written out."""
    body = binding.apply(formula, *variables)
    if any(
        part.op in ("member_value", "member_inner") and part.free & {*variables} for part in subterms(body)
    ):
        raise Undecided(
            "A formula that contains an arbitrary member has no spectrum. Use linear combinations."
        )
    done: dict[Term, Term] = {}

    def scalar(term: Term) -> Term:
        if term.free.isdisjoint(variables) or not term.args:
            return term
        if term not in done:
            if any(arg.shape for arg in term.args) and term.op in ("entry", "matmul"):
                done[term] = entry(term)
            elif any(arg.shape or arg.op == "lambda" for arg in term.args):
                raise Undecided(f"{brief(term)} is not understood as a function. Write it with scalars.")
            else:
                done[term] = binding.rebuild(term, [scalar(arg) for arg in term.args])
        return done[term]

    def entry(array: Term, *index: int) -> Term:
        op, args = array.op, array.args
        if array.free.isdisjoint(variables):
            return entry(arrays.entry(array, index[0]), *index[1:]) if index else array
        if op == "entry":
            return entry(args[0], array.data, *index)
        if op == "stack":
            return entry(args[index[0]], *index[1:])
        if op == "matmul":
            rows, columns = index[: len(args[0].shape) - 1], index[len(args[0].shape) - 1 :]
            inner = range(arrays.concrete_size(args[1].shape[0]))
            return scalars.add(*[entry(args[0], *rows, k) * entry(args[1], k, *columns) for k in inner])
        if not index:
            return scalar(array)
        if op in ("add", "scale"):
            entries = [entry(arg, *index) if arg.shape else scalar(arg) for arg in args]
            return scalars.add(*entries) if op == "add" else scalars.mul(*entries)
        if op in ("gram", "sample"):
            function = args[0].args[0] if op == "gram" else args[0]
            points = [point(each, i) for each, i in zip(args[1:], index, strict=True)]
            return scalar(binding.apply(function, *[value for each in points for value in each]))
        raise Undecided(f"{brief(array)} is not understood as a function. Write it with scalars.")

    def point(points: Term, index: int) -> list[Term]:
        if len(points.shape) == 1:
            return [entry(points, index)]
        return [entry(points, index, axis) for axis in range(arrays.concrete_size(points.shape[1]))]

    return scalar(body)
