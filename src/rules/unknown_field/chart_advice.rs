//! What to write in place of a value that a chart does not read: the right key, level, chart or version.

use super::suggestion::respelling;
use crate::finding::Finding;
use crate::finding::wording::first_few;
use crate::istio::{ChartRelease, Mesh, Role, other_readers};
use crate::schema::SchemaPath;
use crate::yaml::{Node, Splice};

const MAX_LISTED: usize = 12;
/// What other charts, and the operator, call a value. A chart has at most one of each group.
const SYNONYMS: [&[&str]; 12] = [
    &["replicas", "replicaCount"],
    &["autoscaleEnabled", "autoscaling.enabled"],
    &[
        "autoscaleMin",
        "autoscaling.minReplicas",
        "hpaSpec.minReplicas",
        "autoscaling.min",
        "minReplicas",
    ],
    &[
        "autoscaleMax",
        "autoscaling.maxReplicas",
        "hpaSpec.maxReplicas",
        "autoscaling.max",
        "maxReplicas",
    ],
    &[
        "cpu.targetAverageUtilization",
        "autoscaling.targetCPUUtilizationPercentage",
    ],
    &[
        "memory.targetAverageUtilization",
        "autoscaling.targetMemoryUtilizationPercentage",
    ],
    &["serviceAnnotations", "service.annotations"],
    &["pdb", "podDisruptionBudget"],
    &[
        "rollingMaxSurge",
        "strategy.rollingUpdate.maxSurge",
        "updateStrategy.rollingUpdate.maxSurge",
    ],
    &[
        "rollingMaxUnavailable",
        "strategy.rollingUpdate.maxUnavailable",
        "updateStrategy.rollingUpdate.maxUnavailable",
    ],
    &["global.defaultNodeSelector", "nodeSelector"],
    &["global.defaultTolerations", "tolerations"],
];

/// `node` is the unread key, and `parent` the mapping that has it.
pub fn add(finding: Finding, chart: &ChartRelease, parent: &Node, node: &Node) -> Finding {
    let keys = Mesh::value_keys(node);
    let Some((key, above)) = keys.split_last() else {
        return finding.help("remove it");
    };
    let names = chart.keys_at(above);
    if let Some((name, is_sure)) = respelling(key, &names, parent) {
        let rename = Splice::rename_key(node, name).filter(|_| is_sure);
        return finding
            .help(format!("write `{name}`"))
            .fix(rename, format!("renamed `{key}` to `{name}`"));
    }
    let leaves = node.leaves();
    let leaf = leaves
        .iter()
        .find(|leaf| !leaf.is_empty())
        .map_or(keys.clone(), |leaf| Mesh::value_keys(leaf));
    finding.help(for_value(chart, &leaf).unwrap_or_else(|| {
        match first_few(names.into_iter().map(String::from), MAX_LISTED) {
            listed if listed.is_empty() => "remove it".into(),
            listed => format!("remove it. The keys here are {}", listed.join(", ")),
        }
    }))
}

/// For a single value that is given at these keys.
pub fn for_value(chart: &ChartRelease, keys: &[&str]) -> Option<String> {
    let own = match keys {
        [first, rest @ ..] if *first == chart.role.key() => rest,
        _ => keys,
    };
    let [first_reader, last_reader] = readers_of(chart, own);
    other_level(chart, keys)
        .or_else(|| other_name(chart, own))
        .or_else(|| Some(format!("the chart reads it from {}; until then, patch what it renders", first_reader?)))
        .or_else(|| other_chart(chart, keys))
        .or_else(|| in_mesh_config(chart, keys))
        .or_else(|| Some(format!("the chart read it up to {}. Remove it, or see that release's notes for what replaces it", last_reader?)))
}

/// The same for a value of an IstioOperator, which all its charts are given.
pub fn for_operators_value(mesh: &Mesh, keys: &[&str]) -> Option<String> {
    let own = mesh
        .charts
        .iter()
        .find(|chart| keys.join(".").starts_with(chart.role.values_path()));
    let chart = own.or(mesh.charts.iter().find(|chart| chart.role == Role::Pilot))?;
    let [first_reader, last_reader] = readers_of(
        chart,
        keys.strip_prefix(&[chart.role.key()]).unwrap_or(keys),
    );
    let in_k8s = SchemaPath::of_spec(Some(mesh.version()))
        .under("components")?
        .under("pilot")?
        .under("k8s")?;
    let key = keys
        .iter()
        .skip(1)
        .find(|key| own.is_some() && in_k8s.under(key).is_some());
    key.map(|key| format!("set it under the component's `k8s.{key}` instead"))
        .or_else(|| Some(format!("the charts read it from {}", first_reader?)))
        .or_else(|| in_mesh_config(chart, keys).filter(|_| chart.role == Role::Pilot))
        .or_else(|| Some(format!("the charts read it up to {}. Remove it, or see that release's notes for what replaces it", last_reader?)))
}

fn readers_of(chart: &ChartRelease, own: &[&str]) -> [Option<crate::istio::MeshVersion>; 2] {
    let [plain, prefixed] = [
        own.join("."),
        format!("{}.{}", chart.role.key(), own.join(".")),
    ]
    .map(|path| other_readers(chart.role, chart.release.version, &path));
    [prefixed[0].or(plain[0]), plain[1].or(prefixed[1])]
}

/// With fewer keys above it, or with one of the usual prefixes.
fn other_level(chart: &ChartRelease, keys: &[&str]) -> Option<String> {
    // Only the first key of a free-form value, such as `env`, says what it is.
    for start in 0..keys.len() {
        for prefix in [
            &[][..],
            &[chart.role.key()],
            &["global"],
            &["service"],
            &["global", "proxy"],
        ] {
            let path = [prefix, &keys[start..]].concat();
            let is_guess = start > 0
                && (keys[start..] == ["enabled"]
                    || keys[start..] == ["name"]
                    || keys[start - 1] == "proxy");
            if path != keys && !is_guess && chart.takes(&path) {
                return Some(format!("write it as `{}`", path.join(".")));
            }
        }
    }
    None
}

fn other_name(chart: &ChartRelease, own: &[&str]) -> Option<String> {
    let path = own.join(".");
    for group in SYNONYMS {
        let Some(rest) = group.iter().find_map(|name| {
            path.strip_prefix(name)
                .filter(|rest| rest.is_empty() || rest.starts_with('.'))
        }) else {
            continue;
        };
        for name in group {
            let other = format!("{}.{name}{rest}", chart.own_prefix());
            let other = other.trim_start_matches('.');
            if chart.takes(&Vec::from_iter(other.split('.'))) {
                return Some(format!("this chart calls it `{other}`"));
            }
        }
    }
    None
}

fn other_chart(chart: &ChartRelease, keys: &[&str]) -> Option<String> {
    // A plain key, such as `replicaCount`, is about a chart's own workload.
    let is_shared = matches!(
        *keys.first()?,
        "global"
            | "meshConfig"
            | "pilot"
            | "cni"
            | "base"
            | "telemetry"
            | "sidecarInjectorWebhook"
            | "revisionTags"
            | "defaultRevision"
    );
    let is_reader =
        |&role: &Role| role != chart.role && ChartRelease::bare(role, chart.release).takes(keys);
    let role = [Role::Pilot, Role::Cni, Role::Base]
        .into_iter()
        .filter(|_| is_shared)
        .find(is_reader)?;
    let why = if (chart.role, role) == (Role::Gateway, Role::Pilot) {
        ", which injects the gateway's proxy"
    } else {
        ""
    };
    Some(format!("set it on the release of {}{why}", role.chart()))
}

fn in_mesh_config(chart: &ChartRelease, keys: &[&str]) -> Option<String> {
    let mesh = SchemaPath::of_spec(Some(chart.release.version)).under("meshConfig")?;
    for (start, key) in keys
        .iter()
        .enumerate()
        .filter(|(_, key)| key.len() > "enabled".len())
    {
        if let Some(mut path) = mesh
            .find(2, |name, _| name == *key)
            .filter(|path| path.len() == 1 || path[0] == "defaultConfig")
        {
            path.extend(keys[start + 1..].iter().map(ToString::to_string));
            let release = if chart.role == Role::Pilot {
                ""
            } else {
                " on the release of istiod"
            };
            return Some(format!(
                "write it as `meshConfig.{}`{release}",
                path.join(".")
            ));
        }
    }
    None
}
