//! Loads each snapshot once, and makes sure that it is of the cluster that it is used for.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::Request;
use crate::error::{Error, Result};
use crate::live::snapshot::{Snapshot, unusable};
use crate::source::{paths, read_file, read_within_limit};
use crate::yaml::Source;

pub struct Snapshots<'a> {
    request: &'a Request,
    loaded: Mutex<HashMap<Vec<PathBuf>, Arc<Snapshot>>>,
}

/// One IstioOperator's use of a snapshot.
pub struct Claim {
    pub snapshot: Arc<Snapshot>,
    pub operator: Option<String>,
    /// Its root, or its file.
    pub place: String,
    /// Whether the snapshot has any of its workloads; `None` if there is no reason why it should.
    pub is_matched: Option<bool>,
    pub export_command: String,
}

impl<'a> Snapshots<'a> {
    /// What `--live` names is read at once. The config's are read when a root needs them, so that
    /// other commits do not pay for them.
    pub fn new(request: &'a Request) -> Result<Self> {
        let snapshots = Self { request, loaded: Mutex::default() };
        snapshots.get(&request.settings.flags.live)?;
        Ok(snapshots)
    }

    pub fn get(&self, files: &[PathBuf]) -> Result<Option<Arc<Snapshot>>> {
        if files.is_empty() {
            return Ok(None);
        }
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if !loaded.contains_key(files) {
            let sources = files.iter().map(|file| self.read(file)).collect::<Result<Vec<_>>>()?;
            loaded.insert(files.to_vec(), Arc::new(Snapshot::read(&sources)?));
        }
        Ok(loaded.get(files).cloned())
    }

    fn read(&self, file: &Path) -> Result<Arc<Source>> {
        let name = paths::relative(&self.request.cwd, file);
        let bytes = if name == "-" { read_within_limit(std::io::stdin().lock()) } else { read_file(file) };
        Ok(Source::new(
            &name,
            bytes.map_err(|error| unusable(&name, format!("cannot read the snapshot: {error}")))?,
        ))
    }
}

/// Returns how many snapshot files were used.
pub fn validate(claims: &[Claim]) -> Result<usize> {
    let mut by_snapshot: BTreeMap<&[String], Vec<&Claim>> = BTreeMap::new();
    claims.iter().for_each(|claim| by_snapshot.entry(&claim.snapshot.names).or_default().push(claim));
    for (names, claims) in &by_snapshot {
        let names = names.join(", ");
        let mut places = HashMap::new();
        for (name, place) in claims.iter().filter_map(|claim| Some((claim.operator.as_ref()?, &claim.place)))
        {
            let first = *places.entry(name).or_insert(place);
            if first != place {
                let cause = format!(
                    "{name} is in both {first} and {place}; those are two clusters, and a snapshot is of one"
                );
                let help = "name one cluster's path, or give each its own `live` under `overrides` in .iop-lint.yaml";
                return Err(Error::about(names, cause).help(help));
            }
        }
        let unmatched = claims.iter().find(|claim| claim.is_matched == Some(false));
        if let Some(claim) = unmatched.filter(|_| !claims.iter().any(|claim| claim.is_matched == Some(true)))
        {
            let cause = format!(
                "the snapshot has none of the workloads of {}, so it seems to be of another mesh",
                claim.place
            );
            return Err(Error::about(names, cause)
                .help(format!("make a snapshot with:\n    {}", claim.export_command)));
        }
    }
    Ok(by_snapshot.keys().map(|names| names.len()).sum())
}
