#!/usr/bin/env python3
"""Time `--since` beside `git log --raw`. One commit in a hundred edits an IOP, and the others another manifest."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import monorepo
from measure import expect, race


def add_commits(root: Path, count: int) -> None:
    operator, other = monorepo.path_of(0), monorepo.path_of(22)
    texts = {name: (root / name).read_text() for name in (operator, other)}
    stream = ["reset refs/heads/long\nfrom HEAD^0\n"]
    for step in range(count):
        name = other if step % 100 else operator
        text = texts[name].replace("replicaCount: 2", f"replicaCount: {step + 3}") + f"# edit {step}\n"
        header = "commit refs/heads/long\ncommitter bench <bench@example.com> now\ndata 4\nEdit"
        stream.append(f"{header}\nM 644 inline {name}\ndata {len(text.encode())}\n{text}\n")
    importer = ["git", "fast-import", "--quiet", "--date-format=now"]
    subprocess.run(importer, cwd=root, input="".join(stream), text=True, check=True)
    monorepo.git(root, "checkout", "-q", "long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--commits", type=int, default=10_000)
    options = parser.parse_args()
    start = f"HEAD~{options.commits}"
    since = [str(options.binary.resolve()), "--since", start]
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        monorepo.write(root, 5_000, kustomize=False)
        add_commits(root, options.commits)
        expect(since, root, "ignored-edit", 1)
        race(
            "--since / git log", since, ["git", "log", "--raw", "--no-renames", f"{start}.."], root, rounds=7
        )


if __name__ == "__main__":
    main()
