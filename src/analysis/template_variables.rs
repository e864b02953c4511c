//! Whether a changed file sets a variable of a templated install, as a Terraform file or an `envsubst` script does.

use std::collections::HashSet;

use super::edited_line::edited_lines;
use super::side::{OldSide, Side};
use crate::files::TreePath;
use crate::install::NOUN;
use crate::render::{RootKind, Unchecked, UncheckedKind};

/// The installs that no known tool renders, each with the words in its placeholders.
pub struct Templates<'a>(Vec<(&'a TreePath, HashSet<String>)>);

impl<'a> Templates<'a> {
    pub fn of(side: &'a Side) -> Self {
        let mut templates = Vec::new();
        for root in side
            .roots
            .all()
            .iter()
            .filter(|root| root.kind == RootKind::File)
        {
            let Ok(source) = side.files().source(&root.id.file) else {
                continue;
            };
            let names = variables(source.text());
            if !names.is_empty() {
                templates.push((&root.id.file, names));
            }
        }
        Self(templates)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The first edited line with one of a template's variables, if the file names that template.
    pub fn variables_in(&self, path: &TreePath, new: &Side, old: &OldSide) -> Option<Unchecked> {
        if self.0.is_empty() {
            return None;
        }
        let source = new.files().source(path).ok()?;
        for (template, names) in &self.0 {
            if *template == path || !source.text().contains(template.file_name()) {
                continue;
            }
            let mut lines = edited_lines(path, new, old).into_iter();
            if let Some(line) =
                lines.find(|line| words(line.text()).any(|word| names.contains(word)))
            {
                let cause = format!("it may fill in the {NOUN} in {template}");
                return Some(Unchecked::new(UncheckedKind::TemplateVariable, line, cause));
            }
        }
        None
    }
}

/// The names in `${name}`, `$NAME`, `%{ }`, `{{ }}` and `{% %}`.
fn variables(text: &str) -> HashSet<String> {
    let mut names = HashSet::new();
    for opening in ["${", "%{", "{{", "{%"] {
        for rest in text.split(opening).skip(1) {
            names.extend(words(rest.split('}').next().unwrap_or_default()).map(String::from));
        }
    }
    for rest in text
        .split('$')
        .skip(1)
        .filter(|rest| rest.starts_with(|first: char| first.is_ascii_uppercase()))
    {
        names.extend(words(rest).next().map(String::from));
    }
    names.retain(|name| !["if", "else", "end", "for", "in", "default"].contains(&name.as_str()));
    names
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let all = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    all.filter(|word| word.starts_with(|first: char| !first.is_ascii_digit()))
}
