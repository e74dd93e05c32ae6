"""Gram matrices of band-limited kernels, eliminated in O(n²) operations.

With s = sin ωx and c = cos ωx for each end ω of a band, (xᵢ − xⱼ)Gᵢⱼ = Σ ±(sᵢcⱼ − cᵢsⱼ)/π. A Schur complement
keeps that form, so elimination updates only s, c and the diagonal.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

from flint import arb

from rkhs_verify.engines.arb.scalars import ONE, ZERO
from rkhs_verify.engines.arb.solvers import Solver, dot, exhausted
from rkhs_verify.engines.walker import Rows, Vector, transposed
from rkhs_verify.expressions.limits import checkpoint

# Up to this order the factor is kept for later questions. Past it, a form needs only O(n) memory.
_LARGEST_KEPT_ORDER = 700


@dataclass(frozen=True)
class _Step:
    place: int
    """The pivot's position among the points that were left."""
    pivot: arb
    ratios: Vector
    """The column of L, on the points that are left after it."""


class Bands(Solver):
    """A band kernel's Gram matrix on distinct points, plus a diagonal. The sum is positive definite."""

    def __init__(self, bands: Rows, points: Vector, noise: Vector) -> None:
        self._bands, self._points, self._noise = bands, points, noise
        self._kept: list[_Step] | None = None

    def _generators(self) -> list[tuple[Vector, Vector]]:
        generators = []
        for band in self._bands:
            for end, weight in zip(band, (-1 / arb.pi(), 1 / arb.pi()), strict=True):
                if not end.is_zero():
                    sines, cosines = transposed([(end * x).sin_cos() for x in self._points])
                    generators.append(([weight * sine for sine in sines], cosines))
        return generators

    def _eliminate(self) -> Iterator[_Step]:
        points, generators = list(self._points), self._generators()
        height = sum((high - low for low, high in self._bands), ZERO) / arb.pi()
        diagonal = [height + extra for extra in self._noise]
        while points:
            checkpoint()
            # The largest pivot keeps every ratio within 1, and so keeps the balls tight.
            place = _largest(diagonal)
            pivot, here = diagonal.pop(place), points.pop(place)
            if not pivot > ZERO:
                raise exhausted(len(self._points) - len(points) - 1, len(self._points))
            tops = [(sines.pop(place), cosines.pop(place)) for sines, cosines in generators]
            crossed: Vector = []
            for (sines, cosines), (sine, cosine) in zip(generators, tops, strict=True):
                a, b = cosine / pivot, sine / pivot
                part = [s * a - c * b for s, c in zip(sines, cosines, strict=True)]
                crossed = [u + v for u, v in zip(crossed, part, strict=True)] if crossed else part
            ratios = [top / (x - here) for top, x in zip(crossed, points, strict=True)]
            generators = [
                (_minus(sines, ratios, sine), _minus(cosines, ratios, cosine))
                for (sines, cosines), (sine, cosine) in zip(generators, tops, strict=True)
            ]
            diagonal = [d - ratio * ratio * pivot for d, ratio in zip(diagonal, ratios, strict=True)]
            yield _Step(place, pivot, ratios)

    def _steps(self, *, keep: bool = False) -> Iterator[_Step]:
        if self._kept is None and (keep or len(self._points) <= _LARGEST_KEPT_ORDER):
            self._kept = list(self._eliminate())
        return self._eliminate() if self._kept is None else iter(self._kept)

    def form(self, left: Vector, right: Vector) -> arb:
        total = ZERO
        vectors = [list(left)] if left is right else [list(left), list(right)]
        for step in self._steps():
            heads = [vector.pop(step.place) for vector in vectors]
            total += heads[0] * heads[-1] / step.pivot
            vectors = [_minus(v, step.ratios, head) for v, head in zip(vectors, heads, strict=True)]
        return total

    def solve(self, right: Rows) -> Rows:
        steps = list(self._steps(keep=True))
        columns = []
        for vector in transposed(right):
            checkpoint()
            heads = []
            for step in steps:
                heads.append(vector.pop(step.place))
                vector = _minus(vector, step.ratios, heads[-1])
            for step in reversed(steps):
                vector.insert(step.place, heads.pop() / step.pivot - dot(step.ratios, vector))
            columns.append(vector)
        return transposed(columns)

    def det(self) -> arb:
        return math.prod((step.pivot for step in self._steps()), start=ONE)


def _minus(vector: Vector, ratios: Vector, head: arb) -> Vector:
    return [entry - ratio * head for entry, ratio in zip(vector, ratios, strict=True)]


def _largest(diagonal: Vector) -> int:
    return max(range(len(diagonal)), key=diagonal.__getitem__)
