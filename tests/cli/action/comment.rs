//! The Action's comment, against a mock of GitHub's API.

use std::sync::{Arc, Mutex};

use serde_json::{Value as Json, json};

use crate::harness::action_job::Job;
use crate::harness::http_mock::{Request, serve};
use crate::harness::sandbox::{Outcome, assert_holds, gateway, text};

const LIST: &str = "/repos/platform/mesh/issues/7/comments";
const ONE: &str = "/repos/platform/mesh/issues/comments/";

struct PullRequest {
    job: Job,
    /// Each one's id is its index.
    comments: Arc<Mutex<Vec<Json>>>,
}

/// The token `bot` is the workflow's, `person` is a user's, and any other can only read.
fn answer(comments: &mut Vec<Json>, request: &Request) -> (u16, Json) {
    let has_token = |token: &str| {
        request
            .headers
            .contains(&format!("Authorization: Bearer {token}\r"))
    };
    let author = json!({"login": if has_token("bot") { "actions" } else { "person" }, "type": if has_token("bot") { "Bot" } else { "User" }});
    let (method, path) = request.line.split_once(' ').unwrap();
    if path == "/user" && has_token("person") {
        return (200, author);
    } else if let Some(page) = path.strip_prefix(&format!("{LIST}?per_page=100&page=")) {
        let page = comments.chunks(100).nth(page.parse::<usize>().unwrap() - 1);
        return (200, json!(page.unwrap_or_default()));
    } else if method == "GET" || !(has_token("bot") || has_token("person")) {
        return (403, json!({}));
    }
    let body = text(&serde_json::from_slice::<Json>(&request.body).unwrap()["body"]);
    match (method, path.strip_prefix(ONE)) {
        _ if body.chars().count() > 65_536 => return (422, json!({})),
        ("POST", None) if path == LIST => {
            comments.push(json!({"id": comments.len(), "user": author, "body": body}))
        }
        ("PATCH", Some(id)) => comments[id.parse::<usize>().unwrap()]["body"] = body.into(),
        _ => return (404, json!({})),
    }
    (200, json!({}))
}

impl PullRequest {
    fn new() -> Self {
        let (mut job, comments) = (Job::of_the_edit("pull_request"), Arc::<Mutex<_>>::default());
        let shared = Arc::clone(&comments);
        let url = serve(move |request| {
            let (status, body) = answer(&mut shared.lock().unwrap(), &request);
            (status, body.to_string().into())
        });
        job.variables.insert("GITHUB_API_URL", url);
        Self { job, comments }
    }

    /// Runs the check on this IstioOperator, and then the step that comments, which never fails.
    fn run(&self, operator: &str, inputs: &[(&str, &str)]) -> Outcome {
        self.job.sandbox.write("../job/iop.yaml", operator);
        let inputs = [&[("comment", "true"), ("token", "bot")], inputs].concat();
        self.job.run(&inputs);
        let steps = json!({"check": {"outputs": self.job.outputs()}});
        self.job.step("comment", &inputs, steps).expect_status(0)
    }

    fn bodies(&self) -> Vec<String> {
        self.comments
            .lock()
            .unwrap()
            .iter()
            .map(|comment| text(&comment["body"]))
            .collect()
    }

    fn only_body(&self) -> String {
        let [body] = self.bodies().try_into().unwrap();
        body
    }
}

#[test]
#[ignore = "needs curl and jq"]
fn one_comment_follows_the_pull_request_from_push_to_push() {
    for token in ["bot", "person"] {
        let (pull_request, inputs) = (PullRequest::new(), [("token", token)]);
        pull_request.run(&gateway(2), &inputs);
        assert_eq!(pull_request.bodies(), [""; 0]);

        pull_request.run(&gateway(3), &inputs);
        assert_holds(
            &pull_request.only_body(),
            &[
                "**error** `ignored-edit` at [iop.yaml:14:25](https://",
                "#L14) | 2 | 3 | - | ignored |",
            ],
        );

        pull_request.run(&gateway("4 # iop-lint: accept ask @oncall"), &inputs);
        assert_holds(
            &pull_request.only_body(),
            &["**accepted**", r"ask \@&#8288;oncall", "--replicas=4"],
        );

        let configure = |text| {
            pull_request
                .job
                .sandbox
                .write("../job/.iop-lint.yaml", text)
        };
        configure("fail-on: sometimes");
        pull_request.run(&gateway(4), &inputs);
        assert_holds(&pull_request.only_body(), &["Could not check"]);
        configure("");

        pull_request.run(&gateway(2), &inputs);
        assert_holds(&pull_request.only_body(), &["No findings"]);
    }
}

#[test]
#[ignore = "needs curl and jq"]
fn it_finds_its_own_comment_among_copies_and_those_of_other_jobs() {
    let mut pull_request = PullRequest::new();
    pull_request.run(&gateway(3), &[]);
    let own = pull_request.comments.lock().unwrap().remove(0);
    let copy =
        |id| json!({"id": id, "user": {"login": "visitor", "type": "User"}, "body": own["body"]});
    pull_request
        .comments
        .lock()
        .unwrap()
        .extend((0..150).map(copy));

    pull_request.run(&gateway(4), &[]);
    pull_request.run(&gateway(5), &[]);
    pull_request
        .job
        .variables
        .insert("GITHUB_JOB", "other".into());
    pull_request.run(&gateway(6), &[]);
    let bodies = pull_request.bodies();
    assert_eq!((bodies.len(), &bodies[0]), (152, &text(&own["body"])));
    assert_holds(&bodies[150], &["--replicas=5"]);
    assert_holds(&bodies[151], &["--replicas=6"]);
}

#[test]
#[ignore = "needs curl and jq"]
fn a_token_that_cannot_write_leaves_the_report_to_the_summary() {
    let mut pull_request = PullRequest::new();
    let refused = pull_request.run(&gateway(3), &[("token", "reader")]);
    assert_holds(&refused.stdout, &["::warning", "pull-requests: write"]);

    pull_request.job.event["pull_request"]["head"]["repo"]["full_name"] = "visitor/mesh".into();
    let of_fork = pull_request.run(&gateway(3), &[("token", "reader")]);
    assert_holds(&of_fork.stdout, &["::notice", "step summary"]);
    assert_eq!(pull_request.bodies(), [""; 0]);
}

#[test]
#[ignore = "needs curl and jq"]
fn a_long_report_is_cut_between_findings_and_keeps_its_plan() {
    let pull_request = PullRequest::new();
    let typos: String = (0..500).map(|n| format!("  typo{n}: 1\n")).collect();
    pull_request.run(&(gateway(3) + &typos), &[]);
    let body = pull_request.only_body();
    assert_holds(
        &body,
        &[
            "more are left out here",
            "| ignored |",
            "471 more edited settings",
        ],
    );
    assert_eq!(body.matches("```").count() % 2, 0);
}
