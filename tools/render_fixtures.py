#!/usr/bin/env python3
"""Renders tests/fixtures/upstream/cases.yaml with real Helm, and writes the rows of these minors into rendered.tsv.

usage: render_fixtures.py ISTIO MINOR...    (a clone of istio/istio with its tags, and minors such as 1.31)
"""

import functools
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from istio_releases import CHARTS, files_of, releases
from operator_steps import GATEWAYS, Component, Tree, apply_k8s, at, components

import yaml

FIXTURES = Path(__file__).resolve().parent.parent / "tests" / "fixtures" / "upstream"
BASE_CASE = "all-on"
HEADER = "case\tminors\tworkload\tleaf\tvalue\n"
# The hub and tag of an image are listed only where a case gives them.
DECLARED_IMAGE_PARTS = ("example.com/all", "example.com/own", "all", "own")

# By workload and leaf, a value as JSON.
Rendering = dict[tuple[str, str], str]
# A case, a workload, a leaf and a value.
Row = tuple[str, str, str, str]


@functools.cache
def helm(chart: Path, name: str, namespace: str, values: str) -> str | None:
    command = ["helm", "template", name, str(chart), "-n", namespace, "--kube-version=1.28.0", "-f", "-"]
    done = subprocess.run(command, input=values, text=True, capture_output=True, check=False)
    return None if done.returncode else done.stdout


def leaves(name: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for key, child in value.items():
            yield from leaves(f"{name} {key}", child)
    elif value is not None and value != []:
        yield name, value


def container_leaves(container: Tree) -> Iterator[tuple[str, object]]:
    name = container["name"]
    yield from leaves(f"resources {name}", container.get("resources"))
    for variable in container.get("env") or []:
        value = variable.get("valueFrom") or variable.get("value", "")
        is_text = isinstance(value, str | dict)
        yield f"env {name} {variable['name']}", value if is_text else json.dumps(value or "").strip('"')


def image_leaves(container: Tree) -> Iterator[tuple[str, object]]:
    hub, _, image = container["image"].rpartition("/")
    for part, text in (("hub", hub), ("tag", image.partition(":")[2].removesuffix("-distroless"))):
        if text in DECLARED_IMAGE_PARTS:
            yield f"image {container['name']} {part}", text


def workload_leaves(component: Component, objects: Tree, minor: int) -> Iterator[tuple[str, object]]:
    workload = objects.get("Deployment") or objects["DaemonSet"]
    autoscaler = objects.get("HorizontalPodAutoscaler")
    apply_k8s(component.k8s, workload, autoscaler, minor)
    spec, pod = workload["spec"], workload["spec"]["template"]["spec"]
    yield "exists", True
    for key in ("strategy", "updateStrategy"):
        yield from leaves(key, spec.get(key))
    for key in ("nodeSelector", "affinity", "tolerations"):
        yield from leaves(key, pod.get(key))
    for container in pod["containers"]:
        yield from container_leaves(container)
    yield from image_leaves(pod["containers"][0])
    if autoscaler:
        yield from leaves(
            "autoscaling", {key: autoscaler["spec"][key] for key in ("minReplicas", "maxReplicas")}
        )
    elif workload["kind"] == "Deployment" and ("replicas" in spec or "replicaCount" in component.k8s):
        yield "replicas", spec.get("replicas", 1)
    if component.chart in GATEWAYS.values():
        yield from leaves("labels", spec["selector"]["matchLabels"])
        yield "ports", sorted(port["port"] for port in at(objects, "Service.spec.ports"))


def render(spec: Tree, profiles: dict[str, Tree], charts: Path, minor: int) -> Rendering | None:
    """None if this minor refuses the case."""
    if spec.get("profile", "default") not in profiles:
        return None
    rendering: Rendering = {}
    for component in components(spec, profiles, minor):
        text = helm(
            charts / component.chart, component.name, component.namespace, json.dumps(component.values)
        )
        if text is None:
            return None
        objects = {one["kind"]: one for one in yaml.load_all(text, yaml.CSafeLoader) if one}
        if workload := objects.get("Deployment") or objects.get("DaemonSet"):
            name = f"{component.namespace}/{workload['kind'].lower()}/{workload['metadata']['name']}"
            for leaf, value in workload_leaves(component, objects, minor):
                rendering[name, leaf] = json.dumps(value, separators=(",", ":"), sort_keys=True)
    return rendering


def rows_of(clone: str, tag: str, minor: int, cases: Tree) -> Iterator[Row]:
    files = files_of(clone, tag, "profiles").items()
    profiles = {
        name[:-5]: yaml.safe_load(text).get("spec") or {} for name, text in files if name.endswith(".yaml")
    }
    with tempfile.TemporaryDirectory() as scratch:
        for chart, folder in CHARTS.items():
            for name, text in files_of(clone, tag, f"charts/{folder}").items():
                Path(scratch, chart, name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, chart, name).write_text(text)
        base = render(cases[BASE_CASE], profiles, Path(scratch), minor) or {}
        for case, spec in cases.items():
            if (own := render(spec, profiles, Path(scratch), minor)) is not None:
                yield case, "-", "-", "-"
                for key, value in differences({} if case == BASE_CASE else base, own):
                    yield case, *key, value


def differences(base: Rendering, own: Rendering) -> Iterator[tuple[tuple[str, str], str]]:
    for workload, leaf in base.keys() | own.keys():
        value = own.get((workload, leaf), "null")
        if value != base.get((workload, leaf)) and (leaf == "exists" or (workload, "exists") in own):
            yield (workload, leaf), value


def read_table(text: str) -> dict[Row, set[int]]:
    table: dict[Row, set[int]] = defaultdict(set)
    for line in text.splitlines()[1:]:
        case, ranges, workload, leaf, value = line.split("\t")
        for first, last in (map(int, part.split("-")) for part in ranges.split(",")):
            table[case, workload, leaf, value] |= set(range(first, last + 1))
    return table


def as_ranges(minors: set[int]) -> str:
    firsts = sorted(minor for minor in minors if minor - 1 not in minors)
    lasts = sorted(minor for minor in minors if minor + 1 not in minors)
    return ",".join(f"{first}-{last}" for first, last in zip(firsts, lasts, strict=True))


def main(clone: str, versions: list[str]) -> None:
    cases = yaml.safe_load((FIXTURES / "cases.yaml").read_text())
    table = read_table((FIXTURES / "rendered.tsv").read_text())
    newest = {minor: tag for (minor, _), tag in sorted(releases(clone).items())}
    for minor in (int(version.removeprefix("1.")) for version in versions):
        for minors in table.values():
            minors.discard(minor)
        for row in rows_of(clone, newest[minor], minor, cases):
            table[row].add(minor)
    order = list(cases)
    rows = sorted((row for row in table if table[row]), key=lambda row: (order.index(row[0]), row))
    lines = ["\t".join((row[0], as_ranges(table[row]), *row[1:])) + "\n" for row in rows]
    (FIXTURES / "rendered.tsv").write_text(HEADER + "".join(lines))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:])
