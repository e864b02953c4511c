#!/usr/bin/env python3
"""Time iop-lint beside ripgrep, git and conftest on a generated monorepo."""

import argparse
import tempfile
from pathlib import Path

import monorepo
from keystrokes import keystroke_seconds
from measure import expect, in_turns, race

RIPGREP = ["rg", "-l", "IstioOperator", "."]
GIT_STATUS = ["git", "status", "--porcelain"]
CONFTEST = [
    "conftest",
    "test",
    "-p",
    str(Path(__file__).resolve().parent / "policy"),
    "--ignore",
    r"\.git/",
    ".",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--kustomize", action="store_true", help="make every folder a root")
    parser.add_argument("--conftest", action="store_true", help="slow: use --files 5000")
    options = parser.parse_args()
    audit = [str(options.binary.resolve())]
    commits = [
        ("IOP commit / rg", monorepo.path_of(0), 1, RIPGREP),
        ("other commit / git status", monorepo.path_of(22), 0, GIT_STATUS),
    ]

    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        monorepo.write(root, options.files, options.kustomize)
        expect(audit, root, "unenforced-field", 2 * len(range(0, options.files, monorepo.FILES_PER_OPERATOR)))
        race("audit / rg", audit, RIPGREP, root)
        if options.conftest:
            race("audit / conftest", audit, CONFTEST, root, rounds=3)
        for label, name, ignored_edits, peer in commits:
            text = (root / name).read_text()
            (root / name).write_text(text.replace("replicaCount: 2", "replicaCount: 3").replace("80}", "81}"))
            monorepo.git(root, "add", name)
            hook = [*audit, "--pre-commit", name]
            expect(hook, root, "ignored-edit", ignored_edits)
            race(label, hook, peer, root)
            if ignored_edits:
                for mode in (["--staged"], ["--base", "HEAD"]):
                    expect([*audit, *mode], root, "ignored-edit", ignored_edits)
                    race(f"{mode[0]} / rg", [*audit, *mode], peer, root, rounds=7)
            monorepo.git(root, "reset", "-q", "--hard")
        ours, [theirs] = keystroke_seconds(audit[0], root, monorepo.path_of(0)), in_turns([RIPGREP], root, 11)
        print(f"{'keystroke / rg':28}{ours / theirs.seconds:<10.3g}{ours * 1000:.0f} ms")


if __name__ == "__main__":
    main()
