use std::collections::BTreeMap;

use crate::checks::comments::{self, Comment, Directive};
use crate::checks::{Finding, Rule, Scene};
use crate::yaml::Origin;

pub fn check(scene: &Scene) -> Vec<Finding> {
    let nodes = scene.subjects.iter().flat_map(|subject| subject.document().descendants());
    let spans = nodes
        .filter_map(|node| node.origin.span.as_ref())
        .chain(scene.rendered.gaps.iter().map(|gap| &gap.at));
    let mut sources = BTreeMap::new();
    for span in spans {
        sources.entry(span.path()).or_insert(span.source());
    }
    sources.into_values().flat_map(comments::of).filter_map(finding).collect()
}

fn finding(comment: Comment) -> Option<Finding> {
    let fault = match &comment.directive {
        Directive::Ignore(rules) => rules.iter().find_map(|rule| Rule::named(rule).err())?,
        Directive::Malformed(fault) => (*fault).into(),
        Directive::Accept(_) => return None,
    };
    let finding = Finding::new(
        &Origin::rendered(comment.span),
        format!("this comment does not work as written: {fault}"),
    );
    Some(
        finding
            .help("write `# iop-lint: ignore[rule, ...] <reason>` or `# iop-lint: accept <reason>`")
            .offending(fault),
    )
}
