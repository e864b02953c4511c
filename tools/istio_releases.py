"""The charts and profiles of each release, read from a clone of istio/istio."""

import io
import re
import subprocess
import tarfile

OLDEST_MINOR = 8
# By the name of its table, each chart's folder under `manifests/charts`.
CHARTS = {
    "base": "base",
    "istiod": "istio-control/istio-discovery",
    "istiod-remote": "istiod-remote",
    "gateway": "gateway",
    "istio-ingress": "gateways/istio-ingress",
    "istio-egress": "gateways/istio-egress",
    "cni": "istio-cni",
    "ztunnel": "ztunnel",
}

# The minor and the patch.
Version = tuple[int, int]
# The text of each file, by its path in a folder.
Files = dict[str, str]


def releases(clone: str) -> dict[Version, str]:
    """The tag of each release. A release candidate stands for a minor that is not out yet."""
    listing = subprocess.check_output(["git", "-C", clone, "tag"], text=True)
    tags: dict[Version, str] = {}
    for tag in sorted(listing.split(), key=lambda tag: ("-" not in tag, tag)):
        match = re.fullmatch(r"1\.(\d+)\.(\d+)(-rc\.\d+)?", tag)
        if match and int(match[1]) >= OLDEST_MINOR and not (match[3] and match[2] != "0"):
            tags[int(match[1]), int(match[2])] = tag
    return tags


def files_of(clone: str, tag: str, folder: str) -> Files:
    """Empty if this release has no such folder under `manifests`."""
    command = ["git", "-C", clone, "archive", f"{tag}:manifests/{folder}"]
    archive = subprocess.run(command, capture_output=True, check=False).stdout
    files = {}
    if archive:
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            for member in tar:
                if member.isfile() and (content := tar.extractfile(member)):
                    files[member.name] = content.read().decode()
    return files
