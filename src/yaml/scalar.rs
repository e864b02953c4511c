//! What an unquoted scalar means: YAML 1.1, as Go's libraries read it.

use std::borrow::Cow;

use super::node::{Node, Value};

/// The readers of manifests disagree in small ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// `yes` and `on` are booleans, and `<<` overrides the keys before it.
    Kubectl,
    /// `yes` and `on` are strings, and an explicit key always beats `<<`.
    Kustomize,
}

pub fn resolve_plain(text: &str, dialect: Dialect) -> Value {
    let old_booleans = dialect == Dialect::Kubectl;
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" if old_booleans => Value::Bool(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" if old_booleans => {
            Value::Bool(false)
        }
        _ => parse_number(text).unwrap_or_else(|| Value::Str(text.into())),
    }
}

/// For documents of `text` that were read as kustomize reads them: whether kubectl is sure to read the same.
pub fn reads_alike(text: &str, documents: &[Node]) -> bool {
    let is_boolean = |text: &str| {
        text.len() <= "yes".len() && matches!(resolve_plain(text, Dialect::Kubectl), Value::Bool(_))
    };
    let differs = |node: &Node| {
        node.as_str().is_some_and(is_boolean) || node.entries().any(|(key, _)| is_boolean(key))
    };
    !text.contains("<<") && !documents.iter().any(|document| document.has_any(differs))
}

fn parse_number(text: &str) -> Option<Value> {
    if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) {
        return None;
    }
    let digits = if text.contains('_') {
        Cow::Owned(text.replace('_', ""))
    } else {
        Cow::Borrowed(text)
    };
    parse_integer(&digits).map(Value::Int).or_else(|| {
        // Go reads an overflowing number as a string, and Rust's words for infinity are not YAML's.
        digits
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite())
            .map(number)
    })
}

fn parse_integer(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (digits, radix) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (digits, 16),
        Some(("0o" | "0O", digits)) => (digits, 8),
        Some(("0b" | "0B", digits)) => (digits, 2),
        _ if unsigned.starts_with('0') => (unsigned, 8),
        _ => (unsigned, 10),
    };
    if digits.starts_with(['+', '-']) {
        return None;
    }
    let magnitude = i64::from_str_radix(digits, radix).ok()?;
    Some(if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    })
}

/// Kubernetes stores JSON, where `1.0` and `1` are one number.
pub(super) fn number(value: f64) -> Value {
    const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    if value.fract() == 0.0 && value.abs() <= EXACT {
        Value::Int(value as i64)
    } else {
        Value::Float(value)
    }
}
