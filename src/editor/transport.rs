//! Messages from the client. lsp-server's own reader ends at the first one that is malformed, and this one goes on.

use std::io::{BufRead, Read};
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use lsp_server::Message;

/// An item is a message, or why it could not be read. They end with the input.
pub fn incoming(mut input: impl BufRead + Send + 'static) -> Receiver<Result<Message, String>> {
    let (sender, receiver) = channel();
    thread::spawn(move || {
        while let Some(body) = next_body(&mut input) {
            if sender
                .send(serde_json::from_slice(&body).map_err(|error| error.to_string()))
                .is_err()
            {
                break;
            }
        }
    });
    receiver
}

fn next_body(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        input
            .read_until(b'\n', &mut line)
            .ok()
            .filter(|&count| count > 0)?;
        let line = String::from_utf8_lossy(&line).to_lowercase();
        // After a message whose length was wrong, the next header starts in the middle of a line.
        if let Some((_, number)) = line.rsplit_once("content-length:") {
            length = number.trim().parse().ok();
        } else if let Some(length) = length.filter(|_| line.trim().is_empty()) {
            let mut body = Vec::new();
            input.take(length).read_to_end(&mut body).ok()?;
            return Some(body);
        }
    }
}
