//! JSON pointers (RFC 6901), such as `/metadata/annotations/example.com~1note`.

pub fn escape(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

pub fn unescape(token: &str) -> String {
    token.replace("~1", "/").replace("~0", "~")
}
