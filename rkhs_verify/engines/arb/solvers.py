"""The general ways to apply A⁺, for any matrix of balls."""

from __future__ import annotations

import operator
from collections import Counter

from flint import arb, arb_mat, ctx

from rkhs_verify.engines.walker import Imprecise, Rows, Vector, flatten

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

    def __init__(self, matrix: arb_mat) -> None:
        self._matrix = matrix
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
    """Any matrix, given the rows and columns of a largest regular submatrix M.

    With C those columns and R those rows, A = CM⁻¹R, so A⁺ = R'(RR')⁻¹M(C'C)⁻¹C'.
    """

    def __init__(self, matrix: Rows, rows: list[int], columns: list[int]) -> None:
        height, width = len(matrix), len(matrix[0])
        self._pinv = arb_mat(width, height)
        if not rows:
            return
        across = arb_mat([matrix[row] for row in rows])
        down = arb_mat([[row[column] for column in columns] for row in matrix])
        core = arb_mat([[matrix[row][column] for column in columns] for row in rows])
        # Dividing by M first leaves factors that hold an identity, so squaring them costs few bits.
        wide = solve_regular(core, across)
        tall = solve_regular(core.transpose(), down.transpose())
        left = solve_regular(wide * wide.transpose(), wide).transpose()
        self._pinv = left * solve_regular(core, solve_regular(tall * tall.transpose(), tall))

    def solve(self, right: Rows) -> Rows:
        return list((self._pinv * arb_mat(right)).tolist())

    def det(self) -> arb:
        return arb(0)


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

    def det(self) -> arb:
        return arb(0)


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
