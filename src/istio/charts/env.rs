//! The variables that the charts give each container, as each `deployment.yaml` and `daemonset.yaml`
//! under `manifests/charts` writes them.

use indexmap::IndexMap;

use crate::istio::charts::ChartRelease;
use crate::istio::component::Role;
use crate::kube::object::env_variable;
use crate::yaml::{Node, Origin};

struct Env<'a> {
    chart: &'a ChartRelease,
    variables: IndexMap<String, Node, foldhash::fast::RandomState>,
}

pub fn of_main_container(workload: &str, chart: &ChartRelease) -> Node {
    let mut env = Env {
        chart,
        variables: IndexMap::default(),
    };
    let namespace = &chart.namespace;
    let table = match chart.role {
        Role::Base | Role::RemotePilot | Role::Gateway => return Node::default(),
        Role::Pilot => env.start_istiod(namespace),
        Role::Ingress | Role::Egress => env.start_gateway(namespace, workload),
        Role::Cni => env.start_cni(),
        Role::Ztunnel => env.start_ztunnel(),
    };
    env.add_table(table);
    if chart.role == Role::Egress
        && !chart.release.is_since(9)
        && chart.get(".env.ISTIO_META_NETWORK").is_none()
    {
        env.variables.shift_remove("ISTIO_META_NETWORK");
    }
    if chart.role == Role::Pilot && chart.release.is_since(26) {
        for item in chart.get(".envVarFrom").map_or(&[][..], Node::items) {
            env.variables.insert(
                item.text_at("name").unwrap_or_default().into(),
                item.clone(),
            );
        }
    }
    Node::list(env.variables.into_values())
}

/// The containers that older CNI charts run beside the main one.
pub fn side_containers(chart: &ChartRelease) -> Vec<Node> {
    let optional = [
        ("repair-cni", ".repair.enabled", 11),
        ("taint-controller", ".taint.enabled", 18),
    ];
    let is_on = |&(_, switch, gone_in): &(&str, &str, u32)| {
        chart.role == Role::Cni
            && !chart.release.is_since(gone_in)
            && chart.truthy(switch).is_some()
    };
    let container = |(name, switch, _): (&str, &str, u32)| {
        let variables = IndexMap::default();
        let mut env = Env { chart, variables };
        env.add_table(name);
        if name == "taint-controller" {
            let own = chart.release.is_since(10).then_some(&*chart.namespace);
            let namespace = own.unwrap_or("kube-system");
            env.compute("TAINT_CONFIGMAP-NAMESPACE", namespace, &[switch]);
        }
        let variables = Node::list(env.variables.into_values());
        Node::map([("name", Node::from(name)), ("env", variables)])
    };
    optional.into_iter().filter(is_on).map(container).collect()
}

/// Each `start_` method adds the variables that take more than a copy, and names the table that has the rest.
impl Env<'_> {
    fn start_istiod(&mut self, namespace: &str) -> &'static str {
        let (chart, release) = (self.chart, self.chart.release);
        if !release.is_since(9) {
            let suffix = if namespace == "istio-system" {
                String::new()
            } else {
                format!("-{namespace}")
            };
            let webhook = chart.revisioned("istio-sidecar-injector") + &suffix;
            self.compute("INJECTION_WEBHOOK_CONFIG_NAME", &webhook, &["revision"]);
        }
        if release.is_since(9)
            && !release.is_since(12)
            && chart.truthy("telemetry.v2.enabled").is_none()
        {
            self.compute(
                "PILOT_ENDPOINT_TELEMETRY_LABEL",
                "false",
                &["telemetry.v2.enabled"],
            );
        }
        let compliance = chart.get(".env.COMPLIANCE_POLICY").and_then(Node::as_str);
        if release.is_since(31) && compliance == Some("fips-140-3") {
            self.compute("GODEBUG", "fips140=only", &[".env.COMPLIANCE_POLICY"]);
        }
        if release.is_since(23) {
            let causes = [".trustedZtunnelNamespace", ".trustedZtunnelName"];
            let [home, name] = causes.map(|path| chart.truthy(path).and_then(Node::text));
            let name = if release.is_since(25) { name } else { None };
            let account = format!(
                "{}/{}",
                home.as_deref().unwrap_or(namespace),
                name.as_deref().unwrap_or("ztunnel")
            );
            self.compute("CA_TRUSTED_NODE_ACCOUNTS", &account, &causes);
        } else if !release.is_since(20) {
            self.compute(
                "ISTIOD_ADDR",
                &self.istiod_address(namespace),
                &["revision"],
            );
        }
        "discovery"
    }

    fn start_gateway(&mut self, namespace: &str, name: &str) -> &'static str {
        let chart = self.chart;
        if chart.truthy(".runAsRoot").is_none() {
            self.compute("ISTIO_META_UNPRIVILEGED_POD", "true", &[".runAsRoot"]);
        }
        if chart.release.is_since(9) && chart.truthy(".injectionTemplate").is_some() {
            return "injected-gateway";
        }
        self.compute_address("CA_ADDR", Some("global.caAddress"), "global.istioNamespace");
        self.compute("ISTIO_META_WORKLOAD_NAME", name, &[]);
        self.compute(
            "ISTIO_META_OWNER",
            &format!("kubernetes://apis/apps/v1/namespaces/{namespace}/deployments/{name}"),
            &[],
        );
        if !chart.release.is_since(11)
            && let Some(annotations) = chart.truthy(".podAnnotations")
        {
            let mut json = annotations.to_json();
            json.sort_all_objects();
            self.compute(
                "ISTIO_METAJSON_ANNOTATIONS",
                &format!("{json}\n"),
                &[".podAnnotations"],
            );
        }
        "gateway"
    }

    fn start_cni(&mut self) -> &'static str {
        let (chart, release) = (self.chart, self.chart.release);
        let ambient = chart.truthy(".ambient.enabled").is_some();
        let ebpf = chart.get(".ambient.redirectMode").and_then(Node::as_str) == Some("ebpf");
        if ambient && ebpf && release.is_since(18) && !release.is_since(21) {
            self.compute("EBPF_ENABLED", "true", &[".ambient.redirectMode"]);
        }
        if release.is_since(26)
            && !(ambient && chart.truthy(".ambient.shareHostNetworkNamespace").is_some())
        {
            self.compute(
                "ALLOW_SWITCH_TO_HOST_NS",
                "true",
                &[".ambient.shareHostNetworkNamespace"],
            );
        }
        "install-cni"
    }

    fn start_ztunnel(&mut self) -> &'static str {
        let release = self.chart.release;
        if release.is_since(20) {
            let [ca, xds] = [
                Some(".caAddress"),
                release.is_since(23).then_some(".xdsAddress"),
            ];
            self.compute_address("CA_ADDRESS", ca, ".istioNamespace");
            self.compute_address("XDS_ADDRESS", xds, ".istioNamespace");
        }
        "ztunnel"
    }

    fn istiod_address(&self, namespace: &str) -> String {
        format!("{}.{namespace}.svc:15012", self.chart.revisioned("istiod"))
    }

    /// The address at `explicit`, else that of istiod in the namespace at `namespace`.
    fn compute_address(&mut self, name: &str, explicit: Option<&str>, namespace: &str) {
        let text = |path| self.chart.truthy(path).and_then(Node::text);
        let address = explicit.and_then(text).map_or_else(
            || self.istiod_address(&text(namespace).unwrap_or_default()),
            Into::into,
        );
        let causes: Vec<&str> = explicit
            .into_iter()
            .chain(["revision", namespace])
            .collect();
        self.compute(name, &address, &causes);
    }

    /// The variable is the chart's own; the first of `causes` that the IstioOperator gives is what to point at.
    fn compute(&mut self, name: &str, value: &str, causes: &[&str]) {
        let cause = causes
            .iter()
            .filter_map(|path| self.chart.get(path))
            .find(|node| !node.origin.key.is_empty());
        self.insert(
            name,
            Node::from(value)
                .with_origin(cause.map_or_else(Origin::default, |node| node.origin.as_cause())),
        );
    }

    fn insert(&mut self, name: &str, value: Node) {
        self.variables
            .insert(name.into(), env_variable(name, value));
    }

    fn add_table(&mut self, table: &str) {
        let chart = self.chart;
        for row in chart.release.variables(table) {
            let when = row.when.as_ref();
            if when.is_some_and(|switch| chart.truthy(switch).is_none()) {
                continue;
            }
            if let Some(path) = &row.each {
                let entries = chart.get(path).into_iter().flat_map(Node::entries);
                for (name, value) in entries.filter(|(_, value)| !value.is_null()) {
                    self.insert(name, crate::kube::template::as_printed(value));
                }
            } else if let Some((path, value)) = row
                .from
                .iter()
                .find_map(|path| Some((path, chart.truthy(path)?)))
            {
                // A mesh-wide setting is not a declaration about this container.
                let is_own = path.starts_with('.');
                let origin = if is_own {
                    value.origin.derived()
                } else {
                    value.origin.as_cause()
                };
                self.insert(&row.name, value.clone().with_origin(origin));
            } else if let Some(item) = row.unfed() {
                self.variables.insert(row.name.clone(), item.clone());
            }
        }
    }
}
