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

use super::folder::{Folder, MakeRequest, OpenFile, path_of};
use super::positions::Encoding;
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
        make_request,
        output,
        folder: Folder::new(make_request, None),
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
                    server.folder.look_at_disk();
                    server.is_outdated |= server.folder.needs_scan;
                    polled = Instant::now();
                }
                server.catch_up()?;
            }
        }
    }
}

struct Server<'a, W> {
    make_request: MakeRequest<'a>,
    output: W,
    folder: Folder<'a>,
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
                    .and_then(|file| actions::at(&self.folder, &file, at.range, self.encoding));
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
        let folder = params["workspaceFolders"][0]["uri"]
            .as_str()
            .or(params["rootUri"].as_str());
        self.folder = Folder::new(self.make_request, folder);
        self.encoding = Encoding::chosen(&params["capabilities"]["general"]["positionEncodings"]);
        json!({
            "serverInfo": {"name": "iop-lint", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": self.encoding.name(),
                "textDocumentSync": {"openClose": true, "change": WHOLE_DOCUMENTS, "save": true},
                "hoverProvider": true,
                "completionProvider": {},
                "codeActionProvider": {"codeActionKinds": ["quickfix"]},
            },
        })
    }

    fn note(&mut self, Notification { method, params }: Notification) -> Result<()> {
        let uri = params["textDocument"]["uri"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        let text = match method.as_str() {
            "textDocument/didOpen" => {
                self.folder.look_at_disk();
                read(params)
                    .map(|opened: DidOpenTextDocumentParams| Some(opened.text_document.text))
            }
            "textDocument/didChange" => read(params).and_then(whole_text).map(Some),
            "textDocument/didClose" => {
                path_of(&uri).and_then(|path| self.folder.open.remove(&path));
                Ok(None)
            }
            "initialized" | "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                self.folder.needs_scan = true;
                Ok(None)
            }
            _ => return Ok(()),
        };
        match (text, path_of(&uri)) {
            (Ok(Some(text)), Some(path)) => drop(self.folder.open.insert(
                path,
                OpenFile {
                    uri,
                    source: Source::new("", text.into()),
                },
            )),
            (Err(cause), _) => self.log(&cause)?,
            _ => {}
        }
        self.is_outdated = true;
        Ok(())
    }

    /// Pushes the diagnostics of each file for which they have changed.
    fn catch_up(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.is_outdated) || self.is_shut_down {
            return Ok(());
        }
        self.folder.refresh();
        let mut files = self
            .folder
            .audit
            .as_ref()
            .map(|audit| diagnostics::by_file(audit, self.encoding))
            .unwrap_or_default();
        let error = self.folder.error();
        if let Some(text) = &error {
            let open = self.folder.open.keys();
            for config in open.filter(|path| path.ends_with(CONFIG_NAME)) {
                let error = diagnostics::new(Range::default(), Severity::Error, text.clone());
                files.entry(config.clone()).or_default().push(error);
            }
        }
        // While the config is being typed, each keystroke would raise a message of its own.
        if error != self.shown_error && !self.folder.is_typing_settings() {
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
            let Some(uri) = self.folder.uri_of(&path) else {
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
        let audit = self.folder.audit.as_ref()?;
        let file = path_of(&at.text_document.uri.0)?;
        let source = &self.folder.open.get(&file)?.source;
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

fn whole_text(mut change: DidChangeTextDocumentParams) -> Result<String, String> {
    match change.content_changes.pop() {
        Some(TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(whole)) => {
            Ok(whole.text)
        }
        _ => Err("a change must hold the whole document".into()),
    }
}
