//! The README: the steps that hand a running mesh from the operator to Helm, in the only safe order.

use std::collections::BTreeSet;

use super::argocd::UNKNOWN_ORIGIN;
use super::layout::{Destination, MigratedCluster, OldOperator, Target};
use crate::finding::quote;
use crate::istio::Role;
use crate::istio::migration::NewRelease;
use crate::output::text::printable;
use crate::policy::PAUSE_ANNOTATION;

/// The kinds that the operator's charts render.
const KINDS: &str = "crd,clusterrole,clusterrolebinding,mutatingwebhookconfiguration,validatingwebhookconfiguration,\
    deployment,daemonset,service,endpoints,configmap,serviceaccount,role,rolebinding,hpa,pdb,resourcequota,envoyfilter";

pub fn steps(clusters: &[MigratedCluster], destination: &Destination) -> String {
    let operators: BTreeSet<&OldOperator> = clusters
        .iter()
        .flat_map(|cluster| &cluster.operators)
        .filter(|one| one.has_controller)
        .collect();
    let releases: Vec<&NewRelease> = clusters
        .iter()
        .flat_map(|cluster| &cluster.releases)
        .collect();
    let mut steps = Vec::new();
    if !operators.is_empty() {
        steps.push(stop(&operators));
    }
    steps.push(adopt(destination, &releases));
    if releases.iter().any(|release| release.role == Role::Gateway) {
        steps.push(gateways(&releases));
    }
    if operators.is_empty() {
        steps.push("Delete the IstioOperator\n\nTake it out of git, and stop running `istioctl install`.\n".into());
    } else {
        steps.extend([unlabel(&operators), delete(&operators)]);
    }
    let mut text = String::from(
        "# Handing the mesh over to Helm\n\nTake these steps in this order, and try them on a cluster that you can spare first.\n",
    );
    if clusters.len() > 1 {
        text += "Each cluster has a folder here. Finish one cluster before you start the next.\n";
    }
    text += "The releases are at the mesh's present version. Upgrade only afterwards.\n\n\
        Two things would delete the running mesh, so never do them:\n\n\
        - Do not uninstall or roll back a release whose first install fails. Mend it, and install again.\n\
        - Do not run `istioctl uninstall --purge`. It selects Helm's objects too.\n";
    for (index, step) in steps.iter().enumerate() {
        text += &format!("\n## {}. {step}", index + 1);
    }
    text
}

/// Each once.
fn shell(commands: impl IntoIterator<Item = String>) -> String {
    let lines: indexmap::IndexSet<String> = commands.into_iter().collect();
    format!("```sh\n{}\n```\n", Vec::from_iter(lines).join("\n"))
}

fn word(text: &str) -> String {
    quote(&printable(text))
}

fn on(operator: &OldOperator, verb: &str) -> String {
    format!(
        "kubectl {verb} istiooperator {} --namespace {}",
        word(&operator.name),
        word(&operator.namespace)
    )
}

fn stop(operators: &BTreeSet<&OldOperator>) -> String {
    let pause = operators.iter().map(|operator| {
        format!(
            "{} --overwrite {PAUSE_ANNOTATION}=true",
            on(operator, "annotate")
        )
    });
    let scale = operators.iter().map(|operator| {
        let name = operator
            .revision
            .as_ref()
            .map_or("istio-operator".into(), |revision| {
                format!("istio-operator-{revision}")
            });
        format!(
            "kubectl scale deployment {} --namespace istio-operator --replicas 0",
            word(&name)
        )
    });
    format!(
        "Stop the operator\n\nIf the IstioOperator is deleted while the operator runs, the operator deletes the mesh, and with no revision Istio's CRDs too.\n\
        So keep it in git until the last step, and give it the annotation below there too. Suspend whatever syncs the operator.\n\
        Correct the last command if your operator has another name.\n\n{}",
        shell(pause.chain(scale))
    )
}

fn adopt(destination: &Destination, releases: &[&NewRelease]) -> String {
    let mut text = "Adopt the objects\n\n".to_owned();
    text += match destination.target {
        Target::Flux => {
            "Add the folder with `kustomization.yaml` to what Flux syncs. Flux takes over the objects that exist, in the order of `dependsOn`.\n\
            Leave `install.remediation.retries` at 0 until every release is ready, because Flux uninstalls before each retry.\n"
        }
        Target::Argocd => {
            "Apply the Applications with `kubectl apply --kustomize`, and sync them by hand: base, istiod, the node agents, then the gateways.\n\
            Do not prune. An Application that points at a folder needs `kustomize.buildOptions: --enable-helm` in the ConfigMap `argocd-cm`.\n"
        }
        Target::Kustomize => {
            "In the folder with `kustomization.yaml`, run:\n\n```sh\nkustomize build --enable-helm . | kubectl apply --server-side --force-conflicts --filename -\n```\n"
        }
        Target::Helm => {
            "This needs Helm 3.17 or later. In the folder with the script, run:\n\n```sh\nsh install.sh\n```\n"
        }
    };
    if destination.target == Target::Argocd && destination.origin.is_none() {
        text += &format!(
            "First replace `{UNKNOWN_ORIGIN}`, wherever it stands, with this repository's address.\n"
        );
    }
    if releases.iter().any(|release| release.has_broken_schema()) {
        text += "\nOn this version, Helm from 3.18.5 refuses every value of the chart `gateway`, because of a fault in its schema.\n";
        text += match destination.target {
            Target::Flux | Target::Helm => "So the gateways skip that check.\n",
            Target::Argocd | Target::Kustomize => {
                "kustomize cannot skip that check, so it must run Helm 3.18.4 or older.\n"
            }
        };
    }
    let remote = releases
        .iter()
        .filter(|release| release.role == Role::RemotePilot);
    let install = |release: &&NewRelease| {
        let (name, namespace) = (word(&release.name), word(&release.namespace));
        format!(
            "helm upgrade --install {name} istio-{}/manifests/charts/istiod-remote --namespace {namespace} --values {name}.values --take-ownership",
            release.version
        )
    };
    let commands: Vec<String> = remote.map(install).collect();
    if !commands.is_empty() {
        text += &format!(
            "\nNot every version publishes the chart `istiod-remote`. Install it from Istio's release archive:\n\n{}",
            shell(commands)
        );
    }
    text
}

fn gateways(releases: &[&NewRelease]) -> String {
    let gateways = || {
        releases
            .iter()
            .filter(|release| release.role == Role::Gateway)
            .map(|release| (word(&release.name), word(&release.namespace), release))
    };
    let stub = |(name, namespace, release): (String, String, &&NewRelease)| {
        let object = serde_json::json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": release.name}});
        format!(
            "echo {} |\n  kubectl apply --server-side --field-manager istio-operator --namespace {namespace} --filename -\n\
            kubectl rollout status deployment {name} --namespace {namespace} --timeout 5m",
            word(&object.to_string())
        )
    };
    let orphans = gateways().map(|(_, namespace, release)| {
        format!(
            "kubectl delete role,rolebinding {} --namespace {namespace} --ignore-not-found",
            word(&format!("{}-sds", release.name))
        )
    });
    format!(
        "Let the gateways go\n\nistiod now injects each gateway's proxy, so its pods are replaced. Its namespace must not have the label\n\
        `istio-injection=disabled`. The Service stays, and with it the load balancer.\n\n\
        Adoption leaves the operator's old arguments and volumes in the Deployment, where they would hide a lost setting. This removes them.\n\
        After Helm 3 the API server refuses it, and nothing changes; the leftovers then stay until the Deployment is recreated.\n\n{}\n\
        The new chart has a Role of another name, so delete the old one:\n\n{}",
        shell(gateways().map(stub)),
        shell(orphans)
    )
}

fn unlabel(operators: &BTreeSet<&OldOperator>) -> String {
    const LABEL: &str = "install.operator.istio.io/owning-resource-namespace";
    let remove = operators.iter().map(|operator| {
        format!("kubectl label \"$kinds\" --all-namespaces --selector {LABEL}={} \\\n  operator.istio.io/managed- {LABEL}-", word(&operator.namespace))
    });
    let check = format!("kubectl get \"$kinds\" --all-namespaces --selector {LABEL}");
    format!(
        "Remove the operator's labels\n\nThe operator deletes by these labels, and adoption leaves them in place. The last command must find nothing.\n\n{}",
        shell(
            [format!("kinds={KINDS}")]
                .into_iter()
                .chain(remove)
                .chain([check])
        )
    )
}

fn delete(operators: &BTreeSet<&OldOperator>) -> String {
    let commands = operators.iter().flat_map(|operator| {
        [
            format!(
                r#"{} --type merge --patch '{{"metadata":{{"finalizers":null}}}}'"#,
                on(operator, "patch")
            ),
            on(operator, "delete"),
        ]
    });
    format!(
        "Delete the IstioOperator\n\nWith no operator running, its finalizer would keep the deletion waiting.\n\n{}\n\
        Now take the IstioOperator and the operator out of git, and resume the sync. iop-lint compares the releases with the IstioOperator in that change.\n",
        shell(commands)
    )
}
