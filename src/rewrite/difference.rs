//! The smallest steps from one document to another, as byte splices or as a JSON patch.

use crate::yaml::{Node, Splice};

pub struct Step<'a> {
    /// A JSON pointer.
    pointer: String,
    action: Action<'a>,
}

enum Action<'a> {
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
pub fn steps<'a>(from: &'a Node, to: &'a Node) -> Vec<Step<'a>> {
    let mut steps = Vec::new();
    compare(from, to, "", &mut steps);
    steps
}

fn compare<'a>(from: &'a Node, to: &'a Node, pointer: &str, steps: &mut Vec<Step<'a>>) {
    let below = |token: &str| format!("{pointer}/{}", token.replace('~', "~0").replace('/', "~1"));
    if from.is_map() && to.is_map() && to.is_truthy() {
        for (key, value) in to.entries() {
            match from.entry(key) {
                Some(old) => compare(old, value, &below(key), steps),
                None => steps.push(Step {
                    pointer: below(key),
                    action: Action::Append { parent: from, key: Some(key), value },
                }),
            }
        }
        let gone = from.entries().filter(|(key, _)| to.entry(key).is_none());
        steps.extend(gone.map(|(key, child)| Step {
            pointer: below(key),
            action: Action::Remove { parent: from, child },
        }));
    } else if from.is_list() && to.is_list() && to.is_truthy() {
        let mut surplus = from.items().len().saturating_sub(to.items().len());
        let (mut wanted, mut index) = (to.items().iter().peekable(), 0);
        for (position, child) in from.items().iter().enumerate() {
            let comes_later =
                |next: &&Node| from.items().iter().skip(position + 1).any(|later| later == *next);
            if surplus > 0 && wanted.peek().is_none_or(|next| *next != child && comes_later(next)) {
                surplus -= 1;
                steps.push(Step {
                    pointer: below(&index.to_string()),
                    action: Action::Remove { parent: from, child },
                });
            } else if let Some(next) = wanted.next() {
                compare(child, next, &below(&index.to_string()), steps);
                index += 1;
            }
        }
        steps.extend(wanted.map(|value| Step {
            pointer: below("-"),
            action: Action::Append { parent: from, key: None, value },
        }));
    // Kustomize may keep a number in the quotes of the value under it, so scalars are compared as text.
    } else if from != to && (from.text().is_none() || from.text() != to.text()) {
        steps.push(Step { pointer: pointer.into(), action: Action::Replace { old: from, new: to } });
    }
}

impl Step<'_> {
    /// `None` if the place has no text of its own to edit.
    pub fn splice(&self) -> Option<Splice> {
        match self.action {
            Action::Replace { old, new } => Splice::replace(old, new),
            Action::Append { parent, key, value } => Splice::append(parent, key, value),
            Action::Remove { parent, child } => Splice::remove(parent, child),
        }
    }

    pub fn operation(&self) -> Node {
        let (name, value) = match self.action {
            Action::Replace { new, .. } => ("replace", Some(new)),
            Action::Append { value, .. } => ("add", Some(value)),
            Action::Remove { .. } => ("remove", None),
        };
        Node::map(
            [("op", name.into()), ("path", self.pointer.as_str().into())]
                .into_iter()
                .chain(value.map(|value| ("value", value.clone()))),
        )
    }
}
