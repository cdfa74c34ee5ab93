"""`python -m benchmarks.plot` draws the table of peers in docs/benchmarks.md."""

import re
from pathlib import Path

from matplotlib import pyplot, rcParams

DOCS = Path(__file__).parent.parent / "docs"

table = re.search(r"\| System \|.*?\n\n", (DOCS / "benchmarks.md").read_text("utf-8"), re.DOTALL)[0]
header, _, *rows = (
    [cell.strip() for cell in row.split("|")[1:-1]] for row in table.strip().split("\n")
)
systems, *columns = zip(*rows, strict=True)

rcParams["font.size"] = 9
figure, panels = pyplot.subplots(1, len(columns), figsize=(9, 1.7), sharey=True, layout="tight")
for panel, title, column in zip(panels, header[1:], columns, strict=True):
    bars = panel.barh(systems, [float(each) for each in column], color=["#1f6b62", "#aaa", "#aaa"])
    panel.bar_label(bars, column, padding=3)
    panel.set(title=title, xticks=[], ylim=(2.6, -0.6), xmargin=0.2)
    panel.spines[["top", "right", "bottom"]].set_visible(False)
figure.savefig(DOCS / "peers.png", dpi=130)
