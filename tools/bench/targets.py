# SPDX-License-Identifier: GPL-2.0
"""The targets, each a function from a profile's results to a verdict."""

from collections.abc import Callable
from typing import NamedTuple

from results import Profile, Row, figure

# Scheduling and the timer tick move a median by a little between runs.
GROWTH_ALLOWED = 1.05


class Verdict(NamedTuple):
    held: bool | None
    detail: str = ""


Check = Callable[[Profile], Verdict]


def none_of(rows: list[Row], misses: Callable[[Row], bool]) -> Verdict:
    names = [row.name for row in rows if misses(row)]
    return Verdict(not names, ", ".join(names))


def write_budget(run: Profile, row: Row) -> float:
    budget: int = row.data["write_budget"]
    if run.global_control or not budget:
        return budget
    share = 2 / 3 if row.name == "budget/mapped-four" else 1 / 2
    return share * row.median("builtin", "writes")


def writes(run: Profile) -> Verdict:
    return none_of(run.group("budget"), lambda row:
                   row.median("lazypmu", "writes") > write_budget(run, row))


def reads(run: Profile) -> Verdict:
    return none_of(run.group("budget"), lambda row:
                   row.median("lazypmu", "reads") > 2 * row.data["events"])


def worst_ratio(rows: list[Row], limit: float) -> Verdict:
    worst = max(rows, key=Row.ratio)
    held = worst.ratio() <= limit
    where = "" if held or len(rows) == 1 else f" in {worst.name}"
    return Verdict(held, f"{worst.ratio():.3f}{where}")


def ratio(name: str, limit: float) -> Check:
    return lambda run: worst_ratio([run.rows[name]], limit)


def every_switch(limit: float) -> Check:
    groups = "budget", "counters", "tasks", "sleep"
    return lambda run: worst_ratio(
        [*run.group(*groups), run.rows["multiplex/switch"]], limit)


def fleet(run: Profile) -> Verdict:
    return worst_ratio(run.group("fleet"), 1)


def no_more(name: str, cost: Callable[[Row, str], float]) -> Check:
    def check(run: Profile) -> Verdict:
        ours, theirs = (cost(run.rows[name], column)
                        for column in ("lazypmu", "builtin"))
        return Verdict(ours <= theirs, f"{figure(theirs)} → {figure(ours)}")
    return check


def total_accesses(run: Profile) -> Verdict:
    return none_of(list(run.rows.values()), lambda row:
                   row.accesses("lazypmu") > row.accesses("builtin"))


def facilities(run: Profile) -> Verdict:
    shares = [row.accesses("lazypmu") / row.accesses("builtin")
              for row in run.group("facility")]
    if not shares:
        return Verdict(None)
    return Verdict(max(shares) <= 0.80, f"{max(shares):.2f}")


def more_exits(run: Profile) -> Verdict:
    return none_of(list(run.rows.values()), lambda row:
                   row.median("lazypmu", "exits") >
                   row.median("builtin", "exits"))


def idle(run: Profile) -> Verdict:
    loaded = run.rows["unmonitored/idle"]
    unloaded = run.unloaded.rows["unmonitored/idle"]
    added = (loaded.median("baseline") + loaded.median("lazypmu") -
             unloaded.median("baseline"))
    noise = loaded.spread("lazypmu") + unloaded.spread("baseline")
    return Verdict(added <= noise and not loaded.accesses("lazypmu"),
                   f"{figure(added)} ± {figure(noise)}")


def growth(few: Row, many: Row) -> Verdict:
    factor = many.median("lazypmu") / few.median("lazypmu")
    return Verdict(factor <= GROWTH_ALLOWED and
                   many.accesses("lazypmu") <= few.accesses("lazypmu"),
                   f"×{factor:.2f}")


def tasks(run: Profile) -> Verdict:
    return growth(run.rows["tasks/2"], run.rows["tasks/200"])


def cpus(run: Profile) -> Verdict:
    if not run.many_cpus:
        return Verdict(None)
    return growth(run.rows["budget/four"], run.many_cpus.rows["budget/four"])


def threads(run: Profile) -> Verdict:
    return growth(run.rows["call/open-first"], run.rows["call/open-threads"])


def ratios(limits: dict[str, float]) -> dict[str, Check]:
    return {f"``{name}``: ratio at most {limit:.2f}": ratio(name, limit)
            for name, limit in limits.items()}


def no_dearer(*names: str) -> dict[str, Check]:
    return {f"``{name}``: no more instructions": no_more(name, Row.median)
            for name in names}


NESTED_TARGETS: dict[str, Check] = {
    **ratios({"budget/four": 0.25, "budget/same-four": 0.15,
              "sleep/four": 0.15}),
    "No switch of a monitored task above 0.40": every_switch(0.40),
    "No ``fleet`` row above 1.00": fleet,
    "No row with more exits": more_exits,
}

BARE_TARGETS: dict[str, Check] = {
    "Every write budget": writes,
    "At most two reads per event": reads,
    **ratios({"budget/four": 0.48, "budget/one": 0.62,
              "budget/four-others": 0.60, "budget/sampling": 0.70,
              "budget/mapped": 0.70}),
    "No switch of a monitored task above 0.80": every_switch(0.80),
    "No ``fleet`` row above 1.00": fleet,
    **no_dearer("call/sample", "call/read", "call/open-first",
                "unmonitored/switch", "unmonitored/switch-later",
                "unmonitored/syscall", "unmonitored/syscall-later"),
    "No ``facility`` row above 0.80 of the accesses": facilities,
    "No row with more accesses in all": total_accesses,
    "Nothing added with no event open": idle,
    "No growth from 2 tasks to 200": tasks,
    "No growth from 2 CPUs to 8": cpus,
    "No growth of an open and close with 10,000 threads": threads,
}
