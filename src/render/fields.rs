//! The closed world of deployer fields: whatever `rules/deployers.yaml` does not list is unchecked.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::unchecked::{Unchecked, UncheckedKind, span_of};
use crate::kube::template::is_truthy;
use crate::yaml::{Dialect, Node, Source, Text, parse};

static TABLE: LazyLock<FieldTable> = LazyLock::new(|| {
    let source = Source::new("", include_bytes!("../../rules/deployers.yaml").to_vec());
    let documents = parse(&source, Dialect::Kubectl).unwrap_or_default();
    FieldTable::read(&documents.into_iter().next().unwrap_or_default())
});

/// What the table says of one field.
pub enum FieldTable {
    /// Applied or harmless, with all that is below it.
    Understood,
    Unchecked {
        cause: String,
        even_if_empty: bool,
    },
    Fields(HashMap<Text, FieldTable>),
}

/// A field that is set, and that the table lacks.
#[derive(Clone)]
pub struct UnknownField {
    pub value: Node,
    pub unchecked: Unchecked,
}

impl FieldTable {
    fn read(node: &Node) -> Self {
        let Some(text) = node.as_str() else {
            let mut fields = HashMap::default();
            for (names, entry) in node.entries() {
                fields.extend(
                    names
                        .split(' ')
                        .map(|name| (name.into(), Self::read(entry))),
                );
            }
            return Self::Fields(fields);
        };
        match text.split_once(", because ").unwrap_or((text, "")) {
            ("applied" | "harmless", _) => Self::Understood,
            (status, cause) => Self::Unchecked {
                cause: cause.into(),
                even_if_empty: status.ends_with("empty"),
            },
        }
    }

    /// By kind, or by a dotted path that starts with one.
    pub fn of(path: &str) -> &'static Self {
        path.split('.')
            .try_fold(&*TABLE, Self::field)
            .unwrap_or(&Self::Understood)
    }

    pub fn field(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Fields(fields) => fields.get(name),
            _ => None,
        }
    }

    /// Adds the unknown fields of `node` to `unknown`. Fails at a field that is known not to be followed.
    pub fn check(&self, node: &Node, unknown: &mut Vec<UnknownField>) -> Result<(), Unchecked> {
        match self {
            Self::Unchecked {
                cause,
                even_if_empty,
            } if is_set(node) || (*even_if_empty && node.is_map()) => {
                return Err(Unchecked::unapplied(node, cause));
            }
            Self::Fields(fields) => {
                for item in node.items() {
                    self.check(item, unknown)?;
                }
                for (name, value) in node.entries() {
                    match fields.get(name) {
                        Some(entry) => entry.check(value, unknown)?,
                        None if !value.is_null() => unknown.push(UnknownField::new(name, value)),
                        None => {}
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives each known key the table's spelling. Kustomize reads its keys through Go's `encoding/json`, which takes
    /// them in any letter case.
    pub fn respell(&self, node: &mut Node) {
        let Self::Fields(fields) = self else { return };
        for item in node.items_mut().into_iter().flatten() {
            self.respell(item);
        }
        let written: Vec<Text> = node.entries().map(|(key, _)| key.clone()).collect();
        for key in written {
            let respelt = || {
                fields
                    .iter()
                    .find(|(name, _)| name.eq_ignore_ascii_case(&key))
            };
            let Some((name, entry)) = fields.get_key_value(&key).or_else(respelt) else {
                continue;
            };
            if *name != key {
                *node.slot(name) = node.remove(&key).unwrap_or_default();
            }
            entry.respell(node.slot(name));
        }
    }
}

impl UnknownField {
    fn new(name: &str, value: &Node) -> Self {
        let at = value.origin.label().unwrap_or_else(|| span_of(value));
        let cause = format!("iop-lint does not know what the field `{name}` does");
        Self {
            value: value.clone(),
            unchecked: Unchecked::new(UncheckedKind::UnknownField, at, cause),
        }
    }
}

impl PartialEq for UnknownField {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value && self.unchecked.cause == other.unchecked.cause
    }
}

/// Tools write out empty defaults, and those ask for nothing.
fn is_set(node: &Node) -> bool {
    node.has_any(|inner| !inner.is_collection() && is_truthy(inner))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_has_every_field_of_upstreams_schemas() {
        let lines = include_str!("../../tests/fixtures/upstream/deployer-fields.txt").lines();
        let mut count = 0;
        for (parent, names) in lines
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| line.split_once(": "))
        {
            for name in names.split(' ') {
                let mut entry = &*TABLE;
                for step in parent.split('.').chain([name]) {
                    if matches!(entry, FieldTable::Fields(_)) {
                        entry = entry
                            .field(step)
                            .unwrap_or_else(|| panic!("{parent}.{name} is missing"));
                    }
                }
                count += 1;
            }
        }
        assert!(count > 500);
    }

    #[test]
    fn every_entry_has_a_status_and_all_but_the_applied_ones_a_reason() {
        let source = Source::new("", include_bytes!("../../rules/deployers.yaml").to_vec());
        let table = parse(&source, Dialect::Kubectl).unwrap().remove(0);
        for text in table.descendants().filter_map(Node::as_str) {
            let status = text.split_once(", because ").map(|(status, _)| status);
            assert!(
                text == "applied"
                    || matches!(
                        status,
                        Some("harmless" | "unchecked" | "unchecked even if empty")
                    ),
                "{text}"
            );
        }
    }
}
