"""Draws sections of tables and charts as one HTML file that loads nothing else."""

import io
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

import jinja2
from matplotlib.figure import Figure
from PIL import Image

from faceveil.audit.result import Audit, Chart, Section
from faceveil.core.arrays import Pixels

_STYLES = {"line": "-", "dashed": "--", "points": "o"}


def _drawn(chart: Chart) -> str:
    figure = Figure((6, 4.6), layout="constrained")
    axes = figure.subplots()
    for series in chart.series:
        label = series.name.replace("$", r"\$")  # Matplotlib would read a formula.
        axes.plot(series.x, series.y, _STYLES[series.style], label=label, markersize=9, alpha=0.85)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label, xscale="log" if chart.log_x else "linear")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + b64encode(file.getvalue()).decode()


def _shown(face: Pixels) -> str:
    file = io.BytesIO()
    Image.fromarray(face).save(file, "PNG")
    return "data:image/png;base64," + b64encode(file.getvalue()).decode()


def page(title: str, sections: Sequence[Section], audit: Audit | None = None) -> bytes:
    """With `audit`, the page opens with its verdict and ends with its faces."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"drawn": _drawn, "shown": _shown}
    text = environment.get_template("page.html").render(title=title, sections=sections, audit=audit)
    return text.encode(errors="backslashreplace")


def audit_page(audit: Audit) -> bytes:
    return page(f"Audit of {audit.subject}", audit.sections, audit)
