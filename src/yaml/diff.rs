//! The smallest differences from one document to another, as byte splices or as a JSON patch.

use std::collections::HashSet;
use std::ptr;

use super::{Node, Splice, Style};

/// One place at which two trees differ.
pub struct Difference<'a> {
    /// A JSON pointer.
    pub pointer: String,
    action: Operation<'a>,
}

enum Operation<'a> {
    Replace {
        old: &'a Node,
        new: &'a Node,
    },
    /// With no key, to a list.
    Append {
        parent: &'a Node,
        key: Option<&'a str>,
        value: &'a Node,
    },
    Remove {
        parent: &'a Node,
        child: &'a Node,
    },
}

/// They are valid one after another. Additions come before removals, so that no mapping is ever left empty on the way.
pub fn differences<'a>(from: &'a Node, to: &'a Node) -> Vec<Difference<'a>> {
    let mut differences = Vec::new();
    compare(from, to, "", &mut differences);
    differences
}

fn compare<'a>(from: &'a Node, to: &'a Node, pointer: &str, differences: &mut Vec<Difference<'a>>) {
    // Kustomize may keep a number in the quotes of the value under it, so scalars are compared as text.
    let is_same_scalar = from.text().is_some() && from.text() == to.text();
    if from.is_map() && to.is_map() && !to.is_empty() {
        compare_maps(from, to, pointer, differences);
    } else if from.is_list() && to.is_list() && !to.is_empty() {
        compare_lists(from, to, pointer, differences);
    } else if from != to && !is_same_scalar {
        let action = Operation::Replace { old: from, new: to };
        differences.push(Difference {
            pointer: pointer.into(),
            action,
        });
    }
}

fn compare_maps<'a>(
    from: &'a Node,
    to: &'a Node,
    pointer: &str,
    differences: &mut Vec<Difference<'a>>,
) {
    let below = |key: &str| format!("{pointer}/{}", super::pointer::escape(key));
    for (key, value) in to.entries() {
        if let Some(old) = from.entry(key) {
            compare(old, value, &below(key), differences);
        } else {
            let action = Operation::Append {
                parent: from,
                key: Some(key),
                value,
            };
            differences.push(Difference {
                pointer: below(key),
                action,
            });
        }
    }
    for (key, child) in from.entries() {
        if to.entry(key).is_none() {
            differences.push(Difference {
                pointer: below(key),
                action: Operation::Remove {
                    parent: from,
                    child,
                },
            });
        }
    }
}

fn compare_lists<'a>(
    from: &'a Node,
    to: &'a Node,
    pointer: &str,
    differences: &mut Vec<Difference<'a>>,
) {
    let mut surplus = from.items().len().saturating_sub(to.items().len());
    let mut index = 0;
    for (position, child) in from.items().iter().enumerate() {
        let (wanted, pointer) = (to.items().get(index), format!("{pointer}/{index}"));
        let later = &from.items()[position + 1..];
        if surplus > 0 && wanted.is_none_or(|wanted| wanted != child && later.contains(wanted)) {
            surplus -= 1;
            differences.push(Difference {
                pointer,
                action: Operation::Remove {
                    parent: from,
                    child,
                },
            });
        } else if let Some(wanted) = wanted {
            compare(child, wanted, &pointer, differences);
            index += 1;
        }
    }
    for value in to.items().iter().skip(index) {
        let action = Operation::Append {
            parent: from,
            key: None,
            value,
        };
        differences.push(Difference {
            pointer: format!("{pointer}/-"),
            action,
        });
    }
}

/// The splices for as many of the differences as can be made to the text at once. `None` if one has no text of
/// its own to edit.
pub fn splices(differences: &[Difference]) -> Option<Vec<Splice>> {
    let (mut splices, mut reshaped) = (Vec::new(), HashSet::new());
    for difference in differences {
        // Two changes to the entries of one collection would each move the same comma, or cut the other's line.
        let is_free = match difference.action {
            Operation::Replace { .. } => true,
            Operation::Append { parent, .. } => {
                reshaped.insert(ptr::from_ref(parent)) || parent.origin.style == Style::Block
            }
            Operation::Remove { parent, .. } => reshaped.insert(ptr::from_ref(parent)),
        };
        let splice = difference.splice()?;
        if is_free {
            splices.push(splice);
        }
    }
    Some(splices)
}

impl Difference<'_> {
    /// `None` if the place has no text of its own to edit.
    fn splice(&self) -> Option<Splice> {
        match self.action {
            Operation::Replace { old, new } => Splice::replace(old, new),
            Operation::Append { parent, key, value } => Splice::append(parent, key, value),
            Operation::Remove { parent, child } => Splice::remove(parent, child),
        }
    }

    /// As an operation of a JSON patch.
    pub fn operation(&self) -> Node {
        let (name, value) = match self.action {
            Operation::Replace { new, .. } => ("replace", Some(new)),
            Operation::Append { value, .. } => ("add", Some(value)),
            Operation::Remove { .. } => ("remove", None),
        };
        let mut operation =
            Node::map([("op", name.into()), ("path", self.pointer.as_str().into())]);
        if let Some(value) = value {
            *operation.slot("value") = value.clone();
        }
        operation
    }
}
