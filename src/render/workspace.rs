//! One side's files as documents, with what rendering may use besides.

use std::collections::BTreeSet;
use std::io;
use std::sync::{Arc, LazyLock};

use sha2::{Digest, Sha256};

use super::listed::Listed;
use super::name_index::NameIndex;
use super::programs::{Invocation, ProgramFiles, Programs, RunError, Scratch};
use super::unchecked::{Unchecked, UncheckedKind, span_of, start_of};
use crate::files::{Amendments, Cache, Globs, ReadError, ScannedFile, SharedCache, TreePath};
use crate::install::{install_kind_in, is_about_install, is_report, shape_in};
use crate::kube::object::{deployed, is_deployer_setting, is_plainly_no_setting};
use crate::prefilter::IndexedFiles;
use crate::yaml::{
    Dialect, Node, Source, Span, parse_embedded, parse_except, reads_alike, scan_tokens,
};

/// What the user has said about roots.
#[derive(Default)]
pub struct RenderOptions {
    pub run_helm: bool,
    pub run_commands: bool,
    /// The folders of kustomizations that are deployed although another root builds on them.
    pub roots: BTreeSet<TreePath>,
    pub commands: Vec<Arc<RenderCommand>>,
    /// Those of today's config.
    pub listed: Listed,
    /// The config's path, and how to read the entries of another revision of it.
    pub config: Option<(TreePath, ReadListed)>,
    /// Git is asked for them only if a tree has Flux or Argo CD objects.
    pub remote_urls: Option<RemoteUrls>,
}

/// The URLs of git's remotes.
pub type RemoteUrls = LazyLock<Vec<String>, Box<dyn FnOnce() -> Vec<String> + Send>>;

/// Gives `None` for a config that is not valid.
pub type ReadListed = Box<dyn Fn(Vec<u8>) -> Option<Listed> + Send + Sync>;

/// An item of `commands` in the config.
pub struct RenderCommand {
    pub name: String,
    /// The config that defines it. It runs in that file's folder.
    pub config: TreePath,
    pub inputs: Globs,
    pub run: Vec<String>,
}

/// One side's files, with a cache of their documents and of programs' output.
pub struct Workspace {
    pub files: IndexedFiles,
    pub options: Arc<RenderOptions>,
    pub listed: Listed,
    pub programs: Arc<dyn Programs>,
    /// Whether it is one of the many sides of a history, which have most of their files in common.
    pub is_of_the_past: bool,
    shared: Arc<Shared>,
    /// By folder, the manifests directly in it.
    pub(super) siblings: Cache<Arc<NameIndex>>,
}

/// What every amended copy of a workspace shares. Finding the roots asks for the first three again and again.
#[derive(Default)]
struct Shared {
    documents: SharedCache<Vec<Node>, (TreePath, Dialect)>,
    /// By dialect. `None` for a file that cannot be read.
    settings: [SharedCache<Option<Vec<Node>>>; 2],
    concerns_install: SharedCache<bool>,
    /// What each program printed, by the digest of all that it was given.
    outputs: Cache<Result<Arc<str>, RunError>, [u8; 32]>,
}

impl Workspace {
    pub fn new(
        files: IndexedFiles,
        options: Arc<RenderOptions>,
        programs: Arc<dyn Programs>,
    ) -> Self {
        Self {
            files,
            listed: options.listed.clone(),
            options,
            programs,
            is_of_the_past: false,
            shared: Arc::default(),
            siblings: Cache::default(),
        }
    }

    /// The same files with some replaced.
    pub(super) fn amend(&self, amendments: Amendments) -> Self {
        let own = self.listed_in(&amendments);
        let files = self.files.amend(amendments);
        let mut listed = self.listed.clone();
        if let Some(own) = own {
            listed = own;
            listed.add_missing(&self.listed, |path| files.tree().entry(path).is_some());
        }
        Self {
            listed,
            shared: Arc::clone(&self.shared),
            ..Self::new(files, Arc::clone(&self.options), Arc::clone(&self.programs))
        }
    }

    /// The entries of the config, if it is among these files.
    pub fn listed_in(&self, amendments: &Amendments) -> Option<Listed> {
        let (path, read) = self.options.config.as_ref()?;
        read(amendments.get(path)?.as_ref()?.read().ok()?)
    }

    /// A program runs once for any one input, however many sides and roots have it.
    pub(super) fn run_once(
        &self,
        invocation: &Invocation,
        files: &ProgramFiles,
        prepare: impl FnOnce(&dyn Scratch) -> io::Result<()>,
    ) -> Result<Arc<str>, RunError> {
        let Invocation {
            program,
            arguments,
            folder,
            ..
        } = invocation;
        let mut digest = Sha256::new_with_prefix(format!("{program:?} {arguments:?} {folder}"));
        for (path, content) in files {
            digest.update(format!("\0{path}\0{}\0", content.len()));
            digest.update(content);
        }
        self.shared
            .outputs
            .get_or_make(&digest.finalize().into(), || {
                let scratch = self.programs.scratch()?;
                prepare(&*scratch)?;
                for (path, content) in files {
                    scratch.write(path, &mut content.as_slice())?;
                }
                Ok(scratch.run(invocation)?.into())
            })
    }

    /// The documents of a file, or why there are none to be had.
    pub fn documents(&self, path: &TreePath, dialect: Dialect) -> Result<Vec<Node>, Unchecked> {
        let key = (path.clone(), dialect);
        if let Some(known) = self.shared.documents.get(&key, &self.files) {
            return Ok(known);
        }
        let (files, documents) = (&self.files, self.parse(path, dialect, |_| false)?);
        // Keeping every file would take memory for little, since most are parsed only for their own root.
        let is_read_often = (path.is_kustomization() || files.mentions_deployer(path))
            && !files.names_install_kind(path);
        if (is_read_often || self.is_of_the_past) && files.is_regular(path) {
            self.shared.documents.keep(&key, &documents, files, [path]);
        }
        Ok(documents)
    }

    /// The Flux and Argo CD objects of a file, and those that they can refer to.
    pub fn deployer_settings(&self, path: &TreePath, dialect: Dialect) -> Vec<Node> {
        self.readable_settings(path, dialect).unwrap_or_default()
    }

    fn readable_settings(&self, path: &TreePath, dialect: Dialect) -> Option<Vec<Node>> {
        self.shared.settings[dialect as usize].of_file(path, &self.files, || {
            // Such a file is read in both dialects, which seldom disagree.
            if dialect == Dialect::Kubectl
                && let Some(other) = self.readable_settings(path, Dialect::Kustomize)
                && self.files.has_text(path, |text| reads_alike(text, &other))
            {
                return Some(other);
            }
            let documents = self.parse(path, dialect, is_plainly_no_setting).ok()?;
            Some(deployed(documents).filter(is_deployer_setting).collect())
        })
    }

    fn parse(
        &self,
        path: &TreePath,
        dialect: Dialect,
        is_left_out: fn(&str) -> bool,
    ) -> Result<Vec<Node>, Unchecked> {
        let unreadable = |at: Span, cause: String| {
            if self.files.names_install_kind(path) {
                return Unchecked::new(UncheckedKind::Invalid, at, cause);
            }
            let cause = format!("{path} cannot be read: {cause}");
            Unchecked::new(UncheckedKind::Fails, at, cause)
        };
        let source = self
            .files
            .source(path)
            .map_err(|error| unreadable(start_of(path), error.to_string()))?;
        if let Some(obstacle) = self.obstacle(path) {
            return Err(obstacle);
        }
        let template = |marker: Span| {
            Unchecked::new(
                UncheckedKind::Template,
                install_kind_in(&source).unwrap_or(marker),
                "the file is a template",
            )
        };
        if let Some(marker) = template_marker(path, &source) {
            return Err(template(marker));
        }
        parse_except(&source, dialect, is_left_out).map_err(|error| {
            // Quotes inside a quoted action, as in "{{ include "name" . }}", hide it from the search above.
            let line = source.line(error.span.start().line - 1);
            if line.contains("\"{{") || line.contains("'{{") {
                template(error.span)
            } else {
                unreadable(error.span, error.cause)
            }
        })
    }

    /// The objects that a file deploys; none if it cannot be read.
    pub fn objects(&self, path: &TreePath, dialect: Dialect) -> impl Iterator<Item = Node> + use<> {
        deployed(self.documents(path, dialect).unwrap_or_default())
    }

    /// Why nothing can be known of a manifest's content, if the scan could tell.
    pub fn obstacle(&self, path: &TreePath) -> Option<Unchecked> {
        if let Some(ScannedFile {
            summary: Err(error),
            ..
        }) = self.files.scanned(path)
        {
            return Some(Unchecked::unreadable(path, error));
        }
        let cause = "it is not UTF-8 text; it may be encrypted, behind a git filter, or a pointer of Git LFS";
        self.files
            .is_opaque(path)
            .then(|| Unchecked::unreadable(path, cause))
    }

    /// Whether the file is there, and cannot be opened.
    pub fn is_locked(&self, path: &TreePath) -> bool {
        let error = self
            .files
            .scanned(path)
            .and_then(|file| file.summary.as_ref().err());
        error.is_some_and(|error| matches!(**error, ReadError::Io(_)))
    }

    /// Whether a rule may have something to say about the file itself.
    pub fn concerns_install(&self, path: &TreePath) -> bool {
        let (files, known) = (&self.files, &self.shared.concerns_install);
        files.may_concern_install(path)
            && known.of_file(path, files, || self.is_about_install(path))
    }

    fn is_about_install(&self, path: &TreePath) -> bool {
        let is_own_report =
            !path.has_extension(&["yaml", "yml"]) && self.files.has_text(path, is_report);
        if is_own_report {
            return false;
        }
        if self.files.names_install_kind(path) {
            return true;
        }
        match self.documents(path, Dialect::Kubectl) {
            Ok(documents) if documents.iter().any(Node::is_collection) => {
                deployed(documents).any(|object| is_about_install(&object))
            }
            _ => self.files.has_text(path, |text| shape_in(text).is_some()),
        }
    }
}

fn template_marker(path: &TreePath, source: &Arc<Source>) -> Option<Span> {
    let text = source.text();
    if path.has_template_suffix() {
        return Some(source.span(0..0));
    } else if !["{{", "{%", "%{"]
        .iter()
        .any(|marker| text.contains(marker))
    {
        return None;
    }
    let marker = scan_tokens(text).template_marker?;
    Some(source.span(marker..marker + 2))
}

/// The documents in a string, such as an inline patch. Older Flux objects give a patch as YAML instead.
pub fn embedded_documents(inline: &Node, dialect: Dialect) -> Result<Vec<Node>, Unchecked> {
    let Some(text) = inline.as_str() else {
        return Ok(vec![inline.clone()]);
    };
    let host = inline
        .origin
        .span
        .clone()
        .unwrap_or_else(|| span_of(inline));
    parse_embedded(text, &host, dialect).map_err(|error| {
        Unchecked::new(
            UncheckedKind::Fails,
            error.span,
            format!("the inline YAML cannot be read: {}", error.cause),
        )
    })
}
