#!/usr/bin/env python3
"""Writes rules/schema/*.txt from upstream's protos and Go types. It takes names and types, and no prose.

usage: distil_schema.py ISTIO API KUBERNETES    (clones of istio/istio, istio/api and kubernetes/api, with their tags)
"""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from upstream_types import Types, read_go, read_protos

OLDEST, NEWEST = 5, 31
REWRITE = 24
OUTPUT = Path(__file__).resolve().parent.parent / "rules" / "schema"
ROOTS = ["spec.IstioOperatorSpec"] + [
    f"kube.{kind}"
    for kind in ["Deployment", "DaemonSet", "Service", "HorizontalPodAutoscaler", "PodDisruptionBudget"]
]
GATEWAYS = "(Ingress|Egress)GatewayConfig"

# Where upstream checks more than the declared type says: the type, the field, the minors, and what it must be.
REFINED = [
    ("spec.IstioOperatorSpec|values.Values", "meshConfig", OLDEST, "mesh.MeshConfig"),
    ("spec.IstioOperatorSpec", "values", OLDEST, "values.Values"),
    ("spec.IstioOperatorSpec", "unvalidatedValues", OLDEST, "map"),
    ("spec.IstioOperatorSpec", "revision", 9, "dns-label"),
    ("spec.IstioOperatorSpec", "hub", OLDEST, "image-hub"),
    ("spec.IstioOperatorSpec", "tag", OLDEST, "image-tag"),
    ("spec.(Gateway)?Component(Spec)?|spec.GatewaySpec", "tag", OLDEST, "scalar"),
    ("spec.GatewaySpec|spec.GatewayComponentSpec", "name", OLDEST, "object-name"),
    ("spec.KubernetesResources(Spec)?", "imagePullPolicy", OLDEST, "kube.PullPolicy"),
    ("spec.KubernetesResourcesSpec", "volumes|volumeMounts", OLDEST, "[]map"),
    ("(spec|values).(Default)?Resources(Requests)?(Config)?", "limits|requests", OLDEST, None),
    ("values.ResourcesRequestsConfig", "cpu|memory", OLDEST, "quoted-quantity"),
    ("values.ProxyConfig", "(in|ex)cludeIPRanges", OLDEST, "ip-ranges"),
    ("values.ProxyConfig", "(in|ex)cludeInboundPorts", OLDEST, "port-list"),
    (
        f"values.(PilotConfig|GlobalConfig|{GATEWAYS})",
        "tolerations|defaultTolerations",
        29,
        "[]kube.Toleration",
    ),
    ("values.(PilotConfig|CNIConfig|WaypointConfig)", "affinity", 29, "kube.Affinity"),
    ("values.(PilotConfig|CNIConfig|ProxyConfig)", "seccompProfile", 29, "kube.SeccompProfile"),
    (
        "values.(PilotConfig|WaypointConfig)",
        "topologySpreadConstraints",
        29,
        "[]kube.TopologySpreadConstraint",
    ),
    ("values.PilotConfig", "volumes", 29, "[]kube.Volume"),
    ("values.PilotConfig", "volumeMounts", 29, "[]kube.VolumeMount"),
    ("values.ProxyConfig", "lifecycle", 29, "kube.Lifecycle"),
    ("values.SidecarInjectorConfig", "(never|always)InjectSelector", 29, "[]kube.LabelSelector"),
]

# To 1.13, upstream's build patches these names into the code that it generates from values_types.proto.
RENAMED = [
    ("values.GatewaysConfig", "istio_ingressgateway", "istio-ingressgateway"),
    ("values.GatewaysConfig", "istio_egressgateway", "istio-egressgateway"),
    ("values.GlobalConfig", "proxyInit", "proxy_init"),
]

# The part of k8s.io/apimachinery that the types refer to.
META = """
type ObjectMeta struct {
    Name string `json:"name"`
    Namespace string `json:"namespace"`
    Labels map[string]string `json:"labels"`
    Annotations map[string]string `json:"annotations"`
}
type LabelSelector struct {
    MatchLabels map[string]string `json:"matchLabels"`
    MatchExpressions []LabelSelectorRequirement `json:"matchExpressions"`
}
type LabelSelectorRequirement struct {
    Key string `json:"key"`
    Operator string `json:"operator"`
    Values []string `json:"values"`
}
"""


def git(clone: str, *arguments: str) -> str:
    """Empty if git fails, as it does for a path that a release lacks."""
    return subprocess.run(
        ["git", "-C", clone, *arguments], capture_output=True, text=True, check=False
    ).stdout


def last_tag(istio: str, minor: int) -> str:
    tags = git(istio, "tag", "--list", "--sort=version:refname", f"1.{minor}.*").split()
    return ([tag for tag in tags if "-" not in tag] or tags)[-1]


def kubernetes_types(clone: str, minor: str) -> Types:
    groups = ["core/v1", "apps/v1", "autoscaling/v2", "policy/v1"]
    return read_go(
        META + "".join(git(clone, "show", f"v0.{minor}.0:{group}/types.go") for group in groups), "kube"
    )


def types_of(istio: str, api: str, kubernetes: str, minor: int) -> Types:
    tag = last_tag(istio, minor)
    modules = git(istio, "show", f"{tag}:go.mod")
    pinned = re.findall(r"istio.io/api v(\S+)", modules)[0].rsplit("-", 1)[-1]
    commit = next(
        ref
        for ref in [pinned, tag, f"release-1.{minor}"]
        if git(api, "rev-parse", "-q", "--verify", f"{ref}^0")
    )
    files = git(api, "ls-tree", "-r", "--name-only", commit).split()
    wanted = r"(mesh/v1alpha1|operator/v1alpha1|networking/v1alpha3|type/v1beta1)/\w+\.proto|networking/v1beta1/proxy_config.proto"
    protos = [git(api, "show", f"{commit}:{name}") for name in files if re.fullmatch(wanted, name)]
    for folder in ["istio/v1alpha1/", ""]:
        protos.append(git(istio, "show", f"{tag}:operator/pkg/apis/{folder}values_types.proto"))

    release = re.findall(r"k8s.io/api v0\.(\d+)", modules)[0] if minor >= REWRITE else "31"
    types = kubernetes_types(kubernetes, release) | read_protos(protos)
    if minor >= REWRITE:
        types = {name: fields for name, fields in types.items() if not name.startswith("spec.")}
        types |= read_go(git(istio, "show", f"{tag}:operator/pkg/apis/types.go"), "spec")
    refine(types, minor)
    return reachable(types)


def refine(types: Types, minor: int) -> None:
    for owner, spelt, read in RENAMED:
        if spelt in types[owner]:
            types[owner][read] = (types[owner].pop(spelt)[0], spelt)
    for name, fields in types.items():
        for key, (declared, alias) in fields.items():
            # Old operators have copies of Kubernetes' types, with strings where the API server has enums.
            original = types.get(name.replace("spec.", "kube."), {}).get(key, ("", ""))[0]
            is_enum = any(kind == "-" for kind, _ in types.get(original, {}).values())
            if declared == "string" and is_enum and key != "protocol":
                fields[key] = (original, alias)
            for owner, field, since, stricter in REFINED:
                if minor >= since and re.fullmatch(owner, name) and re.fullmatch(field, key):
                    fields[key] = (stricter or declared.replace("<string>", "<quoted-quantity>"), alias)


def reachable(types: Types) -> Types:
    found: Types = {}
    pending = list(ROOTS)
    while pending:
        name = pending.pop()
        if name not in found:
            found[name] = {
                key: field for key, field in types[name].items() if key != "status" or name not in ROOTS
            }
            for kind, _ in found[name].values():
                pending += re.findall(r"\w+\.[\w.]+", kind)
    return found


def ranges(minors: list[int]) -> str:
    runs: list[list[int]] = []
    for minor in minors:
        if runs and runs[-1][1] == minor - 1:
            runs[-1][1] = minor
        else:
            runs.append([minor, minor])
    return ",".join(f"1.{first}-" + ("" if last == NEWEST else f"1.{last}") for first, last in runs)


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    istio, api, kubernetes = sys.argv[1:]
    rows: dict[str, dict[tuple[str, str, str], list[int]]] = defaultdict(lambda: defaultdict(list))
    for minor in range(OLDEST, NEWEST + 1):
        for name, fields in types_of(istio, api, kubernetes, minor).items():
            own = rows[name]
            for key, (kind, alias) in fields.items():
                own[key, kind, alias].append(minor)

    texts: dict[str, str] = defaultdict(str)
    for name, own in sorted(rows.items()):
        section = name.split(".")[0]
        texts[section] += f"{name}\n"
        for (key, kind, alias), minors in sorted(own.items(), key=lambda row: (row[0][0], row[1])):
            # The cluster decides what a Kubernetes enum holds, whatever Istio's version.
            span = f"1.{OLDEST}-" if section == "kube" and kind == "-" else ranges(minors)
            texts[section] += f"  {key} {kind} {span} {alias}".rstrip() + "\n"
    for section, text in texts.items():
        (OUTPUT / f"{section}.txt").write_text(text)


if __name__ == "__main__":
    main()
