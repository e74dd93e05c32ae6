"""Hypothesis strategies for points, kernels, functions and matrices.

Each builds valid values without filtering. Values are exact, and with `exact=False` they are NumPy
arrays, or functions of NumPy arrays.
"""

from __future__ import annotations

import functools
import itertools
import math
import numbers
import operator
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from rkhs_verify.expressions.descriptions import Expr
from rkhs_verify.prover.vocabulary import python_name
from rkhs_verify.testing.reference import Reference

__all__ = ["kernels", "members", "noise_covariances", "point_sets", "psd_matrices"]

_Rows = list[list[Fraction]]
_LAYOUTS = ("scattered", "repeats", "clusters", "lattice", "simplex")
_OFFSETS = (0, 1000, -(10**6), 10**8, 1_700_000_000)
_FAMILIES = ("Gaussian", "Matern", "Polynomial", "Sinc", "Band", "Brownian", "Features")
_ONE_DIMENSIONAL = ("Sinc", "Band", "Brownian")
_COORDINATES = st.builds(Fraction, st.integers(-12, 12), st.integers(1, 4))
_POSITIVE = st.builds(Fraction, st.integers(1, 8), st.integers(1, 4))


def point_sets(
    *,
    dim: int = 1,
    min_size: int = 1,
    max_size: int | None = None,
    layouts: Sequence[str] = _LAYOUTS,
    offsets: bool = True,
    bounds: tuple[Any, Any] = (None, None),
    exact: bool = True,
) -> st.SearchStrategy[Any]:
    """Lists of `Fraction`s, or of tuples of them if dim > 1; or arrays of shape (n, dim).

    `layouts` chooses among scattered points, repeats, tight clusters, lattices and simplices with their
    centre. With `offsets`, some sets lie as far out as timestamps. Each coordinate is within `bounds`,
    where None is no bound. `max_size` defaults to `min_size + 7`. They shrink to few points at zero.
    """
    _check_whole("dim", dim, 1)
    _check_whole("min_size", min_size, 0)
    most = min_size + 7 if max_size is None else max_size
    _check_whole("max_size", most, min_size)
    _check_choices("layouts", layouts, _LAYOUTS)
    if not isinstance(bounds, tuple | list) or len(bounds) != 2:
        raise InvalidArgument(f"bounds={bounds!r}, but must be a pair. Write bounds=(0, None).")
    low, high = (None if end in (None, math.inf, -math.inf) else _number("bounds", end) for end in bounds)
    if low is not None and high is not None and low >= high:
        raise InvalidArgument(f"bounds={bounds!r} is empty or one point. Put the lower end first.")

    @st.composite
    def sets(draw: st.DrawFn) -> Any:
        rows = _layout(draw, draw(st.sampled_from(layouts)), dim, min_size, most)
        offset = draw(st.sampled_from(_OFFSETS)) if offsets and draw(st.booleans()) else 0
        rows = _inside([[x + offset for x in row] for row in rows], low, high)
        if not exact:
            return np.array(rows, dtype=float).reshape(len(rows), dim)
        return [row[0] if dim == 1 else tuple(row) for row in rows]

    return sets()


def _layout(draw: st.DrawFn, layout: str, dim: int, least: int, most: int) -> _Rows:
    point = st.lists(_COORDINATES, min_size=dim, max_size=dim)
    if layout == "scattered":
        return draw(st.lists(point, min_size=least, max_size=most))
    if layout in ("repeats", "clusters"):
        centres = st.sampled_from(draw(st.lists(point, min_size=1, max_size=3)))
        gap = Fraction(1, 10 ** draw(st.integers(1, 12))) if layout == "clusters" else 0
        near = st.builds(lambda at, by: [a + gap * b for a, b in zip(at, by, strict=True)], centres, point)
        return draw(st.lists(near, min_size=least, max_size=most))
    size, spacing = draw(st.integers(least, most)), draw(_POSITIVE)
    if layout == "lattice":
        side = next(side for side in itertools.count(1) if side**dim >= size)
        nodes = itertools.islice(itertools.product(range(side), repeat=dim), size)
        return [[spacing * x for x in node] for node in nodes]
    corners = [[Fraction(axis == corner) for axis in range(dim)] for corner in range(-1, dim)]
    corners.append([Fraction(1, dim + 1)] * dim)
    # Past one simplex and its centre come larger copies of it.
    return [[spacing * (1 + i // len(corners)) * x for x in corners[i % len(corners)]] for i in range(size)]


def _inside(rows: _Rows, low: Fraction | None, high: Fraction | None) -> _Rows:
    """The same shape, scaled down and moved as little as brings it between the bounds."""
    flat = [x for row in rows for x in row] or [Fraction(0)]
    least, most = min(flat), max(flat)
    factor = Fraction(1)
    if low is not None and high is not None and most - least > high - low:
        factor = (high - low) / (most - least)
    start = least if high is None else min(least, high - factor * (most - least))
    start = start if low is None else max(start, low)
    return [[start + factor * (x - least) for x in row] for row in rows]


def kernels(
    *, dim: int = 1, families: Sequence[str] | None = None, max_terms: int = 2, exact: bool = True
) -> st.SearchStrategy[Any]:
    """PSD kernels: built-in ones with valid parameters, and sums, products and multiples of `max_terms`.

    `families` names the built-in kernels to use. By default it is all that are defined on the whole space,
    which leaves out "Brownian". With `exact=False` a kernel is a function `k(X, Z)` of (n, dim) arrays,
    correct to float64, with the exact kernel as `.description`. They shrink to the first family, alone.
    """
    _check_whole("dim", dim, 1)
    _check_whole("max_terms", max_terms, 1)
    possible = [name for name in _FAMILIES if dim == 1 or name not in _ONE_DIMENSIONAL]
    chosen = [name for name in possible if name != "Brownian"] if families is None else families
    _check_choices(f"With dim={dim}, families", chosen, possible)

    @st.composite
    def combined(draw: st.DrawFn) -> Expr:
        kernel = _basic_kernel(draw, draw(st.sampled_from(chosen)), dim)
        for _ in range(draw(st.integers(0, max_terms - 1))):
            other, weight = _basic_kernel(draw, draw(st.sampled_from(chosen)), dim), draw(_POSITIVE)
            other = other if weight == 1 else weight * other
            kernel = kernel * other if draw(st.booleans()) else kernel + other
        return kernel

    return combined() if exact else combined().map(Reference)


def _basic_kernel(draw: st.DrawFn, family: str, dim: int) -> Expr:
    arguments: list[Any] = []
    if family in ("Gaussian", "Sinc"):
        arguments = [draw(_POSITIVE)]
    elif family == "Matern":
        arguments = [Fraction(draw(st.sampled_from([1, 3, 5, 7, 2, 4])), 2), draw(_POSITIVE)]
    elif family == "Polynomial":
        arguments = [draw(st.integers(1, 4)), draw(st.just(0) | _POSITIVE)]
    elif family == "Band":
        bands = draw(st.lists(st.tuples(st.just(0) | _POSITIVE, _POSITIVE), min_size=1, max_size=3))
        arguments = [[(start, start + width) for start, width in bands]]
    elif family == "Features":
        shapes = st.sampled_from(["{}", "cos({})", "sin({})", "{}^2", "tanh({})"])
        inputs = st.sampled_from(["x"] if dim == 1 else [f"x[{axis}]" for axis in range(dim)])
        features = draw(st.lists(st.builds(str.format, shapes, inputs), min_size=1, max_size=3))
        arguments = [[f"lambda x: {feature}" for feature in features]]
    kernel: Expr = python_name(family)(*arguments, **({} if dim == 1 else {"dim": dim}))
    return kernel


def members(kernel: Any, *, max_terms: int = 4, exact: bool = True) -> st.SearchStrategy[Any]:
    """Functions Σ cᵢ k(·, aᵢ) in the space of a kernel, or of each kernel that a strategy draws.

    Such sums are dense in the space. With `exact=False` a member is a function from an (n, dim) array to
    n floats, with the exact function as `.description`. They shrink to one section.
    """
    _check_whole("max_terms", max_terms, 1)
    if isinstance(kernel, st.SearchStrategy):
        return kernel.flatmap(lambda drawn: members(drawn, max_terms=max_terms, exact=exact))
    space = kernel if isinstance(kernel, Reference) else Reference(kernel, "kernel")
    low, high = (Fraction(end) if math.isfinite(end) else None for end in (space.low, space.high))
    centres = point_sets(dim=space.dim, max_size=max_terms, offsets=False, bounds=(low, high))
    weights = st.builds(operator.mul, _POSITIVE, st.sampled_from([1, -1]))

    @st.composite
    def sums(draw: st.DrawFn) -> Any:
        sections = [(draw(weights), python_name("section")(space.description, a)) for a in draw(centres)]
        member = functools.reduce(operator.add, [f if c == 1 else c * f for c, f in sections])
        return member if exact else _FloatFunction(member, space.dim)

    return sums()


class _FloatFunction:
    def __init__(self, description: Expr, dim: int) -> None:
        self.description, self._dim = description, dim

    def __call__(self, X: Any) -> Any:
        from rkhs_verify.expressions.conversion import binary
        from rkhs_verify.prover.api import evaluate

        points = np.asarray(X, dtype=float)
        exact = binary(points.reshape(len(points)) if self._dim == 1 else points)
        return np.asarray(evaluate(python_name("sample")(self.description, exact), digits=20))

    def __repr__(self) -> str:
        return repr(self.description)


def psd_matrices(
    size: int | None = None, *, rank: int | None = None, condition: Any = None, exact: bool = True
) -> st.SearchStrategy[Any]:
    """Symmetric PSD matrices, as lists of rows of `Fraction`s, or as arrays rounded from those.

    The rank is exactly `rank`, and the largest eigenvalue is exactly `condition` times the least non-zero
    one. What is not given is drawn. They shrink to small diagonal matrices.
    """
    ratio = None if condition is None else _number("condition", condition)
    if ratio is not None and ratio < 1:
        raise InvalidArgument(f"condition={condition!r}, but must be at least 1. Use its reciprocal.")
    least_rank = 0 if ratio is None else 1 if ratio == 1 else 2
    for name, value in (("rank", rank), ("size", size)):
        if value is not None:
            _check_whole(
                name if ratio is None else f"With condition={condition!r}, {name}", value, least_rank
            )
    least_size = max(1, least_rank if rank is None else rank)
    if size is not None:
        _check_whole("size" if rank is None else f"With rank={rank}, size", size, least_size)

    @st.composite
    def matrices(draw: st.DrawFn) -> Any:
        order = draw(st.integers(least_size, least_size + 4)) if size is None else size
        count = order - draw(st.integers(0, order - least_rank)) if rank is None else rank
        spread = Fraction(10) ** draw(st.integers(0, 12)) if ratio is None else ratio
        between = [
            min(spread, draw(_POSITIVE) * 10 ** draw(st.integers(0, 12)) + 1) for _ in range(count - 2)
        ]
        scale = draw(_POSITIVE) / spread
        spectrum = [scale * value for value in [spread, *between, 1][:count]] + [Fraction(0)] * (
            order - count
        )
        return _matrix(_rotated(draw, spectrum), exact)

    return matrices()


def noise_covariances(size: int, *, singular: bool = True, exact: bool = True) -> st.SearchStrategy[Any]:
    """White, diagonal and correlated covariances, in the form of `psd_matrices`.

    Unless `singular` is false, some have directions with no noise. They shrink to the identity.
    """
    _check_whole("size", size, 1)
    levels = st.builds(lambda value, power: value / 10**power, _POSITIVE, st.integers(0, 4))
    variances = levels | st.just(Fraction(0)) if singular else levels

    @st.composite
    def covariances(draw: st.DrawFn) -> Any:
        kind = draw(st.sampled_from(["white", "diagonal", "correlated"]))
        spectrum = [draw(variances)] * size if kind == "white" else [draw(variances) for _ in range(size)]
        return _matrix(_rotated(draw, spectrum) if kind == "correlated" else _diagonal(spectrum), exact)

    return covariances()


def _diagonal(spectrum: list[Fraction]) -> _Rows:
    return [[value * (i == j) for j in range(len(spectrum))] for i, value in enumerate(spectrum)]


def _rotated(draw: st.DrawFn, spectrum: list[Fraction]) -> _Rows:
    """Reflections in integer vectors are exactly orthogonal, so the spectrum stays exactly as it is."""
    size = len(spectrum)
    matrix = np.array(_diagonal(spectrum), dtype=object)
    for normal in draw(st.lists(st.lists(st.integers(-3, 3), min_size=size, max_size=size), max_size=3)):
        vector = np.array(normal, dtype=object)
        scaled = vector * Fraction(2, vector @ vector or 1)
        for _ in range(2):
            matrix = (matrix - np.outer(scaled, vector @ matrix)).T
    rows: _Rows = matrix.tolist()
    return rows


def _matrix(rows: _Rows, exact: bool) -> Any:
    return rows if exact else np.array(rows, dtype=float)


def _number(name: str, value: Any) -> Fraction:
    try:
        return Fraction(str(value))
    except (ValueError, ZeroDivisionError):
        raise InvalidArgument(f"{name} has {value!r}, which is no finite number. Pass one.") from None


def _check_whole(name: str, value: Any, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or value < least:
        raise InvalidArgument(f"{name}={value!r}, but must be a whole number of at least {least}.")


def _check_choices(name: str, given: Sequence[str], possible: Sequence[str]) -> None:
    if isinstance(given, str) or not given or not set(given) <= set(possible):
        raise InvalidArgument(f"{name}={given!r}, but must be a list of one or more of {list(possible)}.")
