use super::context::{ClusterMate, InstallChange, RuleContext};
use crate::finding::wording::listed;
use crate::finding::{Finding, OffendingValue};
use crate::install::InstallKind;
use crate::istio::{ChartRelease, Field, Mesh, Role};
use crate::kube::template::{is_placeholder, may_be_placeholder};
use crate::yaml::{Node, Origin};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|release| findings(context, release))
}

fn findings(context: &RuleContext, release: &InstallChange) -> Vec<Finding> {
    let own = &release.new.mesh;
    let Some(chart) = own
        .charts
        .first()
        .filter(|_| !own.install.is_operator() && !own.install.is_partial())
    else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    if chart.role == Role::Pilot {
        findings.extend(outside_its_namespace(own, chart));
        // An edit to istiod can strand a release that this run does not judge.
        if !context.others.are_all_judged() {
            let mates = context.others.in_cluster();
            for mate in mates.iter().filter(|mate| !mate.is_judged) {
                findings.extend(against_istiod(mate.mesh, &mates));
            }
        }
    } else if needs_istiod(chart) {
        findings.extend(against_istiod(own, &context.others.in_cluster()));
    }
    findings
}

fn needs_istiod(chart: &ChartRelease) -> bool {
    chart.role == Role::Ztunnel || (chart.role == Role::Gateway && chart.revision().is_some())
}

fn outside_its_namespace(mesh: &Mesh, chart: &ChartRelease) -> Option<Finding> {
    let (namespace, home) = (
        mesh.install.text_at("metadata.namespace")?,
        chart.get("global.istioNamespace")?,
    );
    let other = home.text().filter(|other| {
        *other != namespace && !may_be_placeholder(other) && !may_be_placeholder(&namespace)
    })?;
    mesh.workloads
        .first()
        .filter(|_| mesh.install.kind() == InstallKind::Release)?;
    let message = format!(
        "istiod runs in {namespace}, but the chart puts its ServiceAccount and roles in {other}"
    );
    let finding = Finding::new(declared_or_heading(mesh, Some(home)), message)
        .label("`global.istioNamespace` does not follow the release")
        .help(format!(
            "set `global.istioNamespace: {namespace}`, or install the release in {other}"
        ));
    Some(finding.offending(OffendingValue::value(&Node::from(&*namespace))))
}

fn against_istiod(mesh: &Mesh, mates: &[ClusterMate]) -> Option<Finding> {
    let chart = mesh.charts.first().filter(|chart| {
        needs_istiod(chart) && !mesh.install.is_operator() && !mesh.install.is_partial()
    })?;
    let istiods: Vec<&Mesh> = mates
        .iter()
        .map(|mate| mate.mesh)
        .filter(|mate| mate.charts.iter().any(|chart| chart.role == Role::Pilot))
        .collect();
    let is_known = |istiod: &&Mesh| {
        !istiod.install.is_operator()
            && !istiod.install.is_partial()
            && !istiod.workloads.is_empty()
    };
    if istiods.is_empty() || !istiods.iter().all(is_known) {
        return None;
    }
    let problem = unknown_revision(chart, &istiods);
    if chart.role != Role::Ztunnel {
        return problem;
    }
    problem
        .or_else(|| without_ambient(mesh, &istiods))
        .or_else(|| untrusted(mesh, chart, &istiods))
}

fn unknown_revision(chart: &ChartRelease, istiods: &[&Mesh]) -> Option<Finding> {
    let revision = chart
        .revision()
        .filter(|revision| !is_placeholder(revision) && revision.as_str() != Some("default"))?;
    let mut names = Vec::new();
    for istiod in istiods {
        // Sail's tags are resources of their own.
        let own = istiod
            .charts
            .first()
            .filter(|_| istiod.install.kind() == InstallKind::Release)?;
        names.extend(
            own.revision()
                .into_iter()
                .chain(own.get("revisionTags").map_or(&[][..], Node::items)),
        );
    }
    if names
        .iter()
        .any(|name| name.text() == revision.text() || is_placeholder(name))
    {
        return None;
    }
    let help = match listed(names.iter().map(ToString::to_string), ", ") {
        known if known.is_empty() => "remove it, or give istiod that `revision`".into(),
        known => format!("name one of {known}, or add it to istiod's `revisionTags`"),
    };
    let finding = Finding::new(
        &revision.origin,
        format!("no istiod of this cluster has the revision or the tag {revision}"),
    );
    Some(
        finding
            .label("nothing would serve this release")
            .help(help)
            .offending_value(revision),
    )
}

fn variable<'a>(istiod: &'a Mesh, name: &str) -> Option<&'a Node> {
    istiod
        .workloads
        .first()?
        .field(Field::Env)?
        .get("discovery")?
        .get(name)
}

fn without_ambient(ztunnel: &Mesh, istiods: &[&Mesh]) -> Option<Finding> {
    let may_be_on = |istiod: &&Mesh| {
        let switches = ["PILOT_ENABLE_AMBIENT", "PILOT_ENABLE_AMBIENT_CONTROLLERS"]
            .map(|name| variable(istiod, name));
        let profile = istiod.install.at("spec.values.profile");
        switches
            .into_iter()
            .flatten()
            .any(|switch| switch.as_str() != Some("false"))
            || profile.is_some_and(is_placeholder)
    };
    if istiods.iter().any(may_be_on) {
        return None;
    }
    let finding = Finding::new(
        declared_or_heading(ztunnel, None),
        "this cluster has a ztunnel, but its istiod does not have ambient mode on",
    );
    Some(
        finding
            .label("istiod will refuse it")
            .related(declared_or_heading(istiods[0], None), "this istiod")
            .help("set `profile: ambient` on istiod"),
    )
}

fn untrusted(ztunnel: &Mesh, chart: &ChartRelease, istiods: &[&Mesh]) -> Option<Finding> {
    ztunnel
        .install
        .text_at("metadata.namespace")
        .or(ztunnel.install.text_at("spec.namespace"))?;
    let id = &ztunnel.workloads.first()?.id;
    let account = format!("{}/{}", id.namespace, id.name);
    let mut trusted = Vec::new();
    for istiod in istiods {
        trusted.extend(
            variable(istiod, "CA_TRUSTED_NODE_ACCOUNTS")?
                .as_str()?
                .split(',')
                .map(str::trim),
        );
    }
    if may_be_placeholder(&account)
        || trusted
            .iter()
            .any(|own| *own == account || may_be_placeholder(own))
    {
        return None;
    }
    let mut settings = Vec::new();
    if !trusted
        .iter()
        .any(|own| own.starts_with(&format!("{}/", id.namespace)))
    {
        settings.push(format!("`pilot.trustedZtunnelNamespace: {}`", id.namespace));
    }
    if !trusted
        .iter()
        .any(|own| own.ends_with(&format!("/{}", id.name)))
    {
        settings.push(format!("`pilot.trustedZtunnelName: {}`", id.name));
    }
    let message = format!(
        "ztunnel runs as {account}, but istiod gives certificates only to {}",
        trusted.join(" and ")
    );
    let finding = Finding::new(
        declared_or_heading(ztunnel, chart.truthy("resourceName")),
        message,
    )
    .label("istiod will refuse it")
    .help(format!("on istiod, set {}", settings.join(" and ")));
    Some(finding.offending(OffendingValue::value(&account.into())))
}

fn declared_or_heading<'a>(mesh: &'a Mesh, setting: Option<&'a Node>) -> &'a Origin {
    let heading = mesh.install.get("kind").unwrap_or(&mesh.install);
    &setting
        .filter(|setting| setting.origin.is_declared())
        .unwrap_or(heading)
        .origin
}
