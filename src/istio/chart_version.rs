//! The release that a chart's version stands for (`Get` in `pkg/repo/index.go` of helm/helm).

use super::tables::RELEASES;
use super::version::MeshVersion;
use crate::kube::template::may_be_placeholder;

/// A range means its newest known release, and no version the newest of all. `None` for a variable, or for a range that
/// no known release is in.
pub fn resolve(version: &str) -> Option<MeshVersion> {
    if may_be_placeholder(version) {
        return None;
    }
    let version = version.trim().trim_end_matches("-latest");
    match version.parse::<MeshVersion>() {
        Ok(exact) if exact.patch_number().is_some() => return Some(exact),
        // Helm reads `1.23` as `1.23.x`.
        Ok(minor) => {
            return newest(|release| release.minor == u64::from(minor.minor_number()))
                .or(Some(minor));
        }
        Err(_) if matches!(version, "" | "latest" | "master") => return newest(|_| true),
        Err(_) => {}
    }
    let ranges: Vec<semver::VersionReq> = version
        .split("||")
        .filter_map(|range| with_commas(range).parse().ok())
        .collect();
    newest(|release| ranges.iter().any(|range| range.matches(release)))
}

fn newest(is_wanted: impl Fn(&semver::Version) -> bool) -> Option<MeshVersion> {
    for last in RELEASES.iter().rev() {
        let minor = last.minor_number();
        let mut patches = (0..=last.patch_number()?).rev();
        if let Some(patch) =
            patches.find(|&patch| is_wanted(&semver::Version::new(1, minor.into(), patch.into())))
        {
            return Some(MeshVersion::patch(minor, patch));
        }
    }
    None
}

/// Helm also takes spaces between the parts of a range, a `v` before a number, and `A - B`.
fn with_commas(range: &str) -> String {
    let range = range.replace('v', "").replace(',', " ");
    if let Some((first, last)) = range.split_once(" - ") {
        return format!(">={first},<={last}");
    }
    let mut text = String::new();
    for word in range.split_whitespace() {
        if text.ends_with(|last: char| !"<>=~^".contains(last)) {
            text.push(',');
        }
        text.push_str(word);
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_range_means_its_newest_release() {
        let resolved = |version| {
            super::resolve(version).map_or("unknown".into(), |release| release.to_string())
        };
        assert_eq!(
            [
                "1.23.x",
                "~1.23.1",
                "1.23",
                ">= 1.20.0 < 1.24",
                "v1.23-latest",
                "1.21.0 - 1.23.9"
            ]
            .map(resolved),
            ["1.23.6"; 6]
        );
        assert_eq!(
            ["v1.26.2", "<1.22.3", "${ISTIO}", "newest"].map(resolved),
            ["1.26.2", "1.22.2", "unknown", "unknown"]
        );
        assert_eq!(resolved(""), resolved("1.x"));
    }
}
