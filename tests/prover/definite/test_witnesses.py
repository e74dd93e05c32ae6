import subprocess
import sys

import numpy as np
import pytest

import rkhs_verify as rv

PERIODIC = "Radial(lambda r: exp(-2*sin(pi*r)^2), dim=2)"
LOPSIDED = "Kernel(lambda x, y: exp(-(x - 2*y)^2))"


def refuted(text):
    result = rv.prove(f"psd({text})")
    assert result.verdict == "refuted"
    return result


def run(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("text", "most"),
    [
        (PERIODIC, 3),
        ("Kernel(lambda x, y: min(x, y))", 1),
        ("Radial(lambda r: 0 if r == 0 else exp(-r^2))", 2),
        ("Radial(lambda r: 1 if r <= 1 else 0)", 3),
        ("Radial(lambda r: max(1 - r, 0), dim=2)", 25),
    ],
)
def test_witnesses_are_small(text, most, confirm):
    certificate = refuted(text).certificate
    confirm(text, certificate)
    assert len(certificate["points"]) <= most


@pytest.mark.parametrize(
    "text",
    [
        "Kernel(lambda x, y: x*y - 1e-40)",
        "Kernel(lambda x, y: cos(x - y) - 1e-30*cos(2*(x - y)))",
        "Kernel(lambda x, y: exp(-min(abs(x - y), 2*pi - abs(x - y))^2), on=(0, 2*pi))",
    ],
)
def test_a_violation_may_be_tiny(text, confirm):
    confirm(text, refuted(text).certificate)


@pytest.mark.parametrize("text", [LOPSIDED, "Kernel(lambda x, y: x[0]*y[1] + 9, on=(1, 2), dim=2)"])
def test_asymmetry_is_refuted_by_a_pair(text, confirm):
    certificate = refuted(text).certificate
    assert list(certificate) == ["pair"]
    confirm(text, certificate)


def test_a_pole_in_the_domain_refutes():
    assert refuted("Kernel(lambda x, y: 1/(x + y), on=(0, 1))").certificate == {"pair": ["0", "0"]}


@pytest.mark.parametrize(
    ("text", "conclusion"),
    [
        (PERIODIC, "It is negative"),
        ("Kernel(lambda x, y: sinh(x - y)/(x - y))", "It is negative"),
        (LOPSIDED, "not symmetric"),
        ("Kernel(lambda x, y: sqrt(x*y))", "no real value"),
    ],
)
def test_the_script_stands_alone(text, conclusion):
    script = refuted(text).script()
    done = run(script)
    assert done.returncode == 0, done.stderr
    assert conclusion in done.stdout
    assert "rkhs_verify" not in script


def test_the_script_fails_on_a_valid_kernel():
    script = refuted("Radial(lambda r: cosh(r))").script()
    done = run(script.replace("mp.cosh", "mp.cos"))
    assert "not confirmed" in done.stderr


@pytest.mark.parametrize("domain", ["pi, pi + 1e-100", "1e400, 1e401", "1, 1 + 1e-400"])
def test_a_domain_past_the_range_of_floats_is_explained(domain):
    result = rv.prove(f"psd(Kernel(lambda x, y: -x*y, on=({domain})))")
    assert "Shift or rescale it" in result.reason


@pytest.mark.parametrize(
    "text",
    [
        "Radial(lambda r: exp(-r) if r < 10 else 0)",
        "Radial(lambda r: (1 + r)*exp(-r) if r^2 <= 200 else 0)",
        "Kernel(lambda x, y: 1 if abs(x - y) <= 0.1 else 0, on=(1, 7.7))",
        "Radial(lambda r: 1/(1 + floor(r/0.3)))",
    ],
)
def test_a_cut_off_has_a_witness_that_survives_rounding(text, confirm):
    confirm(text, refuted(text).certificate)


def test_a_small_negative_level_needs_many_points():
    certificate = refuted("Radial(lambda r: exp(-r^2) - 1/1000)").certificate
    points, weights = (np.array(certificate[key], dtype=float) for key in ("points", "weights"))
    assert weights @ (np.exp(-(np.subtract.outer(points, points) ** 2)) - 1 / 1000) @ weights < -0.5
