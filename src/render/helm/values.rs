//! The layers of a release's values, merged as Helm merges them (`MergeValues` in `pkg/cli/values/options.go` of helm/helm).

use super::release::{HelmRelease, HelmValues};
use super::set_flag;
use crate::files::{Located, ReadError, TreePath};
use crate::kube::template::is_placeholder;
use crate::render::unchecked::span_of;
use crate::render::{Unchecked, UncheckedKind, Workspace, start_of};
use crate::secret;
use crate::yaml::{
    Dialect, Node, ParseError, Span, parse, parse_embedded, parse_rendered, parse_template,
    scan_tokens,
};

/// The values that a chart is given.
pub struct MergedValues {
    pub values: Node,
    /// The parts that are not known here.
    pub unseen: Vec<Unchecked>,
}

impl MergedValues {
    /// With a wrapper chart's own values as the first layer.
    pub fn of(workspace: &Workspace, release: &HelmRelease) -> Result<Self, Unchecked> {
        let mut merged = Self {
            values: Node::empty_map(),
            unseen: Vec::new(),
        };
        if !release.chart.is_remote && !release.drops_defaults {
            merged.add_file(workspace, &release.chart.folder.child("values.yaml"), true)?;
        }
        for layer in &release.values {
            match layer {
                HelmValues::File(path) => {
                    merged.add_file(workspace, path, release.skips_missing_values)?
                }
                HelmValues::TemplateFile(path) => {
                    let source = workspace
                        .files
                        .source(&workspace.files.real_path(path))
                        .map_err(|error| Unchecked::unreadable(path, error))?;
                    merged.add_template(&source.span(0..source.text().len()))?;
                }
                HelmValues::Inline(inline) => merged.add_inline(inline)?,
                HelmValues::Template(text) => merged.add_template(text)?,
                HelmValues::Set {
                    assignment,
                    as_string,
                    at,
                } => set_flag::apply(&mut merged.values, assignment, *as_string, at)?,
                HelmValues::Unseen(unchecked) => merged.unseen.push(unchecked.clone()),
            }
        }
        Ok(merged)
    }

    fn add_file(
        &mut self,
        workspace: &Workspace,
        path: &TreePath,
        may_be_missing: bool,
    ) -> Result<(), Unchecked> {
        let real = match workspace.files.locate(path) {
            Ok(Located::File(real)) => real,
            Err(ReadError::Missing) if may_be_missing => return Ok(()),
            Ok(Located::Folder(_)) | Err(ReadError::Missing) => {
                return Err(Unchecked::new(
                    UncheckedKind::Fails,
                    start_of(path),
                    format!("there is no values file {path}"),
                ));
            }
            Err(error) => return Err(Unchecked::unreadable(path, error)),
        };
        if let Some(obstacle) = workspace.obstacle(&real) {
            self.unseen.push(obstacle);
            return Ok(());
        }
        let source = workspace
            .files
            .source(&real)
            .map_err(|error| Unchecked::unreadable(path, error))?;
        let text = source.text();
        if real.has_template_suffix()
            || (text.contains('{') && scan_tokens(text).template_marker.is_some())
        {
            return self.add_template(&source.span(0..text.len()));
        }
        let mut documents = parse(&source, Dialect::Kubectl).map_err(unparsable)?;
        // helm-secrets decrypts such a file, and drops this record.
        for document in documents
            .iter_mut()
            .filter(|document| document.at("sops.mac").is_some())
        {
            document.remove("sops");
        }
        self.add_documents(documents)
    }

    fn add_inline(&mut self, inline: &Node) -> Result<(), Unchecked> {
        let (Some(text), Some(host)) = (inline.as_str(), &inline.origin.span) else {
            return self.add_documents(vec![inline.clone()]);
        };
        if secret::is_in_text(text) && text.lines().count() == 1 {
            // The parser's words could quote the secret.
            let documents = parse_rendered(&secret::reveal_text(text), host, Dialect::Kubectl)
                .map_err(|_| {
                    Unchecked::new(
                        UncheckedKind::InvalidValues,
                        host.clone(),
                        "these secret values are not valid YAML",
                    )
                })?;
            return self.add_documents(documents.iter().map(secret::conceal).collect());
        } else if text.contains("{{") && scan_tokens(text).template_marker.is_some() {
            return self.add_template(host);
        }
        self.add_documents(parse_embedded(text, host, Dialect::Kubectl).map_err(unparsable)?)
    }

    fn add_template(&mut self, text: &Span) -> Result<(), Unchecked> {
        let unseen = |at| {
            Unchecked::new(
                UncheckedKind::UnseenValues,
                at,
                "a template decides what these values are",
            )
        };
        match parse_template(text, Dialect::Kubectl) {
            Ok((documents, None)) => return self.add_documents(documents),
            // The branches of a condition often set the same key.
            Ok((documents, Some(left_out))) => {
                self.unseen.push(unseen(left_out));
                return self.add_documents(
                    documents
                        .iter()
                        .filter(|document| document.is_map())
                        .map(without_duplicates)
                        .collect(),
                );
            }
            Err(error)
                if ["{{", "${", "%{"]
                    .iter()
                    .any(|action| text.text().contains(action)) =>
            {
                self.unseen.push(unseen(error.span))
            }
            Err(error) => return Err(unparsable(error)),
        }
        Ok(())
    }

    fn add_documents(&mut self, documents: Vec<Node>) -> Result<(), Unchecked> {
        for document in documents {
            if is_placeholder(&document) {
                self.unseen.push(Unchecked::new(
                    UncheckedKind::UnseenValues,
                    span_of(&document),
                    "these values are a placeholder",
                ));
            } else if document.is_map() {
                lay(&mut self.values, &document);
            } else {
                return Err(Unchecked::new(
                    UncheckedKind::InvalidValues,
                    span_of(&document),
                    "values must be a mapping",
                ));
            }
        }
        Ok(())
    }
}

fn unparsable(error: ParseError) -> Unchecked {
    Unchecked::new(UncheckedKind::InvalidValues, error.span, error.cause)
}

fn without_duplicates(node: &Node) -> Node {
    if !node.is_map() {
        return node.clone();
    }
    Node::map(
        node.entries()
            .map(|(key, child)| (key.clone(), without_duplicates(child))),
    )
    .with_origin(node.origin.clone())
}

/// Mappings merge, and anything else replaces. The result remembers the lists and the duplicate keys that were lost.
pub(super) fn lay(base: &mut Node, over: &Node) {
    if !base.is_map() || !over.is_map() || base.is_empty() {
        return base.clone_from(over);
    }
    for (key, value) in over.entries() {
        if value.is_map() {
            lay(base.slot(key), value);
        } else {
            base.replace(key, value.clone());
        }
    }
    base.take_origin_of(over);
}
