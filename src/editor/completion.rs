//! The keys and values that the version's schema has at the cursor.

use serde_json::{Value as Json, json};

use super::cursor::Cursor;
use crate::istio::MeshVersion;
use crate::schema::{SchemaPath, ValueType};

/// Of `CompletionItemKind`.
const PROPERTY: u8 = 10;
const ENUM_MEMBER: u8 = 20;

pub fn items(cursor: &Cursor, version: Option<MeshVersion>) -> Option<Vec<Json>> {
    let mut place = SchemaPath::of_spec(version);
    for step in &cursor.path {
        place = match step {
            Some(key) => place.under(key)?,
            None => place.item()?,
        };
    }
    let value = |name: &str| json!({"label": name, "kind": ENUM_MEMBER});
    let key = |name: &str| {
        let detail = place.under(name)?.value_type().describe();
        Some(json!({"label": name, "kind": PROPERTY, "detail": detail}))
    };
    Some(match place.value_type() {
        ValueType::Enum(_) => place.names().into_iter().map(value).collect(),
        ValueType::Bool => ["false", "true"].map(value).into(),
        ValueType::Struct(_) if !cursor.is_at_value => {
            place.names().into_iter().filter_map(key).collect()
        }
        _ => Vec::new(),
    })
}
