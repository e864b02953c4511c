//! Tells a file that iop-lint wrote from one of the user's own. A report quotes installs, and is none.

/// Whether the text is a report or a plan, in any format.
pub fn is_report(text: &str) -> bool {
    const OPENINGS: [&str; 7] = [
        "{\n  \"version\": 1,\n  \"findings\": [",
        "{\n  \"version\": 1,\n  \"operators\": [",
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"iop-lint\"",
        "## iop-lint\n",
        "### Plan for ",
        "#!/bin/sh\n# Carries out the edits",
        "[\n  {\n    \"description\": ",
    ];
    let is_verdict = |line: &str| {
        let is_count = line.starts_with(|first: char| first.is_ascii_digit())
            || line.starts_with("No ")
            || line.starts_with("Plan for ");
        is_count
            && line.ends_with('.')
            && [" IstioOperator", " Helm release", " ignored edit"]
                .iter()
                .any(|noun| line.contains(noun))
    };
    text == "[]\n"
        || OPENINGS.iter().any(|opening| text.starts_with(opening))
        || (text.starts_with("{\n  \"$schema\"") && text.contains("\"name\": \"iop-lint\""))
        || text.lines().any(is_verdict)
}
