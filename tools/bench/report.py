#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Turn the JSON of 'lazypmu bench' into tables, a chart and a data file."""

import argparse
import sys
import textwrap
from pathlib import Path

import chart
import data
from results import Profile, figure
from targets import TARGETS, Verdict

DATA = Path(__file__).resolve().parents[2] / "Documentation/performance.csv"
BEGIN = ".. tools/bench/report.py writes from here.\n"
END = ".. tools/bench/report.py writes up to here.\n"


def heading(title: str) -> str:
    return f"{title}\n{'=' * len(title)}"


def table(lines: list[list[str]]) -> str:
    """A simple table of reStructuredText, whose first line is its head."""
    widths = [max(map(len, column)) for column in zip(*lines)]
    rule = ["=" * width for width in widths]
    return "\n".join(" ".join(map(str.ljust, line, widths)).rstrip()
                     for line in [rule, lines[0], rule, *lines[1:], rule])


def target_item(name: str, verdicts: dict[str, Verdict]) -> str:
    """An item of a list, which says on which profiles the target held."""
    sentences = [f"- {name}."]
    for held, word in ((True, "Held"), (False, "**Missed**"),
                       (None, "Not run")):
        places = [f"``{profile}`` ({v.detail})" if v.detail else
                  f"``{profile}``" for profile, v in verdicts.items()
                  if v.held is held]
        if places:
            sentences.append(f"{word} on {', '.join(places)}.")
    return textwrap.fill(" ".join(sentences), 80, subsequent_indent="  ",
                         break_on_hyphens=False)


def targets(runs: list[Profile]) -> str:
    items = [target_item(name, {run.profile: check(run) for run in runs})
             for name, check in TARGETS.items()]
    return "\n\n".join([
        heading("Targets on the emulated profiles"),
        'A ratio compares instructions with the built-in driver\'s. "5 to 7" '
        "means 5 for\nlazypmu and 7 for the built-in driver.",
        "\n".join(items)])


def figures_line(line: data.Record) -> list[str]:
    def cell(column: str) -> str:
        return figure(float(line[column])) if line[column] else ""

    accesses = [f"{cell(f'builtin_{metric}')} → {cell(f'lazypmu_{metric}')}"
                for metric in ("writes", "reads")]
    costs = [f"{cell(f'{driver}_instructions')} ± {cell(f'{driver}_spread')}"
             for driver in ("builtin", "lazypmu")]
    return [line["row"], accesses[0], cell("write_budget"), accesses[1],
            *costs, line["lazypmu_ratio"], line["floor_ratio"]]


def figures(lines: list[data.Record], profile: str) -> str:
    lines = [line for line in lines if line["profile"] == profile]
    head = ["Row", "Writes", "Budget", "Reads", "Built-in", "lazypmu",
            "Ratio", "Floor"]
    return "\n\n".join([
        heading(f"Figures on the emulated {profile}"),
        "Linux {kernel}, {cpus} CPUs, policy ``{policy}``.".format(**lines[0]),
        table([head, *map(figures_line, lines)])])


def update(page: Path, runs: list[Profile]) -> None:
    before, begin, rest = page.read_text().partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise ValueError(f"{page} lacks the marks round its figures")
    lines = data.records(runs)
    text = f"{figures(lines, runs[0].profile)}\n\n{targets(runs)}"
    picture = chart.draw(runs[0])
    page.write_text(f"{before}{begin}\n{text}\n\n{end}{after}")
    page.with_suffix(".svg").write_text(picture)
    data.write(page.with_suffix(".csv"), lines)


def report(runs: list[Profile]) -> str:
    lines = data.records(runs)
    return "\n\n".join([
        *(figures(lines, run.profile) for run in runs), targets(runs),
        heading(f"lazypmu, emulated: {DATA.name} → this run"),
        table(data.compare(data.read(DATA), lines))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--page", type=Path,
                        help="rewrite this page's figures, and the chart "
                        "and data file of its name")
    parser.add_argument("directory", type=Path,
                        help="where tools/bench/run left the JSON")
    parser.add_argument("profiles", nargs="+")
    args = parser.parse_args()
    try:
        runs = [Profile(args.directory, name) for name in args.profiles]
        print(report(runs))
        if args.page:
            update(args.page, runs)
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: {error}")
    except KeyError as error:
        sys.exit(f"{parser.prog}: the results lack {error}")


if __name__ == "__main__":
    main()
