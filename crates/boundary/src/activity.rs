//! What the boundary has been doing and how it is, for reports.

use gateguard_git::{Oid, RepoPath};
use gateguard_ledger::{Acceptance, Committed, Fact, Key};
use serde::Serialize;

use crate::git_hooks::shims::{self, Shim};
use crate::judge::Judge;
use crate::{Boundary, Drift, Result, sealing};

/// Newest first. Times are milliseconds since the Unix epoch.
#[derive(Debug, Default, Serialize)]
pub struct Activity {
    pub commits: Vec<CommitActivity>,
    pub rejections: Vec<RejectionActivity>,
}

#[derive(Debug, Serialize)]
pub struct CommitActivity {
    pub id: Oid,
    pub at: u64,
    /// Empty if git no longer has the commit.
    pub subject: String,
    pub how: Acceptance,
    pub changes: Vec<Committed>,
}

#[derive(Debug, Serialize)]
pub struct RejectionActivity {
    pub id: Oid,
    pub at: u64,
    /// It had slipped past the hooks.
    pub landed: bool,
    /// The ungoverned paths; none if it was rejected for an unaccepted ancestor.
    pub paths: Vec<RepoPath>,
}

#[derive(Debug)]
pub struct Health {
    /// How many records there are, once every hash and link has been checked.
    pub ledger: Result<u64>,
    pub drift: Vec<Drift>,
    pub shims: Vec<Shim>,
}

impl Boundary {
    /// The latest `limit` accepted commits, and as many rejections.
    pub fn activity(&self, limit: usize) -> Result<Activity> {
        let mut judge = Judge::new(self)?;
        let mut activity = Activity::default();
        for record in judge.view.newest_first(Key::Acceptances)? {
            let record = record?;
            if activity.commits.len() == limit {
                break;
            }
            if let Fact::Accepted(accepted) = record.fact {
                let subject =
                    judge.commit(accepted.commit.as_str())?.map(|commit| commit.subject().to_owned());
                let changes = sealing::changes_of(&mut judge.view, &accepted.commit)?;
                let (id, how) = (accepted.commit, accepted.how);
                activity.commits.push(CommitActivity {
                    id,
                    at: record.at,
                    subject: subject.unwrap_or_default(),
                    how,
                    changes,
                });
            }
        }
        for record in judge.view.newest_first(Key::Rejections)?.take(limit) {
            let record = record?;
            if let Fact::Rejected { commit, landed, paths } = record.fact {
                activity.rejections.push(RejectionActivity { id: commit, at: record.at, landed, paths });
            }
        }
        Ok(activity)
    }

    pub fn health(&self) -> Result<Health> {
        let ledger = self.store.ledger.verify().map_err(Into::into);
        Ok(Health { ledger, drift: self.drift()?, shims: shims::inspect(&self.repo.hooks_dir()?) })
    }
}
