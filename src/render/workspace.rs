//! One side's files, with each file parsed and each base built at most once.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::gap::{Unchecked, UncheckedKind, operator_kind, start_of};
use super::kustomize::Built;
use super::recipe::Kustomization;
use crate::source::{Amendments, Files, ReadError, Selection, paths};
use crate::yaml::{Dialect, Node, Source, Span, parse, scan_tokens};

/// What the user has said about roots. Paths are those of the tree.
#[derive(Default)]
pub struct Options {
    pub run_helm: bool,
    /// Kustomizations that are deployed although another root builds on them.
    pub roots: Vec<String>,
    pub charts: Vec<ChartUse>,
}

pub struct ChartUse {
    pub chart: String,
    pub values: Vec<String>,
}

pub struct Workspace {
    pub files: Files,
    pub options: Arc<Options>,
    /// Shared with amended copies, which use it for the files that they did not amend.
    recipes: Arc<Memo<Arc<str>, Arc<Kustomization>>>,
    own_recipes: Memo<Arc<str>, Arc<Kustomization>>,
    /// Whether a file came or went, so that a kustomization's paths may lead elsewhere.
    is_reshaped: bool,
    pub(super) bases: Memo<String, Arc<Built>>,
}

/// Two threads may both work out a missing value; the results are the same.
pub(super) struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq + Clone, V: Clone> Memo<K, V> {
    pub fn get_or_try<E>(&self, key: &K, make: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        let known = self.lock().get(key).cloned();
        known.map_or_else(|| make().inspect(|value| drop(self.lock().insert(key.clone(), value.clone()))), Ok)
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Workspace {
    pub fn new(files: Files, options: Arc<Options>) -> Self {
        let (recipes, own_recipes, bases) = Default::default();
        Self { files, options, recipes, own_recipes, bases, is_reshaped: false }
    }

    /// The same files with some replaced.
    pub fn amend(&self, amendments: Amendments, selection: &Selection) -> Self {
        let touched: Vec<String> = amendments.keys().cloned().collect();
        let files = self.files.amend(amendments, selection);
        let is_reshaped = self.is_reshaped
            || touched.iter().any(|path| files.locate(path).ok() != self.files.locate(path).ok());
        Self {
            recipes: Arc::clone(&self.recipes),
            is_reshaped,
            ..Self::new(files, Arc::clone(&self.options))
        }
    }

    pub(super) fn recipe(&self, file: &Arc<str>) -> Arc<Kustomization> {
        let memo =
            if self.is_reshaped || self.files.is_amended(file) { &self.own_recipes } else { &self.recipes };
        let read = || Ok::<_, std::convert::Infallible>(Arc::new(Kustomization::read(self, file)));
        memo.get_or_try(file, read).unwrap_or_else(|never| match never {})
    }

    /// The documents of a file, or why there are none to be had.
    pub fn documents(&self, path: &str, dialect: Dialect) -> Result<Vec<Node>, Unchecked> {
        let unreadable = |at: Span, cause: String| {
            if self.files.marks(path).operator {
                Unchecked::new(UncheckedKind::Invalid, at, cause)
            } else {
                Unchecked::new(UncheckedKind::Fails, at, format!("{path} cannot be read: {cause}"))
            }
        };
        let source = self
            .files
            .source(path)
            .map_err(|error: ReadError| unreadable(start_of(path), error.to_string()))?;
        let template = |marker: Span| {
            Unchecked::new(
                UncheckedKind::Template,
                operator_kind(&source).unwrap_or(marker),
                "the file is a template",
            )
        };
        if let Some(marker) = template_marker(&source) {
            return Err(template(marker));
        }
        parse(&source, dialect).map_err(|error| {
            // Quotes inside a quoted action, as in "{{ include "name" . }}", hide it from the search above.
            let line = source.line(error.span.start().line - 1);
            if line.contains("\"{{") || line.contains("'{{") {
                template(error.span)
            } else {
                unreadable(error.span, error.cause)
            }
        })
    }
}

fn template_marker(source: &Arc<Source>) -> Option<Span> {
    if paths::has_template_suffix(source.path()) {
        return Some(source.span(0..0));
    }
    let text = source.text();
    let marker =
        (text.contains("{{") || text.contains("{%")).then(|| scan_tokens(text).template_marker)??;
    Some(source.span(marker..marker + 2))
}
