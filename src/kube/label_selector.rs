//! Label selectors such as `tier=mesh,env in (dev, prod)`, as `pkg/labels/selector.go` in
//! kubernetes/apimachinery reads them.

use crate::yaml::Node;

/// Requirements on labels, such as `env in (dev, prod)`.
pub struct LabelSelector(Vec<Requirement>);

/// One clause of a selector.
struct Requirement {
    key: String,
    /// `None` asks only that the key exists.
    values: Option<Vec<String>>,
    negated: bool,
}

impl LabelSelector {
    pub fn parse(selector: &str) -> Option<Self> {
        let mut in_set = false;
        let clauses = selector.split(|character| {
            in_set = character == '(' || (in_set && character != ')');
            character == ',' && !in_set
        });
        let clauses = clauses.map(str::trim).filter(|clause| !clause.is_empty());
        clauses
            .map(Requirement::parse)
            .collect::<Option<_>>()
            .map(Self)
    }

    /// `pairs` are an object's labels or annotations.
    pub fn matches(&self, pairs: Option<&Node>) -> bool {
        self.0.iter().all(|requirement| requirement.holds(pairs))
    }
}

impl Requirement {
    fn parse(clause: &str) -> Option<Self> {
        let is_word =
            |character: char| character.is_ascii_alphanumeric() || "-_./".contains(character);
        let unsigned = clause.strip_prefix('!').map_or(clause, str::trim_start);
        let rest = unsigned.trim_start_matches(is_word);
        let key = unsigned.strip_suffix(rest)?.to_owned();
        if key.is_empty() {
            return None;
        }
        if rest.is_empty() {
            return Some(Self {
                key,
                values: None,
                negated: clause.starts_with('!'),
            });
        }
        for (operator, negated) in [
            ("!=", true),
            ("==", false),
            ("=", false),
            ("notin", true),
            ("in", false),
        ] {
            let Some(operand) = rest.trim_start().strip_prefix(operator).map(str::trim) else {
                continue;
            };
            let list = if operator.ends_with('=') {
                operand
            } else {
                operand.strip_prefix('(')?.strip_suffix(')')?
            };
            let values = list
                .split(',')
                .map(|value| value.trim().to_owned())
                .collect();
            return Some(Self {
                key,
                values: Some(values),
                negated,
            });
        }
        None
    }

    fn holds(&self, pairs: Option<&Node>) -> bool {
        let found = match (
            pairs.and_then(|pairs| pairs.get(&self.key)?.spelling()),
            &self.values,
        ) {
            (None, _) => false,
            (Some(_), None) => true,
            (Some(value), Some(allowed)) => allowed.iter().any(|one| *one == value),
        };
        found != self.negated
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn label_selectors_follow_kubernetes() {
        let labels = Node::from(&serde_json::json!({"tier": "mesh", "env": "prod"}));
        let holds =
            |selector| LabelSelector::parse(selector).map(|parsed| parsed.matches(Some(&labels)));
        for selector in [
            "",
            "tier=mesh,env==prod",
            "env in (dev, prod),tier",
            "!zone",
            "zone!=a",
            "zone notin (a)",
        ] {
            assert_eq!(holds(selector), Some(true), "{selector}");
        }
        for selector in ["tier=app", "env notin (dev,prod)", "!tier", "zone"] {
            assert_eq!(holds(selector), Some(false), "{selector}");
        }
        assert_eq!(["=a", "a in b", "a b"].map(holds), [None; 3]);
    }
}
