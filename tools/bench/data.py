# SPDX-License-Identifier: GPL-2.0
"""The manual's data file, and how a new run compares with it."""

import csv
from pathlib import Path

from results import Profile, Row, figure
from targets import write_budget

PREAMBLE = ("# SPDX-License-Identifier: GPL-2.0\n"
            "# Every figure is emulated. 'make bench-page' writes this file, "
            "and performance.rst explains it.\n")
GROWTH_ALLOWED_PERCENT = 2
METRICS = ("exits", "writes", "reads", "instructions")

# A line of the file, by column.
Record = dict[str, str]


def number(value: float) -> str:
    return f"{round(value, 1) + 0:.1f}".removesuffix(".0")


def record(run: Profile, row: Row) -> Record:
    line = {"profile": run.profile, "row": row.name, "write_budget": ""}
    if row.group == "budget" and not run.nested:
        line["write_budget"] = number(write_budget(run, row))
    for driver in ("builtin", "lazypmu"):
        for metric in METRICS:
            line[f"{driver}_{metric}"] = (number(row.median(driver, metric))
                                          if metric in row.data[driver]
                                          else "")
        line[f"{driver}_spread"] = number(row.spread(driver))
    for column in ("lazypmu", "floor"):
        line[f"{column}_ratio"] = (f"{row.ratio(column):.2f}"
                                   if row.has_ratio(column) else "")
    return line | {"kernel": run.kernel, "cpus": str(run.cpus),
                   "policy": run.policy or ""}


def records(runs: list[Profile]) -> list[Record]:
    return [record(run, row) for run in runs for row in run.rows.values()]


def write(path: Path, lines: list[Record]) -> None:
    with path.open("w") as file:
        file.write(PREAMBLE)
        writer = csv.DictWriter(file, list(lines[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(lines)


def read(path: Path) -> list[Record]:
    return list(csv.DictReader(line for line in path.read_text().splitlines()
                               if not line.startswith("#")))


def change(old: Record, new: Record) -> list[str]:
    """lazypmu's figures, and which of them have got worse."""
    cells, worse = [], []
    for metric in METRICS:
        if not new.get(f"lazypmu_{metric}"):
            cells.append("")
            continue
        before, after = (float(line[f"lazypmu_{metric}"])
                         for line in (old, new))
        cells.append(f"{figure(before)} → {figure(after)}")
        allowed = 0.0
        if metric == "instructions":
            allowed = abs(before) * GROWTH_ALLOWED_PERCENT / 100
            cells.append(f"{(after - before) / abs(before):+.1%}"
                         if before else "")
        if after > before + allowed:
            worse.append(metric)
    return cells + [f"MORE {', '.join(worse)}" if worse else ""]


def compare(old: list[Record], new: list[Record]) -> list[list[str]]:
    """A table with a head, and a line for each row of the new run."""
    known = {(line["profile"], line["row"]): line for line in old}
    table = [["Profile", "Row", *map(str.title, METRICS), "Change",
              "Verdict"]]
    for line in new:
        key = line["profile"], line["row"]
        table.append([*key, *(change(known[key], line) if key in known else
                              [""] * 5 + ["new row"])])
    return table
