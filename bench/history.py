#!/usr/bin/env python3
"""Time `--since` beside `git log --raw`. One commit in a hundred edits an IOP, and the others another manifest."""

import argparse
import tempfile
from pathlib import Path

import monorepo
from measure import expect, race

FILES = 5_000


def flux_object(kind: str, name: str, spec: str) -> str:
    group = {"Kustomization": "kustomize", "HelmRelease": "helm"}[kind]
    return (
        f"apiVersion: {group}.toolkit.fluxcd.io/v1\nkind: {kind}\nmetadata: {{name: {name}}}\nspec: {spec}\n"
    )


def add_flux(root: Path) -> list[str]:
    """Has Flux deploy every folder. Returns some files that deploy no IOP, of each kind that bots edit."""
    files = {"flux/top.yaml": flux_object("Kustomization", "top", "{path: ./flux/apps}")}
    for n in range(0, FILES, monorepo.FILES_PER_FOLDER):
        folder = Path(monorepo.path_of(n)).parent
        files[f"flux/apps/{n}.yaml"] = flux_object("Kustomization", f"app-{n}", f"{{path: ./{folder}}}")
    files["team-0/app-1/release.yaml"] = flux_object("HelmRelease", "web", "{chart: {spec: {chart: web}}}")
    files["team-0/app-1/config.yaml"] = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n"
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    monorepo.git(root, "add", ".")
    monorepo.git(root, "commit", "-qm", "Add Flux")
    return ["flux/apps/20.yaml", "team-0/app-1/release.yaml", "team-0/app-1/config.yaml"]


def add_commits(root: Path, count: int, others: list[str]) -> None:
    operator = monorepo.path_of(0)
    texts = {name: (root / name).read_text() for name in (operator, *others)}
    edits = []
    for step in range(count):
        name = others[step % len(others)] if step % 100 else operator
        text = texts[name].replace("replicaCount: 2", f"replicaCount: {step + 3}")
        edits.append((name, f"{text}# edit {step}\n"))
    monorepo.add_commits(root, edits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--commits", type=int, default=10_000)
    parser.add_argument(
        "--flux", action="store_true", help="the other commits edit Flux objects and ConfigMaps"
    )
    options = parser.parse_args()
    start = f"HEAD~{options.commits}"
    since = [str(options.binary.resolve()), "--since", start]
    log = ["git", "log", "--first-parent", "--raw", "--no-renames", f"{start}.."]
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        monorepo.write(root, FILES, kustomize=False)
        add_commits(root, options.commits, add_flux(root) if options.flux else [monorepo.path_of(22)])
        expect(since, root, "ignored-edit", 1)
        race("--since / git log", since, log, root, rounds=7)


if __name__ == "__main__":
    main()
