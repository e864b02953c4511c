//! What Flux does to each object after the build: `postBuild` variables, then `commonMetadata`
//! (`kustomize/kustomize_varsub.go` in fluxcd/pkg).

use super::kustomize::set_pairs;
use super::unchecked::{Unchecked, span_of};
use crate::install::is_install;
use crate::kube::object::marker;
use crate::kube::template::{is_encrypted, is_placeholder};
use crate::secret;
use crate::yaml::{Dialect, Node, Text, parse_rendered};

/// The variables and metadata that Flux applies after a build.
#[derive(Clone)]
pub struct PostBuild {
    /// The `spec` of the Flux Kustomization.
    pub spec: Node,
    /// The mappings of `substituteFrom`, and then that of `substitute`. Later ones win.
    pub variables: Vec<Node>,
    /// Whether some come from an object that is only in the cluster. Any other name may then have any
    /// value, and stays a placeholder.
    pub has_unseen: bool,
    /// Set if a placeholder that is left may have its value in the repository after all.
    pub ambiguity: Option<Unchecked>,
}

impl PostBuild {
    /// Those of the variables.
    pub fn names(&self) -> impl Iterator<Item = &Text> {
        self.variables
            .iter()
            .flat_map(Node::entries)
            .map(|(name, _)| name)
    }

    pub fn apply(&self, object: &mut Node) -> Result<(), Unchecked> {
        let opts_out = marker(object, "kustomize.toolkit.fluxcd.io/substitute") == Some("disabled");
        let has_variables = self.names().next().is_some();
        if !opts_out
            && (has_variables || self.spec.str_at("postBuild.substituteStrategy") == Some("Always"))
        {
            self.substitute(object)?;
        }
        if let Some(ambiguity) = &self.ambiguity
            && is_install(object)
            && object.has_any(is_placeholder)
        {
            return Err(ambiguity.clone());
        }
        if let Some(common) = self.spec.get("commonMetadata") {
            set_pairs(object, "metadata.labels", common.get("labels"));
            set_pairs(object, "metadata.annotations", common.get("annotations"));
        }
        Ok(())
    }

    fn substitute(&self, node: &mut Node) -> Result<(), Unchecked> {
        let has_variable = |node: &Node| {
            node.as_str().is_some_and(opens_variable)
                || node.entries().any(|(key, _)| opens_variable(key))
        };
        // Trees are shared until they are changed, so one without a variable is left alone.
        if !node.has_any(has_variable) {
            return Ok(());
        }
        if node.entries().any(|(key, _)| opens_variable(key)) {
            let mut entries = Vec::new();
            for (key, value) in node.entries() {
                entries.push((self.expand(key, value, 0)?.0, value.clone()));
            }
            node.value = Node::map(entries).value;
        }
        for child in node.children_mut() {
            self.substitute(child)?;
        }
        let Some(text) = node.as_str().filter(|text| opens_variable(text)) else {
            return Ok(());
        };
        let (expanded, first_used) = self.expand(text, node, 0)?;
        let cause = first_used.unwrap_or(node);
        // Flux substitutes in printed YAML, where such a string has lost its quotes, and parses that again.
        let needs_quotes = [": ", " #", "\n"].iter().any(|part| text.contains(part))
            || text.starts_with(['{', '[', '*', '&', '!', '%', '@']);
        let value = if !needs_quotes
            && !is_encrypted(cause)
            && let Ok(documents) = parse_rendered(&expanded, &span_of(cause), Dialect::Kubectl)
        {
            documents.into_iter().next().unwrap_or_default()
        } else {
            Node::from(expanded)
        };
        // In a longer text, such as a patch, the lines that no variable touched are still the file's own.
        let cause = if text.contains('\n') { &*node } else { cause };
        *node = value.with_origin(cause.origin.derived());
        Ok(())
    }

    /// Also returns the first variable used, which is where a person changes the result.
    fn expand(
        &self,
        text: &str,
        at: &Node,
        depth: usize,
    ) -> Result<(String, Option<&Node>), Unchecked> {
        const MAX_NESTING: usize = 16;
        let (mut expanded, mut rest, mut first_used) = (String::new(), text, None);
        while let Some((before, open)) = rest.split_once("${")
            && let Some((expression, after)) = split_at_closing_brace(open)
        {
            // Two dollar signs stand for one, and the text after them is read on.
            if before.ends_with('$') {
                expanded.extend([before, "{"]);
                rest = open;
                continue;
            }
            rest = after;
            let length = expression
                .find(|character: char| !character.is_ascii_alphanumeric() && character != '_');
            let (name, operation) = expression.split_at(length.unwrap_or(expression.len()));
            let fallback = [":=", ":-", "="]
                .iter()
                .find_map(|sign| operation.strip_prefix(sign));
            let mut layers = self.variables.iter().rev();
            let variable = layers
                .find_map(|layer| layer.entry(name))
                .filter(|value| !value.is_null());
            let value = variable.and_then(Node::spelling).unwrap_or_default();
            expanded.push_str(before);
            // `parseFunc` in `envsubst/parse/parse.go` of fluxcd/pkg has no case for a bare dash.
            if operation.starts_with('-') {
                let cause = format!(
                    "Flux cannot parse `${{{expression}}}`; a default is written with `:=`"
                );
                return Err(Unchecked::fails(at, cause));
            } else if variable.is_none() && self.has_unseen {
                expanded.extend(["${", expression, "}"]);
            } else if (fallback.is_none() && !operation.is_empty()) || depth > MAX_NESTING {
                return Err(Unchecked::unapplied(
                    at,
                    format!("the string function in `${{{expression}}}` is not applied"),
                ));
            } else if let (Some(fallback), true) = (fallback, value.is_empty()) {
                let (inner, used) = self.expand(fallback, at, depth + 1)?;
                expanded.push_str(&inner);
                first_used = first_used.or(used);
            } else {
                let on_one_line = secret::reveal_text(&value).replace('\n', "");
                if secret::is_in_text(&value) {
                    expanded.push_str(&secret::conceal_text(&on_one_line));
                } else {
                    expanded.push_str(&on_one_line);
                }
                first_used = first_used.or(variable);
            }
        }
        Ok((expanded + rest, first_used))
    }
}

/// Every key and string is asked, and looking for one byte is far faster than looking for two.
fn opens_variable(text: &str) -> bool {
    text.as_bytes().contains(&b'$') && text.contains("${")
}

/// A default may hold another expression, as in `${A:=${B}}`.
fn split_at_closing_brace(text: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    for (at, character) in text.char_indices() {
        match character {
            '{' if text[..at].ends_with('$') => depth += 1,
            '}' if depth == 0 => return Some((&text[..at], &text[at + 1..])),
            '}' => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use super::*;

    /// `None` if Flux refuses the text.
    fn by_flux(text: &str) -> Option<String> {
        let mut flux = Command::new("flux");
        flux.arg("envsubst")
            .envs([("SET", "a"), ("EMPTY", "")])
            .env_remove("UNSET");
        let mut child = flux
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
        let output = child.wait_with_output().unwrap();
        output
            .status
            .success()
            .then(|| String::from_utf8(output.stdout).unwrap().trim_end().into())
    }

    #[test]
    #[ignore = "needs the flux program"]
    fn each_expression_gives_what_flux_gives_or_is_not_applied() {
        let variables = vec![Node::map([("SET", Node::from("a")), ("EMPTY", "".into())])];
        let post_build = PostBuild {
            spec: Node::default(),
            variables,
            has_unseen: false,
            ambiguity: None,
        };
        let mut compared = 0;
        for name in ["SET", "EMPTY", "UNSET"] {
            for operation in [
                "", ":=b", ":-b", "=b", "-b", ":=${SET}", ":+b", "^^", "/a/b", ":0:1", "#a",
            ] {
                for start in ["x", "x$"] {
                    let text = format!("{start}${{{name}{operation}}}y");
                    let ours = match post_build.expand(&text, &Node::default(), 0) {
                        Ok((expanded, _)) => Some(expanded),
                        Err(unchecked) if unchecked.kind.is_broken() => None,
                        Err(_) => continue,
                    };
                    assert_eq!(ours, by_flux(&text), "{text}");
                    compared += 1;
                }
            }
        }
        assert!(compared > 40);
    }
}
