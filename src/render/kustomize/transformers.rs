//! Kustomize's transformers, generators and variables, which are not run here, and whether each could change an install.

use super::kustomization::Kustomization;
use super::reference::ResolvedReference;
use super::resource::{BuildFilter, Built};
use super::selector::Selector;
use super::settings::is_inline;
use crate::install::{NOUN, is_install, names_install_kind};
use crate::kube::template::is_on;
use crate::render::fields::FieldTable;
use crate::render::workspace::embedded_documents;
use crate::render::{Unchecked, Workspace};
use crate::yaml::{Dialect, Node};

/// Built-in transformers that write only where their `fieldSpecs` say, or in Kubernetes' own workloads.
const HARMLESS: [&str; 5] = [
    "LabelTransformer",
    "ImageTagTransformer",
    "ReplicaCountTransformer",
    "HashTransformer",
    "SortOrderTransformer",
];

/// Notes generators, whose objects we cannot see.
pub fn note_sources(kustomization: &Kustomization, built: &mut Built) {
    for key in ["helmChartInflationGenerator", "generators"] {
        if let Some(source) = kustomization.settings.get(key)
            && !source.is_empty()
        {
            built
                .unseen
                .get_or_insert(Unchecked::unapplied(source, format!("`{key}` is not run")));
        }
    }
}

/// Fails if a transformer, variable or schema could change one of the wanted objects gathered so far.
pub fn check_transformers(
    workspace: &Workspace,
    filter: BuildFilter,
    kustomization: &Kustomization,
    built: &mut Built,
) -> Result<(), Unchecked> {
    let settings = &kustomization.settings;
    if matches!(filter, BuildFilter::Everything) {
        let mut variables = settings.items_at("vars").iter();
        return match variables.find(|variable| variable.get("objref").is_some_and(is_install)) {
            Some(variable) => Err(Unchecked::unapplied(
                variable,
                format!("`vars` copies from the {NOUN}, and is not applied"),
            )),
            None => Ok(()),
        };
    }
    let mut resources = built.resources.iter();
    let has_install =
        resources.any(|resource| filter.wants(&resource.object)) || !built.releases.is_empty();
    if !has_install && built.unseen.is_none() {
        return Ok(());
    }
    let refuse = |at: &Node, what: &str| {
        Err(Unchecked::unapplied(
            at,
            format!("{what} could change the {NOUN}, and is not applied"),
        ))
    };
    if has_install {
        let mut unknown = Vec::new();
        FieldTable::of("kustomization").check(settings, &mut unknown)?;
        for replacement in &kustomization.replacements {
            FieldTable::of("kustomization.replacements").check(replacement, &mut unknown)?;
        }
        for field in unknown {
            built.note(field.unchecked);
        }
    }
    for fields in settings
        .items_at("labels")
        .iter()
        .filter_map(|entry| entry.get("fields"))
    {
        if reaches_a_field(fields, built) {
            return refuse(fields, "a label with these `fields`");
        }
    }
    for variable in settings.items_at("vars") {
        let usage = format!("$({})", variable.text_at("name").unwrap_or_default());
        let wanted = built
            .resources
            .iter()
            .filter(|resource| filter.wants(&resource.object));
        if wanted
            .flat_map(|resource| resource.object.descendants())
            .filter_map(Node::as_str)
            .any(|text| text.contains(&usage))
        {
            return refuse(variable, "this item of `vars`");
        }
    }
    for inline in settings
        .items_at("transformers")
        .iter()
        .filter(|entry| is_inline(entry))
    {
        if embedded_documents(inline, Dialect::Kustomize)?
            .iter()
            .any(|one| transforms(one, built))
        {
            return refuse(inline, "a transformer");
        }
    }
    for reference in &kustomization.transformers {
        if matches!(
            reference.target,
            ResolvedReference::Kustomization(_) | ResolvedReference::Remote
        ) {
            if has_install {
                return refuse(&reference.written, "a folder of transformers");
            }
        } else if workspace
            .documents(reference.file()?, Dialect::Kustomize)?
            .iter()
            .any(|one| transforms(one, built))
        {
            return refuse(&reference.written, "this item of `transformers`");
        }
    }
    for reference in &kustomization.configurations {
        if workspace
            .documents(reference.file()?, Dialect::Kustomize)?
            .iter()
            .flat_map(Node::entries)
            // It only keeps a reference in step with a renamed object, and references are followed by either name.
            .any(|(key, specs)| &**key != "nameReference" && reaches_a_field(specs, built))
        {
            return refuse(&reference.written, "this item of `configurations`");
        }
    }

    Ok(())
}

/// Whether any field spec in `settings` can write in an object of the build, outside its labels
/// (`api/filters/fieldspec/fieldspec.go`).
fn reaches_a_field(settings: &Node, built: &Built) -> bool {
    let is_reached = |spec: &Node, path: &str| {
        let mut target = Node::empty_map();
        for key in ["group", "version", "kind"] {
            *target.slot(key) = spec.get(key).cloned().unwrap_or_default();
        }
        let steps = Vec::from_iter(path.split('/').map(|step| step.trim_end_matches("[]")));
        let exists = built
            .resources
            .iter()
            .any(|resource| has_path(&resource.object, &steps));
        !path.starts_with("metadata/labels")
            && (exists || is_on(spec, "create") || spec.get("kind").is_some())
            && selects(&target, built)
    };
    settings.descendants().any(|spec| {
        spec.str_at("path")
            .is_some_and(|path| is_reached(spec, path))
    })
}

fn has_path(node: &Node, steps: &[&str]) -> bool {
    match steps {
        [] => true,
        _ if node.is_list() => node.items().iter().any(|item| has_path(item, steps)),
        [first, rest @ ..] => node.get(first).is_some_and(|child| has_path(child, rest)),
    }
}

fn selects(target: &Node, built: &Built) -> bool {
    let targets_install = target.str_at("kind").is_some_and(names_install_kind);
    let is_hit = |selector: Selector| {
        let mut resources = built.resources.iter();
        resources.any(|resource| selector.matches(resource))
    };
    (targets_install && built.unseen.is_some())
        || Selector::new(target).map_or(targets_install, is_hit)
}

fn replaces_in(replacement: &Node, built: &Built) -> bool {
    replacement
        .items_at("targets")
        .iter()
        .filter_map(|target| target.get("select"))
        .any(|select| selects(select, built))
}

fn transforms(transformer: &Node, built: &Built) -> bool {
    let is_built_in = transformer.str_at("apiVersion") == Some("builtin");
    match (
        transformer.str_at("kind").unwrap_or_default(),
        transformer.get("target"),
    ) {
        (kind, _) if is_built_in && HARMLESS.contains(&kind) => reaches_a_field(transformer, built),
        ("ReplacementTransformer", _) if is_built_in => transformer
            .items_at("replacements")
            .iter()
            .any(|one| one.get("path").is_some() || replaces_in(one, built)),
        (_, Some(target)) if is_built_in => selects(target, built),
        _ => !built.resources.is_empty(),
    }
}
