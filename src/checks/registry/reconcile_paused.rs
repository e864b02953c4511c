use crate::checks::{Finding, Scene, Subject};
use crate::mesh::{MeshVersion, Versions};
use crate::plan::PAUSE_ANNOTATION;

/// Later versions have no controller to pause.
const HAS_CONTROLLER: Versions = Versions { since: None, until: Some(MeshVersion::minor(23)) };

pub fn check(scene: &Scene) -> Vec<Finding> {
    scene.each(finding)
}

fn finding(subject: &Subject) -> Option<Finding> {
    let pause = subject
        .document()
        .at("metadata.annotations")?
        .get(PAUSE_ANNOTATION)
        .filter(|pause| pause.as_str() == Some("true"))?;
    (HAS_CONTROLLER.may_contain(subject.version) && subject.edits(|model| model.document.get("spec"))).then(|| {
        Finding::new(&pause.origin, "the operator will apply none of this change: reconciling is paused")
            .label("the operator skips this resource")
            .help("remove the annotation in the same change as the edit; removing it alone starts no reconcile")
    })
}
