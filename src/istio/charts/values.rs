//! The values that the charts are rendered with.

use crate::istio::component::Role;
use crate::istio::facts::IstioRelease;
use crate::istio::merge::merge;
use crate::kube::template::is_truthy;
use crate::yaml::Node;

/// The values that are given to the charts of one mesh, in the layers in which Helm applies them.
pub struct Values {
    pub release: &'static IstioRelease,
    /// What `profile` and its like bring in.
    pub bundled: Node,
    pub given: Node,
    /// Both of those over the charts' defaults.
    all: Node,
}

/// One of Istio's charts, with the name, namespace and values that it is installed with.
pub struct ChartRelease<'a> {
    pub role: Role,
    /// The name of its workload, before any revision.
    pub name: &'a str,
    pub namespace: &'a str,
    pub release: &'static IstioRelease,
    all: &'a Node,
    /// What the chart reads under its own prefix.
    pub own: Node,
}

impl Values {
    pub fn new(given: Node, release: &'static IstioRelease) -> Self {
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

    /// `unprefixed` is what the chart is given at the top of its own values, if it reads them there.
    pub fn for_chart<'a>(
        &'a self,
        role: Role,
        name: &'a str,
        namespace: &'a str,
        unprefixed: &[Node],
    ) -> ChartRelease<'a> {
        let (release, path) = (self.release, role.values_path());
        let mut own = release
            .defaults
            .at(path)
            .cloned()
            .unwrap_or_else(Node::empty_map);
        for layer in unprefixed
            .iter()
            .chain(self.bundled.at(path))
            .chain(self.given.at(path))
        {
            lay(&mut own, layer);
        }
        ChartRelease {
            role,
            name,
            namespace,
            release,
            all: &self.all,
            own,
        }
    }
}

/// What the choices among these values bring in (`zzz_profile.yaml` in each chart's templates).
pub fn bundled_by(values: &Node, release: &IstioRelease) -> Node {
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

/// Values that are not a mapping are left out.
pub fn lay(base: &mut Node, over: &Node) {
    if over.is_map() {
        merge(base, over);
    }
}

impl ChartRelease<'_> {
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
