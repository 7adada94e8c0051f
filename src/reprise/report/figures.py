"""One look for every figure, and files that repeat byte for byte."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from reprise.evidence.files import replacing

WIDTH_INCHES = 10
BLUE, ORANGE, GREY, PALE, INK = "#0072b2", "#c85200", "#767676", "#d0d0d0", "#222222"

# Without dates or random identifiers, the same metrics give the same files.
_FORMATS: dict[str, dict] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_STYLE: Any = {
    "font.size": 9,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.wspace": 0.04,
    "figure.constrained_layout.hspace": 0.05,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.hashsalt": "reprise",
    "text.parse_math": False,  # a dollar sign in a name stays one
}


def save_figure(draw: Callable[[], Figure], folder: Path, name: str) -> None:
    """Draw in the house style, whatever the user's own is, and write PNG, SVG and PDF."""
    with matplotlib.style.context(["default", _STYLE]):
        figure = draw()
        for suffix, metadata in _FORMATS.items():
            with replacing(folder / f"{name}.{suffix}") as draft:
                figure.savefig(draft, format=suffix, metadata=metadata, dpi=150)
            figure.set_layout_engine(None)  # the first layout serves the other formats
