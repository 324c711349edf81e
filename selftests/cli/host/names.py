#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Check that plan encodes each of perf's core events as perf's lists do."""

import json
import os
import subprocess
import sys
from pathlib import Path

TOP = Path(__file__).parents[3]
TOOL = TOP / "tools/lazypmu/lazypmu"
LISTS = Path(os.environ["PMU_EVENTS_DIR"])
MOST_EVENTS = 1000

# Each other model has a list of its own name, unless it came after perf's.
LIST_OF = {
    "hybrid": "alderlake", "raptorlake": "alderlake", "kabylake": "skylake",
    "cometlake": "skylake", "cannonlake": "skylake", "nehalem": "nehalemep",
    "westmere": "westmereep-sp", "westmereep": "westmereep-dp",
    "cascadelake": "cascadelakex", "hygon": "amdzen1",
    **{f"zen{n}": f"amdzen{n}" for n in range(1, 6)},
}

# perf does not take these from the lists.
SPECIAL = {
    "inst_retired.any": 0xc0, "inst_retired.any_p": 0xc0,
    "cpu_clk_unhalted.thread": 0x3c, "cpu_clk_unhalted.core": 0x3c,
    "cpu_clk_unhalted.thread_any": 0x20003c, "cpu_clk_unhalted.ref": 0x300,
}

# Linux 6.12 has these wrong. plan follows the later lists, which correct them.
ALDER_LAKE = {"ocr.demand_data_rd.l3_hit": (0x1b7, 0x1f803c0001),
              "ocr.demand_rfo.l3_hit": (0x1b7, 0x1f803c0002)}
CORRECTED = {
    "alderlake-atom": ALDER_LAKE,
    "alderlaken-": ALDER_LAKE,
    "graniterapids-": {"frontend_retired.late_swpf": (0x3c6, 0xa)},
    "lunarlake-core": {"ocr.demand_data_rd.l3_miss": (0x12a, 0x9e7fa000001),
                       "ocr.demand_rfo.l3_miss": (0x12a, 0x9e7fa000002)},
    "lunarlake-atom": {"ocr.demand_data_rd.l3_miss": (0x1b7, 0x13fbfc00001),
                       "ocr.demand_rfo.l3_miss": (0x1b7, 0x13fbfc00002),
                       "topdown_bad_speculation.all": (0x500, 0)},
}

# The only events that may be left out. The built-in driver knows no extra
# register on the first CPU, and refuses the same values on the second.
REFUSALS = {
    "cannonlake": "config1 is set, but the event has no extra register",
    "knightslanding": "config1 has bits that the event's extra register lacks",
}

Encoding = tuple[int, int]  # config and config1


def encode(event: dict[str, str]) -> Encoding:
    def field(name: str) -> int:
        return int(event.get(name, "0").split(",")[0], 0)

    select, umask = field("EventCode"), field("UMask")
    config = (select & 0xff | (select & 0xf00) << 24 |
              (umask & 0xff) << 8 | (umask & 0xff00) << 32 |
              field("EdgeDetect") << 18 | field("AnyThread") << 21 |
              field("Invert") << 23 | field("CounterMask") << 24)
    return SPECIAL.get(event["EventName"].lower(), config), field("MSRValue")


def listed(model: str) -> dict[str, Encoding]:
    name, _, core_type = model.partition("-")
    name = LIST_OF.get(name, name)
    events = {event["EventName"].lower(): encode(event)
              for path in (LISTS / name).glob("*.json")
              for event in json.loads(path.read_text(encoding="utf-8"))
              if isinstance(event, dict) and "EventName" in event
              and event.get("Unit", "cpu") in ("cpu", f"cpu_{core_type}")}
    return events and events | CORRECTED.get(f"{name}-{core_type}", {})


def plan(*arguments: str) -> str:
    return subprocess.run([TOOL, "plan", *arguments], stdout=subprocess.PIPE,
                          check=False, text=True).stdout


def check(model: str, events: dict[str, Encoding]) -> bool:
    names = sorted(events)
    planned = {}
    refused = set()
    for start in range(0, len(names), MOST_EVENTS):
        output = plan("--json", "--cpu", model,
                      *names[start:start + MOST_EVENTS])
        if not output:
            return False
        report = json.loads(output)
        for event in sum(report["groups"], []):
            planned[event["event"]] = (int(event["config"], 16),
                                       int(event["config1"], 16))
        refused |= {event["event"] for event in report["left_out"]
                    if event["reason"] == REFUSALS.get(model)}
    wrong = [name for name in names
             if name not in refused and planned.get(name) != events[name]]
    for name in wrong:
        print(f"# {name}: {planned.get(name)}, not {events[name]}")
    return not wrong


def table_is_complete() -> bool:
    return not subprocess.run(
        [TOP / "tools/gen/perf_names.py", "--check", "--older",
         LISTS.parents[4]], check=False).returncode


def main() -> int:
    models = {model: events for model in plan("--list-cpus").split()
              if (events := listed(model))}
    print(f"KTAP version 1\n1..{len(models) + 1}")
    good = bool(models) and table_is_complete()
    print(f"{'' if good else 'not '}ok 1 table_is_complete")
    for number, (model, events) in enumerate(models.items(), 2):
        right = check(model, events)
        print(f"{'' if right else 'not '}ok {number} {model}", flush=True)
        good &= right
    return not good


if __name__ == "__main__":
    sys.exit(main())
