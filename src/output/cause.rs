//! One cause, shown once: the findings that differ only in their cluster, and an IstioOperator's unenforced fields.

use indexmap::{IndexMap, IndexSet};

use super::Report;
use super::text::{printable, printable_lines};
use crate::analysis::Reported;
use crate::finding::ShellCommand;
use crate::finding::wording::{counted, first_few, named_or_counted};
use crate::rules::Tag;

const MAX_WORKLOADS_LISTED: usize = 20;
/// Of the commands under one piece of advice, and of the clusters that differ from the first.
const MAX_VARIANTS: usize = 3;

/// The commands of all clusters under one piece of advice.
#[derive(Default)]
struct Commands {
    all: IndexSet<String>,
    /// The same with a word in place of the context.
    patterns: IndexSet<String>,
}

impl Commands {
    fn add(&mut self, command: &ShellCommand, context: Option<&str>) {
        self.all.insert(printable(&command.line(context)));
        self.patterns
            .insert(printable(&command.line(context.map(|_| "CONTEXT"))));
    }

    fn lines(&self) -> Vec<String> {
        let is_pattern = self.all.len() > MAX_VARIANTS && self.patterns.len() < self.all.len();
        let shown = if is_pattern {
            &self.patterns
        } else {
            &self.all
        };
        let mut lines: Vec<String> = shown
            .iter()
            .take(MAX_VARIANTS)
            .map(|command| format!("    {command}"))
            .collect();
        if is_pattern || shown.len() > MAX_VARIANTS {
            lines.push(
                "(and so on for each cluster; --cluster NAME shows the command for one)".into(),
            );
        }
        lines
    }
}

/// Findings that people see as one.
pub struct Cause<'a> {
    /// Never empty.
    all: Vec<&'a Reported>,
    /// Printable, like all the text here.
    pub message: String,
    /// Further lines of the message.
    pub details: Vec<String>,
    /// If a comment accepts it.
    pub reason: Option<String>,
}

impl Report {
    pub(super) fn causes(&self) -> Vec<Cause<'_>> {
        let mut of_operator: IndexMap<_, Vec<&Reported>> = IndexMap::new();
        for (index, reported) in self.findings.iter().enumerate() {
            let root = reported.root.as_ref().ok_or(&reported.path);
            let install = reported.rule.has(Tag::GroupedByInstall).then_some(root);
            let key = install
                .map(|root| (root, reported.finding.iop))
                .ok_or(index);
            of_operator.entry(key).or_default().push(reported);
        }
        across_clusters(of_operator.into_values().map(Cause::of_one_cluster))
    }

    /// For an editor, which marks each unenforced field at its own line.
    pub fn causes_by_line(&self) -> Vec<Cause<'_>> {
        across_clusters(
            self.findings
                .iter()
                .map(|one| Cause::of_one_cluster(vec![one])),
        )
    }

    pub(super) fn accepted_causes(&self) -> Vec<Cause<'_>> {
        let each = self.accepted.iter();
        across_clusters(each.map(|one| Cause {
            reason: Some(printable(&one.reason)),
            ..Cause::of_one_cluster(vec![&one.reported])
        }))
    }
}

fn across_clusters<'a>(causes: impl Iterator<Item = Cause<'a>>) -> Vec<Cause<'a>> {
    let mut merged: IndexMap<_, Cause> = IndexMap::new();
    for cause in causes {
        let first = cause.first();
        let key = (
            first.rule.id,
            first.severity.name(),
            first.location(),
            cause.message.clone(),
            cause.details.clone(),
            cause.reason.clone(),
        );
        match merged.get_mut(&key) {
            Some(known) => known.all.extend(cause.all),
            None => drop(merged.insert(key, cause)),
        }
    }
    merged.into_values().collect()
}

impl<'a> Cause<'a> {
    fn of_one_cluster(all: Vec<&'a Reported>) -> Self {
        if let [only] = all[..] {
            return Self {
                message: printable(&only.finding.message),
                details: Vec::new(),
                reason: None,
                all,
            };
        }
        let mut fields: IndexMap<_, Vec<&str>> = IndexMap::new();
        for (workload, field) in all
            .iter()
            .filter_map(|one| one.finding.workload.as_ref().zip(one.finding.field))
        {
            fields.entry(workload).or_default().push(field.name());
        }
        let lines = fields
            .iter()
            .map(|(workload, names)| printable(&format!("{workload}: {}", names.join(", "))));

        let message = format!(
            "the operator does not enforce {} that git declares",
            counted(all.len(), "key field")
        );
        Self {
            message,
            details: first_few(lines, MAX_WORKLOADS_LISTED),
            reason: None,
            all,
        }
    }

    pub fn first(&self) -> &'a Reported {
        self.all[0]
    }

    /// Such as `clusters` and `dev, prod`. Then each cluster whose label is not the first one's, with its own.
    pub fn clusters(&self) -> Vec<(String, String)> {
        let (mut names, mut others) = (IndexSet::new(), IndexMap::new());
        for Reported {
            cluster, finding, ..
        } in &self.all
        {
            let Some(name) = cluster else { continue };
            names.insert(printable(name));
            if finding.label != self.first().finding.label {
                others
                    .entry(printable(&finding.label))
                    .or_insert_with(Vec::new)
                    .push(printable(name));
            }
        }
        let word = if self.all.iter().all(|one| one.word_for_cluster() == "root") {
            "root"
        } else {
            "cluster"
        };
        let word = format!("{word}{}", if names.len() > 1 { "s" } else { "" });
        let all = (!names.is_empty()).then(|| (word, named_or_counted(Vec::from_iter(names))));
        let differing = others
            .into_iter()
            .take(MAX_VARIANTS)
            .map(|(label, names)| (format!("on {}", named_or_counted(names)), label));
        all.into_iter().chain(differing).collect()
    }

    /// Each piece of advice once, with the commands of every cluster under it.
    pub fn help(&self) -> String {
        let mut lines: IndexMap<&str, Commands> = IndexMap::new();
        for one in &self.all {
            let mut next = 0;
            for remedy in &one.finding.remedies {
                // Advice that only this cluster has follows what it comments on.
                let at = lines.get_index_of(&*remedy.advice).unwrap_or_else(|| {
                    lines
                        .insert_before(next, &remedy.advice, Commands::default())
                        .0
                });
                for command in &remedy.commands {
                    lines[at].add(command, remedy.context.as_deref());
                }
                next = at + 1;
            }
        }
        let mut text = Vec::new();
        for (advice, commands) in lines {
            text.push(printable_lines(advice));
            text.extend(commands.lines());
        }
        text.extend(self.missing_contexts());
        text.join("\n")
    }

    /// What is left to do for an accepted finding.
    pub fn commands(&self) -> Vec<String> {
        let commands: IndexSet<String> = self
            .all
            .iter()
            .filter_map(|one| Some(printable(&one.finding.command()?)))
            .collect();
        commands
            .into_iter()
            .chain(self.missing_contexts())
            .collect()
    }

    /// Without a context, the commands of all clusters would go to the current one.
    fn missing_contexts(&self) -> Option<String> {
        let is_aimless = |one: &&Reported| {
            let mut remedies = one.finding.remedies.iter();
            one.finding.command().is_some() && remedies.all(|remedy| remedy.context.is_none())
        };
        (self.all.len() > 1 && self.all.iter().any(is_aimless))
            .then(|| "(each cluster needs its own --context: give it a `context` under `overrides` in .iop-lint.yaml)".into())
    }
}
