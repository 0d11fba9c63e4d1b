//! Which of the measured files exist nowhere else.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use gateguard_git::{Excludes, Ignores, Repo, RepoPath, Result, nul_separated};

use super::Survey;
use crate::Origin;
use crate::history::{changes, covering};
use crate::inventory::{Item, is_named, is_rebuildable};

/// Each costs two git processes. The files of any further ones count as untracked.
const MOST_REPOSITORIES: usize = 16;

/// An ignored directory of such a name is taken to hold build output.
const BUILD_OUTPUT: [&str; 22] = [
    "build",
    "_build",
    "dist",
    "out",
    "target",
    "obj",
    "coverage",
    "htmlcov",
    "venv",
    ".venv",
    ".tox",
    ".nox",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
    ".parcel-cache",
    ".gradle",
    ".cache",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
];

pub fn is_build_output(dir: &Path) -> bool {
    is_named(dir, &BUILD_OUTPUT) || is_rebuildable(dir)
}

impl Survey<'_> {
    pub(super) fn find_origins(&mut self) {
        self.found.only_build_output = true;
        for (number, (root, paths)) in self.files_by_repository().into_iter().enumerate() {
            let fallback = if root.is_some() { Origin::Untracked } else { Origin::Outside };
            let repo = root.and_then(|root| Repo::at(&root)).filter(|_| number < MOST_REPOSITORIES);
            // Where git can't tell, the files are still saved; only their description is less exact.
            if repo.is_none_or(|repo| self.classify(&repo, &paths).is_err()) {
                self.found.only_build_output &= paths.is_empty();
                self.found.unique.extend(paths.into_iter().map(|path| (path, fallback)));
            }
        }
    }

    /// Files by the top of the nearest working tree; also the trees that only have a target in them.
    fn files_by_repository(&self) -> BTreeMap<Option<PathBuf>, Vec<PathBuf>> {
        let inventory = &self.found.inventory;
        let nested =
            inventory.items.keys().filter(|path| is_named(path, &[".git"])).filter_map(|path| path.parent());
        let dirs: HashSet<_> = self.tops.iter().filter_map(|top| top.parent()).collect();
        let around = dirs.into_iter().filter_map(|dir| dir.ancestors().find(|dir| Repo::at(dir).is_some()));
        let roots: HashSet<&Path> = nested.chain(around).collect();
        let root_of = |path: &Path| path.ancestors().find(|dir| roots.contains(dir)).map(Path::to_owned);

        let mut groups: BTreeMap<_, _> =
            self.found.targets.iter().map(|top| (root_of(top), Vec::new())).collect();
        for (path, _) in inventory.files() {
            groups.entry(root_of(path)).or_default().push(path.clone());
        }
        groups
    }

    fn classify(&mut self, repo: &Repo, paths: &[PathBuf]) -> Result<()> {
        let tops = self.tops.iter().filter_map(|top| match repo.root.starts_with(top) {
            true => Some(RepoPath::default()),
            false => repo.relative(top),
        });
        let pathspecs = covering(&tops.collect::<Vec<_>>());
        let modified = self.add_changes_in_targets(repo, &pathspecs)?;
        let listed = repo.git(["ls-files", "-z", "--"]).args(&pathspecs).bytes()?;
        let tracked: HashSet<_> = nul_separated(&listed).collect();
        let ignores = Ignores::on_disk(repo, &Excludes::read(repo, None));

        for (path, name) in paths.iter().filter_map(|path| Some((path, repo.relative(path)?))) {
            let origin = if modified.contains(&name) || self.modified.contains(path) {
                Some(Origin::Modified)
            } else if tracked.contains(name.as_ref()) || path.starts_with(repo.root.join(".git")) {
                None
            } else {
                Some(if ignores.ignores(&name, false) { Origin::Ignored } else { Origin::Untracked })
            };
            self.found.unique.extend(origin.map(|origin| (path.clone(), origin)));
            self.found.only_build_output = self.found.only_build_output
                && origin == Some(Origin::Ignored)
                && std::iter::successors(name.parent(), RepoPath::parent)
                    .any(|dir| ignores.ignores(&dir, true) && is_build_output(&repo.absolute(&dir)));
        }
        if self.found.inventory.items.get(&repo.common_dir) == Some(&Item::Directory) {
            self.found.history.push(format!("all that is in {}", crate::shown(&repo.common_dir)));
        }
        Ok(())
    }

    /// Returns the changed paths. In a target, staged content may go too (`git rm -f`), and a changed file is
    /// not rebuildable, whatever its directory.
    fn add_changes_in_targets(&mut self, repo: &Repo, pathspecs: &[String]) -> Result<HashSet<RepoPath>> {
        let targets: HashSet<_> = self.found.targets.iter().cloned().collect();
        let mut changed = HashSet::new();
        for change in changes(repo, &repo.root, pathspecs)? {
            let path = repo.absolute(&change.path);
            if path.ancestors().any(|dir| targets.contains(dir)) {
                self.history(repo).staged.extend(change.staged.map(|staged| (change.path.clone(), staged)));
                if path.ancestors().any(|dir| self.found.inventory.skipped.contains(dir)) && path.is_file() {
                    self.found.inventory.add_tree(&super::real(&path), &|_| false);
                    self.found.unique.insert(path, Origin::Modified);
                    self.found.only_build_output = false;
                }
            }
            changed.insert(change.path);
        }
        Ok(changed)
    }
}
