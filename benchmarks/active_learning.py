"""Times the active-learning loop on 300 nodes and 20 queries, and checks its queries against floats.

Run `python benchmarks/active_learning.py`. Each graph runs in a process of its own, so nothing is shared.
"""

import numpy as np
from measuring import in_new_process, peak_megabytes, print_table, timed

import rkhs_verify as rv

NODES, QUERIES = 300, 20


def moons():
    """Two interlocking half circles, with Gaussian weights between all pairs of points."""
    generator = np.random.default_rng(0)
    truth, angles = np.arange(NODES) % 2, generator.uniform(0, np.pi, NODES)
    arcs = np.c_[truth + (1 - 2 * truth) * np.cos(angles), truth / 2 + (1 - 2 * truth) * np.sin(angles)]
    return gaussian_graph((arcs + generator.normal(0, 0.1, arcs.shape)).round(3), 0.2), truth, [0, 1]


def lattice():
    """Gaussian weights on a lattice. Its symmetry gives exact ties between irrational risks."""
    points = np.array([(x, y) for x in range(20) for y in range(NODES // 20)])
    return gaussian_graph(points, 1), (points[:, 0] > 6).astype(int), [7, NODES - 8]


def grid():
    """Weights of 1 between the neighbours of a grid. Its ties are settled in fractions."""
    points = np.array([(x, y) for x in range(20) for y in range(NODES // 20)])
    weights = (np.abs(points[:, None] - points).sum(axis=2) == 1).astype(int)
    return (weights, weights), (points.sum(axis=1) > 12).astype(int), [0, NODES - 1]


def gaussian_graph(points, scale):
    squared = ((points[:, None] - points) ** 2).sum(axis=2)
    return rv.graph_weights(rv.Gaussian(scale, dim=2), points), np.exp(-squared / (2 * scale**2))


def float_regret(weights, labels, node):
    """How far the node's expected risk lies above the least one, by a new solve in floats."""
    known, free = list(labels), [each for each in range(NODES) if each not in labels]
    green = np.linalg.inv((np.diag(weights.sum(axis=1)) - weights)[np.ix_(free, free)])
    field = green @ weights[np.ix_(free, known)] @ [labels[each] for each in known]
    given = [field[:, None] + (answer - field) * green / green.diagonal() for answer in (0, 1)]
    risks = [np.minimum(each, 1 - each).sum(axis=0) for each in given]
    expected = (1 - field) * risks[0] + field * risks[1]
    return expected[free.index(node)] - expected.min()


def measure(build):
    (described, floats), truth, first = build()
    labels = {node: int(truth[node]) for node in first}
    asked, seconds = timed(lambda: rv.evaluate(rv.active_learning(described, labels, truth, QUERIES)))
    peak, regrets = peak_megabytes(), []
    for node in np.asarray(asked).astype(int).tolist():
        regrets.append(float_regret(floats, labels, node))
        labels[node] = int(truth[node])
    return [build.__name__, f"{seconds:.1f}", f"{peak:.0f}", f"{max(regrets):.0e}"]


def main():
    print_table(
        [f"Graph ({NODES} nodes, {QUERIES} queries)", "Time (s)", "Peak memory (MB)", "Regret in floats"],
        (in_new_process(measure, build) for build in (moons, lattice, grid)),
    )


if __name__ == "__main__":
    main()
