//! A tree to JSON and back, and with that to and from serde.

use serde_json::Value as Json;

use super::node::{Node, Value};

impl Node {
    pub fn to_json(&self) -> Json {
        match &self.value {
            Value::Null => Json::Null,
            Value::Bool(value) => (*value).into(),
            Value::Int(value) => (*value).into(),
            Value::Float(value) => (*value).into(),
            Value::Str(text) => text.as_str().into(),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Map(_) => self
                .entries()
                .map(|(key, node)| (key.to_string(), node.to_json()))
                .collect(),
        }
    }
}

impl From<&Json> for Node {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::default(),
            Json::Bool(value) => Self::new(Value::Bool(*value)),
            Json::Number(number) => Self::new(match number.as_i64() {
                Some(whole) => Value::Int(whole),
                None => super::scalar::number(number.as_f64().unwrap_or_default()),
            }),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::list(items.iter().map(Self::from)),
            Json::Object(entries) => Self::map(
                entries
                    .iter()
                    .map(|(key, json)| (key.as_str(), json.into())),
            ),
        }
    }
}

impl<'de> serde::Deserialize<'de> for Node {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Json::deserialize(deserializer).map(|json| Self::from(&json))
    }
}

impl serde::Serialize for Node {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Value::Str(text) => serializer.serialize_str(text),
            Value::List(items) => serializer.collect_seq(items.iter()),
            Value::Map(_) => {
                serializer.collect_map(self.entries().map(|(key, node)| (&**key, node)))
            }
            _ => self.to_json().serialize(serializer),
        }
    }
}
