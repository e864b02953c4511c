//! Something that is deployed, before it is known whether an IstioOperator is in it.

use crate::files::TreePath;
use crate::render::kustomize::Kustomizer;
use crate::render::{Deployment, ObjectSource, Root, RootId, RootKind};

pub struct Candidate {
    pub id: RootId,
    pub kind: RootKind,
    pub deployment: Deployment,
}

impl Candidate {
    pub fn of_source(
        kind: RootKind,
        file: &TreePath,
        object: String,
        source: ObjectSource,
    ) -> Self {
        let deployment = Deployment {
            sources: vec![source],
            ..Deployment::default()
        };
        Self {
            id: RootId {
                file: file.clone(),
                object,
            },
            kind,
            deployment,
        }
    }

    pub fn sources(&self) -> Vec<&ObjectSource> {
        ObjectSource::flatten(&self.deployment.sources)
    }

    pub fn into_root(self, kustomizer: &Kustomizer) -> Option<Root> {
        Root::new(kustomizer, self.id, self.kind, self.deployment)
    }
}
