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
    let mut found = Differences(Vec::new());
    found.compare(from, to, "");
    found.0
}

struct Differences<'a>(Vec<Difference<'a>>);

impl<'a> Differences<'a> {
    fn add(&mut self, pointer: String, action: Operation<'a>) {
        self.0.push(Difference { pointer, action });
    }

    fn compare(&mut self, old: &'a Node, new: &'a Node, pointer: &str) {
        // Kustomize may keep a number in the quotes of the value under it, so scalars are compared as text.
        let is_same_scalar = old.text().is_some() && old.text() == new.text();
        if old.is_map() && new.is_map() && !new.is_empty() {
            self.compare_maps(old, new, pointer);
        } else if old.is_list() && new.is_list() && !new.is_empty() {
            self.compare_lists(old, new, pointer);
        } else if old != new && !is_same_scalar {
            self.add(pointer.into(), Operation::Replace { old, new });
        }
    }

    fn compare_maps(&mut self, parent: &'a Node, new: &'a Node, pointer: &str) {
        let below = |key: &str| format!("{pointer}/{}", super::pointer::escape(key));
        for (name, value) in new.entries() {
            let key = Some(&**name);
            match parent.entry(name) {
                Some(old) => self.compare(old, value, &below(name)),
                None => self.add(below(name), Operation::Append { parent, key, value }),
            }
        }
        for (key, child) in parent.entries() {
            if new.entry(key).is_none() {
                self.add(below(key), Operation::Remove { parent, child });
            }
        }
    }

    fn compare_lists(&mut self, parent: &'a Node, new: &'a Node, pointer: &str) {
        let mut surplus = parent.items().len().saturating_sub(new.items().len());
        let mut index = 0;
        for (position, child) in parent.items().iter().enumerate() {
            let (wanted, pointer) = (new.items().get(index), format!("{pointer}/{index}"));
            let later = &parent.items()[position + 1..];
            if surplus > 0 && wanted.is_none_or(|wanted| wanted != child && later.contains(wanted))
            {
                surplus -= 1;
                self.add(pointer, Operation::Remove { parent, child });
            } else if let Some(wanted) = wanted {
                self.compare(child, wanted, &pointer);
                index += 1;
            }
        }
        for value in new.items().iter().skip(index) {
            let (end, key) = (format!("{pointer}/-"), None);
            self.add(end, Operation::Append { parent, key, value });
        }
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
