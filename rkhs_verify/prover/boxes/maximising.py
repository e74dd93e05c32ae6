"""The one global maximiser of a function of one variable on a closed interval, by branch and bound."""

from __future__ import annotations

from rkhs_verify.engines import decisions
from rkhs_verify.engines.arb.boxes import intervals
from rkhs_verify.engines.arb.boxes.enclosures import Enclosures, opaque_part
from rkhs_verify.engines.arb.boxes.intervals import INF, LINE, Bound, Interval
from rkhs_verify.expressions import binding, calculus, logic
from rkhs_verify.expressions.errors import InvalidValue, Undecided, Undefined
from rkhs_verify.expressions.limits import checkpoint
from rkhs_verify.expressions.term_text import brief
from rkhs_verify.expressions.terms import Term, variable
from rkhs_verify.prover.boxes import contacts, numbers
from rkhs_verify.prover.boxes.cells import WORKING_BITS, Cell, hull_of
from rkhs_verify.prover.boxes.examining import Box
from rkhs_verify.prover.boxes.forms import attempt, closed_sign, exactly_zero
from rkhs_verify.prover.boxes.settling import settle
from rkhs_verify.prover.boxes.subdivision import clusters_of, taylor_degree
from rkhs_verify.prover.region import Region, Span

_X = variable("x#maximiser")
_GENERATIONS = 160
_MOST_BOXES = 3000
_MOST_PEAKS = 24
# An exact guess is only put to the prover once the search has narrowed this much around it.
_PROOF_GENERATIONS = (12, 40, 100)
_SECONDS_A_GUESS = 5.0


def maximise(function: Term, low: Term, high: Term) -> Term:
    """The maximiser as an exact term if it is shown to be one, and otherwise as a `maximiser` node."""
    if function.free or low.free or high.free:
        raise Undecided("An optimum that depends on a parameter is not known. Fix the parameter with `at`.")
    if "oo" in (low.op, high.op) or (order := decisions.sign(high - low)) < 0:
        raise InvalidValue(
            f"[{brief(low)}, {brief(high)}] is not a closed interval. Give finite ends, lower first."
        )
    span, body = Span(_X, low, high), binding.apply(function, _X)
    defined = settle(logic.defined(body), Region((span,)))
    if defined.holds is False:
        raise Undefined(f"The function is undefined at {brief(defined.witness[_X])}.")
    if defined.holds is None:
        raise Undecided(defined.reason)
    if order == 0:
        return low
    if not Cell((span,)).simplified(body).free:
        raise Undecided(f"A tie: the function is constant on [{brief(low)}, {brief(high)}].")
    if (part := opaque_part(body)) is not None:
        raise Undecided(
            f"{brief(part)} cannot be enclosed over an interval. Compare a list of values instead."
        )
    return _Search(function, body, span).maximiser()


def _text(place: Term) -> str:
    if place.op != "maximiser":
        return brief(place)
    return f"{float(numbers.around(place).middle):.12g}..."


class _Search:
    def __init__(self, function: Term, body: Term, span: Span) -> None:
        self.function, self.body, self.span = function, body, span
        self.whole = hull_of(span, {})
        self.inner = Interval(numbers.around(span.low).high, numbers.around(span.high).low)
        self.degree = taylor_degree(body)
        self.best: Bound = -INF
        for end in span.low, span.high:
            self._reach(numbers.around(end), WORKING_BITS)
        self.peaks: list[tuple[Interval, Term]] = []
        """Intervals on which the only maximiser is known."""

    def _reach(self, place: Interval, bits: int) -> Interval:
        value = Enclosures({_X: place}, bits).plain(self.body)
        self.best = max(self.best, value.low)
        return value

    def _ceiling(self, box: Box) -> Bound:
        values = Enclosures({_X: box.sides[0]}, box.bits)
        ceiling = values.plain(self.body).high
        if ceiling >= self.best:
            found = values.taylor(self.body, _X, self.degree)
            ceiling = min(ceiling, (values.mean_value(self.body, [_X])[0] if found == LINE else found).high)
        return ceiling

    def maximiser(self) -> Term:
        boxes = [Box((self.whole,), (0,), WORKING_BITS)]
        clusters: list[Interval] = []
        for generation in range(_GENERATIONS):
            rated = []
            for box in boxes:
                checkpoint()
                if self.inner.holds(box.sides[0].middle):
                    value = self._reach(intervals.point(box.sides[0].middle), box.bits)
                    if not value.width <= value.magnitude / 2**32 and box.bits < 2048:
                        box = box._replace(bits=2 * box.bits)
                rated.append((box, self._ceiling(box)))
            boxes = [box for box, ceiling in rated if ceiling >= self.best]
            clusters = [sides[0] for sides in clusters_of([box.sides for box in boxes], _MOST_PEAKS)]
            peaks = self._peaks(clusters, generation in _PROOF_GENERATIONS)
            if peaks:
                return self._highest(peaks)
            if len(boxes) > _MOST_BOXES:
                break
            boxes = [half for box in boxes for half in box.halves(0)]
        places = ", ".join(f"[{float(side.low):.10g}, {float(side.high):.10g}]" for side in clusters[:6])
        raise Undecided(
            f"A tie cannot be ruled out: the candidates lie in {places or 'many places'}. "
            "Try an interval that holds one of them."
        )

    def _peaks(self, clusters: list[Interval], prove: bool) -> list[Term]:
        """The one maximiser of each cluster, or nothing if one of them is not known yet."""
        found = []
        for side in clusters:
            peak = next((peak for known, peak in self.peaks if intervals.hull(known, side) == known), None)
            if peak is None:
                peak = self._smooth_peak(side)
                if peak is None and prove:
                    peak = self._proved_peak(side)
                if peak is None:
                    return []
                self.peaks.append((side, peak))
            found.append(peak)
        return list(dict.fromkeys(found))

    def _jet(self, side: Interval, degree: int, bits: int = numbers.BITS) -> list[Interval]:
        return Enclosures({_X: side}, bits).jet(self.body, {_X: 1}, degree) or []

    def _smooth_peak(self, side: Interval) -> Term | None:
        slope = self._jet(side, 1)
        if len(slope) < 2:
            return None
        if slope[1].high < 0 and side.low == self.whole.low:
            return self.span.low
        if slope[1].low > 0 and side.high == self.whole.high:
            return self.span.high
        jet = self._jet(side, 2) if intervals.hull(side, self.inner) == self.inner else []
        if len(jet) < 3 or not jet[2].high < 0:
            return None
        start, stop = (self._jet(intervals.point(end), 1) for end in (side.low, side.high))
        if not (start and stop and start[1].low > 0 > stop[1].high):
            return None
        node = binding.maximiser(self.function, numbers.exact(side.low), numbers.exact(side.high))
        return self._identified(node, side)

    def _identified(self, node: Term, side: Interval) -> Term:
        """An exact zero of the derivative in the node's interval, or else the node."""
        place = numbers.around(node)
        slope = attempt(
            lambda: calculus.derivative(Cell((Span(_X, *node.args[1:]),)).simplified(self.body), _X)
        )
        if slope is None or not place.bounded:
            return node
        marks = [
            mark
            for mark in contacts.landmarks(slope, _X)
            if not intervals.meet(numbers.around(mark), place).empty
        ]
        for guess in (*numbers.guesses(place), *marks):
            is_short = guess.op != "num" or guess.data.denominator**2 * place.width < 1e-6
            inside = intervals.hull(numbers.around(guess), side) == side
            if is_short and inside and exactly_zero(binding.substitute(slope, {_X: guess})):
                return guess
        return node

    def _proved_peak(self, side: Interval) -> Term | None:
        """An exact point whose value beats every other in the cluster: a kink, a flat top or an end."""
        low = self.span.low if side.low < self.inner.low else numbers.exact(side.low)
        high = self.span.high if side.high > self.inner.high else numbers.exact(side.high)
        for guess in dict.fromkeys(contacts.candidates(self.body, self.span, side)):
            if Enclosures({_X: numbers.around(guess)}, numbers.BITS).plain(self.body).high < self.best:
                continue
            claim = logic.conjunction(logic.le(low, guess), logic.le(guess, high))
            beaten = logic.lt(self.body, binding.apply(self.function, guess))
            others = Region((Span(_X, low, high),), (logic.negation(logic.eq(_X, guess)),))
            if attempt(lambda: decisions.decide(claim) and settle(beaten, others).holds, _SECONDS_A_GUESS):  # noqa: B023
                return guess
        return None

    def _highest(self, peaks: list[Term]) -> Term:
        def gap(first: Term, second: Term) -> int | None:
            return closed_sign(binding.apply(self.function, first) - binding.apply(self.function, second))

        rivals: list[Term] = []
        for peak in peaks:
            gaps = [gap(peak, rival) for rival in rivals]
            if -1 not in gaps:
                rivals = [*(rival for rival, sign in zip(rivals, gaps, strict=True) if sign != 1), peak]
        if len(rivals) > 1:
            raise Undecided(
                f"A tie: the candidates {', '.join(map(_text, rivals))} cannot be told apart by their values. "
                "Try an interval that holds one of them."
            )
        return rivals[0]
