"""The general ways to apply A⁺, for any matrix of balls."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable

from flint import arb, arb_mat, ctx

from rkhs_verify.engines.walker import Imprecise, Rows, Vector, flatten, transposed

_SOLVES_BEFORE_INVERTING = 4
_MAX_GROWTH = 12
_RECENT_PIVOTS = 12
# The pivots of a smooth kernel fall ever faster.
_RATE_MARGIN = 1.5


class Solver:
    """A matrix A, prepared so that many questions share the work."""

    def solve(self, right: Rows) -> Rows:
        """A⁺B, for a B that is not empty."""
        raise NotImplementedError

    def form(self, left: Vector, right: Vector) -> arb:
        """u'A⁺v."""
        return dot(left, flatten(self.solve([[entry] for entry in right])))

    def det(self) -> arb:
        """Only the solvers for regular matrices are asked."""
        raise NotImplementedError


def dot(left: Vector, right: Vector) -> arb:
    return sum(map(operator.mul, left, right), arb(0))


def norm_bound(entries: Vector) -> arb:
    """An upper bound on the Euclidean norm, and so on the spectral norm of a matrix with these entries."""
    bounds = list(map(arb.abs_upper, entries))
    return sum((bound * bound for bound in bounds), arb(0)).upper().sqrt().upper()


def solve_regular(matrix: arb_mat, right: arb_mat) -> arb_mat:
    """Success shows that the matrix is regular. Failure shows nothing."""
    try:
        return matrix.solve(right)
    except ZeroDivisionError:
        raise Imprecise("A matrix is too close to singular for the precision tried.", curable=True) from None


class Dense(Solver):
    """A square matrix, by Arb's own solver. It raises `Imprecise` unless it finds the matrix regular."""

    def __init__(self, rows: Rows) -> None:
        self._matrix = arb_mat(rows)
        self._inverse: arb_mat | None = None
        self._solves = 0

    def solve(self, right: Rows) -> Rows:
        self._solves += 1
        if self._inverse is None and self._solves > _SOLVES_BEFORE_INVERTING:
            size = self._matrix.nrows()
            self._inverse = solve_regular(self._matrix, arb_mat(size, size, 1))
        if self._inverse is None:
            return list(solve_regular(self._matrix, arb_mat(right)).tolist())
        return list((self._inverse * arb_mat(right)).tolist())

    def det(self) -> arb:
        return self._matrix.det()


class Skeleton(Solver):
    """Any matrix that is not 0, given the rows and columns of a largest regular submatrix M.

    Put M first. Then A = [I S]'M[I T], and so A⁺ = [I T]⁺M⁻¹[I S]'⁺.
    """

    def __init__(
        self, matrix: Rows, rows: list[int], columns: list[int], solver: Callable[[Rows], Solver]
    ) -> None:
        core = [[matrix[row][column] for column in columns] for row in rows]
        self._core = solver(core)
        self._across = _Frame(self._core, [matrix[row] for row in rows], columns)
        flipped = transposed(matrix)
        self._down = _Frame(solver(transposed(core)), [flipped[column] for column in columns], rows)

    def solve(self, right: Rows) -> Rows:
        return self._across.spread(self._core.solve(self._down.gather(right)))


class _Frame:
    """F = [I T], which is M⁻¹ times some rows, with the identity on the indices `chosen`."""

    def __init__(self, core: Solver, rows: Rows, chosen: list[int]) -> None:
        self._chosen, self._others = chosen, sorted(set(range(len(rows[0]))) - set(chosen))
        rest = [[row[index] for index in self._others] for row in rows]
        self._tail = arb_mat(core.solve(rest)) if self._others else arb_mat(len(chosen), 0)

    def _normal_solve(self, right: arb_mat) -> arb_mat:
        """(I + TT')⁻¹B, by Woodbury's identity where that is the smaller system."""
        tail, flipped = self._tail, self._tail.transpose()
        height, width = len(self._chosen), len(self._others)
        if not width:
            return right
        if height <= width:
            return solve_regular(arb_mat(height, height, 1) + tail * flipped, right)
        return right - tail * solve_regular(arb_mat(width, width, 1) + flipped * tail, flipped * right)

    def gather(self, right: Rows) -> Rows:
        """F'⁺B."""
        total = arb_mat([right[index] for index in self._chosen])
        if self._others:
            total += self._tail * arb_mat([right[index] for index in self._others])
        return list(self._normal_solve(total).tolist())

    def spread(self, right: Rows) -> Rows:
        """F⁺B."""
        head = self._normal_solve(arb_mat(right))
        rows = head.tolist() + ((self._tail.transpose() * head).tolist() if self._others else [])
        placed = dict(zip(self._chosen + self._others, rows, strict=True))
        return [placed[index] for index in range(len(rows))]


class Zero(Solver):
    def __init__(self, width: int) -> None:
        self._width = width

    def solve(self, right: Rows) -> Rows:
        return [[arb(0)] * len(right[0])] * self._width


class Repeated(Solver):
    """A Gram matrix on repeated points, from a solver on the distinct ones.

    With G = PHP' and D = P'P the counts, G⁺ = PD⁻¹H⁻¹D⁻¹P' for a regular H.
    """

    def __init__(self, inner: Solver, firsts: list[int]) -> None:
        self._inner = inner
        self._counts = Counter(firsts)
        self._firsts = firsts

    def _means(self, right: Rows) -> Rows:
        totals: dict[int, Vector] = {}
        for first, row in zip(self._firsts, right, strict=True):
            totals[first] = list(map(operator.add, totals[first], row)) if first in totals else row
        return [[entry / self._counts[first] for entry in row] for first, row in totals.items()]

    def solve(self, right: Rows) -> Rows:
        solution = dict(zip(self._counts, self._inner.solve(self._means(right)), strict=True))
        return [[entry / self._counts[first] for entry in solution[first]] for first in self._firsts]

    def form(self, left: Vector, right: Vector) -> arb:
        first = flatten(self._means([[entry] for entry in left]))
        second = first if left is right else flatten(self._means([[entry] for entry in right]))
        return self._inner.form(first, second)


def exhausted(accuracy: list[int], size: int) -> Imprecise:
    """For an elimination that ran out of bits, given how accurate each pivot was until then.

    It predicts the bits for the next attempt from the rate at which the last pivots lost theirs.
    """
    recent = [min(bits, ctx.prec) for bits in accuracy[-_RECENT_PIVOTS:]] or [0]
    rate = (recent[0] - recent[-1]) / max(1, len(recent) - 1)
    growth = min(_MAX_GROWTH, 2 + _RATE_MARGIN * max(0, rate) * (size - len(accuracy)) / ctx.prec)
    return Imprecise(
        "A matrix is too close to singular for the precision tried.", curable=True, growth=growth
    )
