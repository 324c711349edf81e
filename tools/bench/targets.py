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


def four_events(limit: float) -> Callable[[Profile], Verdict]:
    return lambda run: worst_ratio([run.rows["budget/four"]], limit)


def budget_rows(run: Profile) -> Verdict:
    return worst_ratio(run.group("budget"), 0.80)


def other_switches(run: Profile) -> Verdict:
    rows = run.group("counters", "tasks") + [run.rows["multiplex/switch"]]
    return worst_ratio(rows, 0.80)


def no_more(name: str, cost: Callable[[Row, str], float]
            ) -> Callable[[Profile], Verdict]:
    def check(run: Profile) -> Verdict:
        ours, theirs = (cost(run.rows[name], column)
                        for column in ("lazypmu", "builtin"))
        return Verdict(ours <= theirs, f"{figure(theirs)} → {figure(ours)}")
    return check


def total_accesses(run: Profile) -> Verdict:
    return none_of(list(run.rows.values()), lambda row:
                   row.accesses("lazypmu") > row.accesses("builtin"))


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


TARGETS: dict[str, Callable[[Profile], Verdict]] = {
    "Every write budget": writes,
    "At most two reads per event": reads,
    "4 counting events: ratio at most 0.55": four_events(0.55),
    "4 counting events: the aim, 0.50": four_events(0.50),
    "No budget row above 0.80": budget_rows,
    "No other switch of a monitored task above 0.80": other_switches,
    "A switch of unmonitored tasks: no more instructions":
        no_more("unmonitored/switch", Row.median),
    "A sample: no more accesses": no_more("call/sample", Row.accesses),
    "A sample: no more instructions": no_more("call/sample", Row.median),
    "A read(): no more accesses": no_more("call/read", Row.accesses),
    "A read(): no more instructions": no_more("call/read", Row.median),
    "No row with more accesses in all": total_accesses,
    "Nothing added with no event open": idle,
    "No growth from 2 tasks to 200": tasks,
    "No growth from 2 CPUs to 8": cpus,
}
