//! How to get what was meant: advice, with the commands or the edit that carry it out.

use std::fmt;

use crate::kube::{WorkloadId, WorkloadKind};
use crate::live::snapshot::export_command;
use crate::yaml::{Node, Splice};

/// One piece of advice, with any commands or edit that carry it out.
#[derive(Clone)]
pub struct Remedy {
    pub advice: String,
    pub commands: Vec<ShellCommand>,
    /// kubectl's context for the cluster, if the config gives one.
    pub context: Option<String>,
    pub fix: Option<Fix>,
}

/// An edit that `--fix` may make.
#[derive(Clone)]
pub struct Fix {
    pub splice: Splice,
    /// What was done, for the user.
    pub note: String,
}

/// A command for the user to run.
#[derive(Clone)]
pub enum ShellCommand {
    Scale {
        workload: WorkloadId,
        replicas: u64,
    },
    /// A strategic merge patch.
    Patch {
        workload: WorkloadId,
        patch: Node,
    },
    /// Saves an export of these namespaces, raw or trimmed by `iop-lint snapshot`.
    Export {
        namespaces: Vec<String>,
        file: String,
        is_trimmed: bool,
        has_operator: bool,
    },
    /// iop-lint itself, with these arguments.
    Lint(&'static [&'static str]),
}

impl fmt::Display for Remedy {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.advice)?;
        for command in &self.commands {
            write!(out, "\n    {}", command.line(self.context.as_deref()))?;
        }
        Ok(())
    }
}

impl ShellCommand {
    pub fn changes_a_workload(&self) -> bool {
        matches!(self, Self::Scale { .. } | Self::Patch { .. })
    }

    /// For a POSIX shell.
    pub fn line(&self, context: Option<&str>) -> String {
        let program = context.map_or("kubectl".into(), |name| {
            format!("kubectl --context {}", quote(name))
        });
        let kubectl = |verb: &str, workload: &WorkloadId| {
            format!(
                "{program} -n {} {verb} {}",
                quote(&workload.namespace),
                quote(&workload.to_string())
            )
        };
        match self {
            Self::Scale { workload, replicas } => {
                format!("{} --replicas={replicas}", kubectl("scale", workload))
            }
            Self::Patch { workload, patch } => {
                let line = format!(
                    "{} -p {}",
                    kubectl("patch", workload),
                    quote(&patch.to_json().to_string())
                );
                // The key fields of a running Pod cannot change.
                if workload.kind == WorkloadKind::Pod {
                    return format!(
                        "{line} --dry-run=client -o yaml | {program} replace --force -f -"
                    );
                }
                line
            }
            Self::Export {
                namespaces,
                file,
                is_trimmed,
                has_operator,
            } => {
                let trim = if *is_trimmed {
                    " | iop-lint snapshot"
                } else {
                    ""
                };
                format!(
                    "{}{trim} > {}",
                    export_command(namespaces, *has_operator).replacen("kubectl", &program, 1),
                    quote(file)
                )
            }
            Self::Lint(arguments) => format!("iop-lint {}", arguments.join(" ")),
        }
    }
}

/// One word for a POSIX shell.
pub fn quote(word: &str) -> String {
    let is_safe = |character: char| character.is_ascii_alphanumeric() || "-_./".contains(character);
    if !word.is_empty() && word.chars().all(is_safe) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
