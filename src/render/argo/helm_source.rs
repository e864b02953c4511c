//! The `helm` options of an Application's source (`helmTemplate` in `reposerver/repository/repository.go`).

use crate::files::TreePath;
use crate::kube::template::{is_on, may_be_placeholder};
use crate::render::helm::{HelmRelease, HelmValues};
use crate::render::patterns::{is_glob, matching_files};
use crate::render::{DeployerContext, ObjectSource};
use crate::yaml::Node;

/// Later values win: files, then `valuesObject` or else `values`, then parameters.
pub fn helm_source(
    context: &DeployerContext,
    mut release: HelmRelease,
    application: &Node,
    source: &Node,
) -> ObjectSource {
    let options = source.get("helm").cloned().unwrap_or_default();
    release.name = options
        .text_at("releaseName")
        .or_else(|| application.text_at("metadata.name"))
        .map(Into::into);
    release.namespace = options
        .text_at("namespace")
        .or_else(|| application.text_at("spec.destination.namespace"))
        .map(Into::into);
    release.skips_missing_values = is_on(&options, "ignoreMissingValueFiles");
    release.skips_schema = is_on(&options, "skipSchemaValidation");
    release.read_capabilities(&options);
    let mut paths = Vec::new();
    for entry in options.items_at("valueFiles") {
        let text = with_build_variables(entry, application, source);
        let cause = "this values file is not in the repository";
        match values_path(context, &release, application, &text) {
            Some(path) => paths.push(path),
            // A remote chart has those values anyway.
            None if text == "values.yaml" => {}
            None => release.values.push(HelmValues::unseen(entry, cause)),
        }
    }
    for path in &paths {
        // A file that is also listed by name keeps that position (`getResolvedValueFiles`).
        let mut files = if is_glob(path.as_str()) {
            matching_files(context.workspace, path.as_str(), false)
        } else {
            vec![path.clone()]
        };
        files.retain(|file| file == path || !paths.contains(file));
        release
            .values
            .extend(files.into_iter().map(HelmValues::File));
    }
    release.values.extend(
        options
            .get("valuesObject")
            .or(options.get("values"))
            .cloned()
            .map(HelmValues::Inline),
    );
    for parameter in options.items_at("parameters") {
        let Some(name) = parameter.text_at("name") else {
            continue;
        };
        let value = parameter
            .get("value")
            .map(|value| with_build_variables(value, application, source))
            .unwrap_or_default();
        let as_string = is_on(parameter, "forceString");
        let at = &parameter.get("name").unwrap_or(parameter).origin;
        release
            .values
            .push(HelmValues::set(&name, &value, as_string, at));
    }
    let obstacle = release.obstacle();
    let source = ObjectSource::Helm(Box::new(release), Vec::new());
    match obstacle {
        Some(unchecked) => ObjectSource::Unbuilt(unchecked, vec![source]),
        None => source,
    }
}

/// `/path` starts at the top of the repository, and `$name/path` at that of the source with that `ref`.
fn values_path(
    context: &DeployerContext,
    release: &HelmRelease,
    application: &Node,
    text: &str,
) -> Option<TreePath> {
    let path = match text.split_once('/') {
        _ if text.contains("://") || (release.chart.is_remote && !text.starts_with('$')) => {
            return None;
        }
        Some(("", rest)) => TreePath::default().join(rest)?,
        Some((first, rest)) if first.starts_with('$') => {
            let named = application
                .items_at("spec.sources")
                .iter()
                .find(|source| source.str_at("ref") == first.strip_prefix('$'));
            if named.and_then(|source| context.catalog.is_ours(source.str_at("repoURL")?))
                == Some(false)
            {
                return None;
            }
            TreePath::default().join(rest)?
        }
        _ => release.chart.folder.join(text)?,
    };
    if may_be_placeholder(path.as_str()) {
        None
    } else {
        Some(path)
    }
}

/// Those of Argo CD's build variables that the Application itself settles.
fn with_build_variables(value: &Node, application: &Node, source: &Node) -> String {
    let mut text = value.spelling().unwrap_or_default().into_owned();
    // `NAMESPACE` comes before `NAME`, which is the start of it.
    let variables = [
        (
            "NAMESPACE",
            application.text_at("spec.destination.namespace"),
        ),
        ("NAME", application.text_at("metadata.name")),
        ("PROJECT_NAME", application.text_at("spec.project")),
        ("SOURCE_PATH", source.text_at("path")),
    ];
    for (name, value) in variables {
        if let Some(value) = value {
            text = text
                .replace(&format!("${{ARGOCD_APP_{name}}}"), &value)
                .replace(&format!("$ARGOCD_APP_{name}"), &value);
        }
    }
    text
}
