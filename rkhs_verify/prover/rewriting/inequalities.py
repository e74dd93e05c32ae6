"""Shows a form to be ≥ 0 as a non-negative combination of squared norms and Cauchy–Schwarz gaps."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

from rkhs_verify.expressions import scalars
from rkhs_verify.expressions.algebra import Form
from rkhs_verify.expressions.limits import checkpoint
from rkhs_verify.expressions.terms import Term, num
from rkhs_verify.prover.rewriting.cone import combination
from rkhs_verify.prover.rewriting.families import Gram, families
from rkhs_verify.prover.rewriting.rewriter import Rewriter

Monomial = tuple[tuple[Term, Fraction], ...]
Weights = dict[int, Fraction]
Facts = dict[Form, str]
_MAX_MONOMIALS = 400
_MAX_MULTIPLIERS = 5
_MAX_SQUARINGS = 2
_RATIOS = tuple(Fraction(sign * p, q) for sign in (1, -1) for p, q in ((2, 1), (1, 2), (3, 1), (1, 3)))


class Inequalities:
    def __init__(self, rewriter: Rewriter) -> None:
        self.rewriter, self.algebra = rewriter, rewriter.algebra
        self.used: dict[str, None] = {}

    @cached_property
    def _families(self) -> list[tuple[str, Gram]]:
        return [(name, gram) for name, gram in families(self.rewriter) if gram]

    def positive(self, form: Form) -> bool:
        if self.algebra.signs_of(form) == {1} or form in self.rewriter.positive:
            self.used["a positive number"] = None
            return True
        constant = _sparse(form.numerator).get((), 0)
        return constant > 0 and self.nonnegative(form - Fraction(constant) / 10**60)

    def nonnegative(self, form: Form, squarings: int = _MAX_SQUARINGS) -> bool:
        if self.algebra.vanishes(form) or self.algebra.signs_of(form) <= {0, 1}:
            return True
        cleared = self._cleared(form)
        if cleared is None or cleared.size > _MAX_MONOMIALS:
            return False
        return self._in_cone(cleared) or (squarings > 0 and self._by_squaring(cleared, squarings - 1))

    def _cleared(self, form: Form) -> Form | None:
        """A polynomial with the same sign, wherever the denominators are not 0."""
        result = form.numerator
        for factor, count in form.denominator:
            signs = self.algebra.signs_of(factor)
            if count % 2 and not (signs <= {0, 1} or self._in_cone(factor)):
                if not signs <= {-1, 0}:
                    return None
                result = -result
        return result

    def _by_squaring(self, form: Form, squarings: int) -> bool:
        """Takes roots and absolute values to the side where they count positively, and squares."""
        sides = {1: Form.of(0), -1: Form.of(0)}
        for monomial, weight in _sparse(form).items():
            roots = [pair for pair in monomial if self._is_root(*pair)]
            if roots:
                rest = self._form(tuple(pair for pair in monomial if pair not in roots)) * weight
                sign = next((sign for sign in sides if self.nonnegative(rest * sign, 0)), None)
                if sign is None:
                    return False
                sides[sign] += self._form(monomial) * weight * sign
        gain, loss = sides[1], sides[-1]
        rest = form - gain + loss
        if gain.is_zero and loss.is_zero:
            return False
        if self.nonnegative(rest, 0):
            shown = loss.is_zero or self.nonnegative((gain + rest) ** 2 - loss**2, squarings)
        else:
            shown = self.nonnegative(gain**2 - (loss - rest) ** 2, squarings)
        if shown:
            self.rewriter.theorems["Squaring keeps the order of two non-negative sides."] = None
        return shown

    def _is_root(self, base: Term, exponent: Fraction) -> bool:
        return self._has_atoms(base) and (exponent.denominator == 2 or base.op in ("abs", "sqrt"))

    def _has_atoms(self, term: Term) -> bool:
        return not term.free.isdisjoint(self.rewriter.atoms.values())

    def _form(self, monomial: Monomial) -> Form:
        return self.algebra.normal(scalars.mul(*[base ** num(exponent) for base, exponent in monomial]))

    def _in_cone(self, goal: Form) -> bool:
        target = _sparse(goal)
        degree = max(sum(power for base, power in each if self._has_atoms(base)) for each in target)
        multipliers = self._multipliers(list(target))
        facts = dict(self.rewriter.facts)
        for more in self._stages(quadratic=degree >= 2):
            facts |= more
            known: Facts = {}
            for fact, name in facts.items():
                checkpoint()
                signed = all(self.algebra.signs_of(factor) == {1} for factor, _ in fact.denominator)
                if signed and not fact.is_zero and fact.size <= _MAX_MONOMIALS:
                    known.update(dict.fromkeys([fact.numerator * each for each in multipliers], name))
            if self._combines(goal, {fact: name for fact, name in known.items() if not fact.denominator}):
                return True
        return False

    def _combines(self, goal: Form, facts: Facts) -> bool:
        vectors = [_sparse(fact) for fact in facts]
        for monomial in dict.fromkeys(key for each in (_sparse(goal), *vectors) for key in each):
            form = self._form(monomial)
            if form not in facts and not form.denominator and self.algebra.signs_of(form) <= {0, 1}:
                facts[form] = "a term that is plainly ≥ 0"
                vectors.append(_sparse(form))
        weights = combination(_sparse(goal), vectors)
        if weights is None:
            return False
        forms = list(facts)
        # The search for weights is not trusted: the sum is checked.
        total = Form.sum([forms[position] * weight for position, weight in weights.items()])
        if min(weights.values(), default=0) < 0 or not (total - goal).is_zero:
            return False
        self.used.update(dict.fromkeys(facts[forms[position]] for position in weights))
        return True

    def _multipliers(self, monomials: list[Monomial]) -> list[Form]:
        """The non-negative factors, made of parameters, by which a fact may appear in the goal."""
        found = {Form.of(1): None}
        for monomial in monomials:
            form = self._form(tuple(pair for pair in monomial if not self._has_atoms(pair[0])))
            found.update({side: None for side in (form, -form) if self.algebra.signs_of(side) <= {0, 1}})
        return list(found)[:_MAX_MULTIPLIERS]

    def _stages(self, *, quadratic: bool) -> Iterator[Facts]:
        """Ever more facts, the cheapest first."""
        yield {}
        for vectors in (_pairs, _longer):
            yield {
                _product(gram, u, u): f"a squared norm in {name}"
                for name, gram in self._families
                for u in vectors(len(gram))
            }
            if quadratic and vectors is _pairs:
                yield self._cauchy_schwarz()

    def _cauchy_schwarz(self) -> Facts:
        facts: Facts = {}
        for name, gram in self._families:
            vectors = [
                u for u in _pairs(len(gram)) if len(u) == 1 or (sum(u.values()) == 0 and len(gram) <= 6)
            ]
            squares = [_product(gram, u, u) for u in vectors]
            for (u, uu), (v, vv) in itertools.combinations(zip(vectors, squares, strict=True), 2):
                checkpoint()
                if uu.size * vv.size <= _MAX_MONOMIALS:
                    facts[uu * vv - _product(gram, u, v) ** 2] = f"the Cauchy–Schwarz inequality in {name}"
                    facts[uu * vv] = f"a product of squared norms in {name}"
            for (fact, reason), square in itertools.product(
                self.rewriter.facts.items(), squares[: len(gram)]
            ):
                facts[fact * square] = f"{reason}, times a squared norm"
        return facts


def _sparse(form: Form) -> dict[Monomial, Fraction]:
    return {tuple(parts): weight for weight, parts in form.monomials()}


def _product(gram: Gram, u: Weights, v: Weights) -> Form:
    return Form.sum([gram[i][j] * (a * b) for i, a in u.items() for j, b in v.items()])


def _pairs(size: int) -> list[Weights]:
    one = Fraction(1)
    pairs = itertools.combinations(range(size), 2)
    return [{i: one} for i in range(size)] + [{i: one, j: sign} for i, j in pairs for sign in (-one, one)]


def _longer(size: int) -> list[Weights]:
    one = Fraction(1)
    vectors = [{i: one, j: ratio} for i, j in itertools.combinations(range(size), 2) for ratio in _RATIOS]
    for count in (3, 4):
        if math.comb(size, count) * 2 ** (count - 1) <= 150:
            for chosen in itertools.combinations(range(size), count):
                for signs in itertools.product((one, -one), repeat=count - 1):
                    vectors.append(dict(zip(chosen, (one, *signs), strict=True)))
    return vectors
