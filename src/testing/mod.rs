//! Seeded generators for the property tests: IstioOperators, and the many ways of writing one.

pub mod upstream;

use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::analysis::Cluster;
use crate::commands::{Baseline, Request};
use crate::config::Flags;
use crate::files::{Amendments, Content, Layer, Selection, Tree, TreePath};
use crate::host::{Environment, LocalPrograms};
use crate::install::Install;
use crate::prefilter::{IndexedFiles, Prefilter};
use crate::render::Workspace;
use crate::render::kustomize::Kustomizer;
use crate::yaml::{Dialect, Node, Source, parse};

pub const VERSIONS: [&str; 6] = [
    "1.8.6",
    "1.13.9-r10",
    "1.15.7-r1",
    "1.18.7-r3",
    "1.23.6",
    "1.28.10",
];

/// These files, held in memory.
pub fn tree<P: AsRef<str>, T: AsRef<[u8]>>(files: &[(P, T)]) -> Arc<dyn Tree> {
    Arc::new(Layer::new(amendments(files), None))
}

pub fn amendments<P: AsRef<str>, T: AsRef<[u8]>>(files: &[(P, T)]) -> Amendments {
    let file = |(path, text): &(P, T)| {
        (
            TreePath::new(path.as_ref()),
            Some(Content::Bytes(text.as_ref().into())),
        )
    };
    files.iter().map(file).collect()
}

pub fn kustomizer<P: AsRef<str>, T: AsRef<[u8]>>(files: &[(P, T)]) -> Kustomizer {
    let files = IndexedFiles::scan(tree(files), Selection::default(), Prefilter::On);
    Kustomizer::new(Workspace::new(
        files,
        Arc::default(),
        Arc::new(LocalPrograms),
    ))
}

pub fn request(folder: &Path, path: &str, baseline: Baseline, cluster: Cluster) -> Request {
    let environment = Environment {
        working_directory: folder.canonicalize().unwrap(),
        ..Environment::current().unwrap()
    };
    Request::new(
        environment,
        vec![path.into()],
        baseline,
        Flags {
            cluster,
            ..Flags::default()
        },
        None,
    )
    .unwrap()
}

pub fn pick<T: Clone>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())].clone()
}

/// About two in three of an object's entries.
pub fn some_of(rng: &mut Rng, all: Json) -> Json {
    let entries = all.as_object().unwrap().clone().into_iter();
    entries.filter(|_| rng.u8(..3) > 0).collect()
}

/// A `k8s` block in which every leaf is a key field.
pub fn key_fields(rng: &mut Rng, is_deployment: bool) -> Json {
    let mut number = || rng.u8(2..9);
    let mut all = json!({
        "nodeSelector": {"example.com/pool": format!("p{}", number()), "zone": "east"},
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": format!("k{}", number())}]}},
        "tolerations": [{"key": format!("a{}", number()), "effect": "NoSchedule"}, {"key": "b", "value": "yes"}],
        "resources": {"limits": {"cpu": number().to_string()}, "requests": {"memory": format!("{}Gi", number() + 2)}},
    });
    if is_deployment {
        all["replicaCount"] = number().into();
        all["strategy"] = json!({"rollingUpdate": {"maxSurge": number()}});
    }
    some_of(rng, all)
}

/// istiod, two gateways and the CNI, none of them autoscaled.
pub fn operator(rng: &mut Rng) -> Json {
    let mut component = |mut entry: Json, is_deployment| {
        entry["k8s"] = key_fields(rng, is_deployment);
        entry
    };
    let gateway = |name| json!({"name": name, "enabled": true});
    let components = json!({
        "pilot": component(json!({}), true),
        "ingressGateways": [component(gateway("istio-ingressgateway"), true), component(gateway("edge"), true)],
        "cni": component(json!({"enabled": true}), false),
    });
    let fixed = json!({"autoscaleEnabled": false});
    json!({
        "apiVersion": "install.istio.io/v1alpha1",
        "kind": "IstioOperator",
        "metadata": {"name": "mesh", "namespace": "istio-system"},
        "spec": {"components": components, "values": {"pilot": fixed, "gateways": {"istio-ingressgateway": fixed}}},
    })
}

/// Writes a document with random key order, styles, quotes, indentation, comments and line ends.
pub fn write(rng: &mut Rng, document: &Json) -> String {
    let step = pick(rng, &[2, 2, 4]);
    let text = match rng.u8(..8) {
        0 => serde_json::to_string_pretty(document).unwrap() + "\n",
        _ => Writer {
            rng,
            step,
            comments: 0,
        }
        .block(document, 0),
    };
    if rng.u8(..4) == 0 {
        text.replace('\n', "\r\n")
    } else {
        text
    }
}

pub fn read(text: &str) -> Install {
    Install::operator(
        parse(&Source::new("iop.yaml", text.into()), Dialect::Kubectl)
            .unwrap()
            .remove(0),
    )
}

struct Writer<'a> {
    rng: &'a mut Rng,
    step: usize,
    comments: usize,
}

impl Writer<'_> {
    fn shuffled<'a>(&mut self, json: &'a Json) -> Vec<(&'a String, &'a Json)> {
        let mut entries: Vec<_> = json.as_object().into_iter().flatten().collect();
        self.rng.shuffle(&mut entries);
        entries
    }

    fn flow(&mut self, json: &Json) -> String {
        match json {
            Json::Object(_) => {
                let entries: Vec<_> = self
                    .shuffled(json)
                    .into_iter()
                    .map(|(key, value)| format!("{key}: {}", self.flow(value)))
                    .collect();
                format!("{{{}}}", entries.join(", "))
            }
            Json::Array(items) => {
                format!(
                    "[{}]",
                    items
                        .iter()
                        .map(|item| self.flow(item))
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
            Json::String(text) => pick(
                self.rng,
                &[
                    json.to_string(),
                    format!("'{text}'"),
                    Node::from(json).to_string(),
                ],
            ),
            _ => json.to_string(),
        }
    }

    fn line_end(&mut self) -> String {
        self.comments += 1;
        pick(
            self.rng,
            &[
                "\n".into(),
                "\n".into(),
                "\n\n".into(),
                format!("  # 注释 {};\n", self.comments),
            ],
        )
    }

    fn block(&mut self, json: &Json, indent: usize) -> String {
        let mut text = String::new();
        for (key, value) in self.shuffled(json) {
            text += &format!("{:indent$}{key}:", "");
            if Node::from(value).children().next().is_some() && self.rng.u8(..5) > 0 {
                let deeper = if value.is_array() && self.rng.bool() {
                    indent
                } else {
                    indent + self.step
                };
                text += &(self.line_end() + &self.block(value, deeper));
            } else {
                text += &format!(" {}{}", self.flow(value), self.line_end());
            }
        }
        for item in json.as_array().into_iter().flatten() {
            let body = if item.is_object() && self.rng.bool() {
                self.block(item, indent + 2)
            } else {
                self.flow(item) + "\n"
            };
            text += &format!("{:indent$}- {}", "", body.trim_start());
        }
        text
    }
}

/// Damages text in a few random ways, with a liking for YAML's own punctuation.
pub fn mutate(rng: &mut Rng, text: &[u8]) -> Vec<u8> {
    const PIECES: [&str; 30] = [
        "\n",
        "\r",
        "\t",
        " ",
        ": ",
        "- ",
        "---\n",
        "[",
        "]",
        "{",
        "}",
        ",",
        "'",
        "\"",
        "#",
        "&a ",
        "*a",
        "<<: ",
        "|\n",
        "? ",
        "!!str ",
        "\\",
        ".",
        "~",
        "${",
        "{{",
        "\u{feff}",
        "网",
        "e9999999999",
        "\0",
    ];
    let mut bytes = text.to_vec();
    for _ in 0..rng.u8(1..4) {
        let start = rng.usize(..=bytes.len());
        let end = (start + pick(rng, &[0, 0, 1, 8, 40])).min(bytes.len());
        let piece = match rng.u8(..8) {
            0 => vec![rng.u8(..)],
            1 => Vec::new(),
            2 => text
                .iter()
                .copied()
                .skip(rng.usize(..=text.len()))
                .take(30)
                .collect(),
            _ => pick(rng, &PIECES).into(),
        };
        bytes.splice(start..end, piece);
    }
    bytes
}

/// How many cases a property test runs. Set `IOP_LINT_CASES` for a longer search.
pub fn cases(usual: u64) -> impl Iterator<Item = (u64, Rng)> {
    let count = std::env::var("IOP_LINT_CASES")
        .ok()
        .and_then(|count| count.parse().ok())
        .unwrap_or(usual);
    (0..count).map(|seed| (seed, Rng::with_seed(seed)))
}
