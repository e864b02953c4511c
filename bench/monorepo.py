"""A seeded GitOps monorepo.

One file in a hundred is an IstioOperator without the annotation, whose gateway sets a count and resources.
One in seven is other Istio configuration, so the word "istio" does not tell the two apart.
"""

import random
import subprocess
from pathlib import Path

FILES_PER_FOLDER = 20
FILES_PER_OPERATOR = 100


def operator(n: int, rng: random.Random) -> str:
    return f"""apiVersion: install.istio.io/v1alpha1
kind: IstioOperator
metadata:
  name: mesh-{n}
  namespace: istio-system
spec:
  profile: empty
  meshConfig:
    accessLogFile: /dev/stdout
  values:
    gateways:
      istio-ingressgateway:
        autoscaleEnabled: false
  components:
    ingressGateways:
      - name: edge-{n}
        enabled: true
        k8s:
          replicaCount: 2
          resources:
            requests: {{cpu: {rng.randrange(100, 900)}m, memory: 256Mi}}
          service:
            ports:
""" + "".join(f"              - {{name: tcp-{p}, port: {8000 + p}}}\n" for p in range(30))


def route(n: int, rng: random.Random) -> str:
    head = f"""apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: app-{n}
spec:
  gateways: [istio-system/istio-ingressgateway]
  hosts: [app-{n}.example.com]
  http:
"""
    return head + "".join(
        f"    - match: [{{uri: {{prefix: /v{i}}}}}]\n      route: [{{destination: {{host: app-{n}}}}}]\n"
        for i in range(rng.randrange(2, 20))
    )


def application(n: int, rng: random.Random) -> str:
    env = "".join(
        f'            - name: SETTING_{i}\n              value: "{rng.getrandbits(64):x}"\n'
        for i in range(rng.randrange(4, 50))
    )
    return f"""apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-{n}
spec:
  replicas: {rng.randrange(1, 9)}
  selector:
    matchLabels: {{app: app-{n}}}
  template:
    metadata:
      labels: {{app: app-{n}}}
    spec:
      containers:
        - name: app
          image: registry.example.com/app-{n}:1.{rng.randrange(40)}
          env:
{env}---
apiVersion: v1
kind: Service
metadata:
  name: app-{n}
spec:
  selector: {{app: app-{n}}}
  ports: [{{port: 80}}]
"""


def path_of(n: int) -> str:
    folder = n // FILES_PER_FOLDER
    return f"team-{folder // 50}/app-{folder}/m{n}.yaml"


def git(root: Path, *words: str) -> None:
    settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    subprocess.run(["git", *settings, *words], cwd=root, check=True)


def write(root: Path, files: int, kustomize: bool) -> None:
    """Commits the files to a new repository. With `kustomize`, every folder is a root."""
    rng = random.Random(1)
    for n in range(files):
        path = root / path_of(n)
        path.parent.mkdir(parents=True, exist_ok=True)
        content = operator if n % FILES_PER_OPERATOR == 0 else route if n % 7 == 0 else application
        path.write_text(content(n, rng))
    for folder in list(root.glob("*/*")) if kustomize else []:
        names = sorted(path.name for path in folder.iterdir())
        (folder / "kustomization.yaml").write_text(
            "resources:\n" + "".join(f"  - {name}\n" for name in names)
        )
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add manifests"], ["repack", "-adq"]):
        git(root, *words)


def add_commits(root: Path, edits: list[tuple[str, str]]) -> None:
    """One commit for each path and its new text."""
    stream = ["reset refs/heads/long\nfrom HEAD^0\n"]
    for name, text in edits:
        header = "commit refs/heads/long\ncommitter bench <bench@example.com> now\ndata 4\nEdit"
        stream.append(f"{header}\nM 644 inline {name}\ndata {len(text.encode())}\n{text}\n")
    importer = ["git", "fast-import", "--quiet", "--date-format=now"]
    subprocess.run(importer, cwd=root, input="".join(stream), text=True, check=True)
    git(root, "checkout", "-q", "long")
