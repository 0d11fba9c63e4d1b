//! Which producers and proofs a policy allows.

use std::collections::HashSet;

use gateguard_config::{FILE_NAME, People, Policy, Producer, ShellWrites};
use gateguard_git::RepoPath;
use gateguard_host::paths;

use crate::{Attested, Cause};

/// What may give a protected path its content.
const PERSONAL: [(&str, &str); 3] = [("person", "adopted"), ("git", "merged"), ("baseline", "baseline")];

pub fn check(policy: &Policy, changes: &[Attested]) -> Result<(), Cause> {
    let paths_where = |test: fn(&Attested) -> bool| -> HashSet<&RepoPath> {
        changes.iter().filter(|change| test(change)).map(|change| &change.path).collect()
    };
    let personal = paths_where(|change| PERSONAL.contains(&(&change.producer, &change.proof)));
    // The shell may have moved a file out of the place where its producer wrote it.
    let by_shell = paths_where(|change| change.producer == "agent-shell");
    for change in changes {
        if !allows(policy, change, by_shell.contains(&change.path)) {
            return Err(Cause::ProofNotAllowed(change.clone()));
        }
        let protected = change.path.as_bstr() == FILE_NAME || covers(&policy.protected, &change.path);
        if protected && !personal.contains(&change.path) {
            return Err(Cause::Protected(change.path.clone()));
        }
    }
    Ok(())
}

fn allows(policy: &Policy, change: &Attested, may_have_moved: bool) -> bool {
    match (change.producer.as_str(), change.proof.as_str()) {
        pair if PERSONAL.contains(&pair) => true,
        ("agent-edit", "predicted") | ("agent-shell", "moved") | ("pre-commit", "observed") => true,
        ("agent-shell", "declared") => policy.shell_writes == ShellWrites::Declared,
        ("person", "between-turns") => policy.people == People::BetweenTurns,
        (name, proof) => policy.producers.iter().filter(|(known, _)| known == name).any(|(_, producer)| {
            let (earned, globs) = match producer {
                Producer::Formatter(formatter) => ("replayed", &formatter.files),
                Producer::Generator(generator) => ("observed", &generator.writes),
            };
            proof == earned && (may_have_moved || covers(globs, &change.path))
        }),
    }
}

fn covers(globs: &[String], path: &RepoPath) -> bool {
    globs.iter().any(|glob| paths::glob_matches(glob, path))
}
