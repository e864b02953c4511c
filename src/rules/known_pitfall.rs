use super::context::{InstallChange, RuleContext};
use crate::finding::Finding;
use crate::yaml::Node;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(findings)
}

fn findings(install: &InstallChange) -> Vec<Finding> {
    let (mesh, mut findings) = (&install.new.mesh, Vec::<Finding>::new());
    let mut components = mesh.rendered_components();
    for chart in mesh.charts.iter().filter(|_| install.plan.has_operator()) {
        let around = match components.next().zip(install.document().get("spec")) {
            Some(((component, _), spec)) => Node::map([
                ("spec", spec.clone()),
                ("component", component.declared.clone()),
            ]),
            None => Node::default(),
        };
        for (setting, pitfall) in chart.pitfalls(&around) {
            // The operator gives one setting to several charts.
            if findings
                .iter()
                .all(|known| known.at.key != setting.origin.key)
            {
                let finding = Finding::about(setting, pitfall.happens.clone())
                    .label("does not do what it says")
                    .help(mesh.with_prefix(chart, &pitfall.help))
                    .help(format!("(reported in {})", pitfall.report));
                findings.push(finding.offending_value(setting));
            }
        }
    }
    findings
}
