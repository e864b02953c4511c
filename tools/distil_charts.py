#!/usr/bin/env python3
"""Writes rules/istio/tables/*.tsv from Istio's charts and profiles. It takes names, types and defaults, and no text.

usage: distil_charts.py ISTIO    (a clone of istio/istio, with its tags)
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from istio_releases import CHARTS, Files, Version, files_of, releases
from template_walk import ALL_VALUES, Walk
from yaml_outline import HOLE, Document, Keys

import yaml

OUTPUT = Path(__file__).resolve().parent.parent / "rules" / "istio" / "tables"
# These only move values about, which src/istio/charts/values.rs models. The notes are printed, not installed.
NOT_WALKED = ("zzz_profile.yaml", "zzy_descope_legacy.yaml", "NOTES.txt")
# What istiod's own code takes from the injector's values (`pkg/kube/inject`).
READ_BY_INJECTOR = [
    "global.hub",
    "global.multiCluster.clusterName",
    "global.network",
    "global.proxy.holdApplicationUntilProxyStarts",
    "global.proxy.image",
    "global.tag",
    "global.variant",
    "sidecarInjectorWebhook.rewriteAppHTTPProbe",
]
# A tag has a test registry and no version. A release has its own.
SET_BY_RELEASE = ("hub", "tag", "global.hub", "global.tag")
MAX_PATH_LENGTH = 5
# The lists in which an overlay's selector is checked, and the keys that it may select by. A plain item has no key.
SELECTABLE_LISTS = ("args", "containers", "initContainers", "ports", "volumeMounts", "volumes")
SELECTOR_KEYS = ("", "containerPort", "mountPath", "name", "port")

# A table's name, a dotted path and a value, as the README beside the output describes them.
Fact = tuple[str, str, str]
Tree = dict[str, Any]


def load(text: str) -> Tree:
    return yaml.load(text, yaml.CSafeLoader) or {}


def leaves(value: object, path: Keys = ()) -> Iterator[tuple[str, object]]:
    """A mapping stays whole if one of its keys could not be part of a dotted path."""
    if isinstance(value, dict) and value and not any("." in key for key in value):
        for key, child in value.items():
            yield from leaves(child, (*path, key))
    elif ".".join(path) not in SET_BY_RELEASE:
        yield ".".join(path), value


def settings(table: str, value: object) -> set[Fact]:
    return {(table, path, json.dumps(leaf, separators=(",", ":"))) for path, leaf in leaves(value)}


def defaults_of(chart: Files) -> object:
    values = load(chart["values.yaml"])
    return values.get("_internal_defaults_do_not_set") or values.get("defaults") or values


def object_name(document: Document) -> str:
    # The gateway chart lets a value choose between two kinds.
    kind = "Deployment" if document.kind == HOLE else document.kind
    return f"{kind}/{re.sub(r'[*@]+', HOLE, ''.join(document.names[:1]))}"


def target_facts(documents: list[Document]) -> set[Fact]:
    """What an overlay can aim at."""
    facts = set()
    for document in documents:
        if document.kind not in ("", HOLE, "CustomResourceDefinition"):
            facts |= {("object", document.kind, name) for name in document.names}
            for path, key, text in document.items:
                is_selectable = path[-1] in SELECTABLE_LISTS and key in SELECTOR_KEYS
                # Of an argument only the flag's name is taken, and of a templated value only that it is one.
                name = re.sub(r"[*@].*", HOLE, text)
                if is_selectable and name and " " not in name:
                    facts.add(("item", f"{document.kind}:{'.'.join(path)}", f"{key}:{name}"))
    return facts


def template_facts(chart: Files) -> set[Fact]:
    names = [name for name in chart if name.startswith("templates/") and not name.endswith(NOT_WALKED)]
    helpers = [text for name, text in chart.items() if name.endswith(NOT_WALKED)]
    walk = Walk([chart[name] for name in names], helpers, ALL_VALUES)
    places: dict[tuple[Keys, bool], set[str]] = defaultdict(set)
    for read in walk.reads:
        if read.place.document and read.place.document.kind:
            path = ".".join(read.place.path[:MAX_PATH_LENGTH]).split(f".{HOLE}")[0]
            places[read.path, read.is_whole].add(f"{object_name(read.place.document)}:{path}")
        else:
            places[read.path, read.is_whole].add("*/*:")
    if walk.passed_on.entries:
        for name in walk.files & chart.keys():
            for read in Walk([chart[name]], [], walk.passed_on).reads:
                places[read.path, read.is_whole].add("Pod/*:")
        for path in READ_BY_INJECTOR:
            places[tuple(path.split(".")), True].add("Pod/*:")
    facts = target_facts(walk.documents)
    for (keys, is_whole), own in places.items():
        # A test that only guards the printing of the same value says nothing more.
        is_printed = any((keys[:length], True) in places for length in range(len(keys) + 1))
        if is_whole or not is_printed:
            table = "prints" if is_whole else "tests"
            facts |= {(table, ".".join(keys), place) for place in outermost(own)}
    return facts


def outermost(places: set[str]) -> set[str]:
    """Leaves out a place that has a more exact one below it, as a condition's has."""
    return {place for place in places if not any(other.startswith(f"{place}.") for other in places)}


def schema_facts(schema: Tree, path: Keys = ()) -> set[Fact]:
    """`*` is any other key of a mapping, and `[]` any item of a list."""
    facts = set()
    types = schema.get("enum") and [json.dumps(one) for one in schema["enum"]] or schema.get("type", "any")
    if path:
        facts.add(("schema", ".".join(path), types if isinstance(types, str) else " ".join(types)))
    below = dict(schema.get("properties", {}))
    if "items" in schema:
        below["[]"] = schema["items"]
    if schema.get("additionalProperties") is False:
        facts.add(("schema", ".".join((*path, "*")), "none"))
    elif isinstance(schema.get("additionalProperties"), dict):
        below["*"] = schema["additionalProperties"]
    for key, child in below.items():
        facts |= schema_facts(child, (*path, key))
    return facts


def removed_facts(notes: str) -> set[Fact]:
    """The notes fail on each key of one dictionary."""
    arguments = notes.partition("$failDeps := dict")[2].partition("}}")[0]
    return {("removed", path, "") for path in re.findall(r'"(.*?)"', arguments)[::2]}


def chart_facts(chart: Files) -> set[Fact]:
    facts = template_facts(chart) | settings("default", defaults_of(chart))
    facts |= removed_facts(chart.get("templates/NOTES.txt", ""))
    if "values.schema.json" in chart:
        schema = json.loads(chart["values.schema.json"])
        facts |= schema_facts(schema.get("$defs", {}).get("values", schema))
    return facts


def bundle_facts(istiod: Files) -> set[Fact]:
    """Every chart has a copy of the same files."""
    facts = set()
    for name, text in istiod.items():
        if match := re.fullmatch(r"files/profile-(.*)\.yaml", name):
            facts |= settings(match[1], load(text))
    return facts


def profile_facts(profiles: Files, charts: dict[str, set[Fact]]) -> set[Fact]:
    """The default profile restates most of the charts' values. Those go to a table that is never merged."""
    facts = set()
    for name, text in profiles.items():
        if name.endswith(".yaml"):
            facts |= settings(name.removesuffix(".yaml"), load(text).get("spec") or {})
    for fact in [fact for fact in facts if fact[0] == "default" and fact[1].startswith("values.")]:
        path = fact[1].removeprefix("values.")
        readers = [own for own in charts.values() if any(is_read_of(other, path) for other in own)]
        if all(("default", path, fact[2]) in own for own in readers):
            facts.remove(fact)
            facts.add(("(restated)", *fact[1:]))
    return facts


def is_read_of(fact: Fact, path: str) -> bool:
    table, read, _ = fact
    return table in ("prints", "tests") and f"{path}.".startswith(f"{read}.")


def as_ranges(versions: set[Version], known: list[Version]) -> str:
    ranges = []
    for index, version in enumerate(known):
        text = f"1.{version[0]}.{version[1]}"
        if version in versions and (index == 0 or known[index - 1] not in versions):
            ranges.append(f"{text}-")
        if version in versions and index + 1 < len(known) and known[index + 1] not in versions:
            ranges[-1] += text
    return ",".join(ranges)


def main(clone: str) -> None:
    tags = releases(clone)
    known = sorted(tags)
    tables: dict[str, dict[Fact, set[Version]]] = defaultdict(lambda: defaultdict(set))
    for version in known:
        files = {name: files_of(clone, tags[version], f"charts/{folder}") for name, folder in CHARTS.items()}
        facts = {name: chart_facts(chart) for name, chart in files.items() if chart}
        facts["profiles"] = profile_facts(files_of(clone, tags[version], "profiles"), facts)
        facts["bundles"] = bundle_facts(files["istiod"])
        for name, own in facts.items():
            for fact in own:
                tables[name][fact].add(version)
    OUTPUT.mkdir(exist_ok=True)
    for name, rows in tables.items():
        lines = ["\t".join((as_ranges(rows[fact], known), *fact)) + "\n" for fact in sorted(rows)]
        (OUTPUT / f"{name}.tsv").write_text("".join(lines))
    newest = {minor: patch for minor, patch in known}
    (OUTPUT / "releases.txt").write_text("".join(f"1.{minor}.{patch}\n" for minor, patch in newest.items()))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
