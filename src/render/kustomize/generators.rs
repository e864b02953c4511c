//! `configMapGenerator` and `secretGenerator` (`api/kv/kv.go`, and `AbsorbAll` in
//! `api/resmap/reswrangler.go`). The hash that ends a generated name is left out: kustomize adds it last,
//! and rewrites the references to match.

use std::ops::Range;

use super::metadata::set_pairs;
use super::reference::Reference;
use super::resource::{BuildScope, Built, Resource};
use crate::files::TreePath;
use crate::prefilter::IndexedFiles;
use crate::render::{Inputs, Unchecked, Use, Workspace};
use crate::yaml::{Node, Origin};

/// One item of `configMapGenerator` or `secretGenerator`.
#[derive(Clone)]
pub struct Generator {
    kind: &'static str,
    entry: Node,
    /// Each with its key; `None` for a file of `KEY=value` lines.
    files: Vec<(Option<String>, Reference)>,
}

impl Generator {
    pub fn all(
        files: &IndexedFiles,
        folder: &TreePath,
        settings: &Node,
        inputs: &mut Inputs,
    ) -> Vec<Self> {
        let mut generators = Vec::new();
        for (key, kind) in [
            ("configMapGenerator", "ConfigMap"),
            ("secretGenerator", "Secret"),
        ] {
            for entry in settings.items_at(key) {
                let mut generator = Self {
                    kind,
                    entry: entry.clone(),
                    files: Vec::new(),
                };
                for path in entry.items_at("envs").iter().chain(entry.get("env")) {
                    generator.files.push((
                        None,
                        Reference::new(files, folder, path, inputs, Use::Resource),
                    ));
                }
                for item in entry.items_at("files") {
                    let text = item.as_str().unwrap_or_default();
                    let (key, path) = text
                        .split_once('=')
                        .unwrap_or((text.rsplit('/').next().unwrap_or(text), text));
                    let path = Node::from(path).with_origin(item.origin.clone());
                    generator.files.push((
                        Some(key.into()),
                        Reference::new(files, folder, &path, inputs, Use::Resource),
                    ));
                }
                generators.push(generator);
            }
        }
        generators
    }

    pub fn name(&self) -> Option<&str> {
        self.entry.str_at("name")
    }

    pub fn run(
        &self,
        workspace: &Workspace,
        focus: BuildScope,
        file: &TreePath,
        built: &mut Built,
    ) -> Result<(), Unchecked> {
        let mut object = Node::map([("apiVersion", Node::from("v1")), ("kind", self.kind.into())])
            .with_origin(self.entry.origin.clone());
        for key in ["name", "namespace"] {
            if let Some(value) = self.entry.get(key) {
                *object.slot("metadata").slot(key) = value.clone();
            }
        }
        if !focus.keeps(&object) {
            return Ok(());
        }
        set_pairs(
            &mut object,
            "metadata.labels",
            self.entry.at("options.labels"),
        );
        set_pairs(
            &mut object,
            "metadata.annotations",
            self.entry.at("options.annotations"),
        );
        let section = if self.kind == "Secret" {
            "stringData"
        } else {
            "data"
        };
        let data = self.data(workspace)?;
        let place = Resource::place(&object);
        let is_same = |other: &&mut Resource| {
            other.object.str_at("kind") == Some(self.kind)
                && (Resource::place(&other.object) == place || other.former.contains(&place))
        };
        match (
            built.resources.iter_mut().find(is_same),
            self.entry.str_at("behavior"),
        ) {
            (Some(earlier), Some("merge")) => set_pairs(&mut earlier.object, section, Some(&data)),
            (Some(earlier), Some("replace")) => *earlier.object.slot(section) = data,
            _ => {
                *object.slot(section) = data;
                built.resources.push(Resource::new(object, file));
            }
        }
        Ok(())
    }

    fn data(&self, workspace: &Workspace) -> Result<Node, Unchecked> {
        let mut data = Node::empty_map();
        for (key, reference) in &self.files {
            let path = reference.file()?;
            let source = workspace
                .files
                .source(path)
                .map_err(|error| Unchecked::unreadable(path, error))?;
            let value = |range: Range<usize>| {
                Node::from(source.slice(range.clone()))
                    .with_origin(Origin::rendered(source.span(range)))
            };
            if let Some(key) = key {
                *data.slot(key) = value(0..source.text().len());
                continue;
            }
            for index in 0..source.line_count() {
                if let Some((name, text)) = source.line(index).trim_start().split_once('=')
                    && !name.starts_with('#')
                {
                    let end = source.line_range(index).end;
                    *data.slot(name) = value(end - text.len()..end);
                }
            }
        }
        for literal in self.entry.items_at("literals") {
            if let Some((name, text)) = literal.as_str().and_then(|pair| pair.split_once('=')) {
                let unquoted = ['"', '\'']
                    .iter()
                    .find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote));
                *data.slot(name) =
                    Node::from(unquoted.unwrap_or(text)).with_origin(literal.origin.derived());
            }
        }
        Ok(data)
    }
}
