//! The generators of an ApplicationSet that can be expanded offline (`list.go`, `git.go`, `matrix.go` and `merge.go`
//! in `applicationset/generators`).

use std::collections::{BTreeSet, HashMap};

use super::parameters::{fill, parameter};
use crate::files::TreePath;
use crate::kube::object::is_ordinary;
use crate::kube::template::is_on;
use crate::render::patterns::{as_glob, matching_files, matching_folders};
use crate::render::{DeployerContext, Inputs, Unchecked, Use, Workspace};
use crate::yaml::{Dialect, Node};

pub const MAX_APPLICATIONS: usize = 2_000;

/// The parameters of one Application.
#[derive(Clone, Default)]
pub struct Element {
    pub parameters: Node,
    /// The files that they were read from.
    pub files: Vec<TreePath>,
    /// Whether it has more parameters, which only Argo CD can work out.
    pub is_partial: bool,
}

impl Element {
    fn new(parameters: Node) -> Self {
        Self {
            parameters,
            ..Self::default()
        }
    }

    /// Takes over the parameters of `other`.
    fn add(&mut self, other: &Self) {
        for (key, value) in other.parameters.entries() {
            *self.parameters.slot(key) = value.clone();
        }
        self.files.extend_from_slice(&other.files);
        self.is_partial |= other.is_partial;
    }

    /// A generator's `values` may use its other parameters (`applicationset/generators/value_interpolation.go`).
    fn add_values(&mut self, settings: &Node) {
        let mut values = settings.get("values").cloned().unwrap_or_default();
        fill(&mut values, &self.parameters);
        for (key, value) in values.entries() {
            *self.parameters.slot(&format!("values.{key}")) = value.clone();
        }
    }

    /// A label selector over the parameters (`Transform` in `applicationset/generators/generator_spec_processor.go`).
    fn may_match(&self, selector: &Node) -> bool {
        let holds = |key: &str, operator: &str, values: &[Node]| {
            let Some(own) = parameter(&self.parameters, key) else {
                return self.is_partial || matches!(operator, "NotIn" | "DoesNotExist");
            };
            let is_listed = values
                .iter()
                .any(|value| value.spelling().as_deref() == Some(&own));
            match operator {
                _ if own.contains("{{") => true,
                "In" => is_listed,
                "NotIn" => !is_listed,
                _ => operator != "DoesNotExist",
            }
        };
        let mut expressions = selector.items_at("matchExpressions").iter();
        let mut labels = selector.entries_at("matchLabels");
        labels.all(|(key, value)| holds(key, "In", std::slice::from_ref(value)))
            && expressions.all(|one| {
                let [key, operator] =
                    ["key", "operator"].map(|part| one.str_at(part).unwrap_or_default());
                holds(key, operator, one.items_at("values"))
            })
    }
}

/// A generator that needs the cluster or the network gives one partial element, so whatever else the template takes
/// from it stays a placeholder.
pub fn expand(
    context: &DeployerContext,
    generator: &Node,
    inputs: &mut Inputs,
) -> Result<Vec<Element>, Unchecked> {
    let is_ours = |git: &&Node| {
        git.str_at("repoURL")
            .and_then(|url| context.catalog.is_ours(url))
            != Some(false)
    };
    let mut elements = if let Some(list) = generator.at("list.elements")
        && generator.at("list.elementsYaml").is_none()
    {
        list.items().iter().cloned().map(Element::new).collect()
    } else if let Some(git) = generator.get("git").filter(is_ours) {
        from_git(context.workspace, git, inputs)?
    } else if let [first, second] = generator.items_at("matrix.generators") {
        matrix(context, first, second, inputs)?
    } else if let Some(settings) = generator.get("merge") {
        merge(context, settings, inputs)?
    } else {
        let mut element = Element {
            is_partial: true,
            ..Element::default()
        };
        generator
            .children()
            .for_each(|settings| element.add_values(settings));
        vec![element]
    };
    if elements.len() > MAX_APPLICATIONS {
        return Err(too_many(generator));
    }
    if let Some(selector) = generator.get("selector") {
        elements.retain(|element| element.may_match(selector));
    }
    Ok(elements)
}

/// A later generator overrides the elements of the first that have the same `mergeKeys` (`merge.go`).
fn merge(
    context: &DeployerContext,
    settings: &Node,
    inputs: &mut Inputs,
) -> Result<Vec<Element>, Unchecked> {
    let mut lists = Vec::new();
    for generator in settings.items_at("generators") {
        lists.push(expand(context, generator, inputs)?);
    }
    if lists.iter().flatten().any(|element| element.is_partial) {
        let files = lists
            .into_iter()
            .flatten()
            .flat_map(|element| element.files)
            .collect();
        return Ok(vec![Element {
            files,
            is_partial: true,
            ..Element::default()
        }]);
    }
    let identity = |element: &Element| {
        let keys = settings
            .items_at("mergeKeys")
            .iter()
            .filter_map(Node::as_str);
        Vec::from_iter(keys.map(|key| parameter(&element.parameters, key)))
    };
    let mut lists = lists.into_iter();
    let mut merged = lists.next().unwrap_or_default();
    let positions: HashMap<_, usize> = merged.iter().map(identity).zip(0..).collect();
    for later in lists.flatten() {
        if let Some(&position) = positions.get(&identity(&later)) {
            merged[position].add(&later);
        }
    }
    Ok(merged)
}

pub fn too_many(at: &Node) -> Unchecked {
    Unchecked::unapplied(
        at,
        format!("the generators go past the limit of {MAX_APPLICATIONS} Applications"),
    )
}

/// The second generator may use the parameters of the first.
fn matrix(
    context: &DeployerContext,
    first: &Node,
    second: &Node,
    inputs: &mut Inputs,
) -> Result<Vec<Element>, Unchecked> {
    let mut combined = Vec::new();
    for outer in expand(context, first, inputs)? {
        let mut second = second.clone();
        fill(&mut second, &outer.parameters);
        for mut inner in expand(context, &second, inputs)? {
            inner.add(&outer);
            combined.push(inner);
        }
        if combined.len() > MAX_APPLICATIONS {
            return Err(too_many(first));
        }
    }
    Ok(combined)
}

fn from_git(
    workspace: &Workspace,
    git: &Node,
    inputs: &mut Inputs,
) -> Result<Vec<Element>, Unchecked> {
    let found = |key: &str, find: &dyn Fn(&str) -> Vec<TreePath>| {
        let (excluded, included): (Vec<&Node>, Vec<&Node>) = git
            .items_at(key)
            .iter()
            .partition(|item| is_on(item, "exclude"));
        let all = |items: Vec<&Node>| -> BTreeSet<TreePath> {
            // What an unknown parameter stands for may be any name.
            items
                .iter()
                .filter_map(|item| item.str_at("path"))
                .flat_map(|path| find(&as_glob(path)))
                .collect()
        };
        &all(included) - &all(excluded)
    };
    let mut elements = Vec::new();
    for folder in found("directories", &|pattern| {
        matching_folders(workspace, pattern).into_iter().collect()
    }) {
        elements.push(located(git, Node::empty_map(), &folder, None));
    }
    // By default these are found with `git ls-files`, whose `*` crosses folders (`LsFiles` in `util/git/client.go`).
    for file in found("files", &|pattern| matching_files(workspace, pattern, true)) {
        inputs.add(&file, Use::Context);
        for document in workspace.documents(&workspace.files.real_path(&file), Dialect::Kubectl)? {
            // A commit that edits only such objects is never scanned, so they must not steer a root.
            if is_ordinary(&document) {
                return Err(Unchecked::unapplied(
                    &document,
                    "parameters from an ordinary Kubernetes object are not followed",
                ));
            }
            for parameters in if document.is_list() {
                document.items().to_vec()
            } else {
                vec![document]
            } {
                elements.push(located(git, parameters, &file.parent(), Some(&file)));
            }
        }
    }
    Ok(elements)
}

/// Adds the parameters that say where an element was found, in both of Argo CD's template languages.
fn located(
    git: &Node,
    mut parameters: Node,
    folder: &TreePath,
    file: Option<&TreePath>,
) -> Element {
    let prefix = git
        .text_at("pathParamPrefix")
        .map_or("path".into(), |prefix| format!("{prefix}.path"));
    let normalised = |name: &str| {
        name.to_lowercase().replace(
            |character: char| !character.is_ascii_alphanumeric() && character != '.',
            "-",
        )
    };
    let mut set = |name: String, value: &str| *parameters.slot(&name) = value.into();
    set(prefix.clone(), folder.as_str());
    set(format!("{prefix}.path"), folder.as_str());
    for (key, name) in [
        ("basename", Some(folder.file_name())),
        ("filename", file.map(TreePath::file_name)),
    ] {
        if let Some(name) = name {
            set(format!("{prefix}.{key}"), name);
            set(format!("{prefix}.{key}Normalized"), &normalised(name));
        }
    }
    for (index, segment) in folder.as_str().split('/').enumerate() {
        set(format!("{prefix}[{index}]"), segment);
        set(format!("index .{prefix}.segments {index}"), segment);
    }
    let mut element = Element::new(parameters);
    element.files.extend(file.cloned());
    element.add_values(git);
    element
}
