//! Installs the boundary in a repository, and takes it out again.

mod baseline;
mod presets;

use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use gateguard_config::{FILE_NAME, Policy};
use gateguard_git::{Repo, RepoPath};
use gateguard_host::{files, os};
use gateguard_ledger::{Proof, State, Step};

pub(crate) use baseline::trust_all_refs;
pub use presets::{Template, config_text};

use crate::approval::policy_on_disk;
use crate::error::At;
use crate::git_hooks::shims;
use crate::judge::Judge;
use crate::{Boundary, Error, Result, Store, Surroundings, credit};

/// The first with `merge-tree --write-tree`, without which no merge could be proved.
const OLDEST_GIT: [u32; 2] = [2, 38];

/// How much an `init` may trust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Occasion {
    /// GateGuard is new here: every ref, stash and file.
    Introduction,
    /// `HEAD` already has a policy: only what came from elsewhere.
    Clone,
    /// There is a ledger: nothing new.
    Again,
    /// A person starts a new ledger: the commits, but no uncommitted file.
    Rebaseline,
}

/// An installation under way. Between `begin` and `finish` the caller writes its own files.
pub struct Installation {
    boundary: Boundary,
    pub occasion: Occasion,
    /// The files that `init` may write, as they were before it did.
    own_files: Vec<(RepoPath, State)>,
}

#[derive(Debug, serde::Serialize)]
pub struct Installed {
    pub hooks_dir: PathBuf,
    /// Uncommitted paths that were taken on trust, `init`'s own among them.
    pub trusted: Vec<RepoPath>,
    pub producers: Vec<String>,
}

impl Installation {
    /// Changes nothing. `rebaseline` is only for a person to ask.
    pub fn begin(repo: &Repo, around: &Surroundings, rebaseline: bool) -> Result<Self> {
        require_recent_git(repo)?;
        let hooks_dir = repo.hooks_dir()?;
        let has_own_shims = hooks_dir.starts_with(&repo.common_dir)
            && shims::inspect(&hooks_dir).iter().any(|shim| shim.is_installed);
        let committed = baseline::committed_policy(repo)?;
        let (occasion, store, approved) = match Store::find(repo, &around.state) {
            Some((store, _)) if !rebaseline => {
                (Occasion::Again, None, Some((crate::Approved::load_checked(&store)?, store)))
            }
            None if has_own_shims && !rebaseline => return Err(Error::Unapproved),
            // Seals stay in the clone's ref, so a new ledger keeps the id.
            found if rebaseline => (Occasion::Rebaseline, found.map(|(store, _)| store), None),
            _ if committed.is_some() => (Occasion::Clone, None, None),
            _ => (Occasion::Introduction, None, None),
        };
        let (approved, store) = match approved {
            Some(existing) => existing,
            None => {
                Policy::parse(&committed.map_or_else(|| policy_on_disk(repo), Ok)?).map_err(Error::Policy)?;
                (crate::Approved::default(), store.map_or_else(|| new_store(repo, around), Ok)?)
            }
        };
        let boundary = Boundary { repo: repo.clone(), around: around.clone(), store, approved };
        let hooks = shims::Hook::ALL.map(|hook| hooks_dir.join(hook.name()));
        let hooks = hooks
            .iter()
            .flat_map(|hook| [hook.clone(), shims::chained(hook)])
            .filter_map(|file| repo.relative(&file));
        let paths = around
            .settings_files
            .iter()
            .chain([&FILE_NAME])
            .map(|name| RepoPath::new(*name))
            .chain(hooks.filter(RepoPath::is_safe));
        let own_files =
            paths.map(|path| Ok((path.clone(), boundary.state_on_disk(&path)?))).collect::<Result<_>>()?;
        Ok(Self { boundary, occasion, own_files })
    }

    pub fn finish(mut self, program: &Path) -> Result<Installed> {
        let repo = self.boundary.repo.clone();
        let mut trusted = Vec::new();
        if self.occasion != Occasion::Again {
            trusted = baseline::start(&mut self.boundary, self.occasion)?;
        }
        // From here on the repository has a ledger. A run that is killed sooner can simply be repeated.
        repo.git(["config", "gateguard.id", &self.boundary.store.id]).bytes()?;
        repo.git(["config", "--unset-all", "gateguard.uninstalled"]).output()?;
        let hooks_dir = self.boundary.install_shims(program)?;
        self.boundary.in_each_worktree(|boundary| boundary.put_back_shims(true).map(drop))?;
        trusted.extend(self.record_own_files()?);
        trusted.sort();
        trusted.dedup();
        self.boundary.watch_afresh()?;
        gateguard_seal::Key::ensure(&self.boundary.around.state)?;
        let producers = self.boundary.policy().producers.iter().map(|(name, _)| name.clone()).collect();
        Ok(Installed { hooks_dir, trusted, producers })
    }

    /// Each rests on what the file was before, so `init` can't be used to bless someone's change to it.
    fn record_own_files(&self) -> Result<Vec<RepoPath>> {
        let mut steps = Vec::new();
        for (path, before) in &self.own_files {
            let after = self.boundary.keep_state(path)?;
            if after != *before {
                steps.push(Step::new(path.clone(), before.clone(), after, credit::built_in(Proof::Baseline)));
            }
        }
        let ignores = self.boundary.ignores_on_disk();
        let paths =
            steps.iter().map(|step| step.path.clone()).filter(|path| !ignores.ignores(path, false)).collect();
        Judge::new(&self.boundary)?.record(steps)?;
        Ok(paths)
    }
}

fn new_store(repo: &Repo, around: &Surroundings) -> Result<Store> {
    let mut id = [0; 16];
    getrandom::fill(&mut id)
        .map_err(|cause| Error::Refused(format!("the system gave no random bytes: {cause}")))?;
    Ok(Store::new(&hex::encode(id), repo.local_config().object_format(), &around.state))
}

/// Keeps one of the project's files out of git, unless something does already.
pub fn exclude(repo: &Repo, name: &str) -> Result<()> {
    if repo.git(["check-ignore", "--quiet", "--no-index", name]).try_text()?.is_some() {
        return Ok(());
    }
    rewrite_excludes(repo, |rules| {
        let gap = if rules.is_empty() || rules.ends_with(b"\n") { "" } else { "\n" };
        [rules, gap.as_bytes(), exclusion(name).as_bytes()].concat()
    })
}

/// Undoes [`exclude`].
pub fn include_again(repo: &Repo, name: &str) -> Result<()> {
    rewrite_excludes(repo, |rules| rules.replace(exclusion(name), ""))
}

fn exclusion(name: &str) -> String {
    format!("# Added by GateGuard\n/{name}\n")
}

fn rewrite_excludes(repo: &Repo, change: impl FnOnce(&[u8]) -> Vec<u8>) -> Result<()> {
    let file = repo.common_dir.join("info/exclude");
    let rules = files::optional(fs::read(&file)).at(&file)?.unwrap_or_default();
    let changed = change(&rules);
    if changed == rules { Ok(()) } else { files::write_with_mode(&file, &mut &changed[..], 0o644).at(&file) }
}

/// Removes the shims of every worktree, and returns where they were. It needs no ledger, and leaves one that is there.
pub fn uninstall(repo: &Repo) -> Result<Vec<PathBuf>> {
    if repo.local_config().word("gateguard", "id").is_some() {
        repo.git(["config", "gateguard.uninstalled", "true"]).bytes()?;
    }
    let mut removed = Vec::new();
    for worktree in repo.worktrees()? {
        removed.extend(shims::remove(&worktree.hooks_dir()?)?);
    }
    Ok(removed)
}

impl Boundary {
    fn install_shims(&self, program: &Path) -> Result<PathBuf> {
        let dir = self.hooks_dir(true)?;
        // A shim that gets committed is for everyone's machine.
        let program = if self.is_committed_dir(&dir) { Path::new("gateguard") } else { program };
        self.make_hooks_dir(&dir)?;
        shims::install(&dir, program)?;
        Ok(dir)
    }

    /// Puts back shims that a hook manager overwrote or that a new worktree lacks, and says whether git will now
    /// run ours. Without `thoroughly`, where git keeps its hooks is taken from the last time.
    pub(crate) fn put_back_shims(&self, thoroughly: bool) -> Result<bool> {
        let dir = self.hooks_dir(thoroughly)?;
        if shims::inspect(&dir).iter().all(|shim| shim.is_installed) {
            return Ok(true);
        }
        if dir.exists() && self.is_committed_dir(&dir) {
            return Ok(false);
        }
        let program = std::env::current_exe().at(Path::new("gateguard"))?;
        Ok(self.make_hooks_dir(&dir).and_then(|()| shims::install(&dir, &program)).is_ok())
    }

    /// Asks git only when told to, or when the repository's config has changed.
    pub(crate) fn hooks_dir(&self, ask_git: bool) -> Result<PathBuf> {
        let memo = self.worktree_file("hooks");
        let stamp = fs::metadata(self.repo.common_dir.join("config")).map_or(0, |config| os::stamp(&config));
        let key = format!("{stamp} {}\n", self.repo.root.display());
        let known = files::read_text(&memo, 1 << 16)
            .ok()
            .and_then(|text| Some(PathBuf::from(text.strip_prefix(&key)?)));
        if let Some(dir) = known.as_ref().filter(|_| !ask_git) {
            return Ok(dir.clone());
        }
        let dir = self.repo.hooks_dir()?;
        if known.as_ref() != Some(&dir) {
            files::write_private(&memo, format!("{key}{}", dir.display()).as_bytes()).ok();
        }
        Ok(dir)
    }

    /// Whether files in the directory are part of the project.
    fn is_committed_dir(&self, dir: &Path) -> bool {
        let inside = self.repo.relative(dir).filter(RepoPath::is_safe);
        dir.exists()
            && inside.is_some_and(|dir| !self.ignores_on_disk().ignores(&dir.join("pre-push"), false))
    }

    /// A hooks directory that we must make inside the working tree ignores itself, as husky's does.
    fn make_hooks_dir(&self, dir: &Path) -> Result<()> {
        if !dir.exists() && self.repo.relative(dir).is_some_and(|dir| dir.is_safe()) {
            return files::write_with_mode(&dir.join(".gitignore"), &mut &b"*"[..], 0o644).at(dir);
        }
        fs::create_dir_all(dir).at(dir)
    }
}

fn require_recent_git(repo: &Repo) -> Result<()> {
    let found = repo.git(["version"]).text()?;
    let numbers: Vec<u32> = found.split([' ', '.']).filter_map(|word| word.parse().ok()).collect();
    if numbers[..] >= OLDEST_GIT[..] {
        return Ok(());
    }
    let [major, minor] = OLDEST_GIT;
    Err(Error::Refused(format!(
        "the boundary needs git {major}.{minor} or later, and this is {found}; upgrade git, or use `gateguard init --gate-only`"
    )))
}
