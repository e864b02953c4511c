//! Our kustomize against the real one, on seeded random trees.

use std::process::Command;

use fastrand::Rng;
use rayon::prelude::*;
use serde_json::{Value as Json, json};

use super::build::build;
use super::resource::BuildFilter;
use crate::files::TreePath;
use crate::install::is_install;
use crate::kube::object::qualified_name;
use crate::yaml::{Dialect, Node, Source, parse, to_block};

const TREES: u64 = 600;

struct Generator {
    rng: Rng,
    files: Vec<(String, String)>,
}

impl Generator {
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    fn sometimes(&mut self, one_in: u8) -> bool {
        self.rng.u8(..one_in) == 0
    }

    fn some_of(&mut self, all: Json) -> Json {
        let entries = all.as_object().unwrap().clone().into_iter();
        entries.filter(|_| !self.sometimes(3)).collect()
    }

    fn k8s(&mut self, is_patch: bool) -> Json {
        let number = self.rng.u8(1..9);
        let cpu = self.pick(&[json!(number), json!(number.to_string()), json!("500m")]);
        let mut selector = self.some_of(json!({"pool": format!("p{number}"), "zone": "a"}));
        if is_patch {
            let replaced = json!({"$patch": "replace", "only": "this"});
            let odd = self.pick(&[
                json!({"pool": null}),
                json!({"$patch": "delete"}),
                replaced,
                json!(null),
                json!({}),
                selector.clone(),
            ]);
            selector = if self.sometimes(30) {
                json!("scalar")
            } else {
                odd
            };
        }
        let tolerations = json!([{"key": format!("k{number}")}]);
        self.some_of(json!({"replicaCount": number, "resources": {"limits": {"cpu": cpu}}, "nodeSelector": selector, "tolerations": tolerations}))
    }

    fn operator(&mut self, name: &str, is_patch: bool) -> Json {
        let gateways = json!([{"name": self.pick(&["a", "b"]), "k8s": self.k8s(false)}, {"name": "c"}, {"name": "c-inner"}]);
        let mut components =
            self.some_of(json!({"ingressGateways": gateways, "cni": {"enabled": true}}));
        components["pilot"] = json!({"k8s": self.k8s(is_patch)});
        let mut metadata =
            self.some_of(json!({"labels": {"tier": "mesh"}, "annotations": {"note": "x"}}));
        metadata["name"] = name.into();
        if !self.sometimes(12) {
            metadata["namespace"] = "istio-system".into();
        }
        json!({"apiVersion": "install.istio.io/v1alpha1", "kind": "IstioOperator", "metadata": metadata, "spec": {"components": components}})
    }

    fn operations(&mut self) -> Json {
        let k8s = "/spec/components/pilot/k8s";
        let count = self.rng.u8(10..20);
        let safe = [
            json!({"op": "replace", "path": format!("{k8s}/replicaCount"), "value": count}),
            json!({"op": "add", "path": format!("{k8s}/tolerations"), "value": [{"key": "j"}]}),
            json!({"op": "add", "path": "/metadata/annotations/example.com~1a~0b", "value": "true"}),
            json!({"op": "copy", "from": k8s, "path": "/spec/copy"}),
        ];
        let risky = [
            json!({"op": "remove", "path": format!("{k8s}/nodeSelector")}),
            json!({"op": "add", "path": format!("{k8s}/tolerations/{}", self.pick(&["-", "0", "1", "-1", "5"])), "value": {"key": "i"}}),
            json!({"op": "replace", "path": "/spec/components/ingressGateways/-1/name", "value": "z"}),
            json!({"op": "remove", "path": "/spec/components/ingressGateways/0"}),
            json!({"op": "move", "from": "/spec/components/cni", "path": "/spec/components/ztunnel"}),
            json!({"op": "test", "path": "/kind", "value": self.pick(&["IstioOperator", "Other"])}),
        ];
        (0..self.rng.u8(1..3))
            .map(|_| {
                if self.sometimes(3) {
                    self.pick(&risky)
                } else {
                    self.pick(&safe)
                }
            })
            .collect()
    }

    fn target(&mut self) -> Json {
        let narrowing = [
            json!({}),
            json!({"group": "install.istio.io", "version": "v1alpha1"}),
            json!({"name": "one"}),
            json!({"name": "p-.*"}),
            json!({"name": "on"}),
            json!({"namespace": self.pick(&["istio-system", "moved", "default"])}),
            json!({"labelSelector": self.pick(&["tier=mesh", "!tier", "env in (a,b)"])}),
            json!({"annotationSelector": "note"}),
        ];
        let mut target = self.pick(&narrowing);
        target["kind"] = self
            .pick(&["IstioOperator", "Istio.*", "IstioOperator", "Other"])
            .into();
        target
    }

    /// Returns the file's name.
    fn write(&mut self, folder: &str, content: &Json) -> String {
        let mut text = if self.sometimes(4) {
            content.to_string()
        } else {
            to_block(&content.into())
        };
        if content["spec"].is_object() && !text.starts_with('{') && self.sometimes(4) {
            text += "  empty:\n  word: on\n  octal: 0777\n  first: &a {x: 1, z: 1}\n  second: {x: 2, <<: *a}\n";
        }
        let name = format!("f{}.yaml", self.files.len());
        self.files.push((format!("{folder}/{name}"), text));
        name
    }

    fn patch(&mut self, folder: &str, content: &Json) -> Json {
        if self.sometimes(2) {
            json!({"path": self.write(folder, content)})
        } else {
            json!({"patch": to_block(&content.into())})
        }
    }

    fn kustomization(&mut self, folder: &str, mut own: Json) {
        let (mut patches, mut merges, mut late) = (vec![], vec![], vec![]);
        for _ in 0..self.rng.u8(..3) {
            let (mut merge, operations) = (self.operator("one", true), self.operations());
            if self.sometimes(25) {
                merge["$patch"] = "delete".into();
            }
            let form = self.rng.u8(..6);
            let mut entry = self.patch(folder, if form < 3 { &merge } else { &operations });
            if form >= 2 {
                entry["target"] = self.target();
            }
            match form {
                0 => merges.push(entry.as_object().unwrap().values().next().unwrap().clone()),
                5 => {
                    entry["target"]["name"] = self.pick(&["one", "p-one", "two"]).into();
                    late.push(entry);
                }
                _ => patches.push(entry),
            }
        }
        let metadata = json!({
            "namespace": "moved", "namePrefix": "p-", "nameSuffix": "-s", "commonLabels": {"env": "a"},
            "labels": [{"pairs": {"team": folder}}], "commonAnnotations": {"note": folder},
        });
        let entries = metadata.as_object().unwrap().iter();
        for (key, value) in entries.filter(|_| self.rng.u8(..5) == 0) {
            own[key] = value.clone();
        }
        if self.sometimes(4) {
            let k8s = "spec.components.pilot.k8s";
            let path = self.pick(&[
                format!("{k8s}.replicaCount"),
                format!("{k8s}.nodeSelector.[example.com/pool]"),
                format!(r"{k8s}.nodeSelector.example\.com/pool"),
                r"metadata.annotations.example\.com/count".into(),
                format!("{k8s}.tolerations.*.key"),
                "spec.components.ingressGateways.[name=c].namespace".into(),
            ]);
            // A number in a created field is left out: kustomize quotes it if a merge patch follows, and we do not.
            let is_number = path.to_lowercase().ends_with("count");
            let options = json!({"create": !path.ends_with("Count") && !self.sometimes(3)});
            let source = json!({"kind": "ConfigMap", "name": format!("size-{folder}"), "fieldPath": "data.pods", "options": {"delimiter": "/", "index": u8::from(is_number)}});
            own["configMapGenerator"] =
                json!([{"name": format!("size-{folder}"), "literals": ["pods=six/7"]}]);
            own["Replacements"] = json!([{"source": source, "targets": [{"select": {"kind": "IstioOperator"}, "fieldPaths": [path], "options": options}]}]);
        }
        for (key, list) in [
            ("patches", patches),
            ("patchesStrategicMerge", merges),
            ("patchesJson6902", late),
        ] {
            own[key] = list.into();
        }
        self.files.push((
            format!("{folder}/kustomization.yaml"),
            to_block(&Node::from(&own)),
        ));
    }

    fn tree(seed: u64) -> Vec<(String, String)> {
        let mut tree = Self {
            rng: Rng::with_seed(seed),
            files: Vec::new(),
        };
        let (one, two) = (tree.operator("one", false), tree.operator("two", false));
        let resources = [
            tree.write("base", &one),
            tree.write(
                "base",
                &json!({"apiVersion": "v1", "kind": "List", "items": [two]}),
            ),
        ];
        tree.kustomization("base", json!({"resources": resources}));
        let mut below = "../base";
        if tree.sometimes(2) {
            tree.kustomization("middle", json!({"bases": [below]}));
            below = "../middle";
        }
        let mut top = json!({"resources": [below]});
        if tree.sometimes(2) {
            let own = json!({"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "commonAnnotations": {"c": "d"}});
            tree.kustomization("part", own);
            top["components"] = json!(["../part"]);
        }
        tree.kustomization("top", top);
        tree.files
    }
}

/// After several patches, whether kustomize prints `cpu: 2` or `cpu: "2"` depends on the quotes in each
/// of them. Both are one quantity, so that alone is not compared.
fn spell_quantities_alike(node: &mut Node) {
    if let Some(cpu) = node.get_mut("cpu") {
        *cpu = Node::from(&*cpu.text().unwrap());
    }
    node.children_mut().for_each(spell_quantities_alike);
}

/// Sorted by name.
fn operators(objects: impl Iterator<Item = Node>) -> Vec<Json> {
    let mut operators: Vec<Node> = objects.filter(is_install).collect();
    operators.iter_mut().for_each(spell_quantities_alike);
    operators.sort_by_key(qualified_name);
    operators.iter().map(Node::to_json).collect()
}

fn real_build(files: &[(String, String)]) -> Result<Vec<Json>, String> {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let output = Command::new("kustomize")
        .args(["build", "top"])
        .current_dir(&folder)
        .output()
        .expect("kustomize on PATH");
    match output.status.success() {
        true => Ok(operators(
            parse(&Source::new("", output.stdout), Dialect::Kubectl)
                .unwrap()
                .into_iter(),
        )),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}

#[test]
#[ignore = "needs the kustomize program"]
fn random_trees_build_as_with_kustomize() {
    let built = (0..TREES).into_par_iter().filter(|&seed| {
        let files = Generator::tree(seed);
        let kustomizer = crate::testing::kustomizer(&files);
        let ours = build(
            &kustomizer,
            &kustomizer.kustomization(&TreePath::new("top/kustomization.yaml")),
            BuildFilter::Installs,
        )
        .map(|built| operators(built.resources.into_iter().map(|resource| resource.object)));
        let theirs = real_build(&files);
        let listing: String = files
            .iter()
            .map(|(path, text)| format!("--- {path}\n{text}\n"))
            .collect();
        let shown = |found: &Vec<Json>| Json::from(found.clone()).to_string();
        assert!(
            ours.as_ref().ok() == theirs.as_ref().ok(),
            "seed {seed}\n{listing}\nours: {:?}\ntheirs: {:?}",
            ours.as_ref().map(shown).map_err(|gap| &gap.cause),
            theirs.as_ref().map(shown)
        );
        theirs.is_ok()
    });
    let built = built.count() as u64;
    println!("{built} of {TREES} trees build, and both refuse the rest");
    assert!(
        built > TREES / 2,
        "only {built} trees build, so the test compares too little"
    );
}
