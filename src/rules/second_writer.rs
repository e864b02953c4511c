use crate::finding::OffendingValue;
use crate::finding::wording::{leaf_name, value};
use crate::istio::{Field, Leaf, LeafPath, Workload};
use crate::policy::Protection;
use crate::rules::{Finding, InstallChange, RuleContext};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| {
        context.neighbours.iter().flat_map(move |other| {
            // A manifest without a namespace gets one when it is applied.
            let is_same = |ours: &&Workload| {
                ours.id.kind == other.id.kind
                    && (other.id.namespace.is_empty() || other.id.namespace == ours.id.namespace)
            };
            let ours = iop.new.workloads_named(&other.id.name).find(is_same);
            Field::ALL
                .into_iter()
                .filter_map(move |field| finding(iop, ours?, other, field))
        })
    })
}

fn finding(
    iop: &InstallChange,
    ours: &Workload,
    other: &Workload,
    field: Field,
) -> Option<Finding> {
    let is_key = iop
        .cluster
        .policy
        .protection(&ours.id, field, iop.cluster.version)
        == Protection::Key;
    if !iop.plan.has_operator() || (!is_key && !field.is_compared_whole()) {
        return None;
    }
    let own = ours.leaves(field);
    // What the IstioOperator does not declare is a default, which only a known version has.
    let is_known = |path: &LeafPath| {
        iop.cluster.version.is_some() || own.get(path).and_then(Leaf::declared_at).is_some()
    };
    let (path, theirs) = other.leaves(field).into_iter().find(|(path, theirs)| {
        theirs.declared_at().is_some()
            && is_known(path)
            && !theirs.is_unknown()
            && own
                .get(path)
                .is_none_or(|leaf| leaf != theirs && !leaf.is_unknown())
            && (field != Field::Env || own.contains_key(path))
    })?;
    let own = own.get(&path);
    let in_git = match own {
        Some(leaf) => format!("gives it {}", value(Some(leaf))),
        None => "leaves it unset".into(),
    };
    let (id, name, given) = (&ours.id, leaf_name(field, &path), value(Some(&theirs)));
    let message = format!(
        "this manifest gives {id} {name}: {given}, and the {} {in_git}",
        iop.document().noun()
    );
    let finding = Finding::new(theirs.declared_at()?, message)
        .label("whichever writes last wins")
        .related(
            own.and_then(Leaf::declared_at).unwrap_or(iop.heading()),
            "the other writer",
        )
        .help("give both the same value, or keep the field in one of them only")
        .offending(OffendingValue::Writers {
            manifest: theirs.canonical().into(),
            iop: own.map(|leaf| leaf.canonical().into()),
        });
    Some(Finding {
        after: ours.shown(field),
        ..finding.field(&ours.id, field)
    })
}
