//! The settings with which Flux or Argo CD keeps an edit from reaching the cluster.

use super::deployer::Deployer;
use crate::kube::object::{DeployerKind, api_group, marker};
use crate::kube::template::is_truthy;
use crate::yaml::{Node, pointer};

/// A reason why a deployer does not send an object as it was built.
pub struct Hold {
    pub reason: HoldReason,
    /// The setting that says so.
    pub setting: Node,
    /// What the cluster has instead, once it has synced.
    pub sent: Node,
}

/// What kind of setting it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HoldReason {
    /// Argo CD's `ignoreDifferences`, with `RespectIgnoreDifferences`.
    IgnoredDifference,
    /// The same, with a jq expression that is not evaluated here.
    MaybeIgnored,
    /// Flux's `ssa` or `reconcile` on the object.
    Marked,
    /// Flux packs a chart from git again only when its version changes.
    ChartVersion,
    Suspended,
}

impl Deployer {
    /// What keeps it from turning `old` into `new`, if anything in its own settings or the object's does.
    pub fn hold(&self, old: &Node, new: &Node) -> Option<Hold> {
        let whole = |reason, setting: &Node| {
            Some(Hold {
                reason,
                setting: setting.clone(),
                sent: old.clone(),
            })
        };
        if matches!(
            self.kind,
            DeployerKind::Application | DeployerKind::ApplicationSet
        ) {
            return self.ignored_differences(old, new);
        }
        // `internal/controller/kustomization_controller.go` in fluxcd/kustomize-controller.
        for (name, value) in [
            ("reconcile", "disabled"),
            ("ssa", "IfNotPresent"),
            ("ssa", "Ignore"),
        ] {
            let key = format!("kustomize.toolkit.fluxcd.io/{name}");
            if self.kind == DeployerKind::FluxKustomization
                && marker(new, &key).is_some_and(|own| own.eq_ignore_ascii_case(value))
            {
                let mut places = new.get("metadata")?.children();
                return whole(
                    HoldReason::Marked,
                    places.find_map(|pairs| pairs.get(&key))?,
                );
            }
        }
        let own = self
            .object
            .at("spec.suspend")
            .filter(|switch| is_truthy(switch));
        whole(
            HoldReason::Suspended,
            own.or(self.choice.suspended_by.as_ref())?,
        )
    }

    /// Such a field keeps the cluster's value, if the cluster has one (`normalizeTargetResources` in `controller/sync.go`
    /// of argoproj/argo-cd).
    fn ignored_differences(&self, old: &Node, new: &Node) -> Option<Hold> {
        let mut options = self.object.items_at("spec.syncPolicy.syncOptions").iter();
        options.find(|option| option.as_str() == Some("RespectIgnoreDifferences=true"))?;
        let (mut sent, mut hold) = (new.clone(), None);
        for entry in self
            .object
            .items_at("spec.ignoreDifferences")
            .iter()
            .filter(|entry| is_about(entry, new))
        {
            for setting in entry
                .items_at("jsonPointers")
                .iter()
                .chain(entry.items_at("jqPathExpressions"))
            {
                let before = sent.clone();
                match steps(setting.as_str().unwrap_or_default()) {
                    Some(steps) => restore(&mut sent, old, &steps),
                    None => drop(hold.get_or_insert((HoldReason::MaybeIgnored, setting))),
                }
                if sent != before {
                    hold = Some((HoldReason::IgnoredDifference, setting));
                }
            }
        }
        let (reason, setting) = hold?;
        let sent = if reason == HoldReason::MaybeIgnored {
            old.clone()
        } else {
            sent
        };
        Some(Hold {
            reason,
            setting: setting.clone(),
            sent,
        })
    }
}

fn is_about(entry: &Node, object: &Node) -> bool {
    let fits = |key: &str, own: Option<&str>| {
        entry
            .str_at(key)
            .is_none_or(|wanted| wanted.is_empty() || own.is_none_or(|own| own == wanted))
    };
    let is = |key: &str, own: &str| [own, "*"].contains(&entry.str_at(key).unwrap_or_default());
    is("group", api_group(object))
        && is("kind", object.str_at("kind").unwrap_or_default())
        && fits("name", object.str_at("metadata.name"))
        && fits("namespace", object.str_at("metadata.namespace"))
}

/// Of a JSON pointer, or of a jq path such as `.spec.gateways[].k8s`. An empty step is every item.
fn steps(path: &str) -> Option<Vec<String>> {
    if let Some(pointer) = path.strip_prefix('/') {
        return Some(pointer.split('/').map(pointer::unescape).collect());
    }
    let (mut rest, mut steps) = (path.trim(), Vec::new());
    while !rest.is_empty() {
        let start = rest.trim_start_matches('.');
        let (step, after) = match start.chars().next()? {
            '[' => start[1..].split_once(']')?,
            '"' => start[1..].split_once('"')?,
            _ => start.split_at(
                start
                    .find(|letter: char| !letter.is_alphanumeric() && letter != '_')
                    .unwrap_or(start.len()),
            ),
        };
        rest = after.trim_start_matches('?');
        if after.len() == start.len() || !(rest.is_empty() || rest.starts_with(['.', '['])) {
            return None;
        }
        steps.push(step.trim_matches('"').into());
    }
    Some(steps)
}

fn restore(node: &mut Node, old: &Node, steps: &[String]) {
    let Some((step, rest)) = steps.split_first() else {
        return node.clone_from(old);
    };
    if let Some(old) = old.get(step) {
        return restore(node.slot(step), old, rest);
    }
    for (index, (item, old)) in node
        .items_mut()
        .into_iter()
        .flatten()
        .zip(old.items())
        .enumerate()
    {
        if step.is_empty() || step.parse() == Ok(index) {
            restore(item, old, rest);
        }
    }
}
