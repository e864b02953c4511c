//! A file that is deployed as it stands.

use std::sync::Arc;

use super::gap::{UncheckedKind, operator_kind};
use super::workspace::Workspace;
use super::{Rendered, unapplied};
use crate::kube::object;
use crate::yaml::Dialect;

pub fn render(workspace: &Workspace, path: &Arc<str>, rendered: &mut Rendered) {
    match workspace.documents(path, Dialect::Kubectl) {
        Ok(documents) => {
            for object in object::deployed(documents) {
                rendered.gaps.extend(unapplied::embedded_operator(&object));
                rendered.take(object, path);
            }
        }
        Err(gap) if gap.kind == UncheckedKind::Invalid || operator_kind(gap.at.source()).is_some() => {
            rendered.gaps.push(gap)
        }
        // Broken files that are about something else are not our business.
        Err(_) => {}
    }
}
