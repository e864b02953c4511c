//! Seeded repositories that mix the ways of deploying an IstioOperator, each with one random edit.
//!
//! The files are written with `@` for each value that an edit may change. Everything starts from the
//! kustomization in `cluster/`.

use std::collections::BTreeMap;
use std::fs;

use fastrand::Rng;

use crate::harness::sandbox::Sandbox;

/// By path. A content that starts with `->` is a link.
pub type Files = BTreeMap<String, String>;

pub struct Change {
    pub old: Files,
    pub new: Files,
}

const COUNT: &str = "/spec/components/egressGateways/0/k8s/replicaCount";
const HEAD: &str = "apiVersion: install.istio.io/v1alpha1\nkind: IstioOperator\nmetadata: {name: mesh, namespace: istio-system}";
const SOURCE: &str = "sourceRef: {kind: GitRepository, name: flux-system}";

fn iop(count: &str) -> String {
    format!(
        "{HEAD}\nspec:\n  profile: empty\n  meshConfig: {{proxyListenPort: 150@}}\n  components:\n    egressGateways:
      - name: edge\n        enabled: true\n        k8s:\n          replicaCount: {count}
          resources: {{limits: {{memory: @Gi}}}}\n  values: {{gateways: {{istio-egressgateway: {{autoscaleEnabled: false}}}}}}\n"
    )
}

fn count_patch() -> String {
    format!(
        "[{{target: {{kind: IstioOperator}}, patch: '[{{\"op\": \"replace\", \"path\": \"{COUNT}\", \"value\": @}}]'}}]"
    )
}

fn config_map(name: &str, data: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: flux-system}}\ndata: {{{data}}}\n"
    )
}

struct Generator {
    rng: Rng,
    files: Files,
    /// What `cluster/kustomization.yaml` lists, and its other keys.
    resources: Vec<String>,
    settings: String,
}

impl Generator {
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    fn put(&mut self, path: &str, content: impl Into<String>) {
        self.files.insert(path.into(), content.into());
    }

    fn deploy(&mut self, name: &str, content: impl Into<String>) {
        self.put(&format!("cluster/{name}"), content);
        self.resources.push(name.into());
    }

    /// Writes `mesh/prod`, an overlay on a base that may be reached through a link.
    fn overlay(&mut self, count: &str) {
        for version in ["v1", "v2"] {
            self.put(&format!("mesh/{version}/iop.yaml"), iop(count));
            self.put(
                &format!("mesh/{version}/kustomization.yaml"),
                "resources:\n  - iop.yaml\n",
            );
        }
        self.put("mesh/stable", "->v1");
        let base = self.pick(&["../v1", "../stable"]);
        let operations = format!("- {{op: replace, path: {COUNT}, value: @}}\n");
        let target = "target: {kind: IstioOperator, name: mesh}";
        let mut resources = format!("resources:\n  - {base}\n");
        let keys = match self.rng.u8(..9) {
            0 => format!("patches: {}\n", count_patch()),
            1 => {
                let (key, name) = (
                    self.pick(&["patches", "patchesJSON6902"]),
                    self.pick(&["p.yaml", "p.txt"]),
                );
                self.put(&format!("mesh/prod/{name}"), operations);
                format!("{key}: [{{path: {name}, {target}}}]\n")
            }
            2 => {
                self.put(
                    "mesh/prod/p.yaml",
                    iop("@").replace("IstioOperator", "Anything"),
                );
                format!("patches: [{{path: p.yaml, {target}}}]\n")
            }
            3 => {
                let head = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component";
                self.put(
                    "mesh/big/kustomization.yaml",
                    format!("{head}\npatches: {}\n", count_patch()),
                );
                "components: [../big]\n".into()
            }
            4 | 5 if !count.contains('$') => self.replacement(&mut resources),
            6 => {
                let head = "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: t}";
                self.put(
                    "mesh/prod/t.yaml",
                    format!("{head}\n{target}\npatch: |\n  {operations}"),
                );
                "transformers: [t.yaml]\n".into()
            }
            _ => String::new(),
        };
        if self.rng.bool() {
            let name = self.pick(&["edge", "shop"]);
            self.put("mesh/prod/app.yaml", workload(name));
            resources += "  - app.yaml\n";
        }
        self.put("mesh/prod/kustomization.yaml", resources + &keys);
    }

    fn replacement(&mut self, resources: &mut String) -> String {
        let (source, generator) = match self.rng.u8(..4) {
            0 => (
                "kind: ConfigMap, fieldPath: data.pods",
                "configMapGenerator: [{name: size, literals: [pods=@]}]\n",
            ),
            1 => {
                self.put("mesh/prod/size.env", "# sizes\nother=@\npods=@\n");
                (
                    "kind: ConfigMap, fieldPath: data.pods",
                    "configMapGenerator: [{name: size, envs: [size.env]}]\n",
                )
            }
            2 => {
                self.put(
                    "mesh/prod/size.yaml",
                    config_map("size", "pods: '@', other: '@'"),
                );
                *resources += "  - size.yaml\n";
                ("kind: ConfigMap, fieldPath: data.pods", "")
            }
            _ => {
                self.put("mesh/prod/size.yaml", workload("size"));
                *resources += "  - size.yaml\n";
                ("kind: Deployment, fieldPath: spec.minReadySeconds", "")
            }
        };
        let path = format!(
            "spec.components.egressGateways.{}.k8s.replicaCount",
            self.pick(&["0", "[name=edge]", "*"])
        );
        format!(
            "{generator}replacements:\n  - source: {{name: size, {source}}}
    targets: [{{select: {{kind: IstioOperator}}, fieldPaths: ['{path}']}}]\n"
        )
    }

    fn flux_object(&mut self, name: &str, path: &str, spec: &str) -> String {
        let kind = self.pick(&["Kustomization", "!!str Kustomization", "'Kustomization'"]);
        format!(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: {kind}\nmetadata: {{name: {name}, namespace: flux-system}}
spec:\n  interval: 5m\n  prune: true\n  path: ./{path}\n  {SOURCE}\n{spec}"
        )
    }

    fn flux(&mut self) {
        let count = self.pick(&["${PODS}", "${PODS:=4}", "${UNSET:=${PODS}}", "@"]);
        let path = if self.rng.bool() {
            self.overlay(count);
            "mesh/prod"
        } else {
            self.put("mesh/plain/a/iop.yaml", iop(count));
            self.put("mesh/plain/b/app.yaml", workload("edge"));
            "mesh/plain"
        };
        let mut spec = match self.rng.u8(..5) {
            0 => {
                self.deploy("vars.yaml", config_map("vars", "PODS: '@', OTHER: '@'"));
                "  postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}\n".to_owned()
            }
            1 => {
                self.put("cluster/vars.env", "PODS=@\nOTHER=@\n");
                self.settings += "generatorOptions: {disableNameSuffixHash: true}
configMapGenerator: [{name: vars, namespace: flux-system, envs: [vars.env]}]\n";
                "  postBuild: {substitute: {OTHER: '@'}, substituteFrom: [{kind: ConfigMap, name: vars}]}\n"
                    .into()
            }
            2 => {
                self.settings += "patches:\n  - target: {kind: Kustomization, name: mesh}
    patch: '[{\"op\": \"replace\", \"path\": \"/spec/postBuild/substitute/PODS\", \"value\": \"@\"}]'\n";
                "  postBuild: {substitute: {PODS: '@'}}\n".into()
            }
            _ => "  postBuild: {substitute: {PODS: '@', OTHER: '@'}}\n".into(),
        };
        if self.rng.u8(..4) == 0 {
            spec += &format!("  patches: {}\n", count_patch().replace('@', "${BIG:=@}"));
        }
        let object = self.flux_object("mesh", path, &spec);
        if spec.contains("BIG") {
            self.put("infra/mesh.yaml", object);
            let parent =
                self.flux_object("infra", "infra", "  postBuild: {substitute: {BIG: '@'}}\n");
            self.deploy("infra.yaml", parent);
        } else {
            self.deploy("mesh.yaml", object);
        }
    }

    /// Writes `charts/mesh`, and returns the chart to install with the YAML that wraps its values.
    fn chart(&mut self) -> (&'static str, fn(&str) -> String) {
        let guard = "{{- if .Capabilities.APIVersions.Has \"install.istio.io/v1alpha1\" }}\n";
        let template = iop("{{ .Values.pods | default 4 }}")
            .replace("}}}\n", "} } }\n")
            .replace("Gi}}", "Gi} }");
        self.put(
            "charts/mesh/Chart.yaml",
            "{apiVersion: v2, name: mesh, version: 1.0.0}\n",
        );
        self.put("charts/mesh/values.yaml", "pods: @\nother: @\n");
        let template = if self.rng.bool() {
            format!("{guard}{template}{{{{- end }}}}\n")
        } else {
            template
        };
        self.put("charts/mesh/templates/iop.yaml", template);
        if self.rng.u8(..3) > 0 {
            return ("charts/mesh", |values| values.into());
        }
        let dependency = "{name: mesh, version: 1.0.0, repository: 'file://../mesh'}";
        self.put(
            "charts/all/Chart.yaml",
            format!(
                "{{apiVersion: v2, name: all, version: 1.0.0, dependencies: [{dependency}]}}\n"
            ),
        );
        self.put("charts/all/values.yaml", "mesh: {pods: @}\n");
        ("charts/all", |values| format!("mesh: {{{values}}}"))
    }

    fn helm_release(&mut self) {
        let (chart, wrap) = self.chart();
        let head = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: mesh, namespace: flux-system}\nspec:\n";
        let (values, mut chart_spec) = (wrap("pods: @"), format!("chart: ./{chart}, {SOURCE}"));
        let spec = match self.rng.u8(..6) {
            0 => {
                self.put("cluster/values.yaml", values + "\n");
                self.settings += "generatorOptions: {disableNameSuffixHash: true}
configMapGenerator: [{name: values, namespace: flux-system, files: [values.yaml]}]\n";
                "  valuesFrom: [{kind: ConfigMap, name: values}]\n".into()
            }
            1 => {
                self.put(
                    "cluster/patch.yaml",
                    format!("{head}  values: {{{values}}}\n"),
                );
                self.settings += "patches: [{path: patch.yaml}]\n";
                format!("  values: {{{values}}}\n")
            }
            2 => {
                let values = wrap(self.pick(&["pods: @", "other: @"]));
                self.put("envs/prod.yaml", values + "\n");
                chart_spec += ", valuesFiles: [envs/prod.yaml]";
                String::new()
            }
            3 => format!(
                "  postRenderers: [{{kustomize: {{patches: {}}}}}]\n",
                count_patch()
            ),
            4 => format!("  values: {{{values}}}\n"),
            _ => String::new(),
        };
        if self.rng.bool() {
            self.deploy(
                "release.yaml",
                format!("{head}  chart: {{spec: {{{chart_spec}}}}}\n{spec}"),
            );
        } else {
            let source = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmChart\nmetadata: {name: mesh, namespace: flux-system}";
            self.deploy("chart.yaml", format!("{source}\nspec: {{{chart_spec}}}\n"));
            self.deploy(
                "release.yaml",
                format!("{head}  chartRef: {{kind: HelmChart, name: mesh}}\n{spec}"),
            );
        }
    }

    fn inflated_chart(&mut self) {
        self.put(
            "cluster/charts/mesh/Chart.yaml",
            "{apiVersion: v2, name: mesh, version: 1.0.0}\n",
        );
        self.put("cluster/charts/mesh/values.yaml", "pods: @\n");
        self.put(
            "cluster/charts/mesh/templates/iop.yaml",
            iop("{{ .Values.pods }}").replace("}}}\n", "} } }\n"),
        );
        let values = self.pick(&[
            "valuesInline: {pods: @}",
            "valuesFile: own.yaml",
            "additionalValuesFiles: [own.yaml]",
        ]);
        self.put("cluster/own.yaml", "pods: @\n");
        self.settings += &format!("helmCharts: [{{name: mesh, releaseName: mesh, {values}}}]\n");
    }

    /// There is no Argo CD to render these with, so the test of planted edits leaves them out.
    fn argo(&mut self) {
        self.overlay("@");
        let source = format!(
            "source: {{path: mesh/prod, kustomize: {{patches: {}}}}}",
            count_patch()
        );
        let head = "apiVersion: argoproj.io/v1alpha1\nmetadata: {name: mesh}\nkind: Application";
        if self.rng.bool() {
            return self.deploy("argo.yaml", format!("{head}\nspec: {{{source}}}\n"));
        }
        self.put("fleet/a/config.json", "{\"pods\": @}\n");
        let template = format!(
            "{{metadata: {{name: a}}, spec: {{{}}}}}",
            source.replace('@', "{{pods}} ")
        );
        let generator = "{git: {files: [{path: fleet/*/config.json}]}}";
        self.deploy(
            "argo.yaml",
            format!("{head}Set\nspec: {{generators: [{generator}], template: {template}}}\n"),
        );
    }

    fn repository(seed: u64) -> Self {
        let mut this = Self {
            rng: Rng::with_seed(seed),
            files: Files::new(),
            resources: Vec::new(),
            settings: String::new(),
        };
        match this.rng.u8(..12) {
            0..=2 => {
                this.overlay("@");
                this.resources.push("../mesh/prod".into());
            }
            3..=6 => this.flux(),
            7..=9 => this.helm_release(),
            10 => this.inflated_chart(),
            _ => this.argo(),
        }
        this.deploy(
            "shop.yaml",
            workload("shop").replace("istio-system", "shop"),
        );
        let resources: String = this
            .resources
            .iter()
            .map(|name| format!("  - {name}\n"))
            .collect();
        this.put(
            "cluster/kustomization.yaml",
            format!("resources:\n{resources}{}", this.settings),
        );
        let (path, content) = this.pick(&[
            ("README.md", "Run @ times.\n"),
            ("tools/main.go", "const n = @\n"),
            ("ci.yaml", "jobs: @\n"),
        ]);
        this.put(path, content);
        this
    }
}

fn workload(name: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {name}\n  namespace: istio-system
spec:\n  replicas: @\n  minReadySeconds: @\n"
    )
}

/// The trees of a history, oldest first. Each commit changes one value; or removes a file, or brings it back.
pub fn random_history(seed: u64, commits: usize) -> Vec<Files> {
    let Generator { mut rng, files, .. } = Generator::repository(seed);
    let count = files
        .values()
        .map(|content| content.matches('@').count())
        .sum();
    let (mut values, mut missing, mut trees) = (vec![2; count], None, Vec::new());
    for commit in 0..commits {
        match rng.u8(..8) {
            0 if missing.is_none() => missing = rng.choice(files.keys()),
            0..3 if missing.is_some() => missing = None,
            _ => values[rng.usize(..count)] = commit + 3,
        }
        let (mut tree, mut next) = (files.clone(), values.iter());
        for content in tree.values_mut() {
            while content.contains('@') {
                *content = content.replacen('@', &next.next().unwrap().to_string(), 1);
            }
        }
        tree.retain(|path, _| Some(path) != missing);
        trees.push(tree);
    }
    trees
}

impl Change {
    /// Changes one value; or removes a file, adds one, or points a link elsewhere.
    pub fn random(seed: u64) -> Self {
        let Generator { mut rng, files, .. } = Generator::repository(seed);
        let edited = rng.usize(
            ..files
                .values()
                .map(|content| content.matches('@').count())
                .sum::<usize>(),
        );
        let (mut old, mut new, mut position) = (Files::new(), Files::new(), 0);
        for (path, content) in files {
            let (before, after) = (
                old.entry(path.clone()).or_default(),
                new.entry(path).or_default(),
            );
            for character in content.chars() {
                let value = rng.u8(2..10);
                before.push_str(&if character == '@' {
                    value.to_string()
                } else {
                    character.into()
                });
                let value = if position == edited {
                    value + 10
                } else {
                    value
                };
                after.push_str(&if character == '@' {
                    value.to_string()
                } else {
                    character.into()
                });
                position += usize::from(character == '@');
            }
        }
        let some_file = rng.choice(old.keys()).unwrap().clone();
        match rng.u8(..12) {
            0 if old.contains_key("mesh/stable") => {
                new.clone_from(&old);
                new.insert("mesh/stable".into(), "->v2".into());
            }
            1 => {
                new.clone_from(&old);
                if rng.bool() { &mut old } else { &mut new }.remove(&some_file);
            }
            _ => {}
        }
        Self { old, new }
    }

    /// A repository in which the change is staged, with a copy of the old side in `../old`.
    pub fn staged(&self) -> Sandbox {
        let repository = Sandbox::new();
        for folder in ["", "../old/"] {
            write(&repository, folder, &self.old);
        }
        repository.git("init -q");
        repository.commit();
        for path in self.old.keys() {
            fs::remove_file(repository.path(path)).unwrap();
        }
        write(&repository, "", &self.new);
        repository.git("add -A");
        repository
    }

    /// The arguments of each mode that judges the change in [`Self::staged`].
    pub fn modes(&self, repository: &Sandbox) -> Vec<String> {
        let commit = repository.git(&format!(
            "commit-tree -m new -p HEAD {}",
            repository.git("write-tree")
        ));
        let given = self
            .new
            .keys()
            .filter(|path| self.old.get(*path) != self.new.get(*path));
        let hook = given.fold("--pre-commit".to_owned(), |arguments, path| {
            arguments + " " + path
        });
        let others = ["--staged", "--base HEAD", ". --base-dir ../old"].map(String::from);
        others
            .into_iter()
            .chain([hook, format!("--base HEAD --head {commit}")])
            .collect()
    }
}

pub fn write(sandbox: &Sandbox, folder: &str, files: &Files) {
    for (path, content) in files {
        let path = format!("{folder}{path}");
        fs::create_dir_all(sandbox.path(&path).parent().unwrap()).unwrap();
        match content.strip_prefix("->") {
            Some(target) => std::os::unix::fs::symlink(target, sandbox.path(&path)).unwrap(),
            None => sandbox.write(&path, content),
        }
    }
}

/// The seeds of a test. Set `IOP_LINT_CASES` for a longer search.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("IOP_LINT_CASES").map_or(usual, |count| count.parse().unwrap())
}
