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
from targets import BARE_TARGETS, NESTED_TARGETS, Verdict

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
    parts = []
    for title, checks, nested in (("under KVM", NESTED_TARGETS, True),
                                  ("on the bare", BARE_TARGETS, False)):
        chosen = [run for run in runs if run.nested == nested]
        parts.append(heading(f"Targets {title}{', in the' * nested} emulator"))
        parts.append("\n".join(
            target_item(name, {run.profile: check(run) for run in chosen})
            for name, check in checks.items()))
    return "\n\n".join(parts)


def figures_line(line: data.Record, run: Profile) -> dict[str, str]:
    def cell(column: str) -> str:
        return figure(float(line[column])) if line[column] else ""

    cells = {"Row": line["row"]}
    for metric in run.counts():
        cells[metric.title()] = (f"{cell(f'builtin_{metric}')} → "
                                 f"{cell(f'lazypmu_{metric}')}")
        if metric == "writes":
            cells["Budget"] = cell("write_budget")
    for title, driver in (("Built-in", "builtin"), ("lazypmu", "lazypmu")):
        cells[title] = (f"{cell(f'{driver}_instructions')} ± "
                        f"{cell(f'{driver}_spread')}")
    return cells | {"Ratio": line["lazypmu_ratio"],
                    "Floor": line["floor_ratio"]}


def figures(run: Profile, prefix: str = "") -> str:
    lines = [figures_line(line, run) for line in data.records([run])
             if line["row"].startswith(prefix)]
    return "\n\n".join([
        heading(f"Figures on the emulated {run.profile}"),
        f"Linux {run.kernel}, {run.cpus} CPU{'s' * (run.cpus > 1)}, "
        f"policy ``{run.policy}``.",
        table([list(lines[0]), *(list(line.values()) for line in lines)])])


def update(page: Path, runs: list[Profile]) -> None:
    before, begin, rest = page.read_text().partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise ValueError(f"{page} lacks the marks round its figures")
    shown = [next(run for run in runs if run.nested == nested)
             for nested in (True, False)]
    richest = max(runs, key=lambda run: (len(run.group("facility")),
                                         run.dropin))
    text = "\n\n".join([*map(figures, shown), figures(richest, "facility/"),
                        targets(runs)])
    picture = chart.draw(shown)
    page.write_text(f"{before}{begin}\n{text}\n\n{end}{after}")
    page.with_suffix(".svg").write_text(picture)
    data.write(page.with_suffix(".csv"), data.records(runs))


def report(runs: list[Profile]) -> str:
    return "\n\n".join([
        *map(figures, runs), targets(runs),
        heading(f"lazypmu, emulated: {DATA.name} → this run"),
        table(data.compare(data.read(DATA), data.records(runs)))])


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
