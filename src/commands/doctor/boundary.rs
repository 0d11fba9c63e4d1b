//! Whether git's hooks really stop a commit, and whether the ledger and the policy are in order.

use gateguard_git::Repo;
use gateguard_host::StateDir;

use super::Finding;
use super::trial_commit::{self, Trial};

pub fn examine(repo: Option<&Repo>, _state: &StateDir) -> Vec<Finding> {
    let Some(repo) = repo else {
        return vec![Finding::ok("boundary", "off: this is no git repository")];
    };
    vec![commit(repo)]
}

fn commit(repo: &Repo) -> Finding {
    const CHECK: &str = "commit";
    match trial_commit::attempt(repo).unwrap_or_else(|error| Trial::Failed(format!("{error:#}"))) {
        Trial::Rejected => Finding::ok(CHECK, "git rejected a trial commit with a stray file"),
        Trial::Reported => Finding::warning(
            CHECK,
            "a trial commit with a stray file was reported, and let through",
            "To reject such commits, set `mode: enforce` in .gateguard.yml and run `gateguard adopt .gateguard.yml`.",
        ),
        Trial::Unnoticed => Finding::fault(
            CHECK,
            "git let a trial commit with a stray file through",
            "Run `gateguard init` to put the hooks where git looks; `git config core.hooksPath` may have moved that.",
        ),
        Trial::Failed(cause) => Finding::fault(
            CHECK,
            format!("a trial commit failed before it was judged: {cause}"),
            "Real commits will fail in the same way until that is mended.",
        ),
    }
}
