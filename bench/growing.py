"""Inputs that grow in one direction each. Every function writes one of a given size into an empty folder."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import monorepo

ANNOTATION = "asm.huaweicloud.com/reconcileFromIstioOperatorCR"
IGNORED = "[ignored-edit]"


class Work(NamedTuple):
    arguments: list[str]
    # So many lines of the output must hold this text.
    text: str
    lines: int


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def lines(count: int, line: Callable[[int], str]) -> str:
    return "".join(line(n) + "\n" for n in range(count))


def gateway(n: int, k8s: str) -> str:
    return f"      - {{name: edge-{n}, enabled: true, k8s: {{{k8s}}}}}"


def in_pool(n: int, pool: str) -> str:
    return gateway(n, f"nodeSelector: {{pool: {pool}}}")


def operator(gateways: str, n: int = 0) -> str:
    head = f"---\napiVersion: install.istio.io/v1alpha1\nkind: IstioOperator\nmetadata: {{name: mesh-{n}}}\n"
    return (
        f"{head}spec:\n  profile: empty\n  tag: 1.18.7-r3\n  components:\n    ingressGateways:\n{gateways}\n"
    )


def with_list(key: str, items: str) -> str:
    """One gateway, with a long list or mapping under its `k8s`."""
    indented = "".join(f"            {line}\n" for line in items.splitlines())
    return operator(
        f"      - name: edge-0\n        enabled: true\n        k8s:\n          {key}:\n{indented}"
    )


def running(n: int, pool: str, variables: int = 0, annotations: dict[str, str] | None = None) -> str:
    """The gateway as a cluster has it."""
    resources = {"limits": {"cpu": "2", "memory": "1Gi"}, "requests": {"cpu": "100m", "memory": "128Mi"}}
    env = [{"name": f"V{n}", "value": pool} for n in range(variables)]
    pod = {
        "nodeSelector": {"pool": pool},
        "containers": [{"name": "istio-proxy", "resources": resources, "env": env}],
    }
    metadata = {"name": f"edge-{n}", "namespace": "istio-system", "annotations": annotations or {}}
    spec = {"strategy": {"rollingUpdate": {"maxSurge": "100%"}}, "template": {"spec": pod}}
    return "---\n" + json.dumps(
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}
    )


def change(root: Path, files: Callable[[str], dict[str, str]], text: str, count: int) -> Work:
    """`files` is given the side's name, which it writes wherever the two sides are to differ."""
    for side in ("old", "new"):
        for name, content in files(side).items():
            write(root / side / name, content)
    return Work(["new", "--base-dir", "old", "--format", "short"], text, count)


def file_change(root: Path, content: Callable[[str], str], text: str, count: int) -> Work:
    return change(root, lambda side: {"iop.yaml": content(side)}, text, count)


def files(root: Path, size: int) -> Work:
    monorepo.write(root, size, kustomize=True)
    return Work(["--format", "short"], "[unenforced-field]", 2 * size // monorepo.FILES_PER_OPERATOR)


def changed_files(root: Path, size: int) -> Work:
    def tree(side: str) -> dict[str, str]:
        return {f"mesh-{n}.yaml": operator(in_pool(n, side), n) for n in range(size)}

    return change(root, tree, IGNORED, size)


def operators_in_a_file(root: Path, size: int) -> Work:
    return file_change(root, lambda side: lines(size, lambda n: operator(in_pool(n, side), n)), IGNORED, size)


def gateways_in_an_operator(root: Path, size: int) -> Work:
    return file_change(root, lambda side: operator(lines(size, lambda n: in_pool(n, side))), IGNORED, size)


def with_variables(size: int, value: str) -> str:
    return with_list("env", lines(size, lambda n: f"- {{name: V{n}, value: {value}}}"))


def variables(root: Path, size: int) -> Work:
    return file_change(root, lambda side: with_variables(size, side), IGNORED, 1)


def removed_variables(root: Path, size: int) -> Work:
    return file_change(root, lambda side: with_variables(size if side == "old" else 1, "same"), IGNORED, 1)


def tolerations(root: Path, size: int) -> Work:
    def content(side: str) -> str:
        return with_list("tolerations", lines(size, lambda n: f"- {{key: k{n if n < size - 1 else side}}}"))

    return file_change(root, content, IGNORED, 1)


def node_labels(root: Path, size: int) -> Work:
    return file_change(
        root, lambda side: with_list("nodeSelector", lines(size, lambda n: f"{side}{n}: a")), IGNORED, 1
    )


def overlay_patches(root: Path, size: int) -> Work:
    def content(side: str) -> str:
        patches = lines(size, lambda n: f"  - {{path: spec.template.spec.nodeSelector.k{n}, value: {side}}}")
        return with_list("overlays", f"- kind: Deployment\n  name: edge-0\n  patches:\n{patches}")

    return file_change(root, content, IGNORED, 1)


def replaced_ports(root: Path, size: int) -> Work:
    def with_ports(count: int) -> str:
        return with_list(
            "service", "ports:\n" + lines(count, lambda n: f"- {{name: p{n}, port: {2000 + n}}}")
        )

    def tree(side: str) -> dict[str, str]:
        patches = "patches: [{path: patch.yaml}]" if side == "new" else ""
        own = {"patch.yaml": with_ports(1)} if side == "new" else {}
        return {"iop.yaml": with_ports(size), "kustomization.yaml": f"resources: [iop.yaml]\n{patches}"} | own

    return change(root, tree, "[implicit-removal]", 1)


def unknown_fields(root: Path, size: int) -> Work:
    write(root / "iop.yaml", operator(in_pool(0, "a")) + lines(size, lambda n: f"  typo{n:05}: 1"))
    return Work(["--format", "short"], "[unknown-field]", size)


def accept_comments(root: Path, size: int) -> Work:
    def content(side: str) -> str:
        return operator(lines(size, lambda n: f"{in_pool(n, side)} # iop-lint: accept {side} pool {n}"))

    return file_change(root, content, f"{size} accepted", 1)


def upgraded_gateways(root: Path, size: int) -> Work:
    write(root / "iop.yaml", operator(lines(size, lambda n: gateway(n, "priorityClassName: high"))))
    return Work(["--upgrade-to", "1.28.2-r1", "--format", "short"], "[lost-on-upgrade]", size)


def flux_kustomizations(root: Path, size: int) -> Work:
    def tree(side: str) -> dict[str, str]:
        found = {"mesh/iop.yaml": operator(in_pool(0, '"${pool}"'))}
        for n in range(size):
            found[f"clusters/c{n}/mesh.yaml"] = (
                "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: mesh}\n"
                f"spec: {{path: mesh, postBuild: {{substituteFrom: [{{kind: ConfigMap, name: c{n}}}]}}}}"
            )
            config = f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c{n}\ndata:\n  pool: {side}\n"
            found[f"clusters/c{n}/settings.yaml"] = config
        return found

    return change(root, tree, IGNORED, size)


def generated_applications(root: Path, size: int) -> Work:
    def tree(side: str) -> dict[str, str]:
        found = {f"clusters/c{n}/iop.yaml": operator(in_pool(0, side)) for n in range(size)}
        found["set.yaml"] = (
            "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: mesh}\nspec:\n"
            "  generators: [{git: {directories: [{path: clusters/*}]}}]\n"
            "  template: {metadata: {name: '{{path.basename}}'}, spec: {source: {path: '{{path}}'}}}"
        )
        return found

    return change(root, tree, IGNORED, size)


def layered_clusters(root: Path, size: int) -> Work:
    def tree(side: str) -> dict[str, str]:
        return {"base.yaml": operator(in_pool(0, side))} | {
            f"c{n}.yaml": "spec: {hub: a}" for n in range(size)
        }

    items = lines(size, lambda n: f"- {{files: [new/base.yaml, new/c{n}.yaml], set: [hub=h{n}]}}")
    write(root / ".iop-lint.yaml", f"layers:\n{items}")
    return change(root, tree, IGNORED, size)


def helm_releases(root: Path, size: int) -> Work:
    def tree(side: str) -> dict[str, str]:
        chart = {
            "chart/Chart.yaml": "apiVersion: v2\nname: mesh\nversion: 1.0.0\n",
            "chart/templates/iop.yaml": operator(in_pool(0, "{{ .Values.pool }} ")),
        }
        return chart | {f"c{n}.yaml": f"pool: {side}" for n in range(size)}

    items = lines(size, lambda n: f"- {{chart: new/chart, values: [new/c{n}.yaml]}}")
    write(root / ".iop-lint.yaml", f"helm:\n{items}")
    work = change(root, tree, IGNORED, size)
    return work._replace(arguments=[*work.arguments, "--helm"])


def commands(root: Path, size: int) -> Work:
    items = lines(size, lambda n: f"- {{name: c{n}, inputs: [mesh.txt], run: [cat, mesh.txt]}}")
    write(root / ".iop-lint.yaml", f"commands:\n{items}")
    work = change(root, lambda side: {"mesh.txt": operator(in_pool(0, side))}, IGNORED, size)
    return work._replace(arguments=[*work.arguments, "--exec"])


def fleet(root: Path, size: int) -> None:
    write(root / "base/iop.yaml", operator(in_pool(0, "git")))
    write(root / "base/kustomization.yaml", "resources: [iop.yaml]\n")
    for n in range(size):
        write(root / f"clusters/c{n}/kustomization.yaml", "resources: [../../base]\n")
        write(root / f"live/c{n}.yaml", running(0, f"console-{n}"))
    entries = lines(size, lambda n: f"- {{paths: [clusters/c{n}], cluster: c{n}, live: live/c{n}.yaml}}")
    write(root / ".iop-lint.yaml", f"overrides:\n{entries}")


def clusters_in_a_plan(root: Path, size: int) -> Work:
    fleet(root, size)
    return Work(["plan", "--summary"], "1.18.7-r3  off", size)


def adopted_clusters(root: Path, size: int) -> Work:
    fleet(root, size)
    return Work(["adopt", "--patch", "--enforce", "--diff"], ANNOTATION, size)


def adopted_gateways(root: Path, size: int) -> Work:
    write(root / "iop.yaml", operator(lines(size, lambda n: in_pool(n, "git"))))
    write(root / "live.yaml", lines(size, lambda n: running(n, "console")))
    return Work(["adopt", "--live", "live.yaml", "--diff"], "pool: console", size)


def adopted_variables(root: Path, size: int) -> Work:
    write(root / "iop.yaml", with_variables(size, "git"))
    write(root / "live.yaml", running(0, "console", size))
    return Work(["adopt", "--live", "live.yaml", "--diff"], "value: console", size)


def fleet_with_history(root: Path, size: int, is_stamped: bool = True) -> None:
    """Each cluster has had one commit of its own."""
    fleet(root, size)
    stamp = {"iop-lint/snapshot-format": "1", "iop-lint/snapshot-time": datetime.now(UTC).strftime("%FT%TZ")}
    for n in range(size if is_stamped else 0):
        write(root / f"live/c{n}.yaml", running(0, f"console-{n}", annotations=stamp))
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add the fleet"]):
        monorepo.git(root, *words)
    edited = "resources: [../../base]\ncommonAnnotations: {example.com/owner: platform}\n"
    edits = [(f"clusters/c{n}/kustomization.yaml", edited) for n in range(size)]
    monorepo.add_commits(root, edits)


def clusters_and_commits_in_a_plan(root: Path, size: int) -> Work:
    fleet_with_history(root, size)
    return Work(["plan", "--summary"], "1.18.7-r3  off", size)


def clusters_and_commits_in_adopt(root: Path, size: int) -> Work:
    fleet_with_history(root, size)
    return Work(["adopt", "--patch", "--console-only", "--diff"], "console-", size)


def clusters_with_raw_exports(root: Path, size: int) -> Work:
    """Git is asked how old each export is."""
    fleet_with_history(root, size, is_stamped=False)
    return Work(["plan", "--summary"], "1.18.7-r3  off", size)


def migrated_clusters(root: Path, size: int) -> Work:
    fleet(root, size)
    (root / ".iop-lint.yaml").write_text("policy: istio\n")
    return Work(["migrate", "--to", "flux", "--out", "new", "--diff"], "- '../base'", size)


def audited_operators(root: Path, size: int) -> Work:
    for n in range(size):
        write(root / f"c{n}/mesh.yaml", operator(gateway(n, "nodeSelectr: {pool: a}"), n))
    return Work(["--format", "short"], "[unknown-field]", size)


def audited_releases(root: Path, size: int) -> Work:
    source = {"kind": "HelmRepository", "name": "istio"}
    spec = {"chart": {"spec": {"chart": "gateway", "version": "1.26.8", "sourceRef": source}}}
    for n in range(size):
        head = f"apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: edge-{n}}}\n"
        values = {"values": {"service": {"typ": "NodePort"}}}
        write(root / f"c{n}/mesh.yaml", f"{head}spec: {json.dumps(spec | values)}\n")
    return Work(["--format", "short"], "[unknown-field]", size)


def charts_beside_one_file(root: Path, size: int) -> Work:
    """Each chart can give an IOP, and none is asked about."""
    write(root / "iop.yaml", operator(in_pool(0, "git")))
    for n in range(size):
        write(root / f"source/c{n}/Chart.yaml", f"apiVersion: v2\nname: c{n}\nversion: 1.0.0\n")
        write(root / f"source/c{n}/templates/iop.yaml", operator(in_pool(n, "'{{ .Values.pool }}'")))
        for index in range(20):
            write(root / f"source/c{n}/code/f{index}.go", "package code\n")
    return Work(["iop.yaml", "--format", "short"], "[unenforced-field]", 1)


# Each with its usual size.
ALL: list[tuple[Callable[[Path, int], Work], int]] = [
    (files, 5_000),
    (changed_files, 500),
    (operators_in_a_file, 500),
    (gateways_in_an_operator, 500),
    (variables, 1_000),
    (removed_variables, 1_000),
    (tolerations, 1_000),
    (node_labels, 1_000),
    (overlay_patches, 1_000),
    (replaced_ports, 1_000),
    (unknown_fields, 2_000),
    (accept_comments, 500),
    (upgraded_gateways, 500),
    (flux_kustomizations, 200),
    (generated_applications, 200),
    (layered_clusters, 200),
    (helm_releases, 20),
    (commands, 20),
    (clusters_in_a_plan, 200),
    (adopted_clusters, 200),
    (adopted_gateways, 200),
    (adopted_variables, 1_000),
    (clusters_and_commits_in_a_plan, 50),
    (clusters_and_commits_in_adopt, 50),
    (clusters_with_raw_exports, 50),
    (migrated_clusters, 200),
    (audited_operators, 500),
    (audited_releases, 500),
    (charts_beside_one_file, 100),
]
