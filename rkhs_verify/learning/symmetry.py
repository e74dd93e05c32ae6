"""Queries that a labelled graph's symmetry makes equally good. No enclosure can show such a tie.

Colour refinement splits the nodes until those of one colour have the same weights to each colour. A harmonic
field is constant on each colour and follows from those weights. So if singling out j and singling out j'
lead to the same colours, both have the same expected risk. Swapping the two classes changes no risk either.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Sequence

from rkhs_verify.expressions import scalars, scope
from rkhs_verify.expressions.limits import checkpoint
from rkhs_verify.expressions.terms import Term
from rkhs_verify.learning.fields import Labels
from rkhs_verify.learning.graphs import Graph, coordinates

_MOST_IRRATIONAL_POINTS = 40


def _squared_distances(points: Term) -> Sequence[Sequence[Hashable]]:
    rows = coordinates(points)
    if all(x.op == "num" for row in rows for x in row):
        unit = math.lcm(*[x.data.denominator for row in rows for x in row])
        whole = [[int(x.data * unit) for x in row] for row in rows]
        return [[sum((a - b) ** 2 for a, b in zip(p, q, strict=True)) for q in whole] for p in whole]

    def squared(i: int, j: int) -> Hashable:
        term = scalars.add(*[(a - b) ** 2 for a, b in zip(rows[min(i, j)], rows[max(i, j)], strict=True)])
        exact = scope.oracle().rational(term) if len(rows) <= _MOST_IRRATIONAL_POINTS else None
        return term if exact is None else exact

    return [[squared(i, j) for j in range(len(rows))] for i in range(len(rows))]


class _Refinement:
    """Its colours are numbers that mean the same in each of its runs."""

    def __init__(self, graph: Graph) -> None:
        self._numbers: dict[Hashable, int] = {}
        points = graph.radial_points
        keys = graph.entries if points is None else _squared_distances(points)
        self._edges = [
            [(self._number(("weight", keys[node][other])), other) for other in others if other != node]
            for node, others in enumerate(graph.neighbours)
        ]

    def _number(self, meaning: Hashable) -> int:
        return self._numbers.setdefault(meaning, len(self._numbers))

    def colours(self, labels: Labels, query: int | None = None) -> list[int]:
        colours = [
            self._number(("node", labels.get(node), node == query)) for node in range(len(self._edges))
        ]
        count = 0
        while count < (count := len(set(colours))):
            checkpoint()
            colours = [
                self._number((colour, *sorted((weight, colours[other]) for weight, other in edges)))
                for colour, edges in zip(colours, self._edges, strict=True)
            ]
        return colours


def equal_queries(graph: Graph, labels: Labels, candidates: Sequence[int]) -> list[list[int]]:
    """The candidates in groups. Within a group, the expected risks are equal."""
    refinement = _Refinement(graph)
    views = (labels, {node: 1 - label for node, label in labels.items()})
    plain = [refinement.colours(view) for view in views]
    looks = {node: frozenset(colours[node] for colours in plain) for node in candidates}
    alike = Counter(looks.values())
    groups: dict[Hashable, list[int]] = {}
    for node in candidates:
        key: Hashable = node
        if alike[looks[node]] > 1:
            key = frozenset(tuple(sorted(refinement.colours(view, node))) for view in views)
        groups.setdefault(key, []).append(node)
    return list(groups.values())
