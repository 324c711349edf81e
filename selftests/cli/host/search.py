#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Check plan's smallest conflict and fewest groups against brute force."""

import json
import os
import random
import subprocess
import sys
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any

TOOL = Path(__file__).parents[3] / "tools/lazypmu/lazypmu"
LISTS = 30
OFFCORE = [f"cpu/r1b7,config1={value}/" for value in (1, 2, 4)]
POOLS = {
    "skylake": ["cycles", "instructions", "branches", "r1c0", *OFFCORE],
    "nehalem": ["cycles", "ref-cycles", "branches", "r151", *OFFCORE[:2]],
    "fam15h": ["r3", "r2e", "r76", "r1", "r8f", "branches"],
    "zen3": ["rff03", "branches"],
    "p4": ["cycles", "instructions", "branches", "branch-misses",
           "instructions:u", "cache-misses"],
}

Events = tuple[str, ...]


def plan(model: str, events: Events) -> Any:
    result = subprocess.run([TOOL, "plan", "--json", "--cpu", model, *events],
                            stdout=subprocess.PIPE, check=False)
    return json.loads(result.stdout)


@cache
def fits(model: str, events: Events) -> bool:
    """The events must be sorted, so that the cache finds equal sets."""
    if len(events) < 2:
        return True
    return all(fits(model, fewer)
               for fewer in combinations(events, len(events) - 1)
               ) and plan(model, events)["fits"]


def smallest_conflict(model: str, events: Events) -> int:
    return next((size for size in range(len(events) + 1)
                 if not all(fits(model, some)
                            for some in combinations(events, size))), 0)


def without(events: Events, some: Events) -> Events:
    rest = list(events)
    for event in some:
        rest.remove(event)
    return tuple(rest)


@cache
def fewest_groups(model: str, events: Events) -> int:
    if not events:
        return 0
    return 1 + min(fewest_groups(model, without(events[1:], mates))
                   for size in range(len(events))
                   for mates in set(combinations(events[1:], size))
                   if fits(model, events[:1] + mates))


def check(model: str, events: Events) -> bool:
    report = plan(model, events)
    conflict = tuple(sorted(report["conflict"]["events"]
                            if report["conflict"] else ()))
    groups = [tuple(sorted(event["event"] for event in group))
              for group in report["groups"]]
    events = tuple(sorted(events))
    right = (len(conflict) == smallest_conflict(model, events) and
             not (conflict and fits(model, conflict)) and
             len(groups) == fewest_groups(model, events) and
             report["fewest"] and
             all(fits(model, group) for group in groups) and
             tuple(sorted(sum(groups, ()))) == events)
    if not right:
        print(f"# {model} {events}: conflict {conflict}, groups {groups}")
    return right


def main() -> int:
    seed = int(os.environ.get("LAZYPMU_SEED", 1))
    dice = random.Random(seed)
    failed = False
    print(f"KTAP version 1\n1..{len(POOLS)}\n# LAZYPMU_SEED={seed}")
    for number, (model, pool) in enumerate(POOLS.items(), 1):
        right = all(check(model,
                          tuple(dice.choices(pool, k=dice.randint(3, 12))))
                    for _ in range(LISTS))
        print(f"{'' if right else 'not '}ok {number} {model}")
        failed |= not right
    return failed


if __name__ == "__main__":
    sys.exit(main())
