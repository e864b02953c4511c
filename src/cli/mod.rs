//! Runs one command, and is the only place that prints or picks an exit status.

mod args;
mod terminal;

use std::io::IsTerminal;
use std::mem::ManuallyDrop;
use std::process::ExitCode;
use std::sync::atomic::AtomicUsize;
use std::time::SystemTime;

use clap::{CommandFactory, Parser};

use crate::config::{Cluster, FailOn, Flags, Settings};
use crate::error::{Error, Result};
use crate::finding::Severity;
use crate::kube::object::is_operator;
use crate::live::snapshot::{export_command, read_export, unusable};
use crate::live::trim;
use crate::output::plan::PlanFormat;
use crate::output::{Format, Palette};
use crate::plan::Policy;
use crate::rewrite::{Proposal, adopt, fix};
use crate::rules::{RULES, Rule};
use crate::run::{Baseline, Request, Run};
use crate::source::{paths, read_within_limit};
use crate::yaml::{Source, to_block};
use args::{Check, Cli, Command, InputArgs};
use terminal::{print, print_verbatim, tell, with_progress};

enum Verdict {
    Passed,
    Failed,
}

pub fn main() -> ExitCode {
    match execute(Cli::parse_from(args::protect_file_names(std::env::args_os()))) {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::Failed) => ExitCode::from(1),
        Err(failure) => {
            tell(&format!("error: {failure}"));
            failure
                .help
                .iter()
                .for_each(|help| tell(&format!("  help: {}", help.replace('\n', "\n        "))));
            ExitCode::from(2)
        }
    }
}

fn execute(cli: Cli) -> Result<Verdict> {
    let palette = terminal::palette(cli.color);
    let Some(command) = cli.command else { return check(cli.check, cli.format.unwrap_or_default(), palette) };
    if cli.check != Check::default() {
        return Err(Error::new("a command's flags and paths go after it")
            .help("for a folder with the name of a command, write ./NAME"));
    }
    match command {
        Command::Plan { inputs, format } => {
            let leading = match cli.format {
                None | Some(Format::Human) => PlanFormat::Human,
                Some(Format::Json) => PlanFormat::Json,
                Some(Format::Markdown) => PlanFormat::Markdown,
                Some(_) => return Err(Error::new("a plan is printed as human, json or markdown")),
            };
            print(&within(&request(inputs)?, |run| run.plan())?.render(format.unwrap_or(leading), palette))?;
        }
        Command::Adopt { inputs, enforce, diff } => {
            let proposal = within(&request(inputs)?, |run| adopt::propose(run, enforce))?;
            carry_out(&proposal, diff)?;
            if proposal.rewrites.is_empty() && proposal.warnings.is_empty() {
                tell("Nothing to adopt.");
            }
        }
        Command::Snapshot => snapshot()?,
        Command::Explain { rule: Some(id) } => print(Rule::named(&id).map_err(Error::new)?.page)?,
        Command::Explain { rule: None } => {
            print(
                &RULES
                    .iter()
                    .map(|rule| format!("{:27}{:9}{}\n", rule.id, rule.level.name(), rule.summary()))
                    .collect::<String>(),
            )?;
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "iop-lint", &mut script);
            print(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(Verdict::Passed)
}

fn check(options: Check, format: Format, palette: Palette) -> Result<Verdict> {
    let request = request(options.inputs)?;
    let (proposal, report) = within(&request, |run| {
        let proposal = if options.fix || options.diff { fix::propose(run)? } else { Proposal::default() };
        // Files that are about to be fixed are judged afterwards instead.
        let is_final = options.diff || proposal.rewrites.is_empty();
        Ok((proposal, is_final.then(|| run.check()).transpose()?))
    })?;
    carry_out(&proposal, options.diff)?;
    let report = report.map_or_else(|| within(&request, |run| run.check()), Ok)?;
    if !options.diff {
        // The hook is verbose so that warnings show, so it has to be silent when all is well.
        let is_silent = matches!(request.baseline, Baseline::Hook(_))
            && report.entries.is_empty()
            && matches!(format, Format::Human | Format::Short);
        if !is_silent {
            print(&report.render(format, palette))?;
        }
    }
    let usual = if request.baseline == Baseline::None { FailOn::Warning } else { FailOn::Error };
    let has_failed = match options.fail_on.or(request.settings.fail_on).unwrap_or(usual) {
        FailOn::Never => false,
        FailOn::Error => report.count(Severity::Error) > 0,
        FailOn::Warning => !report.entries.is_empty(),
    };
    Ok(if has_failed { Verdict::Failed } else { Verdict::Passed })
}

fn within<T>(request: &Request, work: impl FnOnce(&Run) -> Result<T>) -> Result<T> {
    // Freeing the scan of a large tree takes longer than judging it, and the process is about to end.
    with_progress(&request.progress, || work(&ManuallyDrop::new(Run::open(request)?)))
}

fn carry_out(proposal: &Proposal, only_show: bool) -> Result<()> {
    if only_show {
        print_verbatim(&proposal.diff())?
    } else {
        proposal.save()?
    }
    let verb = if only_show { "would write" } else { "wrote" };
    proposal.changes.iter().for_each(|change| tell(&format!("{verb} {change}")));
    proposal.warnings.iter().for_each(|warning| tell(&format!("warning: {warning}")));
    print_verbatim(&proposal.patches)
}

fn request(inputs: InputArgs) -> Result<Request> {
    let cwd = std::env::current_dir()
        .and_then(|cwd| cwd.canonicalize())
        .map_err(|error| Error::about("the working directory", error))?;
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let baseline = match (inputs.base, inputs.base_dir) {
        (Some(base), _) => Baseline::Revision { base, head: inputs.head },
        (_, Some(_)) if inputs.paths.len() > 1 => {
            return Err(Error::new("--base-dir compares one PATH with its older copy"));
        }
        (_, Some(older)) => Baseline::Copy(older),
        _ if inputs.staged => Baseline::Staged,
        _ if inputs.pre_commit => {
            Baseline::Hook(variable("PRE_COMMIT_FROM_REF").zip(variable("PRE_COMMIT_TO_REF")))
        }
        _ => Baseline::None,
    };
    let cluster = Cluster {
        policy: inputs.policy.map(|name| Policy::named(&name)).transpose().map_err(Error::new)?,
        version: inputs.mesh_version,
        live: inputs.live.iter().map(|path| paths::absolute(&cwd, path)).collect(),
    };
    let flags =
        Flags { config: inputs.config.as_deref(), cluster, exclude: &inputs.exclude, run_helm: inputs.helm };
    Ok(Request {
        settings: Settings::resolve(flags, &cwd)?,
        cwd,
        paths: inputs.paths,
        baseline,
        progress: AtomicUsize::new(0),
    })
}

fn snapshot() -> Result<()> {
    const STDIN: &str = "<stdin>";
    if std::io::stdin().is_terminal() {
        let help = format!(
            "pipe an export into it:\n    {} | iop-lint snapshot > live.yaml",
            export_command(&["istio-system"])
        );
        return Err(Error::new("snapshot reads standard input").help(help));
    }
    let bytes = read_within_limit(std::io::stdin().lock()).map_err(|error| unusable(STDIN, error))?;
    // Trimming a snapshot again must not make it younger.
    let (objects, stamp) = read_export(&Source::new(STDIN, bytes))?;
    if !objects.iter().any(is_operator) {
        tell(
            "warning: the export has no IstioOperator, so no variable counts as declared and every `env` value was dropped",
        );
    }
    let is_read = Policy::reads_annotation;
    print(&to_block(&trim(&objects, stamp.unwrap_or_else(SystemTime::now), is_read)))
}
