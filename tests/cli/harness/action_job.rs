//! A job that runs the Action's steps as `action.yml` wires them, in a clone of a local repository, with a mock event.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::harness::sandbox::{Outcome, PROGRAM, PROJECT, Run, Sandbox, gateway, shipped, text};

/// The sandbox's own repository is the remote, and `../job` the checkout.
pub struct Job {
    pub sandbox: Sandbox,
    pub event: Json,
    /// What the runner sets. They beat the step's own.
    pub variables: BTreeMap<&'static str, String>,
}

/// A remote with the gateway at 2 on `main`, and at 3 some commits later on `topic`. Returns both commits too.
pub fn remote() -> (Sandbox, String, String) {
    let remote = Sandbox::committed(&[("iop.yaml", &gateway(2))]);
    remote.git("config uploadpack.allowAnySHA1InWant true");
    let old = remote.commit();
    remote.git("checkout -qb topic");
    remote.write("iop.yaml", gateway(3));
    let [.., new] = [(); 4].map(|()| remote.commit());
    (remote, old, new)
}

impl Job {
    /// Checks out the remote's HEAD as actions/checkout does: one commit, detached.
    pub fn new(sandbox: Sandbox, event_name: &'static str, old: &str, new: &str) -> Self {
        let event = shipped(&format!(
            "tests/fixtures/events/{}.json",
            event_name.trim_end_matches("_target")
        ));
        let event = event.replace("OLD_COMMIT", old).replace("NEW_COMMIT", new);
        let event =
            serde_json::from_str(&event.replace("BRANCH", &sandbox.git("branch --show-current")))
                .unwrap();
        sandbox.git("init -q ../job");
        sandbox.git("-C ../job remote add origin ../work");
        sandbox.git("-C ../job fetch -q --depth=1 origin HEAD");
        sandbox.git("-C ../job checkout -q FETCH_HEAD");
        Self {
            sandbox,
            event,
            variables: [
                ("IOP_LINT", PROGRAM),
                ("GITHUB_ACTION_PATH", PROJECT),
                ("GITHUB_EVENT_NAME", event_name),
                ("GITHUB_SERVER_URL", "https://example.com"),
                ("GITHUB_REPOSITORY", "platform/mesh"),
                ("no_proxy", "*"),
            ]
            .map(|(name, value)| (name, value.into()))
            .into(),
        }
    }

    pub fn of_the_edit(event_name: &'static str) -> Self {
        let (remote, old, new) = remote();
        Self::new(remote, event_name, &old, &new)
    }

    /// Runs the main step.
    pub fn run(&self, inputs: &[(&str, &str)]) -> Outcome {
        self.step("check", inputs, json!({}))
    }

    /// `steps` holds the outputs of the earlier ones.
    pub fn step(&self, id: &str, inputs: &[(&str, &str)], steps: Json) -> Outcome {
        let action: Json = serde_yaml::from_str(&shipped("action.yml")).unwrap();
        let declared = action["inputs"].as_object().unwrap().iter();
        let mut values: BTreeMap<&str, String> = declared
            .map(|(name, input)| (&**name, text(&input["default"])))
            .collect();
        for (name, value) in inputs {
            *values.get_mut(name).unwrap() = value.to_string();
        }
        let context = json!({"inputs": values, "github": {"event": self.event}, "steps": steps});
        let evaluate = |expression: &Json| {
            let path = text(expression)
                .trim_matches(['$', '{', '}', ' '])
                .replace('.', "/");
            match context.pointer(&format!("/{path}")) {
                Some(Json::String(value)) => value.clone(),
                other => other.map(Json::to_string).unwrap_or_default(),
            }
        };
        let mut all = action["runs"]["steps"].as_array().unwrap().iter();
        let step = all.find(|step| step["id"] == id).unwrap();
        let own = step["env"].as_object().into_iter().flatten();
        let mut bash = self.sandbox.command("bash");
        bash.args(["-eo", "pipefail", "-c", &text(&step["run"])])
            .current_dir(self.sandbox.path("../job"));
        bash.envs(own.map(|(name, expression)| (name, evaluate(expression))));
        bash.envs(&self.variables)
            .env("RUNNER_TEMP", self.sandbox.path(".."));
        for (name, file) in [
            ("GITHUB_STEP_SUMMARY", "../summary"),
            ("GITHUB_OUTPUT", "../output"),
        ] {
            self.sandbox.write(file, "");
            bash.env(name, self.sandbox.path(file));
        }
        bash.run()
    }

    /// Those of the last step.
    pub fn outputs(&self) -> Json {
        let written = self.sandbox.read("../output");
        written
            .lines()
            .filter_map(|line| line.split_once('='))
            .collect()
    }

    pub fn summary(&self) -> String {
        self.sandbox.read("../summary")
    }
}
