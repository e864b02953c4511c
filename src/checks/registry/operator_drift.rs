use crate::checks::wording::brief;
use crate::checks::{Finding, Scene, Subject};
use crate::plan::Switch;
use crate::yaml::{KeyPath, Node, Step};

pub fn check(scene: &Scene) -> Vec<Finding> {
    scene.each(|subject| {
        let live = subject.snapshot.as_ref().and_then(|snapshot| snapshot.operator(subject.document()));
        live.into_iter().flat_map(move |live| [annotation(subject, live), spec(subject, live)]).flatten()
    })
}

fn sides(subject: &Subject) -> impl Iterator<Item = &Node> {
    subject.parents.iter().chain([&subject.new]).map(|model| &model.document)
}

fn annotation(subject: &Subject, live: &Node) -> Option<Finding> {
    let policy = subject.policy;
    if sides(subject).any(|side| (policy.switch(side) == Switch::On) == (policy.switch(live) == Switch::On)) {
        return None;
    }
    let (ours, theirs) = (policy.annotation_of(subject.document()), policy.annotation_of(live));
    let finding = report(subject, &ours.or(theirs)?.origin.key, ours, theirs);
    Some(match ours {
        Some(_) => finding,
        None => finding.help(format!(
            "a sync leaves an annotation that git does not mention. Declare the one that you mean:\n    {}\n    {}",
            subject.annotation(true),
            subject.annotation(false)
        )),
    })
}

fn spec(subject: &Subject, live: &Node) -> Option<Finding> {
    let theirs = live.get("spec");
    if sides(subject).any(|side| difference(side.get("spec"), theirs).is_none()) {
        return None;
    }
    let (ours, theirs) = difference(subject.document().get("spec"), theirs)?;
    Some(report(subject, &ours.or(theirs)?.origin.key, ours, theirs))
}

type Pair<'a> = (Option<&'a Node>, Option<&'a Node>);

/// The first place where two trees differ. The API server drops nulls, and a placeholder may stand for anything.
fn difference<'a>(ours: Option<&'a Node>, theirs: Option<&'a Node>) -> Option<Pair<'a>> {
    let is_blank = |node: &&Node| node.descendants().all(|inner| inner.is_null() || inner.is_collection());
    match (ours.filter(|node| !is_blank(node)), theirs.filter(|node| !is_blank(node))) {
        (Some(one), _) if one.is_opaque() => None,
        (Some(one), Some(other)) if one.is_map() && other.is_map() => {
            one.entries().chain(other.entries()).find_map(|(key, _)| difference(one.get(key), other.get(key)))
        }
        (Some(one), Some(other)) if one.is_list() && one.items().len() == other.items().len() => {
            let steps = Step::for_items(one.items());
            let counterpart = |index: usize| other.step(steps.get(index)?).or(other.items().get(index));
            one.items()
                .iter()
                .enumerate()
                .find_map(|(index, item)| difference(Some(item), counterpart(index)))
        }
        (Some(one), Some(other)) if !one.is_collection() && one.text() == other.text() => None,
        (None, None) => None,
        pair => Some(pair),
    }
}

fn report(subject: &Subject, key: &KeyPath, ours: Option<&Node>, theirs: Option<&Node>) -> Finding {
    let mut at =
        key.ancestors().find_map(|path| subject.new.node(path)).unwrap_or(subject.document()).origin.clone();
    at.key = key.clone();
    let [in_git, in_cluster] = [ours, theirs].map(|node| node.map_or_else(|| "unset".into(), brief));
    let message = format!(
        "the cluster's IstioOperator is not git's: {key} is {in_git} in git and {in_cluster} in the cluster"
    );
    let help = "if somebody edited it in the console, copy that into git before a sync undoes it; \
                else refresh the snapshot";
    let finding = Finding::new(&at, message)
        .label("edited in the console, or not yet synced")
        .help(help)
        .offending(in_cluster);
    Finding { after: ours.cloned(), live: theirs.cloned(), ..finding }
}
