"""Lowers a quotient, and chooses the variables in which it takes a limit where it is 0/0."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rkhs_verify.expressions import arrays, binding, logic, scalars, scope
from rkhs_verify.expressions.algebra import Algebra
from rkhs_verify.expressions.algebra.attempts import Attempt
from rkhs_verify.expressions.descriptions import Expr, constant
from rkhs_verify.expressions.errors import InputError, Undecided, Undefined
from rkhs_verify.expressions.limit_paths import keeps_limits
from rkhs_verify.expressions.limits import OutOfTime, checkpoint
from rkhs_verify.expressions.term_text import brief
from rkhs_verify.expressions.terms import ABSENT, Term, fresh
from rkhs_verify.expressions.values import Value, is_numeric, is_scalar

if TYPE_CHECKING:
    from rkhs_verify.expressions.lowering import Frame, Lowering


@dataclass
class Quotient:
    lowering: Lowering
    node: Expr
    frame: Frame

    def of(self, numerator: Term, denominator: Term) -> Term:
        """A quotient. If it may be 0/0, it remembers the formula that it came from, to take the limit."""
        plain = scalars.div(numerator, denominator)
        if denominator.free:
            self._check_no_branch_is_crossed(numerator, denominator)
            if self.node._locals and not plain.total and not scalars.evidently_nonzero(numerator):
                self._check_limits_are_kept(numerator, denominator)
        if not binding.may_need_limit(denominator) or 0 not in scope.oracle().signs(denominator):
            return plain
        try:
            origin = self._origin()
        except OutOfTime:
            raise
        except (Undecided, Undefined, InputError):
            return binding.limit(numerator, denominator, ABSENT)
        if origin is None:
            return plain
        general, point = origin
        formula = binding.lambda_(list(point), scalars.div(*general))
        return binding.limit(numerator, denominator, formula, list(point.values()))

    def _origin(self) -> tuple[list[Term], dict[Term, Term]] | None:
        """A quotient's sides in the variables of its limit: the first group that moves its denominator.

        A function's own arguments come first, and a comprehension's names late, so that
        sin(πx)/(x − n) has its limit in x. A name follows the names that it uses.
        """
        used = self.node._names.intersection(self.lowering.bindings)
        arguments = self.node._locals.intersection(name for names in self.frame.arguments for name in names)
        groups = [
            (arguments.intersection(self.frame.arguments[-1] if self.frame.arguments else ()), ()),
            (arguments, ()),
            *(
                (arguments, self._roots(names))
                for names in (self.lowering.varying, self.lowering.bindings)
                if used
            ),
            (self.node._locals, ()),
            (self.node._locals, tuple(used)),
        ]
        for local_names, names in dict.fromkeys((one, tuple(other)) for one, other in groups if one or other):
            general, point = self._on_symbols(local_names, names)
            below = general[1]
            if is_scalar(below) and not below.free.isdisjoint(point) and not _is_zero(below):
                return general, point
        return None

    def _roots(self, names: Collection[str]) -> list[str]:
        """Those of the names whose values use none of them."""
        return [
            name
            for name, value in self.lowering.bindings.items()
            if name in names and value._names.isdisjoint(names)
        ]

    def _check_no_branch_is_crossed(self, *sides: Term) -> None:
        """A limit at the domain's edge would not see the branches that the domain rules out."""
        records = scope.recording(lambda: self.lowering.lower_all(self.node._parts, self.frame))[1]
        choices = [entry.statement for entry in records if isinstance(entry, scope.Choice)]
        crossed = any(not choice.free.isdisjoint(sides[1].free) for choice in choices)
        if crossed and _may_all_vanish(sides):
            raise Undecided("A quotient with `if` in it may be 0/0. Give it a value there with `if`.")

    def _check_limits_are_kept(self, *sides: Term) -> None:
        """A function's quotient has its limit in the function's arguments, not in the quantified names."""
        with suppress(Undecided, Undefined, InputError):
            origin = self._origin()
            if origin is None or keeps_limits(origin[0][0], origin[0][1], origin[1]):
                return
        checkpoint()
        if _may_all_vanish(sides):
            raise Undecided(f"{brief(scalars.div(*sides))} may be 0/0. Give it a value there with `if`.")

    def _on_symbols(
        self, local_names: Collection[str], names: Collection[str]
    ) -> tuple[list[Term], dict[Term, Term]]:
        """The sides with symbols in place of these locals and names, and what each stands for."""
        point: dict[Term, Term] = {}

        def symbolic(value: Value) -> Value:
            if is_scalar(value):
                point[symbol := fresh()] = value
                return symbol
            if is_numeric(value) and value.op == "stack" and 0 < len(value.args) <= 8:
                return arrays.stack([symbolic(item) for item in value.args])
            return value

        inner = self.frame.extended({name: symbolic(self.frame.values[name]) for name in sorted(local_names)})
        moved = {
            name: constant(symbolic(self.lowering.lower(self.lowering.bindings[name], self.lowering.top)))
            for name in sorted(names)
        }
        other = type(self.lowering)(
            {**self.lowering.bindings, **moved}, self.lowering.varying.union(self.lowering.bindings)
        )
        other.depth = self.lowering.depth + 1
        with scope.consulting(scope.Oracle()):
            parts = [scope.enclosed(lambda part=part: other.lower(part, inner)) for part in self.node._parts]  # type: ignore[misc]
        used = parts[0].free | parts[1].free
        return parts, {symbol: value for symbol, value in point.items() if symbol in used}


def _is_zero(term: Term) -> bool:
    with Attempt():
        return Algebra().is_zero(term)
    return False


def _may_all_vanish(sides: Sequence[Term]) -> bool:
    return not any(scope.holds(logic.negation(logic.eq(side, 0))) for side in reversed(sides))
