"""Self-contained pages, and the charts, network drawings and tables on them.

    from tipoff.report import Chart, Drawing, Page

    page = Page("Sweep of beta", "12 runs of 1,000 users", verdict="valid", tone="good")
    page.headline("Samples", 41_250, "theory: at most 52,000")

    page.section("Cost")
    page.text("Messages fall as the tail gets lighter.")
    chart = Chart("beta", "messages", y_log=True)
    chart.line([2, 2.5, 3], [900, 410, 260], "measured", markers=True)
    chart.band([2, 2.5, 3], [850, 380, 240], [950, 440, 280], "measured")  # same label, same colour
    chart.line([2, 3], [1000, 250], "theory", dashed=True)
    chart.mark(2.48, "critical")
    page.figure("cost", chart, "Messages against beta.")  # figures that follow each other share a row
    page.figure("graph", Drawing(["a", "b", "c"], [(0, 1), (1, 2)], {"explorers": [1]}), "Who explores.")
    page.table("runs", {"beta": [2, 2.5, 3], "messages": [900, 410, 260]}, "One row a value.")

    page.save(folder)  # report.html, figures/cost.svg, figures/graph.svg, tables/runs.csv
    chart.svg()  # one figure as the text of an SVG file

Every string is escaped. Pages, charts and drawings display themselves in a notebook.

The charts are written here because importing matplotlib and drawing five figures takes a second, as long
as a whole small run.
"""

from tipoff.report.chart import Chart
from tipoff.report.drawing import Drawing
from tipoff.report.markup import number
from tipoff.report.page import Page
from tipoff.report.tables import write_csv

__all__ = ["Chart", "Drawing", "Page", "number", "write_csv"]
