//! Flux's HelmRelease, which is a root when its chart is a folder of this repository or one of Istio's.

use crate::files::TreePath;
use crate::install::{hints_at_chart, mentions_install};
use crate::kube::object::is_git_source;
use crate::kube::template::{is_encrypted, is_on};
use crate::render::deployment::Lookup;
use crate::render::helm::{HelmRelease, HelmValues, PublishedChart};
use crate::render::{DeployerContext, Deployment, ObjectSource, Unchecked, UncheckedKind, Use};
use crate::secret;
use crate::yaml::Node;

pub fn helm_release(context: &DeployerContext, object: &Node) -> Deployment {
    let mut deployment = Deployment::default();
    let Some(spec) = object.get("spec") else {
        return deployment;
    };
    let renderers = spec.get("postRenderers");
    deployment.targets_install = renderers.is_some_and(mentions_install);
    let Some(mut release) = chart_of(context, object, spec, &mut deployment) else {
        if !deployment.sources.is_empty() {
            return deployment;
        }
        let cause = "its chart is not in this repository";
        let mut unchecked = Unchecked::unapplied(renderers.unwrap_or(spec), cause);
        if deployment.inputs.files().any(|(_, how)| how == Use::Sought) {
            unchecked.kind = UncheckedKind::NoSuchPath;
        }
        deployment.give_up(unchecked);
        return deployment;
    };
    // `GetReleaseName` in `api/v2/helmrelease_types.go` of fluxcd/helm-controller.
    let name = object.text_at("metadata.name").unwrap_or_default();
    let target = spec.text_at("targetNamespace");
    let usual_name = target
        .as_ref()
        .map_or_else(|| name.to_string(), |target| format!("{target}-{name}"));
    release.name = Some(spec.text_at("releaseName").map_or(usual_name, Into::into));
    release.namespace = target
        .or_else(|| object.text_at("metadata.namespace"))
        .map(Into::into);
    add_values(context, object, spec, &mut release, &mut deployment);
    release.skips_schema = is_on(spec, "install.disableSchemaValidation")
        || is_on(spec, "upgrade.disableSchemaValidation");
    let obstacle = release.obstacle();
    let mut patches = Vec::new();
    for kustomize in spec
        .items_at("postRenderers")
        .iter()
        .filter_map(|renderer| renderer.get("kustomize"))
    {
        patches.extend_from_slice(kustomize.items_at("patches"));
        // The fields of v2beta1, which hold a patch as YAML instead of a string.
        patches.extend(
            kustomize
                .items_at("patchesStrategicMerge")
                .iter()
                .map(|patch| Node::map([("patch", patch.clone())])),
        );
        patches.extend_from_slice(kustomize.items_at("patchesJson6902"));
    }
    patches.extend(spec.get("commonMetadata").map(metadata_patch));
    let source = ObjectSource::Helm(Box::new(release), patches);
    deployment.sources.push(source.unless(obstacle));
    deployment
}

/// `commonMetadata` is laid over every object last (`internal/postrender/build.go` in fluxcd/helm-controller).
fn metadata_patch(common: &Node) -> Node {
    let mut metadata = common.clone();
    *metadata.slot("name") = "any".into();
    let patch = Node::map([("metadata", metadata)]).with_origin(common.origin.clone());
    Node::map([("target", Node::empty_map()), ("patch", patch)])
}

/// `None` for a chart that is neither in this repository nor one of Istio's.
fn chart_of(
    context: &DeployerContext,
    object: &Node,
    spec: &Node,
    deployment: &mut Deployment,
) -> Option<HelmRelease> {
    let chart = match spec.get("chartRef") {
        Some(reference) => match context.find(object, reference, "HelmChart", deployment) {
            Lookup::Found(source) if source.str_at("kind") == Some("OCIRepository") => {
                let version = source.at("spec.ref.semver").or(source.at("spec.ref.tag"));
                let mut chart =
                    PublishedChart::named(source.at("spec.url")?, version, String::new)?;
                // Many releases may share the source, and each is to have a line of its own.
                chart.point_at(reference.get("name").unwrap_or(reference));
                return Some(chart.into_release());
            }
            Lookup::Found(chart) => {
                deployment.note_source(&chart);
                chart.get("spec")?.clone()
            }
            _ => {
                let name = reference.get("name")?;
                if name.as_str().is_some_and(hints_at_chart) && !deployment.targets_install {
                    deployment.give_up(unknown_chart(reference, name));
                }
                return None;
            }
        },
        None => spec.at("chart.spec")?.clone(),
    };
    let source = chart.get("sourceRef")?;
    if source.str_at("kind") != Some("HelmRepository") {
        return local_chart(context, object, &chart, deployment);
    }
    let name = source.str_at("name").unwrap_or_default();
    let named = |repository: &mut dyn FnMut() -> String| {
        PublishedChart::named(chart.get("chart")?, chart.get("version"), repository)
    };
    let mut url = || match context.find(object, source, "HelmRepository", deployment) {
        Lookup::Found(repository) => repository.text_at("spec.url").unwrap_or_default().into(),
        _ => String::new(),
    };
    Some(
        named(&mut || name.into())
            .or_else(|| named(&mut url))?
            .into_release(),
    )
}

/// `valuesFiles` replace the chart's own values (`internal/helm/chart/builder_local.go` in
/// fluxcd/source-controller).
fn local_chart(
    context: &DeployerContext,
    object: &Node,
    chart: &Node,
    deployment: &mut Deployment,
) -> Option<HelmRelease> {
    let source = chart.get("sourceRef")?;
    if !is_git_source(source) || context.is_our_source(object, source, deployment) == Some(false) {
        return None;
    }
    let from_top = |path: &str| TreePath::default().join(path.trim_start_matches('/'));
    let mut release = HelmRelease::at(
        context.workspace,
        &from_top(chart.str_at("chart")?)?,
        &mut deployment.inputs,
    )?;
    for path in chart
        .get("valuesFile")
        .into_iter()
        .chain(chart.items_at("valuesFiles"))
        .filter_map(Node::as_str)
    {
        release.values.extend(from_top(path).map(HelmValues::File));
        release.drops_defaults = true;
    }
    context.git_source(object, source, deployment);
    if chart.str_at("reconcileStrategy") != Some("Revision") {
        release.packaged_by = Some(chart.clone());
    }
    release.skips_missing_values = is_on(chart, "ignoreMissingValuesFiles");
    Some(release)
}

/// `valuesFrom` in order, then `values` (`chartutil/values.go` in fluxcd/pkg).
fn add_values(
    context: &DeployerContext,
    object: &Node,
    spec: &Node,
    release: &mut HelmRelease,
    deployment: &mut Deployment,
) {
    for reference in spec.items_at("valuesFrom") {
        let data = match context.find(object, reference, "ConfigMap", deployment) {
            Lookup::Found(config) => context.catalog.data_of(&config),
            Lookup::Missing if is_on(reference, "optional") => continue,
            _ => Node::default(),
        };
        let value = data.get(reference.str_at("valuesKey").unwrap_or("values.yaml"));
        let Some(value) = value.filter(|value| !is_encrypted(value)) else {
            let cause = "these values are encrypted, or not to be found in the repository";
            release.values.push(HelmValues::unseen(reference, cause));
            continue;
        };
        release.values.push(match reference.text_at("targetPath") {
            Some(path) => set_at(
                &path,
                &value.text().unwrap_or_default(),
                reference.get("targetPath").unwrap_or(reference),
            ),
            None => HelmValues::Inline(value.clone()),
        });
    }
    release
        .values
        .extend(spec.get("values").cloned().map(HelmValues::Inline));
}

/// A value in quotes loses them, and is then a string (`ReplacePathValue` in `chartutil/values.go` of fluxcd/pkg).
fn set_at(path: &str, value: &str, at: &Node) -> HelmValues {
    let text = secret::reveal_text(value);
    let quote = ['"', '\'']
        .into_iter()
        .find(|&quote| text.starts_with(quote) && text.ends_with(quote));
    let value = match quote {
        Some(quote) if secret::is_in_text(value) => {
            secret::conceal_text(text.trim_matches(quote)).to_string()
        }
        Some(quote) => text.trim_matches(quote).into(),
        None => value.into(),
    };
    HelmValues::Set {
        assignment: format!("{path}={value}"),
        as_string: quote.is_some(),
        at: at.origin.clone(),
    }
}

fn unknown_chart(reference: &Node, name: &Node) -> Unchecked {
    let kind = reference.str_at("kind").unwrap_or("HelmChart");
    let text = name.text().unwrap_or_default();
    let cause = format!("the {kind} `{text}`, which names its chart, was not found");
    Unchecked {
        kind: UncheckedKind::UnknownChart,
        ..Unchecked::unapplied(name, cause)
    }
}
