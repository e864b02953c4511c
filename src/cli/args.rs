//! The command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, ColorChoice, Parser, Subcommand};

use super::outputs::Output;
use crate::analysis::Cluster;
use crate::commands::{Baseline, Request};
use crate::config::{FailOn, Flags};
use crate::error::{Error, Result};
use crate::host::{Environment, PathKind, absolute, is_installed, kind_of};
use crate::istio::MeshVersion;
use crate::output::migration::{DEFAULT_CHART_REPO, MigrationFormat, Target};
use crate::output::plan::PlanFormat;
use crate::output::{Format, Links};
use crate::plan::StatedVersion;
use crate::policy::Policy;

const AFTER_HELP: &str = "\
Examples:
  iop-lint clusters/             Audit a folder, and its uncommitted edits
  iop-lint --base origin/main    Check what this branch changes
  iop-lint --since 6months       List the merged edits that never took effect

Exit status: 0 passed, 1 a finding at or above --fail-on, 2 the run failed.";

/// Catches the settings of an IstioOperator or of Istio's Helm charts that will silently do nothing.
#[derive(Parser)]
#[command(version, disable_help_subcommand = true, max_term_width = 110)]
#[command(after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,

    #[command(flatten)]
    pub check: Check,

    /// How findings are printed [default: human]
    #[arg(
        long,
        value_name = "FORMAT",
        help_heading = "Output",
        display_order = 0
    )]
    pub format: Option<Format>,

    /// When to use colour; `auto` follows NO_COLOR and the terminal
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value = "auto",
        help_heading = "Output"
    )]
    pub color: ColorChoice,
}

#[derive(Args, Default, PartialEq)]
pub struct Check {
    #[command(flatten)]
    pub inputs: InputArgs,

    /// The lowest level that fails the run [default: warning in an audit, error in a change]
    #[arg(long, value_name = "LEVEL", help_heading = "Output")]
    pub fail_on: Option<FailOn>,

    /// Also write a report, such as sarif=a.sarif or plan-markdown=plan.md; `-` is stdout; repeatable
    #[arg(long, value_name = "FORMAT=FILE", help_heading = "Output")]
    pub output: Vec<Output>,
    /// In Markdown, link each line to URL/PATH#L12
    #[arg(long, value_name = "URL", help_heading = "Output")]
    pub link_prefix: Option<Links>,

    /// List the roots, and say what became of each changed file
    #[arg(long, short, conflicts_with = "since", help_heading = "Output")]
    pub verbose: bool,

    /// Correct misspelt keys and wrong quotes, where only one thing can be meant
    #[arg(long, conflicts_with = "since", help_heading = "Fixing")]
    pub fix: bool,

    /// Run as a language server, on standard input and output
    #[arg(long, conflicts_with_all = ["baseline", "paths", "fix", "diff", "output", "upgrade_to"], help_heading = "Editor")]
    pub lsp: bool,

    /// Changes nothing; editors add it to --lsp
    #[arg(long, requires = "lsp", hide = true)]
    pub stdio: bool,

    /// Show what --fix would change, and write nothing
    #[arg(long, conflicts_with = "since", help_heading = "Fixing")]
    pub diff: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write .iop-lint.yaml from what the repository shows
    Init {
        /// The folder that gets the config [default: .]
        folder: Option<PathBuf>,
        /// Show the config, and write nothing
        #[arg(long)]
        diff: bool,
    },
    /// Show what happens to each workload field
    #[command(mut_arg("since", |since| since.hide(true)))]
    Plan {
        #[command(flatten)]
        inputs: InputArgs,
        /// How the plan is printed [default: human]
        #[arg(long, value_name = "FORMAT", help_heading = "Output")]
        format: Option<PlanFormat>,
        /// Show one row for each cluster
        #[arg(long, conflicts_with = "upgrade_to", help_heading = "Output")]
        summary: bool,
    },
    /// Copy the key fields from the cluster into the IstioOperator
    #[command(mut_arg("since", |since| since.hide(true)))]
    Adopt {
        #[command(flatten)]
        inputs: InputArgs,
        /// Also add the annotation, so that the operator follows git from now on
        #[arg(long, help_heading = "Output")]
        enforce: bool,
        /// Write what is shared with other clusters into a patch of this cluster's own
        #[arg(long, help_heading = "Output")]
        patch: bool,
        /// Adopt console edits alone, and keep git's value where an edit was never applied
        #[arg(long, help_heading = "Output")]
        console_only: bool,
        /// Show the change, and write nothing
        #[arg(long, help_heading = "Output")]
        diff: bool,
    },
    /// Write the Helm releases that give the same mesh as the IstioOperators
    #[command(mut_args(|arg| if ["since", "staged", "base", "head", "base_dir", "pre_commit", "upgrade_to"].contains(&arg.get_id().as_str()) { arg.hide(true) } else { arg }))]
    Migrate(Box<Migrate>),
    /// Trim a `kubectl get` export, from stdin to stdout, so that it is safe to commit
    Snapshot,
    /// Describe a rule, or list them all
    Explain { rule: Option<String> },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Migrate {
    /// The tool that will install the releases
    #[arg(long, value_name = "TOOL", conflicts_with_all = ["baseline", "upgrade_to"])]
    pub to: Target,
    /// The folder for the new files
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Where the charts come from
    #[arg(long, value_name = "URL", default_value = DEFAULT_CHART_REPO)]
    pub chart_repo: String,
    /// The output of `istioctl manifest generate`, to compare all objects with
    #[arg(long, value_name = "FILE", requires = "charts", help_heading = "Proof")]
    pub against: Option<PathBuf>,
    /// Istio's charts at the mesh's version, unpacked
    #[arg(long, value_name = "DIR", requires = "against", help_heading = "Proof")]
    pub charts: Option<PathBuf>,
    /// How the account is printed [default: human]
    #[arg(long, value_name = "FORMAT", help_heading = "Output")]
    pub format: Option<MigrationFormat>,
    /// Show the files, and write nothing
    #[arg(long, help_heading = "Output")]
    pub diff: bool,
    #[command(flatten)]
    pub inputs: InputArgs,
}

#[derive(Args, Clone, Default, PartialEq)]
#[command(group(ArgGroup::new("baseline").args(["staged", "base", "base_dir", "pre_commit", "since"])))]
#[command(group(ArgGroup::new("range").args(["base", "since"])))]
pub struct InputArgs {
    /// Files and folders to check; `-` reads stdin [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Check the staged changes
    #[arg(long, help_heading = "Baseline")]
    pub staged: bool,

    /// Check what changed since the merge base with REV
    #[arg(long, value_name = "REV", help_heading = "Baseline")]
    pub base: Option<String>,

    /// List the ignored edits since a revision, a date, or an age such as 6months
    #[arg(long, value_name = "WHEN", help_heading = "Baseline")]
    pub since: Option<String>,

    /// With --base or --since, end at REV
    #[arg(long, value_name = "REV", requires = "range", conflicts_with_all = ["staged", "base_dir", "pre_commit"], help_heading = "Baseline")]
    pub head: Option<String>,

    /// Compare one PATH, a file or a folder, with an older copy of it
    #[arg(long, value_name = "DIR", help_heading = "Baseline")]
    pub base_dir: Option<PathBuf>,

    /// Run as a pre-commit hook
    #[arg(long, help_heading = "Baseline")]
    pub pre_commit: bool,

    /// Only this cluster, by its name in the config or else by its root; repeatable
    #[arg(long, value_name = "NAME", help_heading = "Cluster")]
    pub cluster: Vec<String>,

    /// A `kubectl get -o yaml` or `-o json` export of the cluster; repeatable
    #[arg(long, value_name = "FILE", help_heading = "Cluster")]
    pub live: Vec<PathBuf>,

    /// Whose operator runs the mesh; under `istio` it writes every field [default: inferred]
    #[arg(long, help_heading = "Cluster", value_parser = PossibleValuesParser::new(Policy::all().map(|policy| policy.name.as_str())).map(String::from))]
    pub policy: Option<String>,

    /// The mesh's version, such as 1.18.7-r3 [default: the config's, else what the IstioOperator or snapshot states]
    #[arg(long, value_name = "VERSION", help_heading = "Cluster")]
    pub mesh_version: Option<MeshVersion>,

    /// Report only what an upgrade to this version loses or refuses
    #[arg(
        long,
        value_name = "VERSION",
        conflicts_with = "baseline",
        help_heading = "Cluster"
    )]
    pub upgrade_to: Option<MeshVersion>,

    /// Render charts with `helm` [default: if it is on PATH, except in an editor]
    #[arg(long, overrides_with = "no_helm", help_heading = "Files")]
    pub helm: bool,
    /// Never run `helm`, and report charts as unchecked
    #[arg(long, overrides_with = "helm", help_heading = "Files")]
    pub no_helm: bool,

    /// Run the `commands` of the config. Use it only on a repository that you trust
    #[arg(long, help_heading = "Files")]
    pub exec: bool,

    /// Skip files and folders; repeatable
    #[arg(long, value_name = "GLOB", help_heading = "Files")]
    pub exclude: Vec<String>,

    /// The config [default: the nearest .iop-lint.yaml]
    #[arg(long, value_name = "FILE", help_heading = "Files")]
    pub config: Option<PathBuf>,
}

impl InputArgs {
    pub fn into_request(self) -> Result<Request> {
        self.into_request_in(Environment::current()?)
    }

    pub fn into_request_in(self, environment: Environment) -> Result<Request> {
        let head = self.head;
        let baseline = match (self.base, self.since, self.base_dir) {
            (Some(base), _, _) => Baseline::Revision { base, head },
            (_, Some(when), _) => Baseline::Since { when, head },
            (_, _, Some(older)) if self.paths.len() <= 1 => Baseline::Copy(older),
            (_, _, Some(_)) => {
                return Err(Error::new(
                    "--base-dir compares one PATH with its older copy",
                ));
            }
            _ if self.staged => Baseline::Staged,
            _ if self.pre_commit => Baseline::Hook,
            _ => Baseline::Audit,
        };
        let policy = self.policy.as_deref().map(Policy::named).transpose();
        let here = &environment.working_directory;
        let cluster = Cluster {
            policy: policy.map_err(Error::new)?,
            version: self.mesh_version.map(StatedVersion::by_flag),
            live: self.live.iter().map(|path| absolute(here, path)).collect(),
            ..Cluster::default()
        };
        let flags = Flags {
            cluster,
            chosen: self.cluster,
            exclude: self.exclude,
            run_helm: self.helm || (!self.no_helm && is_installed("helm")),
            run_commands: self.exec,
            upgrade_to: self.upgrade_to,
        };
        let config = self.config.as_deref();
        Request::new(environment, self.paths, baseline, flags, config)
    }
}

/// Earlier releases took these words for paths, so alone they are ambiguous where such a path exists.
pub fn check_lone_word(arguments: &[OsString]) -> Result<()> {
    let usages = [
        ("init", "init ."),
        ("migrate", "migrate --to TOOL --out DIR"),
    ];
    for (word, usage) in usages {
        if matches!(arguments, [_, only] if only == word) && kind_of(word.as_ref()).is_ok() {
            return Err(Error::new(format!("`{word}` is both a command and a path here"))
                .help(format!("write `iop-lint ./{word}` to check the path, or `iop-lint {usage}` for the command")));
        }
    }
    Ok(())
}

/// pre-commit appends file names with no `--`, so a file called `plan` or `--fix` would be taken for a
/// command or a flag. After `--pre-commit`, such a word is a file if there is one.
pub fn protect_file_names(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut is_hook = false;
    let protect = |argument: OsString| {
        let is_ambiguous = argument.to_str().is_some_and(|word| {
            word.starts_with('-') || <Command as Subcommand>::has_subcommand(word)
        });
        let is_file =
            is_hook && is_ambiguous && matches!(kind_of(argument.as_ref()), Ok(PathKind::File));
        is_hook |= argument == "--pre-commit";
        if is_file {
            Path::new(".").join(argument).into()
        } else {
            argument
        }
    };
    arguments.map(protect).collect()
}
