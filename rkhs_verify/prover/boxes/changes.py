"""Arguments that split a cell into cases, or change its variables."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rkhs_verify.engines.arb.boxes import intervals
from rkhs_verify.engines.arb.boxes.unfolding import open_parts
from rkhs_verify.expressions import logic, scalars
from rkhs_verify.expressions.binding import substitute
from rkhs_verify.expressions.term_text import brief
from rkhs_verify.expressions.terms import INFINITY, MINUS_INFINITY, ONE, PI, ZERO, Term, num, variable
from rkhs_verify.prover.boxes import contacts, numbers
from rkhs_verify.prover.boxes.cells import Cell, whole_line
from rkhs_verify.prover.boxes.conditions import (
    NEGATIVE,
    NIL,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    Condition,
    branches,
)
from rkhs_verify.prover.boxes.cutting import cut, primed
from rkhs_verify.prover.boxes.forms import replaced, without_theorems
from rkhs_verify.prover.boxes.goals import Effort, Goal, Steps, enclosures_at
from rkhs_verify.prover.boxes.statements import by_cases, is_defined
from rkhs_verify.prover.region import Span

_MOST_STAIRS = 64

# Some conditions, and the goal's term where they are met.
Case = tuple[Sequence[Condition], Term]


def _in_cases(
    goal: Goal, cases: Sequence[Case], depth: int, effort: Effort, *, needed: bool = False
) -> Steps | None:
    goals = {
        (index, part): goal.on(part.carried(term, goal.cell), cell=part)
        for index, (conditions, term) in enumerate(cases)
        for part in cut(goal.cell, conditions)
    }
    if goal in goals.values():
        return None
    if needed and goal in effort.needed:
        effort.needed.update(goals.values())
    proofs = {}
    for key, part in goals.items():
        proofs[key] = effort.same(goal, part, depth)
        if proofs[key] is None:
            return None
    in_order = iter(proofs.values())
    return by_cases([part for _, part in goals], goal.cell, lambda _: next(in_order))


def _choices(part: Term, cell: Cell) -> list[tuple[Term, Term]]:
    """The branches of a piecewise term, each with a statement under which it is taken."""
    op, args = part.op, part.args
    if op == "abs":
        return [(logic.le(0, args[0]), args[0]), (logic.le(args[0], 0), -args[0])]
    if op in ("min", "max"):
        first, rest = args[0], scalars.extremum(op, *args[1:])
        lower, upper = (first, rest) if op == "min" else (rest, first)
        return [(logic.le(first, rest), lower), (logic.le(rest, first), upper)]
    if op == "where" and not part.is_truth:
        return [(args[0], args[1]), (logic.negation(args[0]), args[2])]
    values = cell.enclosures.plain(part) if op == "floor" else intervals.LINE
    if values.width > _MOST_STAIRS:
        return []
    stairs = range(int(values.low), int(values.high) + 1)
    return [(logic.conjunction(logic.le(k, args[0]), logic.lt(args[0], k + 1)), num(k)) for k in stairs]


def by_branches(goal: Goal, depth: int, effort: Effort) -> Steps | None:
    """Splits at the innermost abs, min, max, where or floor."""
    for part in open_parts(goal.term):
        choices = _choices(part, goal.cell) if part.op in contacts.KINKED_OPS else []
        hidden = bool(choices) and replaced(goal.term, {part: choices[0][1]}) is goal.term
        if not choices or (hidden and any(goal.cell.enclosures.truth(chosen) for chosen, _ in choices)):
            continue
        cases = [
            (conditions, replaced(goal.term, {part: value}))
            for chosen, value in choices
            if goal.cell.enclosures.truth(chosen) is not False
            for conditions in branches(chosen)
        ]
        certain = [(chosen, value) for chosen, value in choices if goal.cell.enclosures.truth(chosen)]
        if certain:
            cases = [((), replaced(goal.term, {part: certain[0][1]}))]
        elif hidden and any(
            cell == goal.cell for conditions, _ in cases for cell in cut(goal.cell, conditions)
        ):
            continue
        return _in_cases(goal, cases, depth, effort, needed=True)
    return None


def by_poles(goal: Goal, depth: int, effort: Effort) -> Steps | None:
    """Splits where a denominator of the normal form is 0, since the form says nothing there."""
    for factor, _ in goal.quotient.denominator if goal.quotient else ():
        if 0 in goal.cell.signs(factor):
            cases = [([Condition(factor, signs)], goal.term) for signs in (NIL, POSITIVE, NEGATIVE)]
            if (steps := _in_cases(goal, cases, depth - 1, effort)) is not None:
                return steps
    return None


def by_order(goal: Goal, depth: int, effort: Effort) -> Steps | None:
    """Splits along a diagonal on which the two sides touch, so that it becomes a face."""
    variables = [span.variable for span in goal.spans if span.variable in goal.term.free]
    for first, second in itertools.combinations(variables, 2):
        point = goal.scattered_point(3)
        for sign in (1, -1):
            values = enclosures_at(point | {second: sign * point[first]}).plain(goal.term)
            if values.holds(intervals.NIL) and (values.width < 1e-30 or goal.conditions):
                gap = second - sign * first
                cases = [([Condition(gap, signs)], goal.term) for signs in (NONNEGATIVE, NONPOSITIVE)]
                return _in_cases(goal, cases, depth - 1, effort)
    return None


def by_naming(goal: Goal, depth: int, effort: Effort) -> Steps | None:
    """Names a part through which alone some variables enter, and lets it range over its interval."""
    parts = [
        part for part in open_parts(goal.term) if not (part.shape or part.is_truth or part.op == "lambda")
    ]
    for part in reversed(parts[:-1]):
        if part.op == "var" or (len(part.free) < 2 and part.op in ("add", "mul")):
            continue
        name = variable(f"u#{abs(part.order)}")
        term = replaced(goal.term, {part: name})
        if (
            term.free & part.free
            or term.op == "var"
            or (len(part.free) < 2 and len(parts) - len(list(open_parts(term))) < 1)
        ):
            continue
        if len(part.free) < 2 and sum(part in other.args for other in parts) < 2:
            continue
        values = goal.cell.enclosures.plain(part)
        low = numbers.exact(values.low) if intervals.is_finite(values.low) else MINUS_INFINITY
        high = numbers.exact(values.high) if intervals.is_finite(values.high) else INFINITY
        span = Span(name, low, high, values.low_open, values.high_open)
        wider = replace(goal.cell, spans=(*goal.cell.spans, span))
        if (
            "nonneg" in contacts.operations(term)
            or low is high
            or not is_defined(term, wider, depth - 1, effort)
        ):
            continue
        named = goal.on(term, cell=wider)
        if (
            steps := effort.show_all([named], depth, f"With u = {brief(part)}, it suffices that {named}.")
        ) is not None:
            return steps
    return None


def by_fractional_part(goal: Goal, depth: int, effort: Effort) -> Steps | None:
    """Writes floor(x) as x − u, for any u in [0, 1)."""
    for part in open_parts(goal.term):
        name = variable(f"u#floor{abs(part.order)}")
        term = (
            replaced(without_theorems(goal.term), {part: part.args[0] - name}) if part.op == "floor" else ZERO
        )
        wider = replace(goal.cell, spans=(*goal.cell.spans, Span(name, ZERO, ONE, False, True)))
        if name in term.free and name not in goal.cell.box and is_defined(term, wider, depth - 1, effort):
            sentence = f"{brief(part)} is {brief(part.args[0])} − u for some u in [0, 1)."
            return effort.show_all([goal.on(term, cell=wider)], depth, sentence)
    return None


def _period(term: Term, old: Term, line: Cell) -> Term | None:
    """A common period of the sines and cosines of multiples of the variable."""
    rates = []
    for part in open_parts(term):
        if part.op in ("sin", "cos", "tan") and old in part.free:
            rates.append(line.simplified(substitute(part.args[0], {old: old + 1}) - part.args[0]))
    if not rates or any(rate.free for rate in rates) or rates[0] is ZERO:
        return None
    ratios = [line.simplified(rate / rates[0]).rational for rate in rates]
    if None in ratios:
        return None
    turns = math.lcm(*(ratio.denominator for ratio in ratios if ratio is not None))
    return line.simplified(2 * turns * PI / scalars.function("abs", rates[0]))


def by_period(goal: Goal, depth: int, effort: Effort) -> Steps | None:
    term = without_theorems(goal.term)
    for span in goal.spans:
        old = span.variable
        line = goal.relaxed(whole_line(old))
        period = _period(term, old, line)
        if period is None or goal.cell.box[old].width <= 2 * numbers.around(period).high:
            continue
        repeats = line.simplified(substitute(term, {old: old + period}) - term) is ZERO
        if repeats and is_defined(term, line, depth - 1, effort):
            once = goal.on(term, cell=goal.relaxed(Span(old, ZERO, period)))
            if goal in effort.needed:
                effort.needed.add(once)
            return effort.show_all(
                [once], depth, f"{brief(term)} has the period {brief(period)} in {brief(old)}."
            )
    return None


def _substitutions(goal: Goal, span: Span) -> Iterator[tuple[Term, Span]]:
    """Changes of variable that may make an infinite or singular end an ordinary one."""
    old, new, side = span.variable, primed(span.variable), goal.cell.box[span.variable]
    parts = [part for part in open_parts(goal.term) if old in part.free]
    if span.high.op == "oo" and side.low > 0:
        yield 1 / new, Span(new, ZERO, 1 / span.low, True, span.low_open)
    if span.low.op == "oo" and side.high < 0:
        yield -1 / new, Span(new, ZERO, -1 / span.high, True, span.high_open)
    orders = [2 for part in parts if part.op == "sqrt"]
    orders += [
        part.args[1].data.denominator for part in parts if part.op == "pow" and part.args[1].op == "num"
    ]
    order = math.lcm(*orders)
    if 1 < order <= 12 and span.low.op != "oo" and side.bounded:
        reach = (span.high - span.low) ** (1 / num(order))
        yield span.low + new**order, Span(new, ZERO, reach, span.low_open, span.high_open)
        yield span.high - new**order, Span(new, ZERO, reach, span.high_open, span.low_open)
    if span.low is ZERO and span.low_open and side.bounded:
        if any(part.op == "log" for part in parts):
            start = -scalars.function("log", span.high)
            yield scalars.function("exp", -new), Span(new, start, INFINITY, span.high_open, True)
        if any(part.op == "div" for part in parts):
            yield 1 / new, Span(new, 1 / span.high, INFINITY, span.high_open, True)


def by_substitution(goal: Goal, depth: int, effort: Effort) -> Steps | None:
    for span in goal.spans:
        if "′′" in str(span.variable.data) or span == whole_line(span.variable):
            continue
        for value, new_span in _substitutions(goal, span):
            cell = goal.cell.changed(span.variable, value, new_span)
            changed = goal.on(cell.simplified(substitute(goal.term, {span.variable: value})), cell=cell)
            steps = effort.same(goal, changed, depth - 1)
            if steps is not None:
                return [f"Put {brief(span.variable)} = {brief(value)}.", *steps]
    return None
