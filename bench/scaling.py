#!/usr/bin/env python3
"""Show how iop-lint's time and memory grow when one side of the input is ten times as large."""

import argparse
import tempfile
from pathlib import Path

import growing
from measure import expect_lines, in_turns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("only", nargs="*", help="the inputs to measure; by default all")
    options = parser.parse_args()
    for make, usual in growing.ALL:
        if options.only and make.__name__ not in options.only:
            continue
        costs = []
        for size in (usual, 10 * usual):
            with tempfile.TemporaryDirectory() as scratch:
                work = make(Path(scratch), size)
                command = [str(options.binary.resolve()), *work.arguments]
                expect_lines(command, Path(scratch), work.text, work.lines)
                costs += in_turns([command], Path(scratch), rounds=3)
        cells = "".join(f"{cost.seconds * 1000:8.0f} ms{cost.peak_mib:5} MiB" for cost in costs)
        print(
            f"{make.__name__:26}{usual:6}{cells}{costs[1].seconds / costs[0].seconds:7.1f} times", flush=True
        )


if __name__ == "__main__":
    main()
