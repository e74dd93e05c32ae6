"""Identities between generators that the normal form does not apply by itself."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

from rkhs_verify.expressions.algebra import polynomials as poly
from rkhs_verify.expressions.algebra.division import grouped
from rkhs_verify.expressions.algebra.elimination import Rows
from rkhs_verify.expressions.algebra.forms import Form
from rkhs_verify.expressions.algebra.generators import Generator, Kind, Polynomial
from rkhs_verify.expressions.terms import Term

_MAX_SUBSETS = 2_000
_MAX_COMPARED = 40


def exponentials_cancel(form: Form, normal: Callable[[Term], Form]) -> bool:
    """Whether the numerator is 0 once exponents over different denominators are compared as forms."""
    moving = {g for g in poly.generators_of(form.top) if g.kind in (Kind.EXP, Kind.WAVE)}
    if len(form.top) > _MAX_COMPARED or not any(g.term.op == "div" and g.term.free for g in moving):
        return False
    groups: list[tuple[list[Form], Polynomial]] = []
    for monomial, value in form.top.items():
        exponents = [
            Form.sum(normal(g.term) * e for g, e in monomial if g.kind is kind)
            for kind in (Kind.EXP, Kind.WAVE)
        ]
        rest = {frozenset(pair for pair in monomial if pair[0] not in moving): value}
        for known, total in groups:
            if all((a - b).is_zero for a, b in zip(known, exponents, strict=True)):
                poly.accumulate(total, rest)
                break
        else:
            groups.append((exponents, rest))
    return not any(total for _, total in groups)


def _generator_of(atom: Form) -> Generator:
    (generator,) = atom.generators
    return generator


@dataclass
class Roots:
    """Atoms whose k-th elementary symmetric polynomial is `elementary(k)`."""

    atoms: list[Form]
    elementary: Callable[[int], Form]

    def __call__(self, form: Form) -> Form:
        """Rewrites a numerator that is symmetric in the atoms, by the fundamental theorem."""
        axes = list(map(_generator_of, self.atoms))
        if not form.generators.issuperset(axes):
            return form
        rest, parts = form.top, []
        while rest:
            degrees, coefficient = max(grouped(rest, axes).items(), key=lambda pair: pair[0])
            steps = [int(a - b) for a, b in itertools.pairwise((*degrees, 0))]
            used = [(order, step) for order, step in enumerate(steps, 1) if step]
            if any(step < 0 or math.comb(len(axes), order) > _MAX_SUBSETS for order, step in used):
                return form
            expanded = poly.product(poly.power(_symmetric(axes, order), step) for order, step in used)
            rest = poly.add(rest, poly.multiply(expanded, coefficient), -1)
            parts.append((coefficient, used))
        values = (math.prod((self.elementary(k) ** n for k, n in used), start=Form(c)) for c, used in parts)
        return Form.sum(values) * Form(poly.UNITY, form.below)


def _symmetric(axes: list[Generator], order: int) -> Polynomial:
    subsets = itertools.combinations(axes, order)
    return {frozenset((axis, 1) for axis in subset): poly.UNITY[poly.EMPTY] for subset in subsets}


@dataclass
class SquareRoot:
    """A symmetric matrix S of atoms with S S = `square`."""

    root: Rows
    square: Callable[[], Rows]

    def __call__(self, form: Form) -> Form:
        """Replaces each Sᵢᵢ Sᵢⱼ with i ≤ j, which occurs in the equation for entry (i, j) and no other."""
        present = form.generators
        for i, row in enumerate(self.root):
            if _generator_of(row[i]) not in present:
                continue
            for j in range(i, len(row)):
                if _generator_of(row[j]) in present:
                    form = self._replace(form, i, j)
        return form

    def _replace(self, form: Form, i: int, j: int) -> Form:
        (lead,) = (self.root[i][i] * self.root[i][j]).top
        multiple: Polynomial = {}
        for monomial, value in form.top.items():
            exponents = dict(monomial)
            if all(exponents.get(generator, 0) >= count for generator, count in lead):
                exponents |= {generator: exponents[generator] - count for generator, count in lead}
                multiple[frozenset(pair for pair in exponents.items() if pair[1])] = value
        if not multiple:
            return form
        excess = (
            Form.sum(a * b for a, b in zip(self.root[i], self.root[j], strict=True)) - self.square()[i][j]
        )
        result: Form = form - Form(multiple, form.below) * excess
        return result
