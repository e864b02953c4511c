//! No input panics: damaged repositories go through every stage and every format.

use super::check;
use super::request::Baseline;
use super::run::Run;
use crate::analysis::Cluster;
use crate::output::plan::PlanFormat;
use crate::output::{Format, Palette};
use crate::testing::{cases, mutate, operator, write};

const PATCHED: &str = r"resources: [iop.yaml]
namePrefix: p-
patches:
  # iop-lint: ignore[unchecked, live-drift] why
  - target: {kind: Istio.*, labelSelector: 'tier notin (a, b),!zone', annotationSelector: a!=b}
    patch: |-
      - op: add  # iop-lint: accept why
        path: /spec/components/pilot/k8s/overlays
        value: [{kind: Deployment, name: istiod, patches: [{path: 'spec.template.spec.containers.[name:discovery].env[-1]', value: 'name: A'}]}]
";
const FLUX: &str = "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: mesh}
spec: {path: ./, sourceRef: {name: flux-system}, postBuild: {substitute: {A: '1'}}}
";

#[test]
fn no_damage_to_a_repository_panics() {
    let (mut runs, mut with_findings) = (0, 0);
    for (seed, mut rng) in cases(300) {
        runs += 1;
        let folder = tempfile::tempdir().unwrap();
        let document = operator(&mut rng);
        let files = [
            ("iop.yaml", write(&mut rng, &document)),
            ("kustomization.yaml", PATCHED.into()),
            ("flux.yaml", FLUX.into()),
        ];
        let files = &files[..rng.usize(1..=3)];
        let damaged = rng.usize(..files.len());
        for side in ["old", "new"] {
            std::fs::create_dir(folder.path().join(side)).unwrap();
            for (index, (name, text)) in files.iter().enumerate() {
                let bytes = if side == "new" && index == damaged {
                    mutate(&mut rng, text.as_bytes())
                } else {
                    text.clone().into()
                };
                std::fs::write(folder.path().join(side).join(name), bytes).unwrap();
            }
        }
        let baseline = if rng.bool() {
            Baseline::Audit
        } else {
            Baseline::Copy("old".into())
        };
        let request = crate::testing::request(folder.path(), "new", baseline, Cluster::default());
        let run = Run::open(&request).unwrap();
        let report = check::report(&run, false).unwrap().0;
        let palette = Palette::PLAIN;
        with_findings += usize::from(!report.findings.is_empty());
        let formats = <Format as clap::ValueEnum>::value_variants()
            .iter()
            .map(|&format| report.render(format, palette));
        for output in formats.chain([super::plan::report(&run, false)
            .unwrap()
            .render(PlanFormat::Human, palette)])
        {
            assert!(!output.contains(['\0', '\r']), "seed {seed}: {output}");
        }
    }
    assert!(
        with_findings >= runs / 4,
        "too few runs get as far as the rules"
    );
}
