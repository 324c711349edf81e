# SPDX-License-Identifier: GPL-2.0
"""Draws the budget rows as bars in SVG, in two panels for each run."""

from html import escape

from results import Profile, Row, figure

SERIES = {
    "builtin": ("built-in driver", "#d55e00"),
    "lazypmu": ("lazypmu", "#0072b2"),
    "floor": ("a PMU that does nothing", "#999999"),
}
LABELS, PANEL, GAP = 260, 240, 70
TOP, HEAD, BAR, ROW = 52, 50, 11, 42
BOLD, END = ' font-weight="bold"', ' text-anchor="end"'


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, colour: str) -> str:
    return (f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" '
            f'height="{BAR - 1}" fill="{colour}"/>')


def panel(left: int, top: int, title: str, rows: list[Row], metric: str,
          columns: list[str]) -> list[str]:
    scale = PANEL / max(row.median(column, metric)
                        for row in rows for column in columns)
    shapes = [text(left, top - 12, title, BOLD)]
    for n, row in enumerate(rows):
        for place, column in enumerate(columns):
            value = row.median(column, metric)
            width = max(value * scale, 1)
            y = top + n * ROW + place * BAR
            shapes.append(box(left, y, width, SERIES[column][1]))
            shapes.append(text(left + width + 4, y + BAR - 2, figure(value),
                               ' font-size="10"'))
    return shapes


def section(top: int, run: Profile) -> list[str]:
    rows = run.group("budget")
    where, count, cost = (
        ("In a KVM guest", "Exits", "Instructions of host and guest")
        if run.nested else
        ("With no hypervisor", "Register writes", "Kernel instructions"))
    shapes = [text(10, top - 32, f"{where} (emulated {run.profile})",
                   f' font-size="14"{BOLD}'),
              text(LABELS - 10, top - 12, "Task A, task B", END + BOLD)]
    shapes += [text(LABELS - 10, top + n * ROW + 1.5 * BAR, row.title, END)
               for n, row in enumerate(rows)]
    shapes += panel(LABELS, top, count, rows, run.counts()[0],
                    ["builtin", "lazypmu"])
    return shapes + panel(LABELS + PANEL + GAP, top, cost, rows,
                          "instructions", list(SERIES))


def draw(runs: list[Profile]) -> str:
    step = HEAD + len(runs[0].group("budget")) * ROW
    width, height = LABELS + 2 * (PANEL + GAP), TOP + len(runs) * step
    title = "Added to a round trip of two context switches (less is better)"
    shapes = [
        "<!-- SPDX-License-Identifier: GPL-2.0 -->",
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" '
        f'height="{height}" font-family="sans-serif" font-size="12">',
        f"<title>{title}</title>",
        '<rect width="100%" height="100%" fill="white"/>',
        text(10, 22, title, f' font-size="14"{BOLD}'),
    ]
    for n, (name, colour) in enumerate(SERIES.values()):
        shapes.append(box(LABELS + n * 130, 36, BAR, colour))
        shapes.append(text(LABELS + n * 130 + BAR + 4, 45, name))
    for n, run in enumerate(runs):
        shapes += section(TOP + HEAD + n * step, run)
    return "\n".join(shapes + ["</svg>", ""])
