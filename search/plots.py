"""Draws how much of the available gain each method reaches."""

import io
from collections.abc import Sequence

from matplotlib.figure import Figure

from .method_comparison import Score

SUFFIXES = (".png", ".svg", ".pdf")


def share_plot(scores: Sequence[Score], title: str, suffix: str) -> bytes:
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for method in dict.fromkeys(score.method for score in scores):
        own = [score for score in scores if score.method == method]
        tries = [score.tries for score in own]
        value, low, high = zip(*([100 * x for x in score.share] for score in own), strict=True)
        (line,) = axes.plot(tries, value, marker="o", label=_as_text(method))
        axes.fill_between(tries, low, high, color=line.get_color(), alpha=0.12, linewidth=0)
    axes.set(xscale="log", xlabel="Tries", ylabel="Share of the available gain, %", ylim=(0, 102))
    axes.set_xticks(tries, [str(count) for count in tries])
    axes.minorticks_off()
    axes.set_title(_as_text(title), fontsize="medium")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", fontsize="small")
    stream = io.BytesIO()
    figure.savefig(stream, format=suffix.lower().lstrip("."), dpi=130)
    return stream.getvalue()


def _as_text(label: str) -> str:
    return label.replace("$", r"\$")
