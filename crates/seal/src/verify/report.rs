//! What `verify` finds.

use gateguard_git::{Oid, RepoPath};
use gateguard_host::text;

use crate::Attested;

#[derive(Clone, Debug)]
pub struct Report {
    /// The ref being pushed, on a server.
    pub reference: Option<String>,
    /// The commit whose policy was applied.
    pub base: Oid,
    pub head: Oid,
    /// Oldest first.
    pub commits: Vec<Checked>,
    pub refusal: Option<Refusal>,
}

impl Report {
    pub fn passes(&self) -> bool {
        self.refusal.is_none()
            && !self.commits.iter().any(|commit| matches!(commit.standing, Standing::Failed(_)))
    }
}

#[derive(Clone, Debug)]
pub struct Checked {
    pub commit: Oid,
    pub author: String,
    pub subject: String,
    pub standing: Standing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    /// By the key with this fingerprint.
    Sealed(String),
    CleanMerge,
    /// It would fail, but its author is among the `unsealed_authors`.
    Excused(Cause),
    Failed(Cause),
}

/// Why a commit doesn't pass. The later in this list, the nearer a seal came to passing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Cause {
    #[error("the base's policy enrols no signers")]
    NoSigners,
    #[error("seals not fetched: this repository has none at all")]
    NotFetched,
    #[error("unsealed: no seal was made for it, or none was pushed")]
    Unsealed,
    #[error("unsealed, and not what git's own merge of its parents gives")]
    UncleanMerge,
    #[error("its note is malformed, or a seal of a newer GateGuard")]
    Malformed,
    #[error("its seal was altered: the signature doesn't match")]
    Altered,
    #[error("its seal was moved here from commit {}", .0.short())]
    Moved(Oid),
    #[error("its seal is signed by {0}, which is not among the base's signers")]
    UnknownSigner(String),
    #[error("it replays an unsealed commit, so it counts as unsealed")]
    ReplayOfUnsealed,
    #[error("it was sealed under a policy ({}) that the base's history doesn't have", text::clean(.0, 13))]
    UnknownPolicy(String),
    #[error("{} comes from {} with the proof `{}`, which the base's policy doesn't allow there",
        .0.path, text::clean(&.0.producer, 60), text::clean(&.0.proof, 60))]
    ProofNotAllowed(Attested),
    #[error("{0} is protected in the base's policy, and no person adopted the change")]
    Protected(RepoPath),
}

impl Cause {
    /// A name that programs can rely on.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoSigners => "no-signers",
            Self::NotFetched => "not-fetched",
            Self::Unsealed => "unsealed",
            Self::UncleanMerge => "unclean-merge",
            Self::Malformed => "malformed",
            Self::Altered => "altered",
            Self::Moved(_) => "moved",
            Self::UnknownSigner(_) => "unknown-signer",
            Self::ReplayOfUnsealed => "replay-of-unsealed",
            Self::UnknownPolicy(_) => "unknown-policy",
            Self::ProofNotAllowed(_) => "proof-not-allowed",
            Self::Protected(_) => "protected",
        }
    }
}

/// What is wrong with an update as a whole.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("it leaves a .gateguard.yml under which nothing could be verified again: {}", text::clean(.0, 300))]
    BrokenPolicy(String),
    #[error("it rewinds the branch to before a change of its policy; change the policy in a new commit")]
    PolicyRewound,
    #[error("it would remove seals, and seals may only be added")]
    SealsRemoved,
}
