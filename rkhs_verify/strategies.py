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

from rkhs_verify.expressions.conversion import binary
from rkhs_verify.expressions.descriptions import Expr
from rkhs_verify.prover.api import evaluate
from rkhs_verify.prover.vocabulary import python_name
from rkhs_verify.testing.reference import Reference

__all__ = ["kernels", "members", "noise_covariances", "point_sets", "psd_matrices"]

_Rows = list[list[Fraction]]
_LAYOUTS = ("scattered", "repeats", "clusters", "lattice", "simplex")
_OFFSETS = (0, 0, 0, 0, 1000, -(10**6), 10**8, 1_700_000_000)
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

    scattered = st.lists(st.lists(_COORDINATES, min_size=dim, max_size=dim), min_size=min_size, max_size=most)

    @st.composite
    def sets(draw: st.DrawFn) -> Any:
        rows = _arranged(draw, draw(scattered), draw(st.sampled_from(layouts)), dim)
        offset = draw(st.sampled_from(_OFFSETS)) if offsets else 0
        rows = _inside([[x + offset for x in row] for row in rows], low, high)
        if not exact:
            return np.array(rows, dtype=float).reshape(len(rows), dim)
        return [row[0] if dim == 1 else tuple(row) for row in rows]

    return sets()


def _arranged(draw: st.DrawFn, rows: _Rows, layout: str, dim: int) -> _Rows:
    # Every layout makes the same draws, here and below, so that shrinking can pass from one to another.
    size, spacing = len(rows), draw(_POSITIVE)
    centres = min(draw(st.integers(1, 3)), max(size - 1, 1))
    gap = Fraction(1, 10 ** draw(st.integers(1, 12)))
    if layout == "scattered":
        return rows
    if layout == "repeats":
        return [rows[i % centres] for i in range(size)]
    if layout == "clusters":
        return [[a + gap * b for a, b in zip(rows[i % centres], rows[i], strict=True)] for i in range(size)]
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

    basic = st.builds(
        _basic_kernel, st.sampled_from(chosen), st.just(dim), st.integers(0, 5), _POSITIVE, _POSITIVE
    )

    @st.composite
    def combined(draw: st.DrawFn) -> Expr:
        kernel = draw(basic)
        for other, weight, product in draw(
            st.lists(st.tuples(basic, _POSITIVE, st.booleans()), max_size=max_terms - 1)
        ):
            other = other if weight == 1 else weight * other
            kernel = kernel * other if product else kernel + other
        return kernel

    return combined() if exact else combined().map(Reference)


def _basic_kernel(family: str, dim: int, variant: int, a: Fraction, b: Fraction) -> Expr:
    x, y = ("x", "x") if dim == 1 else ("x[0]", f"x[{dim - 1}]")
    features = [y, f"cos({a}*{x})", f"sin({b}*{y})", "1", f"{x}*{y}", f"tanh({x})"][: variant + 1]
    bands = [(0, a), (a + b, 2 * a + b), (b, b + 1)]
    arguments: list[Any] = {
        "Gaussian": [a],
        "Matern": [Fraction((1, 3, 5, 7, 2, 4)[variant], 2), a],
        "Polynomial": [1 + variant // 2, a * (variant % 2)],
        "Sinc": [a],
        "Band": [bands[variant % 2 : variant % 2 + 1 + variant // 2]],
        "Brownian": [],
        "Features": [[f"lambda x: {feature}" for feature in features]],
    }[family]  # type: ignore[assignment]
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
        drawn = zip([draw(weights) for _ in range(max_terms)], draw(centres), strict=False)
        sections = [(c, python_name("section")(space.description, a)) for c, a in drawn]
        member = functools.reduce(operator.add, [f if c == 1 else c * f for c, f in sections])
        return member if exact else _FloatFunction(member, space.dim)

    return sums()


class _FloatFunction:
    def __init__(self, description: Expr, dim: int) -> None:
        self.description, self._dim = description, dim

    def __call__(self, X: Any) -> Any:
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
    silent = st.sampled_from([False, False, False, singular])
    variances = st.builds(lambda level, is_silent: level * (not is_silent), levels, silent)

    @st.composite
    def covariances(draw: st.DrawFn) -> Any:
        spectrum = [draw(variances) for _ in range(size)]
        return _matrix(_rotated(draw, spectrum if draw(st.booleans()) else spectrum[:1] * size), exact)

    return covariances()


def _rotated(draw: st.DrawFn, spectrum: list[Fraction]) -> _Rows:
    """Reflections in integer vectors are exactly orthogonal, so the spectrum stays exactly as it is."""
    size = len(spectrum)
    matrix = np.array([[value * (i == j) for j in range(size)] for i, value in enumerate(spectrum)])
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
