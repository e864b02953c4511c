//! Finds the parts of Helm's output that come from secret values.
//!
//! A template can do anything with a value, so the chart is rendered a second time with decoys in place of the
//! secrets. Whatever comes out differently is secret.

use crate::secret;
use crate::yaml::{Dialect, Node, Source, Value, parse, to_block};

/// What Helm is given in place of the secret values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Secrets {
    Real,
    Decoys,
}

impl Secrets {
    /// For a secret text of any kind. A decoy has the next letter or digit in each place, and so the same form.
    pub fn text(self, text: &str) -> String {
        let next = |letter: char| match letter {
            _ if self == Self::Real => letter,
            '9' => '1',
            'z' => 'a',
            'Z' => 'A',
            _ if letter.is_ascii_alphanumeric() => char::from(letter as u8 + 1),
            _ if letter.is_alphanumeric() => 'x',
            _ => letter,
        };
        if matches!(text, "true" | "false") {
            text.into()
        } else {
            text.chars().map(next).collect()
        }
    }

    /// For a values file that is secret as a whole.
    pub fn file(self, content: Vec<u8>) -> Vec<u8> {
        if self == Self::Real {
            return content;
        }
        let documents = parse(&Source::new("", content), Dialect::Kubectl).unwrap_or_default();
        let texts = documents
            .iter()
            .map(|values| to_block(&self.values(&secret::conceal(values))));
        texts.collect::<Vec<_>>().join("---\n").into()
    }

    /// For values with handles among them.
    pub fn values(self, values: &Node) -> Node {
        let mut result = values.clone();
        if let Some(text) = values.as_str().filter(|text| secret::is_in_text(text)) {
            let text = self.text(&secret::reveal_text(text));
            // A handle does not say whether it was a number, and a template may do sums with it.
            result.value = match text.parse::<i64>() {
                Ok(number) if number.to_string() == text => Value::Int(number),
                _ => Value::Str(text.into()),
            };
        }
        for child in result.children_mut() {
            *child = self.values(child);
        }
        result
    }
}

pub fn conceal_differences(real: &mut Node, decoy: Option<&Node>) {
    if decoy == Some(real) {
        return;
    } else if !real.is_collection() {
        *real = secret::conceal(real);
    }
    for (key, child) in real.entries_mut() {
        conceal_differences(child, decoy.and_then(|decoy| decoy.entry(key)));
    }
    for (index, item) in real.items_mut().into_iter().flatten().enumerate() {
        conceal_differences(item, decoy.and_then(|decoy| decoy.items().get(index)));
    }
}
