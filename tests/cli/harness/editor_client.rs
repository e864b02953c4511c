//! A language client that drives the real binary over pipes.

use std::collections::BTreeMap;
use std::io::{BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::Message;
use serde_json::{Value as Json, json};
use url::Url;

use crate::harness::sandbox::{Sandbox, text};

pub struct Client<'a> {
    sandbox: &'a Sandbox,
    pub server: Child,
    inbox: Receiver<Json>,
    pub texts: BTreeMap<String, String>,
    diagnostics: BTreeMap<String, Vec<Json>>,
    /// Those of `window/showMessage`.
    pub messages: Vec<String>,
}

impl<'a> Client<'a> {
    pub fn start(sandbox: &'a Sandbox, encoding: &str) -> Self {
        let mut program = sandbox.program("--lsp --stdio");
        let mut server = program
            .current_dir("/")
            .env("GIT_TRACE", sandbox.path("../git-trace"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut output, (sender, inbox)) =
            (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut output)
                && sender.send(json!(message)).is_ok()
            {}
        });
        let mut client = Self {
            sandbox,
            server,
            inbox,
            texts: BTreeMap::new(),
            diagnostics: BTreeMap::new(),
            messages: Vec::new(),
        };
        let capabilities = json!({"general": {"positionEncodings": [encoding]}});
        client.request(
            "initialize",
            json!({"rootUri": client.uri(""), "capabilities": capabilities}),
        );
        client.notify("initialized", json!({}));
        client
    }

    pub fn uri(&self, path: &str) -> String {
        Url::from_file_path(self.sandbox.path(path)).unwrap().into()
    }

    pub fn write_raw(&mut self, bytes: &[u8]) {
        self.server
            .stdin
            .as_mut()
            .unwrap()
            .write_all(bytes)
            .unwrap();
    }

    fn send(&mut self, message: &Json) {
        let body = message.to_string();
        self.write_raw(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn notify(&mut self, method: &str, params: Json) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    pub fn receive(&mut self) -> Json {
        let message = self.inbox.recv_timeout(Duration::from_secs(60)).unwrap();
        let params = &message["params"];
        if message["method"] == "textDocument/publishDiagnostics" {
            self.diagnostics.insert(
                text(&params["uri"]),
                params["diagnostics"].as_array().unwrap().clone(),
            );
        } else if message["method"] == "window/showMessage" {
            self.messages.push(text(&params["message"]));
        }
        message
    }

    /// The whole response.
    pub fn request(&mut self, method: &str, params: Json) -> Json {
        self.send(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        std::iter::repeat_with(|| self.receive())
            .find(|message| message["id"] == 1)
            .unwrap()
    }

    /// Opens the file if need be, and replaces its text without saving.
    pub fn type_in(&mut self, path: &str, new: &str) {
        let uri = self.uri(path);
        match self.texts.insert(path.into(), new.into()) {
            Some(_) => self.notify("textDocument/didChange", json!({"textDocument": {"uri": uri, "version": 2}, "contentChanges": [{"text": new}]})),
            None => self.notify("textDocument/didOpen", json!({"textDocument": {"uri": uri, "version": 1, "languageId": "yaml", "text": new}})),
        }
    }

    /// With the cursor just after `needle`, on a line of ASCII.
    pub fn ask_at(&mut self, method: &str, path: &str, needle: &str) -> Json {
        let before = &self.texts[path][..self.texts[path].find(needle).unwrap() + needle.len()];
        let position = json!({"line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().len()});
        let range = json!({"start": position, "end": position});
        let params = json!({"textDocument": {"uri": self.uri(path)}, "position": position, "range": range, "context": {"diagnostics": []}});
        self.request(&format!("textDocument/{method}"), params)["result"].clone()
    }

    /// Each with its file, once the server has caught up: it does so before it answers a request.
    pub fn all(&mut self) -> Vec<(String, Json)> {
        self.request("textDocument/hover", Json::Null);
        let mut all = Vec::new();
        for (uri, diagnostics) in &self.diagnostics {
            let path = Url::parse(uri).unwrap().to_file_path().unwrap();
            let path = path
                .strip_prefix(self.sandbox.path(""))
                .unwrap()
                .to_str()
                .unwrap();
            all.extend(diagnostics.iter().map(|one| (path.to_owned(), one.clone())));
        }
        all
    }

    pub fn of_rule(&mut self, rule: &str) -> Vec<(String, Json)> {
        self.all()
            .into_iter()
            .filter(|(_, one)| one["code"] == rule)
            .collect()
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
