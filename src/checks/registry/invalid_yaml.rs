use crate::checks::{Finding, Scene};
use crate::render::{Gap, GapKind};
use crate::yaml::Origin;

pub fn check(scene: &Scene) -> Vec<Finding> {
    scene.rendered.gaps.iter().filter(|gap| gap.kind == GapKind::Invalid).map(finding).collect()
}

fn finding(gap: &Gap) -> Finding {
    Finding::new(
        &Origin::rendered(gap.at.clone()),
        format!("this file mentions IstioOperator and cannot be read: {}", gap.cause),
    )
    .label("nothing in the file was checked")
    .help("correct the file; if it is not meant to be YAML, list it under `exclude` in .iop-lint.yaml")
    .offending(&gap.cause)
    // An edit to a file that stays broken went unchecked too.
    .repeated()
}
