//! Which commits are accepted. One that slipped past the hooks is judged here, late, and never becomes good by
//! being a parent.

use std::collections::HashSet;

use gateguard_config::Mode;
use gateguard_git::{Oid, RepoPath};
use gateguard_ledger::{Acceptance, Accepted, Fact, Key};
use serde::Serialize;

use super::Judge;
use super::arrivals::Arrivals;
use crate::Result;

/// How many recently accepted commits bound a walk through history. More only makes the walk shorter.
const FRONTIER: usize = 64;

/// The newest thing that the ledger says about a commit.
#[derive(Clone, Debug, PartialEq)]
pub enum Known {
    /// With no details where it was trusted and not judged.
    Accepted(Option<Accepted>),
    Adopted,
    /// It landed, and failed for these paths.
    Failed(Vec<RepoPath>),
    /// It was made here and stopped before it landed.
    Blocked,
    Nothing,
}

#[derive(Clone, Debug, Serialize)]
pub struct Unaccepted {
    pub commit: Oid,
    pub subject: String,
    /// Its first parent.
    pub parent: Option<Oid>,
    /// Empty if its only fault so far is to lie on top of another.
    pub paths: Vec<RepoPath>,
}

impl Judge<'_> {
    pub fn known(&mut self, commit: &Oid) -> Result<Known> {
        Ok(match self.view.newest(Key::Commit(commit))?.map(|record| record.fact) {
            Some(Fact::Accepted(accepted)) => Known::Accepted(Some(accepted)),
            Some(Fact::Trusted { .. }) => Known::Accepted(None),
            Some(Fact::Adopted { .. }) => Known::Adopted,
            Some(Fact::Rejected { landed: true, paths, .. }) => Known::Failed(paths),
            Some(Fact::Rejected { .. }) => Known::Blocked,
            _ => Known::Nothing,
        })
    }

    pub fn is_accepted(&mut self, commit: &Oid) -> Result<bool> {
        Ok(self.unaccepted(std::slice::from_ref(commit))?.is_empty())
    }

    /// The unaccepted commits of every branch and of every worktree's `HEAD`.
    pub fn survey(&mut self) -> Result<Vec<Unaccepted>> {
        let repo = &self.boundary.repo;
        let linked = std::fs::read_dir(repo.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let heads = linked.map(|entry| format!("worktrees/{}/HEAD", entry.file_name().to_string_lossy()));
        let tips = repo.git([
            "rev-list",
            "--no-walk",
            "--ignore-missing",
            "--branches",
            "HEAD",
            "main-worktree/HEAD",
        ]);
        let tips = tips.args(heads).args(["--"]).ids()?;
        self.unaccepted(&tips)
    }

    /// The unaccepted commits among these and their ancestors, oldest first, after judging those that never were.
    pub fn unaccepted(&mut self, tips: &[Oid]) -> Result<Vec<Unaccepted>> {
        let open = self.unsettled(tips)?;
        if open.is_empty() {
            return Ok(Vec::new());
        }
        let arrivals = Arrivals::among(&self.boundary.repo, &open)?;
        let (mut failed, mut unsound, mut trusted) = (Vec::new(), HashSet::new(), HashSet::new());
        for (id, parents) in open {
            let known = self.known(&id)?;
            let has_arrived = known == Known::Nothing && arrivals.contains(&id);
            let paths = match known {
                Known::Accepted(_) => continue,
                Known::Failed(paths) if self.boundary.policy().mode == Mode::Enforce => paths,
                _ if self.judging.contains(&id) || parents.iter().any(|parent| unsound.contains(parent)) => {
                    Vec::new()
                }
                _ if has_arrived => {
                    trusted.retain(|commit| !parents.contains(commit));
                    trusted.insert(id.clone());
                    self.accepted.insert(id);
                    continue;
                }
                _ => match self.judge_late(&id, known == Known::Adopted)? {
                    Some(paths) => paths,
                    None => continue,
                },
            };
            unsound.insert(id.clone());
            if !has_arrived {
                let subject = self.existing_commit(&id)?.subject().to_owned();
                failed.push(Unaccepted { commit: id, subject, parent: parents.into_iter().next(), paths });
            }
        }
        if !trusted.is_empty() {
            self.view
                .record(vec![Fact::Trusted { commits: trusted.into_iter().collect(), baseline: false }])?;
        }
        Ok(failed)
    }

    /// The paths for which the commit fails, if it does.
    pub fn judge_late(&mut self, id: &Oid, is_adopted: bool) -> Result<Option<Vec<RepoPath>>> {
        let commit = self.existing_commit(id)?;
        let mut frame = self.late_frame(&commit)?;
        self.judging.insert(id.clone());
        let changes = self.changes_in_commit(&mut frame);
        self.judging.remove(id);
        let changes = changes?;
        let strays: Vec<_> = changes
            .iter()
            .filter(|change| change.doubt().is_some())
            .map(|change| change.path.clone())
            .collect();
        let how = match (is_adopted, strays.is_empty(), self.boundary.policy().mode) {
            (true, ..) => Acceptance::Adopted,
            (_, true, _) => Acceptance::Late,
            (_, _, Mode::Enforce) => return self.reject(&commit, &changes, true).map(|()| Some(strays)),
            _ => Acceptance::Waived,
        };
        self.accept(&commit, &changes, how).map(|()| None)
    }

    /// Whether each commit has a seal, or is due one from us.
    pub fn are_sealed(&mut self, commits: Vec<Oid>) -> Result<bool> {
        let mut foreign = Vec::new();
        for commit in commits {
            match self.known(&commit)? {
                Known::Accepted(Some(accepted))
                    if accepted.unsealed || accepted.how == Acceptance::Waived =>
                {
                    return Ok(false);
                }
                Known::Accepted(Some(_)) => {}
                _ => foreign.push(commit),
            }
        }
        Ok(foreign.is_empty() || self.boundary.have_seals(&foreign))
    }

    /// The commits, with their parents and oldest first, that no accepted commit vouches for.
    fn unsettled(&mut self, tips: &[Oid]) -> Result<Vec<(Oid, Vec<Oid>)>> {
        let mut unknown = Vec::new();
        for tip in tips {
            if !self.accepted.contains(tip) && !matches!(self.known(tip)?, Known::Accepted(_)) {
                unknown.push(tip);
            }
        }
        if unknown.is_empty() {
            return Ok(Vec::new());
        }
        let bounds = self.frontier()?.into_iter().map(|commit| format!("^{commit}\n"));
        let request: String = unknown.iter().map(|tip| format!("{tip}\n")).chain(bounds).collect();
        let walk =
            self.boundary.repo.git(["rev-list", "--topo-order", "--parents", "--ignore-missing", "--stdin"]);
        let (mut open, mut vouched) = (Vec::new(), HashSet::new());
        for line in walk.input(request).text()?.lines() {
            let mut ids = line.split(' ').filter_map(Oid::parse);
            let Some(id) = ids.next() else { continue };
            if vouched.contains(&id)
                || self.accepted.contains(&id)
                || matches!(self.known(&id)?, Known::Accepted(_))
            {
                vouched.extend(ids);
            } else {
                open.push((id, ids.collect()));
            }
        }
        if open.is_empty() {
            self.accepted.extend(unknown.into_iter().cloned());
        }
        open.reverse();
        Ok(open)
    }

    fn frontier(&mut self) -> Result<Vec<Oid>> {
        let recent = self.view.newest_first(Key::Acceptances)?.take(2 * FRONTIER);
        let mut commits = Vec::new();
        for record in self.view.newest_first(Key::Baselines)?.chain(recent) {
            match record?.fact {
                Fact::Trusted { commits: trusted, .. } => commits.extend(trusted),
                Fact::Accepted(accepted) => commits.push(accepted.commit),
                _ => {}
            }
        }
        Ok(commits)
    }
}
