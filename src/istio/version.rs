//! Mesh versions such as `1.18.7-r3`, of which the later parts may be unknown.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer};

/// A version of Istio, with a vendor's build if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MeshVersion {
    /// The major is always 1.
    minor: u32,
    patch: Option<u32>,
    /// The vendor's `-rN`.
    build: Option<u32>,
}

impl MeshVersion {
    pub const fn minor(minor: u32) -> Self {
        Self {
            minor,
            patch: None,
            build: None,
        }
    }

    pub const fn patch(minor: u32, patch: u32) -> Self {
        Self {
            minor,
            patch: Some(patch),
            build: None,
        }
    }

    pub fn minor_number(self) -> u32 {
        self.minor
    }

    pub fn patch_number(self) -> Option<u32> {
        self.patch
    }

    /// Whether it has a vendor's `-rN`.
    pub fn has_build(self) -> bool {
        self.build.is_some()
    }

    /// Whether the parts that both have put it before `other`.
    pub fn is_before(self, other: Self) -> bool {
        self.compare(other) == Some(Ordering::Less)
    }

    /// The version that a revision spells with dashes, as `1-18-7-r4` does.
    pub fn of_revision(revision: &str) -> Option<Self> {
        let dotted = |dots| revision.replacen('-', ".", dots).parse::<Self>().ok();
        // Istio has had revisions since 1.6, so `1-2` counts something else.
        dotted(2)
            .or_else(|| dotted(1))
            .filter(|version| version.minor >= 6)
    }

    pub fn as_revision(self) -> String {
        self.to_string().replace('.', "-")
    }

    /// Compares as many parts as `bound` has; `None` if a part that this version lacks would decide.
    fn compare(self, bound: Self) -> Option<Ordering> {
        let mut order = self.minor.cmp(&bound.minor);
        for (own, other) in [(self.patch, bound.patch), (self.build, bound.build)] {
            if let (Ordering::Equal, Some(other)) = (order, other) {
                order = own?.cmp(&other);
            }
        }
        Some(order)
    }
}

impl FromStr for MeshVersion {
    type Err = String;

    /// Takes image tags too, such as `v1.18.7-distroless`.
    fn from_str(text: &str) -> Result<Self, String> {
        let invalid = || format!("`{text}` is not a mesh version such as 1.18.7-r3");
        let number = |digits: &str| digits.parse().ok();
        let mut parts = text.trim().trim_start_matches(['v', 'V']).split(['-', '+']);
        let numbers: Option<Vec<u32>> = parts
            .next()
            .and_then(|numbers| numbers.split('.').map(number).collect());
        let build = parts.find_map(|part| number(part.strip_prefix(['r', 'R'])?));
        match numbers.as_deref() {
            Some(&[1, minor]) => Ok(Self {
                build,
                ..Self::minor(minor)
            }),
            Some(&[1, minor, patch]) => Ok(Self {
                minor,
                patch: Some(patch),
                build,
            }),
            _ => Err(invalid()),
        }
    }
}

impl fmt::Display for MeshVersion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "1.{}", self.minor)?;
        if let Some(patch) = self.patch {
            write!(out, ".{patch}")?;
        }
        if let Some(build) = self.build {
            write!(out, "-r{build}")?;
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for MeshVersion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}

/// An inclusive range. A bound covers all that it does not spell out: `until: 1.15` takes in 1.15.7-r9.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Versions {
    pub since: Option<MeshVersion>,
    pub until: Option<MeshVersion>,
}

/// 1.24 removed the in-cluster controller, and gave istioctl new code to render with.
pub const WITH_CONTROLLER: Versions = Versions {
    since: None,
    until: Some(MeshVersion::minor(23)),
};

/// Whether the version is known to have that new code.
pub fn is_rewritten(version: Option<MeshVersion>) -> bool {
    !WITH_CONTROLLER.may_contain(version)
}

/// Later operators use server-side apply.
pub const WITH_MERGE_PATCH: Versions = Versions {
    since: None,
    until: Some(MeshVersion::minor(8)),
};

impl Versions {
    pub const fn minors(first: u32, last: u32) -> Self {
        Self {
            since: Some(MeshVersion::minor(first)),
            until: Some(MeshVersion::minor(last)),
        }
    }
    /// `None` if too little of the version is known to tell.
    pub fn contains(self, version: Option<MeshVersion>) -> Option<bool> {
        let within = |bound: Option<MeshVersion>, outside: Ordering| match bound {
            Some(bound) => version?.compare(bound).map(|order| order != outside),
            None => Some(true),
        };
        match (
            within(self.since, Ordering::Less),
            within(self.until, Ordering::Greater),
        ) {
            (Some(false), _) | (_, Some(false)) => Some(false),
            (since, until) => since.and(until),
        }
    }

    pub fn may_contain(self, version: Option<MeshVersion>) -> bool {
        self.contains(version) != Some(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_are_read_as_versions() {
        let read = |tag: &str| {
            tag.parse::<MeshVersion>()
                .ok()
                .map(|version| version.to_string())
        };
        assert_eq!(read("v1.18.7-r3-arm64").as_deref(), Some("1.18.7-r3"));
        assert_eq!(read("1.20.1-distroless").as_deref(), Some("1.20.1"));
        assert_eq!(read("1.8.6-r1-20220512225026").as_deref(), Some("1.8.6-r1"));
        assert_eq!(read("1.28-R1 ").as_deref(), Some("1.28-r1"));
        for tag in [
            "latest",
            "",
            "1",
            "1.x",
            "2024.05.11",
            "1.2.3.4",
            "1.99999999999",
        ] {
            assert_eq!(read(tag), None, "{tag}");
        }
    }

    #[test]
    fn a_revision_may_spell_a_version() {
        let read = |revision| MeshVersion::of_revision(revision).map(|version| version.to_string());
        let spelt = ["1-18-7-r4", "v1-22", "1-20-canary"].map(|revision| read(revision).unwrap());
        assert_eq!(spelt, ["1.18.7-r4", "1.22", "1.20"]);
        assert_eq!(["canary", "1-2", "2024-05"].map(read), [None, None, None]);
    }

    #[test]
    fn a_missing_part_leaves_the_answer_open_only_when_it_would_decide() {
        let range = Versions {
            since: "1.15.7-r3".parse().ok(),
            until: "1.15".parse().ok(),
        };
        let contains = |version: &str| range.contains(version.parse().ok());
        assert_eq!(["1.15.7-r10", "1.15.8"].map(contains), [Some(true); 2]);
        assert_eq!(
            ["1.15.7-r2", "1.15.6", "1.16"].map(contains),
            [Some(false); 3]
        );
        assert_eq!(["1.15.7", "1.15", "unknown"].map(contains), [None; 3]);
    }
}
