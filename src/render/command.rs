//! A renderer that the config names, such as helmfile or jsonnet. It runs on a temporary copy of the tree.

use std::io;
use std::sync::{Arc, OnceLock};

use super::programs::{Invocation, ProgramFiles, RunError, Scratch, copy};
use super::unchecked::{Unchecked, UncheckedKind, start_of};
use super::workspace::{RenderCommand, Workspace};
use crate::files::{Selection, TreePath};
use crate::install::{NOUN, is_install};
use crate::kube::object::deployed;
use crate::secret;
use crate::yaml::{Dialect, Node, parse_rendered};

pub fn input_files(workspace: &Workspace, command: &RenderCommand) -> Vec<TreePath> {
    let places = &workspace.files.selection().places;
    let mut files = workspace.files.list(&TreePath::default());
    files.retain(|path| command.inputs.matches(places, path));
    files
}

pub fn render(
    workspace: &Workspace,
    command: &RenderCommand,
    inputs: &[TreePath],
) -> Result<Vec<Node>, Unchecked> {
    let at = match workspace.files.source(&command.config) {
        Ok(config) => {
            let start = config.text().find("commands").unwrap_or(0);
            let name = config.text()[start..]
                .find(&command.name)
                .map_or(0, |at| start + at);
            config.span(name..name + command.name.len())
        }
        Err(_) => start_of(&command.config),
    };
    let unchecked = |kind, cause: String| {
        Unchecked::new(
            kind,
            at.clone(),
            format!("the command `{}` {cause}", command.name),
        )
    };
    if !workspace.options.run_commands {
        return Err(unchecked(
            UncheckedKind::CommandNotRun,
            "is run only with --exec".into(),
        ));
    }
    let secrets = secret_values(workspace, inputs);
    let output = run(workspace, command, inputs).map_err(|error| {
        let error = match error {
            RunError::Failed(said) => RunError::Failed(secrets.iter().fold(said, |said, text| {
                said.replace(text, &secret::conceal_text(text))
            })),
            other => other,
        };
        unchecked(UncheckedKind::GaveUp, brief_failure(&error))
    })?;
    let documents = parse_rendered(&output, &at, Dialect::Kubectl).map_err(|error| {
        unchecked(
            UncheckedKind::Fails,
            format!("does not print valid YAML: {error}"),
        )
    })?;
    // jsonnet prints its objects as one array.
    let unpacked = documents.into_iter().flat_map(|one| {
        if one.is_list() {
            one.items().to_vec()
        } else {
            vec![one]
        }
    });
    let mut objects: Vec<Node> = deployed(unpacked.collect()).collect();
    if !secrets.is_empty() {
        for spec in objects
            .iter_mut()
            .filter_map(|object| object.get_mut("spec"))
        {
            conceal_matches(spec, &secrets);
        }
    }
    if !objects.iter().any(is_install) {
        return Err(unchecked(
            UncheckedKind::GaveUp,
            format!("prints no {NOUN}"),
        ));
    }
    Ok(objects)
}

/// What follows `=` or `:` on each line of the inputs that git ignores, or else the whole line.
fn secret_values(workspace: &Workspace, inputs: &[TreePath]) -> Vec<String> {
    // A shorter text would be found in every value.
    const SHORTEST: usize = 4;
    let files = &workspace.files;
    let mut values = Vec::new();
    for path in inputs
        .iter()
        .filter(|path| files.selection().is_secret(path))
    {
        for line in files
            .source(path)
            .iter()
            .flat_map(|source| source.text().lines())
        {
            let value = line.split_once(['=', ':']).map_or(line, |(_, value)| value);
            let value = value.trim_matches([' ', '"', '\'', ',']);
            if value.len() >= SHORTEST {
                values.push(value.to_owned());
            }
        }
    }
    values
}

fn conceal_matches(node: &mut Node, secrets: &[String]) {
    if node
        .text()
        .is_some_and(|text| secrets.iter().any(|secret| text.contains(secret)))
    {
        *node = secret::conceal(node);
    }
    for child in node.children_mut() {
        conceal_matches(child, secrets);
    }
}

fn run(
    workspace: &Workspace,
    command: &RenderCommand,
    inputs: &[TreePath],
) -> Result<Arc<str>, RunError> {
    // The inputs count even if git ignores them, and may be links to folders.
    let mut copies = ProgramFiles::new();
    for input in inputs {
        copy(&workspace.files, input, &mut copies, input)?;
    }
    let (program, arguments) = command
        .run
        .split_first()
        .ok_or(io::Error::from(io::ErrorKind::NotFound))?;
    let invocation = Invocation {
        program: program.clone(),
        arguments: arguments.to_vec(),
        folder: command.config.parent(),
        isolated: &[],
    };
    workspace.run_once(&invocation, &copies, |scratch| {
        copy_tree(workspace, scratch)
    })
}

fn copy_tree(workspace: &Workspace, scratch: &dyn Scratch) -> io::Result<()> {
    let everything = Selection {
        takes_all: true,
        ..Selection::default()
    };
    let failure = OnceLock::new();
    workspace
        .files
        .tree()
        .scan(&everything, &|path, is_link, content| {
            // A link that leaves the tree is not followed.
            if let Ok(content) = content
                && (!is_link || workspace.files.locate(&path).is_ok())
                && let Err(error) = scratch.write(&path, content)
            {
                failure.get_or_init(|| error);
            }
        });
    failure.into_inner().map_or(Ok(()), Err)
}

/// A program's last words say most.
fn brief_failure(error: &RunError) -> String {
    let RunError::Failed(stderr) = error else {
        return error.to_string();
    };
    let lines: Vec<&str> = stderr
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    let last = lines[lines.len().saturating_sub(3)..].join(" ");
    if last.is_empty() {
        "fails".into()
    } else {
        format!("fails: {}", last.chars().take(400).collect::<String>())
    }
}
