#!/usr/bin/env python3
"""Gather one platform's release files: the wheel, and an archive of the binary in it."""

import argparse
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("target", help="such as x86_64-unknown-linux-gnu")
    parser.add_argument("tag", help="such as v0.1.0")
    parser.add_argument("out", type=Path)
    options = parser.parse_args()

    version = options.wheel.name.split("-")[1]
    if options.tag != f"v{version}":
        sys.exit(f"the tag is {options.tag}, but Cargo.toml's version is {version}")
    program = "iop-lint"
    # cargo-binstall finds an archive by this name.
    name = f"iop-lint-{options.target}"

    options.out.mkdir(parents=True, exist_ok=True)
    shutil.copy(options.wheel, options.out)
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(options.wheel) as wheel:
        folder = Path(scratch, name)
        folder.mkdir()
        (folder / program).write_bytes(wheel.read(f"iop_lint-{version}.data/scripts/{program}"))
        (folder / program).chmod(0o755)
        for document in ("README.md", "LICENSE"):
            shutil.copy(PROJECT / document, folder)
        shutil.make_archive(str(options.out.resolve() / name), "gztar", scratch, name)


if __name__ == "__main__":
    main()
