"""Runs a command for its time and memory, or for its findings."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    # Linux counts from the fork, so this never reads below the size of this script.
    peak_mib: int


def once(command: list[str], folder: Path) -> Cost:
    start, silent = time.perf_counter(), subprocess.DEVNULL
    child = subprocess.Popen(command, cwd=folder, stdin=silent, stdout=silent, stderr=silent)
    usage = os.wait4(child.pid, 0)[2]
    return Cost(time.perf_counter() - start, usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10))


def in_turns(commands: list[list[str]], folder: Path, rounds: int) -> list[Cost]:
    """Each command's median time and highest peak. Taking turns spreads the machine's noise over all."""
    samples = [[once(command, folder) for command in commands] for _ in range(rounds)]
    return [
        Cost(statistics.median(cost.seconds for cost in costs), max(cost.peak_mib for cost in costs))
        for costs in zip(*samples, strict=True)
    ]


def expect_lines(command: list[str], folder: Path, text: str, count: int) -> None:
    """Ends the benchmark on a wrong answer, however fast it came."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        found = sum(text.encode() in line for line in child.stdout or [])
    if found != count or child.returncode > 1:
        sys.exit(f"{command}: {found} lines with {text} and status {child.returncode}; expected {count}")


def expect(command: list[str], folder: Path, rule: str, count: int) -> None:
    expect_lines([*command, "--format", "short"], folder, f"[{rule}]", count)


def race(label: str, command: list[str], peer: list[str], root: Path, rounds: int = 21) -> None:
    ours, theirs = in_turns([[*command, "--format", "json"], peer], root, rounds)
    times = f"{ours.seconds * 1000:.0f} ms / {theirs.seconds * 1000:.0f} ms"
    print(f"{label:28}{ours.seconds / theirs.seconds:<10.3g}{times:22}{ours.peak_mib} MiB", flush=True)
