use serde_json::{Value as Json, json};

use super::roots::Roots;
use crate::render::Root;

const IOP: &str = "apiVersion: install.istio.io/v1alpha1\nkind: IstioOperator\nmetadata: {name: mesh}\nspec: {tag: '${TAG:=a}', hub: h}\n";
const BASE: [(&str, &str); 2] = [
    ("base/iop.yaml", IOP),
    ("base/kustomization.yaml", "resources: [iop.yaml]"),
];

/// By root: its installs, then the cause of each gap.
fn render_all<P: AsRef<str>, T: AsRef<[u8]>>(files: &[(P, T)]) -> Json {
    let workspace = crate::testing::kustomizer(files);
    let summarise = |root: &Root| {
        let rendered = root.render(&workspace);
        let installs = rendered.installs.iter();
        let operators = installs.map(|operator| operator.document.to_json());
        (
            root.id.file.to_string(),
            operators
                .chain(
                    rendered
                        .unchecked
                        .iter()
                        .map(|unchecked| unchecked.cause.clone().into()),
                )
                .collect::<Json>(),
        )
    };
    Roots::discover(&workspace)
        .all()
        .iter()
        .map(summarise)
        .filter(|(_, found)| *found != json!([]))
        .collect()
}

fn over_base(files: &[(&str, &str)]) -> Json {
    render_all(&[&BASE, files].concat())
}

fn flux(spec: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: f}}\nspec: {{{spec}}}"
    )
}

fn argo(spec: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: a}}\nspec: {{{spec}}}"
    )
}

#[test]
fn only_what_nothing_uses_is_a_root() {
    let found = over_base(&[
        ("prod/kustomization.yaml", "resources: [../base]"),
        ("base/unlisted.yaml", IOP),
        ("app/kustomization.yaml", "x: ["),
    ]);
    assert_eq!(
        found.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["base/unlisted.yaml", "prod/kustomization.yaml"]
    );
}

#[test]
fn a_build_that_cannot_work_names_its_cause() {
    for (kustomization, cause) in [
        (
            "resources: [../base, gone.yaml]",
            "`gone.yaml` cannot be loaded: it does not exist",
        ),
        (
            "resources: [../base, ../../x.yaml]",
            "outside the repository",
        ),
        ("resources: [../base, ../base]", "included twice"),
        ("resources: [../base, .]", "cycle"),
        ("resources: [../base\nx", "cannot be read"),
        (
            "resources: [../base]\nresource: []",
            "does not know the key `resource`",
        ),
        ("components: [../base]", "is not a Component"),
        (
            "resources: [../base]\ncommonAnnotations: {a: true}",
            "must be quoted",
        ),
        (
            "resources: [../base]\ncomponents: ['https://example.com/c']",
            "is remote",
        ),
        (
            "resources: [../base]\npatches: [{target: {}, patch: '[{op: remove, path: /spec/x}]'}]",
            "nothing at /spec/x",
        ),
        (
            "resources: [../base]\npatches: [{patch: '{kind: IstioOperator, metadata: {name: x}}'}]",
            "matches no IstioOperator",
        ),
        (
            "resources: [../base]\nreplacements: [{targets: [{select: {name: mesh}}]}]",
            "a replacement needs a `source`",
        ),
        (
            "resources: [../base]\ntransformers: ['{apiVersion: x/v1, kind: Plugin}']",
            "a transformer could change",
        ),
    ] {
        let found = over_base(&[("prod/kustomization.yaml", kustomization)]);
        assert!(
            found["prod/kustomization.yaml"][0]
                .as_str()
                .is_some_and(|text| text.contains(cause)),
            "{kustomization}: {found}"
        );
    }
}

#[test]
fn what_cannot_reach_an_operator_makes_no_gap() {
    let kustomization = "resources: [../base, 'https://example.com/crds.yaml']
replacements: [{targets: [{select: {kind: Service}}]}]
transformers: ['{apiVersion: builtin, kind: LabelTransformer}']";
    let plain = over_base(&[("prod/kustomization.yaml", "resources: [../base]")]);
    assert_eq!(plain["prod/kustomization.yaml"][0]["kind"], "IstioOperator");
    assert_eq!(
        over_base(&[("prod/kustomization.yaml", kustomization)]),
        plain
    );

    let definition = "kind: CustomResourceDefinition\nspec:\n  names:\n    kind: IstioOperator\n";
    assert_eq!(
        render_all(&[
            ("crd.yaml", definition),
            ("kustomization.yaml", "resources: [crd.yaml, gone.yaml]")
        ]),
        json!({})
    );
    assert_eq!(render_all(&[("crd.yaml.j2", definition)]), json!({}));
}

#[test]
fn diamonds_and_deep_chains_end_in_a_named_limit() {
    let chain = |levels: usize, level: &dyn Fn(usize) -> Vec<(String, String)>, last: &str| {
        let mut files: Vec<(String, String)> = (0..levels).flat_map(level).collect();
        files.extend([
            (format!("{levels}/kustomization.yaml"), last.into()),
            (format!("{levels}/iop.yaml"), IOP.into()),
        ]);
        render_all(&files)["0/kustomization.yaml"][0].to_string()
    };
    let file = |folder: String, text: String| (format!("{folder}/kustomization.yaml"), text);
    let deep = |n: usize| vec![file(n.to_string(), format!("resources: [../{}]", n + 1))];
    assert!(chain(63, &deep, "resources: [iop.yaml]").contains("IstioOperator"));
    assert!(chain(64, &deep, "resources: [iop.yaml]").contains("64 levels"));

    let renamed = |n: usize| {
        let side = |name| {
            file(
                format!("{n}{name}"),
                format!("resources: [../{}]\nnamePrefix: {name}", n + 1),
            )
        };
        vec![
            file(n.to_string(), format!("resources: [../{n}a, ../{n}b]")),
            side("a"),
            side("b"),
        ]
    };
    assert!(chain(30, &renamed, "resources: [iop.yaml]").contains("20000 objects"));

    let components = |n: usize| {
        vec![file(
            n.to_string(),
            format!("kind: Component\ncomponents: [../{0}, ../{0}]", n + 1),
        )]
    };
    assert!(
        chain(
            40,
            &components,
            "kind: Component\npatches: [{target: {kind: IstioOperator}, path: iop.yaml}]"
        )
        .contains("2000 times")
    );
}

#[test]
fn flux_substitutes_what_it_knows_and_leaves_the_rest() {
    let tag = |post_build: &str| {
        over_base(&[(
            "f.yaml",
            &flux(&format!("path: ./base, postBuild: {{{post_build}}}")),
        )])["f.yaml"][0]["spec"]["tag"]
            .clone()
    };
    assert_eq!(tag("substitute: {TAG: '5'}"), 5);
    assert_eq!(tag("substitute: {OTHER: x}"), "a");
    assert_eq!(
        tag("substitute: {OTHER: x}, substituteFrom: [{name: c}]"),
        "${TAG:=a}"
    );
    assert_eq!(tag("substitute: {}"), "${TAG:=a}");
}

#[test]
fn flux_takes_a_variable_from_a_siblings_build_at_any_depth() {
    let named = |name: &str, spec: &str| flux(spec).replace("name: f", &format!("name: {name}"));
    let config = |name: &str, data: &str| {
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {{{data}}}")
    };
    let variables = "postBuild: {substituteFrom: [{name: my-vars}]}";
    let found = |middle: &str, mesh: &str| {
        over_base(&[
            ("top.yaml", &named("top", "path: cluster")),
            (
                "cluster/a.yaml",
                &named("middle", &format!("path: middle, {middle}")),
            ),
            (
                "cluster/b.yaml",
                &named("settings", "path: settings, namePrefix: my-"),
            ),
            (
                "middle/mesh.yaml",
                &named("mesh", &format!("path: base, {mesh}")),
            ),
            ("settings/vars.yaml", &config("vars", "TAG: b")),
        ])["middle/mesh.yaml"][0]["spec"]["tag"]
            .clone()
    };
    // Only the build gives the ConfigMap the name that is sought.
    assert_eq!(found("", variables), "b");
    assert_eq!(
        found(variables, "postBuild: {substitute: {TAG: '${TAG}c'}}"),
        "bc"
    );
}

#[test]
fn flux_walks_a_plain_folder_and_builds_the_kustomizations_in_it() {
    let named = |name| IOP.replace("mesh", name);
    let found = render_all(&[
        (
            "f.yaml",
            flux("path: all, targetNamespace: t, commonMetadata: {labels: {a: b}}"),
        ),
        ("all/one.yaml", named("one")),
        ("all/skipped.yaml", named("skipped")),
        ("all/.sourceignore", "skipped.*".into()),
        ("all/sub/two.yaml", named("two")),
        (
            "all/sub/kustomization.yaml",
            "resources: [two.yaml]\nnamePrefix: p-".into(),
        ),
    ]);
    let metadata: Json = found["f.yaml"]
        .as_array()
        .unwrap()
        .iter()
        .map(|operator| operator["metadata"].clone())
        .collect();
    let expected =
        ["one", "p-two"].map(|name| json!({"name": name, "namespace": "t", "labels": {"a": "b"}}));
    assert_eq!(metadata, json!(expected));
}

#[test]
fn argo_edits_the_kustomization_instead_of_wrapping_it() {
    let late = "{target: {name: mesh}, patch: '[{op: replace, path: /spec/hub, value: late}]'}";
    let own = format!("resources: [../base]\nnamePrefix: own-\npatchesJson6902: [{late}]");
    let overrides = format!(
        "namePrefix: argo-, patches: [{}]",
        late.replace("late", "argo")
    );
    let application = argo(&format!(
        "sources: [{{chart: x}}, {{path: prod, kustomize: {{{overrides}}}}}]"
    ));
    let found = over_base(&[("prod/kustomization.yaml", &own), ("a.yaml", &application)]);
    assert_eq!(found["a.yaml"][0]["metadata"]["name"], "argo-mesh");
    assert_eq!(found["a.yaml"][0]["spec"]["hub"], "late");
}

#[test]
fn overrides_that_cannot_be_applied_are_gaps() {
    let patches = "patches: [{target: {kind: IstioOperator}, patch: '[]'}]";
    let set = argo(&format!(
        "template: {{spec: {{source: {{path: '{{{{path}}}}', kustomize: {{{patches}}}}}}}}}"
    ))
    .replace("Application", "ApplicationSet");
    let found = over_base(&[
        ("set.yaml", &set),
        ("elsewhere.yaml", &flux(&format!("path: other, {patches}"))),
        (
            "plugin.yaml",
            &argo("source: {path: base, plugin: {name: p}}"),
        ),
        (
            "values.yaml",
            "kind: HelmRelease\nspec: {values: {raw: [{kind: IstioOperator, spec: {}}]}}",
        ),
    ]);
    let expected = json!({
        "elsewhere.yaml": ["its `path` is not in this repository"],
        "plugin.yaml": ["a config management plugin is not run"],
        "set.yaml": ["this takes a parameter that only Argo CD can fill in"],
        "values.yaml": ["it is embedded in a HelmRelease"],
    });
    assert_eq!(found, expected);
}
