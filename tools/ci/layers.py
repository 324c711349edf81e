#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Check that the module's files keep to their layers, in a built tree."""

import argparse
import graphlib
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

# From the bottom up. A file may use its own layer and those before it.
LAYERS = [
    ["x86/*", "include/pmu_desc.h", "include/pmu_record.h",
     "include/compat.h"],
    ["pmu_core.c", "include/pmu_core.h", "include/pmu_hw.h",
     "include/pmu_trace.h"],
    ["pmu_sched.c", "sched/*", "include/pmu_sched.h"],
    ["pmu_ctxsw.c", "switch/*", "include/pmu_ctxsw.h", "include/pmu_cpu.h"],
    ["host/*"],
    ["perf/*"],
    ["dropin/*"],
    ["pmu_x86.c"],
]
FOLDERS_WITH_HEADERS = ["dropin", "perf", "host", "switch", "sched"]
# The functions that this header declares may be defined in a higher layer.
HOOKS = Path("switch/hooks.h")
# This header defines struct lpmu_regs. Only it and its source file write one.
RECORD = Path("include/pmu_core.h")
# This header is for programs, and is no part of the module.
USER_HEADER = Path("include/lazypmu.h")


class Use(NamedTuple):
    """`user` depends on `used`, in the way that `how` says."""

    user: Path
    used: Path
    how: str


def layer(file: Path) -> int | None:
    return next((n for n, patterns in enumerate(LAYERS)
                 if any(fnmatch(str(file), p) for p in patterns)), None)


def unit(file: Path) -> str:
    """The name that a source file and its header have in common."""
    return str(file.with_suffix("")).removeprefix("include/")


def module_files() -> list[Path]:
    files = list(Path().glob("*.[ch]"))
    for folder in ["include", "x86", *FOLDERS_WITH_HEADERS]:
        files += Path(folder).rglob("*.[ch]")
    return sorted(file for file in files
                  if file != USER_HEADER and not file.match("*.mod.c"))


def code(file: Path) -> str:
    """The file's text, with each comment replaced by its line ends."""
    return re.sub(r'("(?:\\.|[^"\\\n])*")|/\*.*?\*/|//[^\n]*',
                  lambda found: found[1] or "\n" * found[0].count("\n"),
                  file.read_text(), flags=re.DOTALL)


def includes(files: list[Path]) -> Iterator[Use]:
    for file in files:
        for quote, name in re.findall(r'^\s*#\s*include\s*(["<])(.*)[">]',
                                      code(file), re.MULTILINE):
            beside = [file.parent] if quote == '"' else []
            for folder in [*beside, Path(), Path("include")]:
                if (used := Path(os.path.normpath(folder / name))) in files:
                    yield Use(file, used, "includes")
                    break


def symbols(source: Path, which: str) -> list[str]:
    return subprocess.check_output(
        ["nm", "--extern-only", "--just-symbols", which,
         source.with_suffix(".o")], text=True).split()


def references(files: list[Path]) -> Iterator[Use]:
    sources = [file for file in files if file.suffix == ".c"]
    hooks = re.findall(r"^\w[\w\s*]*?(\w+)\([^{;]*;", code(HOOKS),
                       re.MULTILINE) if HOOKS.exists() else []
    home = {name: source for source in sources
            for name in symbols(source, "--defined-only")}
    for source in sources:
        for name in symbols(source, "--undefined-only"):
            if name in home and not (name in hooks and
                                     goes_up(source, home[name]) and
                                     not goes_up(source, HOOKS)):
                yield Use(source, home[name], f"uses {name} of")


def goes_up(user: Path, used: Path) -> bool:
    low, high = layer(user), layer(used)
    return low is not None and high is not None and low < high


def misplaced(files: list[Path]) -> Iterator[str]:
    for file in files:
        if layer(file) is None:
            yield f"{file}: belongs to no layer"
        elif (file.suffix == ".c" and file.parts[0] in FOLDERS_WITH_HEADERS
              and file.with_suffix(".h") not in files):
            yield f"{file}: has no header of its own name"


def upward(uses: list[Use]) -> Iterator[str]:
    for user, used, how in uses:
        if goes_up(user, used):
            yield f"{user}: {how} {used}, which is in a higher layer"


def circles(uses: list[Use]) -> Iterator[str]:
    """Leaves out the uses that go up, as upward() has reported those."""
    links = {(unit(use.user), unit(use.used)): use for use in uses
             if unit(use.user) != unit(use.used) and
             not goes_up(use.user, use.used)}
    while True:
        sorter: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
        for user, used in links:
            sorter.add(used, user)
        try:
            sorter.prepare()
            return
        except graphlib.CycleError as error:
            names = error.args[1]
        steps = [links.pop(pair) for pair in zip(names, names[1:])]
        yield "a circle: " + "; ".join(f"{user} {how} {used}"
                                       for user, used, how in steps)


def record_writes(files: list[Path]) -> Iterator[str]:
    struct = re.search(r"^struct lpmu_regs \{(.*?)^\};", code(RECORD),
                       re.MULTILINE | re.DOTALL)
    if not struct:
        yield f"{RECORD}: does not define struct lpmu_regs"
        return
    fields = "|".join(re.findall(r"(\w+)(?:\[.*\]| *: *\d+)?[;,]", struct[1]))
    for file in files:
        if unit(file) == unit(RECORD):
            continue
        text = code(file)
        pointers = "|".join(
            ["r", *re.findall(r"struct lpmu_regs \*(?:const )?(\w+)", text)])
        field = (rf"\b(?:regs\.|(?:{pointers})->)(?:{fields})\b"
                 r"(?:\.\w+|\[[^=;\n]*\])*")
        path = r"(?:\w+(?:\([^()]*\))?(?:->|\.))*"
        writes = [
            rf"{field}\s*(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--)",
            rf"(?:\+\+|--){path}{field}",
            rf"\b(?:WRITE_ONCE|mem(?:set|cpy|move)\d*)\(&?{path}{field}",
            rf"(?:set|clear|change|assign)_bit\([^;]*?,\s*&{path}{field}",
        ]
        for found in re.finditer("|".join(writes), text):
            line = text.count("\n", 0, found.start()) + 1
            yield f"{file}:{line}: only the core may write struct lpmu_regs"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", help="a checkout where the module is built")
    try:
        os.chdir(parser.parse_args().tree)
        files = module_files()
        uses = [*includes(files), *references(files)]
        findings = [*misplaced(files), *upward(uses), *circles(uses),
                    *record_writes(files)]
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{parser.prog}: {error}")
    for finding in findings:
        print(finding)
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
