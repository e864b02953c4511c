use std::collections::BTreeMap;
use std::sync::Arc;

use crate::checks::comments::{self, Comment, Directive};
use crate::checks::{Finding, Rule, Scene};
use crate::yaml::{Origin, Span};

pub fn check(scene: &Scene) -> Vec<Finding> {
    let nodes = scene.subjects.iter().flat_map(|subject| subject.document().descendants());
    let spans = nodes
        .filter_map(|node| node.origin.span.as_ref())
        .chain(scene.rendered.gaps.iter().map(|gap| &gap.at));
    let mut sources: Vec<_> = spans.map(Span::source).collect();
    sources.dedup_by(|a, b| Arc::ptr_eq(a, b));
    let sources: BTreeMap<_, _> = sources.into_iter().map(|source| (source.path(), source)).collect();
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
