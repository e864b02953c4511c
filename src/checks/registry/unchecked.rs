use crate::checks::{Finding, Scene, Subject};
use crate::mesh::Role;
use crate::render::{Gap, GapKind, RootKind};
use crate::yaml::{Node, Origin};

const COMPARE: &str = "compare them:\n    iop-lint new.yaml --base-dir old.yaml";

pub fn check(scene: &Scene) -> Vec<Finding> {
    let gaps =
        scene.rendered.gaps.iter().filter(|gap| gap.kind != GapKind::Invalid).map(|gap| from_gap(scene, gap));
    let others = scene.each(|subject| {
        old_side(scene, subject).into_iter().chain(placeholders(subject)).chain(nameless_gateways(subject))
    });
    gaps.chain(others).map(Finding::repeated).collect()
}

fn from_gap(scene: &Scene, gap: &Gap) -> Finding {
    let help = match gap.kind {
        GapKind::ChartNotRun => format!("run with --helm, or {}", recipe(scene)),
        GapKind::Fails => format!("correct that, or {}", recipe(scene)),
        _ => recipe(scene),
    };
    Finding::new(
        &Origin::rendered(gap.at.clone()),
        format!("an IstioOperator was not checked: {}", gap.cause),
    )
    .help(help)
    .offending(&gap.cause)
}

fn recipe(scene: &Scene) -> String {
    let renderer = match scene.root.kind {
        RootKind::File => "your own tool",
        RootKind::Kustomization => "`kustomize build`",
        RootKind::Flux => "`flux build`",
        RootKind::Argo => "`argocd app manifests`",
        RootKind::Chart => "`helm template`",
    };
    format!("render the old and the new side with {renderer}, and {COMPARE}")
}

fn old_side(scene: &Scene, subject: &Subject) -> Option<Finding> {
    let gap = subject.old_gap.as_ref()?;
    let message = format!(
        "edits to this IstioOperator were not checked, because its old side cannot be judged: {}",
        gap.cause
    );
    let help = format!("compare it with the cluster through --live, or {}", recipe(scene));
    Some(Finding::new(subject.heading(), message).help(help).offending("old side"))
}

/// A placeholder for a value is compared as text, but one for a whole section hides its workloads.
fn placeholders(subject: &Subject) -> impl Iterator<Item = Finding> {
    let document = subject.document();
    let sections = ["spec", "spec.components", "spec.values", "spec.values.gateways"]
        .into_iter()
        .filter_map(|path| document.at(path));
    let entries = Role::ALL.into_iter().flat_map(|role| {
        [("spec.components", role.key()), ("spec.values", role.values_path())]
            .map(|(parent, path)| document.at(parent)?.at(path))
    });
    let blocks = subject
        .new
        .mesh
        .components
        .iter()
        .flat_map(|component| ["k8s", "k8s.overlays"].map(|path| component.declared.at(path)));
    sections.chain(entries.chain(blocks).flatten()).filter(|node| node.is_opaque()).map(|node| {
        Finding::new(&node.origin, format!("`{}` was not checked: it is a placeholder", node.origin.key))
            .help(format!("substitute the variables on the old and the new side, and {COMPARE}"))
    })
}

fn nameless_gateways(subject: &Subject) -> impl Iterator<Item = Finding> {
    let lists = [Role::Ingress, Role::Egress]
        .into_iter()
        .filter_map(|role| subject.document().at("spec.components")?.get(role.key()));
    let is_nameless = |entry: &&Node| entry.get("k8s").is_some() && entry.text_at("name").is_none();
    lists.flat_map(Node::items).filter(is_nameless).map(|entry| {
        Finding::new(
            &entry.origin,
            "this gateway was not checked: it has no `name`, so its workload is unknown",
        )
        .help("give it a `name`; if this file is a patch, check the folder with its kustomization instead")
    })
}
