//! Places findings in their files, and applies the comments there.

use std::collections::HashSet;

use super::comparison::Comparison;
use super::edited_line;
use super::findings::Found;
use super::result::{Accepted, Findings, Reported, RootName};
use super::settings::Cluster;
use super::state::Analysis;
use super::suppressions::{Suppression, Suppressions};
use crate::files::TreePath;
use crate::render::{Root, start_of};
use crate::rules::Tag;
use crate::yaml::Position;

/// Reports the findings of one root, or of one file that no root reads.
pub struct Reporter<'a> {
    analysis: &'a Analysis,
    comparison: &'a Comparison,
    root: Option<(&'a Root, Option<RootName>)>,
    /// These two go into each fingerprint.
    file: &'a TreePath,
    object: String,
    cluster: Cluster,
    suppressions: Suppressions<'a>,
}

impl<'a> Reporter<'a> {
    pub fn of_root(analysis: &'a Analysis, comparison: &'a Comparison, root: &'a Root) -> Self {
        let (cluster, object) = (analysis.cluster_of(root), root.object_name());
        // A comment means the same from any working directory, so a root goes by its path from the top too.
        let names = [
            cluster.name.clone(),
            root.path().map(|path| path.to_string()),
            Some(object.clone()),
        ];
        let suppressions = Suppressions::new(comparison, names.into_iter().flatten().collect());
        Self {
            analysis,
            comparison,
            root: Some((root, analysis.root_name(root))),
            file: &root.id.file,
            object,
            cluster,
            suppressions,
        }
    }

    pub fn of_file(
        analysis: &'a Analysis,
        comparison: &'a Comparison,
        file: &'a TreePath,
        object: &str,
    ) -> Self {
        let cluster = analysis
            .settings
            .cluster(&analysis.places, std::slice::from_ref(file));
        let suppressions = Suppressions::new(comparison, Vec::from_iter(cluster.name.clone()));
        Self {
            analysis,
            comparison,
            root: None,
            file,
            object: object.into(),
            cluster,
            suppressions,
        }
    }

    pub fn report(mut self, found: Vec<Found>) -> Findings {
        let (mut findings, mut fields) = (Findings::default(), HashSet::new());
        for one in found {
            let Some((reported, suppression)) = self.place(one) else {
                continue;
            };
            let Reported { rule, finding, .. } = &reported;
            let field = finding
                .field
                .map(|field| (rule.id, finding.iop, finding.workload.clone(), field));
            if suppression.is_none() && field.is_some_and(|field| !fields.insert(field)) {
                continue;
            } else if suppression.is_none() && rule.has(Tag::LimitsPlan) {
                findings.gaps.push(reported.clone());
            }
            if !self.analysis.settings.is_off(rule) {
                findings.suppressed += usize::from(suppression.is_some());
                match suppression {
                    None => findings.reported.push(reported),
                    Some(Suppression::Accepted(reason)) => {
                        findings.accepted.push(Accepted { reported, reason })
                    }
                    Some(Suppression::Ignored) => {}
                }
            }
        }
        findings
    }

    /// With the comment that covers it. `None` if it lies in a file that is excluded.
    pub fn place(&mut self, found: Found) -> Option<(Reported, Option<Suppression>)> {
        let (rule, identity, mut finding) = (found.rule, found.identity, found.finding);
        let (side, places, mut suppression) = (&self.comparison.new, &self.analysis.places, None);
        if let (Some(old), Some((root, _))) = (self.comparison.parents.first(), &self.root)
            && rule.has(Tag::PointsAtEdit)
            && let Some(edited) = edited_line::behind(&finding, root, side, old)
        {
            // A comment counts in either place.
            suppression = finding
                .at
                .focus()
                .and_then(|span| self.suppressions.cover(rule, &span));
            finding.move_to(edited);
        }
        let span = finding.at.focus().unwrap_or_else(|| start_of(self.file));
        let (path, start) = (TreePath::new(span.path()), span.start());
        // An excluded base still counts for the roots that read it. Excluding a file does say that it need not be readable.
        let is_excluded = |path| side.files().selection().is_excluded(path);
        if is_excluded(&path)
            && (is_excluded(self.file) || (rule.has(Tag::Unjudged) && !finding.is_grave))
        {
            return None;
        }
        finding.aim_commands_at(self.cluster.context.as_deref());
        let reported = Reported {
            rule,
            severity: found.severity,
            path: places.shown(&path),
            repository_path: places.in_repository(&path),
            start,
            end: span.end().max(Position {
                column: start.column + 1,
                ..start
            }),
            related_path: finding
                .related
                .as_ref()
                .map(|(span, _)| places.shown(&TreePath::new(span.path()))),
            root: self.root.as_ref().and_then(|(_, name)| name.clone()),
            cluster: self.cluster.name.clone(),
            fingerprint: identity.fingerprint(&places.in_repository(self.file), &self.object),
            operator: identity.operator.filter(|_| found.release.is_none()),
            release: found.release,
            finding,
        };
        Some((
            reported,
            suppression.or_else(|| self.suppressions.cover(rule, &span)),
        ))
    }
}
