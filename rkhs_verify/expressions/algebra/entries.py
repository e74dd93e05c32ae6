"""The entries of arrays, as forms."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rkhs_verify.expressions import arrays, binding, logic
from rkhs_verify.expressions.algebra import linear, spectra
from rkhs_verify.expressions.algebra.array_reader import ArrayReader, width_of
from rkhs_verify.expressions.algebra.definiteness import Known, by_structure
from rkhs_verify.expressions.algebra.elimination import Forms, Rationals, Rows, identity, multiplied
from rkhs_verify.expressions.algebra.forms import Form
from rkhs_verify.expressions.algebra.polynomials import TooLarge
from rkhs_verify.expressions.algebra.rationals import rational_value
from rkhs_verify.expressions.errors import Undecided
from rkhs_verify.expressions.limits import OutOfTime
from rkhs_verify.expressions.term_text import brief
from rkhs_verify.expressions.terms import Term

if TYPE_CHECKING:
    from rkhs_verify.expressions.algebra.normal import Algebra

_MAX_ENTRIES = 10_000
_SPECTRAL: dict[str, Callable[[Algebra, Term], Rows]] = {
    "eigenvalues": spectra.eigenvalues,
    "psd_sqrt": spectra.psd_sqrt,
    "scores": spectra.scores,
}


class Entries(ArrayReader):
    def __init__(self, algebra: Algebra) -> None:
        self._algebra = algebra
        self._rows: dict[Term, Rows | Undecided] = {}

    def field(self) -> Forms:
        return Forms(self._algebra)

    def value(self, scalar: Term) -> Form:
        return self._algebra.normal(scalar)

    def call(self, function: Term, arguments: Sequence[Form]) -> Form:
        return self.value(binding.apply(function, *[argument.term() for argument in arguments]))

    def is_definite(self, matrix: Term) -> bool:
        return by_structure(self._algebra, matrix) is Known.PD

    def rows(self, array: Term) -> Rows:
        if array not in self._rows:
            try:
                self._rows[array] = self._fresh_rows(array)
            except OutOfTime:
                raise
            except Undecided as failure:
                self._rows[array] = failure
            except ZeroDivisionError:
                self._rows[array] = Undecided(f"{brief(array)} divides by 0. Check that it is defined.")
        found = self._rows[array]
        if isinstance(found, Undecided):
            raise found.with_traceback(None)
        return found

    def _fresh_rows(self, array: Term) -> Rows:
        count = math.prod(map(arrays.concrete_size, array.shape))
        if (numbers := rational_value(array)) is not None:
            return _as_forms(numbers)
        if count > _MAX_ENTRIES and len(array.shape) == 2:
            raise TooLarge
        rows = self.compute(array)
        if array.op in ("matmul", "solve", "pinv", "scale", "outer", "add"):
            return [[self._algebra.reduced(value) for value in row] for row in rows]
        return rows

    def flat(self, array: Term) -> list[Form]:
        return [value for row in self.rows(array) for value in row]

    def simplify(self, array: Term) -> Term:
        try:
            rows = [arrays.stack([value.term() for value in row]) for row in self.rows(array)]
        except OutOfTime:
            raise
        except Undecided:
            return array
        return arrays.stack(rows, array.shape[1:]) if len(array.shape) == 2 else rows[0]

    def other(self, array: Term) -> Rows:
        op, args = array.op, array.args
        if op in _SPECTRAL:
            return _SPECTRAL[op](self._algebra, array)
        if op == "guard":
            return self.rows(args[1])
        if op == "where":
            return self._chosen(*args)
        if op != "var":
            raise Undecided(f"The entries of {brief(array)} have no exact form. Ask for digits instead.")
        rows = arrays.items(array) if len(array.shape) == 2 else [array]
        return [[self.value(entry) for entry in arrays.items(row)] for row in rows]

    def _chosen(self, condition: Term, yes: Term, no: Term) -> Rows:
        if (verdict := self._algebra.truth(condition)) is not None:
            return self.rows(yes if verdict else no)
        return [
            [self.value(logic.where(condition, a.term(), b.term())) for a, b in zip(*pair, strict=True)]
            for pair in zip(self.rows(yes), self.rows(no), strict=True)
        ]

    def multiply(self, left: Rows, right: Rows, count: int) -> Rows:
        first, second = spectra.numbers_in(left), spectra.numbers_in(right)
        if first is None or second is None:
            return super().multiply(left, right, count)
        return _as_forms(multiplied(Rationals(), first, second, count))

    def solve(self, term: Term, matrix: Rows, right: Rows, count: int) -> Rows:
        numbers = spectra.numbers_in(matrix)
        if numbers is None:
            return super().solve(term, matrix, right, count)
        field, size = Rationals(), len(matrix)
        if (sides := spectra.numbers_in(right)) is not None:
            return _as_forms(linear.solve(field, numbers, width_of(term), sides, count, definite=False))
        inverse = linear.solve(field, numbers, width_of(term), identity(field, size), size, definite=False)
        return self.multiply(_as_forms(inverse), right, count)

    def scalar(self, term: Term) -> Form | None:
        """A scalar that is made from arrays, or None for any other."""
        if term.op == "entry":
            return self._entry(term)
        if term.op in ("matmul", "trace", "det", "rank") and (number := rational_value(term)) is not None:
            return Form.of(number)
        form: Form | None = self.reduce(term)
        return form

    def _entry(self, term: Term) -> Form | None:
        """One entry, without the others where that is possible."""
        vector, index = term.args[0], term.data
        source = vector.args[0] if vector.op == "entry" else vector
        if source.op == "var":
            return None
        if vector.op == "stack":
            return self.value(vector.args[index])
        if source.op == "gram" and source not in self._rows:
            kernel, rows, columns = source.args
            return self.call(kernel.args[0], self.points(rows)[vector.data] + self.points(columns)[index])
        form: Form = self.rows(vector)[0][index]
        return form


def _as_forms(numbers: Rows) -> Rows:
    return [[Form.of(value) for value in row] for row in numbers]
