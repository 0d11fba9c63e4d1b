//! What the ledger stores. Changing how any of this is serialised changes the format.

use std::collections::BTreeSet;

use gateguard_git::{Entry, Oid, RepoPath};
use serde::{Deserialize, Serialize};

/// One path's state; `None` is absent. A state read from disk has the blob id of its raw, unconverted bytes.
pub type State = Option<Entry>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Counts from 0.
    pub seq: u64,
    /// The hash of the record before.
    pub prev: String,
    /// Milliseconds since the Unix epoch.
    pub at: u64,
    pub fact: Fact,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fact {
    Start {
        format: u32,
    },
    /// A person approved the settings that have this hash.
    Approved {
        settings: String,
    },
    Step(Step),
    /// A state that was found on disk with no step behind it.
    Sighted {
        path: RepoPath,
        state: State,
    },
    /// One changed path of an accepted commit.
    Committed(Committed),
    Accepted(Accepted),
    /// These commits and their ancestors were not made under this ledger.
    Trusted {
        commits: Vec<Oid>,
        baseline: bool,
    },
    /// `landed`: a ref already pointed at the commit.
    Rejected {
        commit: Oid,
        landed: bool,
        paths: Vec<RepoPath>,
    },
    /// A person answers for this commit, though not for its ancestors.
    Adopted {
        commit: Oid,
    },
    /// Every commit accepted up to this record has its seal, if it is due one.
    Sealed {
        through: u64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub path: RepoPath,
    pub before: State,
    pub after: State,
    pub credit: Credit,
    /// `after` owes nothing to `before`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub whole: bool,
    /// What else went into `after`, as by a copy.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<(RepoPath, State)>,
    /// Set where a check worked the step out for the parent commit of the time: everyone it rests on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub derived: Option<Provenance>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<Call>,
    /// The linked worktree that it happened in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worktree: Option<String>,
}

impl Step {
    pub fn new(path: RepoPath, before: State, after: State, credit: Credit) -> Self {
        Self {
            path,
            before,
            after,
            credit,
            whole: false,
            sources: Vec::new(),
            derived: None,
            call: None,
            worktree: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Credit {
    pub producer: String,
    pub proof: Proof,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proof {
    Baseline,
    Predicted,
    Declared,
    /// A declared deletion or move.
    Moved,
    Replayed,
    Observed,
    Merged,
    Adopted,
    BetweenTurns,
}

impl Proof {
    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Predicted => "predicted",
            Self::Declared => "declared",
            Self::Moved => "moved",
            Self::Replayed => "replayed",
            Self::Observed => "observed",
            Self::Merged => "merged",
            Self::Adopted => "adopted",
            Self::BetweenTurns => "between-turns",
        }
    }
}

/// Everyone who had a hand in a state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    pub credits: BTreeSet<Credit>,
    /// Part of it replays a commit that has no seal.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unsealed: bool,
}

/// The agent's call that made a step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub session: Option<String>,
    pub id: Option<String>,
    /// What the gate decided.
    pub decision: Option<String>,
    /// The searches that the gate gave credit for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub searches: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Committed {
    pub commit: Oid,
    pub path: RepoPath,
    pub before: State,
    pub after: State,
    pub provenance: Provenance,
    /// The steps that explain it, oldest first.
    pub steps: Vec<u64>,
    /// For this commit's descendants, the path's steps up to this record are used up.
    pub spent: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Accepted {
    pub commit: Oid,
    pub how: Acceptance,
    /// The digest of the policy in force.
    pub policy: String,
    /// Part of it replays a commit that has no seal.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unsealed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Acceptance {
    /// It passed before it landed.
    Checked,
    Late,
    Adopted,
    /// It failed under `mode: warn`.
    Waived,
}

/// What records can be looked up by.
#[derive(Clone, Copy, Debug)]
pub enum Key<'a> {
    /// Steps, sightings and committed states.
    Path(&'a RepoPath),
    /// That it was accepted, trusted, rejected or adopted.
    Commit(&'a Oid),
    /// Its `Committed` records.
    ChangesOf(&'a Oid),
    Approvals,
    Baselines,
    /// Every `Accepted`, `Trusted` and `Sealed`.
    Acceptances,
    Rejections,
}

impl Key<'_> {
    pub(crate) fn hash(self) -> u64 {
        let (tag, name): (u8, &[u8]) = match self {
            Self::Path(path) => (b'p', path.as_ref()),
            Self::Commit(commit) => (b'c', commit.as_str().as_bytes()),
            Self::ChangesOf(commit) => (b'd', commit.as_str().as_bytes()),
            Self::Approvals => (b'a', b""),
            Self::Baselines => (b'b', b""),
            Self::Acceptances => (b'k', b""),
            Self::Rejections => (b'r', b""),
        };
        crate::index::short_hash(&[&[tag], name].concat())
    }
}

impl Fact {
    pub(crate) fn keys(&self) -> Vec<Key<'_>> {
        match self {
            Self::Start { .. } => vec![],
            Self::Approved { .. } => vec![Key::Approvals],
            Self::Step(Step { path, .. }) | Self::Sighted { path, .. } => vec![Key::Path(path)],
            Self::Committed(change) => vec![Key::Path(&change.path), Key::ChangesOf(&change.commit)],
            Self::Accepted(accepted) => vec![Key::Commit(&accepted.commit), Key::Acceptances],
            Self::Trusted { commits, baseline } => {
                let kind = if *baseline { Key::Baselines } else { Key::Acceptances };
                commits.iter().map(Key::Commit).chain([kind]).collect()
            }
            Self::Rejected { commit, .. } => vec![Key::Commit(commit), Key::Rejections],
            Self::Adopted { commit } => vec![Key::Commit(commit)],
            Self::Sealed { .. } => vec![Key::Acceptances],
        }
    }
}
