use std::collections::BTreeMap;
use std::sync::Arc;

use crate::finding::OffendingValue;
use crate::finding::comments::{self, Comment, CommentFault, Directive, REASON_PLACEHOLDER};
use crate::rules::{Finding, Rule, RuleContext};
use crate::yaml::{Origin, Source, Span};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mut sources: Vec<&Arc<Source>> = Vec::new();
    for iop in &context.installs {
        iop.document().visit(&mut |node| {
            // Nearly every value is in the same file as the one before it.
            if let Some(source) = node.origin.span.as_ref().map(Span::source)
                && sources.last().is_none_or(|last| !Arc::ptr_eq(last, source))
            {
                sources.push(source);
            }
        });
    }
    sources.extend(context.rendered.unchecked.iter().map(|one| one.at.source()));
    let sources: BTreeMap<_, _> = sources
        .into_iter()
        .map(|source| (source.path(), source))
        .collect();
    sources
        .into_values()
        .flat_map(comments::of)
        .filter_map(finding)
        .collect()
}

fn finding(comment: Comment) -> Option<Finding> {
    let (fault, offending) = match &comment.directive {
        Directive::Ignore(rules) => rules.iter().find_map(|id| {
            Some((
                Rule::named(id).err()?,
                OffendingValue::UnknownRule(id.clone()),
            ))
        })?,
        Directive::Malformed(fault) => {
            (fault.to_string(), OffendingValue::MalformedComment(*fault))
        }
        Directive::Accept { reason, .. } if reason == REASON_PLACEHOLDER => {
            let finding = Finding::new(
                &Origin::rendered(comment.span),
                format!("this comment says nothing: {}", CommentFault::Placeholder),
            );
            return Some(
                finding
                    .help("write why this change is meant")
                    .offending(OffendingValue::MalformedComment(CommentFault::Placeholder)),
            );
        }
        Directive::Accept { .. } => return None,
    };
    let message = format!("this comment does not work as written: {fault}");
    let help = "write `# iop-lint: ignore[rule, ...] <reason>` or `# iop-lint: accept <reason>`";
    Some(
        Finding::new(&Origin::rendered(comment.span), message)
            .help(help)
            .offending(offending),
    )
}
