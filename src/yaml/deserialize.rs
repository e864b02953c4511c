//! A tree to any type that serde can read, with errors that name the key and the line.

use serde::de::{self, DeserializeSeed, IntoDeserializer, Visitor};

use super::key_path::Text;
use super::node::{Node, Value};
use super::origin::Origin;

/// Why a tree does not fit the type that it is read into.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ShapeError {
    message: String,
    /// Only the innermost node names its place.
    has_place: bool,
}

impl de::Error for ShapeError {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self {
            message: message.to_string(),
            has_place: false,
        }
    }
}

impl ShapeError {
    fn at(self, origin: &Origin) -> Self {
        let Some(span) = origin.focus() else {
            return self;
        };
        if self.has_place {
            return self;
        }
        let key = if origin.key.is_empty() {
            String::new()
        } else {
            format!("{}: ", origin.key)
        };
        let start = span.start();
        let message = format!(
            "{key}{} at line {} column {}",
            self.message, start.line, start.column
        );
        Self {
            message,
            has_place: true,
        }
    }
}

impl Node {
    pub fn deserialize_into<T: de::DeserializeOwned>(self) -> Result<T, ShapeError> {
        T::deserialize(&self.with_keys())
    }
}

impl<'de> de::Deserializer<'de> for &Node {
    type Error = ShapeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ShapeError> {
        if let Some(duplicate) = self.removed_entries().first() {
            let error: ShapeError = de::Error::custom(format!("`{}` occurs twice", duplicate.key));
            return Err(error.at(&duplicate.origin.at_label()));
        }
        let result = match &self.value {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(*value),
            Value::Int(value) => visitor.visit_i64(*value),
            Value::Float(value) => visitor.visit_f64(*value),
            Value::Str(text) => visitor.visit_str(text),
            Value::List(items) => visitor.visit_seq(de::value::SeqDeserializer::new(items.iter())),
            Value::Map(_) => visitor.visit_map(Entries {
                rest: self.entries(),
                value: self,
            }),
        };
        result.map_err(|error| error.at(&self.origin))
    }

    /// An unquoted `1.20` is a version, and must not become the number 1.2 on the way.
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ShapeError> {
        match self.spelling() {
            Some(text) => visitor.visit_str(&text),
            None if self.is_null() => visitor.visit_str(""),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ShapeError> {
        if self.is_null() {
            return visitor.visit_none();
        }
        visitor
            .visit_some(self)
            .map_err(|error| error.at(&self.origin))
    }

    /// A key whose items are all commented out holds an empty list.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ShapeError> {
        if self.is_null() {
            Node::list([]).deserialize_any(visitor)
        } else {
            self.deserialize_any(visitor)
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ShapeError> {
        if self.is_null() {
            Node::empty_map().deserialize_any(visitor)
        } else {
            self.deserialize_any(visitor)
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ShapeError> {
        let Some(variant) = self.spelling() else {
            return self.deserialize_any(visitor);
        };
        visitor
            .visit_enum(variant.into_deserializer())
            .map_err(|error: ShapeError| error.at(&self.origin))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str bytes byte_buf unit
        unit_struct newtype_struct tuple tuple_struct struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, ShapeError> for &Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct Entries<'a, I> {
    rest: I,
    /// The value of the key that was read last.
    value: &'a Node,
}

impl<'de, 'a, I: Iterator<Item = (&'a Text, &'a Node)>> de::MapAccess<'de> for Entries<'a, I> {
    type Error = ShapeError;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, ShapeError> {
        let Some((key, value)) = self.rest.next() else {
            return Ok(None);
        };
        self.value = value;
        let mut place = value.origin.at_label();
        let parent = value.origin.key.ancestors().nth(1);
        place.key = parent.cloned().unwrap_or_default();
        seed.deserialize(key.into_deserializer())
            .map(Some)
            .map_err(|error: ShapeError| error.at(&place))
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(
        &mut self,
        seed: V,
    ) -> Result<V::Value, ShapeError> {
        seed.deserialize(self.value)
    }
}
