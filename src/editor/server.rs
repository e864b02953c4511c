//! The protocol: what each message does, and when diagnostics are pushed.

use std::collections::BTreeMap;
use std::io::{BufRead, Write};
use std::path::PathBuf;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use gen_lsp_types::{
    CodeActionParams, Diagnostic, DidChangeTextDocumentParams, DidOpenTextDocumentParams, Range,
    TextDocumentContentChangeEvent, TextDocumentPositionParams,
};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::folder::{MakeRequest, path_of};
use super::positions::Encoding;
use super::workspace::Workspace;
use super::{actions, completion, diagnostics, transport};
use crate::commands::CachedAudit;
use crate::error::{Error, Result};
use crate::files::{CONFIG_NAME, TreePath};
use crate::finding::Severity;
use crate::output::plan::hover;
use crate::yaml::Source;

/// How often the disk is looked at for a commit, a checkout or another program's edit.
const POLL: Duration = Duration::from_secs(1);
/// Of `MessageType`, and of `TextDocumentSyncKind`.
const ERROR_MESSAGE: u8 = 1;
const WHOLE_DOCUMENTS: u8 = 1;

/// Returns whether the client asked it to shut down before it ended.
pub fn serve(
    make_request: MakeRequest,
    input: impl BufRead + Send + 'static,
    output: impl Write,
) -> Result<bool> {
    let mut server = Server {
        output,
        workspace: Workspace::new(make_request),
        encoding: Encoding::default(),
        published: BTreeMap::new(),
        shown_error: None,
        is_outdated: false,
        is_shut_down: false,
    };
    let (incoming, mut polled) = (transport::incoming(input), Instant::now());
    loop {
        // Keystrokes that arrived during the last piece of work are all taken before the next.
        match incoming.recv_timeout(if server.is_outdated {
            Duration::ZERO
        } else {
            POLL
        }) {
            Ok(Ok(Message::Request(request))) => server.answer(request)?,
            Ok(Ok(Message::Notification(notification))) if notification.method == "exit" => {
                return Ok(server.is_shut_down);
            }
            Ok(Ok(Message::Notification(notification))) => server.note(notification)?,
            Ok(Ok(Message::Response(_))) => {}
            Ok(Err(cause)) => server.log(&cause)?,
            Err(RecvTimeoutError::Disconnected) => return Ok(server.is_shut_down),
            Err(RecvTimeoutError::Timeout) => {
                if polled.elapsed() >= POLL {
                    server.is_outdated |= server.workspace.look_at_disk();
                    polled = Instant::now();
                }
                server.catch_up()?;
            }
        }
    }
}

struct Server<'a, W> {
    output: W,
    workspace: Workspace<'a>,
    encoding: Encoding,
    /// By file, the URI under which its diagnostics were last pushed, and those.
    published: BTreeMap<PathBuf, (String, Vec<Diagnostic>)>,
    shown_error: Option<String>,
    is_outdated: bool,
    is_shut_down: bool,
}

impl<W: Write> Server<'_, W> {
    fn answer(&mut self, Request { id, method, params }: Request) -> Result<()> {
        if method.starts_with("textDocument/") {
            self.catch_up()?;
        }
        let result = match method.as_str() {
            "initialize" => Ok(self.initialize(&params)),
            "shutdown" => {
                self.is_shut_down = true;
                Ok(Json::Null)
            }
            "textDocument/hover" => read(params).map(|at| json!(self.hover(&at))),
            "textDocument/completion" => {
                read(params).map(|at| json!(self.complete(&at).unwrap_or_default()))
            }
            "textDocument/codeAction" => read(params).map(|at: CodeActionParams| {
                let offered = path_of(&at.text_document.uri.0)
                    .and_then(|file| actions::at(&self.workspace, &file, at.range, self.encoding));
                json!(offered.unwrap_or_default())
            }),
            _ => {
                return self.send(Response::new_err(
                    id,
                    ErrorCode::MethodNotFound as i32,
                    format!("{method} is not supported"),
                ));
            }
        };
        self.send(match result {
            Ok(result) => Response::new_ok(id, result),
            Err(cause) => Response::new_err(id, ErrorCode::InvalidParams as i32, cause),
        })
    }

    fn initialize(&mut self, params: &Json) -> Json {
        for uri in uris(&params["workspaceFolders"]) {
            self.workspace.add_folder(uri);
        }
        if let Some(uri) = params["rootUri"]
            .as_str()
            .filter(|_| self.workspace.folders.is_empty())
        {
            self.workspace.add_folder(uri);
        }
        self.encoding = Encoding::chosen(&params["capabilities"]["general"]["positionEncodings"]);
        json!({
            "serverInfo": {"name": "iop-lint", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": self.encoding.name(),
                "textDocumentSync": {"openClose": true, "change": WHOLE_DOCUMENTS, "save": true},
                "hoverProvider": true,
                "completionProvider": {"triggerCharacters": [" "]},
                "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
                "codeActionProvider": {"codeActionKinds": ["quickfix"]},
            },
        })
    }

    fn note(&mut self, Notification { method, params }: Notification) -> Result<()> {
        let uri = params["textDocument"]["uri"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        let workspace = &mut self.workspace;
        let outcome = match method.as_str() {
            "textDocument/didOpen" => read(params).map(|opened: DidOpenTextDocumentParams| {
                workspace.did_open(&uri, opened.text_document.text)
            }),
            "textDocument/didChange" => read(params)
                .and_then(whole_text)
                .map(|text| workspace.did_change(&uri, text)),
            "textDocument/didClose" => {
                path_of(&uri).and_then(|path| workspace.open.remove(&path));
                Ok(())
            }
            "workspace/didChangeWorkspaceFolders" => {
                uris(&params["event"]["removed"]).for_each(|uri| workspace.remove_folder(uri));
                uris(&params["event"]["added"]).for_each(|uri| workspace.add_folder(uri));
                Ok(())
            }
            "initialized" | "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                workspace.rescan();
                Ok(())
            }
            _ => return Ok(()),
        };
        if let Err(cause) = outcome {
            self.log(&cause)?;
        }
        self.is_outdated = true;
        Ok(())
    }

    /// Pushes the diagnostics of each file for which they have changed.
    fn catch_up(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.is_outdated) || self.is_shut_down {
            return Ok(());
        }
        self.workspace.refresh();
        let (workspace, mut files, mut error) = (&self.workspace, BTreeMap::new(), None);
        for folder in workspace.folders.values() {
            let is_its_own = |path: &PathBuf| {
                workspace
                    .folder_of(path)
                    .is_none_or(|inner| inner.location == folder.location)
            };
            let found = folder
                .audit
                .iter()
                .flat_map(|audit| diagnostics::by_file(audit, self.encoding));
            files.extend(found.filter(|(path, _)| is_its_own(path)));
            let Some(text) = folder.error() else { continue };
            for config in workspace
                .open
                .keys()
                .filter(|path| path.ends_with(CONFIG_NAME) && is_its_own(path))
            {
                files
                    .entry(config.clone())
                    .or_default()
                    .push(diagnostics::new(
                        Range::default(),
                        Severity::Error,
                        text.clone(),
                    ));
            }
            error.get_or_insert(text);
        }
        // While the config is being typed, each keystroke would raise a message of its own.
        if error != self.shown_error
            && !workspace
                .folders
                .values()
                .any(|folder| folder.is_typing_settings())
        {
            if let Some(text) = &error {
                self.notify(
                    "window/showMessage",
                    json!({"type": ERROR_MESSAGE, "message": format!("iop-lint: {text}")}),
                )?;
            }
            self.shown_error = error;
        }
        let mut stale = std::mem::take(&mut self.published);
        for (path, diagnostics) in files {
            let Some(uri) = self.workspace.uri_of(&path) else {
                continue;
            };
            if stale
                .remove(&path)
                .is_none_or(|(_, known)| known != diagnostics)
            {
                self.notify(
                    "textDocument/publishDiagnostics",
                    json!({"uri": uri, "diagnostics": diagnostics}),
                )?;
            }
            self.published.insert(path, (uri, diagnostics));
        }
        for (uri, _) in stale.into_values() {
            self.notify(
                "textDocument/publishDiagnostics",
                json!({"uri": uri, "diagnostics": []}),
            )?;
        }
        Ok(())
    }

    /// The open file of the tree that a request is about, and the offset in it.
    fn locate(
        &self,
        at: &TextDocumentPositionParams,
    ) -> Option<(&CachedAudit, TreePath, &Source, usize)> {
        let file = path_of(&at.text_document.uri.0)?;
        let audit = self.workspace.folder_of(&file)?.audit.as_ref()?;
        let source = &self.workspace.open.get(&file)?.source;
        Some((
            audit,
            audit.places().in_tree(&file)?,
            source,
            self.encoding.offset(source, at.position),
        ))
    }

    fn hover(&self, at: &TextDocumentPositionParams) -> Option<Json> {
        let (audit, path, _, offset) = self.locate(at)?;
        let table = hover(&audit.plans_at(&path, offset).ok()?)?;
        Some(json!({"contents": {"kind": "markdown", "value": table}}))
    }

    fn complete(&self, at: &TextDocumentPositionParams) -> Option<Vec<Json>> {
        let (audit, path, source, offset) = self.locate(at)?;
        completion::at(audit, &path, source, offset)
    }

    fn log(&mut self, cause: &str) -> Result<()> {
        self.notify(
            "window/logMessage",
            json!({"type": ERROR_MESSAGE, "message": format!("a message was skipped: {cause}")}),
        )
    }

    fn notify(&mut self, method: &str, params: Json) -> Result<()> {
        self.send(Notification::new(method.into(), params))
    }

    fn send(&mut self, message: impl Into<Message>) -> Result<()> {
        message
            .into()
            .write(&mut self.output)
            .map_err(|error| Error::about("cannot write to the editor", error))
    }
}

fn read<T: DeserializeOwned>(params: Json) -> Result<T, String> {
    serde_json::from_value(params).map_err(|error| error.to_string())
}

fn uris(folders: &Json) -> impl Iterator<Item = &str> {
    folders
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|folder| folder["uri"].as_str())
}

fn whole_text(mut change: DidChangeTextDocumentParams) -> Result<String, String> {
    match change.content_changes.pop() {
        Some(TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(whole)) => {
            Ok(whole.text)
        }
        _ => Err("a change must hold the whole document".into()),
    }
}
