//! The values that the charts are rendered with.

use super::component::{Component, Role};
use super::facts::Release;
use super::merge::merge;
use super::spelling::field;
use crate::kube::template::is_truthy;
use crate::yaml::Node;

pub struct Values {
    release: &'static Release,
    /// What `values.profile` and its like bring in.
    bundled: Node,
    /// What the IstioOperator and its profile give.
    given: Node,
    /// Both of those over the charts' defaults.
    all: Node,
}

/// The values as one component's chart sees them.
pub struct ChartValues {
    pub release: &'static Release,
    all: Node,
    own: Node,
}

impl Values {
    pub fn of(spec: &Node, release: &'static Release) -> Self {
        const TWINS: [(&str, &str); 5] = [
            ("hub", "global.hub"),
            ("tag", "global.tag"),
            ("revision", "revision"),
            ("meshConfig", "meshConfig"),
            ("compatibilityVersion", "compatibilityVersion"),
        ];
        let mut given = Node::empty_map();
        for (from, to) in TWINS {
            if let Some(value) = field(spec, from) {
                *given.slot_at(to) = value.clone();
            }
        }
        for values in ["values", "unvalidatedValues"]
            .into_iter()
            .filter_map(|key| field(spec, key))
        {
            lay(&mut given, Some(values));
        }
        let bundled = bundled_by(&given, release);
        let mut all = release.defaults.clone();
        merge(&mut all, &bundled);
        merge(&mut all, &given);
        Self {
            release,
            bundled,
            given,
            all,
        }
    }

    pub fn for_component(&self, component: &Component) -> ChartValues {
        let (role, path) = (component.role, component.role.values_path());
        let mut own = self
            .release
            .defaults
            .at(path)
            .cloned()
            .unwrap_or_else(Node::empty_map);
        if role == Role::Ztunnel {
            self.spread_for_ztunnel(&mut own);
        } else if !role.is_gateway() && self.release.is_rewritten() {
            // These charts dropped their prefix, and copy what is still given under it to the top
            // (`zzy_descope_legacy.yaml` in their templates, at 1.28.10).
            lay(&mut own, Some(&self.bundled));
            lay(&mut own, Some(&self.given));
        }
        lay(&mut own, self.bundled.at(path));
        lay(&mut own, self.given.at(path));
        // `applyComponentValuesToHelmValues` in `operator/pkg/render/manifest.go` at 1.31.0-rc.0.
        for amount in ["resources.limits.cpu", "resources.requests.cpu"] {
            if self.release.is_since(31)
                && let Some(cpu) = component.k8s.at(amount)
            {
                *own.slot_at(amount) = cpu.clone();
            }
        }
        ChartValues {
            release: self.release,
            all: self.all.clone(),
            own,
        }
    }

    /// This chart has no prefix, so the operator spreads `global` and some top-level values under its own
    /// (`TranslateHelmValues` in `operator/pkg/translate/translate.go`).
    fn spread_for_ztunnel(&self, own: &mut Node) {
        let (release, global) = (self.release, self.given.get("global"));
        if release.is_since(22) {
            lay(own, Some(&self.bundled));
        } else if let Some(global) = global {
            lay(own, Some(&bundled_by(global, release)));
        }
        lay(own, global);
        // 1.24 spreads nothing unless there are values for ztunnel, and the chart then reads the top level.
        if release.is_rewritten() && !release.is_since(25) && self.given.get("ztunnel").is_none() {
            return lay(own, Some(&self.given));
        }
        for (key, value) in self.given.entries().filter(|(_, value)| !value.is_map()) {
            if release.is_rewritten() || (&**key == "revision" && release.is_since(20)) {
                *own.slot(key) = value.clone();
            }
        }
    }
}

/// What the choices among these values bring in (`zzz_profile.yaml` in each chart's templates).
fn bundled_by(values: &Node, release: &Release) -> Node {
    let mut bundled = Node::empty_map();
    for bundle in release.bundles() {
        if let Some(choice) = release.choice(&bundle.kind, values)
            && bundle
                .names
                .iter()
                .any(|name| choice.spelling().as_deref() == Some(name))
        {
            merge(
                &mut bundled,
                &bundle.values.map_origins(&|_| choice.origin.as_cause()),
            );
        }
    }
    bundled
}

fn lay(base: &mut Node, over: Option<&Node>) {
    if let Some(over) = over.filter(|over| over.is_map()) {
        merge(base, over);
    }
}

impl ChartValues {
    /// A path that starts with a dot is read under the component's own values, as in the tables of
    /// `rules/istio/`: for istiod, `.resources` is `pilot.resources`.
    pub fn get(&self, path: &str) -> Option<&Node> {
        match path.strip_prefix('.') {
            Some(path) => self.own.at(path),
            None => self.all.at(path),
        }
    }

    /// The value, if a template's `if` would take it.
    pub fn truthy(&self, path: &str) -> Option<&Node> {
        self.get(path).filter(|value| is_truthy(value))
    }

    pub fn first_truthy<S: AsRef<str>>(&self, paths: &[S]) -> Option<&Node> {
        paths.iter().find_map(|path| self.truthy(path.as_ref()))
    }

    pub fn revision(&self) -> Option<&Node> {
        self.first_truthy(&[".revision", "revision"])
    }

    /// `name`, with the revision as a suffix if there is one.
    pub fn revisioned(&self, name: &str) -> String {
        match self.revision().and_then(Node::text) {
            Some(revision) => format!("{name}-{revision}"),
            None => name.into(),
        }
    }
}
