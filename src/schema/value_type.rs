//! The types of `rules/schema/`, and which values each one takes.

use std::net::IpAddr;

use super::table::{Definition, Minors, definitions};
use crate::kube::quantity::thousandths;
use crate::kube::template::{has_stand_in, is_placeholder, may_be_placeholder};
use crate::yaml::{Node, Value};

/// What a value at one path of the schema must look like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    Any,
    /// With the type of its values.
    Map(&'static str),
    /// With the type of its items.
    List(&'static str),
    Struct(&'static str),
    Enum(&'static str),
    Scalar,
    String,
    Bool,
    Int,
    BareInt,
    IntOrString,
    Float,
    Duration,
    Quantity,
    QuotedQuantity,
    DnsLabel,
    ObjectName,
    ImageHub,
    ImageTag,
    IpRanges,
    PortList,
}

impl ValueType {
    pub fn named(name: &'static str) -> Self {
        match name {
            "any" => Self::Any,
            "map" => Self::Map("any"),
            "scalar" => Self::Scalar,
            "string" => Self::String,
            "bool" => Self::Bool,
            "int" => Self::Int,
            "bare-int" => Self::BareInt,
            "int-or-string" => Self::IntOrString,
            "float" => Self::Float,
            "duration" => Self::Duration,
            "quantity" => Self::Quantity,
            "quoted-quantity" => Self::QuotedQuantity,
            "dns-label" => Self::DnsLabel,
            "object-name" => Self::ObjectName,
            "image-hub" => Self::ImageHub,
            "image-tag" => Self::ImageTag,
            "ip-ranges" => Self::IpRanges,
            "port-list" => Self::PortList,
            _ => Self::composite(name),
        }
    }

    fn composite(name: &'static str) -> Self {
        if let Some(item) = name.strip_prefix("[]") {
            Self::List(item)
        } else if let Some(value) = name
            .strip_prefix("map<")
            .and_then(|rest| rest.strip_suffix('>'))
        {
            Self::Map(value)
        } else if definitions(name)
            .first()
            .is_some_and(|first| first.type_name == "-")
        {
            Self::Enum(name)
        } else {
            Self::Struct(name)
        }
    }

    /// The fields of a struct, or the values of an enum.
    pub(super) fn definitions(self) -> &'static [Definition] {
        match self {
            Self::Struct(name) | Self::Enum(name) => definitions(name),
            _ => &[],
        }
    }

    /// Whether the API server checks it, and the operator only passes it on.
    pub fn is_checked_by_api_server(self, node: &Node) -> bool {
        node.as_str().is_some()
            && (self == Self::QuotedQuantity
                || matches!(self, Self::Enum(name) if name.starts_with("kube.")))
    }

    /// Only the node itself is looked at, not what is inside it.
    pub(super) fn takes(self, node: &Node, minors: Minors) -> bool {
        match (self, &node.value) {
            (Self::Any, _) | (_, Value::Null) => true,
            (Self::Map(_) | Self::Struct(_), Value::Map(_)) | (Self::List(_), Value::List(_)) => {
                true
            }
            (Self::Map(_) | Self::Struct(_) | Self::List(_), _) => is_placeholder(node),
            (_, Value::Map(_) | Value::List(_)) => false,
            (Self::Scalar, _) | (Self::Bool, Value::Bool(_)) => true,
            (_, Value::Str(text)) => {
                // An enum's own values are in capitals, and `TRUE` is no stand-in.
                let is_stand_in =
                    || has_stand_in(text) && !matches!(self, Self::Enum(_) | Self::Bool);
                self.takes_text(text, minors)
                    || may_be_placeholder(text)
                    || is_placeholder(node)
                    || is_stand_in()
            }
            (_, Value::Bool(_)) => false,
            (Self::Float | Self::Quantity | Self::ImageTag, _) => true,
            (Self::Enum(name), Value::Int(_)) => !name.starts_with("kube."),
            // On its way to JSON, `1.0` loses its point.
            (Self::Int | Self::BareInt | Self::IntOrString, Value::Float(number)) => {
                number.fract() == 0.0
            }
            (Self::Int | Self::BareInt | Self::IntOrString, _) => true,
            _ => false,
        }
    }

    fn takes_text(self, text: &str, minors: Minors) -> bool {
        let is_made_of = |others: &str| {
            text.chars().all(|letter| {
                letter.is_ascii_lowercase() || letter.is_ascii_digit() || others.contains(letter)
            })
        };
        let each = |is_valid: fn(&str) -> bool| {
            text == "*" || text.split(',').all(|item| is_valid(item.trim()))
        };
        match self {
            Self::Bool | Self::BareInt => false,
            Self::Int => text.parse::<i64>().is_ok(),
            Self::Float => text.parse::<f64>().is_ok(),
            Self::Duration => crate::kube::duration::parse(text).is_some(),
            Self::Quantity | Self::QuotedQuantity => thousandths(text).is_some(),
            Self::Enum(name) => {
                let mut values = definitions(name).iter();
                (text.is_empty() && name.starts_with("kube."))
                    || values.any(|value| {
                        value.name == text && value.minors.shared_with(minors).is_some()
                    })
            }
            _ if text.is_empty() => true,
            Self::DnsLabel => {
                text.len() <= 63
                    && is_made_of("-")
                    && !text.starts_with('-')
                    && !text.ends_with('-')
            }
            Self::ObjectName => is_made_of("-."),
            Self::ImageHub => {
                text.is_empty() || crate::kube::template::has_stand_in(text) || is_hub(text)
            }
            Self::ImageTag => text
                .chars()
                .all(|letter| letter.is_ascii_alphanumeric() || "_.-".contains(letter)),
            Self::IpRanges => each(is_ip_range),
            Self::PortList => {
                each(|port| port.is_empty() || port == "*" || port.parse::<u16>().is_ok())
            }
            _ => true,
        }
    }

    /// What a value has to be, as in "it must be a list".
    pub fn describe(self) -> &'static str {
        match self {
            Self::Any => "anything",
            Self::Map(_) | Self::Struct(_) => "a mapping",
            Self::List(_) => "a list",
            Self::Enum(_) => "one of a few names",
            Self::Scalar => "a single value",
            Self::String => "a string",
            Self::Bool => "true or false, without quotes",
            Self::Int => "a whole number",
            Self::BareInt => "a whole number, without quotes",
            Self::IntOrString => "a whole number or a string",
            Self::Float => "a number",
            Self::Duration => "a duration such as 10s or 1h30m",
            Self::Quantity => "a quantity such as 500m or 1Gi",
            Self::QuotedQuantity => "a string that holds a quantity, such as '2', 500m or 1Gi",
            Self::DnsLabel => "a DNS label: a string of lower-case letters, digits and dashes",
            Self::ObjectName => "a name of lower-case letters, digits, dashes and dots",
            Self::ImageHub => {
                "a registry and a path in lower case, with no scheme and no final slash"
            }
            Self::ImageTag => "an image tag of letters, digits, dots, dashes and underscores",
            Self::IpRanges => "a string of ranges such as 10.0.0.0/8, with commas between, or '*'",
            Self::PortList => "a string of port numbers, with commas between, or '*'",
        }
    }
}

/// A host with an optional port, and then a path in lower case.
fn is_hub(hub: &str) -> bool {
    let is_part = |part: &str| {
        let is_allowed = |letter: char| {
            letter.is_ascii_lowercase() || letter.is_ascii_digit() || "._-:@".contains(letter)
        };
        !part.is_empty() && part.chars().all(is_allowed)
    };
    let (host, path) = hub.split_once('/').unwrap_or((hub, "istio"));
    is_part(&host.to_lowercase().replace(['[', ']'], "")) && path.split('/').all(is_part)
}

fn is_ip_range(text: &str) -> bool {
    text.split_once('/').is_some_and(|(address, length)| {
        match (address.parse(), length.parse::<u8>()) {
            (Ok(IpAddr::V4(_)), Ok(length)) => length <= 32,
            (Ok(IpAddr::V6(_)), Ok(length)) => length <= 128,
            _ => false,
        }
    })
}
