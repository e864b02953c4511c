#!/usr/bin/env python3
"""Show how iop-lint's time and memory grow when one side of the input is ten times as large."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import monorepo
from measure import expect, in_turns

# The flags to run with, and the rule and number of the findings that must come.
Work = tuple[list[str], str, int]


def gateway(n: int, pool: str) -> str:
    return f"      - {{name: edge-{n}, enabled: true, k8s: {{nodeSelector: {{pool: {pool}}}}}}}\n"


def operator(n: int, gateways: str) -> str:
    head = f"---\nkind: IstioOperator\nmetadata: {{name: mesh-{n}}}\n"
    return f"{head}spec:\n  profile: empty\n  components:\n    ingressGateways:\n{gateways}"


def change(root: Path, text: Callable[[str], str], edits: int) -> Work:
    for side in ("old", "new"):
        (root / f"{side}.yaml").write_text(text(side))
    return ["new.yaml", "--base-dir", "old.yaml"], "ignored-edit", edits


def files(root: Path, size: int) -> Work:
    monorepo.write(root, size, kustomize=True)
    return [], "unenforced-field", 2 * size // monorepo.FILES_PER_OPERATOR


def operators_in_a_file(root: Path, size: int) -> Work:
    return change(root, lambda pool: "".join(operator(n, gateway(n, pool)) for n in range(size)), size)


def gateways_in_an_operator(root: Path, size: int) -> Work:
    return change(root, lambda pool: operator(0, "".join(gateway(n, pool) for n in range(size))), size)


def findings(root: Path, size: int) -> Work:
    (root / "iop.yaml").write_text(
        operator(0, gateway(0, "a")) + "".join(f"  typo{n}: 1\n" for n in range(size))
    )
    return [], "unknown-field", size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    binary = str(parser.parse_args().binary.resolve())
    for make, usual in [
        (files, 5_000),
        (operators_in_a_file, 500),
        (gateways_in_an_operator, 500),
        (findings, 2_000),
    ]:
        for size in (usual, 10 * usual):
            with tempfile.TemporaryDirectory() as scratch:
                flags, rule, count = make(Path(scratch), size)
                expect([binary, *flags], Path(scratch), rule, count)
                [cost] = in_turns([[binary, *flags]], Path(scratch), rounds=5)
            print(
                f"{make.__name__:26}{size:<8}{cost.seconds * 1000:6.0f} ms{cost.peak_mib:6} MiB", flush=True
            )


if __name__ == "__main__":
    main()
