//! `--set path=value`: `operator/pkg/manifest/shared.go` at 1.18.7, and `operator/pkg/values/map.go` at 1.28.10.

use super::merge::Engine;
use crate::install::operator_path::{self, Patch, Segment};
use crate::yaml::{Node, Origin, Value};

/// A `--set` flag that cannot be applied.
pub struct FlagError {
    pub value: Box<Node>,
    pub cause: String,
    /// Whether every version of istioctl refuses it.
    pub is_refused: bool,
}

pub fn apply(
    spec: &mut Node,
    flag: &str,
    origin: &Origin,
    engine: Engine,
) -> Result<(), FlagError> {
    let (path, text) = flag.split_once('=').unwrap_or((flag, ""));
    let (path, text) = (path.trim(), text.trim());
    let value = if is_always_text(path, engine) {
        Node::from(text)
    } else {
        typed(text)
    }
    .with_origin(origin.clone());
    let error = |cause: String, is_refused| FlagError {
        value: Box::new(value.clone()),
        cause,
        is_refused,
    };
    if text.contains('=') {
        return Err(error(
            "before 1.31, istioctl does not read a `--set` with a second `=`".into(),
            false,
        ));
    }
    let segments = operator_path::parse(path);
    // An index may start a list, but a selector needs its item to be in one of the files.
    let trusting = segments
        .iter()
        .all(|segment| matches!(segment, Segment::Key(_) | Segment::Index(_)));
    let patch = Patch {
        segments: &segments,
        value: Some(&value),
        origin,
        trusting,
    };
    patch
        .apply(spec)
        .map_err(|_| error(format!("`--set {path}` selects nothing in the files"), true))?;
    adopt_new_parents(spec, origin);
    Ok(())
}

fn is_always_text(path: &str, engine: Engine) -> bool {
    let path = path.strip_prefix("values.").unwrap_or(path);
    path == "compatibilityVersion"
        || path.starts_with("meshConfig.defaultConfig.proxyMetadata.")
        || (engine == Engine::New && matches!(path, "tag" | "global.tag"))
}

fn typed(text: &str) -> Node {
    let value = match (text.parse(), text.parse::<f64>(), text) {
        (Ok(number), ..) => Value::Int(number),
        (_, Ok(number), _) if number.is_finite() => Value::Float(number),
        (.., "t" | "T" | "true" | "True" | "TRUE") => Value::Bool(true),
        (.., "f" | "F" | "false" | "False" | "FALSE") => Value::Bool(false),
        _ => return text.replace("\\,", ",").into(),
    };
    Node::new(value)
}

/// The mappings that the path has just made are in no file, so findings about them point at the flag.
fn adopt_new_parents(node: &mut Node, origin: &Origin) {
    if node.origin.span.is_none() {
        node.origin = origin.clone();
    }
    for child in node.children_mut() {
        adopt_new_parents(child, origin);
    }
}
