"""Membership and inner products of functions that are known only by their formulas."""

from __future__ import annotations

from rkhs_verify.expressions import scope
from rkhs_verify.expressions.errors import Undecided
from rkhs_verify.expressions.functions import Function
from rkhs_verify.expressions.terms import FALSE, TRUE, Term
from rkhs_verify.kernels.base import Kernel
from rkhs_verify.spaces.members import Space
from rkhs_verify.spaces.typed.constants import reasoning
from rkhs_verify.spaces.typed.lebesgue import band_member, in_l2, l2_inner
from rkhs_verify.spaces.typed.pieces import Outside


def formula_member(function: Function, space: Space) -> Term:
    """The statement that the function is in the space. Raises `Undecided` if no rule applies."""
    with reasoning():
        try:
            if not isinstance(space, Kernel):
                in_l2(function.formula())
                return TRUE
            if space.bands is not None:
                return band_member(function.formula(), space.bands)
        except Outside as reason:
            scope.step(f"The function is not in {space}: {reason}.")
            return FALSE
    raise Undecided(f"No rule decides whether this function is in {space}.")


def formula_inner(first: Function, second: Function, space: Space) -> Term:
    """The inner product of two functions that are known to be members."""
    if isinstance(space, Kernel) and space.bands is None:
        raise Undecided(f"No rule gives this inner product in {space}.")
    with reasoning():
        return l2_inner(first.formula(), second.formula())
