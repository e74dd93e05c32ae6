import io
import math

import numpy as np
import pytest
from matplotlib.figure import Figure

import rkhs_verify as rv

x = rv.parameter("x")


@pytest.fixture
def ax():
    return Figure().subplots()


def segments(line):
    """The ends of each piece of line that is drawn."""
    places, heights = line.get_data()
    return [(places[i], places[i + 1]) for i in np.flatnonzero(np.isfinite(np.diff(heights)))]


def test_curves_and_points_agree_with_floats(ax):
    assert rv.plot({"root": rv.sqrt(x)}, {x: "[-1, 1]"}, points=([0, "1/4"], [0, "1/2"]), ax=ax) is ax
    places, heights = ax.lines[0].get_data()
    assert heights == pytest.approx([math.sqrt(t) if t >= 0 else math.nan for t in places], nan_ok=True)
    assert ax.get_xlim()[0] <= -1
    assert ax.collections[0].get_offsets().tolist() == [[0, 0], [0.25, 0.5]]


@pytest.mark.parametrize(
    ("curve", "breaks"),
    [
        ("1/x", [0]),
        ("tan(x)", [-math.pi / 2, math.pi / 2]),
        ("1/(x - 0.0333)^2", [0.0333]),
        ("log(abs(x - 1/7))", [1 / 7]),
        ("x + (1 if x > sqrt(2) else 0)", [math.sqrt(2)]),
        ("sqrt(abs(x - 1/7))", []),
        ("tanh(300*(x - 1/7))", []),
        ("1/(1e-6 + (x - 1/7)^2)", []),
    ],
)
def test_a_line_breaks_at_poles_and_jumps_and_nowhere_else(curve, breaks, ax):
    rv.plot([rv.formula(curve), x], {x: "[-2, 2]"}, ax=ax)
    broken, whole = map(segments, ax.lines)
    assert not [(a, b) for a, b in broken for place in breaks if a <= place <= b]
    assert len(whole) - len(broken) == 2 * len(breaks)
    assert sum(b - a for a, b in whole) == pytest.approx(4)


def test_a_pole_does_not_flatten_the_rest(ax):
    rv.plot(rv.tan(x), {x: "[-3, 3]"}, ax=ax)
    assert 3 < ax.get_ylim()[1] < 30 < np.nanmax(ax.lines[0].get_ydata())


def test_labels_stay_text(ax):
    rv.plot({r"$\nosuch$": x, "_hidden": -x, "bell\a": 2 * x}, {x: [0, 1, 2]}, ax=ax)
    ax.figure.savefig(io.BytesIO(), format="svg")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [r"$\nosuch$", "_hidden", r"bell\x07"]


@pytest.mark.parametrize(("profile", "dim"), [("exp(-r^3)", 1), ("exp(-2*sin(pi*r)^2)", 2)])
def test_the_drawn_witness_is_the_certificate(profile, dim, ax):
    result = rv.prove(rv.psd(rv.Radial(rv.formula(f"lambda r: {profile}"), dim=dim)))
    rv.plot(result, ax=ax)
    points = np.asarray(rv.evaluate(result.certificate["points"])).reshape(-1, dim)
    weights = np.asarray(rv.evaluate(result.certificate["weights"]))
    places = np.column_stack([points, weights])[:, :2]
    positive, negative = (each.get_offsets().data for each in ax.collections if hasattr(each, "get_sizes"))
    assert positive == pytest.approx(places[weights > 0])
    assert negative == pytest.approx(places[weights < 0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((x,), "one variable"),
        (({}, {x: "[0, 1]"}), "no curve"),
        ((x, {x: "[0, oo)"}), "bounded"),
        ((rv.parameter("a") * x, {x: "[0, 1]"}), "'a'"),
    ],
)
def test_bad_input_names_its_cause(arguments, message, ax):
    with pytest.raises(rv.InputError, match=message):
        rv.plot(*arguments, ax=ax)


def test_a_proof_has_nothing_to_draw(ax):
    with pytest.raises(rv.InputError, match="nothing to draw"):
        rv.plot(rv.prove(rv.psd(rv.Gaussian(1))), ax=ax)
