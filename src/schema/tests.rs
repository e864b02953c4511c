use serde_json::json;

use super::table::definitions;
use super::*;

fn place(version: &str, path: &str) -> Option<SchemaPath> {
    let step = |place: SchemaPath, key: &str| {
        if key == "[]" {
            place.item()
        } else {
            place.under(key)
        }
    };
    path.split('.')
        .try_fold(SchemaPath::of_spec(version.parse().ok()), step)
}

#[test]
fn every_line_parses_and_names_a_type_that_exists() {
    let names: HashSet<&str> = table::sections().map(|(name, _)| name).collect();
    for (name, text) in table::sections() {
        assert_eq!(definitions(name).len(), text.lines().count(), "{name}");
        for field in definitions(name).iter().filter(|one| one.type_name != "-") {
            let mut value_type = ValueType::named(field.type_name);
            while let ValueType::List(inner) | ValueType::Map(inner) = value_type {
                value_type = ValueType::named(inner);
            }
            if let ValueType::Struct(inner) = value_type {
                assert!(names.contains(inner), "{name}.{} names {inner}", field.name);
            }
        }
    }
}

#[test]
fn a_name_exists_on_its_own_versions_and_on_an_unknown_one() {
    let exists = |path| {
        ["1.13", "1.18", "1.21", "1.24", "1.40", "unknown"]
            .map(|version| place(version, path).is_some())
    };
    assert_eq!(
        exists("compatibilityVersion"),
        [false, false, true, true, true, true]
    );
    assert_eq!(
        exists("components.pilot.k8s.replica_count"),
        [true, false, false, false, false, true]
    );
    assert_eq!(
        exists("components.pilot.k8s.resources.claims"),
        [false, false, false, true, true, true]
    );
    assert_eq!(
        exists("components.pilot.k8s.tolerations.[].efect"),
        [false; 6]
    );
    assert_eq!(exists("values.pilot.env.ANY_NAME"), [true; 6]);
}

#[test]
fn a_value_fits_as_its_version_decodes_it() {
    let fits = |version, path, value| {
        place(version, path)
            .unwrap()
            .mismatch(&Node::from(&value))
            .map(|mismatch| mismatch.is_certain)
    };
    let cpu = "components.pilot.k8s.resources.limits.cpu";
    let count = "components.pilot.k8s.replicaCount";
    assert_eq!(
        ["1.23", "1.24", "unknown"].map(|version| fits(version, cpu, json!(3))),
        [Some(true), None, Some(false)]
    );
    assert_eq!(
        ["1.23", "1.24", "unknown"].map(|version| fits(version, count, json!("3"))),
        [None, Some(true), None]
    );
    for (path, good, bad) in [
        ("meshConfig.connectTimeout", json!("1m0.5s"), json!("10")),
        (
            "meshConfig.outboundTrafficPolicy.mode",
            json!("ALLOW_ANY"),
            json!("allow_any"),
        ),
        ("meshConfig.enableTracing", json!("${TRACE}"), json!("true")),
        (
            "values.global.proxy.excludeIPRanges",
            json!("10.0.0.0/8, fd00::/8"),
            json!("10.0.0.1"),
        ),
        (
            "values.global.proxy.excludeInboundPorts",
            json!("80,443"),
            json!(80),
        ),
        ("revision", json!("1-18"), json!("1.18")),
        (cpu, json!("500m"), json!("1core")),
    ] {
        assert_eq!(
            [fits("1.18", path, good), fits("1.18", path, bad)],
            [None, Some(true)],
            "{path}"
        );
    }
}

#[test]
fn an_enum_lists_its_values() {
    assert_eq!(
        place("1.18", "meshConfig.accessLogEncoding")
            .unwrap()
            .names(),
        ["JSON", "TEXT"]
    );
}
