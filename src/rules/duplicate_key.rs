use std::collections::HashSet;

use super::context::{InstallChange, RuleContext};
use crate::finding::Finding;
use crate::install::InstallKind;
use crate::yaml::Removal;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(findings)
}

fn findings(iop: &InstallChange) -> Vec<Finding> {
    let (mut findings, mut seen) = (Vec::new(), HashSet::new());
    for map in iop.document().descendants() {
        for removed in map.removed_entries() {
            // An alias repeats a mapping, and with it its duplicates.
            if removed.kind != Removal::Duplicate || !seen.insert(removed.origin.place()) {
                continue;
            }
            let winner = map.entry(&removed.key).unwrap_or(map);
            let consequence = match iop.document().kind() {
                InstallKind::Release => "the first is dropped, or the file is refused",
                _ => "kubectl drops the first, and kustomize refuses the file",
            };
            let message = format!("`{}` occurs twice: {consequence}", removed.key);
            let finding = Finding::new(&winner.origin.at_label(), message)
                .label("this one counts")
                .related(&removed.origin.at_label(), "dropped whole")
                .help("merge the two into one");
            findings.push(finding);
        }
    }
    findings
}
