"""Decides statements that have no variables: by balls, by rewriting, and by exact algebra."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from rkhs_verify.engines import decisions
from rkhs_verify.expressions import binding, logic, scope
from rkhs_verify.expressions.errors import Undecided, Undefined
from rkhs_verify.expressions.limits import budget, checkpoint, seconds_left
from rkhs_verify.expressions.term_text import brief
from rkhs_verify.expressions.terms import FALSE, TRUE, Term, num
from rkhs_verify.kernels.base import Kernel
from rkhs_verify.prover.oracle import ProverOracle
from rkhs_verify.prover.region import Region, Span
from rkhs_verify.prover.rewriting import has_structure, rewrite

ENOUGH_AGREEMENT = 50
_TRUE_SIGNS = {"eq": {0}, "lt": {1}, "le": {0, 1}}
_PROBES = tuple(map(Fraction, ("0", "1", "-1", "1/2", "7/3", "-13/5", "1/10", "10", "-101/7")))
_SECONDS_FOR_ALL_POINTS = 10.0


@dataclass(frozen=True)
class Near:
    """The statement holds if sides that agree to this many digits are equal."""

    digits: int


class Tie(Undecided):
    """A strict comparison whose sides agree as far as they were computed."""


def judge(statement: Term) -> bool:
    """The truth of a closed statement. Raises `Undefined` or `Undecided`."""
    answer = Judge().truth(statement)
    if isinstance(answer, Near):
        raise Undecided(
            f"The sides of {brief(statement)} agree to {answer.digits} digits, which is no proof."
        )
    return answer


def exactly_zero(term: Term) -> bool:
    """Whether a closed scalar is shown to be 0."""
    try:
        return scope.recording(lambda: judge(logic.eq(term, 0)))[0]
    except (Undecided, Undefined):
        checkpoint()
        return False


class Judge:
    """A `hasty` judge does not try to prove sides equal. An `exact` one decides by exact algebra alone."""

    def __init__(
        self, kernels: Mapping[Term, Kernel] | None = None, *, hasty: bool = False, exact: bool = False
    ) -> None:
        self.kernels, self.hasty, self.exact = kernels or {}, hasty, exact
        self.point: list[Term] = []
        """Where two functions were last found to differ."""

    def truth(self, statement: Term) -> bool | Near:
        op, args = statement.op, statement.args
        if statement is TRUE or statement is FALSE:
            return statement is TRUE
        if op == "not":
            return not self._certain(args[0])
        if op == "where":
            return self.truth(args[1] if self._certain(args[0]) else args[2])
        if op == "guard":
            condition = scope.recording(lambda: Judge(self.kernels, hasty=self.hasty).truth(args[0]))[0]
            if condition is False:
                raise Undefined(statement.data)
            return _both(condition, self.truth(args[1]))
        if op == "and":
            result: bool | Near = True
            for part in args:
                if (result := _both(result, self.truth(part))) is False:
                    break
            return result
        if op == "or":
            return self._either(args)
        if op == "defined":
            self.truth(args[0]) if args[0].is_truth else decisions.check_defined(args[0])
            return True
        return self._everywhere(statement) if op == "everywhere" else self._comparison(statement)

    def _certain(self, statement: Term) -> bool:
        answer = Judge(self.kernels, exact=self.exact).truth(statement)
        if isinstance(answer, Near):
            raise Tie(f"The sides of {brief(statement)} agree to {answer.digits} digits, and may be equal.")
        return answer

    def _either(self, parts: tuple[Term, ...]) -> bool | Near:
        result: bool | Near = False
        doubt = None
        for part in parts:
            try:
                answer = self.truth(part)
            except Undefined:
                if result is False and doubt is None:
                    raise
                break
            except Undecided as error:
                checkpoint()
                decisions.check_defined(logic.conjunction(*map(logic.defined, part.args)))
                if part.op not in _TRUE_SIGNS:
                    raise
                doubt = error
                continue
            if answer is True:
                return True
            result = result or answer
        if result is False and doubt is not None:
            raise doubt
        return result

    def _comparison(self, statement: Term) -> bool | Near:
        op, args = statement.op, statement.args
        scalar = op in _TRUE_SIGNS and not args[0].shape
        if scalar and not self.exact:
            signs = decisions.signs(args[1] - args[0])
            if len(signs) == 1 and 0 not in signs:
                decisions.check_defined(args[1] - args[0])
                scope.step("Rigorous enclosures of the two sides are apart.")
                return signs <= _TRUE_SIGNS[op]
        if (
            self.hasty
            and op in ("eq", "le")
            and (digits := decisions.agreement(*args)) >= decisions.MAX_AGREEMENT
        ):
            return Near(digits)
        if (answer := self._rewritten(statement)) is not None:
            return answer
        try:
            if self.exact:
                with decisions.exact_only():
                    answer = decisions.decide(statement)
            else:
                with budget(0.8 * seconds_left()):
                    answer = decisions.decide(statement)
        except Undecided as error:
            checkpoint()
            if op not in _TRUE_SIGNS or (digits := decisions.agreement(*args)) < ENOUGH_AGREEMENT:
                raise
            if op == "lt":
                raise Tie(f"The two sides agree to {digits} digits, and may be equal. {error}") from None
            return Near(digits)
        scope.step(_METHODS.get(op, "Exact algebra and rigorous enclosures decide the comparison."))
        return answer

    def _rewritten(self, statement: Term) -> bool | None:
        if not has_structure(statement):
            return None
        try:
            with scope.consulting(ProverOracle()):
                simpler, steps = scope.recording(lambda: rewrite(statement, self.kernels))
            if simpler is statement or simpler.free:
                return None
            answer = decisions.truth(simpler)
        except (Undecided, Undefined):
            checkpoint()
            return None
        scope.record(*steps)
        return answer

    def _everywhere(self, statement: Term) -> bool | Near:
        from rkhs_verify.prover.boxes import settle

        predicate, low, high = statement.args
        if not self.hasty and self._rewritten_everywhere(statement):
            return True
        sampled: bool | Near = Near(decisions.MAX_AGREEMENT)
        probe = Judge(self.kernels, hasty=not self.exact, exact=self.exact)
        for point in _probes(binding.arity(predicate), low, high):
            self.point = point
            here = binding.apply(predicate, *point)
            sampled = _both(sampled, scope.recording(lambda here=here: probe.truth(here))[0])  # type: ignore[misc]
            if sampled is False:
                scope.step(f"The two functions differ at {', '.join(map(brief, point))}.")
                return False
        self.point = []
        if self.hasty:
            return sampled
        parameters, body = binding.opened(predicate)
        spans = tuple(Span(each, low, high, low.op == "oo", high.op == "oo") for each in parameters)
        with budget(min(_SECONDS_FOR_ALL_POINTS, seconds_left() / 2)):
            settled = settle(body, Region(spans))
        if settled.holds is None:
            return sampled
        scope.record(*map(scope.Step, settled.steps))
        if not settled.holds:
            # It is false or undefined there, and only the first lets a `not` around it be true.
            self.point = [settled.witness.get(each, num(0)) for each in parameters]
            if self.truth(binding.apply(predicate, *self.point)) is not False:
                raise Undecided("The two functions seem to differ, but the point could not be confirmed.")
        return settled.holds

    def _rewritten_everywhere(self, statement: Term) -> bool:
        from rkhs_verify.prover.boxes import settle

        with scope.consulting(ProverOracle()):
            simpler, steps = scope.recording(lambda: rewrite(statement, self.kernels))
        if simpler is statement:
            return False
        with budget(min(_SECONDS_FOR_ALL_POINTS, seconds_left() / 3)):
            shown = simpler is TRUE or settle(simpler, Region()).holds is True
        scope.record(*(steps if shown else ()))
        return shown


_METHODS = dict.fromkeys(("psd", "pd"), "Symmetry is checked exactly, and definiteness by certified pivots.")


def _both(first: bool | Near, second: bool | Near) -> bool | Near:
    if first is False or second is False:
        return False
    nears = [each for each in (first, second) if isinstance(each, Near)]
    return min(nears, key=lambda near: near.digits) if nears else True


def _probes(count: int, low: Term, high: Term) -> list[list[Term]]:
    inside = [
        num(x) for x in _PROBES if decisions.truth(logic.conjunction(logic.le(low, x), logic.le(x, high)))
    ]
    inside += [end for end in (low, high) if end.op != "oo"]
    if low.op != "oo" and high.op != "oo":
        inside += [low + (high - low) * Fraction(step, 7) for step in (1, 3, 6)]
    cycle = itertools.cycle(inside)
    diagonal = [[value] * count for value in inside[: len(inside) if count == 1 else 2]]
    return diagonal + [[next(cycle) for _ in range(count)] for _ in range(len(inside) * (count > 1))]
