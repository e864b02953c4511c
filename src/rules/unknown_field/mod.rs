//! Walks an install beside the schema.

pub(super) mod chart_advice;
mod release;
mod suggestion;

use super::context::{InstallChange, RuleContext};
use crate::finding::Finding;
use crate::finding::wording::{brief, distance, nearest};
use crate::istio::{
    ChartRelease, MeshVersion, is_past_tables, is_rewritten, modelled_as, profile_names,
    profiles_of,
};
use crate::kube::template::may_be_placeholder;
use crate::policy::Policy;
use crate::schema::{PRINTED_AS_IS, SchemaPath, TypeMismatch, ValueType};
use crate::yaml::{Node, Splice};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| {
        let version = iop.version_of_names();
        let mut walk = Walk {
            iop,
            version,
            above: Vec::new(),
            findings: Vec::new(),
        };
        if !iop.document().is_operator()
            && let Some(chart) = iop.new.mesh.charts.first()
        {
            walk.findings = release::findings(context, iop, chart);
            walk.printed_values(chart);
            return walk.findings;
        }
        // With no operator, nothing is left to refuse a name.
        if iop.plan.has_operator()
            && let Some(spec) = iop.document().get("spec")
        {
            walk.value(spec, &SchemaPath::of_spec(version), Area::Spec);
            walk.copied_values(spec);
            walk.findings
                .extend(misspelt_profile(spec).or_else(|| absent_profile(spec, iop)));
            walk.findings.extend(nested_networks(spec));
        }
        walk.findings
    })
}

/// The parts of `spec` that upstream decodes apart, each in its own way.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Area {
    Spec,
    Values,
    MeshConfig,
    /// The `meshConfig` of a release, which nothing checks before istiod reads it.
    ReleaseMeshConfig,
    /// A value of a release that its chart prints into a Kubernetes object.
    Object,
}

struct Walk<'a> {
    iop: &'a InstallChange,
    version: Option<MeshVersion>,
    /// The mappings on the way to the node in hand, outermost first.
    above: Vec<(&'a Node, SchemaPath)>,
    findings: Vec<Finding>,
}

impl<'a> Walk<'a> {
    /// The schema leaves these open. But an old operator copies them into istiod's `k8s`, and a new chart prints them.
    fn copied_values(&mut self, spec: &'a Node) {
        if is_rewritten(self.version) {
            let mesh = &self.iop.new.mesh;
            for chart in mesh.charts.iter().filter(|chart| !chart.role.is_gateway()) {
                self.printed_values(chart);
            }
            return;
        }
        let of_spec = SchemaPath::of_spec(self.version);
        for (key, value) in spec.entries_at("values.pilot") {
            if matches!(
                &**key,
                "nodeSelector" | "podAnnotations" | "serviceAnnotations" | "tolerations"
            ) && let Some(place) = ["components", "pilot", "k8s", key]
                .iter()
                .try_fold(of_spec.clone(), |place, key| place.under(key))
            {
                self.value_once(value, &place, Area::Values);
            }
        }
    }

    /// For a value that another schema may have judged already.
    fn value_once(&mut self, value: &'a Node, place: &SchemaPath, area: Area) {
        let known = self.findings.len();
        self.value(value, place, area);
        let mut new = self.findings.split_off(known);
        new.retain(|one| self.findings.iter().all(|known| known.at.key != one.at.key));
        self.findings.extend(new);
    }

    fn printed_values(&mut self, chart: &'a ChartRelease) {
        for path in ["meshConfig"].into_iter().chain(PRINTED_AS_IS) {
            let Some(value) = chart.get(path).filter(|value| value.has_declared()) else {
                continue;
            };
            let area = if path == "meshConfig" {
                Area::ReleaseMeshConfig
            } else {
                Area::Object
            };
            if let Some(place) = SchemaPath::of_value(
                chart,
                &Vec::from_iter(path.trim_start_matches('.').split('.')),
            ) {
                self.value_once(value, &place, area);
            }
        }
    }

    fn value(&mut self, node: &'a Node, place: &SchemaPath, area: Area) {
        if let Some(mismatch) = place.mismatch(node) {
            return self
                .findings
                .push(self.wrong_value(node, place, &mismatch, area));
        } else if place.value_type() == ValueType::Any || !node.is_collection() {
            return;
        }
        if let Some(of_items) = place.item() {
            for item in node.items() {
                self.value(item, &of_items, area);
            }
        }
        self.above.push((node, place.clone()));
        for (key, child) in node.entries() {
            let inner = match (area, &**key) {
                (Area::Spec, "values") if self.above.len() == 1 => Area::Values,
                (Area::Spec | Area::Values, "meshConfig" | "mesh_config")
                    if self.above.len() <= 2 =>
                {
                    Area::MeshConfig
                }
                _ => area,
            };
            match place.under(key) {
                Some(below) => self.value(child, &below, inner),
                None => self
                    .findings
                    .extend(self.unknown_key(node, place, key, child, area)),
            }
        }
        self.above.pop();
    }

    fn unknown_key(
        &self,
        map: &Node,
        place: &SchemaPath,
        key: &str,
        child: &Node,
        area: Area,
    ) -> Option<Finding> {
        let (policy, is_new) = (self.iop.cluster.policy, is_rewritten(self.version));
        let may_be_vendors = area != Area::Spec && policy.has_own_charts();
        let has_own_rule = key.eq_ignore_ascii_case("istiod")
            && matches!(
                &*map.origin.key.to_string(),
                "spec.components" | "spec.values"
            );
        // `shadowed-value` says what is wrong with values under a gateway's own name.
        let is_gateway = || {
            let mut components = self.iop.new.mesh.components.iter();
            components.any(|component| component.enabled && component.name == key)
        };
        // Old code drops a null before it decodes anything but the top.
        let is_of_release = matches!(area, Area::ReleaseMeshConfig | Area::Object);
        let is_dropped = if is_of_release {
            child.is_empty() || !child.has_declared()
        } else {
            child.is_null() && area != Area::Spec && !is_new
        };
        if has_own_rule
            || is_dropped
            || (may_be_vendors && (policy.reads_value(&child.origin.key) || is_gateway()))
        {
            return None;
        }
        // Go's decoder matches keys in any letter case, and the patches are then looked up by their exact names.
        let is_miscased = area == Area::Spec
            && place
                .names()
                .iter()
                .any(|name| name.eq_ignore_ascii_case(key));
        let is_ignored_when_new = area == Area::MeshConfig || is_miscased;
        let is_past_the_schema = is_past_tables(self.version);
        let unknown_so_far = format!("it is unknown up to {}", modelled_as(self.version));
        let doubt = if may_be_vendors {
            Some("upstream lacks it, and the vendor's charts may not read it")
        } else if is_past_the_schema {
            Some(unknown_so_far.as_str())
        } else if area == Area::ReleaseMeshConfig {
            Some("istiod drops it without a word")
        } else if area == Area::Object {
            Some("it is dropped or refused on its way to the cluster")
        } else if is_ignored_when_new && is_new {
            Some("istioctl silently ignores it")
        } else if self.version.is_none() && (area == Area::MeshConfig || !place.is_always_closed())
        {
            Some("some versions refuse it, and others ignore it")
        } else {
            None
        };
        let (parent, consequence) = (&map.origin.key, doubt.unwrap_or(self.refusal(area)));
        let suggestion = suggestion::for_key(key, child, &self.above);
        let message = format!("`{key}` is not a field of {parent}: {consequence}");
        let finding = Finding::new(&child.origin.at_label(), message)
            .label("unknown here")
            .help(suggestion.advice)
            .rests_on_policy(
                area != Area::Spec && Policy::standard().reads_value(&child.origin.key),
            );
        let finding = match suggestion
            .rename
            .filter(|_| !may_be_vendors && !is_past_the_schema)
        {
            Some(name) => finding.fix(
                Splice::rename_key(child, name),
                format!("renamed `{key}` to `{name}`"),
            ),
            None => finding,
        };
        Some(finding.doubtful_if(doubt.is_some()))
    }

    fn wrong_value(
        &self,
        node: &Node,
        place: &SchemaPath,
        mismatch: &TypeMismatch,
        area: Area,
    ) -> Finding {
        let TypeMismatch {
            expected,
            is_certain,
        } = *mismatch;
        let consequence = if !is_certain {
            "some versions refuse it, and the mesh's is unknown"
        } else if expected.is_checked_by_api_server(node) && !is_rewritten(self.version) {
            "the API server refuses the workload"
        } else {
            self.refusal(area)
        };
        let wanted = match expected {
            ValueType::Enum(_) => format!("one of {}", place.names().join(", ")),
            _ => expected.describe().into(),
        };
        let (advice, respelt) = suggestion::for_value(node, place);
        let mut finding = Finding::about(node, format!("must be {wanted}"))
            .label(consequence)
            .help(advice);
        if let Some(respelt) = respelt {
            finding = finding.fix(
                Splice::replace(node, &respelt),
                format!("{respelt} for {}", brief(node)),
            );
        }
        // A wrong shape is the same finding whatever is in it.
        let is_container = matches!(
            expected,
            ValueType::Map(_) | ValueType::Struct(_) | ValueType::List(_)
        );
        let is_bare = matches!(
            expected,
            ValueType::Bool | ValueType::Int | ValueType::BareInt
        );
        let is_shape = node.is_collection() || is_container || is_bare;
        if !is_shape {
            finding = finding.offending_value(node);
        }
        finding.doubtful_if(!is_certain)
    }

    fn refusal(&self, area: Area) -> &'static str {
        match area {
            Area::ReleaseMeshConfig => "istiod then discards the whole mesh config",
            Area::Object => "the API server refuses the object",
            _ if is_rewritten(self.version) => "istioctl refuses the file",
            Area::Spec => "the API server stores it, and the operator then stalls",
            _ => "the operator refuses the whole resource",
        }
    }
}

/// Any other name may be a profile of the user's own.
fn misspelt_profile(spec: &Node) -> Option<Finding> {
    let profile = spec
        .get("profile")
        .filter(|_| spec.get("installPackagePath").is_none())?;
    let name = profile
        .as_str()
        .filter(|name| !may_be_placeholder(name) && profile_names().all(|known| known != *name))?;
    let known = nearest(name, profile_names())
        .filter(|&known| distance(name, known) <= 1 + known.len() / 8)?;
    let message = format!("there is no profile `{name}`, so nothing is installed");
    let splice = Splice::replace(profile, &known.into());
    let finding = Finding::new(&profile.origin, message)
        .label("no such profile")
        .help(format!("write `{known}`"))
        .fix(splice, format!("`{known}` for `{name}`"));
    Some(finding.offending_value(profile))
}

/// `lost-on-upgrade` has a profile that an upgrade takes away.
fn absent_profile(spec: &Node, iop: &InstallChange) -> Option<Finding> {
    let profile = spec
        .get("profile")
        .filter(|_| spec.get("installPackagePath").is_none() && iop.upgrade.is_none())?;
    let (name, version) = (profile.as_str()?, iop.version_of_names()?);
    if profile_names().all(|known| known != name)
        || profiles_of(Some(version)).any(|known| known == name)
    {
        return None;
    }
    let finding = Finding::new(
        &profile.origin,
        format!("Istio {version} has no profile `{name}`, so nothing is installed"),
    )
    .label("no such profile")
    .help(format!(
        "its profiles are {}",
        Vec::from_iter(profiles_of(Some(version))).join(", ")
    ))
    .offending_value(profile);
    Some(finding.doubtful_if(iop.cluster.policy.has_own_charts()))
}

/// istiod's chart writes the level `networks` itself (its `templates/configmap.yaml`).
fn nested_networks(spec: &Node) -> Option<Finding> {
    let level = spec.at("values.global.meshNetworks.networks")?;
    if level.is_empty() || level.get("endpoints").is_some() || level.get("gateways").is_some() {
        return None;
    }
    let finding = Finding::new(
        &level.origin.at_label(),
        "the keys of meshNetworks are the names of networks, so those under `networks` are lost",
    );
    Some(
        finding
            .label("the chart adds this level itself")
            .help("take the level `networks` out"),
    )
}
