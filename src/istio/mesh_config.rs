//! The checks that Istio makes on a mesh config whose types are right
//! (`ValidateMeshConfig` in `pkg/config/validation/validation.go`, from 1.22 in `agent/validation.go` beside it).

use std::net::IpAddr;
use std::time::Duration;

use super::version::{MeshVersion, Versions};
use crate::kube::duration;
use crate::kube::template::{is_placeholder, is_truthy};
use crate::yaml::Node;

const MILLISECOND: Duration = Duration::from_millis(1);
const SECOND: Duration = Duration::from_secs(1);
const HOUR: Duration = Duration::from_secs(3600);
const DEFAULT_DRAIN: Duration = Duration::from_secs(45);
const DEFAULT_PARENT_SHUTDOWN: Duration = Duration::from_secs(60);
const WITH_PARENT_SHUTDOWN: Versions = Versions::minors(8, 16);
/// Those that allow 30 seconds to connect. The others allow an hour.
const WITH_SHORT_TIMEOUT: [Versions; 2] = [
    Versions {
        since: None,
        until: Some(MeshVersion::patch(20, 5)),
    },
    Versions {
        since: Some(MeshVersion::patch(21, 0)),
        until: Some(MeshVersion::patch(21, 1)),
    },
];
const ADDRESSES: [&str; 8] = [
    "discoveryAddress",
    "envoyAccessLogService.address",
    "envoyMetricsService.address",
    "envoyMetricsServiceAddress",
    "statsdUdpAddress",
    "tracing.datadog.address",
    "tracing.lightstep.address",
    "tracing.zipkin.address",
];

/// A setting that fails a check.
pub struct Fault<'a> {
    pub setting: &'a Node,
    /// As in "it must ...".
    pub must: String,
    /// Whether some versions take it.
    pub depends_on_version: bool,
}

#[derive(Default)]
struct Check<'a> {
    faults: Vec<Fault<'a>>,
}

/// `version` is a patch release.
pub fn faults(config: &Node, version: MeshVersion) -> Vec<Fault<'_>> {
    let mut check = Check::default();
    check.timeouts(config, version);
    check.names(config);
    if let Some(proxy) = config.get("defaultConfig") {
        check.drain(proxy, version);
        check.proxy(proxy);
    }
    if let Some(balancing) = config.get("localityLbSetting") {
        check.localities(balancing);
    }
    if let Some(curves) = config
        .at("meshMTLS.ecdhCurves")
        .filter(|curves| is_truthy(curves))
    {
        check.fail(curves, "be left out, since only `tlsDefaults` takes curves");
    }
    for path in [
        "proxyListenPort",
        "defaultConfig.proxyAdminPort",
        "defaultConfig.statusPort",
    ] {
        check.each_text(config.at(path), is_port, "be a port from 1 to 65535");
    }
    check
        .faults
        .retain(|fault| fault.setting.has_declared() && !fault.setting.has_any(is_placeholder));
    check.faults
}

impl<'a> Check<'a> {
    fn fail(&mut self, setting: &'a Node, must: impl Into<String>) {
        self.faults.push(Fault {
            setting,
            must: must.into(),
            depends_on_version: false,
        });
    }

    fn fail_on_some_versions(&mut self, setting: &'a Node, must: impl Into<String>) {
        self.faults.push(Fault {
            setting,
            must: must.into(),
            depends_on_version: true,
        });
    }

    fn each_text(
        &mut self,
        settings: impl IntoIterator<Item = &'a Node>,
        is_valid: impl Fn(&str) -> bool,
        must: &str,
    ) {
        for setting in settings {
            if setting.text().is_some_and(|text| !is_valid(&text)) {
                self.fail(setting, must);
            }
        }
    }

    fn timeouts(&mut self, config: &'a Node, version: MeshVersion) {
        if let Some((setting, timeout)) = duration_at(config, "connectTimeout") {
            let is_short = WITH_SHORT_TIMEOUT
                .iter()
                .any(|versions| versions.may_contain(Some(version)));
            if timeout.is_zero() || timeout > HOUR || !is_multiple(timeout, MILLISECOND) {
                self.fail(
                    setting,
                    format!(
                        "be whole milliseconds, from 1ms to {}",
                        if is_short { "30s" } else { "1h" }
                    ),
                );
            } else if is_short && timeout > 30 * SECOND {
                self.fail_on_some_versions(setting, "be at most 30s before 1.20.6 and 1.21.2");
            }
        }
        if let Some((setting, timeout)) = duration_at(config, "protocolDetectionTimeout")
            && !is_multiple(timeout, MILLISECOND)
        {
            self.fail(setting, "be whole milliseconds");
        }
    }

    fn drain(&mut self, proxy: &'a Node, version: MeshVersion) {
        let drain = duration_at(proxy, "drainDuration");
        let has_parent = WITH_PARENT_SHUTDOWN.may_contain(Some(version));
        let parent = duration_at(proxy, "parentShutdownDuration").filter(|_| has_parent);
        let before = self.faults.len();
        for (setting, length) in [drain, parent].into_iter().flatten() {
            if length.is_zero() || !is_multiple(length, SECOND) {
                self.fail(setting, "be whole seconds, and at least 1s");
            } else if has_parent && length > HOUR {
                self.fail_on_some_versions(setting, "be at most 1h up to 1.16");
            }
        }
        let is_unknown = |key| proxy.get(key).is_some_and(is_placeholder);
        if !has_parent
            || self.faults.len() > before
            || is_unknown("drainDuration")
            || is_unknown("parentShutdownDuration")
        {
            return;
        }
        let draining = drain.map_or(DEFAULT_DRAIN, |(_, length)| length);
        let shutdown = parent.map_or(DEFAULT_PARENT_SHUTDOWN, |(_, length)| length);
        match (drain, parent) {
            _ if draining < shutdown => {}
            (Some((setting, _)), _) => self.fail_on_some_versions(
                setting,
                format!("be below `parentShutdownDuration` up to 1.16, which is {shutdown:?}"),
            ),
            (_, Some((setting, _))) => self.fail_on_some_versions(
                setting,
                format!("be above `drainDuration`, which is {draining:?}"),
            ),
            _ => {}
        }
    }

    fn proxy(&mut self, proxy: &'a Node) {
        for path in ADDRESSES {
            let is_tracer = path.starts_with("tracing");
            let is_valid = |address: &str| match address {
                "" => !is_tracer && path != "discoveryAddress",
                _ if is_tracer => is_address(&address.replacen("$(HOST_IP)", "127.0.0.1", 1)),
                _ => is_address(address),
            };
            self.each_text(
                proxy.at(path),
                is_valid,
                "be a host and a port with no scheme, such as collector.tracing:9411",
            );
        }
        let required = ["configPath", "binaryPath", "serviceCluster"].map(|key| proxy.get(key));
        self.each_text(
            required.into_iter().flatten(),
            |text| !text.is_empty(),
            "not be empty",
        );
        for (name, tag) in proxy
            .entries_at("tracing.custom_tags")
            .chain(proxy.entries_at("tracing.customTags"))
        {
            if tag.is_null() {
                self.fail(
                    tag,
                    format!("give the tag {name} a `literal`, an `environment` or a `header`"),
                );
            }
        }
    }

    fn names(&mut self, config: &'a Node) {
        let domains = config
            .get("trustDomain")
            .into_iter()
            .chain(config.items_at("trustDomainAliases"));
        self.each_text(domains, is_domain, "be a DNS name, such as cluster.local");
        let hosts = config
            .items_at("serviceSettings")
            .iter()
            .flat_map(|setting| setting.items_at("hosts"));
        let is_host = |host: &str| {
            is_domain(
                &host
                    .strip_prefix('*')
                    .map_or(host.into(), |rest| format!("a{rest}")),
            )
        };
        self.each_text(hosts, is_host, "be a DNS name, which may start with `*`");
    }

    fn localities(&mut self, balancing: &'a Node) {
        let (distribute, failover) = (
            balancing.items_at("distribute"),
            balancing.items_at("failover"),
        );
        if !distribute.is_empty() && !failover.is_empty() {
            return self.fail(balancing, "have `distribute` or `failover`, but not both");
        }
        self.distinct(
            distribute
                .iter()
                .filter_map(|rule| Some((rule.str_at("from")?, rule.get("from")?))),
        );
        for rule in distribute {
            let weights: Vec<i64> = rule
                .entries_at("to")
                .filter_map(|(_, weight)| weight.text()?.parse().ok())
                .collect();
            if weights.iter().any(|weight| !(1..=100).contains(weight))
                || weights.iter().sum::<i64>() != 100
            {
                self.fail(
                    rule.get("to").unwrap_or(rule),
                    "have weights from 1 to 100 that add up to 100",
                );
            }
            self.distinct(
                rule.entries_at("to")
                    .map(|(name, weight)| (&**name, weight)),
            );
        }
        for rule in failover {
            let regions = [rule.get("from"), rule.get("to")];
            self.each_text(
                regions.into_iter().flatten(),
                |region| !region.contains(['/', '*']),
                "be a region, with no zone and no `*`",
            );
            if regions[0] == regions[1] {
                self.fail(rule, "name two different regions");
            }
        }
    }

    /// Each is `region/zone/subzone`, or a start of that.
    fn distinct(&mut self, localities: impl Iterator<Item = (&'a str, &'a Node)>) {
        let mut earlier: Vec<String> = Vec::new();
        for (name, setting) in localities.take(1000) {
            let prefix = format!("{}/", name.trim_end_matches("/*"));
            if name.strip_suffix('*').unwrap_or(name).contains('*')
                || name.split('/').any(str::is_empty)
            {
                self.fail(
                    setting,
                    "name a locality as region/zone/subzone, with at most one `*` at its end",
                );
            } else if earlier.iter().any(|other| {
                other == "*/" || other.starts_with(&prefix) || prefix.starts_with(other)
            }) {
                self.fail(setting, "not overlap with another locality of its list");
            }
            earlier.push(prefix);
        }
    }
}

fn duration_at<'a>(parent: &'a Node, key: &str) -> Option<(&'a Node, Duration)> {
    let setting = parent.get(key)?;
    Some((setting, duration::parse(setting.as_str()?)?))
}

fn is_multiple(length: Duration, unit: Duration) -> bool {
    length.as_nanos().is_multiple_of(unit.as_nanos())
}

fn is_port(text: &str) -> bool {
    text.parse::<u16>().is_ok_and(|port| port > 0)
}

fn is_address(text: &str) -> bool {
    let Some((host, port)) = text.rsplit_once(':') else {
        return false;
    };
    let bracketed = host
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));
    is_port(port)
        && (is_domain(host) || bracketed.is_some_and(|address| address.parse::<IpAddr>().is_ok()))
}

fn is_domain(text: &str) -> bool {
    text.strip_suffix('.')
        .unwrap_or(text)
        .split('.')
        .all(is_dns_label)
}

/// Istio's own test allows capitals.
fn is_dns_label(text: &str) -> bool {
    (1..=63).contains(&text.len())
        && !text.starts_with('-')
        && !text.ends_with('-')
        && text
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
}
