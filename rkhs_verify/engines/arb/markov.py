"""Gram matrices of p(r)·exp(−cr) on the line, such as Matérn's at half-integer ν, in O(n) operations.

The vector (rᵐe^{−cr}/m!) moves along the line by a triangular matrix T(r), with T(r + s) = T(r)T(s). So on
sorted points, all that elimination carries from one point to the next is one small matrix.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise, zip_longest

from flint import arb, arb_mat

from rkhs_verify.engines.arb import scalars
from rkhs_verify.engines.arb.solvers import Solver, exhausted
from rkhs_verify.engines.walker import Imprecise, Rows, Vector
from rkhs_verify.expressions.limits import checkpoint
from rkhs_verify.expressions.scalars import add, function
from rkhs_verify.expressions.terms import ONE, ZERO, Term

_MAX_DEGREE = 8
_MAX_DEPTH = 40


@dataclass(frozen=True)
class Decay:
    """(Σ aₘrᵐ)·exp(rate·r), for r = x − y > 0."""

    coefficients: tuple[Term, ...]
    rate: Term = ZERO

    def monomial(self, degree: int) -> Term | None:
        """a, if this is a·r^degree."""
        plain = self.rate is ZERO and self.coefficients[:-1] == (ZERO,) * degree
        return self.coefficients[-1] if plain else None


class _OtherForm(Exception):
    pass


def decay_of(formula: Term) -> Decay | None:
    """The kernel's formula below the diagonal, if it has this form."""
    body, x, y = formula.args
    known = {x - y: Decay((ZERO, ONE)), y - x: Decay((ZERO, -ONE))}

    def read(term: Term, depth: int) -> Decay:
        if term not in known:
            if term.free.isdisjoint((x, y)):
                return Decay((term,))
            if depth > _MAX_DEPTH or term.op not in ("add", "mul", "div", "pow", "abs", "sqrt", "exp"):
                raise _OtherForm
            known[term] = _combine(term, [read(arg, depth + 1) for arg in term.args])
        return known[term]

    try:
        return read(body, 0)
    except _OtherForm:
        return None


def _combine(term: Term, parts: list[Decay]) -> Decay:
    first, last = parts[0], parts[-1]
    if term.op == "mul":
        return reduce(_product, parts)
    if term.op == "add" and all(part.rate is first.rate for part in parts):
        columns = zip_longest(*[part.coefficients for part in parts], fillvalue=ZERO)
        return Decay(tuple(add(*column) for column in columns), first.rate)
    if term.op == "div" and (divisor := last.monomial(0)) is not None:
        return _product(first, Decay((1 / divisor,)))
    if term.op == "pow" and term.args[1].rational in range(1, _MAX_DEGREE + 1):
        return reduce(_product, [first] * int(term.args[1].data))
    if term.op in ("abs", "sqrt") and (slope := first.monomial(1 if term.op == "abs" else 2)) is not None:
        return Decay((ZERO, function(term.op, slope)))
    if term.op == "exp" and (slope := first.monomial(1)) is not None:
        return Decay((ONE,), slope)
    raise _OtherForm


def _product(left: Decay, right: Decay) -> Decay:
    coefficients = [ZERO] * (len(left.coefficients) + len(right.coefficients) - 1)
    if len(coefficients) > _MAX_DEGREE + 1:
        raise _OtherForm
    for i, a in enumerate(left.coefficients):
        for j, b in enumerate(right.coefficients):
            if a is not ZERO and b is not ZERO:
                coefficients[i + j] += a * b
    return Decay(tuple(coefficients), left.rate + right.rate)


@dataclass(frozen=True)
class _Step:
    index: int
    move: arb_mat
    """T over the gap from the point before."""
    pivot: arb
    gain: arb_mat
    """The column of L below this point is u'T(r) times this."""


class Markov(Solver):
    """Such a Gram matrix on distinct points, plus a diagonal. The sum is positive definite."""

    def __init__(self, coefficients: Vector, rate: arb, points: Vector, noise: Vector) -> None:
        self._reader = arb_mat([[a * math.factorial(m) for m, a in enumerate(coefficients)]])
        self._rate, self._points, self._noise = rate, points, noise

    def _move(self, gap: arb) -> arb_mat:
        order = self._reader.ncols()
        terms = [(self._rate * gap).exp()]
        for power in range(1, order):
            terms.append(terms[-1] * gap / power)
        return arb_mat([terms[row::-1] + [scalars.ZERO] * (order - row - 1) for row in range(order)])

    @cached_property
    def _steps(self) -> list[_Step]:
        points, reader, order = self._points, self._reader, self._reader.ncols()
        indices = sorted(range(len(points)), key=lambda index: points[index].mid())
        gaps = [points[after] - points[before] for before, after in pairwise(indices)]
        if not all(gap > scalars.ZERO for gap in gaps):
            raise Imprecise("Two points are too close for the precision tried.", curable=True)
        start, column = arb_mat([[1]] + [[0]] * (order - 1)), reader.transpose()
        explained = arb_mat(order, order)
        steps: list[_Step] = []
        for index, gap in zip(indices, [scalars.ZERO, *gaps], strict=True):
            checkpoint()
            move = self._move(gap)
            explained = move * explained * move.transpose()
            rest = start - explained * column
            pivot = (reader * rest)[0, 0] + self._noise[index]
            if not pivot > scalars.ZERO:
                raise exhausted([step.pivot.rel_accuracy_bits() for step in steps], len(points))
            gain = rest / pivot
            explained += gain * rest.transpose()
            steps.append(_Step(index, move, pivot, gain))
        return steps

    def _forward(self, right: Rows) -> list[arb_mat]:
        """The rows of L⁻¹B, in the order of the points."""
        carried = arb_mat(self._reader.ncols(), len(right[0]))
        rows = []
        for step in self._steps:
            checkpoint()
            carried = step.move * carried
            rows.append(arb_mat([right[step.index]]) - self._reader * carried)
            carried += step.gain * rows[-1]
        return rows

    def form(self, left: Vector, right: Vector) -> arb:
        rows = self._forward([[u, v] for u, v in zip(left, right, strict=True)])
        terms = (row[0, 0] * row[0, 1] / step.pivot for row, step in zip(rows, self._steps, strict=True))
        return sum(terms, scalars.ZERO)

    def solve(self, right: Rows) -> Rows:
        rows, solution = self._forward(right), list(right)
        carried, column = arb_mat(self._reader.ncols(), len(right[0])), self._reader.transpose()
        for step in reversed(self._steps):
            checkpoint()
            row = rows.pop() / step.pivot - step.gain.transpose() * carried
            carried = step.move.transpose() * (carried + column * row)
            solution[step.index] = row.entries()
        return solution

    def det(self) -> arb:
        return math.prod((step.pivot for step in self._steps), start=scalars.ONE)
