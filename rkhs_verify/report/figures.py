"""Plots as images to put inside a page."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Callable

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Text stays text, so that the browser's fonts cover every script. The salt makes runs repeat.
_STYLE = {
    **{"svg.fonttype": "none", "svg.hashsalt": "rkhs-verify", "font.size": 11, "lines.linewidth": 1.8},
    **{"axes.spines.top": False, "axes.spines.right": False, "axes.grid": True, "grid.color": "#e8e8e8"},
    **{"axes.axisbelow": True, "legend.edgecolor": "#e8e8e8"},
}


def image_address(draw: Callable[[Axes], None]) -> str:
    """An SVG as a data address. It uses neither pyplot nor the user's Matplotlib settings."""
    buffer = io.BytesIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(6, 3.5), layout="constrained")
        draw(figure.subplots())
        figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
