//! Tells commits that came from a remote from those that were made here. The reflogs know: pushing a commit, or
//! pointing a remote-tracking ref at it, doesn't make it a colleague's.

use std::collections::HashSet;

use gateguard_git::{Oid, Repo};
use gateguard_host::files;

use crate::Result;

const MAX_ENTRIES: &str = "-n5000";

pub struct Arrivals(HashSet<Oid>);

impl Arrivals {
    /// `commits` come with their parents, oldest first.
    pub fn among(repo: &Repo, commits: &[(Oid, Vec<Oid>)]) -> Result<Self> {
        let entries = reflog(repo, &[MAX_ENTRIES, "--ignore-missing", "--branches", "--remotes", "HEAD"])?;
        let fetched = entries.iter().filter(|(_, message)| is_fetch(message)).map(|(id, _)| id.clone());
        let fetched: HashSet<_> = fetched.chain(fetch_head(repo)).collect();
        if fetched.is_empty() {
            return Ok(Self(HashSet::new()));
        }
        // What is left of `commits` once everything that was fetched is taken away.
        let ids: HashSet<_> = commits.iter().map(|(id, _)| id).collect();
        let edge = commits.iter().flat_map(|(_, parents)| parents).filter(|parent| !ids.contains(parent));
        let request = ids
            .iter()
            .map(|id| format!("{id}\n"))
            .chain(fetched.iter().chain(edge).map(|id| format!("^{id}\n")));
        let local =
            repo.git(["rev-list", "--ignore-missing", "--stdin"]).input(request.collect::<String>()).ids()?;
        let made = entries.into_iter().filter(|(_, message)| makes_commit(message)).map(|(id, _)| id);
        let here: HashSet<_> = local.into_iter().chain(made).collect();
        Ok(Self(ids.into_iter().filter(|id| !here.contains(id)).cloned().collect()))
    }

    pub fn contains(&self, commit: &Oid) -> bool {
        self.0.contains(commit)
    }
}

/// Reflog entries, newest first: the commit, and what moved the ref there.
pub fn reflog(repo: &Repo, selection: &[&str]) -> Result<Vec<(Oid, String)>> {
    let log = repo
        .git(["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs"])
        .args(selection)
        .args(["--"]);
    let entry = |line: &str| {
        let (id, message) = line.split_once(' ').unwrap_or((line, ""));
        Some((Oid::parse(id)?, message.to_owned()))
    };
    Ok(log.try_text()?.unwrap_or_default().lines().filter_map(entry).collect())
}

/// What the last fetch brought, unless it was from this very repository.
pub fn fetch_head(repo: &Repo) -> Vec<Oid> {
    let text = files::read_text(&repo.git_dir.join("FETCH_HEAD"), 64 << 20).unwrap_or_default();
    let foreign = text.lines().filter(|line| !line.ends_with(" of .") && !line.ends_with("\t."));
    foreign.filter_map(|line| Oid::parse(line.split('\t').next()?)).collect()
}

fn is_fetch(message: &str) -> bool {
    let Some((command, result)) = message.rsplit_once(": ") else { return false };
    let mut words = command.split(' ');
    let is_remote =
        matches!(words.next(), Some("fetch" | "pull" | "clone" | "clone:")) && words.all(|word| word != ".");
    let results = ["fast-forward", "forced-update", "storing ", "from "];
    is_remote
        && !makes_commit(message)
        && results.iter().any(|known| result.to_lowercase().starts_with(known))
}

fn makes_commit(message: &str) -> bool {
    let (command, result) = message.split_once(": ").unwrap_or((message, ""));
    let replays = ["(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)", "(merge)"];
    let creates = command.starts_with("commit")
        || ["cherry-pick", "revert", "am"].contains(&command)
        || replays.iter().any(|step| command.ends_with(step));
    (creates && result != "fast-forward") || message.contains(": Merge made by")
}
