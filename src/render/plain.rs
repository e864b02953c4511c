//! A file that is deployed as it stands, or that nothing is known to deploy.

use super::rendered::Rendered;
use super::unchecked::{Unchecked, UncheckedKind};
use super::workspace::Workspace;
use crate::files::TreePath;
use crate::install::{definition_in, lookalike};
use crate::kube::object::deployed;
use crate::yaml::Dialect;

pub fn render(workspace: &Workspace, path: &TreePath, is_manifest: bool, rendered: &mut Rendered) {
    let in_text =
        |what| lookalike::in_text(&workspace.files.source(path).ok()?, what).map(Unchecked::from);
    if !is_manifest {
        let what = if path.has_template_suffix() {
            "a template"
        } else {
            "a script or program"
        };
        match workspace.files.source(path) {
            Ok(_) => rendered.unchecked.extend(in_text(what)),
            Err(error) => rendered.unchecked.push(Unchecked::unreadable(path, error)),
        }
        return;
    }
    match workspace.documents(path, Dialect::Kubectl) {
        Ok(documents) => {
            for object in deployed(documents) {
                rendered.unchecked.extend(
                    lookalike::in_object(&object)
                        .into_iter()
                        .map(Unchecked::from),
                );
                rendered.take(object, path);
            }
        }
        Err(unchecked)
            if unchecked.kind == UncheckedKind::Invalid
                || definition_in(unchecked.at.source().text()).is_some() =>
        {
            rendered.unchecked.push(unchecked);
        }
        // Broken files that are about something else are not our business.
        Err(_) => rendered
            .unchecked
            .extend(in_text("a file that is not plain YAML")),
    }
}
