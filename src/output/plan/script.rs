//! `plan --format script`: the commands that carry out every ignored edit, as a POSIX script.

use std::collections::HashSet;

use super::{InstallPlan, Step};
use crate::finding::quote;
use crate::output::text::printable;

/// Whatever it cannot do, it says when it runs, and then it ends with status 1.
pub fn render(operators: &[InstallPlan], unplanned: impl Iterator<Item = String>) -> String {
    let clusters: HashSet<&str> = operators
        .iter()
        .filter(|one| !one.steps.is_empty())
        .map(InstallPlan::cluster_or_path)
        .collect();
    let mut out =
        String::from("#!/bin/sh\n# Carries out the edits that the operator ignores.\nset -eu\n");
    let mut undone = Vec::new();
    let mut done = HashSet::new();
    for operator in operators {
        for Step { what, manual_step } in &operator.steps {
            let what = printable(&format!("{}: {what}", operator.cluster_or_path()));
            let caveat = manual_step.caveat.as_deref().map(printable);
            let Some(command) = &manual_step.command else {
                undone.push(format!("{what}: {}", caveat.unwrap_or_default()));
                continue;
            };
            let line = command.line(operator.context.as_deref());
            if operator.context.is_none() && clusters.len() > 1 {
                undone.push(format!(
                    "{what}: give the cluster a `context` in .iop-lint.yaml, or run this there: {}",
                    printable(&line)
                ));
            } else if printable(&line) != line {
                undone.push(format!(
                    "{what}: a name or a value has a control character in it"
                ));
            } else if done.insert(line.clone()) {
                out += &format!(
                    "\n# {what}{}\n{line}\n",
                    caveat.map(|text| format!(" ({text})")).unwrap_or_default()
                );
            }
        }
    }
    undone.extend(unplanned);
    if !undone.is_empty() {
        out += "\n";
        out.extend(
            undone
                .iter()
                .map(|text| format!("printf 'not done: %s\\n' {} >&2\n", quote(text))),
        );
        out += "exit 1\n";
    }
    out
}
