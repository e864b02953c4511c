//! Runs one command, and is the only place that prints or picks an exit status.

mod args;
mod outputs;
mod terminal;

use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::commands::{
    Baseline, Proposal, Request, Run, adopt, check, contexts, fix, history, init, migrate, plan,
    snapshot,
};
use crate::editor;
use crate::error::{Error, Result};
use crate::files::relative_path;
use crate::finding::wording::counted;
use crate::host::{Environment, absolute, choose_page_size};
use crate::live::snapshot::export_command;
use crate::output::migration::MigrationFormat;
use crate::output::plan::PlanFormat;
use crate::output::{Format, Palette};
use crate::rules::{RULES, Rule};
use args::{Check, Cli, Command, InputArgs, Migrate};
use outputs::Output;
use terminal::{print, print_row, print_verbatim, tell, with_progress};

enum Verdict {
    Passed,
    Failed,
}

pub fn main() -> ExitCode {
    let arguments = args::protect_file_names(std::env::args_os());
    match args::check_lone_word(&arguments).and_then(|()| execute(Cli::parse_from(arguments))) {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::Failed) => ExitCode::from(1),
        Err(error) => {
            tell(&format!("error: {error}"));
            if let Some(help) = error.help {
                tell(&format!("  help: {}", help.replace('\n', "\n        ")));
            }
            ExitCode::from(2)
        }
    }
}

fn execute(cli: Cli) -> Result<Verdict> {
    choose_page_size(cli.check.lsp);
    let palette = terminal::palette(cli.color);
    let Some(command) = cli.command else {
        if cli.check.lsp {
            return run_server(&cli.check.inputs);
        }
        return run_check(cli.check, cli.format, palette);
    };
    if cli.check != Check::default() {
        return Err(Error::new("flags and paths go after the subcommand")
            .help("for a folder with the name of a command, write ./NAME"));
    }
    if let Command::Plan { inputs, .. } | Command::Adopt { inputs, .. } = &command
        && inputs.since.is_some()
    {
        return Err(Error::new("--since cannot be used with a subcommand")
            .help("write `iop-lint --since WHEN`"));
    }
    match command {
        Command::Plan {
            inputs,
            format,
            summary,
        } => {
            let leading = match cli.format {
                None | Some(Format::Human) => PlanFormat::Human,
                Some(Format::Json) => PlanFormat::Json,
                Some(Format::Markdown) => PlanFormat::Markdown,
                Some(_) => {
                    return Err(Error::new(
                        "a plan is printed as human, json, markdown or script",
                    ));
                }
            };
            if summary && format == Some(PlanFormat::Script) {
                return Err(Error::new("--summary cannot be printed as a script"));
            }
            let report = within(&inputs.into_request()?, |run| {
                let report = plan::report(run, summary)?;
                if format == Some(PlanFormat::Script) {
                    contexts::check(run, &report.operators)?;
                }
                Ok(report)
            })?;
            print(&report.render(format.unwrap_or(leading), palette))?;
        }
        Command::Adopt {
            inputs,
            enforce,
            patch,
            console_only,
            diff,
        } => {
            if inputs.upgrade_to.is_some() {
                return Err(Error::new(
                    "--upgrade-to is for a check or a plan, and adopt writes for today's version",
                ));
            }
            let request = inputs.into_request()?;
            let options = adopt::Options {
                enforce,
                patch,
                console_only,
            };
            let proposal = within(&request, |run| adopt::propose(run, options))?;
            carry_out(&proposal, diff)?;
            if proposal.rewrites.is_empty() && proposal.warnings.is_empty() {
                tell("Nothing to adopt.");
            }
        }
        Command::Init { folder, diff } => run_init(folder, diff)?,
        Command::Migrate(options) => return run_migrate(*options, cli.format, palette),
        Command::Snapshot => run_snapshot()?,
        Command::Explain { rule: Some(id) } => print(Rule::named(&id).map_err(Error::new)?.page)?,
        Command::Explain { rule: None } => {
            for rule in RULES {
                let start = format!("{:27}{:9}", rule.id, rule.level.name());
                print_row(&format!("{start}{}", rule.summary()), start.len(), palette)?;
            }
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "iop-lint", &mut script);
            print(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(Verdict::Passed)
}

fn run_check(options: Check, format: Option<Format>, palette: Palette) -> Result<Verdict> {
    let environment = Environment::current()?;
    let mut occupied = Vec::new();
    for output in &options.output {
        occupied.extend(output.clear(&environment.working_directory)?);
    }
    let request = Request {
        is_verbose: options.verbose,
        needs_roots: options.verbose || !occupied.is_empty(),
        ..options.inputs.into_request_in(environment)?
    };
    let needs_plan = options.output.iter().any(Output::needs_plan);
    let needs_script = options.output.iter().any(Output::is_script);
    let judge = |run: &Run| {
        if let Baseline::Since { .. } = request.baseline {
            return Ok((history::report(run)?, None));
        }
        let (report, plan) = check::report(run, needs_plan)?;
        if needs_script && let Some(plan) = &plan {
            contexts::check(run, &plan.operators)?;
        }
        Ok((report, plan))
    };
    let (proposal, judged) = within(&request, |run| {
        let is_input = |file: &&PathBuf| request.names(file) || run.reads(file);
        if let Some(input) = occupied.iter().find(is_input) {
            let name = relative_path(&request.environment.working_directory, input);
            let cause = "--output would overwrite this file, which is an input";
            return Err(Error::about(name, cause).help("give the report a name of its own"));
        }
        let proposal = if options.fix || options.diff {
            fix::propose(run)?
        } else {
            Proposal::default()
        };
        Ok((proposal, judge(run)?))
    })?;
    carry_out(&proposal, options.diff)?;
    // Files that were just fixed are judged as they are now.
    let has_written = !options.diff && !proposal.rewrites.is_empty();
    let (mut report, mut plan) = if has_written {
        within(&request, judge)?
    } else {
        judged
    };
    report.links = options.link_prefix.unwrap_or_default();
    if let Some(plan) = &mut plan {
        plan.unplanned.links = report.links.clone();
    }
    for output in &options.output {
        output.write(&report, plan.as_ref())?;
    }
    // A report that was sent to `-` takes the place of the default one.
    let is_printed =
        !options.diff && (format.is_some() || !options.output.iter().any(Output::is_stdout));
    let format = format.unwrap_or_default();
    if let Some(coverage) = &report.summary.coverage
        && format != Format::Json
    {
        for line in coverage.lines() {
            tell(&line);
        }
    }
    if is_printed {
        print(
            &check::brief_report(&request, &report, format)
                .unwrap_or_else(|| report.render(format, palette)),
        )?;
    }
    let fails = check::fails(&request, options.fail_on, &report);
    // As in `within`, the process is about to end.
    std::mem::forget(report);
    Ok(if fails {
        Verdict::Failed
    } else {
        Verdict::Passed
    })
}

fn run_init(folder: Option<PathBuf>, only_show: bool) -> Result<()> {
    let mut environment = Environment::current()?;
    let here = environment.working_directory.clone();
    environment.working_directory = absolute(&here, &folder.unwrap_or_default());
    let request = InputArgs {
        no_helm: true,
        ..InputArgs::default()
    }
    .into_request_in(environment)?;
    let (mut config, account) = within(&request, |run| init::propose(&request, run))?;
    config.working_directory = here;
    if only_show {
        return print_verbatim(&config.diff());
    }
    config.save()?;
    print(&account)
}

fn run_migrate(flags: Migrate, leading: Option<Format>, palette: Palette) -> Result<Verdict> {
    let format = flags.format.unwrap_or(if leading == Some(Format::Json) {
        MigrationFormat::Json
    } else {
        MigrationFormat::Human
    });
    let request = flags.inputs.into_request()?;
    let options = migrate::Options {
        target: flags.to,
        folder: flags.out,
        chart_repo: flags.chart_repo,
        proof: flags.against.zip(flags.charts),
    };
    let (files, report) = within(&request, |run| migrate::propose(&request, run, &options))?;
    let account = report.render(format, palette);
    if flags.diff && format == MigrationFormat::Human {
        print_verbatim(&files.diff())?;
        account.lines().for_each(tell);
    } else {
        if !flags.diff && !files.files.is_empty() {
            files.save()?;
            tell(&format!(
                "wrote {}. Before you install them, read {}",
                counted(files.files.len(), "file"),
                files.shown("README.md")
            ));
        }
        print(&account)?;
    }
    Ok(if report.fails() {
        Verdict::Failed
    } else {
        Verdict::Passed
    })
}

/// The protocol wants status 1 from a server that ends without having been shut down.
fn run_server(inputs: &InputArgs) -> Result<Verdict> {
    // Opening a folder in an editor must run no program but git.
    let inputs = InputArgs {
        no_helm: !inputs.helm,
        ..inputs.clone()
    };
    let make_request = |environment| inputs.clone().into_request_in(environment);
    let was_shut_down =
        editor::serve(&make_request, io::BufReader::new(io::stdin()), io::stdout())?;
    Ok(if was_shut_down {
        Verdict::Passed
    } else {
        Verdict::Failed
    })
}

fn run_snapshot() -> Result<()> {
    if io::stdin().is_terminal() {
        let help = format!(
            "pipe an export into it:\n    {} | iop-lint snapshot > live.yaml",
            export_command(&["istio-system"], true)
        );
        return Err(Error::new("snapshot reads standard input").help(help));
    }
    let trimmed = snapshot::from_stdin(&InputArgs::default().into_request()?)?;
    for warning in trimmed.warnings {
        tell(&format!("warning: {warning}"));
    }
    print(&trimmed.text)
}

fn within<T>(request: &Request, work: impl FnOnce(&Run) -> Result<T>) -> Result<T> {
    // Freeing the scan of a large tree takes longer than judging it, and the process is about to end.
    with_progress(&request.progress, || {
        work(&ManuallyDrop::new(Run::open(request)?))
    })
}

fn carry_out(proposal: &Proposal, only_show: bool) -> Result<()> {
    if only_show {
        print_verbatim(&proposal.diff())?;
    } else {
        proposal.save()?;
    }
    let verb = if only_show { "would write" } else { "wrote" };
    for change in &proposal.changes {
        tell(&format!("{verb} {change}"));
    }
    for note in &proposal.notes {
        tell(&format!("note: {note}"));
    }
    for warning in &proposal.warnings {
        tell(&format!("warning: {warning}"));
    }
    print_verbatim(&proposal.patches)
}
