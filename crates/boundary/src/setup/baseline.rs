//! The first records of a ledger: what is taken on trust.

use std::fs;

use gateguard_config::{FILE_NAME, Policy};
use gateguard_git::{Oid, Repo, RepoPath};
use gateguard_host::{clock, files, text};
use gateguard_ledger::{Fact, Proof, State, Step};

use super::Occasion;
use crate::approval::{Approved, GitSettings, policy_on_disk};
use crate::error::At;
use crate::judge::{Change, Judge, Place};
use crate::{Boundary, Result, credit};

/// How much of a first commit's content is kept for `restore`. The rest is recorded by its hash.
const MAX_KEPT: usize = 256 << 20;

/// The text of `HEAD`'s policy file, if that has a `boundary` section.
pub fn committed_policy(repo: &Repo) -> Result<Option<String>> {
    let output = repo.git(["cat-file", "blob", &format!("HEAD:{FILE_NAME}")]).output()?;
    Ok(Some(text::decode(&output.stdout).into_owned())
        .filter(|text| !matches!(Policy::parse(text), Ok(None))))
}

pub fn trust_all_refs(repo: &Repo) -> Result<Fact> {
    let mut commits = repo
        .git(["rev-list", "--no-walk", "--ignore-missing", "--all", "MERGE_HEAD", "REBASE_HEAD", "--"])
        .ids()?;
    commits.extend(stashes(repo)?);
    Ok(Fact::Trusted { commits, baseline: true })
}

/// Starts the ledger, and returns the uncommitted paths that it trusts.
pub fn start(boundary: &mut Boundary, occasion: Occasion) -> Result<Vec<RepoPath>> {
    let repo = &boundary.repo;
    let policy = committed_policy(repo)?.map_or_else(|| policy_on_disk(repo), Ok)?;
    boundary.approved = Approved::new(policy, GitSettings::read(repo)?)?;
    let trusted = if occasion == Occasion::Clone { trust_inherited(repo)? } else { trust_all_refs(repo)? };

    let ledger = &boundary.store.ledger;
    let retired = ledger.path().with_extension(format!("{}.retired", clock::now_ms()));
    files::optional(fs::hard_link(ledger.path(), &retired)).at(&retired)?;
    boundary.approved.enact(&boundary.store, |approval| Ok(ledger.create([approval, trusted])?))?;
    if occasion != Occasion::Introduction {
        crate::agent::note_strays_at_rest(boundary)?;
        return Ok(Vec::new());
    }
    let mut judge = Judge::new(boundary)?;
    trust_stashes(&mut judge)?;
    trust_files(&mut judge)
}

/// What a clone came with. Commits made in it since are judged like any that slipped past the hooks.
fn trust_inherited(repo: &Repo) -> Result<Fact> {
    let mut commits = repo.git(["rev-list", "--no-walk", "--remotes", "--"]).ids()?;
    commits.extend(
        repo.git(["log", "--walk-reflogs", "--format=%H", "--grep-reflog=^clone:", "HEAD", "--"])
            .ids()
            .unwrap_or_default(),
    );
    let introduction = repo.git(["log", "--format=%H", "-G^boundary", "HEAD", "--", FILE_NAME]).ids()?;
    commits.extend(introduction.last().cloned());
    Ok(Fact::Trusted { commits, baseline: true })
}

fn stashes(repo: &Repo) -> Result<Vec<Oid>> {
    Ok(repo.git(["stash", "list", "--format=%H"]).ids()?)
}

fn trust_stashes(judge: &mut Judge) -> Result<()> {
    let mut steps = Vec::new();
    for id in stashes(&judge.boundary.repo)?.iter().rev() {
        let [base, work, untracked] =
            [format!("{id}^1"), id.to_string(), format!("{id}^3")].map(|revision| judge.commit(&revision));
        let [base, work, untracked] =
            [base?, work?, untracked?].map(|commit| commit.map(|commit| commit.tree));
        for (old, new) in [(base, work), (None, untracked)] {
            for (path, after) in judge.trees()?.changes(old.as_ref(), new.as_ref())? {
                let before = judge.entry(old.as_ref(), &path)?;
                steps.push(Step::new(path, before, after, credit::built_in(Proof::Baseline)));
            }
        }
    }
    judge.record(steps)
}

/// Trusting a `.gitignore` or `.gitattributes` changes how the rest is read, so those come first.
fn trust_files(judge: &mut Judge) -> Result<Vec<RepoPath>> {
    let boundary = judge.boundary;
    let rule_files = boundary.files_matching(&["**/.git{ignore,attributes}".to_owned()])?;
    let mut frame = judge.worktree_frame()?;
    let mut differences = Vec::new();
    for path in rule_files {
        let (before, after) = (judge.parent_state(&frame, &path)?, boundary.keep_state(&path)?);
        differences.extend((before != after).then(|| trusted_step(path, before, after)));
    }
    judge.record(differences)?;

    let (mut steps, mut paths, mut kept) = (Vec::new(), Vec::new(), 0);
    for Change { path, place, before, found, .. } in judge.all_changes(&mut frame)? {
        if place == Place::Disk && kept < MAX_KEPT {
            let capture = boundary.capture(&path)?;
            boundary.keep(&capture)?;
            kept += capture.bytes.map_or(0, |bytes| bytes.len());
        }
        paths.push(path.clone());
        steps.push(trusted_step(path, before, found));
    }
    judge.record(steps)?;
    Ok(paths)
}

fn trusted_step(path: RepoPath, before: State, after: State) -> Step {
    Step { whole: true, ..Step::new(path, before, after, credit::built_in(Proof::Baseline)) }
}
