"""Looks for poles and jumps between a curve's samples. It only shapes a picture, so floats may decide."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction

# The height at a place that is counted in samples: 5/2 is midway between samples 2 and 3.
Height = Callable[[Fraction], float | None]

_MOST_SUSPECTS = 40
_HALVINGS = 12
# With fewer samples, the slope beside a peak can look steeper than the peak.
_WINDOW = 5
# A continuous curve's rise across a window falls to this share as the window narrows.
_SETTLED = 1 / 6
_VISIBLE_BEND = 0.03
_ROUNDING = 1e-6


def broken_steps(heights: Sequence[float | None], height: Height) -> set[int]:
    """Each i for which no line should join sample i to sample i + 1."""
    found = (_closed_in(index, heights, height) for index in _suspects(heights))
    return {math.floor(place) for place in found if place is not None}


def _suspects(heights: Sequence[float | None]) -> list[int]:
    """The samples at which the curve bends visibly, and more than beside them. The sharpest come first."""
    known = sorted(y for y in heights if y is not None)
    if not known:
        return []
    # Leaving out the extremes keeps one pole from hiding another.
    margin = len(known) // 10
    visible = _VISIBLE_BEND * (known[-1 - margin] - known[margin])
    bends = [0.0] * len(heights)
    for index, (a, b, c) in enumerate(zip(heights, heights[1:], heights[2:], strict=False), 1):
        if a is not None and b is not None and c is not None:
            bend = abs(a - 2 * b + c)
            bends[index] = bend if bend > visible + _ROUNDING * abs(b) else 0
    peaks = [i for i, bend in enumerate(bends) if bend > bends[i - 1] and bend >= bends[i + 1]]
    return sorted(peaks, key=lambda index: -bends[index])[:_MOST_SUSPECTS]


def _closed_in(index: int, heights: Sequence[float | None], height: Height) -> Fraction | None:
    """Narrows a window round a sample towards its steepest part. None if the curve settles there."""
    nearby = range(max(index - _WINDOW // 2, 0), min(index + _WINDOW // 2 + 1, len(heights)))
    runs = itertools.groupby(nearby, key=lambda i: heights[i] is None)
    run = next(members for _, group in runs if index in (members := list(group)))
    window = [(Fraction(i), y) for i in run if (y := heights[i]) is not None]
    greatest = _rise(window)
    for _ in range(_HALVINGS):
        for (left, _), (right, _) in itertools.pairwise(window[:]):
            middle = (left + right) / 2
            if (y := height(middle)) is None:
                return middle
            window.append((middle, y))
        window = _steepest(sorted(window), _WINDOW)
        greatest = max(greatest, _rise(window))
        if _rise(window) <= _SETTLED * greatest:
            return None
    return _steepest(window, 2)[0][0]


def _steepest(samples: Sequence[tuple[Fraction, float]], count: int) -> list[tuple[Fraction, float]]:
    return list(max((samples[i : i + count] for i in range(len(samples) - count + 1)), key=_rise))


def _rise(samples: Sequence[tuple[Fraction, float]]) -> float:
    return sum(abs(b - a) for (_, a), (_, b) in itertools.pairwise(samples))
