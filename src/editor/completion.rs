//! The keys and values that may stand at the cursor.

use serde_json::{Value as Json, json};

use super::cursor::Cursor;
use crate::commands::CachedAudit;
use crate::files::TreePath;
use crate::install::Install;
use crate::istio::{ChartRelease, Mesh, MeshVersion, profiles_of};
use crate::schema::{SchemaPath, ValueType};
use crate::yaml::{Source, Value};

/// Of `CompletionItemKind`.
const PROPERTY: u8 = 10;
const ENUM_MEMBER: u8 = 20;

pub fn at(
    audit: &CachedAudit,
    path: &TreePath,
    source: &Source,
    offset: usize,
) -> Option<Vec<Json>> {
    let version = audit.version_for(path);
    let releases = audit.releases_reading(path);
    if let Some(cursor) = Cursor::at(
        source,
        offset,
        releases.is_empty() && audit.is_about_install(path),
    ) {
        return in_operator(&cursor, version);
    }
    // How far above the cursor a release names its chart, if it does so in this file.
    let line = source.line_index(offset) + 1;
    let distance = |release: &Install| {
        let span = release
            .origin
            .span
            .as_ref()
            .filter(|span| span.path() == path.as_str())?;
        Some((span.start().line > line, span.start().line.abs_diff(line)))
    };
    let mut cursor = Cursor::in_values(
        source,
        offset,
        releases.iter().all(|release| distance(release).is_none()),
    )?;
    let first = cursor.path.first().cloned().flatten();
    let is_meant = |release: &&Install| {
        release
            .str_at("spec.alias")
            .is_none_or(|alias| [Some(alias), Some("global")].contains(&first.as_deref()))
    };
    let release = releases
        .iter()
        .filter(is_meant)
        .min_by_key(|release| (distance(release), release.chart() != Some("istiod")))?;
    if first.is_some() && release.str_at("spec.alias") == first.as_deref() {
        cursor.path.remove(0);
    }
    in_values(&cursor, Mesh::of(release, version).charts.first()?)
}

fn in_operator(cursor: &Cursor, version: Option<MeshVersion>) -> Option<Vec<Json>> {
    if cursor.path == [Some("profile".into())] {
        return Some(profiles_of(version).map(value).collect());
    }
    in_schema(
        SchemaPath::of_spec(version),
        &cursor.path,
        cursor.is_at_value,
    )
}

fn in_values(cursor: &Cursor, chart: &ChartRelease) -> Option<Vec<Json>> {
    let keys: Vec<&str> = cursor.path.iter().map_while(Option::as_deref).collect();
    // What the chart prints as it is has a schema of its own.
    for length in 1..=keys.len() {
        if let Some(place) = SchemaPath::of_value(chart, &keys[..length]) {
            return in_schema(place, &cursor.path[length..], cursor.is_at_value);
        }
    }
    if !cursor.is_at_value {
        return Some(
            chart
                .keys_at(&keys)
                .into_iter()
                .map(|name| key(name, None))
                .collect(),
        );
    } else if let Some(choice) = chart
        .release
        .choices()
        .find(|choice| choice.path == keys.join("."))
    {
        return Some(chart.release.bundles_for(choice).map(value).collect());
    }
    matches!(chart.default_at(&keys)?.value, Value::Bool(_))
        .then(|| ["false", "true"].map(value).into())
}

fn in_schema(
    mut place: SchemaPath,
    path: &[Option<String>],
    is_at_value: bool,
) -> Option<Vec<Json>> {
    for step in path {
        place = match step {
            Some(key) => place.under(key)?,
            None => place.item()?,
        };
    }
    let field = |name: &str| Some(key(name, Some(place.under(name)?.value_type().describe())));
    Some(match place.value_type() {
        ValueType::Enum(_) => place.names().into_iter().map(value).collect(),
        ValueType::Bool => ["false", "true"].map(value).into(),
        ValueType::Struct(_) if !is_at_value => {
            place.names().into_iter().filter_map(field).collect()
        }
        _ => Vec::new(),
    })
}

fn key(name: &str, detail: Option<&str>) -> Json {
    json!({"label": name, "kind": PROPERTY, "detail": detail, "insertText": format!("{name}: ")})
}

fn value(name: &str) -> Json {
    // A version without quotes would be a number.
    let text = if name.parse::<f64>().is_ok() {
        format!("'{name}'")
    } else {
        name.into()
    };
    json!({"label": name, "kind": ENUM_MEMBER, "insertText": text})
}
