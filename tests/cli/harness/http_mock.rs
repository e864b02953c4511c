//! A small HTTP server on loopback, which stands in for GitHub.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

pub struct Request {
    /// Such as `GET /user`.
    pub line: String,
    pub headers: String,
    pub body: Vec<u8>,
}

/// Answers each request with a status and a body, until the tests end. Returns its URL.
pub fn serve(mut answer: impl FnMut(Request) -> (u16, Vec<u8>) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for connection in listener.incoming() {
            let mut connection = BufReader::new(connection.unwrap());
            let mut head = String::new();
            while connection.read_line(&mut head).unwrap() > 2 {}
            let (line, headers) = head.split_once(" HTTP/1.1").unwrap();
            let length = headers
                .lines()
                .find_map(|header| header.strip_prefix("Content-Length: "));
            let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
            connection.read_exact(&mut body).unwrap();

            let (status, body) = answer(Request {
                line: line.into(),
                headers: headers.into(),
                body,
            });
            let head = format!(
                "HTTP/1.1 {status} Mock\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                body.len()
            );
            connection
                .get_mut()
                .write_all(&[head.into_bytes(), body].concat())
                .unwrap();
        }
    });
    url
}
