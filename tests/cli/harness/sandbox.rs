//! A temporary folder in which git and iop-lint run, apart from the user's settings.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value as Json;
use tempfile::TempDir;

pub const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
pub const PROGRAM: &str = env!("CARGO_BIN_EXE_iop-lint");
pub const ANNOTATION: &str = "asm.huaweicloud.com/reconcileFromIstioOperatorCR";
pub const NOTHING: [&str; 0] = [];

/// A file of the project.
pub fn shipped(path: &str) -> String {
    fs::read_to_string(Path::new(PROJECT).join(path)).unwrap()
}

/// One gateway without an autoscaler. The count is on line 14.
pub fn gateway(replicas: impl std::fmt::Display) -> String {
    shipped("examples/before/iop.yaml")
        .replace("replicaCount: 2", &format!("replicaCount: {replicas}"))
}

pub fn annotated(operator: &str) -> String {
    operator.replacen(
        "metadata:\n",
        &format!("metadata:\n  annotations: {{{ANNOTATION}: 'true'}}\n"),
        1,
    )
}

/// istiod with these settings, which start on line 8.
pub fn pilot(k8s: &str) -> String {
    let head = "apiVersion: install.istio.io/v1alpha1\nkind: IstioOperator\nmetadata: {name: mesh, namespace: istio-system}";
    let k8s: String = k8s
        .lines()
        .map(|line| format!("        {line}\n"))
        .collect();
    format!("{head}\nspec:\n  components:\n    pilot:\n      k8s:\n{k8s}")
}

pub struct Sandbox {
    home: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self {
            home: TempDir::new().unwrap(),
        };
        fs::create_dir(sandbox.path("")).unwrap();
        sandbox
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::new();
        files
            .iter()
            .for_each(|(path, text)| sandbox.write(path, text));
        sandbox
    }

    /// A repository whose `main` has these files.
    pub fn committed(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::with(files);
        sandbox.git("init -q -b main");
        sandbox.commit();
        sandbox
    }

    /// `..` is inside the sandbox too.
    pub fn path(&self, path: &str) -> PathBuf {
        self.home.path().join("work").join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        // The tests may themselves run in a hook or a workflow.
        let inherited = [
            "GIT_",
            "GITHUB_",
            "PRE_COMMIT",
            "NO_COLOR",
            "CLICOLOR",
            "XDG_",
        ];
        for (name, _) in std::env::vars_os() {
            if inherited
                .iter()
                .any(|start| name.to_string_lossy().starts_with(start))
            {
                command.env_remove(name);
            }
        }
        let home = self.home.path();
        command
            .current_dir(self.path(""))
            .env("HOME", home)
            .env("GIT_CEILING_DIRECTORIES", home);
        command.env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command
    }

    pub fn git(&self, arguments: &str) -> String {
        self.command("git")
            .words(arguments)
            .run()
            .expect_status(0)
            .stdout
            .trim()
            .into()
    }

    /// Commits everything, and returns the commit.
    pub fn commit(&self) -> String {
        self.git("add -A");
        self.git("commit -q --allow-empty -m change");
        self.git("rev-parse HEAD")
    }

    pub fn program(&self, arguments: &str) -> Command {
        let mut command = self.command(PROGRAM);
        command.words(arguments);
        command
    }

    pub fn lint(&self, arguments: &str) -> Outcome {
        self.program(arguments).run()
    }

    pub fn report(&self, arguments: &str) -> Outcome {
        self.program(arguments).report()
    }
}

pub trait Run {
    fn words(&mut self, arguments: &str) -> &mut Self;
    fn run_with(&mut self, stdin: &str) -> Outcome;

    fn run(&mut self) -> Outcome {
        self.run_with("")
    }

    fn report(&mut self) -> Outcome {
        self.words("--format json").run()
    }
}

impl Run for Command {
    fn words(&mut self, arguments: &str) -> &mut Self {
        self.args(arguments.split_whitespace())
    }

    fn run_with(&mut self, stdin: &str) -> Outcome {
        let mut child = self
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A program may end without reading.
        let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn expect_status(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Exit 2, no report, and a message that has each of these.
    #[track_caller]
    pub fn expect_refusal(self, parts: &[&str]) {
        let refusal = self.expect_status(2);
        assert_eq!(refusal.stdout, "");
        assert_holds(&refusal.stderr, parts);
    }

    #[track_caller]
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON in {self:#?}"))
    }

    #[track_caller]
    pub fn findings(&self) -> Vec<Json> {
        self.json()["findings"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn only_finding(&self) -> Json {
        let [finding] = self
            .findings()
            .try_into()
            .unwrap_or_else(|_| panic!("not one finding: {}", self.stdout));
        finding
    }

    #[track_caller]
    pub fn rules(&self) -> Vec<String> {
        self.findings()
            .iter()
            .map(|finding| text(&finding["rule"]))
            .collect()
    }

    /// Each finding as `path:line rule`.
    #[track_caller]
    pub fn places(&self) -> Vec<String> {
        let place = |found: &Json| {
            format!(
                "{}:{} {}",
                text(&found["path"]),
                found["line"],
                text(&found["rule"])
            )
        };
        self.findings().iter().map(place).collect()
    }
}

#[track_caller]
pub fn text(value: &Json) -> String {
    value.as_str().unwrap().into()
}

#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from:\n{text}");
    }
}
