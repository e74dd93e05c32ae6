"""Membership and inner products of functions that are known only by their formulas."""

from __future__ import annotations

from rkhs_verify.expressions.errors import Undecided
from rkhs_verify.expressions.functions import Function
from rkhs_verify.expressions.terms import Term
from rkhs_verify.spaces.members import Space


def formula_member(function: Function, space: Space) -> Term:
    """The statement that the function is in the space. Raises `Undecided` if no rule applies."""
    raise Undecided(f"No rule decides whether this function is in {space}.")


def formula_inner(first: Function, second: Function, space: Space) -> Term:
    """The inner product of two functions that are known to be members."""
    raise Undecided(f"No rule gives this inner product in {space}.")
