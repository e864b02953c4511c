use crate::finding::OffendingValue;
use crate::finding::wording::{contrasted, listed, spelt_out};
use crate::install::Install;
use crate::kube::template::is_placeholder;
use crate::live::mask;
use crate::policy::AnnotationState;
use crate::rules::{Finding, InstallChange, RuleContext};
use crate::secret;
use crate::yaml::{Node, Step};

const COPY_OR_REFRESH: &str = "if somebody edited it in the cluster, copy that into git before a sync undoes it; \
                               else refresh the snapshot";

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| {
        let live = iop
            .cluster
            .snapshot
            .as_ref()
            .and_then(|snapshot| snapshot.operator(iop.document()));
        live.into_iter()
            .flat_map(move |live| [annotation(iop, live), spec(iop, live)])
            .flatten()
    })
}

fn sides(iop: &InstallChange) -> impl Iterator<Item = &Install> {
    let parents = iop.parents.iter();
    parents.chain([&iop.new]).map(|model| &model.document)
}

fn annotation(iop: &InstallChange, live: &Node) -> Option<Finding> {
    let policy = iop.cluster.policy;
    if sides(iop).any(|side| {
        (policy.annotation_state(side) == AnnotationState::On)
            == (policy.annotation_state(live) == AnnotationState::On)
    }) {
        return None;
    }
    let ours = policy.annotation_of(iop.document());
    let theirs = policy.annotation_of(live);
    let finding = report(iop, &[(ours, theirs)])?;
    Some(match ours { Some(_) => finding.help(COPY_OR_REFRESH), None => finding.help(format!(
            "a sync leaves an annotation that git does not mention. Declare the one that you mean:\n    {}\n    {}",
            iop.annotation(true),
            iop.annotation(false)
        )),
    })
}

fn spec(iop: &InstallChange, live: &Node) -> Option<Finding> {
    let mut masked = live.clone();
    for side in sides(iop) {
        mask(&mut masked, side, secret::conceal);
    }
    let theirs = masked.get("spec");
    if sides(iop).any(|side| differences(side.get("spec"), theirs).is_empty()) {
        return None;
    }
    Some(report(iop, &differences(iop.document().get("spec"), theirs))?.help(COPY_OR_REFRESH))
}

type Pair<'a> = (Option<&'a Node>, Option<&'a Node>);

/// Each place where two trees differ. The API server drops nulls, and a placeholder may stand for anything.
fn differences<'a>(ours: Option<&'a Node>, theirs: Option<&'a Node>) -> Vec<Pair<'a>> {
    let is_blank = |node: &&Node| {
        node.descendants()
            .all(|inner| inner.is_null() || inner.is_collection())
    };
    match (
        ours.filter(|node| !is_blank(node)),
        theirs.filter(|node| !is_blank(node)),
    ) {
        (Some(one), _) if is_placeholder(one) => Vec::new(),
        (Some(_), Some(other)) if is_placeholder(&secret::reveal(other)) => Vec::new(),
        (Some(one), Some(other)) if one.is_map() && other.is_map() => {
            let only_theirs = other.entries().filter(|(key, _)| one.entry(key).is_none());
            one.entries()
                .chain(only_theirs)
                .flat_map(|(key, _)| differences(one.get(key), other.get(key)))
                .collect()
        }
        (Some(one), Some(other)) if one.is_list() && one.items().len() == other.items().len() => {
            let steps = Step::for_items(one.items());
            let counterpart =
                |index: usize| other.step(steps.get(index)?).or(other.items().get(index));
            let items = one.items().iter().enumerate();
            items
                .flat_map(|(index, item)| differences(Some(item), counterpart(index)))
                .collect()
        }
        (Some(one), Some(other))
            if !one.is_collection() && one.text() == secret::reveal(other).text() =>
        {
            Vec::new()
        }
        (None, None) => Vec::new(),
        pair => vec![pair],
    }
}

/// The finding is at the first of the differences.
fn report(iop: &InstallChange, differences: &[Pair]) -> Option<Finding> {
    let &(ours, theirs) = differences.first()?;
    let key = &ours.or(theirs)?.origin.key;
    let mut at = key
        .ancestors()
        .find_map(|path| iop.new.node(path))
        .unwrap_or(iop.document())
        .origin
        .clone();
    at.key = key.clone();
    let describe = |&(ours, theirs): &Pair| {
        let [in_git, in_cluster] = contrasted([ours, theirs]);
        Some(format!(
            "{} is {in_git} in git and {in_cluster} in the cluster",
            ours.or(theirs)?.origin.key
        ))
    };
    let all = listed(differences.iter().filter_map(describe), "; ");
    let finding = Finding::new(
        &at,
        format!("the cluster's IstioOperator differs from git: {all}"),
    )
    .label("edited in the cluster, or not yet synced")
    .offending(OffendingValue::Value(
        theirs.map_or_else(|| "unset".into(), spelt_out),
    ));
    Some(Finding {
        after: ours.cloned(),
        live: theirs.cloned(),
        ..finding
    })
}
