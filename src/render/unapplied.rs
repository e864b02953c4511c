//! The features that our renderer does not apply, and whether each could change an IstioOperator.

use super::gap::Unchecked;
use super::kustomize::Built;
use super::patches::embedded;
use super::recipe::{Kustomization, Target, is_inline};
use super::selector::Selector;
use super::workspace::Workspace;
use crate::kube::object::{self, OPERATOR_KIND};
use crate::kube::template::is_truthy;
use crate::yaml::{Dialect, Node};

/// Built-in transformers that reach no field of an IstioOperator that is judged.
const HARMLESS: [&str; 5] = [
    "LabelTransformer",
    "ImageTagTransformer",
    "ReplicaCountTransformer",
    "HashTransformer",
    "SortOrderTransformer",
];

/// Notes generators, whose objects we cannot see.
pub fn note_sources(recipe: &Kustomization, built: &mut Built) {
    for key in ["helmCharts", "helmChartInflationGenerator", "generators"] {
        let Some(source) = recipe.settings.get(key).filter(|source| is_truthy(source)) else { continue };
        let gap = Unchecked::unapplied(source, format!("`{key}` is not run"));
        // Without `--enable-helm`, which we cannot know of, the whole build fails.
        if key != "generators" && !built.resources.is_empty() {
            built.note(gap.clone());
        }
        built.unseen.get_or_insert(gap);
    }
}

/// Fails if a replacement, transformer or schema could change one of the IstioOperators gathered so far.
pub fn check_transformers(
    workspace: &Workspace,
    recipe: &Kustomization,
    built: &Built,
) -> Result<(), Unchecked> {
    let settings = &recipe.settings;
    let has_operator = built.resources.iter().any(|resource| object::is_operator(&resource.object));
    if !has_operator && built.unseen.is_none() {
        return Ok(());
    }
    let refuse = |at: &Node, what: &str| {
        Err(Unchecked::unapplied(at, format!("{what} could change the IstioOperator, and is not applied")))
    };
    if let Some(schema) = settings.at("openapi.path").filter(|_| has_operator) {
        return refuse(schema, "an `openapi` schema");
    }
    if let Some(replacement) = settings.items_at("replacements").iter().find(|one| replaces_in(one, built)) {
        return refuse(replacement, "a replacement");
    }
    for inline in settings.items_at("transformers").iter().filter(|entry| is_inline(entry)) {
        if embedded(inline, Dialect::Kustomize)?.iter().any(|transformer| transforms(transformer, built)) {
            return refuse(inline, "a transformer");
        }
    }
    for (key, reference) in &recipe.extras {
        let documents = match &reference.target {
            _ if !matches!(*key, "replacements" | "transformers" | "configurations") => continue,
            Target::File(path) => workspace.documents(path, Dialect::Kustomize)?,
            Target::Broken(..) => return Err(reference.unusable("there")),
            _ if has_operator => return refuse(&reference.written, "a folder of transformers"),
            _ => continue,
        };
        let reaches = |document: &Node| match *key {
            "replacements" => {
                std::iter::once(document).chain(document.items()).any(|one| replaces_in(one, built))
            }
            "transformers" => transforms(document, built),
            _ => names_operator_fields(document),
        };
        if documents.iter().any(reaches) {
            return refuse(&reference.written, &format!("this item of `{key}`"));
        }
    }
    Ok(())
}

fn selects(target: &Node, built: &Built) -> bool {
    let names_operator = target.str_at("kind").is_some_and(|kind| kind.contains(OPERATOR_KIND));
    let is_hit = |selector: Selector| built.resources.iter().any(|resource| selector.matches(resource));
    (names_operator && built.unseen.is_some()) || Selector::new(target).map_or(names_operator, is_hit)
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
    match (transformer.str_at("kind").unwrap_or_default(), transformer.get("target")) {
        (kind, _) if is_built_in && HARMLESS.contains(&kind) => names_operator_fields(transformer),
        ("ReplacementTransformer", _) if is_built_in => transformer
            .items_at("replacements")
            .iter()
            .any(|one| one.get("path").is_some() || replaces_in(one, built)),
        (_, Some(target)) if is_built_in => selects(target, built),
        _ => !built.resources.is_empty(),
    }
}

fn names_operator_fields(config: &Node) -> bool {
    let words = [OPERATOR_KIND, "spec/components", "spec/values"];
    config.descendants().filter_map(Node::as_str).any(|text| words.iter().any(|word| text.contains(word)))
}

/// A whole IstioOperator inside another object, as in a HelmRelease's values. What becomes of it is that object's business.
pub fn embedded_operator(object: &Node) -> Option<Unchecked> {
    if object::is_operator(object) {
        return None;
    }
    let inner = object
        .descendants()
        .skip(1)
        .find(|node| object::is_operator(node) && node.get("spec").is_some_and(Node::is_map))?;
    let outer = object.str_at("kind").map_or("another document".into(), |kind| format!("a {kind}"));
    Some(Unchecked::unapplied(inner.get("kind")?, format!("it is embedded in {outer}")))
}
