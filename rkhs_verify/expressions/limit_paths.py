"""Whether a 0/0 quotient keeps its limits when formulas are put in place of its variables.

It need not: |x|/x has no limit at 0, but along x = t² it has one.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from rkhs_verify.expressions import scalars
from rkhs_verify.expressions.algebra import Algebra
from rkhs_verify.expressions.algebra.quotient_limits import ANALYTIC
from rkhs_verify.expressions.algebra.removal import remove_singularities
from rkhs_verify.expressions.calculus import derivative
from rkhs_verify.expressions.terms import Term, subterms


def keeps_limits(numerator: Term, denominator: Term, path: Mapping[Term, Term]) -> bool:
    """True only if every limit along `path`, a formula for each variable, is the quotient's own."""
    path = {name: path.get(name, name) for name in numerator.free | denominator.free}
    if _reach_every_direction(list(path.values())) or _has_one_limit(numerator, denominator, path):
        return True
    smooth = remove_singularities(Algebra(), scalars.div(numerator, denominator))
    return all(
        part.op != "div" or not part.args[1].free or scalars.evidently_nonzero(part.args[1])
        for part in subterms(smooth)
    )


def _reach_every_direction(values: Sequence[Term]) -> bool:
    """Whether the values can be moved one after another, each by a variable that the rest do not use."""
    for index, value in enumerate(values):
        rest = [*values[:index], *values[index + 1 :]]
        if any(all(name not in other.free for other in rest) for name in _linear_variables(value)):
            return _reach_every_direction(rest)
    return not values


def _linear_variables(term: Term) -> set[Term]:
    """The variables v for which the term is c·v plus a part without v, for a rational c ≠ 0."""
    if term.op == "var":
        return {term}
    if term.op == "mul" and len(term.args) == 2 and term.args[0].rational:
        return _linear_variables(term.args[1])
    if term.op != "add":
        return set()
    found = set().union(*map(_linear_variables, term.args))
    return {name for name in found if sum(name in arg.free for arg in term.args) == 1}


def _has_one_limit(numerator: Term, denominator: Term, path: Mapping[Term, Term]) -> bool:
    """In one variable, a quotient of analytic functions has the same limit along every path."""
    moving = [name for name in denominator.free if path[name] is not name]
    if len(moving) != 1:
        return False
    (variable,) = moving
    others = [value for name, value in path.items() if name is not variable]
    if not _reach_every_direction(others) or any(path[variable].free & value.free for value in others):
        return False
    parts = subterms(numerator, denominator)
    return all(_has_no_corner(part, variable) for part in parts if variable in part.free)


def _has_no_corner(part: Term, variable: Term) -> bool:
    """Whether it is analytic, but for poles and for branch points with one side undefined."""
    if part.op not in ("pow", "besselj", "besselk", "sqrt", "log"):
        return part.op in (*ANALYTIC, "div", "tan")
    argument, *order = part.args if part.op == "pow" else reversed(part.args)
    if order and order[0].rational is not None and order[0].rational.denominator == 1:
        return True
    affine = variable not in derivative(argument, variable).free
    return scalars.evidently_positive(argument) or (affine and all(variable not in o.free for o in order))
