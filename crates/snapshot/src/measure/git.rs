//! What git's destructive commands take.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use gateguard_git::{Error, Oid, Repo, RepoPath, Result, nul_separated};
use gateguard_host::{paths, text};
use gateguard_shell::GitLoss;

use super::Survey;
use super::origin::is_build_output;
use crate::history::{changes, git_in, stashes};
use crate::inventory::is_rebuildable;

/// Files that git was told not to look at are compared in batches that fit a command line.
const BATCH: usize = 500;

impl Survey<'_> {
    pub(super) fn add_git_loss(&mut self, dir: &Path, what: &GitLoss, command: &str) -> Result<()> {
        let Some(repo) = Repo::containing(dir).filter(|_| dir.is_dir()) else {
            // Perhaps a bare repository, or one that an earlier part of the command makes.
            return self.add_unresolved(None);
        };
        let dir = &super::real(dir);
        match what {
            GitLoss::Changes { pathspecs, revision } => {
                self.add_changes(&repo, dir, pathspecs)?;
                let Some(revision) = revision else { return Ok(()) };
                let revision = if revision == "-" { "@{-1}" } else { revision };
                let Some(target) = resolve(&repo, revision)? else { return self.add_unresolved(Some(dir)) };
                self.add_in_the_way(&repo, dir, pathspecs, &target)?;
                let moves_head = command.split_whitespace().any(|word| word == "reset");
                if moves_head { self.add_rewound(&repo, &target) } else { Ok(()) }
            }
            GitLoss::Clean { arguments } => self.add_cleaned(&repo, dir, arguments),
            GitLoss::Stash { entry } => self.add_stashes(&repo, entry.as_deref()),
            GitLoss::Branches(names) => self.add_branches(&repo, names),
            GitLoss::Worktree(path) => self.add_worktree(&repo, path),
            GitLoss::History => self.add_history(&repo),
        }
    }

    /// All that git doesn't hold, less ignored build output.
    pub(super) fn add_all_uncommitted(&mut self, repo: &Repo) -> Result<()> {
        self.add_changes(repo, &repo.root, &[])?;
        let status = ["status", "--porcelain", "-z", "--no-renames", "-unormal", "--ignored=matching"];
        for record in nul_separated(&repo.git(status).bytes()?) {
            let skip = match record.get(..3) {
                Some(b"?? ") => is_rebuildable,
                Some(b"!! ") => is_build_output,
                _ => continue,
            };
            self.walk(&repo.absolute(&RepoPath::new(record[3..].trim_end_with(|c| c == '/'))), &skip);
        }
        Ok(())
    }

    fn add_changes(&mut self, repo: &Repo, dir: &Path, pathspecs: &[String]) -> Result<()> {
        for change in changes(repo, dir, pathspecs)? {
            match Repo::at(&repo.absolute(&change.path)).filter(|inner| !inner.root.is_symlink()) {
                Some(submodule) => self.add_changes(&submodule, &submodule.root, &[])?,
                None => self.add_displaced(repo, &change.path),
            }
            if let Some(staged) = change.staged {
                // Staged content whose file is gone would show in no list of files.
                if Oid::parse(&staged.blob).is_some() && !repo.absolute(&change.path).exists() {
                    self.found.history.push(format!("the staged {}", change.path));
                }
                self.history(repo).staged.insert(change.path, staged);
            }
        }
        for path in unwatched_changes(repo, dir, pathspecs)? {
            self.add_displaced(repo, &path);
            self.modified.insert(repo.absolute(&path));
        }
        Ok(())
    }

    /// What git removes to write `path`: whatever is there, or a file where one of its directories must be.
    fn add_displaced(&mut self, repo: &Repo, path: &RepoPath) {
        let mut place = repo.root.clone();
        for part in path.to_path().components() {
            place.push(part);
            if !place.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                break;
            }
        }
        self.walk(&place, &is_rebuildable);
    }

    /// Untracked and ignored files where `target` has a file of its own.
    fn add_in_the_way(&mut self, repo: &Repo, dir: &Path, pathspecs: &[String], target: &Oid) -> Result<()> {
        let diff = ["diff-index", "--cached", "-z", "--name-only", "--diff-filter=D", target.as_str(), "--"];
        let listed = git_in(repo, dir, &diff).args(pathspecs).bytes()?;
        nul_separated(&listed).for_each(|path| self.add_displaced(repo, &RepoPath::new(path)));
        Ok(())
    }

    /// The commits that a reset to `target` takes off the branch.
    fn add_rewound(&mut self, repo: &Repo, target: &Oid) -> Result<()> {
        let Some(head) = resolve(repo, "HEAD")? else { return Ok(()) };
        let dropped = count_commits(repo, format!("{head}\n^{target}\n"))?;
        if dropped > 0 {
            let name = repo.git(["symbolic-ref", "-q", "HEAD"]).try_text()?.unwrap_or_else(|| "HEAD".into());
            self.found.history.push(format!("{} of {}", text::count(dropped, "commit"), short(&name)));
            let history = self.history(repo);
            history.refs.insert(name, head);
            history.basis.push(target.to_string());
        }
        Ok(())
    }

    fn add_cleaned(&mut self, repo: &Repo, dir: &Path, arguments: &[String]) -> Result<()> {
        // `--no-dry-run` would make the rehearsal real, and `--quiet` would hide its answer.
        let harmless = |word: &&String| !["--n", "--q", "--i"].iter().any(|start| word.starts_with(start));
        let rehearsal = git_in(repo, dir, &["clean", "--dry-run"]).args(arguments.iter().filter(harmless));
        for line in rehearsal.bytes()?.lines() {
            let Some(quoted) = line.strip_prefix(b"Would remove ") else { continue };
            let (name, _) = gix_quote::ansi_c::undo(quoted.as_bstr())
                .map_err(|_| Error::Unexpected("a badly quoted name from `git clean`".into()))?;
            let path = paths::resolve(dir, name.to_path_lossy());
            self.found.wipe = self.found.wipe.or(self.vital.lost_with(&path, false));
            self.walk(&path, &is_rebuildable);
        }
        Ok(())
    }

    /// Keeps every stash, as each drop renumbers the rest, and names those that `entry` means.
    fn add_stashes(&mut self, repo: &Repo, entry: Option<&str>) -> Result<()> {
        let all = stashes(repo)?;
        let meant =
            entry.and_then(|entry| entry.trim_start_matches("stash@{").trim_end_matches('}').parse().ok());
        let named = all
            .iter()
            .rev()
            .enumerate()
            .filter(|(number, _)| meant.is_none_or(|meant: usize| meant == *number));
        self.found.history.extend(named.map(|(_, stash)| stash.to_string()));
        self.history(repo).stashes = all;
        self.rest_on_survivors(repo)
    }

    fn add_branches(&mut self, repo: &Repo, names: &[String]) -> Result<()> {
        let refs = refs(repo)?;
        let full_name = |name: &String| {
            let spellings =
                ["refs/heads/", "refs/remotes/", "refs/tags/", ""].map(|start| format!("{start}{name}"));
            spellings.into_iter().find(|spelling| refs.contains_key(spelling))
        };
        // A name that is none today, such as a variable, may stand for any branch.
        let doomed = match names.iter().map(full_name).collect::<Option<Vec<_>>>() {
            Some(doomed) if !doomed.is_empty() => doomed,
            _ => refs.keys().filter(|name| name.starts_with("refs/heads/")).cloned().collect(),
        };
        let others = refs.iter().filter(|(name, _)| !doomed.contains(name)).map(|(_, id)| format!("^{id}\n"));
        let revisions: String = doomed.iter().map(|name| format!("{}\n", refs[name])).chain(others).collect();
        let only_here = count_commits(repo, revisions)?;
        if only_here > 0 {
            let branches = text::list(doomed.iter().map(|name| short(name)), 3);
            self.found.history.push(format!("{} found only on {branches}", text::count(only_here, "commit")));
        }
        self.history(repo).refs.extend(doomed.into_iter().map(|name| (name.clone(), refs[&name].clone())));
        self.rest_on_survivors(repo)
    }

    /// Objects that `HEAD` or a remote's branch reaches are left out of the snapshot.
    fn rest_on_survivors(&mut self, repo: &Repo) -> Result<()> {
        let head = repo.git(["symbolic-ref", "-q", "HEAD"]).try_text()?;
        let history = self.history(repo);
        let survives = |name: &String| {
            (name.starts_with("refs/remotes/") || head.as_ref() == Some(name))
                && !history.refs.contains_key(name)
        };
        let survivors = refs(repo)?.into_iter().filter(|(name, _)| survives(name));
        let basis: Vec<_> = survivors.map(|(_, id)| id.to_string()).collect();
        history.basis.extend(basis);
        Ok(())
    }

    /// Git also takes the end of a worktree's path for the whole.
    fn add_worktree(&mut self, repo: &Repo, path: &Path) -> Result<()> {
        let listed = repo.git(["worktree", "list", "--porcelain", "-z"]).bytes()?;
        let linked = nul_separated(&listed).filter_map(|field| field.strip_prefix(b"worktree ")).skip(1);
        let roots: Vec<PathBuf> = linked.map(|root| super::real(&root.to_path_lossy())).collect();
        let exact = roots.iter().find(|root| **root == super::real(path));
        let meant =
            |root: &&PathBuf| exact.map_or(root.file_name() == path.file_name(), |exact| exact == *root);
        for worktree in roots.iter().filter(meant).filter_map(|root| Repo::at(root)) {
            self.found.wipe = self.found.wipe.or(self.vital.lost_with(&worktree.root, false));
            self.walk(&worktree.git_dir, &|_| false);
            self.add_target(worktree.root);
        }
        Ok(())
    }

    /// Nothing names unreachable objects, so the object store and the reflogs are saved as files.
    fn add_history(&mut self, repo: &Repo) -> Result<()> {
        for part in ["objects", "logs"] {
            self.walk(&repo.common_dir.join(part), &|_| false);
        }
        self.found.partly = true;
        self.found.history.push("reflogs and the commits that only they reach".into());
        let mut kept = refs(repo)?;
        kept.retain(|name, _| name.starts_with("refs/heads/") || name.starts_with("refs/tags/"));
        let stashes = stashes(repo)?;
        let history = self.history(repo);
        history.basis.extend(kept.values().map(Oid::to_string));
        history.refs.extend(kept);
        history.stashes = stashes;
        Ok(())
    }
}

/// Changed files that `assume-unchanged` or `skip-worktree` hides from `git status`.
fn unwatched_changes(repo: &Repo, dir: &Path, pathspecs: &[String]) -> Result<Vec<RepoPath>> {
    let everything = pathspecs.is_empty().then_some(":/");
    let listing = git_in(repo, dir, &["ls-files", "-z", "-v", "--stage", "--full-name", "--"]);
    let listed = listing.args(pathspecs).args(everything).bytes()?;
    let flagged = nul_separated(&listed).filter(|record| record[0].is_ascii_lowercase() || record[0] == b'S');
    let mut entries: Vec<_> = flagged
        .filter_map(|record| record.split_once_str("\t"))
        .map(|(fields, path)| (fields.fields().nth(2), RepoPath::new(path)))
        .collect();
    entries.retain(|(_, path)| repo.absolute(path).is_file());
    let mut changed = Vec::new();
    for batch in entries.chunks(BATCH) {
        let names = batch.iter().map(|(_, path)| path.to_path().into_owned());
        let found = repo.git(["hash-object", "--"]).args(names).bytes()?;
        let differing = batch.iter().zip(found.lines()).filter(|((staged, _), found)| *staged != Some(found));
        changed.extend(differing.map(|((_, path), _)| path.clone()));
    }
    Ok(changed)
}

fn resolve(repo: &Repo, revision: &str) -> Result<Option<Oid>> {
    Ok(repo
        .git(["rev-parse", "-q", "--verify", "--end-of-options", revision])
        .try_text()?
        .and_then(Oid::parse))
}

fn count_commits(repo: &Repo, revisions: String) -> Result<usize> {
    Ok(repo.git(["rev-list", "--count", "--stdin"]).input(revisions).text()?.parse().unwrap_or(0))
}

fn refs(repo: &Repo) -> Result<BTreeMap<String, Oid>> {
    let listed = repo.git(["for-each-ref", "--format=%(objectname) %(refname)"]).text()?;
    let pairs = listed.lines().filter_map(|line| line.split_once(' '));
    Ok(pairs.filter_map(|(id, name)| Some((name.into(), Oid::parse(id)?))).collect())
}

fn short(name: &str) -> String {
    text::clean(name.strip_prefix("refs/heads/").unwrap_or(name), 60)
}
