use crate::finding::wording::{distance, nearest};
use crate::istio::MeshVersion;
use crate::istio::schema::{self, Definition, Level, Shape};
use crate::kube::template::{is_placeholder, may_be_placeholder};
use crate::rules::{Finding, RuleContext};
use crate::yaml::{Node, Value};

const CONSEQUENCE: &str = "the API server stores it, and the operator then stalls";

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| {
        let mut walk = Walk {
            version: iop.version_of_names(),
            findings: Vec::new(),
        };
        // With no operator, nothing is left to refuse a name.
        if let Some(spec) = iop
            .document()
            .get("spec")
            .filter(|_| iop.plan.has_operator())
        {
            walk.value(spec, Some(Shape::Map), Some("spec"));
        }
        walk.findings
    })
}

struct Walk {
    version: Option<MeshVersion>,
    findings: Vec<Finding>,
}

impl Walk {
    fn value(&mut self, node: &Node, shape: Option<Shape>, level: Option<&str>) {
        if let Some(shape) = shape.filter(|&shape| !fits(node, shape)) {
            let (name, help) = describe(shape);
            let finding = Finding::new(&node.origin, format!("{} must be {name}", node.origin.key));
            self.findings.push(finding.label(CONSEQUENCE).help(help));
        } else if let Some(name) = level {
            for item in node.items() {
                self.value(item, Some(Shape::Map), level);
            }
            if let Some(level) = schema::level(name) {
                self.entries(node, name, level);
            }
        }
    }

    fn entries(&mut self, map: &Node, name: &str, level: &'static Level) {
        // `istiod-not-a-resource` has this one.
        for (key, child) in map
            .entries()
            .filter(|(key, _)| name != "components" || !key.eq_ignore_ascii_case("istiod"))
        {
            let (message, help) = match schema::lookup(level, key, self.version) {
                Some(known) if known.versions.may_contain(self.version) => {
                    self.value(child, known.shape, known.of.as_deref());
                    continue;
                }
                Some(known) => (
                    format!("`{key}` is not a field in this mesh version"),
                    lifetime(known),
                ),
                None => (
                    format!("`{key}` is not a field of {}", map.origin.key),
                    self.suggestion(key, level),
                ),
            };
            self.findings.push(
                Finding::new(&child.origin.at_label(), message)
                    .label(CONSEQUENCE)
                    .help(help),
            );
        }
    }

    fn suggestion(&self, key: &str, level: &'static Level) -> String {
        let below = level.iter().find_map(|(parent, definition)| {
            if definition.shape != Some(Shape::Map) {
                return None;
            }
            Some((
                parent,
                self.likely(key, schema::level(definition.of.as_ref()?)?)?,
            ))
        });
        let above = ["component", "components", "spec"]
            .into_iter()
            .find(|name| schema::level(name).is_some_and(|level| level.contains_key(key)));
        match (self.likely(key, level), below, above) {
            (Some(name), ..) => format!("write `{name}`"),
            (None, Some((parent, name)), _) => {
                format!("move it under `{parent}`, as `{parent}.{name}`")
            }
            (None, None, Some("component")) => {
                "it belongs to a component, beside its `k8s`: check the indentation".into()
            }
            (None, None, Some(parent)) => {
                format!("it belongs under `{parent}`: check the indentation")
            }
            _ => format!(
                "the fields here are {}",
                self.names(level).collect::<Vec<_>>().join(", ")
            ),
        }
    }

    fn names(&self, level: &'static Level) -> impl Iterator<Item = &'static str> {
        level
            .iter()
            .filter(|(_, definition)| definition.versions.may_contain(self.version))
            .map(|(name, _)| name.as_str())
    }

    fn likely(&self, key: &str, level: &'static Level) -> Option<&'static str> {
        let habit = level
            .iter()
            .find(|(_, definition)| definition.mistaken_for.iter().any(|wrong| wrong == key));
        let typo = || {
            nearest(key, self.names(level)).filter(|name| distance(key, name) <= 1 + name.len() / 6)
        };
        habit.map(|(name, _)| name.as_str()).or_else(typo)
    }
}

/// Protobuf's JSON takes numbers in quotes, and a placeholder may become anything.
fn fits(node: &Node, shape: Shape) -> bool {
    match (shape, &node.value) {
        _ if node.is_null() || is_placeholder(node) => true,
        (Shape::Map, _) => node.is_map(),
        (Shape::List, _) => node.is_list(),
        (Shape::Scalar, _) => !node.is_collection(),
        (Shape::Boolean, _) => matches!(node.text().as_deref(), Some("true" | "false")),
        (Shape::Integer, Value::Str(text)) => {
            text.parse::<i64>().is_ok() || may_be_placeholder(text)
        }
        (Shape::Integer, value) => matches!(value, Value::Int(_)),
    }
}

fn describe(shape: Shape) -> (&'static str, &'static str) {
    match shape {
        Shape::Map => ("a mapping", "write its keys directly under it, with no `-`"),
        Shape::List => ("a list", "start each of its items with `- `"),
        Shape::Scalar => ("a single value", "write the value on the key's own line"),
        Shape::Boolean => ("true or false", "write `true` or `false`"),
        Shape::Integer => ("a whole number", "write digits only"),
    }
}

fn lifetime(known: &Definition) -> String {
    let since = known
        .versions
        .since
        .map(|version| format!(" from {version}"))
        .unwrap_or_default();
    let until = known
        .versions
        .until
        .map(|version| format!(" up to {version}"))
        .unwrap_or_default();
    format!("it exists{since}{until}: remove it, or correct the mesh version")
}
