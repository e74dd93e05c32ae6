import itertools
import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rkhs_verify as rv

PATH = [[int(abs(i - j) == 1) for j in range(6)] for i in range(6)]
ENDS = {0: 0, 5: 1}


def solved(weights, labels):
    """The harmonic field by Gauss–Jordan elimination, in whatever numbers the weights are."""
    size = len(weights)
    rows = [
        [int(i == j) for j in range(size)] + [labels[i]]
        if i in labels
        else [(sum(row) if i == j else 0) - weight for j, weight in enumerate(row)] + [0]
        for i, row in enumerate(weights)
    ]
    one = 1 + 0 * weights[0][0]
    for i in range(size):
        rows[i] = pivot = [one * entry / rows[i][i] for entry in rows[i]]
        rows = [
            row if row is pivot else [a - row[i] * b for a, b in zip(row, pivot, strict=True)] for row in rows
        ]
    return [row[-1] for row in rows]


def expected_risks(weights, labels):
    def risk(node, answer):
        return sum(min(value, 1 - value) for value in solved(weights, {**labels, node: answer}))

    field = solved(weights, labels)
    return {j: (1 - f) * risk(j, 0) + f * risk(j, 1) for j, f in enumerate(field) if j not in labels}


def best(weights, labels, slack=0):
    risks = expected_risks(weights, labels)
    return [node for node, risk in risks.items() if risk <= min(risks.values()) + slack]


def loop(weights, labels, truth, count, slack=0):
    asked = []
    for _ in range(count):
        asked.append(best(weights, labels, slack)[0])
        labels = {**labels, asked[-1]: truth[asked[-1]]}
    return asked


def nodes(description):
    return [int(node) for node in rv.exact(description)]


def gaussian_weights(points):
    def weight(p, q):
        return mpmath.exp(-mpmath.mpf(sum((a - b) ** 2 for a, b in zip(p, q, strict=True))) / 2)

    return [[weight(p, q) for q in points] for p in points]


@st.composite
def problems(draw):
    size = draw(st.integers(4, 7))
    weights = [[Fraction(0)] * size for _ in range(size)]
    for i, j in itertools.combinations_with_replacement(range(size), 2):
        weights[i][j] = weights[j][i] = Fraction(
            draw(st.sampled_from([1, 1, 2] if j == i + 1 else [0, 0, 0, 1]))
        )
    truth = draw(st.lists(st.sampled_from([0, 1, 0, 1, Fraction(1, 3)]), min_size=size, max_size=size))
    known = draw(st.sets(st.integers(0, size - 1), min_size=1, max_size=2))
    return weights, {node: truth[node] for node in known}, truth


@settings(max_examples=30)
@given(problems())
def test_everything_agrees_with_solving_again_in_fractions(problem):
    weights, labels, truth = problem
    risks = expected_risks(weights, labels)
    assert list(rv.exact(rv.harmonic(weights, labels))) == solved(weights, labels)
    assert rv.exact(rv.expected_risk(weights, labels, max(risks))) == risks[max(risks)]
    assert nodes(rv.best_queries(weights, labels)) == best(weights, labels)
    assert nodes(rv.active_learning(weights, labels, truth, len(risks))) == loop(
        weights, labels, truth, len(risks)
    )


@pytest.mark.parametrize(
    ("points", "labels"),
    [
        ([(x,) for x in range(8)], {0: 0, 7: 1}),
        (list(itertools.product(range(3), repeat=2)), {0: 0, 8: 1}),
        (list(itertools.product(range(3), repeat=2)), {4: 0, 1: 1}),
        ([(0, 0), (1, 0), (0, 2), (3, 1), (2, 2), (3, 1), (4, 0)], {0: 0, 6: 1}),
    ],
)
def test_irrational_weights_and_their_exact_ties(points, labels):
    W = rv.graph_weights(rv.Gaussian(1, dim=len(points[0])), points)
    truth = [node % 2 for node in range(len(points))]
    with mpmath.workdps(60):
        weights = gaussian_weights(points)
        field, ties, asked = (
            solved(weights, labels),
            best(weights, labels, 1e-50),
            loop(weights, labels, truth, 3, 1e-50),
        )
    assert np.asarray(rv.evaluate(rv.harmonic(W, labels)), dtype=float) == pytest.approx(
        list(map(float, field))
    )
    assert nodes(rv.best_queries(W, labels)) == ties
    assert nodes(rv.active_learning(W, labels, truth, 3)) == asked


def test_a_symmetry_that_is_off_by_a_hair_is_no_tie():
    points = [0, 1, 2, 3, 4, 5 + Fraction(1, 10**40)]
    with mpmath.workdps(90):
        exact = [(mpmath.mpf(x.numerator) / x.denominator,) for x in points]
        (winner,) = best(gaussian_weights(exact), ENDS)
    assert nodes(rv.best_queries(rv.gram(rv.Gaussian(1), points), ENDS)) == [winner]


def test_symmetry_gives_exact_values():
    line = "gram(Gaussian(1), [*range(10), 10 + e])"
    claim = rv.formula(
        f"harmonic({line}, {{0: 0, 10: 1}})[5] == 1/2"
        f" or expected_risk({line}, {{0: 0, 10: 1}}, 3) == expected_risk({line}, {{0: 0, 10: 1}}, 7)"
    )
    assert rv.prove(claim, at={"e": 0}).verdict == "proved"
    assert rv.prove(claim, at={"e": "1e-40"}).verdict == "refuted"


@pytest.mark.parametrize(("left", "right"), [("-1", "1"), ("2", "5"), ("1/3", "2/3")])
def test_the_middle_of_a_symmetric_graph_has_the_mean_of_any_two_labels(left, right):
    middle = f"harmonic(graph_weights(Gaussian(1), range(9)), {{0: {left}, 8: {right}}})[4]"
    assert rv.prove(rv.formula(f"{middle} == ({left} + {right})/2")).verdict == "proved"
    assert rv.prove(rv.formula(f"{middle} == ({left} + {right})/2 + 1e-40")).verdict == "refuted"


def test_weights_that_underflow_in_floats():
    points = [0, 63, 64, 66, 130, 131, 195]
    W, labels, truth = rv.gram(rv.Gaussian(1), points), {0: 0, 6: 1}, [0, 0, 0, 0, 1, 1, 1]
    with mpmath.workdps(2500):
        weights = gaussian_weights([(x,) for x in points])
        field, asked = solved(weights, labels), loop(weights, labels, truth, 2)
    values = np.asarray(rv.evaluate(rv.harmonic(W, labels)), dtype=float)
    assert values == pytest.approx(list(map(float, field)), rel=1e-12, abs=0)
    assert nodes(rv.active_learning(W, labels, truth, 2)) == asked


def test_a_large_cluster_that_hangs_by_a_tiny_weight():
    points = [-64, *[Fraction(i, 10) for i in range(120)], 76]
    field = rv.harmonic(rv.graph_weights(rv.Gaussian(1), points), {0: 1, 121: 0})
    assert rv.prove(rv.min(field[1:121]) > 0.99).verdict == "proved"


def test_a_callback_is_asked_once_for_each_query():
    calls = []

    def teacher(node):
        calls.append(node)
        return np.bool_(node > 3)

    description = rv.active_learning(PATH, ENDS, teacher, 3)
    assert calls == []
    assert nodes(description) == nodes(description) == calls == [2, 3, 4]
    assert nodes(rv.active_learning(PATH, ENDS, queries=1, truth=teacher)) == calls[3:] == [2]


def test_a_result_pickles_with_the_answers_of_a_lambda():
    result = rv.prove(rv.active_learning(PATH, ENDS, lambda node: node > 3, 3)[2] == 4)
    copy = pickle.loads(pickle.dumps(result))
    assert copy.verdict == rv.prove(copy.statement).verdict == "proved"


@pytest.mark.parametrize(
    "truth", ["lambda j: 1 if j > 3 else 0", "[j > 3 for j in range(6)]", {2: 0, 3: 0, 4: 1}]
)
def test_other_forms_of_truth(truth):
    assert nodes(rv.active_learning(PATH, ENDS, truth, 3)) == [2, 3, 4]


def test_a_weight_may_vanish_only_if_a_label_stays_in_reach():
    bound = "harmonic(matrix([[0, 1, {0}], [1, 0, w], [{0}, w, 0]]), {{0: 0, 1: 1}})[2] <= 1"
    assert rv.prove(rv.formula(bound.format(1)), {"w": "[0, 1]"}).verdict == "proved"
    assert rv.prove(rv.formula(bound.format(0)), {"w": "(0, 1]"}).verdict == "proved"
    assert rv.prove(rv.formula(bound.format(0)), {"w": "[0, 1]"}).verdict == "refuted"


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: rv.harmonic([[0, 1, 0], [1, 0, -1], [0, -1, 0]], {0: 1}), "nodes 1 and 2 is negative"),
        (lambda: rv.harmonic(rv.gram(rv.Sinc(1), [0, 1, 4]), {0: 1}), "nodes 0 and 2 is negative"),
        (lambda: rv.harmonic([[0, 1, 0], [1, 0, 1], [0, 2, 0]], {0: 1}), "nodes 1 and 2 differ"),
        (lambda: rv.harmonic([[0, 0, 0], [0, 0, 1], [0, 1, 0]], {0: 1}), "from nodes 1, 2 to a label"),
        (lambda: rv.harmonic(PATH, {}), "No path"),
        (lambda: rv.harmonic(PATH, {6: 1}), "has 6 nodes"),
        (lambda: rv.harmonic(PATH, [0, 1]), "dictionary"),
        (lambda: rv.best_queries(PATH, {0: -1, 5: 1}), "node 0 is not between 0 and 1"),
        (lambda: rv.expected_risk(PATH, ENDS, 5), "already has a label"),
        (lambda: rv.active_learning(PATH, ENDS, [0] * 6, 5), "Only 4 nodes"),
        (lambda: rv.active_learning(PATH, ENDS, [0] * 5, 1), "one label for each node"),
        (lambda: rv.active_learning(PATH, ENDS, lambda node: None, 1), "nothing for node 2"),
        (lambda: rv.active_learning(PATH, ENDS, lambda node: "yes", 1), "'yes' for node 2"),
        (lambda: rv.harmonic([[-1, 1], [1, 0]], {0: 1}), "from node 0 to itself is negative"),
        (lambda: rv.active_learning(PATH, ENDS, lambda node: 2, 1), "node 2 is not between"),
    ],
)
def test_errors_name_the_nodes(build, cause):
    with pytest.raises(rv.InputError, match=cause):
        rv.evaluate(build())
