use crate::install::mistaken_kind;
use crate::rules::{Finding, InstallChange, RuleContext};
use crate::yaml::{Origin, Splice};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mut findings = context.each(|iop| wrong_keys(iop).chain(wrong_overlays(iop)));
    findings.extend(context.rendered.mistaken_kinds.iter().map(|kind| {
        wrong_kind(kind)
            .help("configure it in an IstioOperator, under `spec.components.pilot` or `spec.values.pilot`")
    }));
    findings
}

fn wrong_kind(kind: &Origin) -> Finding {
    Finding::new(
        kind,
        "there is no kind Istiod: the control plane is deployment/istiod",
    )
    .label("no such resource type")
}

fn wrong_keys(iop: &InstallChange) -> impl Iterator<Item = Finding> {
    ["components", "values", "unvalidatedValues"]
        .into_iter()
        .filter_map(|section| {
            let parent = iop.document().get("spec")?.get(section)?;
            let (key, entry) = parent
                .entries()
                .find(|(key, _)| key.eq_ignore_ascii_case("istiod"))?;
            let is_taken = parent.entry("pilot").is_some();
            let help = if is_taken {
                "move these settings under the `pilot` that is already there"
            } else {
                "rename it to `pilot`"
            };
            let finding = Finding::new(
                &entry.origin.at_label(),
                format!("`{section}.{key}` does not exist, so deployment/istiod gets none of this"),
            );
            let splice = if is_taken {
                None
            } else {
                Splice::rename_key(entry, "pilot")
            };
            Some(
                finding
                    .label("the component is called `pilot`")
                    .help(help)
                    .fix(splice, format!("renamed `{key}` to `pilot`")),
            )
        })
}

fn wrong_overlays(iop: &InstallChange) -> impl Iterator<Item = Finding> {
    let components = iop.new.mesh.components.iter();
    let overlays = components.flat_map(|component| component.declared.items_at("k8s.overlays"));
    overlays
        .filter_map(mistaken_kind)
        .map(|kind| wrong_kind(&kind.origin).help("write `kind: Deployment`"))
}
