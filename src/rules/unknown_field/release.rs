//! The values of a release that its chart does not read, or refuses.

use super::chart_advice;
use crate::finding::Finding;
use crate::finding::wording::listed;
use crate::install::{Install, InstallKind};
use crate::istio::{ChartRelease, Effect, Mesh, Reason, bundle, chosen, is_past_tables, sail};
use crate::kube::template::{is_truthy, may_be_placeholder};
use crate::rules::{InstallChange, RuleContext};
use crate::yaml::{Node, Splice, Style, Value};

const REFUSED: &str = "the chart refuses the release";

pub fn findings(
    context: &RuleContext,
    release: &InstallChange,
    chart: &ChartRelease,
) -> Vec<Finding> {
    let (install, nothing) = (release.document(), Node::default());
    let values = install.at("spec.values").unwrap_or(&nothing);
    let mut findings = Vec::from_iter(defaults_prefix(values, chart));
    findings.extend(unknown_choices(values, chart));
    if !matches!(
        install,
        Install::Release {
            skips_schema: true,
            ..
        }
    ) {
        against_schema(values, "", chart, &mut findings);
    }
    // A newer chart may have more profiles and keys.
    if is_past_tables(release.cluster.version) {
        findings = findings.into_iter().map(Finding::doubtful).collect();
    }
    let mut search = Search {
        context,
        release,
        chart,
        findings,
    };
    for (_, part) in install.entries_at("spec") {
        search.visit(part, &nothing);
    }
    search
        .findings
        .extend(quoted_switches(&release.new.mesh, chart));
    search.findings
}

fn defaults_prefix(values: &Node, chart: &ChartRelease) -> Option<Finding> {
    let defaults = values
        .get("defaults")
        .filter(|defaults| is_truthy(defaults) && chart.release.is_rewritten())?;
    let finding = Finding::new(
        &defaults.origin.at_label(),
        "from 1.24 the charts take no values under `defaults`",
    );
    Some(finding.label(REFUSED).help("take the level `defaults` out"))
}

fn unknown_choices(values: &Node, chart: &ChartRelease) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (choice, name) in chosen(values, chart.release) {
        let text = name.spelling().unwrap_or_default();
        let finding = Finding::new(
            &name.origin,
            format!(
                "on {}, `{}` cannot be {name}",
                chart.release.version, choice.path
            ),
        )
        .label(REFUSED);
        let finding = match bundle(choice, name, chart.release) {
            _ if may_be_placeholder(&text) => continue,
            Some(_) if name.as_str().is_some() => continue,
            Some(_) => {
                let mut quoted = Node::from(&*text);
                quoted.origin.style = Style::SingleQuoted;
                finding.help(format!("put it in quotes: '{text}'")).fix(
                    Splice::replace(name, &quoted),
                    format!("'{text}' for {text}"),
                )
            }
            None => finding.help(format!(
                "remove it, or name one of {}",
                listed(chart.release.bundles_for(choice).map(String::from), ", ")
            )),
        };
        findings.push(finding.offending_value(name));
    }
    findings
}

/// `path` is that of the node in the chart's table.
fn against_schema(node: &Node, path: &str, chart: &ChartRelease, findings: &mut Vec<Finding>) {
    let schema = &chart.table().schema;
    let join = |key: &str| {
        if path.is_empty() {
            key.into()
        } else {
            format!("{path}.{key}")
        }
    };
    let items = node.items().iter().map(|item| ("[]", item));
    for (key, child) in node
        .entries()
        .map(|(key, child)| (&**key, child))
        .chain(items)
    {
        let Some((&own, &allowed)) = [join(key), join("*")]
            .iter()
            .find_map(|path| schema.get_key_value(path.as_str()))
        else {
            continue;
        };
        if allowed == "none" {
            let finding = Finding::new(
                &child.origin.at_label(),
                format!(
                    "the gateway chart's schema does not allow `{key}` on {}",
                    chart.release.version
                ),
            );
            findings.push(chart_advice::add(
                finding.label(REFUSED),
                chart,
                node,
                child,
            ));
        } else if allowed.split(' ').any(|one| is_of_type(child, one, chart)) {
            against_schema(child, own, chart, findings);
        } else {
            let finding = Finding::new(
                &child.origin,
                format!(
                    "the gateway chart's schema wants {} to be {}",
                    child.origin.key,
                    allowed.replace(' ', " or ")
                ),
            );
            let help = match (&child.value, allowed) {
                (Value::Null, _) => "remove the key, or give it a value",
                (Value::Str(_), _)
                    if allowed.contains("integer") || allowed.contains("boolean") =>
                {
                    "write it without quotes, as that type"
                }
                (Value::Int(_) | Value::Float(_) | Value::Bool(_), _)
                    if allowed.contains("string") =>
                {
                    "put it in quotes"
                }
                _ => "write it as that type",
            };
            let mut finding = finding.label(REFUSED).help(help).offending_value(child);
            // Some deployers drop a null on the way.
            finding.is_doubtful = child.is_null();
            findings.push(finding);
        }
    }
}

/// `allowed` is a type of JSON Schema, or a string in quotes.
fn is_of_type(node: &Node, allowed: &str, chart: &ChartRelease) -> bool {
    match (&node.value, allowed) {
        (_, "any")
        | (Value::Map(_), "object")
        | (Value::List(_), "array")
        | (Value::Bool(_), "boolean") => true,
        (Value::Int(_), "integer" | "number") | (Value::Float(_), "number") => true,
        (Value::Float(number), "integer") => number.fract() == 0.0,
        // Up to 1.20 Helm takes a null for the removal of a default.
        (Value::Null, _) => allowed == "null" || !chart.release.is_since(21),
        (Value::Str(text), _) => {
            allowed == "string" || may_be_placeholder(text) || allowed == format!("{text:?}")
        }
        _ => false,
    }
}

/// To a template's `if`, every text but the empty one is true.
fn quoted_switches(mesh: &Mesh, chart: &ChartRelease) -> Vec<Finding> {
    let mut findings = Vec::new();
    for setting in mesh
        .settings()
        .into_iter()
        .filter(|setting| setting.as_str() == Some("false"))
    {
        let keys = Mesh::value_keys(setting);
        let default = chart.default_at(&keys).map(|default| &default.value);
        if matches!(default, Some(Value::Bool(_)))
            && chart.only_tests(&keys)
            && chart.table().schema.is_empty()
        {
            let finding = Finding::about(setting, "is a text, which the chart takes for true")
                .label("this turns it on")
                .help("write `false` without quotes");
            let unquoted = Splice::replace(setting, &Node::from(false));
            findings.push(finding.fix(unquoted, "false without quotes").doubtful());
        }
    }
    findings
}

/// Looks for the outermost keys under which nothing is read.
struct Search<'a> {
    context: &'a RuleContext<'a>,
    release: &'a InstallChange,
    chart: &'a ChartRelease,
    findings: Vec<Finding>,
}

impl Search<'_> {
    fn visit(&mut self, node: &Node, parent: &Node) {
        let effects = self.release.new.mesh.effects();
        let is_unread = |leaf: &&Node| matches!(effects.of(leaf), Some(Effect::None(unused)) if matches!(unused.reason, Reason::Unread));
        let mut leaves = node.leaves();
        leaves.retain(|leaf| !leaf.is_empty() && !self.release.new.mesh.is_chart_default(leaf));
        // People paste a whole `values.yaml`, and keep it through upgrades.
        leaves.retain(|leaf| {
            !(is_unread(leaf) && self.chart.is_former_default(&Mesh::value_keys(leaf), leaf))
        });
        let wasted = leaves
            .iter()
            .copied()
            .filter(is_unread)
            .filter(|leaf| self.context.is_wasted(self.release, leaf))
            .count();
        if wasted == 0
            || self
                .findings
                .iter()
                .any(|refusal| refusal.at.key == node.origin.key)
        {
            return;
        }
        let keys = Mesh::value_keys(node);
        let is_sail = self.release.document().kind() == InstallKind::Sail;
        let is_pruned = is_sail
            && keys
                .first()
                .is_none_or(|first| !sail::value_keys(self.chart.role).contains(first));
        let is_known = node.origin.key.last_key() == Some("values") && keys.is_empty()
            || (!is_pruned && self.chart.takes(&keys))
            || (is_sail && keys == ["ztunnel"]);
        if node.is_map() && (is_known || wasted < leaves.len()) {
            node.children().for_each(|child| self.visit(child, node));
        } else if !holds_used_anchor(node) {
            let finding = if is_pruned {
                self.pruned(node)
            } else {
                self.unread(node, parent)
            };
            self.findings.push(finding.doubtful());
        }
    }

    fn unread(&self, node: &Node, parent: &Node) -> Finding {
        let (chart, path) = (self.chart, Mesh::value_keys(node).join("."));
        let version = match self.release.cluster.version {
            Some(_) => format!("on {}", chart.release.version),
            None => "on any version".into(),
        };
        let finding = Finding::new(
            &node.origin.at_label(),
            format!(
                "the {} chart does not read `{path}` {version}",
                chart.role.chart()
            ),
        );
        chart_advice::add(finding.label("has no effect"), chart, parent, node)
    }

    fn pruned(&self, node: &Node) -> Finding {
        let (keys, role) = (Mesh::value_keys(node), self.chart.role);
        let help = match keys[..] {
            [] => "the fields of `spec` are version, namespace, profile, updateStrategy and values"
                .into(),
            [key]
                if self.chart.takes(&[role.key(), key])
                    || (role.key() == "ztunnel" && self.chart.takes(&keys)) =>
            {
                format!("move it under `{}`", role.key())
            }
            _ => format!("the fields here are {}", sail::value_keys(role).join(", ")),
        };
        let message = format!(
            "Sail has no field {}, so the API server refuses it or drops it",
            node.origin.key
        );
        Finding::new(&node.origin.at_label(), message)
            .label("unknown here")
            .help(help)
    }
}

/// People park a value under a key of their own, to give it an anchor.
fn holds_used_anchor(node: &Node) -> bool {
    let (Some(key), Some(value)) = (node.origin.label(), &node.origin.span) else {
        return false;
    };
    let source = value.source();
    let own = source.slice(key.range().end..value.range().end.max(key.range().end));
    let mut anchors = own
        .split('&')
        .skip(1)
        .filter_map(|after| after.split([' ', '\r', '\n']).next());
    anchors.any(|name| !name.is_empty() && source.text().contains(&format!("*{name}")))
}
