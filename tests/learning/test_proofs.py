"""Each shipped claim about learning has a false neighbour: the claim with one piece of text replaced."""

import json
import tomllib
from pathlib import Path

import pytest

import rkhs_verify as rv

PROOFS = Path(__file__).parents[2] / "proofs"
NEIGHBOURS = {
    "noise_and_selection.toml": {
        "noisy-samples": ("section(bell, x)", "section(bell, x + 1e-40)"),
        "the-objective-is-a-completed-square": ("(K + g*s*", "(K - g*s*"),
        "parametric-learning-is-optimal": ("objective(parametric(g), g)", "objective(parametric(2*g), g)"),
        "concrete-form": ("y, g)", "y, g + 1e-40)"),
        "fit-is-the-parametric-operator": ("g, Q", "g, 1"),
        "no-noise-gives-the-projection": ("noise=0", "noise=1e-40"),
        "projection-learning-is-unbiased": ("b*x", "b*x^2"),
        "fit-unbiased-is-that-operator": ("@ unbiased", "@ pinv(G)"),
        "projection-learning-has-least-variance": ("variance(unbiased)", "variance(pinv(G))"),
        "projection-learning-is-the-limit": ("unbiased", "pinv(G)"),
        "sampling-is-not-always-onto": ("[1, -2, 1]", "[1, -2, 1 + 1e-40]"),
        "gamma-zero-is-not-least-variance": (">", "<="),
        "adding-an-independent-point": ("[*S, t]", "[*S, t + 1e-40]"),
        "adding-a-dependent-point": ("[*T, t]", "[*T, t + 1e-40]"),
        "expected-error-is-the-mean-error": ("S, g, R)", "S, g, R + 1e-40*identity(3))"),
        "sic-is-quadratic-in-the-noise": ("+ n @ form", "- n @ form"),
        "sic-is-unbiased": ("s*trace", "(s + 1e-40)*trace"),
        "sic-is-unbiased-under-singular-noise": (")/4", ")/4 + 1e-40"),
        "sic-without-noise-is-the-papers-rule": ("0, 0)", "0, 1e-40)"),
        "selection-among-bands-that-are-not-nested": ("index == 1", "index == 0"),
        "unbiased-is-not-steady": ("gamma == 10", "gamma == 100"),
    },
    "lecture_learning.toml": {
        "eigendecomposition": ("Sigma @ Sigma", "Sigma"),
        "principal-components": ("pinv(Sigma)", "Sigma"),
        "an-old-point-scores-as-a-new-one": ("center=True, Z", "Z"),
        "far-points-can-collapse": ("cross, 1)", "cross, 2)"),
        "no-distance-grows": ("<=", ">="),
        "harmonic-labels": ("path[1:3, 3]", "path[1:3, 0]"),
        "harmonic-labels-are-chances": ("0 <", "1e-40 <"),
        "risk-of-the-bayes-classifier": ("risk([p, q])", "risk([p, q + 1e-40])"),
        "update-of-the-labels": ("y - f[1]", "y - f[2]"),
        "update-of-the-inverse": ("C - C", "C + C"),
        "expected-risk": ("field[j]", "field[1]"),
        "weights-of-the-queried-node-are-consistent": ("field[j]", "field[4]"),
        "weights-of-another-node-are-not": ("field[1]", "field[5]"),
        "the-best-query-is-not-the-least-certain": ("== [3]", "== [1]"),
        "the-loop": ("== [3,", "== [4,"),
    },
}


def toml_lines(table):
    def text(value):
        return f"{{{', '.join(toml_lines(value))}}}" if isinstance(value, dict) else json.dumps(value)

    return [f"{json.dumps(key)} = {text(value)}" for key, value in table.items()]


@pytest.mark.parametrize("file", NEIGHBOURS)
def test_each_false_neighbour_is_refuted(file, tmp_path):
    shipped = tomllib.loads((PROOFS / file).read_text(encoding="utf-8"))
    lines = ["[let]", *toml_lines(shipped["let"])]
    for claim in shipped["claim"]:
        true, false = NEIGHBOURS[file][claim["name"]]
        assert true in claim["that"]
        lines += ["[[claim]]", *toml_lines({**claim, "that": claim["that"].replace(true, false)})]
    (tmp_path / file).write_text("\n".join(lines), encoding="utf-8")
    verdicts = {result.name: result.verdict for result in rv.check(tmp_path / file).results}
    assert verdicts == dict.fromkeys(NEIGHBOURS[file], "refuted")
