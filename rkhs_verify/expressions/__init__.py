"""Exact numbers, primitive terms, descriptions, domains and the formula reader."""

# `terms` and its constructors import each other, which works only when `terms` comes first.
from rkhs_verify.expressions import terms as terms
