//! The generators of an ApplicationSet that can be expanded offline (`list.go`, `git.go` and `matrix.go`
//! in `applicationset/generators`).

use std::collections::BTreeSet;

use super::parameters::{fill, matching_files, matching_folders};
use crate::files::TreePath;
use crate::kube::object::is_ordinary;
use crate::kube::template::is_on;
use crate::render::{DeployerContext, Inputs, Unchecked, Use, Workspace};
use crate::yaml::{Dialect, Node};

pub const MAX_APPLICATIONS: usize = 2_000;

/// The parameters of one Application.
#[derive(Clone, Default)]
pub struct Element {
    pub parameters: Node,
    /// The files that they were read from.
    pub files: Vec<TreePath>,
}

/// A generator that needs the cluster or the network gives one element with no parameters, so whatever
/// the template takes from it stays a placeholder.
pub fn expand(
    context: &DeployerContext,
    generator: &Node,
    inputs: &mut Inputs,
) -> Result<Vec<Element>, Unchecked> {
    let element = |parameters: &Node| Element {
        parameters: parameters.clone(),
        files: Vec::new(),
    };
    if let Some(own) = generator
        .children()
        .find_map(|settings| settings.at("template.spec.source"))
        && own.children().any(|value| !value.is_empty())
    {
        return Err(Unchecked::unapplied(
            own,
            "a generator's own template is not applied",
        ));
    }
    let is_ours = |git: &&Node| {
        git.str_at("repoURL")
            .and_then(|url| context.catalog.is_ours(url))
            != Some(false)
    };
    let mut elements = if let Some(list) = generator.at("list.elements")
        && generator.at("list.elementsYaml").is_none()
    {
        list.items().iter().map(element).collect()
    } else if let Some(git) = generator.get("git").filter(is_ours) {
        from_git(context.workspace, git, inputs)?
    } else if let [first, second] = generator.items_at("matrix.generators") {
        matrix(context, first, second, inputs)?
    } else {
        vec![element(&Node::empty_map())]
    };
    if elements.len() > MAX_APPLICATIONS {
        return Err(too_many(generator));
    }
    if let Some(selector) = generator.get("selector") {
        if selector.get("matchExpressions").is_some() {
            return Err(Unchecked::unapplied(
                selector,
                "a selector's `matchExpressions` are not applied",
            ));
        }
        let fits = |element: &Element| {
            selector.entries_at("matchLabels").all(|(key, value)| {
                element
                    .parameters
                    .get(key)
                    .is_none_or(|own| own.text() == value.text())
            })
        };
        elements.retain(fits);
    }
    Ok(elements)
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
            for (key, value) in outer.parameters.entries() {
                *inner.parameters.slot(key) = value.clone();
            }
            inner.files.extend_from_slice(&outer.files);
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
    for file in found("files", &|pattern| matching_files(workspace, pattern)) {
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

/// `text` with a wildcard for each `{{ ... }}`.
pub fn as_glob(text: &str) -> String {
    let (mut glob, mut rest) = (String::new(), text);
    while let Some((before, open)) = rest.split_once("{{")
        && let Some((_, after)) = open.split_once("}}")
    {
        glob += before;
        if !before.is_empty() || !glob.ends_with('*') {
            glob.push('*');
        }
        rest = after;
    }
    glob + rest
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
    let mut values = git.get("values").cloned().unwrap_or_default();
    fill(&mut values, &parameters);
    for (key, value) in values.entries() {
        *parameters.slot(&format!("values.{key}")) = value.clone();
    }
    Element {
        parameters,
        files: file.into_iter().cloned().collect(),
    }
}
