"""The operator's steps before and after Helm, as its source has them, so that the model has a second opinion.

Up to 1.23 they are in `operator/pkg/translate` of istio/istio, and from 1.24 in `operator/pkg/render`.
"""

import copy
from dataclasses import dataclass
from typing import Any

Tree = dict[str, Any]

REWRITTEN = 24
GATEWAYS = {"ingressGateways": "istio-ingress", "egressGateways": "istio-egress"}
# Each value of istiod that an old operator copies into `k8s`, with its path there.
COPIED = {
    "nodeSelector": "nodeSelector",
    "replicaCount": "replicaCount",
    "resources": "resources",
    "rollingMaxSurge": "strategy.rollingUpdate.maxSurge",
    "rollingMaxUnavailable": "strategy.rollingUpdate.maxUnavailable",
    "tolerations": "tolerations",
}


@dataclass
class Component:
    chart: str
    name: str
    namespace: str
    values: Tree
    k8s: Tree


def at(tree: object, path: str) -> Any:  # noqa: ANN401
    for key in path.split("."):
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree


def under(path: str, value: object) -> Tree:
    key, _, rest = path.partition(".")
    return {} if value is None else {key: under(rest, value) if rest else value}


def merged(*layers: Tree | None) -> Tree:
    result: Tree = {}
    for layer in layers:
        for key, value in (layer or {}).items():
            is_nested = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged(result[key], value) if is_nested else copy.deepcopy(value)
    return result


def merged_by_name(*lists: list[Tree] | None) -> list[Tree]:
    by_name: dict[str, Tree] = {}
    for items in lists:
        for item in items or []:
            by_name[item["name"]] = merged(by_name.get(item["name"]), item)
    return list(by_name.values())


def without_nulls(tree: Tree) -> Tree:
    kept = {key: value for key, value in tree.items() if value is not None}
    for key, value in kept.items():
        if isinstance(value, dict):
            kept[key] = without_nulls(value)
        elif key in GATEWAYS:
            kept[key] = [without_nulls(entry) for entry in value]
    return kept


def with_pilot_values(spec: Tree, minor: int) -> Tree:
    values = at(spec, "values.pilot") or {}
    copies = dict(COPIED)
    if minor <= 13 and values.get("autoscaleEnabled", True):
        copies |= {"autoscaleMin": "hpaSpec.minReplicas", "autoscaleMax": "hpaSpec.maxReplicas"}
    k8s = merged(*(under(path, values.get(key)) for key, path in copies.items()))
    if variables := [{"name": name, "value": value} for name, value in values.get("env", {}).items()]:
        k8s["env"] = (at(spec, "components.pilot.k8s.env") or []) + variables
    return merged(spec, under("components.pilot.k8s", k8s or None))


def over_profile(spec: Tree, profiles: dict[str, Tree], minor: int) -> Tree:
    if minor < REWRITTEN:
        spec = with_pilot_values(without_nulls(spec), minor)
    result: Tree = {}
    for layer in (profiles["default"], profiles[spec.get("profile", "default")], spec):
        before, result = result, merged(result, layer)
        for key in GATEWAYS:
            if minor < REWRITTEN or layer is not spec:
                lists = (at(one, f"components.{key}") for one in (before, layer))
                result["components"][key] = merged_by_name(*lists)
    return result


def is_enabled(key: str, entry: Tree, own_values: Tree, minor: int) -> bool:
    by_values = own_values.get("enabled") if key in GATEWAYS else None
    if minor >= REWRITTEN:
        return bool(by_values or entry.get("enabled", bool(entry)))
    is_default = entry.get("name") == f"{GATEWAYS.get(key)}gateway"
    return bool(by_values if is_default and by_values is not None else entry.get("enabled"))


def spread_for_ztunnel(values: Tree, minor: int) -> Tree:
    if minor == REWRITTEN and "ztunnel" not in values:
        return values
    passed = ["revision"] * (minor >= 20) + ["profile", "compatibilityVersion"] * (minor >= 22)
    top = {key: one for key, one in values.items() if not isinstance(one, dict)}
    top = {key: one for key, one in top.items() if minor >= REWRITTEN or key in passed}
    shared = values.get("global") or {}
    return merged({"global": shared} if minor >= 22 else shared, top, values.get("ztunnel"))


def components(declared: Tree, profiles: dict[str, Tree], minor: int) -> list[Component]:
    spec = over_profile(declared, profiles, minor)
    shorthands = {"hub": "global.hub", "tag": "global.tag", "meshConfig": "meshConfig"}
    shorthands |= {"revision": "revision", "compatibilityVersion": "compatibilityVersion"}
    shared = merged(*(under(path, spec.get(key)) for key, path in shorthands.items()))
    shared = merged(shared, spec.get("values"), spec.get("unvalidatedValues"))
    charts = {"pilot": "istiod", **GATEWAYS, "cni": "cni"} | ({"ztunnel": "ztunnel"} if minor >= 18 else {})
    found = []
    for key, chart in charts.items():
        prefix = f"gateways.{chart}gateway" if key in GATEWAYS else key
        own, entries = at(shared, prefix) or {}, spec["components"].get(key)
        for entry in (entries or []) if key in GATEWAYS else [entries or {}]:
            if not is_enabled(key, entry, own, minor):
                continue
            namespace = entry.get("namespace") or (minor < REWRITTEN and spec.get("namespace"))
            namespace = namespace or at(shared, "global.istioNamespace") or "istio-system"
            k8s = entry.get("k8s") or {}
            parts = [part for part in ("hub", "tag", "name") if part in entry]
            added = {
                part: entry[part] for part in parts if minor >= REWRITTEN or part == "name" or part not in own
            }
            if minor >= 31:
                for path in ("resources.limits.cpu", "resources.requests.cpu"):
                    added = merged(added, under(path, at(k8s, path)))
            values = merged(
                shared, under(prefix, merged(added, under("ports", at(k8s, "service.ports"))) or None)
            )
            if key in GATEWAYS and (entry.get("label") or minor >= REWRITTEN):
                at(values, prefix)["labels"] = entry.get("label") or {}
            # The patches aim at a name that differs from the chart's.
            revision = values.get("revision") or None
            is_missed = revision == "default" if minor >= REWRITTEN else revision != spec.get("revision")
            values = spread_for_ztunnel(values, minor) if key == "ztunnel" else values
            name = entry.get("name", chart)
            found.append(
                Component(chart, name, namespace, values, {} if key == "pilot" and is_missed else k8s)
            )
    return found


def apply_k8s(k8s: Tree, workload: Tree, autoscaler: Tree | None, minor: int) -> None:
    spec, pod = workload["spec"], workload["spec"]["template"]["spec"]
    main = pod["containers"][0]
    targets = {"strategy": spec, "nodeSelector": pod, "affinity": pod, "tolerations": pod, "resources": main}
    for key, parent in targets.items():
        if key in k8s and (k8s[key] or minor >= REWRITTEN):
            parent.update(merged({key: parent.get(key)}, {key: k8s[key]}))
    main["env"] = merged_by_name(main.get("env"), k8s.get("env")) if "env" in k8s else main.get("env")
    if k8s.get("replicaCount") or ("replicaCount" in k8s and minor >= REWRITTEN):
        spec["replicas"] = k8s["replicaCount"]
    if autoscaler:
        autoscaler["spec"] = merged(autoscaler["spec"], k8s.get("hpaSpec"))
