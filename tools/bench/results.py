# SPDX-License-Identifier: GPL-2.0
"""The JSON of 'lazypmu bench', as tools/bench/run leaves it."""

import json
from pathlib import Path
from typing import Any


class Row:
    """One row. A column is baseline, builtin, lazypmu or floor."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self.name: str = data["name"]
        self.title: str = data["title"]
        self.unit: str = data["unit"]
        self.group = self.name.split("/")[0]
        if data["skipped"]:
            raise ValueError(f"{self.name} was skipped: {data['skipped']}")

    def median(self, column: str, metric: str = "instructions") -> float:
        return float(self.data[column][metric]["median"])

    def spread(self, column: str, metric: str = "instructions") -> float:
        """Half the interquartile range."""
        figures = self.data[column][metric]
        return float(figures["high"] - figures["low"]) / 2

    def accesses(self, column: str) -> float:
        return self.median(column, "writes") + self.median(column, "reads")

    def ratio(self, column: str = "lazypmu") -> float:
        return self.median(column) / self.median("builtin")

    def has_ratio(self, column: str) -> bool:
        """Whether the built-in driver's figure stands out of the noise."""
        noise = 2 * (self.spread("builtin") + self.spread("baseline"))
        return column in self.data and self.median("builtin") > noise


class Run:
    """One report."""

    def __init__(self, path: Path) -> None:
        data = json.loads(path.read_text())
        if not data["emulated"]:
            raise ValueError(f"{path} is not from the emulator")
        self.profile: str = data["profile"]
        self.dropin: bool = data["mode"] == "dropin"
        self.nested: bool = data["nested"]
        self.kernel: str = data["kernel"]
        self.policy: str | None = data["switch_policy"]
        self.cpus: int = data["cpus"]
        self.global_control: bool = data["global_control"]
        self.rows = {row["name"]: Row(row) for row in data["rows"]
                     if row["skipped"] != "not on this CPU"}

    def counts(self) -> tuple[str, ...]:
        """The metrics that it has besides instructions."""
        return ("exits",) if self.nested else ("writes", "reads")

    def group(self, *groups: str) -> list[Row]:
        return [row for row in self.rows.values() if row.group in groups]


class Profile(Run):
    """The full report of a profile, and those that it is compared with."""

    def __init__(self, directory: Path, name: str) -> None:
        super().__init__(directory / f"{name}.json")
        self.profile = name
        self.unloaded = Run(directory / f"{name}-unloaded.json")
        if self.dropin:
            # The built-in driver could be measured only without the module.
            for row in self.rows.values():
                row.data["builtin"] = (
                    self.unloaded.rows[row.name].data["builtin"])
        path = directory / f"{name}-cpus.json"
        self.many_cpus = Run(path) if path.exists() else None


def figure(value: float) -> str:
    if abs(value) >= 1e6:
        return f"{value / 1e6:.1f}M"
    if abs(value) >= 10:
        return f"{value:,.0f}"
    return f"{round(value, 1) + 0:g}"
