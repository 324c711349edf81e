#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Sum up KTAP results. As a program, filter the output of run-programs."""

import re
import sys
from dataclasses import dataclass, field
from typing import Iterable, NamedTuple

BEGIN = re.compile(r"# program: ((\S+).*)")
END = re.compile(r"# program ended: status (\d+)")
PLAN = re.compile(r"1\.\.(\d+)(.*)")
RESULT = re.compile(r"(not )?ok \d+\b[ -]*(.*)")
SKIP = re.compile(r"#\s*SKIP\b", re.IGNORECASE)
KSFT_SKIP = 4
CONTEXT_LINES = 30


class Test(NamedTuple):
    program: str
    name: str


@dataclass
class Tally:
    """Results so far. A failure is its name, then the output before it.

    `ran` and `not_run` hold the tests that some job ran, and that some job
    skipped. A test with no name stands for its whole program.
    """

    passed: int = 0
    failures: list[list[str]] = field(default_factory=list)
    skips: list[str] = field(default_factory=list)
    ran: set[Test] = field(default_factory=set)
    not_run: set[Test] = field(default_factory=set)

    def add(self, other: "Tally") -> None:
        self.passed += other.passed
        self.failures += other.failures
        self.skips += other.skips
        self.ran |= other.ran
        self.not_run |= other.not_run

    def fail(self, name: str, context: list[str]) -> None:
        self.failures.append([name] + context[-CONTEXT_LINES:])

    def good(self) -> bool:
        return self.passed > 0 and not self.failures

    def __str__(self) -> str:
        return (f"{self.passed} passed, {len(self.failures)} failed, "
                f"{len(self.skips)} skipped")


def tally_stream(program: str, name: str, lines: list[str],
                 status: int | None) -> Tally:
    """Judge one program by its lines and exit status (None: it never ended).

    A program that stops short of its plan, has none, or fails without saying
    which test did, is a failure in itself. Messages call this run `name`.
    """
    tally = Tally()
    planned = None
    seen = 0
    context: list[str] = []
    for line in lines:
        if plan := PLAN.match(line):
            planned = (planned or 0) + int(plan[1])
            if int(plan[1]) == 0 and SKIP.search(plan[2]):
                tally.skips.append(f"{name}:{plan[2]}")
                tally.not_run.add(Test(program, ""))
        elif result := RESULT.match(line):
            seen += 1
            test = Test(program, result[2].partition("#")[0].strip())
            if not result[1] and SKIP.search(result[2]):
                tally.skips.append(f"{name}: {result[2]}")
                tally.not_run.add(test)
            else:
                tally.ran |= {test, Test(program, "")}
                if result[1]:
                    tally.fail(f"{name}: {result[2]}", context)
                else:
                    tally.passed += 1
            context = []
        elif line:
            context.append(line)

    if status is None:
        tally.fail(f"{name}: did not end", context)
    elif planned is None or not (planned or tally.skips):
        tally.fail(f"{name}: no plan (exit status {status})", context)
    elif seen != planned:
        tally.fail(f"{name}: {seen} results of {planned} planned", context)
    elif status and not tally.failures and not (
            status == KSFT_SKIP and tally.skips):
        tally.fail(f"{name}: exit status {status}", context)
    return tally


def tally_programs(lines: Iterable[str], prefix: str = "") -> Tally:
    """Judge each program in the output of run-programs."""
    tally = Tally()
    name, program = None, ""
    body: list[str] = []
    for line in lines:
        if name is None:
            if begin := BEGIN.match(line):
                name, program, body = prefix + begin[1], begin[2], []
        elif end := END.match(line):
            tally.add(tally_stream(program, name, body, int(end[1])))
            name = None
        else:
            body.append(line)
    if name is not None:
        tally.add(tally_stream(program, name, body, None))
    return tally


def main() -> int:
    lines = []
    for raw in sys.stdin.buffer:
        lines.append(raw.decode(errors="replace").rstrip("\n"))
        print(lines[-1], flush=True)
    tally = tally_programs(lines)
    for failure in tally.failures:
        print("FAILED", failure[0])
    print(tally)
    return 0 if tally.good() else 1


if __name__ == "__main__":
    sys.exit(main())
