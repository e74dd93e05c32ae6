"""Exact normal forms of terms. No step rests on a numerical guess."""

from rkhs_verify.expressions.algebra.forms import Form
from rkhs_verify.expressions.algebra.normal import Algebra
from rkhs_verify.expressions.algebra.signs import Signs

__all__ = ["Algebra", "Form", "Signs"]
