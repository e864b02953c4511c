//! The rows of `rules/schema/`. A type's rows are parsed when a path first reaches it, so a run pays only for what it meets.

use std::sync::{LazyLock, OnceLock};

use crate::istio::MeshVersion;

const FILES: [&str; 4] = [
    include_str!("../../rules/schema/spec.txt"),
    include_str!("../../rules/schema/values.txt"),
    include_str!("../../rules/schema/mesh.txt"),
    include_str!("../../rules/schema/kube.txt"),
];
const HABITS: &str = include_str!("../../rules/schema/habits.txt");
const OLDEST: u32 = 5;
const LAST_BIT: u32 = u64::BITS - 1;

/// A set of minor versions, one to a bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Minors(u64);

impl Minors {
    pub const ALL: Self = Self(u64::MAX << OLDEST);

    pub fn of(version: MeshVersion) -> Self {
        Self(1 << version.minor_number().clamp(OLDEST, LAST_BIT))
    }

    /// `None` if the two have nothing in common.
    pub fn shared_with(self, other: Self) -> Option<Self> {
        Some(Self(self.0 & other.0)).filter(|shared| shared.0 != 0)
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Such as `from 1.10 up to 1.20`.
    pub fn describe(self) -> String {
        let first = self.0.trailing_zeros();
        let last = LAST_BIT.saturating_sub(self.0.leading_zeros());
        match (first, last) {
            (_, LAST_BIT) => format!("from 1.{first}"),
            (OLDEST, _) => format!("up to 1.{last}"),
            _ => format!("from 1.{first} up to 1.{last}"),
        }
    }

    /// From `1.8-1.13,1.20-`.
    fn parse(ranges: &str) -> Option<Self> {
        let minor = |version: &str| version.strip_prefix("1.")?.parse::<u32>().ok();
        let mut minors = 0;
        for range in ranges.split(',') {
            let (first, last) = range.split_once('-')?;
            minors |= (u64::MAX << minor(first)?)
                & (u64::MAX >> (LAST_BIT - minor(last).unwrap_or(LAST_BIT)));
        }
        Some(Self(minors))
    }
}

/// A field, or a value of an enum.
pub struct Definition {
    pub name: &'static str,
    /// As the files spell it.
    pub type_name: &'static str,
    pub minors: Minors,
    pub alias: Option<&'static str>,
}

/// Empty for a name that is no struct or enum.
pub fn definitions(type_name: &str) -> &'static [Definition] {
    type Section = (&'static str, OnceLock<Vec<Definition>>);
    static SECTIONS: LazyLock<foldhash::HashMap<&str, Section>> = LazyLock::new(|| {
        sections()
            .map(|(name, text)| (name, (text, OnceLock::new())))
            .collect()
    });
    match SECTIONS.get(type_name) {
        Some((text, parsed)) => {
            parsed.get_or_init(|| text.lines().filter_map(parse_line).collect())
        }
        None => &[],
    }
}

/// Each type's name, with the indented lines under it.
pub(super) fn sections() -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut sections = Vec::new();
    for file in FILES {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', file.as_bytes()) {
            if !file[end + 1..].starts_with(' ') {
                sections.extend(file[start..=end].split_once('\n'));
                start = end + 1;
            }
        }
    }
    sections
        .into_iter()
        .map(|(name, text)| (name.trim_end(), text))
}

fn parse_line(line: &'static str) -> Option<Definition> {
    let mut words = line.split_ascii_whitespace();
    Some(Definition {
        name: words.next()?,
        type_name: words.next()?,
        minors: Minors::parse(words.next()?)?,
        alias: words.next(),
    })
}

/// The dotted path that people mean when they write this key.
pub fn habit(key: &str) -> Option<&'static str> {
    HABITS
        .lines()
        .find_map(|line| line.strip_prefix(key)?.strip_prefix(' '))
}
