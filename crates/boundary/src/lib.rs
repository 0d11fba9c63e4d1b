//! Judges commits and files on disk against the ledger.
//!
//! [`agent`] and [`producers`] record steps; `judge` works out what those steps make governed; [`git_hooks`],
//! [`report`] and [`repair`] act on its findings; [`setup`] puts it all in place.

mod activity;
pub mod agent;
mod approval;
mod credit;
mod disk;
mod error;
pub mod git_hooks;
mod judge;
pub mod producers;
pub mod repair;
pub mod report;
mod sealing;
pub mod setup;

use std::path::{Path, PathBuf};

use gateguard_config::{FILE_NAME, Mode, Policy};
use gateguard_git::{ObjectFormat, Repo, RepoPath};
use gateguard_host::{StateDir, paths};
use gateguard_ledger::{Fact, Kept, Ledger, Step};

pub use activity::{Activity, CommitActivity, Health, RejectionActivity};
use approval::Approved;
pub use approval::Drift;
pub use disk::Progress;
pub use error::{Error, Result};

/// What the boundary must be told about the program around it.
#[derive(Clone)]
pub struct Surroundings {
    pub state: StateDir,
    /// The clients' hook settings, relative to the project.
    pub settings_files: &'static [&'static str],
    /// The one of them that stays out of git.
    pub local_settings: &'static str,
    /// Given the project root and a path: whether the gate treats it as sensitive.
    pub is_sensitive: fn(&Path, &Path) -> bool,
    /// Whether an agent started this process.
    pub under_agent: fn() -> bool,
    pub progress: &'static dyn Progress,
}

/// The boundary of one working tree.
pub struct Boundary {
    repo: Repo,
    around: Surroundings,
    store: Store,
    approved: Approved,
}

/// What the state directory holds for a repository.
struct Store {
    id: String,
    dir: PathBuf,
    format: ObjectFormat,
    ledger: Ledger,
    kept: Kept,
}

impl Store {
    fn new(id: &str, format: ObjectFormat, state: &StateDir) -> Self {
        let dir = state.join("repositories").join(id);
        Self {
            id: id.to_owned(),
            format,
            ledger: Ledger::in_dir(&dir),
            kept: Kept::in_dir(&dir, format),
            dir,
        }
    }

    /// `None` where `init` has never run. The flag says whether a person has since uninstalled.
    fn find(repo: &Repo, state: &StateDir) -> Option<(Self, bool)> {
        let config = repo.local_config();
        let id =
            config.word("gateguard", "id").filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        Some((
            Self::new(id, config.object_format(), state),
            config.word("gateguard", "uninstalled").is_some(),
        ))
    }
}

impl Boundary {
    /// `None` where the boundary isn't installed. The policy is the one that the ledger says was approved.
    pub fn open(repo: &Repo, around: &Surroundings) -> Result<Option<Self>> {
        Self::open_with(repo, around, Approved::load_checked)
    }

    fn open_with(
        repo: &Repo,
        around: &Surroundings,
        load: fn(&Store) -> Result<Approved>,
    ) -> Result<Option<Self>> {
        let Some((store, false)) = Store::find(repo, &around.state) else { return Ok(None) };
        Ok(Some(Self { repo: repo.clone(), around: around.clone(), approved: load(&store)?, store }))
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    pub fn ledger(&self) -> &Ledger {
        &self.store.ledger
    }

    /// The policy in force, which may differ from the file.
    pub fn policy(&self) -> &Policy {
        &self.approved.policy
    }

    fn is_on(&self) -> bool {
        self.policy().mode != Mode::Off
    }

    /// Whether only a person may produce this path.
    fn is_protected(&self, path: &RepoPath) -> bool {
        let mut fixed = self.around.settings_files.iter().chain([&FILE_NAME]);
        let covers = |glob: &String| {
            let mut upwards = std::iter::successors(Some(path.clone()), RepoPath::parent);
            upwards.any(|path| !path.is_top() && paths::glob_matches(glob.trim_matches('/'), &path))
        };
        fixed.any(|name| path.as_bstr().eq_ignore_ascii_case(name.as_bytes()))
            || self.policy().protected.iter().any(covers)
    }

    fn in_each_worktree(&self, act: impl Fn(&Self) -> Result<()>) -> Result<()> {
        let opened = self.repo.worktrees()?.into_iter().map(|repo| Self::open(&repo, &self.around));
        opened.filter_map(Result::transpose).try_for_each(|boundary| act(&boundary?))
    }

    /// The steps as facts of this worktree.
    fn facts(&self, steps: impl IntoIterator<Item = Step>) -> Vec<Fact> {
        let worktree = self.repo.worktree_name();
        steps.into_iter().map(|step| Fact::Step(Step { worktree: worktree.clone(), ..step })).collect()
    }

    /// A file of the store that belongs to this worktree alone.
    fn worktree_file(&self, kind: &str) -> PathBuf {
        let name = self.repo.worktree_name().map_or_else(|| kind.to_owned(), |name| format!("{kind}-{name}"));
        self.store.dir.join("worktrees").join(name)
    }
}

/// A name that is safe in the file system for any text.
fn digest(bytes: impl AsRef<[u8]>) -> String {
    blake3::hash(bytes.as_ref()).to_hex()[..32].to_owned()
}
