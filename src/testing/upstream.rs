//! Upstream's charts and real Helm, for the tests that are given a clone of istio/istio in `ISTIO_GIT`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value as Json;

use crate::yaml::{Dialect, Node, Source, parse};

/// The charts of one release, in a temporary folder.
pub struct Charts(tempfile::TempDir);

impl Charts {
    pub fn unpack(version: &str) -> Self {
        let clone = std::env::var("ISTIO_GIT").expect("ISTIO_GIT names a clone of istio/istio");
        let folder = tempfile::tempdir().unwrap();
        let script = r#"git -C "$0" archive "$1" manifests/charts | tar -x -C "$2""#;
        let status = Command::new("sh")
            .args(["-c", script, &clone, version])
            .arg(folder.path())
            .status();
        assert!(status.unwrap().success(), "no charts at the tag {version}");
        Self(folder)
    }

    pub fn folder(&self, chart: &str) -> PathBuf {
        let name = match chart {
            "istiod" => "istio-control/istio-discovery",
            "cni" => "istio-cni",
            other => other,
        };
        self.0.path().join("manifests/charts").join(name)
    }
}

/// The objects after real kustomize has applied these entries of `patches`, each with its patch as a tree.
pub fn kustomized(objects: &[Node], patches: &[Node]) -> Vec<Node> {
    let folder = tempfile::tempdir().unwrap();
    let entry = |entry: &Node| serde_json::json!({"target": entry.get("target").unwrap().to_json(), "patch": entry.get("patch").unwrap().to_json().to_string()});
    let kustomization = serde_json::json!({"resources": ["all.yaml"], "patches": Vec::from_iter(patches.iter().map(entry))});
    let all: String = objects
        .iter()
        .filter(|object| object.is_map())
        .map(|object| format!("---\n{}\n", object.to_json()))
        .collect();
    std::fs::write(folder.path().join("all.yaml"), all).unwrap();
    std::fs::write(
        folder.path().join("kustomization.yaml"),
        kustomization.to_string(),
    )
    .unwrap();
    let output = Command::new("kustomize")
        .arg("build")
        .arg(folder.path())
        .output()
        .expect("kustomize is installed");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    parse(&Source::new("built.yaml", output.stdout), Dialect::Kubectl).unwrap()
}

/// The objects of a release, or `None` if Helm refuses its values.
pub fn helm_template(chart: &Path, name: &str, values: &Json) -> Option<Vec<Node>> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write!(file, "{values}").unwrap();
    let mut helm = Command::new("helm");
    helm.args([
        "template",
        name,
        "--namespace=istio-system",
        "--skip-schema-validation",
    ]);
    let output = helm
        .arg(chart)
        .arg("--values")
        .arg(file.path())
        .output()
        .expect("helm is installed");
    let source = Source::new(
        "rendered.yaml",
        String::from_utf8(output.stdout).unwrap().into(),
    );
    output
        .status
        .success()
        .then(|| parse(&source, Dialect::Kubectl).ok())?
}
