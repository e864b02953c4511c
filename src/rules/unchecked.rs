use crate::finding::{OffendingValue, ShellCommand};
use crate::istio::Role;
use crate::kube::template::{is_encrypted, is_placeholder};
use crate::plan::Model;
use crate::render::{Root, RootKind, Unchecked, UncheckedKind};
use crate::rules::{Finding, InstallChange, RuleContext};
use crate::yaml::{Node, Origin};

const COMPARE: ShellCommand = ShellCommand::Lint(&["new.yaml", "--base-dir", "old.yaml"]);

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let unchecked = context
        .rendered
        .unchecked
        .iter()
        .filter(|unchecked| !unchecked.kind.is_invalid())
        .map(|unchecked| finding(unchecked, Some(context.root), context.was_sound));
    let others = context.each(|iop| {
        old_side(context, iop)
            .into_iter()
            .chain(placeholders(iop))
            .chain(nameless_gateways(iop))
            .chain(encrypted(iop))
    });
    unchecked
        .chain(others)
        .map(Finding::always_reported)
        .collect()
}

/// `was_sound` says that the root built before the change.
pub fn finding(unchecked: &Unchecked, root: Option<&Root>, was_sound: bool) -> Finding {
    let is_of_releases = unchecked.kind == UncheckedKind::UnknownChart
        || root.is_some_and(|root| root.install_files.is_empty() && root.has_releases());
    let (root, iop) = (
        root.map_or(RootKind::File, |root| root.kind),
        if is_of_releases {
            "a release of Istio"
        } else {
            "an IstioOperator"
        },
    );
    let finding = |message| {
        Finding::new(&Origin::rendered(unchecked.at.clone()), message)
            .offending(OffendingValue::unchecked(unchecked))
    };
    if was_sound && unchecked.kind.is_broken() {
        let cause = &unchecked.cause;
        let message = format!("this change breaks the build of {iop}: {cause}");
        return finding(message)
            .help("correct that; until then, nothing of this root reaches the cluster")
            .grave();
    }
    let (what, remedy) = match unchecked.kind {
        UncheckedKind::UnseenValues => {
            return finding(format!("some values for a chart of Istio were not checked: {}", unchecked.cause))
                .help("put what can be plain in a values file, and list that under `releases:` in .iop-lint.yaml if no deployer passes it;")
                .help("for the rest, give the reason with `# iop-lint: ignore[unchecked] <reason>`");
        }
        UncheckedKind::DeadOverride => {
            return finding(format!(
                "this entry of `overrides` is never used: {}",
                unchecked.cause
            ))
            .help("correct its `paths`, or remove it; `iop-lint --verbose` lists every root");
        }
        UncheckedKind::ChartNotRun => (
            iop,
            "install `helm` and run without --no-helm (in an editor, with --helm), or ",
        ),
        UncheckedKind::UnknownField => (
            "a setting",
            "correct its name or its indentation; if the field is real, ",
        ),
        UncheckedKind::TemplateVariable => (
            "this edit",
            "list the renderer under `commands:` in .iop-lint.yaml, or ",
        ),
        UncheckedKind::UnknownChart => (iop, "add that object to the repository, or "),
        UncheckedKind::Redirected => ("this edit", ""),
        UncheckedKind::CommandNotRun => (iop, "run with --exec, or "),
        UncheckedKind::Fails | UncheckedKind::GaveUp => (iop, "correct that, or "),
        UncheckedKind::StrayValues => (
            "this file",
            "list it under `helm:` or `commands:` in .iop-lint.yaml, or ",
        ),
        UncheckedKind::Unreadable => (
            "a file",
            "if it cannot feed an IstioOperator, list it under `exclude` in .iop-lint.yaml; else ",
        ),
        _ => (iop, ""),
    };
    let finding = finding(format!("{what} was not checked: {}", unchecked.cause));
    // Rendering a chart gives objects, and it is the values that are checked.
    if is_of_releases {
        return finding.help(format!(
            "{remedy}list the release with its values under `releases:` in .iop-lint.yaml"
        ));
    }
    finding.run(format!("{remedy}{}", recipe(root)), [COMPARE])
}

/// The first encrypted setting of a workload. If only the old side has one, the edit is unknown too.
fn encrypted(iop: &InstallChange) -> Option<Finding> {
    let first_in = |model: &Model| {
        let spec = model
            .document
            .get("spec")
            .filter(|_| model.document.is_operator())?;
        let own = ["components", "profile", "revision"].map(|key| spec.get(key));
        let values = ["pilot", "gateways", "cni"].map(|key| spec.get("values")?.get(key));
        let mut sections = own.into_iter().chain(values).flatten();
        let mut nodes = sections
            .find(|section| section.has_any(is_encrypted))?
            .descendants();
        Some(nodes.find(|node| is_encrypted(node))?.origin.clone())
    };
    let at = first_in(&iop.new).or_else(|| {
        let mut parents = iop.parents.iter();
        parents.find_map(first_in).map(|_| iop.heading().clone())
    })?;
    let finding = Finding::new(&at, "the values that SOPS encrypts were not checked");
    Some(finding.run(
        "decrypt the old and the new side, and compare them:",
        [COMPARE],
    ))
}

fn recipe(root: RootKind) -> String {
    let renderer = match root {
        RootKind::File | RootKind::Command => "your own tool",
        RootKind::Kustomization => "`kustomize build`",
        RootKind::Flux => "`flux build`",
        RootKind::Argo => "`argocd app manifests`",
        RootKind::Chart | RootKind::ListedRelease => "`helm template`",
        RootKind::Helmfile => "`helmfile template`",
        RootKind::Terraform => "`terraform plan`",
        RootKind::Layers => "`istioctl profile dump`",
    };
    format!("render the old and the new side with {renderer}, and compare them:")
}

fn old_side(context: &RuleContext, iop: &InstallChange) -> Option<Finding> {
    let unchecked = iop.old_side_unchecked.as_ref()?;
    let message = format!(
        "edits to this {} were not checked, because its old side cannot be judged: {}",
        iop.document().noun(),
        unchecked.cause
    );
    let help = format!(
        "compare it with the cluster through --live, or {}",
        recipe(context.root.kind)
    );
    Some(
        Finding::new(iop.heading(), message)
            .run(help, [COMPARE])
            .offending(OffendingValue::OldSide),
    )
}

/// A placeholder for a value is compared as text, but one for a whole section hides its workloads.
fn placeholders(iop: &InstallChange) -> impl Iterator<Item = Finding> {
    let document = iop.document();
    let sections = [
        "spec",
        "spec.components",
        "spec.values",
        "spec.values.gateways",
    ]
    .into_iter();
    let sections = sections.filter_map(|path| document.at(path));
    let entries = Role::ALL.into_iter().flat_map(|role| {
        [
            ("spec.components", role.key()),
            ("spec.values", role.values_path()),
        ]
        .map(|(parent, path)| document.at(parent)?.at(path))
    });
    let components = iop.new.mesh.components.iter();
    let blocks = components
        .flat_map(|component| ["k8s", "k8s.overlays"].map(|path| component.declared.at(path)));
    let finding = |Node { origin, .. }: &Node| {
        let message = format!("`{}` was not checked: it is a placeholder", origin.key);
        let help = "substitute the variables on the old and the new side, and compare them:";
        Finding::new(origin, message).run(help, [COMPARE])
    };
    let all = sections.chain(entries.chain(blocks).flatten());
    all.filter(|node| is_placeholder(node)).map(finding)
}

fn nameless_gateways(iop: &InstallChange) -> impl Iterator<Item = Finding> {
    let lists = [Role::Ingress, Role::Egress]
        .into_iter()
        .filter_map(|role| iop.document().at("spec.components")?.get(role.key()));
    let is_nameless = |entry: &&Node| entry.get("k8s").is_some() && entry.text_at("name").is_none();
    lists.flat_map(Node::items).filter(is_nameless).map(|entry| {
        Finding::new(
            &entry.origin,
            "this gateway was not checked: it has no `name`, so its workload is unknown",
        )
        .help("give it a `name`; if this file is a patch, check the folder with its kustomization instead")
    })
}
