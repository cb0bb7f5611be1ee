"""Draws urgent latency against bulk throughput, from JSON on standard input."""

import json
import sys
from typing import Any

import matplotlib.pyplot as plt


def draw(figures: dict[str, Any], path: str) -> None:
    """Write the chart as SVG. Each point is one run."""
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tarry", "font.size": 11})
    figure, axes = plt.subplots(figsize=(7.5, 4), layout="constrained")
    idle = figures["IdleSeconds"]
    fastest = max(run["PerSecond"] for run in figures["Tarry"] + figures["mosec"])
    grey = {"color": "#666666"}

    axes.axhline(idle, linestyle=":", **grey)
    axes.text(fastest * 0.02, idle * 1.15, "Tarry when it is idle", **grey)
    for name, color, marker in (("mosec", "#d55e00", "s"), ("Tarry", "#0072b2", "o")):
        rates = [run["PerSecond"] for run in figures[name]]
        seconds = [run["UrgentSeconds"] for run in figures[name]]
        axes.scatter(rates, seconds, color=color, marker=marker, alpha=0.75, zorder=3)
        label = (min(rates) - fastest * 0.03, max(seconds) * 1.1)
        axes.text(*label, name, color=color, weight="bold", ha="right")

    axes.set(xlim=(0, fastest * 1.1), xlabel="bulk sentences a second")
    axes.set(yscale="log", ylim=(idle / 2.5, None), ylabel="median latency of an urgent sentence")
    axes.set_ylim(top=axes.get_ylim()[1] * 2)
    axes.yaxis.set_major_formatter("{x:g} s")
    axes.yaxis.set_minor_formatter("")
    axes.set_title("One urgent sentence a second, behind 1,000 bulk sentences", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    draw(json.load(sys.stdin), sys.argv[1])
