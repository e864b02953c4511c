//! The edited settings of one install, with those that a cluster's own patch keeps from it.

use foldhash::HashMap;

use super::result::RootResult;
use super::side::Side;
use crate::files::TreePath;
use crate::istio::Timing;
use crate::plan::changes::{SettingChange, changes};
use crate::rules::InstallChange;
use crate::yaml::{Dialect, Node};

impl RootResult<'_, '_> {
    /// `shown` gives a file's path as people see it.
    pub fn changes(
        &self,
        install: &InstallChange,
        shown: impl Fn(&TreePath) -> String,
    ) -> Vec<SettingChange> {
        let (Some(parent), Some(old), None) =
            (install.parents.first(), self.old_side, &install.upgrade)
        else {
            return Vec::new();
        };
        let mut all = changes(
            parent,
            &install.new,
            &install.plan,
            install.hold.as_ref().map(|hold| &hold.sent),
        );
        let built: HashMap<String, &Node> = install
            .new
            .mesh
            .settings()
            .into_iter()
            .map(|setting| (setting.origin.key.to_string(), setting))
            .collect();
        for (file, _) in self
            .root
            .inputs
            .among(&old.changed)
            .filter(|(file, _)| file.is_manifest())
        {
            let before = HashMap::from_iter(self.written(&old.side, old.path_of(file), install));
            for (key, edited) in self.written(self.new_side, file, install) {
                let was = before.get(&key);
                let winner = built
                    .get(&key)
                    .filter(|winner| ***winner != edited && was != Some(&edited));
                if let Some((winner, span)) =
                    winner.and_then(|winner| Some((winner, winner.origin.span.as_ref()?)))
                    && edited.origin.path().is_some_and(|own| own != span.path())
                    && all.iter().all(|change| change.key != winner.origin.key)
                {
                    let place = format!(
                        "{}:{}",
                        shown(&TreePath::new(span.path())),
                        span.start().line
                    );
                    all.push(SettingChange {
                        key: winner.origin.key.clone(),
                        at: edited.origin.clone(),
                        before: was.cloned(),
                        after: Some(edited),
                        timing: Timing::Never,
                        rolls: Vec::new(),
                        reason: Some(format!("{place} sets it to {winner}")),
                    });
                }
            }
        }
        all
    }

    /// The settings that hold a `${VARIABLE}` in the root's files, by key, before a deployer fills it in.
    pub fn variables(&self, install: &InstallChange) -> HashMap<String, Node> {
        let files = self
            .root
            .inputs
            .files()
            .filter(|(file, _)| file.is_manifest());
        let written = files.flat_map(|(file, _)| self.written(self.new_side, file, install));
        written
            .filter(|(_, node)| node.as_str().is_some_and(|text| text.contains("${")))
            .collect()
    }

    /// What a file has for this install, by the key that each setting would have in it.
    fn written(
        &self,
        side: &Side,
        file: &TreePath,
        install: &InstallChange,
    ) -> Vec<(String, Node)> {
        let (own, mut settings) = (install.document(), Vec::new());
        for document in side.workspace().objects(file, Dialect::Kubectl) {
            let is_another = self.rendered.installs.len() > 1
                && document
                    .at("metadata.name")
                    .is_some_and(|name| Some(name) != own.at("metadata.name"));
            let part = match (own.is_operator(), document.get("kind")) {
                (true, _) => document.get("spec").map(|spec| ("spec", spec.clone())),
                (false, Some(_)) => document
                    .at("spec.values")
                    .map(|values| ("values", values.clone())),
                (false, None) => Some(("values", document.clone())),
            };
            let keyed = Node::map(part.filter(|_| !is_another)).with_keys();
            settings.extend(
                keyed
                    .descendants()
                    .filter(|node| !node.is_map() && !node.origin.is_secret())
                    .map(|node| (node.origin.key.to_string(), node.clone())),
            );
        }
        settings
    }
}
