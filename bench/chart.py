"""Draws AsofDB's leads over its peers as bars."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

COLOURS = ["#1f6fb2", "#2e8b6b", "#8a6bb8"]
INK = "#24292f"


def draw(groups: dict[str, dict[str, float]], path: Path) -> None:
    """Each group is a title, and a lead for each label. A lead below 1 is a loss."""
    # Text stays text and ids are fixed, so the file is small and changes only with the figures.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "asofdb", "font.size": 10,
                                "font.family": "sans-serif", "text.color": INK})
    heights = [len(leads) for leads in groups.values()]
    figure = Figure(figsize=(7.5, 0.9 + 0.45 * len(groups) + 0.26 * sum(heights)),
                    layout="constrained")
    panels = figure.subplots(len(groups), sharex=True, height_ratios=heights)
    for panel, colour, (title, leads) in zip(panels, COLOURS, groups.items(), strict=True):
        # On a logarithmic scale, bars that start at 1 show wins and losses in proportion.
        panel.barh(list(leads), [lead - 1 for lead in leads.values()], left=1, color=colour)
        for place, lead in enumerate(leads.values()):
            panel.annotate(f"{lead:.2f}×" if lead < 1.5 else f"{lead:.1f}×", (max(lead, 1), place),
                           xytext=(4, 0), textcoords="offset points", va="center")
        panel.axvline(1, color=INK, linewidth=0.8)
        panel.set_title(title, loc="left", fontsize=10, fontweight="bold")
        panel.invert_yaxis()
        panel.spines[:].set_visible(False)
        panel.tick_params(which="both", length=0)
    every_lead = [lead for leads in groups.values() for lead in leads.values()]
    ticks = [0.5, 1, 2, 5, 10, 20, 50, 100]
    panels[-1].set_xscale("log")
    panels[-1].set_xticks(ticks, [f"{tick:g}×" for tick in ticks])
    panels[-1].set_xlim(min(*every_lead, 1) / 1.2, max(every_lead) * 1.5)
    panels[-1].set_xlabel("AsofDB's speed over the peer's, on two threads (logarithmic)")
    figure.savefig(path, metadata={"Date": None, "Creator": None})
